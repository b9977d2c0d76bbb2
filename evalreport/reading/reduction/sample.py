"""Find the columns of a table that stays in its engine. Its first rows may be sorted, so a sample decides."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass

import narwhals as nw
import pyarrow as pa

from evalreport.errors import InputError
from evalreport.reading.columns.dates import looks_like_dates
from evalreport.reading.columns.draft import ColumnRule
from evalreport.reading.columns.flags import likely_columns
from evalreport.reading.columns.spec import ColumnSpec, Decision
from evalreport.reading.columns.unused import looks_like
from evalreport.reading.columns.vocabulary import may_name_entities
from evalreport.reading.opening import Opened
from evalreport.reading.sources.lazy import LazyTable
from evalreport.reading.sources.notation import is_absent
from evalreport.reading.sources.table import Table
from evalreport.reading.values.labels import key
from evalreport.reading.values.numbers import starts_with_shares
from evalreport.settings import Settings

SAMPLED_ROWS = 200_000
MOST_BYTES = 200_000_000
"""Of a table that is fetched with all its columns."""

Find = Callable[[Table, tuple[ColumnRule, ...]], Opened]
"""Finds a table's columns, after some rules of the caller's."""


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows from all over a table, and what was found on them."""

    opened: Opened
    rate: float
    """The share of the rows that it holds."""
    by: str | None
    """The column whose values were sampled, each with all its rows."""
    find_again: Callable[[dict[str, Decision]], Opened]
    """Finds the columns anew, with some roles decided."""
    unrepeated: str | None = None
    """An identifier that would be the group, if any of its values were seen to repeat."""


def fetch_small(lazy: LazyTable, settings: Settings, find: Find) -> Table:
    """Fetch a small table, without its idle columns where they would fill the memory."""
    first = lazy.first_rows
    if len(first) == lazy.size:
        return lazy.as_table(first)
    if settings.find_slices or first.nbytes / len(first) * lazy.size <= MOST_BYTES:
        return lazy.fetch()
    return lazy.fetch(_worth_reading(lazy, settings, _on_first_rows(lazy, find)))


def draw_sample(lazy: LazyTable, settings: Settings, find: Find) -> Sample:
    """Sample whole entities where there are any, so that the rules see which identifiers repeat."""
    first = _on_first_rows(lazy, find)
    stored, by = _worth_reading(lazy, settings, first), _entity(lazy, first)
    rate = min(SAMPLED_ROWS / lazy.size, 1)
    frame, is_drawn = lazy.frame.select(stored), nw.col("chance") < rate
    if by:
        is_blank = lazy.column(by).is_null()
        if "string" in str(lazy.first_rows[lazy.stored(by)].type):
            is_blank = is_blank | (lazy.column(by).cast(nw.String) == "")
        frame = lazy.with_hash(frame, "hash", lazy.stored(by)).filter(is_blank | (nw.col("hash") < rate))
        is_drawn = is_drawn | ~is_blank
    frame = lazy.with_chance(frame, "chance", settings.seed)
    rows = lazy.collect(frame.filter(is_drawn).select(stored), "drawing a sample", 5 * SAMPLED_ROWS)
    # Rows that belong together often lie side by side, so the first rows show what a sample is too thin to.
    spec = first.drafts[0].spec if first else ColumnSpec()
    found = {role: spec.decisions[role, ""] for role in ("group", "model", "repeat") if role in spec.roles}
    table = lazy.as_table(rows)
    return Sample(
        find(table, _as_rules(found)), len(rows) / lazy.size, by, lambda own: find(table, _as_rules(found | own))
    )


def _as_rules(decisions: Mapping[str, Decision]) -> tuple[ColumnRule, ...]:
    def rule(role: str) -> ColumnRule:
        return role, lambda _: decisions[role]

    return tuple(map(rule, decisions))


def _on_first_rows(lazy: LazyTable, find: Find) -> Opened | None:
    with suppress(InputError):  # They may hold one class only. A real fault will be met again.
        return find(lazy.as_table(lazy.first_rows), ())
    return None


def _worth_reading(lazy: LazyTable, settings: Settings, first: Opened | None) -> list[str]:
    """Keep the columns in use or worth a note, and those whose role the first rows may have hidden."""
    if first is None:
        return lazy.frame.columns
    table, spec = lazy.as_table(lazy.first_rows), first.drafts[0].spec
    titles = [*spec.used, *spec.reserved, *likely_columns(table, settings)]
    titles += [title for title in first.drafts[0].unclaimed if looks_like(first.drafts[0], title)]
    titles += [title for title in table.header if looks_like_dates(table, title) or _is_constant(lazy, table, title)]
    if "truth" in spec.roles and len({key(cell) for cell in table.head(spec.truth) if not is_absent(cell)}) <= 1:
        titles += [title for title in table.header if starts_with_shares(table, title)]  # Other classes' scores.
    kept = {lazy.stored(title) for title in titles if table.find(title)}
    return [name for name in lazy.frame.columns if name in kept]


def _is_constant(lazy: LazyTable, table: Table, title: str) -> bool:
    kind = lazy.first_rows[lazy.stored(title)].type
    return not pa.types.is_nested(kind) and table.count_distinct(title) <= 1


def _entity(lazy: LazyTable, first: Opened | None) -> str | None:
    """Find an identifier of which no value can hold much of the table."""
    table, roles = lazy.as_table(lazy.first_rows), first.drafts[0].spec.roles if first else {}
    titles = [roles.get("group"), *filter(may_name_entities, lazy.header), roles.get("id")]
    for title in filter(None, titles):
        is_flat = title in lazy.header and not pa.types.is_nested(lazy.first_rows[lazy.stored(title)].type)
        if is_flat and table.count_distinct(title) > len(table) / 4:
            return title
    return None

"""Read the columns to slice by."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa

from evalreport.errors import InputError, listing, quote
from evalreport.formatting import exact, series, shorten
from evalreport.reading.columns.draft import Draft
from evalreport.reading.columns.vocabulary import TASK_COLUMN, is_identifier, is_prediction
from evalreport.reading.sources.notation import natural
from evalreport.reading.sources.table import Table
from evalreport.reading.values.labels import counts_of, key, read_labels, recode, twins
from evalreport.reading.values.numbers import all_numbers, read_any_numbers
from evalreport.results import Choice
from evalreport.rows import FEW_NUMBERS, MISSING, Column, Floats, code_type

MOST_VALUES = 100_000


def searchable(draft: Draft) -> list[str]:
    """List the unused columns that a search for slices could use."""
    skipped = {*draft.spec.slices.values(), *draft.table.repeated, TASK_COLUMN}
    return [name for name in draft.free if not (name in skipped or is_identifier(name) or is_prediction(name))]


def read_slices(draft: Draft) -> dict[str, Column | Floats]:
    """Read the slices that the user named and, for a search, every other column that can serve."""
    for written, name in draft.spec.slices.items():
        _ask_if_case_may_decide(draft, written, name)
    slices = {written: read_slice(draft, name) for written, name in draft.spec.slices.items()}
    others = searchable(draft) if draft.settings.find_slices else []
    draft.table.load(others)
    for name in others:
        with suppress(InputError):  # Nobody asked for this column, so free text or lists in it stop nothing.
            slices.setdefault(name, read_slice(draft, name))
    return slices


def read_slice(draft: Draft, name: str) -> Column | Floats:
    """Read a column as its values, or as floats where it holds many different numbers."""
    table, as_written = draft.table, draft.settings.exact_labels
    are_labels = as_written and table.count_distinct(name) <= FEW_NUMBERS
    # 5% and $10 are what people type in a gate, and want to read.
    has_units = any(re.search("[%$€£¥]", cell) for cell in table.head(name))
    are_labels = are_labels or (has_units and table.count_distinct(name) <= FEW_NUMBERS)
    if not are_labels and _holds_numbers(table, name):
        values = read_any_numbers(table, name)
        if not np.any(np.isfinite(values) & (np.abs(values) >= 2**53)):  # As floats, such long codes would merge.
            return _numbers(values)
    column = _labels(table, name, as_written)
    counts = counts_of(column)
    # West and west are one region, but a and A may be two grades. A search that gates must not hide either.
    is_searched = _gates_on_weakness(draft) and name not in draft.spec.slices.values()
    apart = {text for group in twins(counts) for text in group if is_searched or len(text) == 1}
    alike = {text: text if as_written or text in apart else key(text) for text in counts}
    shown = {alike[text]: text for text in sorted(counts, key=lambda text: (counts[text], text)) if text}
    names = sorted(shown.values(), key=natural)
    code = {alike[text]: position for position, text in enumerate(names)}
    codes = recode(column, (code.get(alike[text], len(names)) for text in column.names))
    return Column(codes, [*names, MISSING] if (codes == len(names)).any() else names)


def describe_merges(draft: Draft) -> Iterator[Choice]:
    """Say which values of the named slices were taken for one, although their case differs."""
    groups = [group for name in draft.spec.slices.values() for group in _merged(draft, name)]
    if merged := [" = ".join(shorten(text, 30) for text in group[:4]) for group in groups]:
        reason = "they differ only in case"
        yield Choice(subject="Same slice", value=series(merged, 3), reason=reason, flag="--exact-labels")


def _ask_if_case_may_decide(draft: Draft, written: str, name: str) -> None:
    """Ask before merging values under a gate, where a sound slice could hide a weak one."""
    selector = re.compile(rf"\[\s*{re.escape(written)}\s*=")
    is_gated = _gates_on_weakness(draft) or any(map(selector.search, draft.settings.gates))
    for group in _merged(draft, name) if is_gated else ():
        raise InputError(
            f"In {draft.table.name}, {quote(name)} holds {listing(group, 4)}, which differ only in case, and a gate "
            "depends on it. If such values are different slices, give --exact-labels. If not, write them alike."
        )


def _gates_on_weakness(draft: Draft) -> bool:
    return "weak-slice" in draft.settings.fail_on


def _merged(draft: Draft, name: str) -> list[list[str]]:
    if draft.settings.exact_labels or _holds_numbers(draft.table, name):
        return []
    return [group for group in twins(_labels(draft.table, name).names) if len(group[0]) > 1]


def _holds_numbers(table: Table, name: str) -> bool:
    return not is_identifier(name) and all_numbers(table, name)


def _labels(table: Table, name: str, as_written: bool = False) -> Column:
    column = read_labels(table, name, "values to slice by", MOST_VALUES, "Slice by a coarser column.", as_written)
    return Column(column.codes, _as_typed(column.names)) if pa.types.is_timestamp(table.column(name).type) else column


def _as_typed(times: Sequence[str]) -> list[str]:
    """Write stored times as a text file would: without a fraction of zeros, and as dates if all are at midnight."""
    times = [re.sub(r"\.0+(?!\d)", "", time) for time in times]
    dates = [re.sub(r" 00:00:00(Z|[+-]\d{4})?$", "", time) for time in times]
    return times if any(":" in date for date in dates) else dates


def _numbers(values: Floats) -> Column | Floats:
    values[np.isinf(values)] = np.nan
    distinct = np.unique(values[:10_000])
    if len(distinct) <= FEW_NUMBERS + 1:
        distinct = np.unique(values)
    if np.isfinite(distinct).sum() > FEW_NUMBERS or len(distinct) > FEW_NUMBERS + 1:
        return values
    names = [MISSING if np.isnan(value) else exact(value) for value in distinct]
    return Column(np.searchsorted(distinct, values).astype(code_type(len(names))), names)

"""The lowest and the highest id, by which a saved baseline is told to be of the same cases.

Ids are slow to read, so the scan for example rows also brings those that lie beyond the sample's.
"""

from dataclasses import dataclass

import narwhals as nw
import pyarrow as pa
import pyarrow.compute as pc

from evalreport.analysis.cases import ends_digest
from evalreport.reading.reduction.design import Design, is_used, splits_in
from evalreport.reading.reduction.fields import Fields
from evalreport.reading.sources.arrow import as_text
from evalreport.reading.values.numbers import all_numbers, kind_of


@dataclass(frozen=True, eq=False)
class OuterIds:
    """What the scan for example rows is asked besides."""

    wanted: nw.Expr
    """Marks the rows that may hold an end."""
    columns: dict[str, nw.Expr]
    """To fetch: `id`, which is null in rows that are not used, and `side`."""
    sampled: pa.Table
    """The same of the sample."""


def outer_ids(fields: Fields, design: Design, has_truth: nw.Expr | None) -> OuterIds | None:
    """Say which rows to fetch, if there are ids."""
    title, table = fields.draft.spec.roles.get("id"), fields.draft.table
    if title is None:
        return None
    are_numbers = kind_of(table, title) == "whole" and all_numbers(table, title)
    name = fields.as_number(title, strict=False) if are_numbers else fields.as_stored(title)
    written = fields.in_sample[name]
    if not (are_numbers or pa.types.is_string(written.type)):
        return None
    if not are_numbers and not written.equals(as_text(written)):
        name = fields.as_identifier(title)  # Trimming is slow. Where few need it, a blank in front puts them at an end.
    used = is_used(fields, design) if has_truth is None else is_used(fields, design) & has_truth
    columns = {"id": nw.when(used).then(name), "side": nw.col(design.split) if design.split else nw.lit(0)}
    sampled = nw.from_native(pa.table(fields.in_sample)).select(**columns).to_native()
    if not (ends := _ends(fields, design, sampled)):
        return None
    wanted = (nw.col(name) < ends[0]) | (nw.col(name) > ends[1])
    if design.split:  # The sample may lack the split that leads.
        split = fields.draft.spec.roles["split"]
        is_unseen = ~fields.one_of(split, sampled["side"].unique().to_pylist())
        wanted = (wanted if design.is_earlier is None else wanted & ~design.is_earlier) | is_unseen
    return OuterIds(wanted, columns, sampled)


def digest(fields: Fields, design: Design, outer: OuterIds, examples: pa.Table) -> str:
    """Hash the two ends."""
    both = pa.concat_tables([outer.sampled, examples.select(list(outer.columns)).cast(outer.sampled.schema)])
    return ends_digest(*_ends(fields, design, both))


def _ends(fields: Fields, design: Design, rows: pa.Table) -> list[float | str]:
    """Find them in the split that leads. Empty where it has no id."""
    rows = rows.filter(rows["id"].is_valid())
    if design.split and (splits := splits_in(fields, rows["side"])):
        last = next(reversed(splits.values()))
        leading = pa.array([cell for cell, split in splits.items() if split == last], rows["side"].type)
        rows = rows.filter(pc.is_in(rows["side"], leading))
    ids = as_text(rows["id"]) if pa.types.is_string(rows["id"].type) else rows["id"]
    return list(pc.min_max(ids).as_py().values()) if len(rows) else []

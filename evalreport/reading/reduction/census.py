"""Ask the whole table what a sample cannot tell: how many groups it has, and where its times begin and end."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import narwhals as nw
import numpy as np
import pyarrow as pa

from evalreport.errors import InputError, quote
from evalreport.reading.reduction.design import Design, is_used, rows_of, splits_in
from evalreport.reading.reduction.fields import Fields, coded
from evalreport.reading.reduction.sample import Sample
from evalreport.reading.sources.lazy import Frame

_MOST_COUNTED = 1_000_000
"""More groups than this are counted on a share of them."""

Asked = dict[str, tuple[str, Literal["sum", "min", "max"]]]
"""By the name of an answer: a column, and what to take of it."""


@dataclass(frozen=True, kw_only=True)
class Census:
    """Of the rows that have a truth. Unless it says otherwise, an entry is about the split that leads."""

    leading: tuple[Any, ...] | None = None
    """The cells that name that split. None where it is all there is."""
    groups: int | None = None
    all_groups: int = 1
    """In all splits together, at most."""
    groups_are_estimated: bool = False
    span: tuple[float, float] | None = None
    lacks_times: bool = False
    is_sifted: bool = True
    """False where groups were taken from rows without weight or answer too, should there be any."""


def take_census(
    fields: Fields, design: Design, sample: Sample, has_truth: nw.Expr | None, sift: bool = False
) -> Census:
    """Run the queries, if there is anything to ask. Sifting reads more columns, so it waits for a sign of need."""
    if not (design.group or design.time):
        return Census()
    sift = sift or bool(design.count) or not (fields.sampled(is_used(fields, design)) == 1).all()
    is_counted = is_used(fields, design) if sift else nw.lit(True)
    columns, asked = _ends(fields, design, is_counted)
    frame = rows_of(fields, design, has_truth).with_columns(**columns)
    # Polars holds every row to group them by a constant.
    by_cell = frame.group_by(design.split).agg(**_asking(asked)) if design.split else frame.select(**_asking(asked))
    found = fields.lazy.collect(by_cell, "looking at times and groups")
    splits = splits_in(fields, found[design.split]) if design.split else {}
    order = list(dict.fromkeys(splits.values()))
    codes = {cell: order.index(split) for cell, split in splits.items()}
    side_of_rows = coded(nw.col(design.split), codes).fill_null(-1) if design.split else nw.lit(0)
    sides = _by_side(found, side_of_rows, asked)
    own = sides[-1]
    leading = tuple(cell for cell, code in codes.items() if code == own["side"]) if len(sides) > 1 else None

    lacks_times = _lacks_times(fields, sides)
    has_span = bool(design.time and design.is_ordered and not lacks_times)
    census = Census(
        leading=leading,
        span=(own["first"], own["last"]) if has_span else None,
        lacks_times=lacks_times,
        is_sifted=sift or not design.group,
    )
    if not design.group:
        return census
    thinning = math.ceil(_likely_groups(fields, sample) / _MOST_COUNTED)
    grouped = frame.filter(is_counted & ~nw.col(design.group).is_null()).with_columns(side=side_of_rows)
    named = _named_groups(fields, grouped, thinning)
    groups = {side["side"]: named.get(side["side"], 0) + int(side["blank"] or 0) for side in sides}
    return replace(
        census, groups=groups[own["side"]], all_groups=max(sum(groups.values()), 1), groups_are_estimated=thinning > 1
    )


def _lacks_times(fields: Fields, sides: Sequence[Mapping[str, Any]]) -> bool:
    """Tell whether some rows have no time. Refuse one that the engine cannot read, or that the user counted on."""
    if not any(side.get("timeless") for side in sides):
        return False
    title = quote(fields.draft.spec.roles["time"])
    for cell in filter(None, (side.get("unread") for side in sides)):
        way_out = "Write it as 2026-03-31 14:30, or leave the column unused with --time ''."
        raise fields.lazy.refusal(f"{quote(cell)} in {title} is not read as a time", way_out)
    if fields.draft.settings.time:
        problem = "in some rows the time is missing, or no date"
        raise InputError(f"{fields.lazy.name}, column {title}: {problem}. Correct or remove those rows.")
    return True


def _ends(fields: Fields, design: Design, is_counted: nw.Expr) -> tuple[dict[str, nw.Expr], Asked]:
    """Give the columns to add to the rows, and what to ask of them."""
    columns: dict[str, nw.Expr] = {}
    asked: Asked = {}
    if design.group:
        columns["blank"] = (nw.col(design.group).is_null() & is_counted).cast(nw.Float64)
        asked["blank"] = ("blank", "sum")
    if design.time:
        columns["timeless"] = nw.col("clock").is_null().cast(nw.Int8)
        asked |= {"first": ("clock", "min"), "last": ("clock", "max"), "timeless": ("timeless", "max")}
    if design.time and design.is_calendar and pa.types.is_string(fields.in_sample[design.time].type):
        is_unread = nw.col("clock").is_null() & nw.col(design.time).str.contains(r"\d")
        columns["unread"] = nw.when(is_unread).then(design.time)
        asked["unread"] = ("unread", "min")
    return columns, asked


def _asking(asked: Asked) -> dict[str, nw.Expr]:
    return {name: getattr(nw.col(column), how)() for name, (column, how) in asked.items()}


def _by_side(found: pa.Table, side: nw.Expr, asked: Asked) -> list[dict[str, Any]]:
    """Join the answers for all the spellings of each split, and put the split that leads last."""
    again: Asked = {name: (name, how) for name, (_, how) in asked.items()}
    joined = nw.from_native(found).with_columns(side=side).group_by("side").agg(**_asking(again))
    return list(joined.sort("side").iter_rows(named=True))


def _named_groups(fields: Fields, frame: Frame, thinning: int) -> dict[Any, int]:
    """Count each side's groups, on one in so many of them. Polars would hold every row for an `n_unique`."""
    units = frame.filter(nw.col("hash") < 1 / thinning).group_by("side", "hash").agg(nw.len())
    found = fields.lazy.collect(units.group_by("side").agg(units=nw.len()), "counting the groups")
    return {side["side"]: side["units"] * thinning for side in found.to_pylist()}


def _likely_groups(fields: Fields, sample: Sample) -> float:
    """Estimate their number, from those that the sample holds once and twice where it is of rows (Chao, 1984)."""
    title = fields.draft.spec.roles["group"]
    codes, _ = fields.draft.table.distinct(title)
    sizes = np.bincount(codes[codes >= 0], minlength=1)
    if sample.by == title:
        return len(sizes) / sample.rate
    return min(len(sizes) + float((sizes == 1).sum() ** 2 / (2 * (sizes == 2).sum() + 1)), fields.lazy.size)

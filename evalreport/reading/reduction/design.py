"""The fields that place a row, apart from its values: labels to keep exact, weights, groups and times."""

from dataclasses import dataclass
from typing import Any

import narwhals as nw
import pyarrow as pa

from evalreport.reading.reduction.fields import Fields
from evalreport.reading.sources.arrow import ArrowArray, as_text, matches
from evalreport.reading.sources.lazy import Frame
from evalreport.reading.sources.table import Table
from evalreport.reading.splits import splits_of
from evalreport.reading.values.numbers import all_numbers
from evalreport.rows import Array

_CLOCK, _ZONE = r"[ T]\d\d:\d\d[\d:.]*", r" ?(Z|UTC|[+-]\d\d:?(\d\d)?)"
_ISO = rf"\d{{4}}-\d\d-\d\d({_CLOCK}({_ZONE})?)?"


@dataclass(frozen=True, eq=False, kw_only=True)
class Design:
    """Each entry names a field."""

    parts: dict[str, str]
    """By title, those of the slices, folds, repeats and splits."""
    split: str | None
    is_earlier: nw.Expr | None
    """Marks the rows of the splits that surely do not lead. They are never sliced, so their slices are blank."""
    weight: str | None
    count: str | None
    group: str | None
    time: str | None
    is_calendar: bool
    """Whether the engine turns the time into seconds."""
    is_zoned: bool
    """Whether the time is text that may name its zone."""
    is_ordered: bool
    """False for dates in text that only their own reader can put in order."""

    @property
    def mass(self) -> nw.Expr | None:
        """A row's weight times its count. None where all are 1."""
        if self.weight and self.count:
            return nw.col(self.weight) * nw.col(self.count)
        name = self.weight or self.count
        return nw.col(name) if name else None


def find_design(fields: Fields, has_truth: Array) -> Design:
    """Add the design's fields. `has_truth` marks rows of the sample."""
    spec, table = fields.draft.spec, fields.draft.table
    roles = spec.roles
    titles = [*(roles[role] for role in ("split", "repeat", "fold", "model") if role in roles), *spec.slices.values()]
    time = roles.get("time")
    is_stored = time is not None and pa.types.is_temporal(table.column(time).type)
    is_number = time is not None and not is_stored and all_numbers(table, time)
    written = table.distinct(time)[1] if time and not (is_stored or is_number) else pa.array([], pa.string())
    is_iso = matches(written, _ISO)[matches(written, r".*\d.*")]
    is_calendar = is_stored or bool(len(is_iso) and is_iso.mean() > 0.99)
    # The labels so far are the task's own, and every split needs them.
    only_slices = set(spec.slices.values()) - {*fields.labels, *fields.numbers, *roles.values()}
    parts = {title: fields.label(title) for title in titles}
    count = fields.as_number(roles["count"]) if "count" in roles else None
    is_scored = has_truth if count is None else has_truth & (fields.sampled(nw.col(count)) > 0)
    earlier = _earlier_splits(fields, is_scored) if "split" in roles else []
    if earlier:
        for title in only_slices:
            fields.forget(title, roles["split"], earlier)
    return Design(
        parts=parts,
        is_earlier=fields.one_of(roles["split"], earlier) if earlier else None,
        split=fields.label(roles["split"]) if "split" in roles else None,
        weight=fields.as_number(roles["weight"]) if "weight" in roles else None,
        count=count,
        group=fields.as_identifier(roles["group"]) if "group" in roles else None,
        time=time and (fields.as_number(time) if is_number else fields.as_stored(time)),
        is_calendar=is_calendar,
        is_zoned=bool(matches(written, f".*{_CLOCK}{_ZONE}").any()),
        is_ordered=is_calendar or is_number,
    )


def splits_in(fields: Fields, stored: ArrowArray) -> dict[Any, str]:
    """Name the split of each different cell, training first."""
    stored = pa.chunked_array(stored).unique()
    cells = list(zip(as_text(stored).to_pylist(), stored.to_pylist(), strict=True))
    split_of = splits_of((text for text, _ in cells), fields.draft.settings.test_split)
    return {cell: split for named, split in split_of.items() for text, cell in cells if text == named}


def _earlier_splits(fields: Fields, is_scored: Array) -> list[Any]:
    """List the cells that name a split before the sample's last."""
    stored = fields.in_sample[fields.labels[fields.draft.spec.roles["split"]]]
    splits = splits_in(fields, stored.filter(pa.array(is_scored)))
    return [cell for cell, split in splits.items() if split != next(reversed(splits.values()))]


def rows_of(fields: Fields, design: Design, only: nw.Expr | None = None) -> Frame:
    """Give the engine's rows as fields, with each group's `hash` and each time's `clock`."""
    frame = fields.frame() if only is None else fields.frame().filter(only)
    if design.group:
        frame = fields.lazy.with_hash(frame, "hash", design.group)
    if design.time and design.is_calendar:
        return fields.lazy.with_seconds(frame, "clock", design.time, design.is_zoned)
    return frame.with_columns(clock=nw.col(design.time)) if design.time else frame


def with_truth(fields: Fields, table: Table, has_truth: Array) -> nw.Expr | None:
    """Mark the engine's rows that have a truth, going by the labels that reading left out of some of them."""
    title = fields.draft.spec.roles.get("truth")
    if title is None:
        return None
    truth = nw.col(fields.field_of(title))
    absent = set(table.column(title).filter(pa.array(~has_truth)).drop_null().unique().to_pylist())
    absent = {cell for cell in absent if cell == cell}  # NaN is null in the engine.
    return ~truth.is_null() & ~truth.is_in(list(absent)) if absent and title in fields.labels else ~truth.is_null()


def is_used(fields: Fields, design: Design) -> nw.Expr:
    """Mark the rows that have some weight, and an answer that is scored."""
    marks = [nw.col(name) > 0 for name in filter(None, (design.weight, design.count))]
    if fields.draft.settings.missing == "skip":
        answers = [~nw.col(fields.field_of(model.used[-1])).is_null() for model in fields.draft.spec.models]
        marks.append(nw.any_horizontal(answers, ignore_nulls=False))
    return nw.all_horizontal(nw.lit(True), *marks, ignore_nulls=False)

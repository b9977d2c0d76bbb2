"""Lay out the cells and the example rows as one table, under the user's own titles."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from evalreport.reading.columns.draft import Draft
from evalreport.reading.columns.spec import Decision
from evalreport.reading.reduction.design import Design
from evalreport.reading.reduction.fields import Fields
from evalreport.reading.reduction.grid import Grid
from evalreport.reading.reduction.queries import DRAWS
from evalreport.reading.sources.arrow import ArrowArray, as_text, from_numpy, to_numpy
from evalreport.reading.sources.cells import simplify
from evalreport.reading.sources.lazy import without_places
from evalreport.reading.sources.objects import table_of
from evalreport.rows import Array, Codes, Column, Context, Floats

LACKS = "lacks_"
"""Before the name of a field, marks the rows where it is null."""
WEIGHTLESS = 2.0**-100
"""The count of an example row, whose cell holds it already. It is measured like any row, and moves no sum."""


@dataclass(frozen=True, eq=False)
class Counted:
    """The reduced table, in which the example rows come last, and what its columns cannot say."""

    draft: Draft
    first_example: int
    ids: ArrowArray | None
    """Those of the example rows."""
    unevenness: Floats | None
    """For each row, the root mean square of the weights that it stands for, over their mean."""
    parts: Mapping[str, ArrowArray]
    """What tells apart the rows that the report measures apart, as the engine has it. See `_parts`."""

    def places(self, context: Context) -> Codes:
        """Find the rows of the table that were read into a context."""
        return np.arange(len(self.draft.table)) if context.row is None else context.row - 1

    def has_truth(self, context: Context) -> Array:
        """Mark those rows."""
        return np.bincount(self.places(context), minlength=len(self.draft.table)) > 0

    def codes_of(self, context: Context, title: str, codes: Codes) -> dict[Any, int]:
        """Tell which code reading gave each of a column's cells. `codes` has one for each row of the context."""
        table, places = self.draft.table, self.places(context)
        rows = np.unique(table.distinct(title)[0][places], return_index=True)[1]
        return dict(zip(table.column(title).take(places[rows]).to_pylist(), codes[rows].tolist(), strict=True))

    def completed(self, context: Context) -> Context:
        """Tell a context that was read from the table which rows are examples, and how uneven its weights are."""
        places = self.places(context)
        is_example = places >= self.first_example
        names = [] if self.ids is None else as_text(self.ids).fill_null("").to_pylist()
        return replace(
            context,
            count=np.where(is_example, WEIGHTLESS, np.asarray(context.count)),
            unevenness=None if self.unevenness is None else self.unevenness[places],
            examples=Column(np.where(is_example, places - self.first_example, -1).astype(np.int32), names),
        )


def lay_out(
    fields: Fields,
    design: Design,
    grid: Grid,
    cells: pa.Table,
    first_counts: Floats,
    examples: pa.Table,
    shown: Mapping[str, str],
) -> Counted:
    """Give each cell a row for each of its draws that stands for any. `shown` has the field of each such title."""
    count = to_numpy(cells["n"], float, np.nan)
    shares = (first_counts, count - first_counts)
    kept = (np.flatnonzero(first_counts != 0), np.flatnonzero(shares[1] > 0))
    source = np.concatenate(kept)

    def exact(name: str) -> ArrowArray:
        return pa.chunked_array([*cells[name].take(source).chunks, *examples[name].cast(cells[name].type).chunks])

    def drawn(name: str) -> Floats:
        own = (to_numpy(cells[name + draw], float, np.nan)[rows] for draw, rows in zip(DRAWS, kept, strict=True))
        return np.concatenate([*own, to_numpy(examples[name], float, np.nan)])

    def padded(per_cell: Floats) -> Floats:
        return np.append(per_cell[source], np.ones(len(examples)))

    columns = {
        title: pa.chunked_array([pa.nulls(len(source), examples[name].type), *examples[name].chunks])
        for title, name in shown.items()
    }
    numbers = {name: drawn(name) for names in fields.numbers.values() for name in names}
    columns |= {title: as_column([numbers[name] for name in names]) for title, names in fields.numbers.items()}
    columns |= {title: exact(name) for title, name in fields.labels.items()}

    counts = np.concatenate([shares[0][kept[0]], shares[1][kept[1]], np.zeros(len(examples))])
    made, unevenness = {"count": from_numpy(counts)}, None
    if design.weight:
        mass, squares = (to_numpy(cells[name], float, np.nan) for name in ("mass", "squares"))
        with np.errstate(all="ignore"):
            made["weight"] = from_numpy(padded(mass / count))
            unevenness = padded(np.where(mass > 0, np.sqrt(squares * count) / mass, 1))
    if design.group:
        made["group"] = exact("block")
    if grid.steps:
        starts = exact("step")
        made["time"] = starts.cast(pa.int64(), safe=False).cast(pa.timestamp("s")) if design.is_calendar else starts

    spec = fields.draft.spec
    roles = {role: title for role, title in spec.roles.items() if role not in ("id", "time")}
    for role, own in made.items():
        title = spec.roles.get(role, role)
        while title in columns:  # The same column may be a slice too.
            title += " (reduced)"
        roles[role], columns[title] = title, own
    table = without_places(table_of(fields.lazy.name, columns))
    decisions = {**spec.decisions, ("time", ""): Decision(None)} if design.time and not grid.steps else spec.decisions
    draft = replace(fields.draft, table=table, spec=replace(spec, roles=roles, decisions=decisions), models=())
    parts = _parts(fields, design, grid, exact, numbers)
    item = shown.get(spec.roles.get("id", ""))
    ids = simplify(examples[item]) if item else None
    return Counted(draft, len(source), ids, unevenness, parts)


def as_column(places: Sequence[Floats]) -> ArrowArray:
    """Join the fields of one title again: several were the places of a list."""
    if len(places) == 1:
        return from_numpy(places[0])
    return pa.FixedSizeListArray.from_arrays(from_numpy(np.column_stack(places).ravel()), len(places))


def _parts(
    fields: Fields, design: Design, grid: Grid, exact: Callable[[str], ArrowArray], numbers: Mapping[str, Floats]
) -> dict[str, ArrowArray]:
    """Give the slices, fold, repeat, split and step of time by field, and where one of several models has gaps."""
    parts = {name: exact(name) for name in design.parts.values()}
    if grid.steps:
        parts["step"] = exact("step")
    models = fields.draft.spec.models
    for name in (fields.field_of(own.used[-1]) for own in models if len(models) > 1 and own.used[-1] in fields.numbers):
        if (is_missing := np.isnan(numbers[name])).any():
            parts[LACKS + name] = pa.chunked_array([from_numpy(is_missing)])
    return parts

"""Fine histograms of one number, for what two rows of a cell cannot place closely: a median, or a class's ranking."""

from dataclasses import dataclass
from functools import cached_property

import narwhals as nw
import numpy as np
import pyarrow as pa

from evalreport.reading.needs import Fields
from evalreport.reading.reduction.counted import Counted
from evalreport.reading.reduction.design import Design
from evalreport.reading.reduction.grid import joint
from evalreport.reading.sources.arrow import ArrowArray, encode, to_numpy
from evalreport.rows import Array, Codes, Context, Floats, Rows

MOST_BINS = 400_000


@dataclass(frozen=True, eq=False)
class Tally:
    """A histogram for each kind of row: a combination of slices, fold, repeat and split."""

    kind_of_row: Codes
    """For each of the counted rows. The other arrays have an entry for each bin."""
    kinds: Codes
    weights: Floats
    values: Floats
    """That of one of its rows, drawn at random."""
    marks: Array

    def behind(self, rows: Rows) -> Array | None:
        """Mark the bins behind some counted rows. None where they hold only a part of a kind, as a period does."""
        chosen = np.isin(self.kinds, rows.select(self.kind_of_row))
        is_whole = np.isclose(self.weights[chosen].sum(), np.sum(np.asarray(rows.sample_weight)), rtol=1e-9, atol=0)
        return chosen if is_whole else None


@dataclass(frozen=True, eq=False)
class Tallier:
    """What a task can ask of the engine once its counted rows have been read."""

    fields: Fields
    design: Design
    counted: Counted
    context: Context

    def where(self, title: str, marked: Array) -> nw.Expr:
        """Mark the engine's rows whose label in a column is one that the marked counted rows have."""
        cells = [cell for cell, mark in self.counted.codes_of(self.context, title, marked).items() if mark]
        column, known = nw.col(self.fields.labels[title]), [cell for cell in cells if cell is not None]
        is_known = column.is_in(known) & ~column.is_null() if known else nw.lit(False)
        return is_known | column.is_null() if None in cells else is_known

    @cached_property
    def _parts(self) -> dict[str, ArrowArray]:
        places = self.counted.places(self.context)
        return {name: cells.take(places) for name, cells in self.counted.parts.items()}

    @cached_property
    def kinds(self) -> Codes:
        """Each counted row's kind."""
        return joint([encode(cells)[0] for cells in self._parts.values()], len(self.counted.places(self.context)))

    @property
    def room(self) -> float:
        """How many bins each kind may have."""
        return MOST_BINS / (int(self.kinds.max()) + 1)

    def tally(self, value: nw.Expr, place: nw.Expr, step: str, mark: nw.Expr | None = None) -> Tally:
        """Bin the rows that have a value by `place`, an expression of the column "value", and by any mark."""
        lazy, names, mass = self.fields.lazy, list(self._parts), self.design.mass
        columns = {
            "mass": nw.lit(1.0, nw.Float64) if mass is None else mass,
            "mark": nw.lit(True) if mark is None else mark,
        }
        frame = self.fields.frame().select(*names, value=value, **columns)
        frame = frame.filter(~nw.col("value").is_null() & (nw.col("mass") > 0)).with_columns(bin=place)
        frame = lazy.with_chance(frame, "chance", self.fields.draft.settings.seed + 2)
        keys = [*names, "bin", *([] if mark is None else ["mark"])]
        found = lazy.collect(lazy.grouped(frame, keys, ["mass"], {"drawn": ("value", "chance")}), step)
        found = found.sort_by([(name, "ascending") for name in keys])

        size = len(self.kinds)
        both = [
            pa.chunked_array([*own.chunks, *found[name].cast(own.type).chunks]) for name, own in self._parts.items()
        ]
        kinds = joint([encode(cells)[0] for cells in both], size + len(found)).astype(np.int32)
        marks = np.ones(len(found), bool) if mark is None else to_numpy(found["mark"], bool)
        return Tally(kinds[:size], kinds[size:], to_numpy(found["mass"], float), to_numpy(found["drawn"], float), marks)

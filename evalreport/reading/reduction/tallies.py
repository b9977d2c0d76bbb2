"""Fine histograms of one number, for what two rows of a cell cannot place closely: a median, or a class's ranking."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import narwhals as nw
import numpy as np
import pyarrow as pa

from evalreport.reading.needs import Fields, evaluated
from evalreport.reading.reduction.counted import LACKS, Counted
from evalreport.reading.reduction.design import Design
from evalreport.reading.reduction.grid import Grid, joint
from evalreport.reading.reduction.queries import placed
from evalreport.reading.sources.arrow import ArrowArray, encode, to_numpy
from evalreport.rows import Array, Codes, Context, Floats, Rows

MOST_BINS = 300_000


@dataclass(frozen=True, eq=False)
class Tally:
    """A histogram for each kind of row: a combination of slices, fold, repeat and split."""

    kind_of_row: Codes
    """For each of the counted rows. The other arrays have an entry for each bin."""
    kinds: Codes
    weights: Floats
    counts: Floats
    values: Floats
    """A bin of several rows comes twice, each time with half of them and the value of one drawn at random."""
    marks: Array

    def behind(self, rows: Rows) -> Array | None:
        """Mark the bins behind some counted rows. None where they hold only a part of some kind."""
        chosen = np.isin(self.kinds, rows.select(self.kind_of_row))
        is_whole = np.isclose(self.counts[chosen].sum(), np.sum(np.asarray(rows.count)), rtol=1e-9, atol=0)
        return chosen if is_whole else None


@dataclass(frozen=True, eq=False)
class Tallier:
    """What a task can ask of the engine once its counted rows have been read."""

    fields: Fields
    design: Design
    grid: Grid
    counted: Counted
    context: Context

    def where(self, title: str, marked: Array) -> nw.Expr:
        """Mark the engine's rows whose label in a column is one that the marked counted rows have."""
        cells = [cell for cell, mark in self.counted.codes_of(self.context, title, marked).items() if mark]
        return self.fields.one_of(title, cells)

    def by_time(self) -> "Tallier | None":
        """Tell the steps of time apart, and not the slices, folds and repeats."""
        if self.counted.steps is None:
            return None
        others = set(self.design.parts.values()) - {self.design.split}
        parts = {name: cells for name, cells in self.counted.parts.items() if name not in others}
        return replace(self, counted=replace(self.counted, parts=parts | {"step": self.counted.steps}))

    def of_rows(self, number: nw.Expr) -> Floats:
        """Work out a number of the drawn fields for each counted row."""
        return evaluated(self.counted.numbers, number)[self.counted.places(self.context)]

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
        """Bin the rows that have a value by their `place`, and by any mark."""
        found = self._bins(value, {"bin": place} if mark is None else {"bin": place, "mark": mark}, step)
        size = len(self.kinds)
        both = [
            pa.chunked_array([*own.chunks, *found[name].cast(own.type).chunks]) for name, own in self._parts.items()
        ]
        kinds = joint([encode(cells)[0] for cells in both], size + len(found)).astype(np.int32)
        counts = to_numpy(found["n"], float)
        is_shared = counts > 1
        bins = np.append(np.arange(len(found)), np.flatnonzero(is_shared))
        shares = np.where(is_shared, 0.5, 1)[bins]
        return Tally(
            kind_of_row=kinds[:size],
            kinds=kinds[size:][bins],
            weights=to_numpy(found["mass"], float)[bins] * shares,
            counts=counts[bins] * shares,
            values=np.append(to_numpy(found["first"], float), to_numpy(found["second"], float)[is_shared]),
            marks=np.ones(len(bins), bool) if mark is None else to_numpy(found["mark"], bool)[bins],
        )

    def _bins(self, value: nw.Expr, keys: Mapping[str, nw.Expr], step: str) -> pa.Table:
        lazy, one, mass = self.fields.lazy, nw.lit(1.0, nw.Float64), self.design.mass
        sums = {"n": nw.col(self.design.count) if self.design.count else one, "mass": one if mass is None else mass}
        parts = {
            name: nw.col(name.removeprefix(LACKS)).is_null() if name.startswith(LACKS) else nw.col(name)
            for name in self._parts
        }
        frame, chance = placed(self.fields, self.design, self.grid)[0], nw.col("chance")
        frame = frame.select(**parts, a=chance, b=1 - chance, value=value, **keys, **sums)
        frame = frame.filter(~nw.col("value").is_null() & (nw.col("mass") > 0))
        names, picks = [*self._parts, *keys], {"first": ("value", "a"), "second": ("value", "b")}
        found = lazy.collect(lazy.grouped(frame, names, list(sums), picks), step)
        return found.sort_by([(name, "ascending") for name in names])

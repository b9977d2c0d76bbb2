"""Fine histograms of one number, for what two rows of a cell cannot place closely: a median, or a class's ranking."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import narwhals as nw
import numpy as np
import pyarrow as pa

from evalreport.reading.dataset import Settled
from evalreport.reading.reduction.counted import LACKS, Counted, as_column
from evalreport.reading.reduction.design import Design
from evalreport.reading.reduction.fields import Fields
from evalreport.reading.reduction.grid import Grid, joint
from evalreport.reading.reduction.queries import DRAWS, placed
from evalreport.reading.sources.arrow import ArrowArray, encode, to_numpy
from evalreport.reading.sources.objects import table_of
from evalreport.rows import Array, Codes, Context, Floats, Rows

MOST_BINS = 300_000


@dataclass(frozen=True, eq=False)
class Tally:
    """A histogram for each kind of row: a combination of slices, fold, repeat and split.

    A bin of several rows comes twice, each time with half of them and the values of one drawn at random.
    """

    kind_of_row: Codes
    """For each of the counted rows. All else has an entry for each bin."""
    kinds: Codes
    weights: Floats
    counts: Floats
    keys: pa.Table
    drawn: Mapping[str, Floats]

    def behind(self, rows: Rows) -> Array | None:
        """Mark the bins behind some counted rows. None where they hold only a part of some kind."""
        chosen = np.isin(self.kinds, rows.select(self.kind_of_row)) & (self.counts > 0)
        is_whole = np.isclose(self.counts[chosen].sum(), np.sum(np.asarray(rows.count)), rtol=1e-9, atol=0)
        return chosen if is_whole else None


@dataclass(frozen=True, eq=False)
class Tallier:
    """What a task can ask of the engine once its counted rows have been read."""

    fields: Fields
    design: Design
    grid: Grid
    counted: Counted
    settled: Settled
    context: Context
    is_by_time: bool = False
    """Whether it tells the steps of time apart, and not the slices, folds and repeats."""

    def where(self, title: str, marked: Array) -> nw.Expr:
        """Mark the engine's rows whose label in a column is one that the marked counted rows have."""
        cells = [cell for cell, mark in self.counted.codes_of(self.context, title, marked).items() if mark]
        return self.fields.one_of(title, cells)

    def by_time(self) -> "Tallier | None":
        """Tally the steps of time, if there are any."""
        return replace(self, is_by_time=True) if self.grid.steps else None

    @cached_property
    def _parts(self) -> dict[str, ArrowArray]:
        if self.is_by_time:
            merged = set(self.design.parts.values()) - {self.design.split}
        else:  # Periods are measured by the primary metric, which may need a tally only if the user chose it.
            merged = set() if self.fields.draft.settings.metric else {"step"}
        places = self.counted.places(self.context)
        return {name: cells.take(places) for name, cells in self.counted.parts.items() if name not in merged}

    @cached_property
    def kinds(self) -> Codes:
        """Each counted row's kind."""
        return joint([encode(cells)[0] for cells in self._parts.values()], len(self.counted.places(self.context)))

    @property
    def room(self) -> float:
        """How many bins each kind may have."""
        return MOST_BINS / (int(self.kinds.max()) + 1)

    def read(self, place: int, bins: nw.Expr, step: str) -> tuple[Tally, Rows]:
        """Tally a model's own columns, and read each bin as the counted rows were read. `place` tells the model."""
        (draft,), fields = self.settled.drafts, self.fields
        model, truth = draft.models[place], draft.spec.truth
        labels = {title: fields.labels[title] for title in filter(None, (truth, model.columns.label))}
        numbers = {title: fields.numbers[title] for title in model.columns.scores}
        keys = {"bin": bins} | {f"label{name}": nw.col(name) for name in labels.values()}
        drawn = {f"drawn{name}": nw.col(name) for names in numbers.values() for name in names}
        tally = self.tally(keys, drawn, self.where(truth, np.ones(len(self.kinds), bool)), step)

        columns = {title: tally.keys[f"label{name}"] for title, name in labels.items()}
        for title, names in numbers.items():
            columns[title] = as_column([tally.drawn[f"drawn{name}"] for name in names])
        model = replace(model, table=table_of(fields.lazy.name, columns), context=Context())
        rows, answered, _ = self.settled.read(model, draft.spec)
        return tally if answered is None else replace(tally, counts=tally.counts * answered), rows

    def tally(self, keys: Mapping[str, nw.Expr], drawn: Mapping[str, nw.Expr], only: nw.Expr, step: str) -> Tally:
        """Bin some of the rows by some keys, and draw some numbers from each bin."""
        found, size = self._bins(keys, drawn, only, step), len(self.kinds)
        both = [
            pa.chunked_array([*own.chunks, *found[name].cast(own.type).chunks]) for name, own in self._parts.items()
        ]
        kinds = joint([encode(cells)[0] for cells in both], size + len(found)).astype(np.int32)
        counts = to_numpy(found["n"], float)
        is_shared = counts > 1
        bins = np.append(np.arange(len(found)), np.flatnonzero(is_shared))
        shares = np.where(is_shared, 0.5, 1)[bins]

        def of_both_draws(name: str) -> Floats:
            first, second = (to_numpy(found[name + draw], float, np.nan) for draw in DRAWS)
            return np.append(first, second[is_shared])

        return Tally(
            kind_of_row=kinds[:size],
            kinds=kinds[size:][bins],
            weights=to_numpy(found["mass"], float)[bins] * shares,
            counts=counts[bins] * shares,
            keys=found.select(list(keys)).take(bins),
            drawn={name: of_both_draws(name) for name in drawn},
        )

    def _bins(self, keys: Mapping[str, nw.Expr], drawn: Mapping[str, nw.Expr], only: nw.Expr, step: str) -> pa.Table:
        lazy, one, mass = self.fields.lazy, nw.lit(1.0, nw.Float64), self.design.mass
        sums = {"n": nw.col(self.design.count) if self.design.count else one, "mass": one if mass is None else mass}
        parts = {
            name: nw.col(name.removeprefix(LACKS)).is_null() if name.startswith(LACKS) else nw.col(name)
            for name in self._parts
        }
        frame, chance = placed(self.fields, self.design, self.grid)[0], nw.col("chance")
        frame = frame.select(**parts, a=chance, b=1 - chance, only=only, **drawn, **keys, **sums)
        frame = frame.filter(nw.col("only") & (nw.col("mass") > 0))
        names, picks = [*self._parts, *keys], {name + draw: (name, draw) for name in drawn for draw in DRAWS}
        found = lazy.collect(lazy.grouped(frame, names, list(sums), picks), step)
        return found.sort_by([(name, "ascending") for name in names])

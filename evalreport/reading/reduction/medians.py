"""Have the engine tally a size finely around its medians. The counted rows tell where those are to be looked for."""

import math
from dataclasses import dataclass

import narwhals as nw
import numpy as np
import pyarrow as pa

from evalreport.metrics.quantiles import quantile_function
from evalreport.metrics.tally import Tally
from evalreport.reading.needs import Fields
from evalreport.reading.reduction.counted import Counted, coded
from evalreport.reading.reduction.design import Design
from evalreport.reading.reduction.grid import joint
from evalreport.reading.sources.arrow import encode, to_numpy
from evalreport.rows import Codes, Context, Floats, Rows, rows_by_code

FINEST = 1e-4
"""The width of a bin, in logarithms."""
MOST_BINS = 400_000
_WIDEST = 1e6
"""The most that the top of the finely tallied range may be of its bottom."""
_ZERO, _BELOW, _ABOVE = -2.0, -1.0, 2.0**30


@dataclass(frozen=True, eq=False)
class Medians:
    """What a task can ask of the engine once its counted rows have been read."""

    fields: Fields
    design: Design
    counted: Counted
    context: Context

    def by_split(self, values: dict[int, float]) -> nw.Expr:
        """Give the engine's rows a number for each code of their split, or that of code 0 if there are no splits."""
        if self.context.split is None:
            return nw.lit(values[0], nw.Float64)
        codes = coded(self.fields, self.counted, self.context, "split")
        return codes.replace_strict(values, default=None, return_dtype=nw.Float64)

    def tally(self, size: nw.Expr, rows: Rows, drawn: Floats, only_splits: bool = False) -> Tally:
        """Tally a size that is never negative. `drawn` holds it for the counted rows, and NaN where it is unknown."""
        names = [name for name in self.counted.parts if not only_splits or name == self.design.split]
        places = self.counted.places(self.context)
        parts = [self.counted.parts[name].take(places) for name in names]
        kinds = joint([encode(own)[0] for own in parts], len(places))
        low, high = _range(drawn, np.asarray(rows.sample_weight), kinds)
        width = max(FINEST, math.log(high / low) * (int(kinds.max()) + 1) / MOST_BINS)
        found = self._bins(size, names, low, high, width)

        both = [
            pa.chunked_array([*own.chunks, *found[name].cast(own.type).chunks])
            for name, own in zip(names, parts, strict=True)
        ]
        kinds = joint([encode(own)[0] for own in both], len(places) + len(found))
        weights = to_numpy(found["mass"], float)
        sizes = to_numpy(found["total"], float) / weights
        return Tally(kinds[: len(places)], kinds[len(places) :], sizes, weights, (low, high))

    def _bins(self, size: nw.Expr, names: list[str], low: float, high: float, width: float) -> pa.Table:
        """Add up each bin's `mass`, and the `total` of its sizes. Zeros have a bin of their own."""
        lazy, own, mass = self.fields.lazy, nw.col("size"), self.design.mass
        frame = self.fields.frame().with_columns(size=size, mass=nw.lit(1.0, nw.Float64) if mass is None else mass)
        inside = nw.when(own == 0).then(_ZERO).otherwise(((own * (1 / low)).log() * (1 / width)).floor().abs())
        is_below = (own < low) & (own > 0)
        place = nw.when(own > high).then(_ABOVE).when(is_below).then(_BELOW).otherwise(inside)
        rows = frame.filter(~own.is_null() & (nw.col("mass") > 0)).select(
            *names, "mass", bin=place, total=own * nw.col("mass")
        )
        return lazy.collect(lazy.grouped(rows, [*names, "bin"], ["mass", "total"], {}), "placing the medians")


def _range(drawn: Floats, weight: Floats, kinds: Codes) -> tuple[float, float]:
    """Span the middle of every kind, since the median of several lies between theirs."""
    known = np.flatnonzero(~np.isnan(drawn) & (weight > 0))
    members = [known[own] for own in rows_by_code(kinds[known]).values()]
    ends = np.array([quantile_function(drawn[own], weight[own])([0.45, 0.55]) for own in members] or np.zeros(1))
    high = float(ends.max()) * 1.02 or 1.0
    return max(float(ends.min()) / 1.02, high / _WIDEST), high

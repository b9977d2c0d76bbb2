"""How far a statistic would move on fresh rows, if they are independent. `dependence` allows for the rest.

The variance is the sum of the squared contributions of independent units: the sandwich estimator.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from evalreport.metrics.arrays import each_chunk, totals
from evalreport.metrics.statistic import Cells
from evalreport.metrics.units import Units
from evalreport.rows import Floats, Rows
from evalreport.threads import remembered


@dataclass(frozen=True)
class Moments:
    """The shape of an estimate's sampling distribution."""

    variance: float
    skewness: float
    df: float
    """Satterthwaite's degrees of freedom: few where a few units carry the variance."""
    design_df: float = math.inf
    """Those that the groups, steps of time and runs leave. Infinite where the rows count as independent."""


class _Powers(NamedTuple):
    """The sums of the second to fourth powers of what some units add, in multiples of `scale`.

    Scaling keeps fourth powers of squared errors finite.
    """

    units: float
    scale: float
    second: float
    third: float
    fourth: float


def _powers_of(values: Floats, counts: Floats | None = None) -> _Powers:
    """Sum the powers of values of shape (k,), each of which so many units add."""
    units = len(values) if counts is None else float(counts.sum())
    with np.errstate(over="ignore", invalid="ignore"):
        scale, (second, third, fourth) = 1.0, _power_sums(values, counts)
    if not 1e-120 < fourth < 1e120:
        scale = max(float(values.max(initial=0)), -float(values.min(initial=0)))
        second, third, fourth = _power_sums(values / (scale or 1), counts)
    return _Powers(units, scale, second, third, fourth)


def _power_sums(values: Floats, counts: Floats | None) -> tuple[float, float, float]:
    square = values * values
    counted = square if counts is None else square * counts
    return float(counted.sum()), float(np.einsum("i,i", counted, values)), float(np.einsum("i,i", counted, square))


def _combined(parts: Sequence[_Powers] | Floats, inflation: float) -> Moments:
    """Find the variance S₂, the skewness S₃ / S₂^1.5 and df = 2 / (S₄ / S₂² − 1 / units), where Sₚ = Σ valueᵖ.

    The parts may be the rows of a matrix. The variance is multiplied by `inflation`.
    """
    table = np.array(parts, float).reshape(-1, len(_Powers._fields))
    units, scale = float(table[:, 0].sum()), float(np.abs(table[:, 1]).max(initial=0)) or 1.0
    second, third, fourth = ((table[:, 1:2] / scale) ** [2, 3, 4] * table[:, 2:]).sum(axis=0).tolist()
    most_df = max(units / max(inflation, 1) - 1, 1)
    if not second:
        return Moments(0.0, 0.0, most_df)
    variance_of_variance = (fourth / second**2 - 1 / units) * inflation
    return Moments(
        variance=second * scale * scale * inflation,
        skewness=third / second**1.5 * inflation**0.5,
        df=min(2 / variance_of_variance, most_df) if variance_of_variance > 0 else most_df,
    )


def by_unit(values: Floats, counts: Floats | None = None, inflation: float = 1.0) -> Moments:
    """Find the moments from what each independent unit, a row or a group, adds. `counts` says how many add each."""
    parts = each_chunk(lambda own: _powers_of(values[own], None if counts is None else counts[own]), len(values))
    return _combined(parts, inflation)


def by_row(rows: Rows, cells: Cells, values: Floats) -> Moments:
    """Take every row as independent, apart from being a copy. Each adds its weight times its cell's value."""
    weight, count = rows.rms_weight, rows.count
    if weight is None:
        return by_unit(values, cells.weight, rows.copies)
    if kinds := cells.kinds:
        table = remembered(rows.summaries, kinds.of_row, partial(_powers_by_kind, kinds.of_row, weight, count)).copy()
        table[:, 1] *= kinds.values(values)
        return _combined(table[kinds.cell >= 0], rows.copies)
    positions, cell = cells.locate()
    weights, counts = weight[positions], None if count is None else count[positions]

    def part(chunk: slice) -> _Powers:
        own = values[chunk] if isinstance(cell, slice) else values.take(cell[chunk])
        return _powers_of(own * weights[chunk], None if counts is None else counts[chunk])

    return _combined(each_chunk(part, len(weights)), rows.copies)


def _powers_by_kind(kinds: Units, weight: Floats, count: Floats | None) -> Floats:
    """Give the `_Powers` of the weights of each kind of row. Shape (kinds, 5)."""
    scale = float(weight.max()) or 1.0

    def of_chunk(chunk: slice) -> list[Floats]:
        own, counts = weight[chunk] / scale, None if count is None else count[chunk]
        square = own * own
        counted = square if counts is None else square * counts
        return [
            totals(kinds.codes[chunk], terms, kinds.size)
            for terms in (counts, counted, counted * own, counted * square)
        ]

    units, *powers = np.sum(each_chunk(of_chunk, len(weight)), axis=0)
    return np.column_stack([units, np.full(kinds.size, scale), *powers])


def effective_rows(rows: Rows) -> float:
    """Count the rows of equal weight that would say as much as these: (Σ w)² / Σ w² (Kish), with copies once."""
    weight, sample_weight = rows.rms_weight, rows.sample_weight
    if weight is None or sample_weight is None or not len(sample_weight):
        return rows.n / rows.copies
    counted = weight if rows.count is None else weight * rows.count
    return float(sample_weight.sum() ** 2 / np.einsum("i,i", counted, weight)) / rows.copies

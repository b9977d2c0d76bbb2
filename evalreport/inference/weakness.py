"""A rank test for whether some rows fare worse than others of their own class.

Comparing within the true class means that a slice with more hard cases is not called weak for its mix
alone, and ranks mean that one huge error is not enough. It is a stratified Wilcoxon test, after van Elteren (1960).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import mul
from typing import Any

import numpy as np
from scipy.special import gammaincc, ndtr

from evalreport.inference.dependence import sampling_moments
from evalreport.inference.measure import estimate, statistic_of, value_of
from evalreport.inference.variance import by_unit
from evalreport.metrics import units
from evalreport.metrics.arrays import chunks, looked_up, mapped, paired_codes, totals
from evalreport.metrics.metric import Metric
from evalreport.metrics.sorting import distinct
from evalreport.metrics.statistic import UndefinedError, each_row
from evalreport.metrics.units import Units, renumbered
from evalreport.results import Estimate
from evalreport.rows import Array, Codes, Context, Floats, Rows, design_summary
from evalreport.threads import each

MOST_SIBLINGS = 200


@dataclass(frozen=True, eq=False)
class RankTest:
    """Each row's centred rank, and the second and third moments of the ranks in each stratum."""

    score: Floats
    strata: Codes
    """Shape (n,), like `score`. The next two have shape (strata,)."""
    variance: Floats
    third: Floats
    continuity: float
    """Half the usual jump between a right and a wrong row, as a continuity correction."""
    design_effect: float
    """How far groups, time and repeats inflate the variance of a slice that holds whole units of them."""
    rows: Rows

    def p_values(self, codes: Codes, size: int) -> Floats:
        """Find, for the rows of each code, the chance of so high a rank sum in as many rows drawn at random.

        `codes` has shape (n,), and the result (size,).
        """
        count = self.rows.count
        rank_sum = totals(codes, self.score, size, count)
        variance, third = self._moments(codes, size)
        # The finite population correction: a slice is drawn without replacement.
        outside = (1 - variance / (variance.sum() or 1)).clip(0)
        design_effect = self._design_effects(codes, size)
        sd = np.sqrt(variance * outside * design_effect)
        testable = sd > 1e-6 * np.sqrt(variance)
        sd[~testable] = 1
        z = (rank_sum - self.continuity * design_effect) / sd
        skewness = third * outside * (2 * outside - 1) * design_effect**2 / sd**3
        return np.asarray(np.where(testable, _upper_tail(z, skewness), 1.0))

    def _moments(self, codes: Codes, size: int) -> list[Floats]:
        """Add up the variance and the third moment of each code's rows."""
        count, layers, moments = self.rows.count, len(self.variance), (self.variance, self.third)
        if size * layers > len(codes):
            return [totals(codes, looked_up(own, self.strata), size, count) for own in moments]
        sizes = totals(paired_codes(codes, self.strata, (size, layers)), count, size * layers).reshape(size, layers)
        return [np.einsum("cs,s->c", sizes, own) for own in moments]

    def _design_effects(self, codes: Codes, size: int) -> Floats:
        """Inflate each slice's variance only as far as it follows the units (Moulton, 1986). Shape (size,)."""
        least = min(self.rows.copies, self.design_effect)
        if self.design_effect < 1.05 * least:
            return np.full(size, self.design_effect)
        groups, steps = units.groups(self.rows), units.steps(self.rows)
        ways = filter(None, (groups, steps, steps.merged(steps.size // 2) if steps else None))
        shares = [_within_units(codes, size, way, self.rows.count) for way in ways]
        follows: Floats = np.max(shares, axis=0) if shares else np.ones(size)
        return least + (self.design_effect - least) * follows


def _within_units(codes: Codes, size: int, way: Units, count: Floats | None) -> Floats:
    """Find how far two rows of one unit are both in a slice, beyond chance: from 0 to 1, of shape (size,)."""
    cell = paired_codes(way.codes, codes, (way.size, size))
    if way.size * size <= len(codes):
        in_cell = totals(cell, count, way.size * size)
        cells: Codes = np.arange(len(in_cell), dtype=cell.dtype)
    else:
        cells, cell = distinct(cell)
        in_cell = totals(cell, count)
    unit, code = np.divmod(cells, size)
    in_unit = totals(unit, in_cell)
    share = totals(code, in_cell, size) / in_unit.sum()
    partners_inside = totals(code, in_cell - 1, size, in_cell)
    partners = totals(code, looked_up(in_unit - 1, unit), size, in_cell)
    together = partners_inside / partners.clip(1)
    return np.asarray(((together - share) / (1 - share).clip(1e-9)).clip(0, 1))


def _upper_tail(z: Floats, skewness: Floats) -> Floats:
    """Find P(Z > z) by the gamma distribution of that skewness. With rare errors, a normal tail is too thin."""
    shape = 4 / skewness.clip(0.01) ** 2
    gamma_tail = gammaincc(shape, (shape + z * np.sqrt(shape)).clip(0))
    return np.asarray(np.where(skewness > 0.01, gamma_tail, ndtr(-z)))


def ranks(values: Array, count: Floats | None = None, strata: Codes | None = None) -> Floats:
    """Rank the rows, by stratum first. Ties share the middle of their places. Every array has shape (n,)."""
    levels = distinct(values)[1]
    if strata is not None and strata.any():
        levels = renumbered(paired_codes(strata, levels, (int(strata.max()) + 1, int(levels.max()) + 1))).codes
    sizes = totals(levels, count)
    midranks = np.cumsum(sizes)
    midranks -= np.divide(sizes, 2, out=sizes)
    return looked_up(midranks, levels)


@dataclass(frozen=True, eq=False)
class WeaknessTest:
    """One way for a slice to be weak: its rows rank among the worst, and it falls short on each of some metrics."""

    rank_test: RankTest
    metrics: tuple[Metric, ...]
    confidence: float

    def typical(self, rows: Rows, siblings: Sequence[Codes]) -> list[float | None]:
        """Find what a part of these rows should score in each metric, given the positions of all the parts."""
        largest = sorted(siblings, key=len)[-MOST_SIBLINGS:]
        parts = each(rows.take, largest)
        return [_typical(rows, parts, metric) for metric in self.metrics]

    def shortfall(self, rows: Rows, typical: Sequence[float | None]) -> Estimate | None:
        """Return the first metric's estimate, if each is materially worse here and its interval stays so."""
        found = [estimate(rows, metric, self.confidence, model="") for metric in self.metrics]
        for own, metric, usual in zip(found, self.metrics, typical, strict=True):
            if own.value is None or usual is None or not metric.info.falls_short(own.value, usual):
                return None
            if own.low is not None and own.high is not None and own.low <= usual <= own.high:
                return None
        return found[0]


def _typical(rows: Rows, parts: Sequence[Rows], metric: Metric) -> float | None:
    """Take the overall value, or the parts' mean where that is worse.

    Pooling parts with different base rates lifts ROC AUC and R² above those of every one of them.
    """
    overall = value_of(rows, metric)
    estimates = each(lambda part: estimate(part, metric, None, model=""), parts)
    known = np.array([(found.value, found.n) for found in estimates if found.value is not None])
    if overall is None or len(known) < 2:
        return overall
    values, sizes = known.T
    return min(overall, float(np.average(values, weights=sizes)), key=metric.info.oriented)


def rank_test(metric: Metric, rows: Rows, strata: Codes | None, severity: Callable[[Any], Array]) -> RankTest:
    """Rank the rows within their strata, of shape (n,), by how far each worsens a metric."""
    strata = np.zeros(len(rows), np.int8) if strata is None else strata
    alike, loss = losses(rows, metric, severity)
    first_losses = loss[:10_000] if alike is None else loss[alike[:10_000]]
    is_discrete = len(np.unique(first_losses)) <= 4
    if alike is not None and (own_strata := _stratum_of_each(alike, strata, len(loss))) is not None:
        # Rows of one cell share a rank, so only the cells need ranking.
        sizes = totals(alike, rows.count, len(loss))
        filled = np.flatnonzero(sizes)
        by_cell = np.zeros(len(loss))
        by_cell[filled], variance, third = _rank_scores(loss[filled], sizes[filled], own_strata[filled])
        score = looked_up(by_cell, alike)
    else:
        score, variance, third = _rank_scores(loss if alike is None else looked_up(loss, alike), rows.count, strata)
    continuity = float(np.ptp(score)) / 4 if is_discrete else 0.0
    return RankTest(score, strata, variance, third, continuity, _design_effect(rows, score), rows)


def _stratum_of_each(cell: Codes, strata: Codes, cells: int) -> Codes | None:
    """Give each cell's stratum, from those of the rows. None where a cell holds rows of several."""
    found = np.zeros(cells, strata.dtype)
    for chunk in chunks(len(cell)):
        found[cell[chunk].astype(np.intp)] = strata[chunk]
    return found if np.array_equal(looked_up(found, cell), strata) else None


def _rank_scores(loss: Floats, count: Floats | None, strata: Codes) -> tuple[Floats, Floats, Floats]:
    """Centre and scale the ranks in each stratum, and give each stratum's variance and third moment."""
    sizes = totals(strata, count).clip(1)

    def stratum_mean(values: Floats) -> Floats:
        means: Floats = totals(strata, values, len(sizes), count) / sizes
        return means

    def central_moment(values: Floats, centre: Floats, power: int) -> Floats:
        return stratum_mean(mapped(lambda own, layer: reduce(mul, [own - centre.take(layer)] * power), values, strata))

    loss_sd = np.sqrt(central_moment(loss, stratum_mean(loss), 2))
    score = ranks(loss, count, strata)
    centre = stratum_mean(score)
    square, cube = central_moment(score, centre, 2), central_moment(score, centre, 3)
    # Scale each stratum's ranks to the spread of its losses, so that a rare class counts as it does in the metric.
    rank_sd = np.sqrt(square)
    scale = np.divide(loss_sd, rank_sd * (loss_sd.max() or 1), out=np.zeros_like(rank_sd), where=rank_sd > 1e-6)
    score = mapped(lambda own, layer: (own - centre.take(layer)) * scale.take(layer), score, strata)
    return score, square * scale**2 * sizes / (sizes - 1).clip(1), cube * scale**3


def _design_effect(rows: Rows, score: Floats) -> float:
    """Divide the variance of the scores' sum under the design by that for independent rows. It is at least 1."""
    independent = by_unit(score, rows.count).variance
    if not independent:
        return 1.0
    unweighted = rows
    if rows.weight is not None:
        context, design = _without_weights(rows)
        unweighted = rows.replace(context=context, design=design)
    under_design = sampling_moments(unweighted, each_row(unweighted), score).variance
    return max(under_design / independent, 1.0)


@design_summary
def _without_weights(rows: Rows) -> tuple[Context, dict[Any, Any]]:
    """Give the context without its weights, and the place for its summaries, which every test then shares."""
    return replace(rows.context, weight=None), {}


def losses(rows: Rows, metric: Metric, severity: Callable[[Any], Array]) -> tuple[Codes | None, Floats]:
    """Give each row's place in a list of losses, and the list. None for the places where it has one for each row.

    A loss is the row's influence, turned so that higher is worse, or its severity where the metric has none.
    """
    try:
        _, statistic = statistic_of(rows, metric)
    except UndefinedError:
        return None, np.zeros(len(rows))
    if statistic.influence is None or not statistic.is_known_by_row:
        return None, severity(rows).astype(float)
    cells, loss = statistic.cells, mapped(lambda own: -metric.info.oriented(own), statistic.influence())
    if cells.kinds:
        return cells.kinds.of_row.codes, cells.kinds.values(loss)
    positions, cell = cells.locate()
    if isinstance(positions, slice) and not isinstance(cell, slice):
        return cell, loss
    return None, cells.per_row(loss, len(rows))

"""Metrics of how well scores rank one class above the rest."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from evalreport.metrics.arrays import mapped, totals
from evalreport.metrics.bins import binned
from evalreport.metrics.crosstab import class_rows, class_weights
from evalreport.metrics.metric import Metric
from evalreport.metrics.statistic import Statistic, UndefinedError, each_row
from evalreport.metrics.sweep import Sweep, class_sweep, sweep
from evalreport.predictions import Predictions
from evalreport.rows import Floats

SweepOf = Callable[[Predictions], Sweep]
_MOST_MOVED = 0.002


def _statistic(value: float, counts: Sweep, influence: Callable[[], Floats], leverage: list[float]) -> Statistic:
    """Complete a statistic of a sweep, given the leverage of a negative and of a positive."""
    return Statistic(value, counts.cells, influence, lambda: np.array(leverage), leverage_cells=counts.sides)


def _roc_auc(sweep_of: SweepOf, rows: Predictions) -> Statistic:
    """P(a positive outscores a negative) + P(a tie) / 2, with the influence of DeLong and others (1988)."""
    counts = sweep_of(rows)
    negatives, positives = counts.class_weights
    if not positives:
        raise UndefinedError(f"no row is truly {rows.classes[rows.positive]}")
    if not negatives:
        raise UndefinedError(f"every row is truly {rows.classes[rows.positive]}")

    def negatives_beaten() -> Floats:
        return mapped(lambda fp, ties: 1 - (fp - ties / 2) / negatives, counts.fp, counts.ties)

    value = float(np.einsum("i,i", counts.hits, negatives_beaten())) / positives

    def influence() -> Floats:
        # A row's placement is the share of the other side that it is rightly ordered with.
        size = len(counts.levels)
        placements = np.zeros(3 * size + 1)
        placements[:size] = negatives_beaten()
        recall = np.divide(counts.tp, positives, out=placements[2 * size : -1])
        np.subtract(recall, counts.hits / (2 * positives), out=placements[size : 2 * size])
        placements -= value
        positive_rows = class_rows(rows)[rows.positive]
        placements[:size] *= _bessel(positive_rows) / positives
        placements[size:] *= _bessel(rows.n - positive_rows) / negatives
        return placements

    return _statistic(value, counts, influence, [0.5 / negatives, 0.5 / positives])


def _bessel(n: float) -> float:
    """Scale a deviation so that its variance has n − 1 below it, as DeLong's has for each side."""
    return float(np.sqrt(n / max(n - 1, 1)))


def _average_precision(sweep_of: SweepOf, rows: Predictions) -> Statistic:
    """Σ (gain in recall) · precision over the thresholds, without interpolation, as in scikit-learn."""
    counts = sweep_of(rows)
    _, positives = counts.class_weights
    if not positives:
        raise UndefinedError(f"no row is truly {rows.classes[rows.positive]}")
    found = counts.tp if rows.context.reduced is None else counts.tp - _not_tied(rows, counts) / 2
    value = float(np.einsum("i,i", counts.hits, found / (found + counts.fp))) / positives

    def influence() -> Floats:
        # A row raises or dilutes the precision at every level up to its own.
        flagged = counts.tp + counts.fp
        step = counts.hits / flagged**2
        raised = counts.tp / flagged - value + np.cumsum(step * counts.fp)
        diluted = -np.cumsum(step * counts.tp)
        per_cell = np.concatenate([raised, diluted, [0], diluted])
        per_cell /= positives
        return per_cell

    return _statistic(value, counts, influence, [0.0, 1 / positives])


def _not_tied(rows: Predictions, counts: Sweep) -> Floats:
    """Find the weight at each level that only seems to tie, as one drawn row stands for others that score close by.

    Half of those lie below it. Scores that really tie are drawn more than once.
    """
    size, cell = len(counts.levels), np.asarray(counts.cells.locate()[1])
    is_drawn = np.asarray(rows.count) >= 1
    draws, own_weight = (totals(cell, is_drawn, size, times)[:size] for times in (None, rows.weight))
    return np.where(draws == 1, counts.hits - own_weight, 0)


def _measured(compute: Callable[[SweepOf, Predictions], Statistic], sweep_of: SweepOf, rows: Predictions) -> Statistic:
    """Measure a ranking. Where an engine also tallied its scores, the value comes from those."""
    statistic = _with_bins(compute, sweep_of, rows)
    tallied = rows.rankings[rows.positive](rows) if rows.positive in rows.rankings else None
    return statistic if tallied is None else replace(statistic, value=compute(sweep, tallied).value)


def _with_bins(compute: Callable[[SweepOf, Predictions], Statistic], sweep_of: SweepOf, rows: Predictions) -> Statistic:
    """Take the value from the exact scores, and the influence from their bins where they have any."""
    exact, bins = compute(sweep_of, rows), binned(rows, rows.positive)
    if bins is None:
        return exact
    rough = compute(lambda _: bins, rows)
    # Bins that move the value have lost what it turns on.
    if abs(rough.value - exact.value) + 1e-12 > _MOST_MOVED * min(exact.value, 1 - exact.value):
        return exact
    # Two models may differ by less than a bin.
    return replace(rough, value=exact.value, finer=None if rows.case is None else exact)


def _macro(of_class: Metric, at_risk: float, rows: Predictions) -> Statistic:
    """The plain mean, over the true classes, of a metric of one class against the rest.

    A row that slips in one ranking still outranks most others, so it decides only the part `at_risk` of its share.
    That part is set by simulation.
    """
    sizes = class_weights(rows)
    parts = [of_class.compute(rows.about(int(label))) for label in np.flatnonzero(sizes)]

    def influence() -> Floats:
        return sum((part.per_row(len(rows)) for part in parts), np.zeros(len(rows))) / len(parts)

    def leverage() -> Floats:
        return at_risk / (len(parts) * sizes[rows.truth])

    return Statistic(sum(part.value for part in parts) / len(parts), each_row(rows), influence, leverage)


ROC_AUC = Metric(
    "roc_auc",
    "ROC AUC",
    "The chance that a positive row scores above a negative one: 0.5 is chance.",
    partial(_measured, _roc_auc, sweep),
    reads="score",
    paired_test="DeLong",
)
AVERAGE_PRECISION = Metric(
    "average_precision",
    "Average precision",
    "Precision averaged over every level of recall; chance is the share of positives.",
    partial(_measured, _average_precision, sweep),
    reads="score",
    symmetric=False,
)
CLASS_ROC_AUC = replace(ROC_AUC, compute=partial(_measured, _roc_auc, class_sweep))
CLASS_AVERAGE_PRECISION = replace(AVERAGE_PRECISION, compute=partial(_measured, _average_precision, class_sweep))
MACRO_ROC_AUC = Metric(
    "roc_auc",
    "ROC AUC",
    "The chance that a row of a class outscores one of the rest, averaged over classes: 0.5 is chance.",
    partial(_macro, CLASS_ROC_AUC, 0.6),
    reads="score",
    over_classes=True,
)
MACRO_AVERAGE_PRECISION = Metric(
    "average_precision",
    "Average precision",
    "Precision averaged over every level of recall, then over classes.",
    partial(_macro, CLASS_AVERAGE_PRECISION, 0.7),
    reads="score",
    over_classes=True,
)

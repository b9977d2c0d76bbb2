"""Gini and the Kolmogorov-Smirnov statistic."""

import math
from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from evalreport.inference import dependence
from evalreport.inference.variance import by_row
from evalreport.metrics.metric import SIGNED, Metric
from evalreport.metrics.ranking import ROC_AUC
from evalreport.metrics.statistic import Statistic
from evalreport.metrics.sweep import sweep
from evalreport.predictions import Predictions

_RARELY_BY_CHANCE = 1.36
"""The 95th percentile of Kolmogorov's distribution."""


def _ks(rows: Predictions) -> Statistic:
    """max |TPR − FPR| over every threshold, with the influence of that difference at the best one."""
    ranked = ROC_AUC.compute(rows)  # It refuses rows of one class, and has the same leverage.
    counts = sweep(rows)
    negatives, positives = counts.class_weights
    # The positives are furthest ahead at one of their scores, and furthest behind just above one.
    ahead = counts.tp / positives - counts.fp / negatives
    behind = (counts.fp - counts.ties) / negatives - (counts.tp - counts.hits) / positives
    sign, gaps = (1, ahead) if ahead.max() >= behind.max() else (-1, behind)
    best, size = int(gaps.argmax()), len(counts.levels)

    flagged_level = np.arange(size) >= (best if sign > 0 else best + 1)
    flagged_negative = np.concatenate([flagged_level, np.arange(size + 1) > best])
    recall = counts.hits[flagged_level].sum() / positives
    assert counts.cells.weight is not None
    fpr = counts.cells.weight[size:][flagged_negative].sum() / negatives
    influence = sign * np.concatenate([(flagged_level - recall) / positives, (fpr - flagged_negative) / negatives])
    value = max(float(gaps[best]), 0.0)
    statistic = Statistic(value, counts.cells, lambda: influence, ranked.leverage, leverage_cells=ranked.leverage_cells)
    return replace(statistic, optimism=_optimism(statistic.value, _noise(rows, statistic)))


def _noise(rows: Predictions, ks: Statistic) -> float:
    """Find √(1 / positives + 1 / negatives), counting as many independent rows as would say as much."""
    leverages = ks.leverages()
    assert leverages is not None
    assert ks.influence is not None
    variance = 4 * by_row(rows, *leverages).variance
    if rows.group is not None and (independent := by_row(rows, ks.cells, ks.influence()).variance):
        variance *= dependence.sampling_moments(rows, ks.cells, ks.influence()).variance / independent
    return math.sqrt(variance)


def _optimism(ks: float, noise: float) -> float:
    """Find how much choosing the best threshold adds. Where chance could give as much, that may be all of it.

    The maximum of Brownian motion of variance σ² less a parabola c t² has a mean of about (σ⁴ / c)^⅓
    (Groeneboom, 1989). Here σ² and c are those of two normal classes, d apart, that have this KS.
    """
    if ks <= _RARELY_BY_CHANCE * noise:
        return ks
    half_distance = float(ndtri((1 + min(ks, 1 - 1e-9)) / 2))
    density = math.exp(-(half_distance**2) / 2) / math.sqrt(2 * math.pi)
    return math.cbrt(noise**4 * density / half_distance)


GINI = replace(
    ROC_AUC,
    name="gini",
    title="Gini",
    meaning="Twice ROC AUC less one, also called the accuracy ratio: 0 is chance.",
    compute=lambda rows: ROC_AUC.compute(rows) * 2 - 1,
    range=SIGNED,
    on_request=True,
)
KS = Metric(
    "ks",
    "KS",
    "The widest gap, at any threshold, between the shares of positives and of negatives flagged.",
    _ks,
    reads="score",
    on_request=True,
)

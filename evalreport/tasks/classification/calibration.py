"""Whether probabilities mean what they say."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.special import stdtr

from evalreport.analysis.series import curve, thinned, weights
from evalreport.inference import dependence
from evalreport.inference.variance import by_row
from evalreport.metrics.arrays import chunks, mapped
from evalreport.metrics.crosstab import class_rows
from evalreport.metrics.isotonic import rising_steps
from evalreport.metrics.losses import BRIER
from evalreport.metrics.statistic import each_row, mean
from evalreport.metrics.sweep import Sweep, sweep
from evalreport.predictions import Predictions
from evalreport.results import Calibration, Histogram, Tendency
from evalreport.rows import Floats, one_in
from evalreport.tasks.classification.curves import binned, score_edges
from evalreport.tasks.classification.pooling import fine_cuts, pooled

CONTRASTS = 4
POOLED_FROM = 100_000
PLENTY = 200_000
"""So many rows of each outcome show any miscalibration that matters."""


def top_label_calibration(rows: Predictions) -> Calibration | None:
    """Judge several classes' probabilities by the highest in each row, and whether that class is the true one."""
    if rows.score is None or not rows.probabilistic:
        return None
    right = (rows.score.argmax(axis=1) == rows.truth).view(np.int8)
    top = rows.replace(truth=right, score=rows.score.max(axis=1), classes=("wrong", "right"))
    return calibration(top, top_label=True)


def calibration(rows: Predictions, top_label: bool = False) -> Calibration | None:
    """Fit the isotonic reliability curve, decompose the Brier score, and test for miscalibration.

    This is the CORP approach of Dimitriadis, Gneiting and Jordan (2021), on probabilities of shape (n,).
    """
    if rows.score is None or not rows.probabilistic:
        return None
    rows = rows.replace(score=rows.probabilities, scale=None) if rows.scale else rows
    assert rows.score is not None
    counts = sweep(rows)
    hits, sizes, stated = _isotonic(counts)
    total = float(sizes.sum())
    observed = float(hits.sum()) / total
    brier, uncertainty = BRIER.compute(rows).value, observed * (1 - observed)
    recalibrated = float((hits * (1 - hits / sizes)).sum()) / total
    average = mean(each_row(rows), rows.score).value
    p_value, tendency = _test(rows, top_label)
    kept = thinned(stated, np.cumsum(sizes), points=100)
    edges = score_edges(counts, True, 20)
    wrong, true = binned(counts.negatives, edges), binned(counts.positives, edges)
    return Calibration(
        top_label=top_label,
        curve=curve(stated[kept], (hits / sizes)[kept]),
        histogram=Histogram(true.edges, weights(np.add(wrong.counts, true.counts))),
        brier=brier,
        miscalibration=max(brier - recalibrated, 0),
        discrimination=max(uncertainty - recalibrated, 0),
        uncertainty=uncertainty,
        stated=average,
        observed=observed,
        p_value=p_value,
        tendency=tendency,
    )


def _isotonic(counts: Sweep) -> tuple[Floats, Floats, Floats]:
    """Find each step's positives, weight and mean score, all (steps,). A step can only begin at a positive's score."""
    hits = np.append(0, counts.hits)
    sizes = np.append(counts.gaps[0], counts.hits + counts.ties + counts.gaps[1:])
    floors, filled = np.append(-np.inf, counts.levels), sizes > 0
    hits, sizes, floors = hits[filled], sizes[filled], floors[filled]
    starts = rising_steps(hits, sizes)
    hits, sizes = np.add.reduceat(hits, starts), np.add.reduceat(sizes, starts)
    _, of_positives = counts.positives.between(floors[starts])
    _, of_negatives = counts.negatives.between(floors[starts])
    return hits, sizes, ((of_positives + of_negatives) / sizes).clip(0, 1)


def _test(rows: Predictions, top_label: bool) -> tuple[float, Tendency]:
    """Test whether the probabilities are off in level, in slope, or along a bend or two.

    The largest of the contrasts' |z| is referred to Student's t, with Šidák's correction 1 − (1 − p)^contrasts.
    """
    if len(rows) > POOLED_FROM:
        rows = _thinned(pooled(rows, fine_cuts(rows)))
    tests = [_z(rows, contrast) for contrast in _contrasts(rows)]
    level, slope, *_ = z_values = [z for z, _ in tests]
    largest, fewest_df = max(map(abs, z_values)), min(df for _, df in tests)
    smallest_p = 2 * float(stdtr(fewest_df, -largest))
    return 1 - (1 - smallest_p) ** CONTRASTS, _tendency(level, slope, largest, top_label)


def _thinned(rows: Predictions) -> Predictions:
    """Draw rows at random where a part of them would still hold plenty of either outcome."""
    step = 0 if rows.count is not None else int(class_rows(rows).min()) // PLENTY
    return rows if step < 2 else rows.take(one_in(step, len(rows)))


def _tendency(level: float, slope: float, largest: float, top_label: bool) -> Tendency:
    """Name the main fault, from the z of the constant and the linear contrast, and the largest |z| of any."""
    if max(abs(level), abs(slope)) < largest / 2:
        return "uneven"
    # Where the level is far off, it also drags the slope, and is the plainer thing to say.
    if abs(level) < min(abs(slope), 3) or (abs(level) < abs(slope) / 2 and not top_label):
        return "overconfident" if slope > 0 else "underconfident"
    if top_label:
        return "underconfident" if level < 0 else "overconfident"
    return "too low" if level < 0 else "too high"


def _contrasts(rows: Predictions) -> Iterator[Floats]:
    """Yield polynomials of the score, of rising degree, that are uncorrelated over these rows (Stieltjes).

    Each is overwritten by a later one.
    """
    assert rows.score is not None
    score, weight = rows.score, rows.sample_weight
    before, now = np.zeros(len(rows)), np.ones(len(rows))
    yield now
    for _ in range(CONTRASTS - 1):
        products = np.zeros((2, 3))
        for chunk in chunks(len(rows)):
            terms = np.array([now[chunk], before[chunk], score[chunk] * now[chunk]])
            products += np.einsum("ai,bi->ab", terms[:2] if weight is None else terms[:2] * weight[chunk], terms)
        # The next is score · now, less its projections on the last two.
        on_now = products[0, 2] / (products[0, 0] or 1)
        on_before = (products[1, 2] - on_now * products[1, 0]) / (products[1, 1] or 1)
        for chunk in chunks(len(rows)):
            before[chunk] = score[chunk] * now[chunk] - now[chunk] * on_now - before[chunk] * on_before
        before, now = now, before
        # With few distinct scores, the higher degrees are only rounding dust.
        size = max(now.max(), -now.min())
        now *= 1 / size if size > 1e-9 * score.max() else 0
        yield now


def _z(rows: Predictions, contrast: Floats) -> tuple[float, float]:
    """Give z and df for the mean of (stated − true) times a contrast of shape (n,), as Spiegelhalter (1986) does."""
    assert rows.score is not None
    cells = each_row(rows)
    size = len(rows) if rows.sample_weight is None else float(rows.sample_weight.sum())
    null_terms = mapped(lambda p, own: np.sqrt(p * (1 - p)) * own, rows.score, contrast)
    under_null = by_row(rows, cells, null_terms).variance / size**2
    del null_terms
    terms = mapped(lambda p, y, own: (p - y) * own / size, rows.score, rows.truth, contrast)
    excess = cells.total(terms)
    terms -= excess / size  # They are now the mean's influence.
    observed = dependence.moments(rows, cells, terms)
    # With few positives the observed variance can be far too small, and with groups so can that under the null.
    variance = max(under_null, observed.variance)
    z = excess / math.sqrt(variance) if variance > 1e-30 else 0.0
    return z, max(min(observed.design_df, rows.n - 1), 1)

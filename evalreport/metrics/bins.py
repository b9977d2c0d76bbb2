"""Fine bins of very many scores, from which the intervals of rankings are found.

An interval with weights, groups or time needs each row's place in the ranking. Its bin takes a fraction of the time
to find, and moves the interval's width by under 1%.
"""

from dataclasses import replace

import numpy as np

from evalreport.metrics.arrays import mapped, totals
from evalreport.metrics.statistic import EVERY, Cells
from evalreport.metrics.sweep import Sweep, class_sweep, sweep, wants_bins
from evalreport.predictions import Predictions
from evalreport.rows import Array, Floats, summary

_REACH, _STEPS = 63, 256
"""The odds run from 2⁻⁶³ to 2⁶³, with so many bins to each doubling."""
_BINS = 2 * _REACH * _STEPS + 1
_MOST_TIED = 0.01


@summary
def binned(rows: Predictions, label: int) -> Sweep | None:
    """Sweep a class against the rest in bins, where that is quicker and as good."""
    assert rows.score is not None
    if not wants_bins(rows):
        return None
    if rows.score.ndim == 1:
        return _in_bins(sweep(rows), rows.score, rows.truth == 1, rows.sample_weight)
    return _in_bins(class_sweep(rows.about(label)), rows.score[:, label], rows.truth == label, rows.sample_weight)


def _in_bins(exact: Sweep, scores: Floats, is_positive: Array, weight: Floats | None) -> Sweep | None:
    """Sweep again, as if the scores of a bin tied. None where that hides too much of their order.

    The bins are even in the log-odds between the lowest score and the highest, so both ends keep their detail.
    """
    low, high = float(scores.min()), float(scores.max())
    if not 0 < high - low < np.inf:
        return None

    def cell_of(own: Floats, is_hit: Array) -> Array:
        with np.errstate(divide="ignore", over="ignore"):
            odds = ((own - low) / (high - own)).astype(np.float32).clip(2.0**-_REACH, 2.0**_REACH)
        # A float's leading bits are its exponent plus 127, and then the first digits.
        cell = (odds.view(np.int32) >> 15).astype(np.uint16)
        cell -= (127 - _REACH) * _STEPS
        cell += ~is_hit * np.uint16(_BINS)
        return cell

    cell = mapped(cell_of, scores, is_positive)
    # Each bin is a level, with its positives as hits and its negatives as ties. The gaps between them are empty.
    weights = totals(cell, weight, 3 * _BINS + 1)
    hits, ties, gaps = np.split(weights, [_BINS, 2 * _BINS])
    tp, fp = np.cumsum(hits[::-1])[::-1], np.cumsum(ties[::-1])[::-1]

    # Pairs of a positive and a negative that now tie, against those in the rarer of the two orders.
    newly_tied = hits @ ties - np.einsum("i,i", exact.hits, exact.ties)
    if not newly_tied <= _MOST_TIED * min(hits @ (fp - ties), ties @ (tp - hits)):
        return None
    cells = Cells(weights, lambda: (EVERY, cell))
    return replace(
        exact, levels=np.arange(_BINS, dtype=float), tp=tp, fp=fp, hits=hits, ties=ties, gaps=gaps, cells=cells
    )

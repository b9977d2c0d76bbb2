"""Median errors of a table that an engine reduced. The counted rows tell where the engine must look for them."""

import math
from collections.abc import Mapping, Sequence

import narwhals as nw
import numpy as np

from evalreport.metrics.arrays import totals
from evalreport.metrics.quantiles import quantile_function
from evalreport.metrics.residuals import errors
from evalreport.predictions import MedianOf, Predictions
from evalreport.reading.reduction.tallies import Tallier
from evalreport.rows import Array, Codes, Floats, Rows, rows_by_code

FINEST = 5e-5
"""The width of a bin, in logarithms."""
_ABOVE, _BELOW, _ZERO = -2.0, -3.0, -4.0
_WIDEST = 1e6
"""The most that the top of the finely binned range may be of its bottom."""


def with_medians(
    truth: nw.Expr, residuals: Sequence[nw.Expr], models: Mapping[str, Predictions], tallier: Tallier
) -> dict[str, Predictions]:
    """Tally each model's errors, and those of the dummy, which models that answered the same rows share."""
    finished, dummies = {}, dict[bytes, MedianOf]()
    for (name, rows), residual in zip(models.items(), residuals, strict=True):
        answered = np.ones(len(rows), bool) if rows.answered is None else rows.answered
        weight = np.asarray(rows.sample_weight) * answered
        own = _median_of(residual.abs(), _middle(errors(rows), weight, tallier.kinds), tallier)
        if (key := answered.tobytes()) not in dummies:
            dummies[key] = _of_dummy(nw.when(~residual.is_null()).then(truth), rows, weight, tallier)
        finished[name] = rows.replace(median_of=own, dummy_median_of=dummies[key])
    return finished


def _of_dummy(truth: nw.Expr, rows: Predictions, weight: Array, tallier: Tallier) -> MedianOf:
    """The dummy says the mean of its split."""
    split = np.zeros(len(rows), np.int8) if rows.context.split is None else rows.context.split.codes
    means = totals(split, rows.truth, times=weight) / totals(split, weight).clip(1e-300)
    mean = nw.lit(float(means[0]), nw.Float64)
    for code in range(1, len(means)):
        mean = (
            nw.when(tallier.where(tallier.fields.draft.spec.roles["split"], split == code))
            .then(float(means[code]))
            .otherwise(mean)
        )
    return _median_of((truth - mean).abs(), _middle(np.abs(rows.truth - means[split]), weight, split), tallier)


def _middle(sizes: Floats, weight: Floats, kinds: Codes) -> tuple[float, float]:
    """Span the middle of every kind of row, since the median of several lies between theirs."""
    known = np.flatnonzero(weight > 0)
    members = [known[own] for own in rows_by_code(kinds[known]).values()]
    ends = np.array([quantile_function(sizes[own], weight[own])([0.45, 0.55]) for own in members])
    high = float(ends.max()) * 1.02 or 1.0
    return max(float(ends.min()) / 1.02, high / _WIDEST), high


def _median_of(size: nw.Expr, middle: tuple[float, float], tallier: Tallier) -> MedianOf:
    """Bin a size finely in its middle. What lies above, what lies below and 0 have a bin each."""
    (low, high), value = middle, tallier.fields.derive(size)
    width = max(FINEST, math.log(high / low) / tallier.room)
    inside = ((value * (1 / low)).log() * (1 / width)).floor()
    outside = nw.when(value > high).then(_ABOVE).when(value > 0).then(_BELOW).otherwise(_ZERO)
    bins = nw.when(value.is_between(low, high)).then(inside).otherwise(outside)
    tally = tallier.tally({"bin": bins}, {"size": value}, ~value.is_null(), "placing a median")

    def median(rows: Rows) -> float | None:
        if (behind := tally.behind(rows)) is None:
            return None
        found = float(quantile_function(tally.drawn["size"][behind], tally.weights[behind])(0.5))
        return found if found == 0 or low <= found <= high else None

    return median

"""Metrics of predicted values."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from evalreport.metrics.metric import NON_NEGATIVE, Metric
from evalreport.metrics.quantiles import quantile_function
from evalreport.metrics.statistic import Statistic, UndefinedError, each_row, mean, ratio
from evalreport.predictions import Predictions
from evalreport.rows import Floats, summary


@summary
def residuals(rows: Predictions) -> Floats:
    """Subtract the truth from each prediction. Shape (n,)."""
    assert rows.pred is not None
    difference: Floats = rows.pred - rows.truth
    return difference


@summary
def errors(rows: Predictions) -> Floats:
    """Find how far each prediction is off: |residual|. Shape (n,)."""
    return abs(residuals(rows))


def _mse(rows: Predictions) -> Statistic:
    mse = mean(each_row(rows), residuals(rows) ** 2)
    return replace(mse, follows=(mse.sqrt(), lambda rmse: rmse * rmse))


def _r2(rows: Predictions) -> Statistic:
    """1 − Σ residual² / Σ (truth − its mean)².

    A large error enters both sums, which hides the long tail from the influence. So R² also follows the RMSE, as
    explained / (explained + RMSE²) with the explained variance held still.
    """
    cells, truth = each_row(rows), rows.truth
    # The mean of equal numbers can differ from them by rounding, so test the truth itself.
    squared_deviations = (truth - mean(cells, truth).value) ** 2 if np.ptp(truth) else np.zeros(len(truth))
    squared_errors = residuals(rows) ** 2
    r2 = 1 - ratio(cells, squared_errors, squared_deviations, "the true values are all the same")
    if r2.value <= 0:
        return r2
    explained = r2.value * mean(cells, squared_deviations).value
    return replace(r2, follows=(mean(cells, squared_errors).sqrt(), lambda rmse: explained / (explained + rmse * rmse)))


def _median_ae(rows: Predictions) -> Statistic:
    """The median error. Its influence is sign(error − median) / 2, over the errors' density at the median.

    One over that density, the sparsity, is the slope of the quantile function (Siddiqui, 1960).
    """
    cells, sizes = each_row(rows), errors(rows)
    bandwidth = min(rows.n**-0.4, 0.5)
    shares = [0.5 - bandwidth, 0.5, 0.5 + bandwidth]
    below, median, above = quantile_function(sizes, rows.sample_weight)(shares)
    sparsity = float((above - below) / (2 * bandwidth))
    linearised = mean(cells, np.sign(sizes - median) / 2) * sparsity
    tallied = rows.median_of(rows) if rows.median_of else None
    return Statistic(float(median) if tallied is None else tallied, cells, linearised.influence)


def _mape(rows: Predictions) -> Statistic:
    """The mean of |residual| / |truth|."""
    if not rows.truth.all():
        raise UndefinedError("a true value is zero")
    return mean(each_row(rows), errors(rows) / np.abs(rows.truth))


def _wape(rows: Predictions) -> Statistic:
    """Σ |residual| / Σ |truth|."""
    return ratio(each_row(rows), errors(rows), np.abs(rows.truth), "every true value is zero")


def _error(
    name: str, title: str, meaning: str, compute: Callable[[Predictions], Statistic], unitless: bool = False
) -> Metric:
    return Metric(name, title, meaning, compute, direction="lower", range=NON_NEGATIVE, kind="loss", unitless=unitless)


MAE = _error(
    "mae",
    "MAE",
    "Mean absolute error: how far off a prediction is on average.",
    lambda rows: mean(each_row(rows), errors(rows)),
)
MSE = _error("mse", "MSE", "Mean squared error.", _mse)
RMSE = _error(
    "rmse",
    "RMSE",
    "Root mean squared error: a typical error, with large ones counting more.",
    lambda rows: _mse(rows).sqrt(),
)
R2 = Metric(
    "r2",
    "R²",
    "The share of the truth's variance that the predictions explain: 0 is as good as the mean.",
    _r2,
    range=(-math.inf, 1.0),
    kind="loss",
)
MEDIAN_AE = _error("median_ae", "Median error", "Half of the predictions are off by less.", _median_ae)
MAX_ERROR = _error(
    "max_error",
    "Largest error",
    "The worst miss. It grows with the number of rows, so it has no interval.",
    lambda rows: Statistic(float(errors(rows).max()), each_row(rows)),
)
BIAS = Metric(
    "bias",
    "Bias",
    "The mean of predicted minus true: above 0, predictions run high.",
    lambda rows: mean(each_row(rows), residuals(rows)),
    direction="zero",
    range=(-math.inf, math.inf),
    kind="loss",
    unitless=False,
)
MAPE = _error("mape", "MAPE", "The mean of each error as a fraction of its true value.", _mape, unitless=True)
WAPE = _error("wape", "WAPE", "The total error as a fraction of the total true value.", _wape, unitless=True)

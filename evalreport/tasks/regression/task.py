"""How predicted values are scored."""

from collections.abc import Callable

import numpy as np

from evalreport.analysis.lookalikes import same_numbers
from evalreport.analysis.scoring import Dummy, Parity, Scoring
from evalreport.metrics import residuals
from evalreport.metrics.metric import MISSING_RATE, Metric
from evalreport.metrics.statistic import each_row, mean
from evalreport.predictions import Predictions
from evalreport.results import Evidence
from evalreport.tasks.quantiles.scoring import with_quantile_metrics
from evalreport.tasks.regression.evidence import diagnose
from evalreport.tasks.regression.review import REVIEW
from evalreport.tasks.regression.sections import CONTENTS
from evalreport.tasks.task import Task


def _mean_truth(rows: Predictions) -> float:
    return mean(each_row(rows), rows.truth).value


def _the_mean(rows: Predictions, _: np.random.Generator) -> Callable[[Metric], float]:
    truth = rows.truth
    centre = _mean_truth(rows) if np.ptp(truth) else truth[0]
    dummy = rows.replace(pred=np.broadcast_to(centre, len(truth)), median_of=rows.dummy_median_of)
    # The mean's bias is zero, not the rounding error that measuring it gives.
    return lambda metric: 0.0 if metric is residuals.BIAS else metric.compute(dummy).value


SCORING = Scoring(
    metrics=(
        residuals.MAE,
        residuals.MSE,
        residuals.RMSE,
        residuals.R2,
        residuals.MEDIAN_AE,
        residuals.MAX_ERROR,
        residuals.BIAS,
        residuals.MAPE,
        residuals.WAPE,
        MISSING_RATE,
    ),
    headline=("rmse", "mae", "r2", "median_ae"),
    primary=("rmse",),
    parity=lambda _: Parity(("rmse", "mae", "bias"), ("mae", "bias"), "mae"),
    dummy=Dummy("always predicts the mean", _the_mean),
    evidence=lambda rows, inputs: (Evidence(residuals=diagnose(rows, inputs.examples > 0)), []),
    error=residuals.errors,
    severity=residuals.errors,
    example=Predictions.amounts,
    arguments=Predictions.arguments,
    mean_truth=_mean_truth,
    copies_answers=lambda column, rows: same_numbers(column, rows.pred),
)
TASK = Task(scoring=lambda models, _: with_quantile_metrics(SCORING, models), review=REVIEW, contents=CONTENTS)

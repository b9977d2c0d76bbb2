"""What an engine must keep of predicted amounts."""

from collections.abc import Mapping, Sequence
from functools import partial

import narwhals as nw
import numpy as np

from evalreport.errors import listing
from evalreport.metrics.arrays import totals
from evalreport.metrics.residuals import errors
from evalreport.metrics.tally import Tally
from evalreport.predictions import Predictions
from evalreport.reading.needs import Amount, Fields, Needs, bounded, side_of, spread_of, stretched
from evalreport.reading.reduction.medians import Medians
from evalreport.rows import Array

PLENTY = 30_000


def needs(fields: Fields) -> Needs:
    """Bin the residuals finely and the truth coarsely, and match the sums that the metrics are made of."""
    spec = fields.draft.spec
    if spec.reserved:
        problem = f"quantiles such as {listing(spec.reserved, 2)} are not scored"
        raise fields.lazy.refusal(problem, "Drop those columns.")
    truth = fields.drawn(spec.truth)[0]
    sampled = fields.finite(truth)
    centre, spread = float(sampled.clip(-1e50, 1e50).mean()), spread_of(sampled)
    deviation = fields.derive((truth - centre) * (1 / spread))
    size = fields.derive(bounded(truth.abs() * (1 / (np.median(np.abs(sampled)) or 1)), 1e-100, 1e100))
    # A truth near zero decides the percentage error.
    keys = [side_of(truth, [0.0]), nw.when(size < 1 / 8).then(bounded(size.log(8), -8, 0).floor()).otherwise(0.0)]

    def relative(error: nw.Expr) -> nw.Expr:
        return nw.when(truth == 0).then(0.0).otherwise(error.abs() / size)

    amounts = [Amount(position=stretched(fields, deviation, 0, 1), coarseness=6)]
    terms = [deviation, deviation * deviation, deviation.abs(), size, relative(deviation)]
    residuals = [fields.derive(fields.drawn(model.used[0])[0] - truth) for model in spec.models]
    for residual in residuals:
        sizes = np.abs(fields.finite(residual))
        scaled = fields.derive(residual * (1 / float(np.median(sizes) or sizes.clip(0, 1e50).mean() or 1)))
        keys.append(side_of(residual, [0.0]))
        amounts.append(Amount(position=stretched(fields, scaled, 0, 1.5), totals=(scaled,), extremes=residual))
        terms += [scaled, scaled * scaled, scaled.abs(), relative(scaled)]
    scale = "in typical residuals, and wider in the tails"
    amounts.append(Amount(totals=tuple(terms)))
    finish = partial(_with_medians, truth, residuals)
    return Needs(keys=tuple(keys), amounts=tuple(amounts), scale=scale, plenty=PLENTY, finish=finish)


def _with_medians(
    truth: nw.Expr, residuals: Sequence[nw.Expr], models: Mapping[str, Predictions], medians: Medians
) -> dict[str, Predictions]:
    """Tally each model's errors, and those of the dummy, which models that answered the same rows share."""
    finished, dummies = {}, dict[bytes, Tally]()
    for (name, rows), residual in zip(models.items(), residuals, strict=True):
        answered = np.ones(len(rows), bool) if rows.answered is None else rows.answered
        own = medians.tally(residual.abs(), rows, np.where(answered, errors(rows), np.nan))
        if (key := answered.tobytes()) not in dummies:
            dummies[key] = _of_dummy(nw.when(~residual.is_null()).then(truth), rows, answered, medians)
        finished[name] = rows.replace(medians=(own.median, dummies[key].median))
    return finished


def _of_dummy(truth: nw.Expr, rows: Predictions, answered: Array, medians: Medians) -> Tally:
    split = np.zeros(len(rows), np.int8) if rows.context.split is None else rows.context.split.codes
    weight = np.asarray(rows.sample_weight) * answered
    means = totals(split, rows.truth, times=weight) / totals(split, weight).clip(1e-300)
    size = (truth - medians.by_split(dict(enumerate(means.tolist())))).abs()
    return medians.tally(size, rows, np.where(answered, np.abs(rows.truth - means[split]), np.nan), only_splits=True)

"""What an engine must keep of predicted amounts."""

from functools import partial

import narwhals as nw
import numpy as np

from evalreport.errors import listing
from evalreport.reading.reduction.fields import Fields
from evalreport.reading.reduction.needs import Amount, Needs, bounded, side_of, spread_of, stretched
from evalreport.tasks.regression.medians import with_medians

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
        keys.append(side_of(scaled, [-1.0, 0.0, 1.0]))  # The interval of the median asks only on which side a row lies.
        amounts.append(Amount(position=stretched(fields, scaled, 0, 1.5), totals=(scaled,), extremes=residual))
        terms += [scaled, scaled * scaled, scaled.abs(), relative(scaled)]
    scale = "in typical residuals, and wider in the tails"
    amounts.append(Amount(totals=tuple(terms)))
    finish = partial(with_medians, truth, residuals)
    return Needs(keys=tuple(keys), amounts=tuple(amounts), scale=scale, plenty=PLENTY, finish=finish)

"""When a model most likely took a turn for the worse."""

from dataclasses import replace

import numpy as np

from evalreport.analysis.plan import Plan
from evalreport.inference.weakness import losses
from evalreport.metrics.arrays import looked_up, mapped, totals
from evalreport.metrics.quantiles import quantile_function
from evalreport.metrics.statistic import each_row
from evalreport.rows import Codes, Floats, Rows

FEWEST_ROWS = 15
_AS_LIKELY = 4
"""Turns whose z² falls short of the best by less are about as likely."""


def likeliest_turn(rows: Rows, plan: Plan, codes: Codes, period_of: Codes) -> int | None:
    """Find the first moment of the later part that most stands out as worse, or None where none does.

    It is the largest standardised cumulative sum (Hinkley, 1971) of each row's harm to the primary metric, capped so
    that one disaster dates nothing. The start of a period is preferred where it is about as likely.

    `codes` numbers each row's moment, as the result does, and `period_of` gives each moment's period.
    """
    before = totals(codes, rows.count, len(period_of))
    size = float(np.cumsum(before, out=before)[-1])
    lead, variance = _running_harm(rows, plan, codes, len(period_of), size)
    if not 0 < variance < np.inf or len(before) < 2:
        return None

    def evidence(before: Floats, lead: Floats) -> Floats:
        is_allowed = (before >= max(FEWEST_ROWS, 0.1 * size)) & (size - before >= max(FEWEST_ROWS, 0.02 * size))
        spread = (variance * before * (1 - before / size)).clip(1e-300)
        return np.where(is_allowed & (lead < 0), lead**2 / spread, -np.inf)

    squared_z = mapped(evidence, before[:-1], lead[:-1])
    squared_z[len(squared_z) - len(before) // 20 :] = -np.inf  # A few bad days are no turn.
    best = int(squared_z.argmax())
    if squared_z[best] == -np.inf:
        return None
    starts = np.flatnonzero(np.diff(period_of) > 0)
    if squared_z[starts].max(initial=-np.inf) > squared_z[best] - _AS_LIKELY:
        best = int(starts[squared_z[starts].argmax()])
    return best + 1


def _running_harm(rows: Rows, plan: Plan, codes: Codes, moments: int, size: float) -> tuple[Floats, float]:
    """Sum the rows' capped and centred harm up to each moment, and give its variance."""
    alike, loss = losses(rows, plan.primary, plan.scoring.severity)
    count, sampled = rows.count, slice(None, None, len(rows) // 100_000 + 1)
    some = loss[sampled] if alike is None else loss[alike[sampled]]
    low, high = quantile_function(some, None if count is None else count[sampled])([0.02, 0.98])
    loss = loss.clip(low, high) if low < high else loss
    harm = loss.copy() if alike is None else looked_up(loss, alike)
    cells = replace(each_row(rows), weight=count)
    harm -= cells.total(harm) / size
    lead = totals(codes, harm, moments, count)
    return np.cumsum(lead, out=lead), cells.total(np.square(harm, out=harm)) / size

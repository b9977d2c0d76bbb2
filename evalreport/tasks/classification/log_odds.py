"""The scale on which an engine bins probabilities."""

import narwhals as nw
import numpy as np

from evalreport.reading.reduction.fields import Fields
from evalreport.reading.reduction.needs import bounded, spread_of

TINY = 1e-300
LOG_ODDS = "in log-odds, and wider in the far tails"


def log_odds(fields: Fields, share: nw.Expr) -> nw.Expr:
    """Give z / √(1 + |z| / 8) of the log-odds z. The far tails take few bins, and 0 and 1 stay apart from them."""
    share = fields.derive(bounded(share, 0.0, 1.0))
    z = fields.derive(fields.derive((share + TINY) / (1 - share + TINY)).log())
    return fields.derive(z / fields.derive(z.abs() * 0.125 + 1).sqrt())


def scale_for_bins(fields: Fields, share: nw.Expr) -> tuple[nw.Expr, str]:
    """Give a probability's scale for bins, and its name. Scores that lie close together need a finer one."""
    position = log_odds(fields, share)
    if (spread := spread_of(fields.finite(position))) >= 0.7:
        return position, LOG_ODDS
    centre = float(np.median(fields.finite(position)))
    standardised = fields.derive(bounded((position - centre) * (1 / spread), -1e5, 1e5))
    return standardised, "in standard deviations of the log-odds"

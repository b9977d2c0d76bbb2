"""A fine histogram that an engine made for a median, which no counted rows could place closely enough."""

from dataclasses import dataclass

import numpy as np

from evalreport.metrics.quantiles import quantile_function
from evalreport.rows import Codes, Floats, Rows


@dataclass(frozen=True, eq=False)
class Tally:
    """The sizes of a table's rows, by kind: a combination of slices, fold, repeat and split."""

    kind_of_row: Codes
    """For each row of the context."""
    kinds: Codes
    """For each bin, as are the next two."""
    sizes: Floats
    weights: Floats
    fine: tuple[float, float]
    """The range in which the bins are narrow. Outside it, only that of 0 is."""

    def median(self, rows: Rows) -> float | None:
        """Find the median behind some counted rows. None where they hold only a part of some kind, as a period does."""
        chosen = np.isin(self.kinds, rows.select(self.kind_of_row))
        if not np.isclose(self.weights[chosen].sum(), np.sum(np.asarray(rows.sample_weight)), rtol=1e-9, atol=0):
            return None
        median = float(quantile_function(self.sizes[chosen], self.weights[chosen])(0.5))
        return median if median == 0 or self.fine[0] <= median <= self.fine[1] else None

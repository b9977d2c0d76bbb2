"""What the rows add to an estimate, summed by group, by step of time or by run."""

from functools import reduce

import numpy as np

from evalreport.inference.variance import Moments, by_row, by_unit
from evalreport.metrics.arrays import looked_up, mapped, paired_codes, totals
from evalreport.metrics.statistic import Cells, Positions
from evalreport.metrics.units import Units, renumbered
from evalreport.rows import Floats, Rows, summary
from evalreport.threads import remembered

TABLE_PER_ROW = 2
"""A table of weights by kind and unit may have so many entries for each row. A larger one saves nothing."""
FEW_KINDS = 16


class Terms:
    """The terms of Σ weight · value, given a value per cell."""

    def __init__(self, rows: Rows, cells: Cells, values: Floats) -> None:
        self._rows, self._cells, self._values = rows, cells, values
        self._found: dict[None, tuple[Positions, Floats]] = {}

    def independent(self) -> Moments:
        """Take each row as a unit."""
        if self._cells.kinds or self._rows.weight is None or self._rows.count is not None:
            return by_row(self._rows, self._cells, self._values)
        return by_unit(self._of_rows()[1], None, self._rows.copies)

    def by(self, units: Units) -> Floats:
        """Sum them for every unit, in order."""
        kinds = self._cells.kinds
        if kinds and (table := _table(self._rows, kinds.of_row, units)) is not None:
            return np.asarray(np.einsum("k,ku->u", kinds.values(self._values), table))
        positions, terms = self._of_rows()
        return totals(units.codes[positions], terms, units.size)

    def within(self, units: Units, scale: Floats | None = None) -> Floats:
        """Sum them for the units that take part, which for one class of many are few. `scale` is per unit."""
        kinds = self._cells.kinds
        if kinds and (table := _table(self._rows, kinds.of_row, units)) is not None:
            sums, takes_part = self.by(units) if scale is None else self.by(units) * scale, kinds.cell >= 0
            if takes_part.all():
                return sums
            return sums.compress(reduce(np.logical_or, (table[kind] > 0 for kind in np.flatnonzero(takes_part))))
        positions, terms = self._of_rows()
        if isinstance(positions, slice):
            return self.by(units) if scale is None else self.by(units) * scale
        codes = units.codes[positions]
        return totals(renumbered(codes).codes, terms if scale is None else terms * scale[codes])

    def squares(self, units: Units) -> float:
        """Add up the square of each unit's sum."""
        kinds = self._cells.kinds
        if kinds and kinds.of_row.size <= FEW_KINDS:
            values = kinds.values(self._values)
            return max(float(values @ _products(self._rows, kinds.of_row, units) @ values), 0.0)
        sums = self.within(units)
        return float(np.einsum("i,i", sums, sums))

    def _of_rows(self) -> tuple[Positions, Floats]:
        return remembered(self._found, None, self._find)

    def _find(self) -> tuple[Positions, Floats]:
        """Find the rows that take part, and the term of each."""
        positions, cell = self._cells.locate()
        values, weight = self._values, self._rows.sample_weight
        if weight is None:
            return positions, values if isinstance(cell, slice) else looked_up(values, cell)
        if isinstance(cell, slice):
            return positions, mapped(np.multiply, values, weight[positions])
        return positions, mapped(lambda own, weights: values.take(own) * weights, cell, weight[positions])


@summary
def _table(rows: Rows, kinds: Units, units: Units) -> Floats | None:
    """Weigh the rows of each kind in each unit. Shape (kinds, units)."""
    if kinds.size * units.size > TABLE_PER_ROW * len(rows):
        return None
    both = kinds.crossed(units)
    return totals(both.codes, rows.sample_weight, both.size).reshape(kinds.size, units.size)


@summary
def _products(rows: Rows, kinds: Units, units: Units) -> Floats:
    """Multiply that table by its transpose, a block of units at a time if it is too large. Shape (kinds, kinds)."""
    if (whole := _table(rows, kinds, units)) is not None:
        return np.asarray(np.einsum("au,bu->ab", whole, whole))
    products, width = np.zeros((kinds.size, kinds.size)), len(rows) // kinds.size + 1
    for start in range(0, units.size, width):
        size = min(width, units.size - start)
        inside = np.flatnonzero((units.codes >= start) & (units.codes < start + size))
        places = paired_codes(kinds.codes[inside], units.codes[inside] - start, (kinds.size, size))
        weight = None if rows.sample_weight is None else rows.sample_weight[inside]
        table = totals(places, weight, kinds.size * size).reshape(kinds.size, size)
        products += table @ table.T
    return products

"""A measured number that knows how each row moves it.

The influence of a row is the derivative of the number with respect to that row's weight. Intervals,
paired tests, the search for weak slices and the selection correction all follow from it, so a metric
that is written with `ratio` and arithmetic gets them without further code. This is the infinitesimal
jackknife (Jaeckel, 1972), known in survey sampling as linearisation.

Arrays "per cell" have shape (cells,), and arrays "per row" have shape (n,).
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from evalreport.metrics.arrays import looked_up, mapped
from evalreport.metrics.units import Units
from evalreport.rows import Array, Codes, Floats, Rows

Positions = Codes | slice
EVERY = slice(None)
MOST_KINDS = 1 << 7


class UndefinedError(Exception):
    """A metric has no value on these rows. The message says why."""


@dataclass(frozen=True, eq=False)
class Kinds:
    """A few kinds of row, such as the four outcomes of a decision, that several statistics cannot tell apart.

    Their weights are summed by group and by time once, and no such statistic returns to the rows.
    """

    of_row: Units
    cell: Codes
    """The cell that each kind lies in, or -1 where it takes no part. Shape (kinds,)."""

    def values(self, per_cell: Floats) -> Floats:
        """Give each kind the value of its cell, or 0."""
        return np.where(self.cell >= 0, per_cell[self.cell], 0.0)


@dataclass(frozen=True, eq=False)
class Cells:
    """Rows pooled into cells, within which they are interchangeable."""

    weight: Floats | None
    """The weight in each cell. None where each cell is one row of weight 1."""
    locate: Callable[[], tuple[Positions, Positions]]
    """Finds the rows that take part, and the cell of each. Many results never need to know."""
    blocks: bool = False
    """True where each cell is instead an independent block of rows, whose influence is known only as a whole."""
    kinds: Kinds | None = None

    def total(self, values: Array) -> float:
        """Sum a value per cell over the rows: Σ weight · value."""
        return float(values.sum() if self.weight is None else np.einsum("i,i", self.weight, values))

    def per_row(self, values: Floats, size: int) -> Floats:
        """Give each of `size` rows the value of its cell, or 0 where it takes no part."""
        if self.kinds:
            return looked_up(self.kinds.values(values), self.kinds.of_row.codes)
        positions, cell = self.locate()
        if isinstance(positions, slice):
            return values if isinstance(cell, slice) else looked_up(values, cell)
        by_row = np.zeros(size)
        by_row[positions] = values[cell]
        return by_row


def each_row(rows: Rows) -> Cells:
    """Make every row its own cell."""
    return Cells(rows.sample_weight, lambda: (EVERY, EVERY))


@dataclass(frozen=True, eq=False)
class Statistic:
    """A value with its influence function. Arithmetic on it applies the chain rule."""

    value: float
    cells: Cells
    influence: Callable[[], Floats] | None = None
    """Per cell. None where the value is no smooth function of the weights, and so has no interval."""
    leverage: Callable[[], Floats] | None = None
    """Per cell, the share of the value that one unit of weight decides: for recall, 1 / positives on the
    positives. It says how few rows the value rests on, even where they all agree. None for all alike."""
    optimism: float = 0.0
    """How far the value is expected to overstate the truth in a sample of this size."""
    follows: "tuple[Statistic, Callable[[float], float]] | None" = None
    """Another statistic, and the monotone function that turns it into this one. This one is no surer than that."""
    withheld: str | None = None
    """Why these rows leave it without an influence, where others would not."""
    leverage_cells: Cells | None = None
    """The cells that `leverage` is given for, where fewer will do than for the influence."""
    finer: "Statistic | None" = None
    """The same statistic on finer cells, where it may be set against another row by row."""

    @property
    def is_known_by_row(self) -> bool:
        """Whether each single row has an influence."""
        return self.influence is not None and not self.cells.blocks

    def per_row(self, size: int) -> Floats:
        """Spread the influence over the `size` rows that were measured."""
        own = self.finer or self
        assert own.influence is not None
        return own.cells.per_row(own.influence(), size)

    def leverages(self) -> tuple[Cells, Floats] | None:
        """Give the leverage with its cells."""
        return None if self.leverage is None else (self.leverage_cells or self.cells, self.leverage())

    def share_of(self, chosen: Array, sample_weight: Floats | None) -> float:
        """Find the share of the value that some rows decide: their total leverage. Both arrays are per row."""
        size, found = len(chosen), self.leverages()
        shares = np.ones(size) if found is None else found[0].per_row(found[1], size)
        if sample_weight is not None:
            shares = shares * sample_weight
        return float(shares[chosen].sum() / (shares.sum() or 1))

    def __add__(self, other: "Statistic | float") -> "Statistic":
        return _chain(self.value + _value(other), (self, 1), (other, 1))

    def __sub__(self, other: "Statistic | float") -> "Statistic":
        return _chain(self.value - _value(other), (self, 1), (other, -1))

    def __rsub__(self, other: float) -> "Statistic":
        return _chain(other - self.value, (self, -1))

    def __mul__(self, other: "Statistic | float") -> "Statistic":
        return _chain(self.value * _value(other), (self, _value(other)), (other, self.value))

    def over(self, other: "Statistic", undefined: str) -> "Statistic":
        """Divide by a share, or give the reason why that share is zero."""
        if other.value < 1e-14:
            raise UndefinedError(undefined)
        value = self.value / other.value
        return _chain(value, (self, 1 / other.value), (other, -value / other.value))

    def sqrt(self) -> "Statistic":
        """Take the square root."""
        root = math.sqrt(max(self.value, 0))
        return _chain(root, (self, 0.5 / root if root else 0))


def _value(term: Statistic | float) -> float:
    return term.value if isinstance(term, Statistic) else term


def _chain(value: float, *terms: tuple[Statistic | float, float]) -> Statistic:
    """Combine statistics on the same cells, given the partial derivative for each: Σ slope · influence."""
    parts = [(term, slope) for term, slope in terms if isinstance(term, Statistic)]

    def influence() -> Floats:
        scaled = [slope * term.influence() for term, slope in parts if term.influence]
        return sum(scaled[1:], start=scaled[0])

    finer = [(term.finer, slope) for term, slope in parts if term.finer]
    combined = replace(parts[0][0], value=value, influence=influence, follows=None)
    return replace(combined, finer=_chain(value, *finer) if finer else None)


def mean(cells: Cells, values: Array) -> Statistic:
    """Average a value per cell over the rows: m = Σ w x / Σ w, with influence (x − m) / Σ w."""
    size = len(values) if cells.weight is None else float(cells.weight.sum())
    value = cells.total(values) / size
    return Statistic(value, cells, lambda: mapped(lambda own: (own - value) / size, values))


def ratio(cells: Cells, top: Array, bottom: Array, undefined: str) -> Statistic:
    """Divide the totals of two values per cell, or give the reason why the second is zero.

    r = Σ w top / Σ w bottom, with influence (top − r · bottom) / Σ w bottom.
    """
    size = cells.total(bottom)
    if size <= 0:
        raise UndefinedError(undefined)
    value = cells.total(top) / size

    def influence() -> Floats:
        return mapped(lambda above, below: (above - value * below) / size, top, bottom)

    return Statistic(value, cells, influence, lambda: bottom / size)

"""What a task needs kept when an engine reduces its rows. Rows that agree in all of it form a cell."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import narwhals as nw
import numpy as np

from evalreport.reading.reduction.fields import Fields
from evalreport.rows import Floats, Rows

STRETCHED = "in standard deviations, and wider in the tails"
"""The scale of `stretched`, in words."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Amount:
    """A number that differs from row to row, such as a score."""

    position: nw.Expr | None = None
    """Its scale for bins: within ±100,000 or null, and a step of 1 is coarse. None leaves it unbinned."""
    coarseness: float = 1
    """How much wider its bins are than the finest."""
    totals: tuple[nw.Expr, ...] = ()
    """Terms whose sums the reduced rows are made to match."""
    extremes: nw.Expr | None = None
    """The rows at both ends of this are fetched whole, since the worst are among them."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Needs:
    """One task's needs, besides the columns that it took as labels."""

    keys: tuple[nw.Expr, ...] = ()
    """Whole numbers to keep exact, such as the side of a threshold. They must tell where a number is missing."""
    amounts: tuple[Amount, ...] = ()
    scale: str = ""
    """Completes "bins 0.01 wide"."""
    classes: str | None = None
    """The label within whose values totals are matched."""
    answers: tuple[str, ...] = ()
    """Predicted labels within which they are matched too, since a score may be a confidence in one."""
    ends_by_class: bool = False
    """Whether each of its values has extremes of its own."""
    mistake: nw.Expr | None = None
    """Marks rows that are worth more examples."""
    way_out: str = ""
    """How to make do with fewer cells."""
    names_rows: bool = True
    """Whether ids may be shown."""
    plenty: int | None = None
    """How many cells are enough for each slice, fold and split, where more would only slow the scan."""
    finish: Callable[[Any, Any], Mapping[str, Rows]] = lambda models, _: models
    """Completes the models' counted rows, with the help of a `Tallier`."""


def bounded(number: nw.Expr, low: float, high: float) -> nw.Expr:
    """Clip a number. Null stays null, which SQL's GREATEST would not let it."""
    return nw.when(number < low).then(low).when(number > high).then(high).otherwise(number)


def side_of(number: nw.Expr, cuts: Sequence[float]) -> nw.Expr:
    """Tell which cuts a number lies above, below or exactly at."""
    steps = [step.cast(nw.Int8) for cut in sorted(set(cuts)) for step in (number >= cut, number > cut)]
    return sum(steps[1:], steps[0])


def spread_of(values: Floats) -> float:
    """Find the range of the middle half, over that of a normal distribution; or where that is 0, the SD; or 1."""
    low, high = np.quantile(values, [0.25, 0.75])
    return float((high - low) / 1.35 or values.clip(-1e50, 1e50).std() or 1)


def stretched(fields: Fields, number: nw.Expr, centre: float, spread: float) -> nw.Expr:
    """Make a scale that is even near the centre and shrinks far off: sign(z) · 8 ((1 + |z| / 2)^¼ − 1)."""
    half = fields.derive(bounded(fields.derive((number - centre) * (0.5 / spread)), -1e16, 1e16))
    root = fields.derive((half.abs() + 1).sqrt())
    return fields.derive((root.sqrt() - 1) * nw.when(half < 0).then(-8.0).otherwise(8.0))

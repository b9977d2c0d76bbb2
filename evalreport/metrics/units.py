"""Number the units within which rows depend on each other: groups, steps of time and training runs."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from evalreport.metrics.arrays import chunks, each_chunk, looked_up, mapped, paired_codes
from evalreport.metrics.sorting import distinct
from evalreport.rows import Array, Codes, Context, Rows, code_type, design_summary, summary
from evalreport.threads import remembered

FEWEST_STEPS, MOST_STEPS = 4, 1024
_TICKS, _DAY = 1 << 16, 86_400
_CLOCKS: WeakKeyDictionary[Context, dict[None, Codes]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Units:
    """Each row's unit, numbered from 0. `codes` has shape (n,), and may be of any integer type."""

    codes: Codes
    size: int

    def merged(self, most: int) -> "Units":
        """Join neighbours, so that there are at most so many."""
        if self.size <= most:
            return self
        joined = np.arange(self.size) * most // self.size
        return Units(looked_up(joined.astype(code_type(most)), self.codes), most)

    def crossed(self, other: "Units") -> "Units":
        """Number every pair of a unit here and one there, whether or not it occurs."""
        return Units(paired_codes(self.codes, other.codes, (self.size, other.size)), self.size * other.size)


def renumbered(codes: Codes) -> Units:
    """Close the gaps between codes. Marking beats sorting unless the gaps are wide."""
    size = int(codes.max()) + 1 if len(codes) else 0
    if size > max(4 * len(codes), _TICKS + 1):
        found, places = distinct(codes)
        return Units(places, len(found))
    is_present = np.zeros(size, bool)
    for chunk in chunks(len(codes)):
        is_present[codes[chunk].astype(np.intp, copy=False)] = True
        if size <= MOST_STEPS and is_present.all():
            break
    present = int(np.count_nonzero(is_present))
    if present == size:
        return Units(codes, size)
    places = is_present.astype(code_type(present))
    np.cumsum(places, out=places, dtype=places.dtype)
    places -= 1
    return Units(looked_up(places, codes), present)


@design_summary
def groups(rows: Rows) -> Units | None:
    """Number the groups."""
    return None if rows.group is None else renumbered(rows.group)


@summary
def originals(rows: Rows) -> Units | None:
    """Number the cases of which each training run holds a copy."""
    return None if rows.original is None else renumbered(rows.original)


@design_summary
def runs(rows: Rows) -> Units | None:
    """Number the repeats, if there are several."""
    found = None if rows.context.repeat is None else renumbered(rows.select(rows.context.repeat.codes))
    return found if found and found.size > 1 else None


@design_summary
def steps(rows: Rows) -> Units | None:
    """Number the moments in order, without sorting. A very few are batches and no series, and give None."""
    if rows.context.time is None or not len(rows):
        return None
    own = ticks = clock(rows)
    start, span = own.min(), np.ptp(own)
    if own.dtype.kind == "f" or span > _TICKS:
        ticks = mapped(lambda moments: ((moments - start) * (_TICKS / (span or 1))).astype(np.int32), own)
    elif start:
        ticks = own - start
    found = renumbered(ticks)
    if found.size < MOST_STEPS and len(seen := np.unique(own[:: len(own) // MOST_STEPS + 1])) > found.size:
        found = renumbered(seen.searchsorted(own))  # A stray time far off has squeezed the others into few ticks.
    return found.merged(MOST_STEPS) if found.size >= FEWEST_STEPS else None


def clock(rows: Rows) -> Array:
    """Give each row's time as a number, which all parts of a table read from one compact copy."""
    time = rows.context.time
    assert time is not None
    if time.dtype.kind == "M":
        time = remembered(_CLOCKS.setdefault(rows.context, {}), None, partial(elapsed, time))
    return rows.select(time)


def elapsed(time: Array) -> Codes:
    """Count the days since the first of some dates, or the seconds since the first of some times, in few bytes."""
    seconds = time.view(np.int64)
    start, end = int(seconds.min()), int(seconds.max())
    are_days = all(each_chunk(lambda chunk: (seconds[chunk] // _DAY * _DAY == seconds[chunk]).all(), len(time)))
    unit = _DAY if are_days else 1
    offset_type = code_type((end - start) // unit)
    return mapped(lambda own: ((own - start) // unit).astype(offset_type), seconds)


class Windows(NamedTuple):
    """How the spans of forecasts overlap."""

    cutoffs: Units
    lags: int
    """How many later cutoffs a forecast reaches past."""
    apart: float
    """How many forecasts of that length the rows hold without overlap."""


@design_summary
def windows(rows: Rows) -> Windows | None:
    """Number the cutoffs in order, and find the most that a forecast overlaps."""
    cutoff = rows.cutoff
    if cutoff is None or (time := rows.time) is None or not len(time):
        return None
    if time.dtype.kind == "M":
        time, cutoff = time.view(np.int64), cutoff.view(np.int64)
    moments = np.unique(cutoff)
    codes = moments.searchsorted(cutoff)
    reach = moments.copy()
    np.maximum.at(reach, codes, time)
    lags = max(int((moments.searchsorted(reach) - np.arange(len(moments))).max()) - 1, 0)
    return Windows(Units(codes, len(moments)), lags, len(moments) / (lags + 1))


def are_independent(rows: Rows) -> bool:
    """Tell whether nothing is known that ties rows together."""
    return rows.context.group is None and steps(rows) is None and runs(rows) is None and rows.copies == 1

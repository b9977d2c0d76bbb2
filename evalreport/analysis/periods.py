"""Cutting time into periods that a reader can name."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from evalreport.analysis.binning import at_quantiles
from evalreport.errors import InputError
from evalreport.formatting import exact
from evalreport.metrics.arrays import looked_up, mapped, put
from evalreport.metrics.sorting import distinct, starts_of_runs
from evalreport.metrics.units import clock, elapsed, renumbered
from evalreport.rows import Array, Codes, Column, Floats, Rows, code_type

MOST_PERIODS, MOST_NAMED, ROWS_PER_PERIOD = 26, 400, 25
MOST_BANDS = 12
"""Of a time in plain numbers."""
_MONDAY = 4
"""Days from the epoch to its first Monday."""


@dataclass(frozen=True)
class _Step:
    """A stretch of the calendar: so many of one of NumPy's units."""

    unit: str
    name: Callable[[Any], str]
    length: int = 1
    shift: int = 0

    def start_of(self, time: Array) -> Array:
        ticks = time.astype(f"datetime64[{self.unit}]").view(np.int64)
        starts: Array = (ticks - self.shift) // self.length * self.length + self.shift
        return starts.view(f"datetime64[{self.unit}]")


@dataclass(frozen=True, eq=False)
class Periods:
    """Each row's period, and where each period starts and ends: in days since 1970, or in the time's own numbers."""

    column: Column
    starts: Floats
    ends: Floats
    moments: Array
    """The different times, in order. `moment` gives each row's, and `period_of` the period of each."""
    moment: Codes
    period_of: Codes


def name_of(time: Any) -> str:
    """Write one moment."""
    return str(time).removesuffix("T00:00:00").replace("T", " ") if time.dtype.kind == "M" else exact(time)


def _quarter(start: Any) -> str:
    year, month = str(start).rsplit("-", 1)
    return f"{year} Q{int(month) // 3 + 1}"


_STEPS = {
    "minute": _Step("m", name_of),
    "hour": _Step("h", lambda start: name_of(start) + ":00"),
    "day": _Step("D", name_of),
    "week": _Step("D", name_of, 7, _MONDAY),
    "month": _Step("M", name_of),
    "quarter": _Step("M", _quarter, 3),
    "year": _Step("Y", name_of),
    "decade": _Step("Y", lambda start: f"{start}s", 10),
}


def position_of(time: Array) -> Floats:
    """Place moments on the axis of the figure: in days since 1970, or in the time's own numbers."""
    return time.astype("datetime64[s]").view(np.int64) / 86_400 if time.dtype.kind == "M" else time


def _distinct_moments(rows: Rows, time: Array) -> tuple[Array, Codes]:
    """List the moments in order, and give each row's place among them. Whole days need no sort."""
    if time.dtype.kind != "M":
        return distinct(time)
    found = renumbered(clock(rows) if rows.cutoff is None else elapsed(time))
    moments = np.empty(found.size, np.int64)
    put(moments, found.codes, time.view(np.int64))
    return moments.view(time.dtype), found.codes


def cut_into_periods(rows: Rows, time: Array, most: int, named: str | None = None) -> Periods:
    """Cut time by the named step, or else by the finest of the calendar that leaves at most so many periods."""
    moments, codes = _distinct_moments(rows, time)

    def periods(period: Codes, names: list[str], starts: Floats, ends: Floats) -> Periods:
        column = Column(looked_up(period.astype(code_type(len(names))), codes), names)
        return Periods(column, starts, ends, moments, codes, period)

    if named and time.dtype.kind != "M":
        raise InputError("--period needs dates, and the time holds plain numbers. Remove it, or write them as dates.")
    if not named and len(moments) <= most:
        places = position_of(moments)
        half = np.diff(places).min() / 2 if len(places) > 1 else 0.5
        return periods(np.arange(len(moments)), list(map(name_of, moments)), places - half, places + half)
    if time.dtype.kind != "M":
        bands = at_quantiles(time, rows.count, min(most, MOST_BANDS))(moments)
        assert bands is not None
        present, firsts, period = np.unique(bands.codes, return_index=True, return_inverse=True)
        names = [bands.names[code] for code in present]
        return periods(period, names, moments[firsts], np.append(moments[firsts[1:]], moments[-1]))
    # No step is finer than a minute, so the first moment of each stands for the others.
    openings = starts_of_runs(mapped(lambda seconds: seconds // 60, moments.view(np.int64)))
    minutes = moments[openings]
    step = _STEPS[named or _fitting(minutes, most)]
    starts, period = np.unique(step.start_of(minutes), return_inverse=True)
    if len(starts) > MOST_NAMED:
        raise InputError(
            f"--period {named} makes {len(starts):,} periods, and the limit is {MOST_NAMED}. Take a longer one."
        )
    period = np.repeat(period.astype(np.int16), np.diff(openings, append=len(moments)))
    return periods(period, list(map(step.name, starts)), position_of(starts), position_of(starts + step.length))


def _fitting(moments: Array, most: int) -> str:
    fits = (name for name, step in _STEPS.items() if np.count_nonzero(np.diff(step.start_of(moments))) < most)
    return next(fits, "decade")


def calendar_for(moments: Array, named: str | None) -> tuple[str, Array]:
    """Name the period of many rows at these ascending moments, and list where each starts and the last ends."""
    name = named or _fitting(moments, MOST_PERIODS)
    step = _STEPS[name]
    starts = np.unique(step.start_of(moments))
    return name, np.union1d(starts, starts + step.length)

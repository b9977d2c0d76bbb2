"""Ways to round times down. The split that leads has the fine steps, since the report follows it over time."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import narwhals as nw
import numpy as np

from evalreport.analysis.binning import round_edges
from evalreport.analysis.periods import MOST_BANDS, calendar_for
from evalreport.reading.reduction.census import Census
from evalreport.reading.reduction.design import Design
from evalreport.reading.reduction.fields import Fields
from evalreport.reading.reduction.needs import bounded
from evalreport.reading.sources.views import keep_rows
from evalreport.reading.values.times import read_times
from evalreport.rows import Array, Floats

MOST_STEPS, _FEWEST_TIMES = 1100, 200
_FEWEST_IN_OTHER_SPLITS, IN_OTHER_SPLITS = 12, 24
_UNITS = {"days": 86_400, "hours": 3600, "minutes": 60}


@dataclass(frozen=True, eq=False)
class Steps:
    """One way to cut time."""

    key: nw.Expr
    """The start of each row's step."""
    size: int
    words: str | None = None
    """What the steps are. None where the times are kept as they are."""
    period: str | None = None
    """The period of the report, within which the steps lie."""


def ways_to_cut(fields: Fields, design: Design, census: Census, has_truth: Array) -> list[Steps]:
    """List them, the finest first. `has_truth` marks rows of the sample."""
    if design.time is None or census.lacks_times:
        return []
    title, clock = fields.draft.spec.roles["time"], nw.col("clock")
    if census.span is None:
        return [Steps(clock, fields.draft.table.count_distinct(title))]
    leads = nw.col(design.split).is_in(census.leading) if design.split and census.leading else None
    sampled = has_truth if leads is None else has_truth & (fields.sampled(leads) == 1)
    times = _sampled_times(fields, sampled)
    moments = np.unique(times)
    ways = list(_of_calendar(fields, moments, *census.span) if design.is_calendar else _of_numbers(times, *census.span))
    if 0 < len(moments) <= min(MOST_STEPS, len(times) / 10):  # They repeat, so the sample has seen nearly all.
        ways = [Steps(clock, len(moments)), *(way for way in ways if way.size < len(moments))]
    if leads is None:
        return ways
    # A stray time far off must not leave all the others in one step.
    low, high = np.quantile(_sampled_times(fields, has_truth), [0.01, 0.99]).tolist()

    def elsewhere(way: Steps) -> nw.Expr:
        length = _round_length((high - low) / min(max(way.size, _FEWEST_IN_OTHER_SPLITS), IN_OTHER_SPLITS))
        return _floor(bounded(clock, low, high), length)

    return [replace(way, key=nw.when(leads).then(way.key).otherwise(elsewhere(way))) for way in ways]


def _sampled_times(fields: Fields, rows: Array) -> Array:
    """Read the times of some of the sample's rows, as seconds or as their own numbers."""
    if not rows.any():
        return np.zeros(0)
    times = read_times(keep_rows(fields.draft.table, rows), fields.draft.spec.roles["time"])
    return times.view(np.int64) if times.dtype.kind == "M" else times


def _floor(clock: nw.Expr, length: float) -> nw.Expr:
    return (clock / length).floor().cast(nw.Float64) * length


def _round_length(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least or 1))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)


def _of_numbers(times: Floats, first: float, last: float) -> Iterator[Steps]:
    """Cut at quantiles, as the report will, so that a stray time far off takes no steps from the others."""
    times = times if len(times) >= _FEWEST_TIMES else np.linspace(first, last, _FEWEST_TIMES)
    for finer in (8, 4, 2):
        edges = np.union1d([first], round_edges(times, None, MOST_BANDS, finer))
        yield Steps(_last_edge(edges), len(edges), f"{len(edges)} steps")


def _of_calendar(fields: Fields, moments: Array, first: float, last: float) -> Iterator[Steps]:
    """Yield days, or hours or minutes for a short span; then thirds of the report's period; then that period."""
    assumed = np.linspace(first, last, 2 if len(moments) > 30 else 1000)
    period, starts = calendar_for(np.union1d(moments, assumed).astype("datetime64[s]"), fields.draft.settings.period)
    edges = starts.astype("datetime64[s]").astype(float)
    unit = next(unit for unit, length in _UNITS.items() if length <= np.diff(edges).min())
    length = _UNITS[unit]
    if (size := math.ceil((last - first) / length) + 1) <= MOST_STEPS:
        yield Steps(_floor(nw.col("clock"), length), size, unit, period)
    thirds = np.unique(np.interp(np.arange(3 * len(edges) - 2) / 3, range(len(edges)), edges) // length * length)
    for own, words in ((thirds, f"thirds of a {period}"), (edges, f"{period}s")):
        if len(own) - 1 < size or size > MOST_STEPS:
            yield Steps(_last_edge(own[:-1]), len(own) - 1, words, period)


def _last_edge(edges: Floats) -> nw.Expr:
    """Find the last edge at or before each time, by halving."""
    if len(edges) == 1:
        return nw.lit(float(edges[0]), nw.Float64)
    half = len(edges) // 2
    return (
        nw.when(nw.col("clock") < float(edges[half])).then(_last_edge(edges[:half])).otherwise(_last_edge(edges[half:]))
    )

"""The primary metric over time: in each period, and in the parts that would show a decline."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from evalreport.analysis.parts import by_table, same_part
from evalreport.analysis.periods import MOST_PERIODS, ROWS_PER_PERIOD, Periods, cut_into_periods, name_of, position_of
from evalreport.analysis.plan import Plan
from evalreport.analysis.turns import likeliest_turn
from evalreport.errors import InputError
from evalreport.inference.intervals import effective_sizes
from evalreport.inference.measure import estimate, scored, statistic_of
from evalreport.metrics.arrays import totals
from evalreport.metrics.quantiles import quantiles_of_sorted
from evalreport.metrics.statistic import UndefinedError
from evalreport.results import Period
from evalreport.rows import Array, Codes, Rows, one_in, rows_by_code
from evalreport.threads import both, each

PLENTY, FEWEST_SPARED = 400_000, 4
"""A draw is to be worth so many rows, and is made only where the table is worth so many times that."""
SURE = 0.9999

Sides = tuple[Period, Period]


def over_time(models: Mapping[str, Rows], plan: Plan, split: str | None) -> dict[str, dict[str, Any]]:
    """Give each model's fields of `Evidence` that are about time."""
    with_rows = {name: scored(rows) for name, rows in models.items() if scored(rows).n}
    found = {}
    for table in by_table(with_rows):
        if cut := _cut(next(iter(table.values())), plan):
            periods = _periods(table, cut, plan, split)
            for name, rows in table.items():
                found[name] = {"periods": periods[name], **_decline(rows, cut, plan, model=name, split=split)}
    return found


def _cut(rows: Rows, plan: Plan) -> Periods | None:
    # By the time that they are for, the latest forecasts would also be the farthest ahead.
    time = rows.time if rows.cutoff is None else rows.cutoff
    if time is None and plan.period:
        raise InputError("--period needs a column of dates. Name it with --time.")
    if time is None or (rows.cutoff is not None and time.min() == time.max()):
        return None
    # A year keeps its months down to a dozen rows in each.
    most = min(max(rows.n // ROWS_PER_PERIOD, min(rows.n // 12, 13), 6), MOST_PERIODS)
    return cut_into_periods(rows, time, most, plan.period)


def _periods(table: Mapping[str, Rows], cut: Periods, plan: Plan, split: str | None) -> dict[str, tuple[Period, ...]]:
    def of_each_model(member: tuple[int, Codes]) -> list[Period]:
        code, positions = member
        about: dict[str, Any] = {"start": float(cut.starts[code]), "end": float(cut.ends[code])}
        parts = same_part(table, positions)
        found = (estimate(part, plan.primary, plan.confidence, model=name, split=split) for name, part in parts)
        return [Period(name=cut.column.names[code], estimate=own, **about) for own in found]

    by_period = each(of_each_model, rows_by_code(cut.column.codes).items())
    return dict(zip(table, zip(*by_period, strict=True), strict=True))


def _decline(rows: Rows, cut: Periods, plan: Plan, **selectors: Any) -> dict[str, Any]:
    """Measure the sides, unless a draw from very many rows shows that they cannot differ by enough to matter."""
    if (step := _thinning(rows, plan)) >= FEWEST_SPARED:
        drawn = one_in(step, len(rows))
        sure, own_cut = replace(plan, confidence=SURE), replace(cut, moment=cut.moment[drawn])
        thirds, change = _sides(rows.take(drawn), own_cut, sure, **selectors)
        if thirds and not any(_may_have_fallen(sides, plan) for sides in filter(None, (thirds, change))):
            return {"steady": True}
    thirds, change = _sides(rows, cut, plan, **selectors)
    return {"thirds": thirds, "change": change}


def _thinning(rows: Rows, plan: Plan) -> int:
    """Find of how many rows a draw needs one. A loss needs all, since a few that the draw misses may decide it."""
    if len(rows) < FEWEST_SPARED * PLENTY or rows.count is not None or plan.primary.kind != "share":
        return 1
    try:
        measured, statistic = statistic_of(rows, plan.primary)
    except UndefinedError:
        return 1
    # Rare classes and heavy weights leave fewer rows that count.
    return int(effective_sizes(measured, statistic)[0]) // PLENTY if statistic.is_known_by_row else 1


def _may_have_fallen(sides: Sides, plan: Plan) -> bool:
    """Set the worst end of the later side's interval against the best end of the earlier one's."""
    info = plan.primary.info
    earlier, later = ([end for end in (side.estimate.low, side.estimate.high) if end is not None] for side in sides)
    if not (earlier and later):
        return True
    return info.falls_short(min(later, key=info.oriented), max(earlier, key=info.oriented))


def _sides(rows: Rows, cut: Periods, plan: Plan, **selectors: Any) -> tuple[Sides | None, Sides | None]:
    """Measure the first and last third, and the rows before and since the likeliest turn."""
    unpaired = rows.replace(case=None)

    def period(name: str, chosen: Array, start: float | None = None, end: float | None = None) -> Period:
        own = estimate(unpaired.take(chosen), plan.primary, plan.confidence, **selectors)
        return Period(name=name, estimate=own, start=start, end=end)

    def span(start: int, end: int) -> Period:
        first, last = name_of(cut.moments[start]), name_of(cut.moments[end - 1])
        return period(first if first == last else f"{first} to {last}", (cut.moment >= start) & (cut.moment < end))

    def change(turn: int) -> Sides:
        name, start, end = name_of(cut.moments[turn]), float(position_of(cut.moments[[turn]])[0]), float(cut.ends[-1])
        return span(0, turn), period(name, cut.moment >= turn, start, end)  # In turn, since each may be most rows.

    early, late = _outer_thirds(rows, cut)
    thirds = both(lambda: span(0, early), lambda: span(late, len(cut.moments))) if early else None
    turn = likeliest_turn(rows, plan, cut.moment, cut.period_of)
    return thirds, None if turn is None else change(turn)


def _outer_thirds(rows: Rows, cut: Periods) -> tuple[int, int]:
    """Find the moment before which the first third of the rows ends, and that at which the last begins."""
    clock = position_of(cut.moments)
    reached = np.cumsum(totals(cut.moment, rows.count, len(clock)))
    first, last = quantiles_of_sorted(clock, reached)([1 / 3, 2 / 3])
    early = int(clock.searchsorted(first, "right" if first < clock[-1] else "left"))
    return early, max(int(clock.searchsorted(last)), early)

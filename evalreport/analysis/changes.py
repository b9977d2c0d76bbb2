"""The rows that the leading model fixed and broke, and the classes and slices that they lie in."""

from collections.abc import Iterator, Mapping

import numpy as np
from msgspec.structs import replace

from evalreport.analysis.compare import make_pair
from evalreport.analysis.examples import describe, highest, in_turns, is_own
from evalreport.analysis.plan import Plan
from evalreport.analysis.slices import Slicing
from evalreport.metrics.arrays import totals
from evalreport.results import Change, Changes, Result, WorstRow
from evalreport.rows import Array, Codes, Column, Rows, rows_by_code
from evalreport.threads import both

MOST_PARTS = 10


def with_changes(result: Result, models: Mapping[str, Rows], plan: Plan, slicing: Slicing) -> Result:
    """Set the leading model against the baseline, or else the runner-up, row by row."""
    compared = next((pair for pair in result.comparisons if pair.model == result.lead), None)
    if compared is None or not (compared.fixed or compared.broken):
        return result
    aligned = make_pair(compared.model, compared.versus, models).rows
    assert aligned is not None
    new, old = aligned
    gain = np.subtract(np.asarray(plan.scoring.error(old)), np.asarray(plan.scoring.error(new)), dtype=float)
    parts, listed = both(
        lambda: [*_by_class(new, old, plan), *_by_slice(new, gain, slicing)],
        lambda: (_listed(new, old, gain, plan), _listed(new, old, -gain, plan)),
    )
    parts = [part for part in parts if part.fixed or part.broken]
    parts.sort(key=lambda part: (-abs(part.fixed - part.broken), -part.broken))
    # Large gains must not crowd out every loss, nor the reverse.
    sides = [[part for part in parts if (part.fixed > part.broken) == gains] for gains in (False, True)]
    kept = list(in_turns(sides))[:MOST_PARTS]
    changes = Changes(
        versus=compared.versus,
        fixed=listed[0],
        broken=listed[1],
        parts=tuple(part for part in parts if part in kept),
        all_parts=len(parts),
    )
    return replace(result, evidence=result.evidence | {result.lead: replace(result.evidence_of(), changes=changes)})


def _by_class(new: Rows, old: Rows, plan: Plan) -> Iterator[Change]:
    after, before = plan.scoring.misses(new), plan.scoring.misses(old)
    if after is None or before is None:
        return
    width = len(new.classes)
    now, then = (misses.places.astype(np.int64) * width + misses.labels for misses in (after, before))

    def only(these: Codes, others: Codes) -> list[float]:
        places, labels = np.divmod(np.setdiff1d(these, others, assume_unique=True), width)
        sizes: list[float] = totals(labels, None if new.count is None else new.count[places], width).tolist()
        return sizes

    gone, added = both(lambda: only(then, now), lambda: only(now, then))
    for label, fixed, broken in zip(new.classes, gone, added, strict=True):
        yield Change(label=label, fixed=round(fixed), broken=round(broken))


def _by_slice(new: Rows, gain: Array, slicing: Slicing) -> Iterator[Change]:
    sides = (gain > 0, gain < 0)
    for where, places in slicing.members(new):
        count = None if new.count is None else new.count[places]
        fixed, broken = (round(totals(side[places].view(np.int8), count, 2)[1]) for side in sides)
        yield Change(slice=where, fixed=fixed, broken=broken)


def _listed(new: Rows, old: Rows, gain: Array, plan: Plan) -> tuple[tuple[WorstRow, WorstRow], ...]:
    """List the largest gains. Where all are alike, the true classes take turns, those with the most first."""
    places, truths = np.flatnonzero((gain > 0) & is_own(new) & is_own(old)), new.truths()
    if not plan.examples or not len(places):
        return ()
    parts = [places]
    if isinstance(truths, Column) and np.ptp(gain[places]) == 0:
        parts = sorted((places[own] for own in rows_by_code(truths.codes[places]).values()), key=len, reverse=True)
    chosen = list(in_turns([highest(part, gain, plan) for part in parts[: plan.examples]]))[: plan.examples]
    return tuple(zip(describe(new, chosen, plan), describe(old, chosen, plan), strict=True))

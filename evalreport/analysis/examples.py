"""Single rows to show beside the numbers."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice, zip_longest
from typing import TypeVar

import numpy as np
from msgspec.structs import replace

from evalreport.analysis.plan import Plan
from evalreport.analysis.slices import Slicing
from evalreport.inference.measure import scored
from evalreport.results import Evidence, Examples, Result, WorstRow
from evalreport.rows import Array, Codes, Rows, rows_by_code
from evalreport.threads import each

LISTS_KEPT, MOST_KEPT, MOST_SLICES = 15, 1_000, 5
"""The mistakes of all kinds together fill no more than so many lists, and so many rows."""

T = TypeVar("T")
Kind = tuple[str, str]
"""A class, and what was said in its place."""


def with_examples(result: Result, models: Mapping[str, Rows], plan: Plan, slicing: Slicing) -> Result:
    """List each model's worst rows, and the leading one's by kind of mistake and by weak slice."""
    names = [name for name in result.evidence if plan.examples and scored(models[name]).n]
    shown = each(lambda name: _with_own_examples(result, name, scored(models[name]), plan, slicing), names)
    return replace(result, evidence=result.evidence | dict(zip(names, shown, strict=True)))


def _with_own_examples(result: Result, name: str, rows: Rows, plan: Plan, slicing: Slicing) -> Evidence:
    is_wrong, severity = _is_wrong(rows, plan), plan.scoring.severity(rows).astype(float, copy=False)
    kinds = _by_kind(result, name, rows, plan, severity)
    wrong = np.flatnonzero(is_wrong)
    worst = highest(wrong, severity, plan)
    if kinds and np.ptp(severity[wrong]) == 0:  # None is worse than another, so show the most telling kinds.
        worst = list(dict.fromkeys(in_turns(list(kinds.values()))))[: plan.examples]
    evidence = replace(result.evidence[name], worst_rows=describe(rows, worst, plan))
    if name != result.lead:
        return evidence
    groups = [
        Examples(label=label, mistake=mistake, rows=describe(rows, places, plan))
        for (label, mistake), places in kinds.items()
    ]
    weak = (part for part in slicing.members(rows) if part[0] in [own.slice for own in slicing.weak])
    for where, places in islice(weak, min(len(slicing.weak), MOST_SLICES)):
        own = highest(places[is_wrong[places]], severity, plan)
        groups.append(Examples(slice=where, rows=describe(rows, own, plan)))
    return replace(evidence, examples=tuple(groups))


def describe(rows: Rows, places: Sequence[int], plan: Plan) -> tuple[WorstRow, ...]:
    """Spell out some rows. Nothing else of a row enters a result."""

    def one(place: int) -> WorstRow:
        number, name = rows.origin(place)
        return WorstRow(row=number, id=name, shown=rows.shown(place), **plan.scoring.example(rows, place))

    return tuple(map(one, places))


def highest(places: Codes, values: Array, plan: Plan) -> list[int]:
    """Pick a list's worth of the places with the highest values. Chance, not the file's order, decides a tie."""
    own, most = values[places], plan.examples
    if len(places) > most:
        least = np.partition(own, -most)[-most]
        above, tied = places[own > least], places[own == least]
        drawn = np.random.default_rng(plan.seed).choice(tied, min(most - len(above), len(tied)), replace=False)
        places = np.sort(np.append(above, drawn))
    chosen: list[int] = places[np.argsort(-values[places], kind="stable")].tolist()
    return chosen


def in_turns(lists: Sequence[Sequence[T]]) -> Iterator[T]:
    """Take the first of each list, then the second of each, and so on."""
    return (entry for entry in chain.from_iterable(zip_longest(*lists)) if entry is not None)


def is_own(rows: Rows) -> Array:
    """Mark the rows that can be shown, and whose answers are the model's and do not stand in for missing ones."""
    return rows.can_be_shown() if rows.forfeited is None else rows.can_be_shown() & (rows.forfeited < 1)


def _is_wrong(rows: Rows, plan: Plan) -> Array:
    error = plan.scoring.error(rows)
    if error is None:
        return is_own(rows)
    # A score counts as a negative error, and the best that occurs is then as good as right.
    marks: Array = is_own(rows) & (error > min(0, np.fmin.reduce(error)))
    return marks


def _by_kind(result: Result, model: str, rows: Rows, plan: Plan, severity: Array) -> dict[Kind, list[int]]:
    """Pick rows for each kind of mistake: in turn a weak class's commonest, and the commonest of all."""
    misses = plan.scoring.misses(rows)
    if misses is None:
        return {}
    own, width = is_own(rows), len(misses.kinds.names)
    every = {
        (rows.classes[code // width], misses.kinds.names[code % width]): misses.places[found]
        for code, found in rows_by_code(misses.labels.astype(np.int64) * width + misses.kinds.codes).items()
    }
    members = {kind: shown for kind, places in every.items() if len(shown := places[own[places]])}
    weight = rows.sample_weight
    commonest = sorted(members, key=lambda kind: -(len(every[kind]) if weight is None else weight[every[kind]].sum()))
    of_class: dict[str, Kind] = {}
    for kind in commonest:
        of_class.setdefault(kind[0], kind)

    def strength(label: str) -> float:
        found = result.find("recall", model, label=label)
        return 1.0 if found is None or found.value is None else found.value

    weakest = [of_class[label] for label in sorted(of_class, key=strength)]
    order = list(dict.fromkeys(in_turns([weakest, commonest])))
    if matrix := result.evidence_of(model).confusion:  # After the first list's worth, the cells that can be chosen.
        rest = order[plan.examples :]
        order[plan.examples :] = sorted(
            rest, key=lambda kind: (kind[0] not in matrix.rows, kind[1] not in matrix.columns)
        )
    room = min(LISTS_KEPT * plan.examples, MOST_KEPT)
    lists = [[(kind, place) for place in highest(members[kind], severity, plan)] for kind in order[:room]]
    kept: dict[Kind, list[int]] = {}
    for kind, place in islice(in_turns(lists), room):
        kept.setdefault(kind, []).append(place)
    return kept

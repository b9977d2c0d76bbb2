"""Cases that lie on both sides of a split or a fold."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from msgspec.structs import replace

from evalreport.analysis.folds import combine
from evalreport.results import Leak
from evalreport.rows import MISSING, Codes, Column, Context, rows_by_code

EXAMPLES = 3


@dataclass(frozen=True)
class Line:
    """A line that cases must not cross, by the roles of its columns."""

    across: Literal["splits", "folds"]
    sides: str
    rounds: tuple[str, ...]
    """A case may change sides from one round to the next."""


def worst_leaks(leaks: Iterable[Leak], group_guessed: bool, examples: int) -> tuple[Leak, ...] | None:
    """Keep the worst leak of each kind, or give None where the columns gave no way to look."""
    found = sorted(leaks, key=lambda leak: leak.count)
    # Nobody asked for these groups, so their names stay out of the report.
    found = [
        replace(leak, guessed=True, examples=()) if group_guessed and leak.what == "group" else leak for leak in found
    ]
    worst = {(leak.what, leak.across): replace(leak, examples=leak.examples[:examples]) for leak in found}
    return tuple(leak for _, leak in sorted(worst.items()) if leak.count) if found else None


def lines_of(context: Context) -> Iterator[Line]:
    """List the lines that the splits and the folds draw."""
    split, fold = _if_varied(context.split), _if_varied(context.fold)
    repeat = () if context.repeat is None else ("repeat",)
    # Where each fold has its own splits, a case may change sides between folds, but not within one.
    nested = split and fold and len(_on_several_sides(fold.codes, split.codes)) > 0
    if split:
        yield Line("splits", "split", (*repeat, "fold") if nested else repeat)
    if fold and not nested:
        yield Line("folds", "fold", (*repeat, "split") if split else repeat)


def audit(context: Context) -> Iterator[Leak]:
    """Count what crosses each line, unless an engine has."""
    if context.reduced:
        yield from context.reduced.leaks
        return
    for line in lines_of(context):
        yield from _straddling(context, line.across, *_sides_and_rounds(context, line))
        if line.sides == "split" and context.time is not None:
            yield from older_than_training(context, line)


def _sides_and_rounds(context: Context, line: Line) -> tuple[Column, Codes]:
    sides = getattr(context, line.sides)
    return sides, combine(len(sides.codes), *(getattr(context, role) for role in line.rounds))


def _if_varied(column: Column | None) -> Column | None:
    return column if column is not None and np.ptp(column.codes) else None


def _straddling(context: Context, across: Literal["splits", "folds"], sides: Column, rounds: Codes) -> Iterator[Leak]:
    """Count the ids and the groups that lie on several sides within one round."""
    units: dict[Literal["id", "group"], Column | None] = {"id": context.id, "group": context.group}
    for what, column in units.items():
        if column is not None:
            width = len(column.names)
            in_round = _on_several_sides(rounds.astype(np.int64) * width + column.codes, sides.codes)
            leaked = np.unique(in_round % width)
            named = column.names.index(MISSING) if column.names[-1] == MISSING else width
            yield Leak(
                what=what,
                across=across,
                count=len(leaked),
                total=int(np.count_nonzero(np.bincount(column.codes)[:named])),
                examples=tuple(column.names[code] for code in leaked[:EXAMPLES].tolist()),
            )


def _on_several_sides(keys: Codes, sides: Codes) -> Codes:
    """Find the keys whose rows do not all have one side. A key may be listed more than once."""
    order = np.argsort(keys, kind="stable")
    keys, sides = keys[order], sides[order]
    changes_side = (keys[1:] == keys[:-1]) & (sides[1:] != sides[:-1])
    found: Codes = keys[1:][changes_side]
    return found


def older_than_training(context: Context, line: Line) -> Iterator[Leak]:
    """Count the rows of the last split that are older than the newest training row of their round."""
    time, (split, rounds) = context.time, _sides_and_rounds(context, line)
    assert time is not None
    count = np.ones(len(rounds)) if context.count is None else context.count
    train = np.equal(split.names, "train")[split.codes] & (count > 0)
    held_out = (split.codes == split.codes.max()) & (count > 0)
    if not train.any():
        return
    early = np.zeros(len(train), bool)
    for positions in rows_by_code(rounds).values():
        trained_on = positions[train[positions]]
        if len(trained_on):
            early[positions] = held_out[positions] & (time[positions] < time[trained_on].max())
    yield Leak(
        what="time",
        across="splits",
        count=round(count[early].sum()),
        total=round(count[held_out].sum()),
        examples=tuple(str(moment).removesuffix("T00:00:00") for moment in np.unique(time[early])[:EXAMPLES]),
    )

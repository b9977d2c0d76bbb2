"""Look for leaks in the whole table. Counted rows have lost the ids, groups and times that would show them."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

import narwhals as nw
import numpy as np
import pyarrow as pa
from msgspec.structs import replace

from evalreport.analysis.leakage import EXAMPLES, Line, lines_of, older_than_training
from evalreport.reading.context import MOST_FOLDS
from evalreport.reading.reduction.counted import Counted
from evalreport.reading.reduction.design import Design, rows_of, with_truth
from evalreport.reading.reduction.fields import Fields, coded
from evalreport.reading.reduction.fingerprints import PLACE_BITS, Crossing, crossings
from evalreport.reading.sources.arrow import ArrowArray, as_text
from evalreport.reading.sources.cells import simplify
from evalreport.reading.sources.lazy import Frame, LazyTable
from evalreport.results import Leak
from evalreport.rows import Column, Context

Unit = Literal["id", "group"]


def audit(fields: Fields, design: Design, counted: Counted, context: Context, unrepeated: str | None) -> Iterator[Leak]:
    """Run queries for each way in which cases could cross a split or a fold.

    An identifier that is `unrepeated` in the sample is taken for the group, if a few of its values do cross.
    """
    lines, roles = list(lines_of(context)), fields.draft.spec.roles
    if not lines:
        return
    titles: dict[Unit, str | None] = {"id": roles.get("id"), "group": roles.get("group", unrepeated)}
    units = {what: fields.as_identifier(title) for what, title in titles.items() if title}
    # The last line has the columns of any other, in the same order.
    bits = {role: int(getattr(context, role).codes.max()).bit_length() for role in (*lines[-1].rounds, lines[-1].sides)}
    frame = rows_of(fields, design, with_truth(fields, counted.draft.table, counted.has_truth(context)))
    frame = frame.with_columns(**{role: _coded(fields, counted, context, role) for role in bits}).drop_nulls(list(bits))
    for what, name in units.items():
        named = frame.select(*bits, unit=nw.col(name)).drop_nulls(["unit"])
        if fields.lazy.is_local and sum(bits.values()) <= PLACE_BITS:
            leaks = _by_hashes(fields.lazy, named, lines, what, bits)
        else:
            leaks = [_straddling(fields.lazy, named, line, what) for line in lines]
        yield from (leak for leak in leaks if leak.count or what in roles)
    if lines[0].sides == "split" and context.time is not None:
        if not design.is_ordered:  # Such dates were kept.
            yield from older_than_training(context, lines[0])
        elif context.split and "train" in context.split.names:
            yield _older_than_training(fields.lazy, design, frame, lines[0], context.split)


def _coded(fields: Fields, counted: Counted, context: Context, role: str) -> nw.Expr:
    """Give the engine's rows the codes that reading gave their spellings. A repeat may be part of a fold's name."""
    roles = fields.draft.spec.roles
    title = roles.get(role) or roles["fold"]
    codes = counted.codes_of(context, title, getattr(context, role).codes)
    column, blank = nw.col(fields.labels[title]), nw.lit(codes.pop(None, None), nw.Int32)
    kept = dict(zip(fields.as_kept(title, codes), codes.values(), strict=True))
    return nw.when(column.is_null()).then(blank).otherwise(coded(column, kept))


def _by_hashes(lazy: LazyTable, frame: Frame, lines: Sequence[Line], what: Unit, bits: Mapping[str, int]) -> list[Leak]:
    """Count leaks by the units' hashes. The engine names them, and confirms any that shared hashes could explain."""
    # A row's place holds its codes side by side, so that sorting brings each round together, and within it each side.
    after = {role: sum(list(bits.values())[place + 1 :]) for place, role in enumerate(bits)}
    places = nw.sum_horizontal(nw.col(role) * 2 ** after[role] for role in bits).cast(nw.Int16)
    batches = lazy.hashes(frame.select("unit", place=places), "unit", "place", f"sorting the {what}s")
    cuts = [(after[line.sides], after[line.sides] + bits[line.sides]) for line in lines]
    total, found = crossings(batches, lazy.size, sum(bits.values()), cuts)
    pairs, hashes = total**2 / 2, 2 ** (64 - sum(bits.values()))
    by_chance = pairs / hashes

    def confirmed(line: Line, crossing: Crossing) -> Leak:
        leak = Leak(what=what, across=line.across, count=crossing.count, total=total, examples=())
        if not crossing.count:
            return leak
        suspects = lazy.with_hash(frame, "hash", "unit").filter(nw.col("hash").is_in(crossing.suspects.tolist()))
        if crossing.count == len(crossing.suspects):
            return replace(_straddling(lazy, suspects, line, what), total=total)
        if crossing.count < 10 * by_chance:
            return _straddling(lazy, frame, line, what)
        named = lazy.collect(suspects.select("unit").head(EXAMPLES), f"naming {what}s across {line.across}")
        return replace(leak, examples=_names(named["unit"]))

    return list(map(confirmed, lines, found))


def _straddling(lazy: LazyTable, frame: Frame, line: Line, what: Unit) -> Leak:
    side, unit = nw.col(line.sides), nw.col("unit")
    sides = frame.group_by("unit", *line.rounds).agg(low=side.min(), high=side.max())
    units = sides.select(unit, leaks=(nw.col("low") != nw.col("high")).cast(nw.Int64))
    if line.rounds:
        units = units.group_by("unit").agg(nw.col("leaks").max())
    leaked = units.with_columns(leaked=nw.when(nw.col("leaks") == 1).then(unit))
    summary = leaked.select(
        total=nw.len(), count=nw.col("leaks").sum(), first=nw.col("leaked").min(), last=nw.col("leaked").max()
    )
    found = lazy.collect(summary, f"looking for {what}s across {line.across}")
    ends = pa.chunked_array([*found["first"].chunks, *found["last"].chunks], found["first"].type)
    return Leak(
        what=what,
        across=line.across,
        count=int(found["count"][0].as_py() or 0),
        total=int(found["total"][0].as_py()),
        examples=_names(ends),
    )


def _names(units: ArrowArray) -> tuple[str, ...]:
    return tuple(dict.fromkeys(as_text(simplify(units)).drop_null().to_pylist()))


def _older_than_training(lazy: LazyTable, design: Design, frame: Frame, line: Line, split: Column) -> Leak:
    """Ask when each round's splits begin and end, and count rows only where they overlap."""
    train, held_out, clock = split.names.index("train"), int(split.codes.max()), nw.col("clock")
    # One number for each repeat and fold.
    rounds = (nw.col(role).cast(nw.Int32) * MOST_FOLDS**power for power, role in enumerate(line.rounds))
    frame = frame.select(
        "split",
        "clock",
        round=nw.sum_horizontal(nw.lit(0, nw.Int32), *rounds),
        n=nw.col(design.count) if design.count else nw.lit(1.0, nw.Float64),
    ).filter(nw.col("n") > 0)
    ends = frame.group_by("split", "round").agg(nw.col("n").sum(), first=clock.min(), last=clock.max())
    spans = lazy.collect(ends, "looking at the times of the splits").to_pylist()
    newest = {span["round"]: span["last"] for span in spans if span["split"] == train}
    tested = [span for span in spans if span["split"] == held_out]
    early = [span["first"] for span in tested if span["first"] < newest.get(span["round"], -math.inf)]
    leak = Leak(what="time", across="splits", count=0, total=round(sum(span["n"] for span in tested)), examples=())
    if not early:
        return leak
    limit = nw.col("round").replace_strict(newest, default=None) if line.rounds else newest[0]
    older = frame.filter(nw.col("split") == held_out, clock < limit).select(nw.col("n").sum())
    count = lazy.collect(older, "counting test rows older than training rows")[0][0].as_py()
    first = np.datetime64(int(min(early)), "s") if design.is_calendar else min(early)
    return replace(leak, count=round(count), examples=(str(first).removesuffix("T00:00:00"),))

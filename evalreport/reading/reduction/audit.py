"""Look for leaks in the whole table. Counted rows have lost the ids, groups and times that would show them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

import narwhals as nw
import numpy as np
from msgspec.structs import replace

from evalreport.analysis.leakage import EXAMPLES, Line, lines_of, older_than_training
from evalreport.reading.needs import Fields
from evalreport.reading.reduction.counted import Counted
from evalreport.reading.reduction.design import Design, rows_of, with_truth
from evalreport.reading.reduction.fingerprints import PLACE_BITS, Crossing, crossings
from evalreport.reading.sources.arrow import as_text
from evalreport.reading.sources.cells import simplify
from evalreport.reading.sources.lazy import Frame, LazyTable
from evalreport.results import Leak
from evalreport.rows import Context

Unit = Literal["id", "group"]
_UNITS: tuple[Unit, ...] = ("id", "group")


def audit(fields: Fields, design: Design, counted: Counted, context: Context) -> Iterator[Leak]:
    """Run queries for each way in which cases could cross a split or a fold."""
    lines, roles = list(lines_of(context)), fields.draft.spec.roles
    if not lines:
        return
    units = {what: fields.as_identifier(roles[what]) for what in _UNITS if what in roles}
    # The last line has the columns of any other, in the same order.
    bits = {role: int(getattr(context, role).codes.max()).bit_length() for role in (*lines[-1].rounds, lines[-1].sides)}
    frame = rows_of(fields, design, with_truth(fields, counted.draft.table, counted.has_truth(context)))
    frame = frame.with_columns(**{role: _coded(fields, counted, context, role) for role in bits}).drop_nulls(list(bits))
    for what, name in units.items():
        named = frame.select(*bits, unit=nw.col(name)).drop_nulls(["unit"])
        if fields.lazy.is_local and sum(bits.values()) <= PLACE_BITS:
            yield from _by_hashes(fields.lazy, named, lines, what, bits)
        else:
            yield from (_straddling(fields.lazy, named, line, what) for line in lines)
    if lines[0].sides == "split" and context.time is not None:
        if not design.is_ordered:  # Such dates were kept.
            yield from older_than_training(context, lines[0])
        elif context.split and "train" in context.split.names:
            yield _older_than_training(fields, design, frame, lines[0], context)


def _coded(fields: Fields, counted: Counted, context: Context, role: str) -> nw.Expr:
    """Give the engine's rows the codes that reading gave their spellings. A repeat may be part of a fold's name."""
    roles = fields.draft.spec.roles
    title = roles.get(role) or roles["fold"]
    codes = counted.codes_of(context, title, getattr(context, role).codes)
    column, blank = nw.col(fields.labels[title]), nw.lit(codes.pop(None, None), nw.Int32)
    return nw.when(column.is_null()).then(blank).otherwise(column.replace_strict(codes, default=None))


def _by_hashes(lazy: LazyTable, frame: Frame, lines: Sequence[Line], what: Unit, bits: Mapping[str, int]) -> list[Leak]:
    """Count leaks by the units' hashes. Two units may share one, so the engine confirms and names what is found."""
    after = {role: sum(list(bits.values())[place + 1 :]) for place, role in enumerate(bits)}
    places = nw.sum_horizontal(nw.col(role) * 2 ** after[role] for role in bits).cast(nw.Int16)
    batches = lazy.hashes(frame.select("unit", place=places), "unit", "place", f"sorting the {what}s")
    cuts = [(after[line.sides], after[line.sides] + bits[line.sides]) for line in lines]
    total, found = crossings(batches, lazy.size, sum(bits.values()), cuts)

    def confirmed(line: Line, crossing: Crossing) -> Leak:
        if not crossing.count:
            return Leak(what=what, across=line.across, count=0, total=total, examples=())
        suspects = lazy.with_hash(frame, "hash", "unit").filter(nw.col("hash").is_in(crossing.suspects.tolist()))
        leak = _straddling(lazy, suspects, line, what)
        unchecked = crossing.count - len(crossing.suspects)
        if unchecked and leak.count < len(crossing.suspects):  # So many share a hash that the others may too.
            return _straddling(lazy, frame, line, what)
        return replace(leak, count=leak.count + unchecked, total=total)

    return list(map(confirmed, lines, found))


def _straddling(lazy: LazyTable, frame: Frame, line: Line, what: Unit) -> Leak:
    side, unit = nw.col(line.sides), nw.col("unit")
    ends = frame.group_by("unit", *line.rounds).agg(low=side.min(), high=side.max())
    units = ends.select(unit, leaks=(nw.col("low") != nw.col("high")).cast(nw.Int64))
    if line.rounds:
        units = units.group_by("unit").agg(nw.col("leaks").max())
    leaked = units.with_columns(leaked=nw.when(nw.col("leaks") == 1).then(unit))
    summary = leaked.select(
        total=nw.len(), count=nw.col("leaks").sum(), first=nw.col("leaked").min(), last=nw.col("leaked").max()
    )
    found = lazy.collect(summary, f"looking for {what}s across {line.across}")
    examples = (
        [as_text(simplify(found[end]))[0].as_py() for end in ("first", "last")] if found["count"][0].as_py() else []
    )
    return Leak(
        what=what,
        across=line.across,
        count=int(found["count"][0].as_py() or 0),
        total=int(found["total"][0].as_py()),
        examples=tuple(dict.fromkeys(examples))[:EXAMPLES],
    )


def _older_than_training(fields: Fields, design: Design, frame: Frame, line: Line, context: Context) -> Leak:
    assert context.split is not None
    split, clock, rounds = nw.col("split"), nw.col("clock"), ["everything", *line.rounds]
    frame = frame.with_columns(everything=nw.lit(0))
    trained = frame.filter(split == context.split.names.index("train")).group_by(rounds).agg(newest=clock.max())
    held_out = frame.filter(split == int(context.split.codes.max())).join(trained, on=rounds, how="left")
    count = nw.col(design.count) if design.count else nw.lit(1.0, nw.Float64)
    is_early = clock < nw.col("newest")
    rows = held_out.select(total=count, count=nw.when(is_early).then(count), first=nw.when(is_early).then(clock))
    summary = rows.select(nw.col("total", "count").sum(), nw.col("first").min())
    (found,) = fields.lazy.collect(summary, "looking for test rows older than training rows").to_pylist()
    examples: tuple[str, ...] = ()
    if found["count"]:
        first = np.datetime64(int(found["first"]), "s") if design.is_calendar else found["first"]
        examples = (str(first).removesuffix("T00:00:00"),)
    return Leak(
        what="time", across="splits", count=round(found["count"] or 0), total=round(found["total"]), examples=examples
    )

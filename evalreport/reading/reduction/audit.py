"""Look for leaks in the whole table. Counted rows have lost the ids, groups and times that would show them."""

from collections.abc import Iterator

import narwhals as nw
import numpy as np

from evalreport.analysis.leakage import EXAMPLES, Line, lines_of, older_than_training
from evalreport.reading.needs import Fields
from evalreport.reading.reduction.counted import Counted
from evalreport.reading.reduction.design import Design, rows_of, with_truth
from evalreport.reading.sources.arrow import as_text
from evalreport.reading.sources.cells import simplify
from evalreport.reading.sources.lazy import Frame
from evalreport.results import Leak
from evalreport.rows import Context


def audit(fields: Fields, design: Design, counted: Counted, context: Context) -> Iterator[Leak]:
    """Run a query for each way in which cases could cross a split or a fold."""
    roles = fields.draft.spec.roles
    units = {what: fields.as_identifier(roles[what]) for what in ("id", "group") if what in roles}
    for line in lines_of(context):
        frame = rows_of(fields, design, with_truth(fields, counted.draft.table, counted.has_truth(context)))
        codes = {role: _coded(fields, counted, context, role) for role in (line.sides, *line.rounds)}
        frame = frame.with_columns(**codes, everything=nw.lit(0)).filter(~nw.col(line.sides).is_null())
        for what, name in units.items():
            yield _straddling(fields, frame.with_columns(unit=nw.col(name)), line, what)
        if line.sides == "split" and context.time is not None and not design.is_ordered:  # Such dates were kept.
            yield from older_than_training(context, line)
        elif line.sides == "split" and context.time is not None and context.split and "train" in context.split.names:
            yield _older_than_training(fields, design, frame, line, context)


def _coded(fields: Fields, counted: Counted, context: Context, role: str) -> nw.Expr:
    """Give the engine's rows the codes that reading gave their spellings. A repeat may be part of a fold's name."""
    roles = fields.draft.spec.roles
    title = roles.get(role) or roles["fold"]
    codes = counted.codes_of(context, title, getattr(context, role).codes)
    column, blank = nw.col(fields.labels[title]), nw.lit(codes.pop(None, None), nw.Int32)
    return nw.when(column.is_null()).then(blank).otherwise(column.replace_strict(codes, default=None))


def _straddling(fields: Fields, frame: Frame, line: Line, what: str) -> Leak:
    side, unit = nw.col(line.sides), nw.col("unit")
    ends = frame.filter(~unit.is_null()).group_by("unit", *line.rounds).agg(low=side.min(), high=side.max())
    units = ends.select(unit, leaks=(nw.col("low") != nw.col("high")).cast(nw.Int64))
    if line.rounds:
        units = units.group_by("unit").agg(nw.col("leaks").max())
    leaked = units.with_columns(leaked=nw.when(nw.col("leaks") == 1).then(unit))
    summary = leaked.select(
        total=nw.len(), count=nw.col("leaks").sum(), first=nw.col("leaked").min(), last=nw.col("leaked").max()
    )
    found = fields.lazy.collect(summary, f"looking for {what}s across {line.across}")
    examples = (
        [as_text(simplify(found[end]))[0].as_py() for end in ("first", "last")] if found["count"][0].as_py() else []
    )
    return Leak(
        what="id" if what == "id" else "group",
        across=line.across,
        count=int(found["count"][0].as_py() or 0),
        total=int(found["total"][0].as_py()),
        examples=tuple(dict.fromkeys(examples))[:EXAMPLES],
    )


def _older_than_training(fields: Fields, design: Design, frame: Frame, line: Line, context: Context) -> Leak:
    assert context.split is not None
    split, clock, rounds = nw.col("split"), nw.col("clock"), ["everything", *line.rounds]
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

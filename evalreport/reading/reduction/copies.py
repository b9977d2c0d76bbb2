"""Ask about models or runs that are stacked without ids. A sample cannot show that they cover the same rows."""

import math
from dataclasses import replace

import narwhals as nw
import numpy as np

from evalreport.reading.columns.same_rows import MOST_UNNAMED, is_by_design, parts_of
from evalreport.reading.columns.spec import Target
from evalreport.reading.columns.stacking import looks_like_models, may_be_models, question
from evalreport.reading.reduction.fields import Fields
from evalreport.reading.sources.arrow import is_nested, tally
from evalreport.reading.sources.table import Table


def ask_if_stacked(fields: Fields) -> None:
    """Ask about a column that is named like one of models, or two of whose values have the same truths."""
    draft, table = fields.draft, fields.draft.table
    if "truth" not in draft.spec.roles or draft.spec.roles.keys() & {"id", "model"} or draft.settings.model == "":
        return
    for name in draft.unclaimed:
        if looks_like_models(draft, name) and _number_of_values(table, name) > 1:
            raise question(draft, name, "what may be the same rows")
    names = [name for name in may_be_models(draft) if name in fields.lazy.header and _is_even(table, name)]
    if not names:
        return
    stored = {name: fields.as_stored(name) for name in names}
    frame, truth = fields.frame(), fields.field_of(draft.spec.truth)
    mark, spread = nw.col(truth), 0.3
    if draft.spec.target == Target.AMOUNTS:
        spread = float(fields.finite(mark).std())
    else:
        frame, mark = fields.lazy.with_hash(frame, "mark", truth), nw.col("mark")
    terms: dict[str, nw.Expr] = {}
    for field in stored.values():
        first, second = (nw.col(field) == cell for cell in fields.in_sample[field].drop_null().unique()[:2].to_pylist())
        sign = first.cast(nw.Float64) - second.cast(nw.Float64)
        terms |= {f"rows_{field}": sign, f"truths_{field}": sign * mark}
    (gaps,) = fields.lazy.collect(
        frame.select(**terms).select(nw.all().sum()), "looking for stacked models"
    ).to_pylist()
    # Far less than two samples of this size would differ by.
    noise = 0.001 * spread * math.sqrt(fields.lazy.size)
    start = replace(draft, table=fields.lazy.as_table(fields.lazy.first_rows))
    for name, field in stored.items():
        are_alike = not gaps[f"rows_{field}"] and abs(gaps[f"truths_{field}"] or 0) <= noise
        if are_alike and not is_by_design(start, parts_of(start.table, name)):
            raise question(draft, name, "the same rows")


def _number_of_values(table: Table, name: str) -> int:
    return 0 if is_nested(table.column(name)) else table.count_distinct(name)


def _is_even(table: Table, name: str) -> bool:
    if not 1 < _number_of_values(table, name) <= MOST_UNNAMED:
        return False
    codes, values = table.distinct(name)
    sizes = tally(codes, len(values))
    return bool(np.abs(sizes - sizes.mean()).max() <= 5 * np.sqrt(sizes.mean()))

"""Rankings of many classes, in a table that an engine reduced."""

from collections.abc import Callable, Mapping

import narwhals as nw
import numpy as np

from evalreport.errors import quote
from evalreport.predictions import Predictions
from evalreport.reading.reduction.tallies import Tallier
from evalreport.rows import Context, Rows
from evalreport.tasks.classification.log_odds import scale_for_bins

_FINEST, _USUAL_SPAN = 0.001, 10
"""The narrowest bin, and the stretch of the scale that most scores lie in."""


def with_rankings(
    by_class: Mapping[int, Mapping[str, nw.Expr]], models: Mapping[str, Predictions], tallier: Tallier
) -> dict[str, Predictions]:
    """Tally every class's score. Cells bin only two of them, which is too coarse for average precision."""
    finished = dict(models)
    for place, (name, rows) in enumerate(models.items()):
        scores = by_class.get(place, {})
        scored = [code for code, label in enumerate(rows.classes) if label in scores]
        rankings = {code: _ranking_of(scores[rows.classes[code]], rows, code, tallier) for code in scored}
        finished[name] = rows.replace(rankings=rankings)
    return finished


def _ranking_of(
    score: nw.Expr, whole: Predictions, code: int, tallier: Tallier
) -> Callable[[Rows], Predictions | None]:
    title, label = tallier.fields.draft.spec.truth, whole.classes[code]
    position, _ = scale_for_bins(tallier.fields, score)
    place = (position * (1 / max(_FINEST, 2 * _USUAL_SPAN / tallier.room))).floor()
    known = nw.when(tallier.where(title, np.ones(len(whole), bool))).then(score)  # Other rows have no truth.
    tally = tallier.tally(known, place, f"ranking the class {quote(label)}", tallier.where(title, whole.truth == code))

    def against_the_rest(rows: Rows) -> Predictions | None:
        if (bins := tally.behind(rows)) is None:
            return None
        truths, counts = tally.marks[bins].view(np.int8), tally.counts[bins]
        context = Context(count=counts, weight=tally.weights[bins] / counts, reduced=whole.context.reduced)
        return Predictions(truth=truths, score=tally.values[bins], classes=("rest", label), context=context)

    return against_the_rest

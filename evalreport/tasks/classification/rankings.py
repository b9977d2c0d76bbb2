"""Rankings that need finer bins than the cells of an engine's table have."""

from collections.abc import Callable, Mapping, Sequence

import narwhals as nw
import numpy as np

from evalreport.errors import quote
from evalreport.metrics.arrays import totals
from evalreport.predictions import Predictions
from evalreport.reading.reduction.tallies import Tallier
from evalreport.rows import Context
from evalreport.tasks.classification.log_odds import scale_for_bins

_FINEST, _USUAL_SPAN = 0.001, 10
"""The narrowest bin, and the stretch of the scale that most scores lie in."""
COARSE, FEW_ROWS = 0.04, 50_000
"""In cells of this width, the luck of the draws shows in the ranking of a class with fewer rows."""

Ranking = Callable[[Predictions], Predictions | None]
Ranker = Callable[[Predictions, Tallier], dict[int, Ranking]]


def with_rankings(
    rankers: Mapping[int, Ranker], models: Mapping[str, Predictions], tallier: Tallier
) -> dict[str, Predictions]:
    """Give each model, by its place, the rankings that its ranker finds."""
    return {
        name: rows.replace(rankings=rankers[place](rows, tallier)) if place in rankers else rows
        for place, (name, rows) in enumerate(models.items())
    }


def of_each_class(scores: Mapping[str, nw.Expr], rows: Predictions, tallier: Tallier) -> dict[int, Ranking]:
    """Tally every class's score. Cells bin only two of them, which is too coarse for average precision."""
    scored = {code: scores[label] for code, label in enumerate(rows.classes) if label in scores}
    return {
        code: _ranking_of(score, scale_for_bins(tallier.fields, score)[0], rows, code, tallier)
        for code, score in scored.items()
    }


def of_small_parts(
    scores: Sequence[nw.Expr], position: nw.Expr, rows: Predictions, tallier: Tallier
) -> dict[int, Ranking]:
    """Tally the score of two classes, where cells are coarse and some part or period has few rows of one."""
    if rows.score is None:
        return {}
    count = np.asarray(rows.count)
    rarer = np.minimum(*(totals(tallier.kinds, count * (rows.truth == code)) for code in (0, 1)))
    is_drawn = totals(tallier.kinds, count > 1) > 0
    talliers = [tallier] if (rarer[is_drawn] < FEW_ROWS).any() else []
    if rarer.sum() < FEW_ROWS and (by_time := tallier.by_time()):
        talliers = [tallier, by_time] if len(rarer) > 1 else [by_time]
    talliers = [own for own in talliers if tallier.grid.width >= max(COARSE, 4 * _width(own))]
    if not talliers or (score := _as_read(scores, rows, tallier)) is None:
        return {}
    rankings = [_ranking_of(score, position, rows, 1, own) for own in talliers]
    return {1: lambda part: next(filter(None, (ranking(part) for ranking in rankings)), None)}


def _as_read(scores: Sequence[nw.Expr], rows: Predictions, tallier: Tallier) -> nw.Expr | None:
    """Find how reading turned the columns into a score of the positive class."""
    assert rows.score is not None
    ways = [*scores, scores[-1] - scores[0], scores[0] - scores[-1]]
    ways += [turned for way in ways for turned in (way * -1, 1 - way, 100 - way)]
    answered = slice(None) if rows.answered is None else rows.answered
    return next((way for way in ways if np.array_equal(tallier.of_rows(way)[answered], rows.score[answered])), None)


def _width(tallier: Tallier) -> float:
    return max(_FINEST, 2 * _USUAL_SPAN / tallier.room)


def _ranking_of(score: nw.Expr, position: nw.Expr, whole: Predictions, code: int, tallier: Tallier) -> Ranking:
    title, label = tallier.fields.draft.spec.truth, whole.classes[code]
    place = (position * (1 / _width(tallier))).floor()
    known = nw.when(tallier.where(title, np.ones(len(whole), bool))).then(score)  # Other rows have no truth.
    tally = tallier.tally(known, place, f"ranking the class {quote(label)}", tallier.where(title, whole.truth == code))

    def against_the_rest(rows: Predictions) -> Predictions | None:
        if (bins := tally.behind(rows)) is None:
            return None
        truths, counts = tally.marks[bins].view(np.int8), tally.counts[bins]
        # --prevalence weighs the classes anew after the tally.
        now = totals((rows.truth == code).view(np.int8), rows.sample_weight, 2)
        then = totals(truths, tally.weights[bins], 2)
        weights = tally.weights[bins] * (now[truths] / then[truths])
        context = Context(count=counts, weight=weights / counts, reduced=whole.context.reduced)
        return Predictions(truth=truths, score=tally.values[bins], classes=("rest", label), context=context)

    return against_the_rest

"""Rankings that need finer bins than the cells of an engine's table have."""

from collections.abc import Callable, Mapping

import narwhals as nw
import numpy as np

from evalreport.errors import quote
from evalreport.metrics.arrays import totals
from evalreport.predictions import Predictions
from evalreport.reading.reduction.tallies import Tallier, Tally
from evalreport.reading.sources.arrow import to_numpy
from evalreport.rows import Array, Context, Floats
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
    truth = tallier.fields.draft.spec.truth
    has_truth = tallier.where(truth, np.ones(len(rows), bool))

    def ranking(code: int, score: nw.Expr) -> Ranking:
        position = scale_for_bins(tallier.fields, score)[0]
        keys = {"bin": _bins(position, tallier), "mark": tallier.where(truth, rows.truth == code)}
        tally = tallier.tally(keys, {"score": score}, has_truth & ~score.is_null(), _step(rows, code))
        return _ranking(tally, to_numpy(tally.keys["mark"], np.int8), tally.drawn["score"], rows, code)

    return {code: ranking(code, scores[label]) for code, label in enumerate(rows.classes) if label in scores}


def of_small_parts(place: int, position: nw.Expr, rows: Predictions, tallier: Tallier) -> dict[int, Ranking]:
    """Tally the score of two classes, where cells are coarse and some part or period has few rows of one."""
    if rows.score is None or rows.score.ndim > 1:
        return {}
    count = np.asarray(rows.count)
    rarer = np.minimum(*(totals(tallier.kinds, count * (rows.truth == code)) for code in (0, 1)))
    is_drawn = totals(tallier.kinds, count > 1) > 0
    talliers = [tallier] if (rarer[is_drawn] < FEW_ROWS).any() else []
    if rarer.sum() < FEW_ROWS and (by_time := tallier.by_time()):
        talliers = [tallier, by_time] if len(rarer) > 1 else [by_time]

    def ranking(own: Tallier) -> Ranking:
        tally, read = own.read(place, _bins(position, own), _step(rows, 1))
        assert isinstance(read, Predictions)
        return _ranking(tally, *read.arguments(scores=True), rows, 1)

    rankings = [ranking(own) for own in talliers if tallier.grid.width >= max(COARSE, 4 * _width(own))]
    return {1: lambda part: next(filter(None, (own(part) for own in rankings)), None)} if rankings else {}


def _width(tallier: Tallier) -> float:
    return max(_FINEST, 2 * _USUAL_SPAN / tallier.room)


def _bins(position: nw.Expr, tallier: Tallier) -> nw.Expr:
    return (position * (1 / _width(tallier))).floor()


def _step(rows: Predictions, code: int) -> str:
    return f"ranking the class {quote(rows.classes[code])}"


def _ranking(tally: Tally, is_hit: Array, scores: Floats, whole: Predictions, code: int) -> Ranking:
    """Rank a class by its bins, of which `is_hit` marks with 1 those that are of it."""
    classes = ("rest", whole.classes[code])

    def against_the_rest(rows: Predictions) -> Predictions | None:
        if (bins := tally.behind(rows)) is None:
            return None
        truths, counts = is_hit[bins], tally.counts[bins]
        # --prevalence weighs the classes anew after the tally.
        now = totals((rows.truth == code).view(np.int8), rows.sample_weight, 2)
        then = totals(truths, tally.weights[bins], 2)
        weights = tally.weights[bins] * (now[truths] / then[truths])
        context = Context(count=counts, weight=weights / counts, reduced=whole.context.reduced)
        return Predictions(truth=truths, score=scores[bins], classes=classes, context=context)

    return against_the_rest

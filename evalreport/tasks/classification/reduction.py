"""What an engine must keep of a classifier's rows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import narwhals as nw
import numpy as np

from evalreport.errors import quote
from evalreport.reading.columns.classes import labels_in
from evalreport.reading.columns.draft import apply_rules
from evalreport.reading.columns.rules import CLASS_RULES, TARGET_RULES
from evalreport.reading.columns.spec import Classes
from evalreport.reading.reduction.fields import Fields
from evalreport.reading.reduction.needs import STRETCHED, Amount, Needs, bounded, side_of, spread_of, stretched
from evalreport.settings import as_number
from evalreport.tasks.classification.answers import SCORE_RULES
from evalreport.tasks.classification.log_odds import LOG_ODDS, TINY, log_odds, scale_for_bins
from evalreport.tasks.classification.rankings import Ranker, of_each_class, of_small_parts, with_rankings

MOST_SCORES, PLENTY = 10, 50_000
_LAST_RANK = 5
"""Top-k accuracy goes no further."""


def _of_labels(fields: Fields) -> Needs:
    """Keep the truth and every predicted label."""
    spec = fields.draft.spec
    truth = fields.label(spec.truth)
    labels = [nw.col(fields.label(model.label)) for model in spec.models if model.label]
    wrong = [label.cast(nw.String) != nw.col(truth).cast(nw.String) for label in labels]
    return Needs(classes=truth, mistake=nw.any_horizontal(wrong, ignore_nulls=True) if wrong else None)


def needs(fields: Fields) -> Needs:
    """Keep the labels, and bin the scores with an edge at each threshold."""
    found = _of_labels(fields)
    rankers: dict[int, Ranker] = {}
    for place, model in enumerate(fields.draft.spec.models):
        scores = [score for title in model.scores for score in fields.drawn(title)]
        if not scores:
            continue
        own, rankers[place] = (_of_two_classes if len(scores) <= 2 else _of_many_classes)(fields, place, scores)
        keys, amounts = found.keys + own.keys, found.amounts + own.amounts
        found = replace(own, keys=keys, amounts=amounts, classes=found.classes, mistake=found.mistake)
    models = fields.draft.spec.models
    answers = tuple(fields.label(model.label) for model in models if model.label and len(model.scores) == 1)
    return replace(found, answers=answers, finish=partial(with_rankings, rankers))


def _of_two_classes(fields: Fields, place: int, scores: Sequence[nw.Expr]) -> tuple[Needs, Ranker]:
    """Which class a score is about is settled later, so a threshold cuts it from either end."""
    top, given = _top(fields, scores), _thresholds(fields)
    cuts = [0.0, *given, *(-cut for cut in given)]
    if top:
        shares = [top / 2, *given, *(cut * top for cut in given)]
        cuts = [*shares, *(round(top - cut, 13) for cut in shares)]
    keys = [side_of(score, cuts) for score in scores]
    score = scores[-1]
    if len(scores) == 2:
        keys.append(side_of(scores[1] - scores[0], [0.0, *given, *(-cut for cut in given)]))
        score = score if top else scores[1] - scores[0]
    if top:
        position, scale = scale_for_bins(fields, score if top == 1 else score * (1 / top))
    else:
        sampled = fields.finite(score)
        position, scale = stretched(fields, score, float(np.median(sampled)), spread_of(sampled)), STRETCHED
    amount = Amount(position=position, totals=(position, position * position), extremes=score)
    own = Needs(keys=tuple(keys), amounts=(amount,), scale=scale, ends_by_class=True)
    return own, partial(of_small_parts, place, position)


def _top(fields: Fields, scores: Sequence[nw.Expr]) -> float | None:
    """Give 1 for what may be shares, and 100 for what may be percentages."""
    if fields.draft.settings.score_is == "logit":
        return None
    low, high = np.quantile(np.concatenate([fields.finite(score) for score in scores]), [0.0001, 0.9999])
    return next((top for top in (1.0, 100.0) if 0 <= low <= high <= top), None)


def _thresholds(fields: Fields) -> list[float]:
    numbers = []
    for text in fields.draft.settings.threshold:
        number = as_number(text.rpartition("=")[2])
        if number is None or set(text) & set("<>"):
            raise fields.lazy.refusal(
                f"the rule {quote(text)} could not be met exactly",
                "Find the threshold on a sample, and give --threshold that number.",
            )
        numbers += [number] if np.isfinite(number) else []
    return numbers


def _of_many_classes(fields: Fields, place: int, scores: Sequence[nw.Expr]) -> tuple[Needs, Ranker]:
    """Keep the likeliest class and the true one's rank, and bin their scores. Rankings have tallies of their own."""
    label = fields.draft.spec.models[place].label
    way_out = "To score the labels alone, add a column of them, and give --y-pred its name and --y-score ''."
    if label:
        way_out = f"To score the labels alone, give --y-pred {quote(label)} --y-score ''."
    sums = fields.finite(sum(scores[1:], scores[0]))
    if len(scores) > MOST_SCORES or abs(np.median(sums) - 1) > 0.05 or fields.draft.settings.score_is == "lower":
        problem = f"a model's scores must be the probabilities of at most {MOST_SCORES} classes"
        raise fields.lazy.refusal(problem, way_out)
    order, classes = _class_order(fields, place)
    by_class = dict(zip(order, scores, strict=True))
    own, best = fields.derive(_of_true_class(fields, classes, by_class)), fields.derive(nw.max_horizontal(scores))
    winner = fields.derive(_first_at(best, scores))

    def count(marks: Sequence[nw.Expr]) -> nw.Expr:
        return nw.sum_horizontal(mark.cast(nw.Int32) for mark in marks)

    rank = fields.derive(bounded(count([score > own for score in scores]), 0, _LAST_RANK))
    tied = count([score == own for score in scores])
    sound = count([(score >= 0) & (score <= 1) for score in scores])
    # Most rows are right, so their bins are the finest.
    fineness = nw.when(rank == 0).then(2.0).when(rank == 1).then(1.0).otherwise(0.5)
    of_best, surprise = log_odds(fields, best), fields.derive((own.abs() + 1e-16).log().abs())
    keys = [winner, rank, tied, sound]
    amounts = [
        Amount(position=of_best * fineness, totals=(of_best, of_best * of_best)),
        Amount(position=nw.when(rank > 0).then(surprise.sqrt()), extremes=own),
        Amount(totals=(own, surprise, nw.sum_horizontal(score * score for score in scores))),
    ]
    if fields.draft.spec.roles.keys() & {"group", "time"}:
        # Intervals then compare the rankings of parts of the rows, where the luck of the draws would pass for theirs.
        others = [nw.when(winner == code).then(-1.0).otherwise(score) for code, score in enumerate(scores)]
        second = fields.derive(nw.max_horizontal(others))
        keys.append(nw.when(rank <= 1).then(_first_at(second, others)))
        of_second = log_odds(fields, fields.derive(second / bounded(1 - best, TINY, 1.0)))
        amounts.append(Amount(position=of_second * fineness, coarseness=4))
        amounts += [Amount(totals=(score.abs().sqrt(), score, score * score)) for score in scores]
    kept = Needs(keys=tuple(keys), amounts=tuple(amounts), scale=LOG_ODDS, way_out=way_out, plenty=PLENTY)
    return kept, partial(of_each_class, by_class)


def _first_at(value: nw.Expr, scores: Sequence[nw.Expr]) -> nw.Expr:
    """Find the place of the first score that has a value."""
    place: nw.Expr = nw.lit(-1)
    for code, score in reversed(list(enumerate(scores))):
        place = nw.when(score == value).then(code).otherwise(place)
    return place


def _class_order(fields: Fields, place: int) -> tuple[list[str], Classes]:
    """Name the class of each of a model's scores, going by the sample."""
    (draft,) = apply_rules((*TARGET_RULES, *CLASS_RULES, *SCORE_RULES), [fields.draft])
    classes = draft.spec.classes
    return [classes.names[classes.codes[name]] for name in draft.spec.class_order[draft.models[place].name]], classes


def _of_true_class(fields: Fields, classes: Classes, scores: Mapping[str, nw.Expr]) -> nw.Expr:
    """Pick each row's score for its true class, going by the sample's spellings."""
    title = fields.draft.spec.truth
    labels, truth = labels_in(fields.draft.table, title, classes.exact), fields.label(title)
    own: nw.Expr = nw.lit(None, nw.Float64)
    for code, row in zip(*np.unique(labels.codes, return_index=True), strict=True):
        if (found := classes.codes.get(labels.names[code])) is not None and classes.names[found] in scores:
            stored = fields.in_sample[truth][int(row)].as_py()
            own = nw.when(nw.col(truth) == stored).then(scores[classes.names[found]]).otherwise(own)
    return own

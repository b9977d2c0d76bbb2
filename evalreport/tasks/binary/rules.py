"""Rules that choose a threshold, and the two ways to apply one: as tuned on other rows, or cross-fitted."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from evalreport.formatting import decimals_for
from evalreport.metrics import units
from evalreport.metrics.arrays import looked_up, totals
from evalreport.metrics.confusion import FLAGGED, PRECISION, RECALL, SPECIFICITY
from evalreport.metrics.crosstab import at_stake
from evalreport.metrics.metric import Metric
from evalreport.metrics.sorting import edges_reached
from evalreport.metrics.sweep import Sweep, cost_sweep, sweep
from evalreport.metrics.units import Units
from evalreport.predictions import Predictions
from evalreport.rows import Codes, Context, Floats
from evalreport.tasks.classification.pooling import fine_cuts

PARTS = 10
ROUNDING = 0.005
"""Rounding a threshold may change each cell of the confusion matrix by this share."""
_DUST = 1e-9


class Counts(NamedTuple):
    """The true and false positives at thresholds that ascend along the last axis, and the size of each class."""

    tp: Floats
    fp: Floats
    positives: Any
    negatives: Any


@dataclass(frozen=True)
class ThresholdRule:
    """A way to choose a threshold."""

    name: str
    objective: Callable[[Counts], Floats]
    """Scores each threshold. -inf rules one out."""
    holds: Metric | None = None
    """The metric that it keeps at a target."""
    by_cost: bool = False
    """Whether its counts weigh each row by its own cost of a mistake."""
    fills: bool = False
    """Whether it flags up to a limit, and so may stop at a negative's score too."""

    def choose(self, counts: Counts) -> Any:
        """Find the best position along the last axis. Ties take the highest."""
        objective = self.objective(counts)
        return objective.shape[-1] - 1 - objective[..., ::-1].argmax(axis=-1)


def for_recall(target: float) -> ThresholdRule:
    """Flag the fewest negatives that find so many of the positives."""
    name = f"Recall of {target * 100:g}%"
    return ThresholdRule(name, lambda at: np.where(at.tp >= target * at.positives - _DUST, -at.fp, -np.inf), RECALL)


def for_precision(target: float) -> ThresholdRule:
    """Find the most positives at such a precision."""

    def objective(at: Counts) -> Floats:
        return np.where(at.tp >= target * (at.tp + at.fp) - _DUST, at.tp - _DUST * at.fp, -np.inf)

    return ThresholdRule(f"Precision of {target * 100:g}%", objective, PRECISION)


def for_specificity(target: float) -> ThresholdRule:
    """Flag the most rows that leave so many of the negatives alone."""

    def objective(at: Counts) -> Floats:
        return np.where(at.fp <= (1 - target) * at.negatives + _DUST, at.tp + at.fp, -np.inf)

    return ThresholdRule(f"Specificity of {target * 100:g}%", objective, SPECIFICITY, fills=True)


def for_capacity(share: float) -> ThresholdRule:
    """Flag as many rows as can be reviewed."""

    def objective(at: Counts) -> Floats:
        flagged = at.tp + at.fp
        return np.where(flagged <= share * (at.positives + at.negatives) + _DUST, flagged, -np.inf)

    return ThresholdRule(f"At most {share * 100:g}% flagged", objective, FLAGGED, fills=True)


def lowest_cost(costs: tuple[float, float]) -> ThresholdRule:
    """Save the most against flagging nothing, given what a false positive and a false negative cost."""
    return ThresholdRule("Lowest cost", lambda at: costs[1] * at.tp - costs[0] * at.fp, by_cost=True)


BEST_F1 = ThresholdRule("Best F1", lambda at: at.tp / (at.tp + at.fp + at.positives).clip(1e-300))


def tune(rule: ThresholdRule, rows: Predictions) -> float | None:
    """Choose a threshold on some rows. None flags nothing."""
    counts = cost_sweep(rows) if rule.by_cost else sweep(rows)
    levels, tp, fp = counts.levels, counts.tp, counts.fp
    if rule.fills:
        levels = np.union1d(levels, counts.negatives.scores)
        tp, fp = counts.positives.flagged(levels), counts.negatives.flagged(levels)
    best = int(rule.choose(Counts(np.append(tp, 0), np.append(fp, 0), counts.positives.total, counts.negatives.total)))
    return None if best == len(levels) else _rounded(float(levels[best]), counts)


def _rounded(level: float, counts: Sweep) -> float:
    """Find a threshold between a score and the next below, with the fewest digits that flag much the same rows."""
    sides = (counts.positives, counts.negatives)
    next_below = np.concatenate([side.scores[: side.scores.searchsorted(level)][-1:] for side in sides])
    middle = (level + float(next_below.max())) / 2 if len(next_below) else level
    shortest_first = [round(middle, decimals_for(middle, digits)) for digits in range(2, 17)]
    candidates = np.array([*shortest_first, level])
    flagged = np.array([side.flagged(candidates) for side in sides])  # Shape (2, candidates).
    exact = flagged[:, -1:]
    sizes = np.array([[side.total] for side in sides])
    tolerance = ROUNDING * np.minimum(exact, sizes - exact).clip(0)
    is_close = (np.abs(flagged - exact) <= tolerance).all(axis=0)
    return float(candidates[is_close.argmax()])


def deal(rows: Predictions, rng: np.random.Generator) -> tuple[Predictions, Codes, Codes]:
    """Deal the rows into parts, keeping groups and copies together. Also number the rounds of copies."""
    ids, repeat = rows.ids, rows.repeat
    if cases := units.groups(rows) or units.originals(rows):
        part = looked_up(_shuffled_parts(cases.size, rng), cases.codes)
    elif rows.count is not None:
        shares = rng.multinomial(rows.count.astype(np.int64), np.full(PARTS, 1 / PARTS))
        source, part = np.nonzero(shares)
        repeat = None if repeat is None else repeat[source]
        rows = rows.take(source)
        context = Context(
            weight=rows.weight,
            unevenness=rows.select(rows.context.unevenness),
            count=shares[source, part].astype(float),
            time=rows.time,
            repeat=repeat,
        )
        rows = rows.replace(context=context, index=None)
    elif ids is not None:
        part = looked_up(_shuffled_parts(len(ids.names), rng), ids.codes)
    else:
        part = _shuffled_parts(len(rows), rng)
    return rows, part, np.zeros(len(rows), np.int8) if repeat is None else repeat.codes


def _shuffled_parts(size: int, rng: np.random.Generator) -> Codes:
    if size > 1_000_000:  # Chance then makes the parts equal enough, and far sooner than a shuffle.
        return rng.integers(PARTS, size=size, dtype=np.int8)
    parts = np.tile(np.arange(PARTS, dtype=np.int8), size // PARTS + 1)[:size]
    rng.shuffle(parts)
    return parts


class CrossFit:
    """Labels each tenth of a repeat with the candidate threshold that does best on the other nine."""

    def __init__(self, dealt: tuple[Predictions, Codes, Codes], candidates: Floats) -> None:
        rows, part, repeat = dealt
        assert rows.score is not None
        self._rows, self._cuts_passed = rows, edges_reached(candidates, rows.score)
        # The weight by class, repeat, part and cuts passed. The spare last place stands for flagging nothing.
        shape = (2, int(repeat.max()) + 1, PARTS, len(candidates) + 2)
        self._tenth = Units(repeat, shape[1]).crossed(Units(part, PARTS))
        place = Units(rows.truth, 2).crossed(self._tenth).crossed(Units(self._cuts_passed, shape[3]))
        self._weight = self._at_stake = totals(place.codes, rows.sample_weight, place.size).reshape(shape)
        if rows.stakes is not None:
            self._at_stake = totals(place.codes, at_stake(rows), place.size).reshape(shape)

    def labelled(self, rule: ThresholdRule) -> Predictions:
        """Give the rows with the labels that a rule leads to."""
        limits = looked_up(self._limits(rule).ravel().astype(self._cuts_passed.dtype), self._tenth.codes)
        return self._rows.replace(pred=(self._cuts_passed > limits).view(np.int8))

    def tallied(self, rule: ThresholdRule) -> Predictions:
        """Give a weighted row for each outcome of those labels, which is enough for values without intervals."""
        is_flagged = np.arange(self._weight.shape[-1]) > self._limits(rule)[..., None]
        weight, stake = (
            np.array([own[truth][is_flagged == pred].sum() for truth in (0, 1) for pred in (0, 1)])
            for own in (self._weight, self._at_stake)
        )
        truth, pred = np.divmod(np.flatnonzero(weight), 2)
        weight, stake, rows = weight[weight > 0], stake[weight > 0], self._rows
        stakes = None if rows.stakes is None else stake / weight
        context = Context(weight=weight)
        return Predictions(
            truth=truth, pred=pred, classes=rows.classes, costs=rows.costs, stakes=stakes, context=context
        )

    def _limits(self, rule: ThresholdRule) -> Codes:
        """Find how many cuts a row may pass without being flagged. Shape (repeats, parts)."""
        in_part = self._at_stake if rule.by_cost else self._weight
        in_others = (in_part.sum(axis=2, keepdims=True) - in_part).clip(0)
        fp, tp = np.cumsum(in_others[..., ::-1], axis=-1)[..., ::-1]
        limits: Codes = rule.choose(Counts(tp[..., 1:], fp[..., 1:], tp[..., :1], fp[..., :1]))
        return limits


def candidates_for(rule: ThresholdRule, rows: Predictions) -> Floats:
    """List the thresholds to try, ascending: positives' scores, and for a rule that fills a limit, those near it."""
    threshold = tune(rule, rows)
    if not rule.fills or threshold is None or rows.score is None:
        return fine_cuts(rows)
    levels = np.unique(rows.score)
    place = int(levels.searchsorted(threshold))
    reach = 50 + 10 * round(min(place, len(levels) - place) ** 0.5)
    near = levels[max(place - reach, 0) : place + reach]
    return np.union1d(fine_cuts(rows), near[:: len(near) // 2000 + 1])

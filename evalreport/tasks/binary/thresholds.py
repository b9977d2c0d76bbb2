"""Operating points. A threshold that was tuned is scored only on rows that had no part in tuning it."""

from collections.abc import Callable, Iterator

import numpy as np
from msgspec.structs import replace

from evalreport.analysis.scoring import EvidenceInputs
from evalreport.analysis.series import numbers, weights
from evalreport.formatting import in_sentence
from evalreport.inference.measure import measure, value_of
from evalreport.metrics.confusion import COST, F1, PRECISION, RECALL
from evalreport.metrics.crosstab import crosstab
from evalreport.metrics.sweep import cost_sweep, sweep
from evalreport.predictions import Predictions
from evalreport.results import Estimate, OperatingPoint, Role, Thresholds
from evalreport.rows import Floats
from evalreport.tasks.binary import rules
from evalreport.tasks.binary.rules import ThresholdRule
from evalreport.tasks.binary.stops import stops
from evalreport.tasks.classification.curves import score_range
from evalreport.tasks.classification.pooling import fine_cuts, pooled

TARGETS = (0.8, 0.9, 0.95)
FEWEST_FLAGGED = 5
SLACK = 0.05
"""How far a rule's precision may fall short out of sample before it counts as not met."""


def _at(rows: Predictions, threshold: float | None) -> Predictions:
    threshold = np.inf if threshold is None else threshold
    rows = pooled(rows, np.array([threshold]))
    assert rows.score is not None
    return rows.replace(pred=(rows.score >= threshold).view(np.int8))


def _point(name: str, threshold: float | None, rows: Predictions, role: Role | None) -> OperatingPoint:
    table = crosstab(rows)
    return OperatingPoint(
        rule=name,
        threshold=threshold,
        flagged=float(table.pred_totals[1] / table.total),
        precision=value_of(rows, PRECISION),
        recall=value_of(rows, RECALL),
        f1=value_of(rows, F1),
        cost=COST.compute(rows).value if COST.applies(rows) else None,
        role=role,
    )


def operating_points(rows: Predictions, inputs: EvidenceInputs) -> tuple[Thresholds | None, list[Estimate]]:
    """Tune each rule on the validation rows, or else by cross-fitting, and measure the recommended one."""
    if rows.score is None or not has_both_classes(rows):
        return None, []
    rows = rows if rows.steering is None else rows.replace(steering=None)  # Other thresholds are tried here.
    validated = inputs.validation is not None and has_both_classes(inputs.validation)
    candidates = fine_cuts(rows)
    rng = np.random.default_rng(inputs.seed)
    cross_fit = None if validated else rules.CrossFit(rules.deal(pooled(rows, candidates), rng), candidates)
    tuned_on = inputs.validation if validated else rows

    def apply(rule: ThresholdRule) -> tuple[float | None, Predictions]:
        threshold = rules.tune(rule, tuned_on)
        return threshold, cross_fit.tallied(rule) if cross_fit else _at(rows, threshold)

    current = None
    if rows.pred is not None:
        name = "Predicted labels" if rows.threshold is None else "Current"
        current = _point(name, rows.threshold, rows, "current")
    best_rule = rules.BEST_F1 if rows.costs is None else rules.lowest_cost(rows.costs)
    threshold = rules.tune(best_rule, tuned_on)
    labelled = cross_fit.labelled(best_rule) if cross_fit else _at(rows, threshold)
    best = _point(best_rule.name, threshold, labelled, "recommended")
    best = best if current is None or _gains(best, current) else replace(best, role="tuned")
    metrics = [metric for metric in inputs.scoring.metrics if metric.reads == "pred"]
    tuned = measure(labelled, metrics, inputs.confidence, variant="tuned", **inputs.selectors)

    others = dict(_other_points(rows, apply))
    points = _merged([*filter(None, [current]), best, *filter(None, others.values())])
    if rows.costs is not None:
        lowest, _ = score_range(sweep(rows))
        points.append(_point("Flag everything", None, _at(rows, lowest), "everything"))
        points.append(_point("Flag nothing", None, _at(rows, None), "nothing"))
    thresholds = replace(
        _along_grid(rows, points, validated),
        unmet=tuple(name for name, point in others.items() if point is None),
        default_is_useless=rows.rule is None and current is not None and _is_useless(current, best),
    )
    return thresholds, tuned


def _other_points(
    rows: Predictions, apply: Callable[[ThresholdRule], tuple[float | None, Predictions]]
) -> Iterator[tuple[str, OperatingPoint | None]]:
    """Yield the usual rules by name, with None for one that cannot be met."""
    needed = dict.fromkeys([rules.BEST_F1] if rows.costs is not None else [], 0.0)
    needed |= {rules.for_recall(target): 0.0 for target in TARGETS}
    needed |= {rules.for_precision(target): target - SLACK for target in TARGETS}
    for rule, precision in needed.items():
        threshold, labelled = apply(rule)
        point = _point(rule.name, threshold, labelled, None)
        is_luck = precision > 0 and point.flagged * rows.n < FEWEST_FLAGGED
        is_met = threshold is not None and (point.precision or 0) >= precision and not is_luck
        yield rule.name, point if is_met else None


def _gains(best: OperatingPoint, current: OperatingPoint) -> bool:
    if best.threshold is not None and best.threshold == current.threshold:
        return False
    if best.cost is not None and current.cost is not None:
        return best.cost < current.cost
    return round(best.f1 or 0, 3) > round(current.f1 or 0, 3)


def _is_useless(current: OperatingPoint, best: OperatingPoint) -> bool:
    """Tell a threshold that flags next to nothing or everything, where another does far better."""
    is_extreme = (current.recall or 0) < 0.2 or current.flagged > 0.98
    has_thresholds = current.threshold is not None and best.threshold is not None
    return has_thresholds and is_extreme and best.role == "recommended" and (best.f1 or 0) > 1.5 * (current.f1 or 0)


def _merged(points: list[OperatingPoint]) -> list[OperatingPoint]:
    """List a threshold once, under all the rules that chose it. Out of sample their counts would differ."""
    kept: list[OperatingPoint] = []
    for point in points:
        same = (place for place, other in enumerate(kept) if other.threshold == point.threshold)
        if point.threshold is None or (place := next(same, None)) is None:
            kept.append(point)
        else:
            kept[place] = replace(kept[place], rule=f"{kept[place].rule}; {in_sentence(point.rule)}")
    return kept


def _along_grid(rows: Predictions, points: list[OperatingPoint], validated: bool) -> Thresholds:
    """Count the flagged rows at the slider's stops, and at the operating points."""
    counts = sweep(rows)
    chosen = [point.threshold for point in points if point.threshold is not None]
    grid = np.unique(np.append(stops(counts, rows.probabilistic and not rows.scale), chosen))
    return Thresholds(
        grid=tuple((grid + 0.0).tolist()),  # Adding zero turns -0 into 0.
        true_positives=weights(counts.positives.flagged(grid)),
        false_positives=weights(counts.negatives.flagged(grid)),
        positives=counts.positives.total,
        negatives=counts.negatives.total,
        points=tuple(points),
        costs=() if rows.stakes is None else numbers(_mean_costs(rows, grid), 8),
        tuned_on="validation" if validated else "cross-fitting",
    )


def has_both_classes(rows: Predictions) -> bool:
    """Tell whether a threshold can be tuned on some rows."""
    return bool(rows.truth.any() and not rows.truth.all())


def _mean_costs(rows: Predictions, grid: Floats) -> Floats:
    priced, counts = cost_sweep(rows), sweep(rows)
    lost = priced.negatives.flagged(grid) + priced.positives.total - priced.positives.flagged(grid)
    return lost / (counts.positives.total + counts.negatives.total)

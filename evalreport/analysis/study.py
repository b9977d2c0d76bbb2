"""Run every analysis in turn. Each step takes the result so far and returns a fuller one."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any

from msgspec.structs import replace

from evalreport import threads
from evalreport.analysis.changes import with_changes
from evalreport.analysis.compare import Pair, pairs_of, subtract
from evalreport.analysis.examples import with_examples
from evalreport.analysis.fairness import with_fairness
from evalreport.analysis.leakage import audit, worst_leaks
from evalreport.analysis.measurements import measure_model
from evalreport.analysis.outline import empty_result
from evalreport.analysis.pairing import common_cases
from evalreport.analysis.plan import SHOWN, Plan
from evalreport.analysis.saved import Saved, adopt
from evalreport.analysis.scoring import EvidenceInputs
from evalreport.analysis.slice_estimates import with_slices
from evalreport.analysis.splits import BySplit, describe_sample, describe_splits, validation_apart
from evalreport.analysis.timeline import over_time
from evalreport.analysis.winners import judge, possible_ranks
from evalreport.inference import differences, gaps, intervals, selection
from evalreport.inference.measure import estimate, scored
from evalreport.metrics.sweep import forget_sorted_scores
from evalreport.results import Estimate, Evidence, Result
from evalreport.rows import Dataset, Rows
from evalreport.settings import Settings

METHODS = intervals.METHODS | differences.METHODS | selection.METHODS | gaps.METHODS
Models = Mapping[str, Rows]


def study(
    dataset: Dataset,
    splits: BySplit,
    plan: Plan,
    settings: Settings,
    saved: Saved | None,
    progress: Callable[[str], None],
) -> Result:
    """Measure everything. Findings, gates and the verdict are left to the checks."""
    result = empty_result(dataset, splits, plan, settings, saved)
    models = splits[result.split]
    result = result.with_estimates(_measurements(splits, plan, progress))
    if saved:
        result = result.with_estimates(adopt(saved, result))
    result = _with_leaderboard(result, splits, plan)
    # A finding that can fail the run must be looked for in every model, not only in those that are shown.
    examined = {
        name: models[name] for name in (result.leaderboard if settings.fail_on else result.shown) if name in models
    }

    def in_depth(result: Result) -> Result:
        validation = _validation(splits, result.split)
        progress("Tracing curves and errors")
        result = _with_evidence(result, examined, models, validation, plan)
        progress("Comparing")
        result = _with_comparisons(result, models, validation, plan, saved)
        progress("Slicing")
        result, slicing = with_slices(result, models, plan, dataset, settings.find_slices)
        result = with_examples(result, models, plan, slicing)
        result = with_changes(result, models, plan, slicing)
        return with_fairness(result, models, plan, dataset, settings.references)

    # Time needs none of those steps, and fills the core that they often leave idle.
    timelines, result = threads.both(partial(over_time, examined, plan, result.split), partial(in_depth, result))
    evidence = {name: replace(own, **timelines.get(name, {})) for name, own in result.evidence.items()}
    result = _with_design(replace(result, evidence=evidence), dataset, splits, plan)
    return _with_glossary(result, plan)


def _measurements(splits: BySplit, plan: Plan, progress: Callable[[str], None]) -> Iterator[Estimate]:
    for split, models in splits.items():
        for name, rows in models.items():
            progress(f"Measuring {name} on the {split} rows" if split else f"Measuring {name}")
            yield from measure_model(rows, plan, model=name, split=split)


def _with_leaderboard(result: Result, splits: BySplit, plan: Plan) -> Result:
    """Order the models, by the validation rows where a test split is there to report on."""
    chosen_on = "validation" if "validation" in splits else result.split
    # A model must not lead by having skipped the hard rows.
    common = common_cases({name: scored(rows) for name, rows in splits[chosen_on].items()})

    def score(name: str) -> Estimate | None:
        if name in common:
            return estimate(common[name], plan.primary, None, model=name)
        return result.find(result.primary, name, split=chosen_on) or result.find(result.primary, name)

    scores = sorted(filter(None, map(score, result.models)), key=plan.primary.info.sort_key)
    leaderboard = tuple(found.model for found in scores)
    shown = [name for name in leaderboard if name != result.baseline][:SHOWN]
    if result.baseline is not None:
        shown.append(result.baseline)
    return replace(result, leaderboard=leaderboard, lead=shown[0], shown=tuple(shown))


def _validation(splits: BySplit, leading: str | None) -> Models:
    """Find the rows that each model may be tuned on: validation rows that are apart from its test rows."""
    if leading == "validation":
        return {}
    given = splits.get("validation", {})
    return {name: rows for name, rows in given.items() if validation_apart(rows, splits[leading][name])}


def _with_evidence(result: Result, names: Iterable[str], models: Models, validation: Models, plan: Plan) -> Result:
    evidence, estimates = {}, []
    for name in names:
        evidence[name], own = _gather(models, name, validation.get(name), plan, model=name, split=result.split)
        estimates += own
        forget_sorted_scores(scored(models[name]))
    return replace(result.with_estimates(estimates), evidence=evidence)


def _gather(
    models: Models, name: str, validation: Rows | None, plan: Plan, **selectors: Any
) -> tuple[Evidence, list[Estimate]]:
    """Gather the task's own evidence."""
    rows = scored(models[name])
    if not rows.n:
        return Evidence(), []
    tune_on = None if validation is None else scored(validation)
    rivals = [rival for other, rival in models.items() if other != name]
    inputs = EvidenceInputs(plan.scoring, plan.confidence, plan.seed, selectors, tune_on, rivals, plan.examples)
    return plan.scoring.evidence(rows, inputs)


def _with_comparisons(result: Result, models: Models, validation: Models, plan: Plan, saved: Saved | None) -> Result:
    if len(result.models) < 2:
        return result
    pairs = pairs_of(result, models)
    result = result.with_estimates(_differences(result, pairs, plan))
    if corrected := _corrected_for_selection(result, models, validation, plan):
        result = result.with_estimates([corrected])
    if plan.scoring.ranks_all and len(models) > 2:
        result = replace(result, possible_ranks=possible_ranks(result, models, plan))
    saved_sample = saved.result.sample if saved else None
    return replace(result, comparisons=tuple(judge(result, pairs, plan, models, saved_sample)))


def _differences(result: Result, pairs: list[Pair], plan: Plan) -> Iterator[Estimate]:
    """Subtract the headline metrics, and any others whose difference a gate is on."""
    requests = [request for request in plan.requests if request.difference and request.column is None]
    overall = [plan.scoring.metric(request.metric) for request in requests if not request.label]
    for gaps_in_one in threads.each(
        lambda metric: subtract(result, pairs, metric), dict.fromkeys([*plan.headline, *overall])
    ):
        yield from gaps_in_one
    per_class = {request.metric for request in requests if request.label}
    for metric in plan.scoring.per_class:
        if metric.name in per_class:
            for label in result.classes:
                yield from subtract(result, pairs, metric, label=label)


def _corrected_for_selection(result: Result, models: Models, validation: Models, plan: Plan) -> Estimate | None:
    """Correct the leading model's score, unless it was picked on other rows than those that score it."""
    candidates = {name: rows for name, rows in models.items() if name != result.baseline}
    if candidates.keys() <= validation.keys() or result.lead not in candidates:
        return None
    return selection.correct_for_selection(
        candidates, plan.primary, plan.confidence, plan.seed, result.lead, split=result.split
    )


def _with_design(result: Result, dataset: Dataset, splits: BySplit, plan: Plan) -> Result:
    """Describe the leading model's sample and splits, and look for leaks in the rows of every candidate."""
    judged = [name for name in splits[result.split] if name != result.baseline or name == result.lead]
    contexts = dict.fromkeys(dataset.models[name].context for name in judged)
    leading = {split: models[result.lead] for split, models in splits.items() if split and result.lead in models}
    leaks = (leak for context in contexts for leak in audit(context))
    return replace(
        result,
        sample=describe_sample(splits[result.split][result.lead], plan.scoring, dataset.entity),
        splits=describe_splits(leading, plan.scoring),
        leaks=worst_leaks(leaks, dataset.group_guessed, plan.examples),
    )


def _with_glossary(result: Result, plan: Plan) -> Result:
    """Explain the metrics and the methods that the estimates use."""
    metrics = {found.metric for found in result.estimates}
    methods = {found.method for found in result.estimates}
    return replace(
        result,
        metrics=tuple(metric.info for metric in plan.scoring.every_metric if metric.name in metrics),
        methods={name: text for name, text in METHODS.items() if name in methods},
    )

"""Each model's weak slices, and the metrics and differences within the slices that are reported."""

from collections.abc import Mapping
from functools import partial
from itertools import chain

from msgspec.structs import replace

from evalreport.analysis.compare import pairs_of, subtract
from evalreport.analysis.parts import by_table, same_part
from evalreport.analysis.plan import Plan
from evalreport.analysis.slices import Slicing, Where, slice_up, without_truth
from evalreport.inference.measure import measure
from evalreport.inference.multiplicity import ALPHA
from evalreport.results import Estimate, Result
from evalreport.rows import Codes, Dataset, Rows
from evalreport.threads import each


def with_slices(
    result: Result, models: Mapping[str, Rows], plan: Plan, dataset: Dataset, find: bool
) -> tuple[Result, Slicing]:
    """Find each candidate's weak slices, and measure the models on those of the leading one."""
    rivals = [name for name in result.evidence if name not in (result.lead, result.baseline)]
    levels = {result.lead: ALPHA} | {name: ALPHA / (len(rivals) + 1) for name in rivals}
    slicings = {name: slice_up(models[name], plan, dataset.slices, find, alpha) for name, alpha in levels.items()}
    evidence = dict(result.evidence)
    for name, slicing in slicings.items():
        weak = tuple(replace(shortfall, model=name, split=result.split) for shortfall in slicing.weak)
        evidence[name] = replace(evidence[name], weak_slices=weak)
    leading = slicings[result.lead]
    slices = (*leading.slices, *without_truth(leading.slices, dataset.unlabelled, plan))
    result = replace(
        result, evidence=evidence, slices=slices, slices_named=leading.named, slices_searched=leading.searched
    )
    if slices:
        result = replace(result, slice_metrics=tuple(metric.name for metric in plan.by_slice))
    return _with_estimates(result, models, plan, leading), leading


def _with_estimates(result: Result, models: Mapping[str, Rows], plan: Plan, slicing: Slicing) -> Result:
    requests = [request for request in plan.requests if request.column is not None]
    gated_columns = dict.fromkeys(str(request.column) for request in requests)
    wanted = [request.metric for request in requests] + [shortfall.metric for shortfall in slicing.weak]
    metrics = dict.fromkeys([*plan.headline, *plan.by_slice, *map(plan.scoring.metric, wanted)])
    compared = dict.fromkeys(plan.scoring.metric(request.metric) for request in requests if request.difference)

    estimates: dict[str, list[Estimate]] = {name: [] for name in models if requests or name in result.shown}
    models_by_slice: dict[tuple[tuple[str, str], ...], dict[str, Rows]] = {}

    def measured(
        table: Mapping[str, Rows], member: tuple[Where, Codes]
    ) -> list[tuple[str, Where, Rows | None, list[Estimate]]]:
        where, positions = member
        found = []
        for name, part in same_part(table, positions, paired=bool(compared)):
            own = measure(part, metrics, plan.confidence, model=name, split=result.split, slice=where)
            found.append((name, where, part if compared else None, own))
        return found

    for table in by_table({name: models[name] for name in estimates}):
        members = slicing.parts(next(iter(table.values())), gated_columns)
        for name, where, part, own in chain.from_iterable(each(partial(measured, table), members)):
            estimates[name] += own
            if part is not None:
                models_by_slice.setdefault(tuple(where.items()), {})[name] = part
    result = result.with_estimates(chain.from_iterable(estimates.values()))

    gaps: list[Estimate] = []
    for conditions, parts in models_by_slice.items():
        pairs = pairs_of(result, parts)
        for metric in compared:
            gaps += subtract(result, pairs, metric, slice=dict(conditions))
    return result.with_estimates(gaps)

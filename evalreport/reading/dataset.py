"""The second half of reading: settle what the values mean, and build each model's rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from evalreport.errors import InputError, listing, quote
from evalreport.formatting import plural, series, shorten
from evalreport.reading.account import count_rows, list_choices, without_truth
from evalreport.reading.columns.classes import labels_in
from evalreport.reading.columns.dates import evident_date
from evalreport.reading.columns.draft import Draft, Model, apply_rules
from evalreport.reading.columns.rules import CLASS_RULES, TARGET_RULES
from evalreport.reading.columns.spec import GIVEN, ColumnSpec, Decision, Target
from evalreport.reading.inputs import describe_files
from evalreport.reading.models import NOT_AMOUNTS, split_models
from evalreport.reading.opening import Opened, Readers
from evalreport.reading.reader import Reader
from evalreport.reading.slices import searchable
from evalreport.reading.sources.views import keep_rows
from evalreport.reading.splits import require_split
from evalreport.reading.values.labels import read_labels, rows_of
from evalreport.reading.values.numbers import read_numbers
from evalreport.results import Choice
from evalreport.rows import Array, Dataset, Rows
from evalreport.settings import OPTIONS, Settings, flag_of


@dataclass(frozen=True, eq=False)
class Settled:
    """Tables whose specs are complete. From here on nothing is guessed."""

    opened: Opened
    reader: Reader
    whole: Sequence[Draft]
    kept: Sequence[Array]
    """Marks the rows of each whole table that have a truth."""
    drafts: Sequence[Draft]
    """Of those rows."""

    def read(self, model: Model, spec: ColumnSpec) -> tuple[Rows, Array | None, str | None]:
        """Give a model's rows, mark those that answered, and say what stands in for missing answers, if anything."""
        settings, forfeit = self.opened.settings, self.reader.forfeit
        rows, answered = self.reader.build(model, spec, settings)
        if forfeit and settings.missing == "wrong" and (missing := rows.missing()) is not None and missing.any():
            rows, how = forfeit(rows)
            return rows, None, how
        return rows, answered, None


def settle(opened: Opened, readers: Readers) -> Settled:
    """Decide what the values mean, or raise an `InputError` that names the way out."""
    settings = opened.settings
    whole = apply_rules(TARGET_RULES, opened.drafts)
    if settings.test_split:
        require_split(_split_cells(whole), settings.test_split)
    kept = [has_truth(draft, readers) for draft in whole]
    drafts = [replace(draft, table=keep_rows(draft.table, keep)) for draft, keep in zip(whole, kept, strict=True)]
    class_rules = () if drafts[0].spec.target == Target.OTHER else CLASS_RULES  # Such a task finds any classes itself.
    drafts = apply_rules([("time", evident_date), *class_rules], drafts)
    drafts = apply_rules([("task", lambda draft: _task_for(draft.spec, readers))], drafts)
    reader = readers[drafts[0].spec.task]
    _refuse_idle_options(drafts[0].spec.task, settings, readers)
    if settings.missing == "wrong" and reader.forfeit is None:
        raise _no_wrong_answer(drafts[0].spec.task)
    drafts = [
        replace(draft, models=split_models(draft, context, reader.ids_repeat))
        for draft, context in zip(drafts, reader.contexts(drafts), strict=True)
    ]
    return Settled(opened, reader, whole, kept, apply_rules(reader.value_rules, drafts))


def build_dataset(settled: Settled) -> Dataset:
    """Read each model's validated rows."""
    opened, whole, kept, drafts = settled.opened, settled.whole, settled.kept, settled.drafts
    settings, baseline = opened.settings, opened.baseline
    models: dict[str, Rows] = {}
    forfeits: list[Choice] = []
    used = [np.zeros(len(draft.table), bool) for draft in drafts]
    for draft, own_names, own_used in zip(drafts, opened.names, used, strict=True):
        for model in draft.models:
            rows, answered, how = settled.read(model, draft.spec)
            if how:
                forfeits.append(Choice(subject="No prediction", value=how, reason=GIVEN, flag="--missing"))
            models[own_names[model.name]] = rows
            _refuse_zero_weight(draft, model, answered)
            places = slice(None) if model.rows is None else model.rows
            own_used[places] |= True if answered is None else answered
    if baseline is not None and baseline not in models:
        raise InputError(f"No row of the baseline {quote(baseline)} has a truth. Check --baseline.")
    spec, gaps = drafts[0].spec, list(map(without_truth, whole, kept))
    return Dataset(
        task=spec.task,
        models=models,
        unit=settled.reader.unit,
        entity=spec.entity,
        group_guessed=not settings.group,
        baseline=baseline,
        positive=spec.positive,
        positive_guessed=spec.positive is not None and spec.decisions["positive", ""].arbitrary,
        slices=tuple(dict.fromkeys(settings.slices)),
        unused_columns=max(len(searchable(draft)) for draft in drafts),
        lost_split=next((split for split, _ in gaps if split), None),
        unlabelled=next((slices for _, slices in gaps if slices), {}),
        rows=count_rows(whole, kept, used),
        choices=(*list_choices(drafts), *dict.fromkeys(forfeits)),
        files=describe_files(opened.inputs),
    )


def _split_cells(drafts: Sequence[Draft]) -> list[str]:
    columns = (read_labels(draft.table, draft.spec.roles["split"]) for draft in drafts if "split" in draft.spec.roles)
    return list(dict.fromkeys(cell for column in columns for cell in column.names if cell))


def _task_for(spec: ColumnSpec, readers: Readers) -> Decision:
    """Take the first task that reads what the truth was found to hold."""
    target, reason, classes = spec.target, spec.decisions["target", ""].reason, spec.classes.names
    if target == Target.CLASSES:
        target = Target.TWO_CLASSES if len(classes) == 2 else Target.MANY_CLASSES
        reason = f"{plural(len(classes), 'class', 'classes')}: {series(shorten(name, 30) for name in classes)}"
    return Decision(next(name for name, reader in readers.items() if reader.target == target), reason)


def has_truth(draft: Draft, readers: Readers) -> Array:
    """Mark the rows that have a truth."""
    table, spec = draft.table, draft.spec
    if spec.task and (own_way := readers[spec.task].has_truth):
        return own_way(draft)
    if spec.target == Target.OTHER:
        return np.ones(len(table), bool)
    if spec.target == Target.AMOUNTS:
        keep = ~np.isnan(read_numbers(table, spec.truth, draft.settings.na_value, NOT_AMOUNTS))
    else:
        keep = ~rows_of(labels_in(table, spec.truth), spec.missing)
    if not keep.any():
        raise InputError(f"In {table.name}, no row has a truth in {quote(spec.truth)}. Check --y-true.")
    return keep


def _refuse_idle_options(task: str, settings: Settings, readers: Readers) -> None:
    """Refuse options that would silently do nothing."""
    for option in dict.fromkeys(option for reader in readers.values() for option in reader.options):
        takers = [name for name, reader in readers.items() if option in reader.options]
        if task not in takers and getattr(settings, option) != OPTIONS[option].default:
            raise InputError(
                f"{flag_of(option)} applies to {series(takers)} tasks, and this one is {task}. "
                "Remove it, or change the task with --task."
            )


def _no_wrong_answer(task: str) -> InputError:
    return InputError(
        f"The task is {task}, in which no one answer is the wrong one, so --missing wrong has no meaning. "
        "Remove it, and limit the missing rows with --gate 'missing_rate<=0.01'."
    )


def _refuse_zero_weight(draft: Draft, model: Model, answered: Array | None) -> None:
    roles = [role for role in ("weight", "count") if role in draft.spec.roles]
    weighs = np.logical_and.reduce([getattr(model.context, role) > 0 for role in roles])
    if roles and not np.any(weighs, where=True if answered is None else answered):
        columns = listing(draft.spec.roles[role] for role in roles)
        raise InputError(f"In {draft.table.name}, every row in use counts for zero. Check {columns}.")

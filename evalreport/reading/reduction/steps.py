"""From a large lazy table to a `Dataset`, in order."""

from dataclasses import replace
from functools import partial
from importlib import import_module

import numpy as np

from evalreport.errors import InputError, quote
from evalreport.reading.columns.dates import evident_date
from evalreport.reading.columns.draft import Draft, apply_rules
from evalreport.reading.columns.rules import TARGET_RULES
from evalreport.reading.columns.spec import Decision, Target
from evalreport.reading.dataset import build_dataset, has_truth, settle
from evalreport.reading.models import split_models
from evalreport.reading.opening import Opened, Readers
from evalreport.reading.reader import Reader
from evalreport.reading.reduction import id_ends
from evalreport.reading.reduction.audit import audit
from evalreport.reading.reduction.balance import first_counts
from evalreport.reading.reduction.census import take_census
from evalreport.reading.reduction.copies import ask_if_stacked
from evalreport.reading.reduction.counted import lay_out
from evalreport.reading.reduction.design import find_design, with_truth
from evalreport.reading.reduction.fields import Fields
from evalreport.reading.reduction.grid import choose_grid
from evalreport.reading.reduction.groups import with_group
from evalreport.reading.reduction.needs import Needs
from evalreport.reading.reduction.notes import describe
from evalreport.reading.reduction.queries import cells_of, example_rows
from evalreport.reading.reduction.sample import Find, draw_sample
from evalreport.reading.reduction.tallies import Tallier
from evalreport.reading.reduction.time_steps import ways_to_cut
from evalreport.reading.sources.lazy import LazyTable, without_places
from evalreport.reading.sources.views import keep_rows
from evalreport.reading.values.numbers import kind_of
from evalreport.rows import Array, Context, Dataset, Reduced, Rows
from evalreport.settings import Settings

_OF_TARGET = [rule for rule in TARGET_RULES if rule[0] == "target"]
_ONE_TABLE = "Make each model a column of one table."


def reduce(lazy: LazyTable, settings: Settings, readers: Readers, find: Find) -> Dataset:
    """Read a large table through its counted rows."""
    sample = draw_sample(lazy, settings, lambda table, rules: find(without_places(table), rules))
    reader = _reader_for(lazy, sample.opened, readers)
    sample = with_group(lazy, sample)
    fields, needs, known = _needs(lazy, sample.opened.drafts[0], reader, readers)
    ask_if_stacked(fields)
    design = find_design(fields, known)
    is_known = with_truth(fields, fields.draft.table, known)
    census_of = partial(take_census, fields, design, sample, is_known)
    census = census_of()
    cuts = ways_to_cut(fields, design, census, known)
    grid = choose_grid(fields, needs, design, cuts, census.all_groups, sample.rate)
    grid, cells = cells_of(fields, needs, design, grid)
    shown, ids = _shown(fields, needs), id_ends.outer_ids(fields, design, is_known)
    examples = example_rows(fields, needs, design, grid, cells, list(shown.values()), ids)
    counts = first_counts(fields, needs, design, grid, cells)
    counted = lay_out(fields, design, grid, cells, counts, examples, shown)
    notes = tuple(describe(fields, needs, census, grid, len(cells)))
    del cells

    _refuse_stacked(lazy, counted.draft)
    _ask_if_amounts(fields.draft, counted.draft)
    settled = settle(replace(sample.opened, drafts=[counted.draft]), readers)
    dataset = build_dataset(settled)
    context = counted.completed(next(iter(dataset.models.values())).context)
    if not census.is_sifted and any(_has_unused(rows.replace(context=context)) for rows in dataset.models.values()):
        census = census_of(sift=True)
    reduced = Reduced(
        groups=census.groups,
        blocks=grid.blocks,
        ids_ends=id_ends.digest(fields, design, ids, examples) if ids else None,
        has_ids="id" in fields.draft.spec.roles,
        leaks=tuple(audit(fields, design, counted, context, sample.unrepeated)),
    )
    context = replace(context, reduced=reduced)
    models = {name: rows.replace(context=context) for name, rows in dataset.models.items()}
    return replace(
        dataset,
        models=needs.finish(models, Tallier(fields, design, grid, counted, settled, context)),
        rows=dataset.rows.counted or dataset.rows,
        unused_columns=0,
        choices=(*dataset.choices, *notes),
        period=grid.steps.period if grid.steps else None,
    )


def _reader_for(lazy: LazyTable, opened: Opened, readers: Readers) -> Reader:
    """Take the kind of task from the sample. The classes and scales are read from the reduced table."""
    draft, *others = opened.drafts
    if others:
        raise lazy.refusal("they cannot be paired with those of another file", _ONE_TABLE)
    _refuse_stacked(lazy, draft)
    spec = apply_rules(_OF_TARGET, [draft])[0].spec
    task = spec.task or next(name for name, own in readers.items() if own.target in spec.target)
    if readers[task].reduction is None:
        raise lazy.refusal(f"the task {task} is not possible", "Evaluate a part of it.")
    return readers[task]


def _needs(lazy: LazyTable, draft: Draft, reader: Reader, readers: Readers) -> tuple[Fields, Needs, Array]:
    """Ask the task what to keep, and mark the sample's rows that have a truth."""
    assert reader.reduction is not None
    (draft,) = apply_rules(_OF_TARGET, [draft])
    (known,) = apply_rules(TARGET_RULES, [draft])
    is_known = has_truth(known, readers)
    known = replace(known, table=keep_rows(known.table, is_known))
    draft = draft.settle("time", evident_date(known) or Decision(None))
    split_models(known, reader.contexts([known])[0], reader.ids_repeat)  # Refuses ids that come twice.
    fields = Fields(lazy, replace(draft, models=split_models(draft, Context(), True)))
    return fields, import_module(reader.reduction).needs(fields), is_known


def _has_unused(rows: Rows) -> bool:
    return rows.answered is not None or not np.asarray(rows.sample_weight).all()


def _refuse_stacked(lazy: LazyTable, draft: Draft) -> None:
    if (name := draft.spec.roles.get("model")) and draft.table.count_distinct(name) > 1:
        way_out = f"{_ONE_TABLE} If they are no models, give --model ''."
        raise lazy.refusal(f"models in the rows of {quote(name)} cannot be paired", way_out)


def _shown(fields: Fields, needs: Needs) -> dict[str, str]:
    """Add the fields that only example rows have: the id, and the columns of --show."""
    settings, table = fields.draft.settings, fields.draft.table
    titles = [table.require(name) for name in settings.show]
    titles += filter(None, [fields.draft.spec.roles.get("id")] if needs.names_rows and settings.examples else [])
    return {title: fields.for_show(title) for title in titles}


def _ask_if_amounts(sampled: Draft, whole: Draft) -> None:
    """Ask where a sample's whole numbers were taken for classes, and the table also holds fractions, or many more."""
    spec = sampled.spec
    if spec.target not in Target.CLASSES or sampled.settings.task:
        return
    ways_out = "give --task regression or --task multiclass."
    for title in filter(None, (spec.truth, *(model.label for model in spec.models))):
        if kind_of(whole.table, title) == "fraction" and kind_of(sampled.table, title) == "whole":
            problem = f"{quote(title)} holds whole numbers and a few fractions"
            raise InputError(f"In {whole.table.name}, {problem}. Correct those, or {ways_out}")
    decisions = {subject: decision for subject, decision in whole.spec.decisions.items() if subject != ("target", "")}
    (anew,) = apply_rules(_OF_TARGET, [replace(whole, spec=replace(whole.spec, decisions=decisions))])
    if anew.spec.target not in Target.CLASSES:
        problem = f"{quote(spec.truth)} holds a few common whole numbers and many rare ones"
        raise InputError(f"In {whole.table.name}, {problem}. To say what they are, {ways_out}")

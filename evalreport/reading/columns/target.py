"""Rules that tell classes from amounts and clusters."""

import re

from evalreport.errors import InputError, listing, quote
from evalreport.formatting import percent, series
from evalreport.reading.columns.classes import labels_in
from evalreport.reading.columns.draft import Draft
from evalreport.reading.columns.spec import Decision, ModelColumns, Target
from evalreport.reading.columns.vocabulary import TASK_COLUMN
from evalreport.reading.columns.whole_numbers import (
    classes_or_amounts,
    right_once_renumbered,
    rows_written_out,
    whole_pairs,
)
from evalreport.reading.sources.notation import natural, words
from evalreport.reading.values.labels import conventional_pair, key, read_labels, recode
from evalreport.reading.values.lists import holds_lists
from evalreport.reading.values.numbers import kind_of, starts_with_shares
from evalreport.results import Choice
from evalreport.rows import Array

_MOST_WHOLE_CLASSES = 20
_CLUSTERS = re.compile(r"\b(clusters?|k ?(means|medoids|modes)|h?dbscan|agglomerative|leiden|louvain)\b")
_STATED = {
    "classification": Decision(Target.CLASSES),
    "regression": Decision(Target.AMOUNTS, f"as the column {TASK_COLUMN} says"),
    "clustering": Decision(Target.CLUSTERS, f"as the column {TASK_COLUMN} says"),
}


def as_a_column_states(draft: Draft) -> Decision | None:
    """Take the word in the column evalreport_task."""
    if TASK_COLUMN not in draft.table.header:
        return None
    tables = [peer.table for peer in draft.peers if TASK_COLUMN in peer.table.header]
    stated = {word for table in tables for word in read_labels(table, TASK_COLUMN).names if word}
    if len(stated) > 1 or not stated <= _STATED.keys():
        raise InputError(
            f"The column {quote(TASK_COLUMN)} holds {listing(sorted(stated))}, but takes just one of "
            f"{listing(_STATED)}. Correct it, or give --task."
        )
    return _STATED[stated.pop()] if stated else None


def clusters_by_name(draft: Draft) -> Decision | None:
    """Take clusters where every prediction is called so."""
    labels = (label for peer in draft.peers for label in _labels(peer))
    if _labels(draft) and all(map(names_clusters, labels)):
        return Decision(Target.CLUSTERS, "the predictions are named clusters")
    return None


def clusters_of_an_algorithm(draft: Draft) -> Decision | None:
    """Where no name is usual for predictions, take the columns that are named after ways to cluster."""
    names = [name for name in draft.free if names_clusters(name) and kind_of(draft.table, name) != "fraction"]
    models = tuple(ModelColumns(name=name if len(names) > 1 else "", label=name) for name in names)
    note = Choice(subject="Prediction", value=series(names), reason="named after a way to cluster", flag="--y-pred")
    return Decision(models, notes=(note,)) if models else None


def names_clusters(name: str) -> bool:
    """Tell whether a name says that its column holds clusters."""
    return bool(_CLUSTERS.search(" ".join(words(name))))


def classes_by_scores(draft: Draft) -> Decision | None:
    """Take classes where they are given, or a row has several scores."""
    scores = [model.scores for model in draft.spec.models if model.scores]
    several = any(len(names) > 1 or holds_lists(draft.table, names[0]) for names in scores)
    return Decision(Target.CLASSES) if several or draft.settings.classes else None


def classes_by_text(draft: Draft) -> Decision | None:
    """Take classes where the truth is text."""
    return Decision(Target.CLASSES) if kind_of(draft.table, draft.spec.truth) == "text" else None


def amounts_by_truth(draft: Draft) -> Decision | None:
    """Take amounts where the truth has fractions, unless it has few values and stands beside only a score."""
    table, truth = draft.table, draft.spec.truth
    if kind_of(table, truth) == "fraction" and (_labels(draft) or len(set(table.head(truth))) > _MOST_WHOLE_CLASSES):
        return Decision(Target.AMOUNTS, "the truth has fractions")
    return None


def ask_if_stray_class(draft: Draft) -> None:
    """Ask about shares beside a few whole numbers. One mistyped label must not make a regression of them."""
    table, truth = draft.table, draft.spec.truth
    for label in _labels(draft, "fraction")[:1]:
        if starts_with_shares(table, label) and table.count_distinct(truth) <= 5:
            raise InputError(
                f"In {table.name}, {quote(label)} looks like the probability of one class of two, but {quote(truth)} "
                f"holds {listing(sorted(set(read_labels(table, truth).names) - {''}))}. Correct the truth, mark a "
                "value as missing with --na-value, or give --task regression."
            )


def amounts_by_predictions(draft: Draft) -> Decision | None:
    """Take amounts where the predictions have fractions."""
    return Decision(Target.AMOUNTS, "the predictions have fractions") if _labels(draft, "fraction") else None


def ask_if_numbered_twice(draft: Draft) -> None:
    """Ask about 0/1 against -1/1, and about classes counted from 0 against classes counted from 1."""
    for label in _labels(draft, "whole"):
        true, predicted = _few_labels(draft, draft.spec.truth), _few_labels(draft, label)
        counted = [{str(number + start) for number in range(len(true))} for start in (0, 1)]
        both_usual = (true in counted and predicted in counted) or all(map(conventional_pair, (true, predicted)))
        if len(true) == len(predicted) > 1 and true != predicted and both_usual:
            raise InputError(
                f"In {draft.table.name}, the classes seem to be numbered in two ways: {quote(draft.spec.truth)} holds "
                f"{listing(sorted(true, key=natural), 6)}, and {quote(label)} holds "
                f"{listing(sorted(predicted, key=natural), 6)}. Number them alike, or give --task "
                "multiclass, --task clustering or --task regression to take them as they are."
            )


def by_hits_and_misses(draft: Draft) -> Decision | None:
    """Pass a few whole numbers that the predictions are drawn from. Judge many by how they are missed, or ask."""
    table, truth = draft.table, draft.spec.truth
    found = set()
    for label in _labels(draft, "whole"):
        true, predicted = _few_labels(draft, truth), _few_labels(draft, label)
        shared, sizes = len(true & predicted), (table.count_distinct(truth), table.count_distinct(label))
        few = max(sizes) <= 5 * _MOST_WHOLE_CLASSES and len(true) <= _MOST_WHOLE_CLASSES + 1
        # A short file has few values whatever they are. Classes would recur, or be counted from 0 or 1.
        scattered = len(true) > max(10, len(table) / 2) and not true & {"0", "1"}
        if few and not scattered and not len(predicted) > 2 * shared > 0:
            continue
        pairs = whole_pairs(draft, label) if sizes[0] > _MOST_WHOLE_CLASSES + 1 else None
        found.add(classes_or_amounts(*pairs) if pairs else None)
        if None in found or len(found) > 1:
            raise InputError(
                f"In {table.name}, {quote(truth)} and {quote(label)} hold whole numbers ({sizes[0]:,} and "
                f"{sizes[1]:,} different ones), which could be amounts, classes or clusters. Give --task regression, "
                "--task multiclass or --task clustering; or --y-score, if the predictions only rank."
            )
    return Decision(Target.AMOUNTS, "the predictions come near many whole numbers") if Target.AMOUNTS in found else None


def ask_if_renumbered(draft: Draft) -> None:
    """Ask about numbered predictions that are far better once renumbered, as clusters are."""
    is_stated = draft.settings.task or TASK_COLUMN in draft.table.header
    if is_stated or draft.spec.target not in Target.CLASSES:
        return
    table, classes, rows = draft.table, draft.spec.classes, rows_written_out(draft)

    def codes(name: str) -> Array:
        column = labels_in(table, name, classes.exact)
        return recode(column, (classes.codes.get(label, -1) for label in column.names))[rows]

    for label in (model.label for model in draft.spec.models if model.label and not model.scores):
        is_coded = "whole" in (kind_of(table, label), kind_of(table, draft.spec.truth))
        if is_coded and (shares := right_once_renumbered(codes(draft.spec.truth), codes(label))):
            task = "binary" if len(classes.names) == 2 else "multiclass"
            order = " Check the order of --classes." if draft.settings.classes else ""
            raise InputError(
                f"In {table.name}, {quote(label)} matches {quote(draft.spec.truth)} in {percent(shares[0])} of the "
                f"rows, but would in about {percent(shares[1])} if it were renumbered.{order} If these are clusters, "
                f"give --task clustering. To score them as they are, give --task {task}."
            )


def classes_otherwise(_: Draft) -> Decision:
    """Take classes."""
    return Decision(Target.CLASSES)


def _labels(draft: Draft, kind: str = "") -> list[str]:
    """List the columns of predicted labels, or those of one kind."""
    labels = [model.label for model in draft.spec.models if model.label]
    return [label for label in labels if not kind or kind_of(draft.table, label) == kind]


def _few_labels(draft: Draft, name: str) -> set[str]:
    few = draft.table.count_distinct(name) <= 5 * _MOST_WHOLE_CLASSES
    return set(map(key, read_labels(draft.table, name).names)) - {""} if few else set()

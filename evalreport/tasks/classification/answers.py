"""Read a classifier's labels and scores, with the rules for which scores serve and which class each is about."""

import re
from collections.abc import Sequence

import numpy as np

from evalreport.errors import InputError, listing, quote
from evalreport.formatting import series
from evalreport.predictions import Predictions
from evalreport.reading.columns.classes import classes_of_scores, labels_in
from evalreport.reading.columns.draft import ColumnRule, Draft, Model
from evalreport.reading.columns.flags import given_classes
from evalreport.reading.columns.spec import Classes, ColumnSpec, Decision, ModelColumns
from evalreport.reading.models import mark_unanswered, shared_codes
from evalreport.reading.sources.arrow import first
from evalreport.reading.sources.notation import PLAIN_NUMBER
from evalreport.reading.sources.table import Table, remembered
from evalreport.reading.values.labels import counts_of, rows_of
from evalreport.reading.values.lists import holds_lists, read_lists
from evalreport.reading.values.numbers import kind_of, read_numbers
from evalreport.results import Choice
from evalreport.rows import Array, Codes, Floats
from evalreport.settings import Settings


def spare_where_usual_is_empty(draft: Draft) -> Decision | None:
    """Give a stacked model without the usual scores a spare. One that is filled beside them is a feature."""
    model, usual = draft.model, draft.model.columns
    if model.rows is None or not usual.spares or (filled := _is_filled(draft, usual))[model.rows].any():
        return None
    for spare in usual.spares:
        own = _is_filled(draft, spare)
        if own[model.rows].any() and not (own & filled).any():
            reason = f"{model.name} has no other scores"
            note = Choice(subject="Score", value=series(spare.scores), reason=reason, flag="--y-score")
            return Decision(ModelColumns(label=usual.label, scores=spare.scores, classes=spare.classes), notes=(note,))
    return None


def usual_columns(draft: Draft) -> Decision:
    """Keep the columns that were found."""
    return Decision(draft.model.columns)


def order_by_names(draft: Draft) -> Decision | None:
    """Take the classes that the scores are named after. A single score needs none."""
    columns = draft.spec.columns[draft.model.name]
    named = classes_of_scores(draft, columns)
    if named or not columns.scores or _read_scores(draft.table, columns.scores, draft.settings.na_value).ndim == 1:
        return Decision(named)
    return None


def order_as_given(draft: Draft) -> Decision | None:
    """Take nameless scores in the order of --classes."""
    return Decision(tuple(given_classes(draft.settings))) if given_classes(draft.settings) else None


def order_sorted(draft: Draft) -> Decision:
    """Take nameless scores in scikit-learn's order if their count fits and the predicted labels agree, or else ask."""
    order = _sorted_order(
        draft.table, draft.spec.columns[draft.model.name], draft.spec.classes, draft.settings.na_value
    )
    reason = "the scores are not named after the classes"
    return Decision(order, notes=(Choice(subject="Class order", value="sorted", reason=reason, flag="--classes"),))


SCORE_RULES: tuple[ColumnRule, ...] = (
    ("columns", spare_where_usual_is_empty),
    ("columns", usual_columns),
    ("class_order", order_by_names),
    ("class_order", order_as_given),
    ("class_order", order_sorted),
)


def none_without_score(draft: Draft) -> Decision | None:
    """Decide that there is none, for a model that gives only labels."""
    return Decision(None) if answers_of(draft).score is None else None


def read_answers(model: Model, spec: ColumnSpec, settings: Settings) -> Predictions:
    """Read a model's labels and its scores as they stand: one for a row, or a matrix in the order of the classes."""
    columns, order = spec.columns[model.name], spec.class_order[model.name]
    return _read_answers(model, spec.truth, columns, order, spec.classes, settings.na_value)


def answers_of(draft: Draft) -> Predictions:
    """Read the answers of the model that a rule is asked about."""
    return read_answers(draft.model, draft.spec, draft.settings)


def known_scores(rows: Predictions) -> Floats:
    """Give the scores of the rows that were answered."""
    assert rows.score is not None
    return rows.score if rows.answered is None else rows.score[rows.answered]


def too_many_classes(draft: Draft, problem: str) -> InputError:
    """Build the error for more classes than two. It points at the rarest, which is often a slip."""
    classes = draft.spec.classes
    places: dict[str, tuple[int, str]] = {}
    for name in filter(None, (draft.spec.truth, draft.models[0].columns.label)):
        for label, count in counts_of(labels_in(draft.table, name, classes.exact)).items():
            places.setdefault(label, (count, name))
    rarest = min((label for label in places if label in classes.codes), key=lambda label: places[label][0])
    name = places[rarest][1]
    amounts = "" if kind_of(draft.table, name) == "text" else " If these are amounts, give --task regression."
    return draft.table.fault(
        first(rows_of(labels_in(draft.table, name, classes.exact), {rarest})),
        name,
        f"{quote(rarest)} is one of {len(classes.names):,} classes ({listing(classes.names, 6)}), but "
        f"{problem}. Correct the label or mark it as missing with --na-value; for more than two classes, "
        f"give predicted labels with --y-pred or a column for each class with --proba.{amounts}",
    )


@remembered
def _read_answers(
    model: Model, truth: str, columns: ModelColumns, order: Sequence[str], classes: Classes, missing: Sequence[str]
) -> Predictions:
    table = model.table
    rows = Predictions(
        truth=model.select(shared_codes(table, truth, classes)),
        pred=model.select(shared_codes(table, columns.label, classes)) if columns.label else None,
        score=model.select(_in_class_order(table, columns.scores, order, classes, missing)) if columns.scores else None,
        classes=classes.names,
    )
    return mark_unanswered(model, columns, rows)


@remembered
def _read_scores(table: Table, names: Sequence[str], missing: Sequence[str]) -> Floats:
    """Read one score for each row, or a column-major matrix. NaN is missing."""
    if len(names) == 1 and holds_lists(table, names[0]):
        matrix = read_lists(table, names[0])
        return matrix[:, 0] if matrix.shape[1] == 1 else matrix
    if len(names) == 1:
        return read_numbers(table, names[0], missing)
    matrix = np.empty((len(table), len(names)), order="F")
    for position, name in enumerate(names):
        matrix[:, position] = read_numbers(table, name, missing)
    return matrix


@remembered
def _in_class_order(
    table: Table, names: Sequence[str], order: Sequence[str], classes: Classes, missing: Sequence[str]
) -> Floats:
    if len(names) == 1 and _read_scores(table, names, missing).ndim == 1:
        return _read_scores(table, names, missing)
    width = len(names) if len(names) > 1 else _read_scores(table, names, missing).shape[1]
    codes, where = [classes.codes[label] for label in order], f"In {table.name}, {listing(names, 3)}"
    if not len(codes) == len(set(codes)) == width:
        raise InputError(
            f"{where}: there are {width:,} scores in a row, for {len(set(codes)):,} classes. Check --classes."
        )
    if lacking := sorted(set(range(len(classes.names))) - set(codes)):
        raise InputError(
            f"{where}: there is no score for the class {listing(classes.names[code] for code in lacking)}. "
            "Correct the label, add its column, or give the class of each column, in order, with --classes."
        )
    if len(names) > 1:
        return _read_scores(table, tuple(names[position] for position in np.argsort(codes)), missing)
    matrix = _read_scores(table, names, missing)
    return matrix if codes == sorted(codes) else matrix.T[np.argsort(codes)].T


@remembered
def _sorted_order(table: Table, columns: ModelColumns, classes: Classes, missing: Sequence[str]) -> tuple[str, ...]:
    numeric = all(re.fullmatch(PLAIN_NUMBER, name) for name in classes.names)
    order = sorted(classes.names, key=float) if numeric else sorted(classes.names)
    scores, codes = _read_scores(table, columns.scores, missing), np.array([classes.codes[name] for name in order])
    if not columns.label and len(columns.scores) > 1:
        problem = "are not named after the classes"
    elif scores.shape[1] != len(order):
        problem = f"come {scores.shape[1]:,} to a row, for {len(order):,} classes"
    elif columns.label and not _agree(scores, shared_codes(table, columns.label, classes), codes):
        problem = "contradict the predicted labels when taken in sorted class order"
    else:
        return tuple(order)
    raise InputError(
        f"In {table.name}, the scores in {listing(columns.scores, 3)} {problem}. Give the class of each, "
        f"in order, with --classes. The labels are {listing(order)}."
    )


def _agree(scores: Floats, pred: Codes, codes: Codes) -> bool:
    known = (pred >= 0) & ~np.isnan(scores[:, 0])
    if len(codes) == 2:  # Any threshold may have made the labels.
        high, low = (scores[known & (pred == code), 1] for code in codes[::-1])
        return not len(high) or not len(low) or bool(high.mean() >= low.mean())
    rows = np.flatnonzero(known)
    agrees = scores[rows, np.argsort(codes)[pred[rows]]] >= scores.max(axis=1)[rows]
    return bool((2 * np.bincount(pred[rows], agrees) >= np.bincount(pred[rows])).all())


def _is_filled(draft: Draft, columns: ModelColumns) -> Array:
    scores = _read_scores(draft.table, columns.scores[:1], draft.settings.na_value)
    return ~np.isnan(scores if scores.ndim == 1 else scores[:, 0])

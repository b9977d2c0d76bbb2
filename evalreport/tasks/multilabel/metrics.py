"""Metrics of sets of labels. A row moves all its labels at once, so influence is by row and never by cell."""

from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from evalreport.formatting import in_sentence
from evalreport.metrics import confusion, ranking
from evalreport.metrics.metric import Metric
from evalreport.metrics.statistic import EVERY, Cells, Positions, Statistic, UndefinedError, each_row, mean, ratio
from evalreport.rows import Array, Codes, Floats, summary
from evalreport.tasks.multilabel.label_sets import LabelSets, Matrix, rows_with

# Precision, recall and F1 are all hits / (hits + w · misses + (1 - w) · false alarms). These are their values of w.
_MEASURES = (
    (confusion.PRECISION, 0.0, "is predicted to have", "Of the predicted labels, the share that are true."),
    (confusion.RECALL, 1.0, "truly has", "Of the true labels, the share that are found."),
    (confusion.F1, 0.5, "has or is predicted to have", "The harmonic mean of precision and recall."),
)
_AT_RISK = {"roc_auc": 0.6, "average_precision": 0.7}
"""The part of its share that a row decides in a ranking, as for classes."""


@dataclass(frozen=True, eq=False)
class Outcomes:
    """The hits, the misses and the false alarms, in that order."""

    matrices: tuple[Matrix, Matrix, Matrix]
    by_row: Floats
    """Their numbers, of shape (3, n)."""
    by_label: Floats
    """Their weights, of shape (3, labels)."""


@summary
def outcomes(rows: LabelSets) -> Outcomes:
    """Set the predicted labels against the true ones."""
    hits = rows.truth.multiply(rows.pred)
    matrices = hits, rows.truth - hits, rows.pred - hits
    by_row = np.array([np.diff(matrix.indptr) for matrix in matrices], float)
    return Outcomes(matrices, by_row, np.array([rows.weights @ matrix for matrix in matrices]))


@summary
def label_sizes(rows: LabelSets) -> tuple[Floats, Floats]:
    """Add up the weight and the rows that truly have each label."""
    return rows.weights @ rows.truth, (np.ones(len(rows)) if rows.count is None else rows.count) @ rows.truth


def in_use(rows: LabelSets) -> Array:
    """Mark the labels that are true or predicted in these rows."""
    totals = label_sizes(rows)[0] if rows.pred is None else outcomes(rows).by_label.sum(axis=0)
    return np.asarray(totals > 0)


def mistakes(rows: LabelSets) -> Floats:
    """Count each row's missed and falsely predicted labels."""
    counts: Floats = outcomes(rows).by_row[1:].sum(axis=0)
    return counts


def _counted(recall_weight: float) -> Floats:
    return np.array([1, recall_weight, 1 - recall_weight])


def _micro(recall_weight: float, verb: str, rows: LabelSets) -> Statistic:
    """Pool the outcomes of all labels."""
    counts = outcomes(rows).by_row
    return ratio(each_row(rows), counts[0], _counted(recall_weight) @ counts, f"no row {verb} a label")


def _macro(recall_weight: float, rows: LabelSets) -> Statistic:
    """Average over the labels in use. One whose value is undefined counts as 0, as in scikit-learn."""
    found, counted, size = outcomes(rows), _counted(recall_weight), np.count_nonzero(in_use(rows))
    if not size:
        raise UndefinedError("no row has or is predicted to have a label")
    totals = counted @ found.by_label
    gain_per_hit = np.divide(1 / size, totals, out=np.zeros_like(totals), where=totals > 0)
    scores = found.by_label[0] * gain_per_hit * size

    def in_denominators(per_label: Floats) -> Floats:
        return np.asarray(counted @ [matrix @ per_label for matrix in found.matrices])

    def influence() -> Floats:
        per_row: Floats = found.matrices[0] @ gain_per_hit - in_denominators(gain_per_hit * scores)
        return per_row

    return Statistic(float(scores.sum() / size), each_row(rows), influence, lambda: in_denominators(gain_per_hit))


@summary
def _outcomes_by_label(rows: LabelSets) -> list[Matrix]:
    return [matrix.tocsc() for matrix in outcomes(rows).matrices]


def _of_label(recall_weight: float, verb: str, rows: LabelSets) -> Statistic:
    """Pool only the rows that touch the label, so that thousands of labels cost no more than their rows."""
    label = rows.positive

    def locate() -> tuple[Codes, Codes]:
        parts = [rows_with(columns, label) for columns in _outcomes_by_label(rows)]
        return np.concatenate(parts), np.repeat(np.arange(3), list(map(len, parts)))

    cells = Cells(outcomes(rows).by_label[:, label], cache(locate))
    return ratio(cells, np.array([1.0, 0, 0]), _counted(recall_weight), f"no row {verb} {rows.classes[label]}")


def _hamming_loss(rows: LabelSets) -> Statistic:
    return mean(each_row(rows), mistakes(rows) / len(rows.classes))


def rankable(rows: LabelSets) -> list[int]:
    """List the labels that some rows have and others lack."""
    sizes = np.ones(len(rows)) @ rows.truth
    return [int(label) for label in np.flatnonzero((sizes > 0) & (sizes < len(rows)))]


@dataclass(frozen=True, eq=False)
class _Ranked:
    """One metric of the scores: each label's, and the sum of their influences on each row."""

    labels: dict[int, Statistic]
    influence: Floats


@summary
def _ranked(rows: LabelSets) -> dict[str, _Ranked]:
    """Sort each label's scores once, and keep nothing that is as long as the rows."""
    found = {name: _Ranked({}, np.zeros(len(rows))) for name in _AT_RISK}
    for label in rankable(rows):
        alone = rows.alone(label)
        for metric in (ranking.ROC_AUC, ranking.AVERAGE_PRECISION):
            whole = metric.compute(alone)
            assert whole.influence is not None
            influence, own, leverages = whole.influence(), found[metric.name], whole.leverages()
            assert leverages is not None
            own.influence[:] += whole.per_row(len(rows))
            cells = Cells(whole.cells.weight, partial(_locate_again, rows, label))
            sides = Cells(leverages[0].weight, partial(_sides_again, rows, label))
            own.labels[label] = Statistic(whole.value, cells, influence.copy, leverages[1].copy, leverage_cells=sides)
    return found


def _locate_again(rows: LabelSets, label: int) -> tuple[Positions, Positions]:
    return ranking.ROC_AUC.compute(rows.alone(label)).cells.locate()


def _sides_again(rows: LabelSets, label: int) -> tuple[Positions, Positions]:
    return EVERY, rows.alone(label).truth


def _ranks_label(name: str, rows: LabelSets) -> Statistic:
    if found := _ranked(rows)[name].labels.get(rows.positive):
        return found
    which = "every" if label_sizes(rows)[0][rows.positive] else "no"
    raise UndefinedError(f"{which} row truly has {rows.classes[rows.positive]}")


def _ranks_labels(name: str, rows: LabelSets) -> Statistic:
    """The plain mean over the labels that can be ranked."""
    found = _ranked(rows)[name]
    labels, size = list(found.labels), len(found.labels)
    if not size:
        raise UndefinedError("no label is true in some rows and false in others")
    shares = np.zeros(len(rows.classes))
    shares[labels] = _AT_RISK[name] / size / label_sizes(rows)[0][labels]
    value = sum(own.value for own in found.labels.values()) / size
    return Statistic(value, each_row(rows), lambda: found.influence / size, lambda: rows.truth @ shares)


MICRO = [
    Metric(
        f"{base.name}_micro",
        f"Micro {in_sentence(base.title)}",
        f"{meaning} All labels are pooled, so the common ones count most.",
        partial(_micro, weight, verb),
    )
    for base, weight, verb, meaning in _MEASURES
]
MACRO = [
    Metric(
        f"{base.name}_macro",
        f"Macro {in_sentence(base.title)}",
        f"The mean {in_sentence(base.title)} of the labels that are true or predicted, each counting equally.",
        partial(_macro, weight),
        over_classes=True,
    )
    for base, weight, _, _ in _MEASURES
]
SUBSET_ACCURACY = Metric(
    "subset_accuracy",
    "Subset accuracy",
    "The share of rows whose labels are exactly right: none missed and none added.",
    lambda rows: mean(each_row(rows), mistakes(rows) == 0),
    paired_test="McNemar",
)
HAMMING_LOSS = Metric(
    "hamming_loss",
    "Hamming loss",
    "The share of wrong decisions, with one decision for each row and label.",
    _hamming_loss,
    direction="lower",
)
OF_SCORES = [
    replace(base, meaning=meaning, compute=partial(_ranks_labels, base.name))
    for base, meaning in (
        (
            ranking.MACRO_ROC_AUC,
            "The chance that a row with a label outscores one without it, averaged over labels: 0.5 is chance.",
        ),
        (ranking.MACRO_AVERAGE_PRECISION, "Precision averaged over every level of recall, then over labels."),
    )
]
PER_LABEL = [
    *(replace(base, meaning=text, compute=partial(_of_label, weight, verb)) for base, weight, verb, text in _MEASURES),
    *(replace(base, compute=partial(_ranks_label, base.name)) for base in (ranking.ROC_AUC, ranking.AVERAGE_PRECISION)),
]

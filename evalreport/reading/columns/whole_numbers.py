"""What the way in which whole numbers agree says about them: classes, amounts, or clusters."""

import numpy as np

from evalreport.errors import InputError
from evalreport.reading.columns.agreement import TELLING_ROWS, correlation
from evalreport.reading.columns.draft import Draft
from evalreport.reading.columns.spec import Target
from evalreport.reading.values.labels import IGNORE_INDEX
from evalreport.reading.values.numbers import read_any_numbers, read_numbers
from evalreport.rows import Array, evenly

_SAMPLE, _MOST_WRITTEN_OUT = 20_000, 200_000
_TELLING_MISSES = 10


def rows_written_out(draft: Draft) -> Array | slice:
    """Pick counted rows as often as a large sample of the rows behind them would. Other rows are all taken."""
    counts = draft.spec.roles.get("count")
    if counts is None:
        return slice(None)
    return evenly(len(draft.table), np.nan_to_num(read_numbers(draft.table, counts)).clip(0), _MOST_WRITTEN_OUT)


def whole_pairs(draft: Draft, label: str) -> tuple[Array, Array] | None:
    """Sample the rows that have both a true and a predicted number. None where there are few, or words among them."""
    try:
        true, predicted = (
            read_any_numbers(draft.table, name, draft.settings.na_value) for name in (draft.spec.truth, label)
        )
    except InputError:
        return None
    written_out = rows_written_out(draft)
    true, predicted = true[written_out], predicted[written_out]
    rows = _sample(np.isfinite(true) & np.isfinite(predicted) & (true != int(IGNORE_INDEX)))
    return (true[rows], predicted[rows]) if len(rows) >= TELLING_ROWS else None


def classes_or_amounts(true: Array, predicted: Array) -> Target | None:
    """Classes are hit exactly or missed by any distance. Amounts are missed narrowly as often as they are hit."""
    values, ranks = np.unique(np.concatenate([true, predicted]), return_inverse=True)
    true_rank, predicted_rank = ranks.reshape(2, -1)
    missed = true != predicted
    # Counts may be mostly zero, and rightly predicted so.
    steps = np.abs(true_rank - predicted_rank)[true_rank != np.bincount(true_rank).argmax()]
    hits, near = int(np.sum(steps == 0)), int(np.sum(steps == 1))
    recurs = len(values) <= len(true) / 2
    if missed.sum() < _TELLING_MISSES:
        is_numbering = values[0] in (0, 1) and values[-1] < 1.1 * len(values)
        return Target.CLASSES if recurs and is_numbering and np.all(np.diff(values) <= 3) and near <= 1 else None
    follows = correlation(true_rank[missed], predicted_rank[missed])
    if hits <= max(1.5 * near, 0.1 * len(steps)):
        same_scale = abs(np.median(true) - np.median(predicted)) <= true.std() <= 10 * predicted.std()
        return Target.AMOUNTS if same_scale and follows >= max(0.3, 3 / missed.sum() ** 0.5) else None
    stand_out = hits >= max(4 * near, 0.15 * len(steps), 10) and 3 * near <= len(steps) - hits
    return Target.CLASSES if stand_out and follows < 0.8 else None


def right_once_renumbered(true: Array, predicted: Array) -> tuple[float, float] | None:
    """Give the share of right rows before and after renumbering the predictions, where that gains much.

    Each predicted code becomes its commonest class in the other half of the rows, so that luck gains nothing.
    """
    rows = _sample((true >= 0) & (predicted >= 0))
    if len(rows) < TELLING_ROWS:
        return None
    true, predicted = true[rows].astype(np.int64), predicted[rows].astype(np.int64)
    size = int(max(true.max(), predicted.max())) + 1
    renumbered = predicted.copy()
    for half in (0, 1):
        pairs, counts = np.unique(predicted[half::2] * size + true[half::2], return_counts=True)
        commonest = np.arange(size)
        for pair in pairs[np.argsort(counts, kind="stable")].tolist():
            commonest[pair // size] = pair % size
        renumbered[1 - half :: 2] = commonest[predicted[1 - half :: 2]]
    before, after = _kappa(true, predicted, size), _kappa(true, renumbered, size)
    right = float(np.mean(true == predicted)), float(np.mean(true == renumbered))
    gains = after - max(before, 0) >= max(0.25, 3 / len(rows) ** 0.5) and right[1] - right[0] >= 0.2
    return right if gains else None


def _sample(rows: Array) -> Array:
    """Pick some of the marked rows in a shuffled order, which is always the same."""
    places = np.flatnonzero(rows)
    return places[np.random.default_rng(0).choice(len(places), min(len(places), _SAMPLE), replace=False)]


def _kappa(true: Array, predicted: Array, size: int) -> float:
    """Cohen's kappa: (agreement − chance) / (1 − chance)."""
    chance = np.bincount(true, minlength=size) @ np.bincount(predicted, minlength=size) / len(true) ** 2
    return float((np.mean(true == predicted) - chance) / (1 - chance)) if chance < 1 else 0.0

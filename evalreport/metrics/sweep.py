"""One sort of the scores gives ROC, precision-recall and the counts at every threshold."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from evalreport.metrics.arrays import chunks, looked_up, make_room, put
from evalreport.metrics.crosstab import at_stake
from evalreport.metrics.sorting import in_order, starts_of_runs
from evalreport.metrics.statistic import EVERY, Cells, Kinds
from evalreport.metrics.units import Units
from evalreport.predictions import Predictions
from evalreport.rows import Array, Codes, Floats, Rows, code_type, summary
from evalreport.threads import both, each, once, remembered

BINNED_FROM = 200_000
_SEARCHED_AT_ONCE = 1 << 13


@dataclass(frozen=True, eq=False)
class SortedScores:
    """One class's scores in ascending order."""

    scores: Floats
    remaining: Floats | None
    """The weight from each position to the end, then 0. None where every row weighs 1."""

    @property
    def total(self) -> float:
        """The weight of the class."""
        return float(len(self.scores) if self.remaining is None else self.remaining[0])

    @property
    def median(self) -> float | None:
        """The weighted median, midway between two scores where it falls between them."""
        size = len(self.scores)
        if not size:
            return None
        if self.remaining is None:
            return float(self.scores[[(size - 1) // 2, size // 2]].mean())
        around_half = self.total / 2 * np.array([1 - 1e-12, 1 + 1e-12])
        from_the_top = self.remaining[::-1].searchsorted(around_half)
        return float(self.scores[size - from_the_top].mean())

    def weight_from(self, positions: Array) -> Floats:
        """Find the weight at and after each position."""
        if self.remaining is None:
            return np.subtract(len(self.scores), positions, dtype=float)
        return self.remaining[positions]

    def flagged(self, thresholds: Array, side: Literal["left", "right"] = "left") -> Floats:
        """Find the weight that scores at or above each threshold; with side "right", strictly above."""
        return self.weight_from(np.searchsorted(self.scores, thresholds, side))

    def between(self, floors: Floats) -> tuple[Floats, Floats]:
        """Find the weight, and the weighted total of the scores, from each floor up to the next."""
        bounds = np.append(self.scores.searchsorted(floors), len(self.scores))
        weighted = self.scores
        if self.remaining is not None:
            weighted = self.remaining[:-1] - self.remaining[1:]
            weighted *= self.scores
        filled = np.diff(bounds) > 0
        sums = np.zeros(len(floors))
        if filled.any():
            sums[filled] = np.add.reduceat(weighted, bounds[:-1][filled])
        return -np.diff(self.weight_from(bounds)), sums


@dataclass(frozen=True, eq=False)
class Sweep:
    """The counts at each distinct score of a positive, ascending. No other threshold can be the best."""

    levels: Floats
    """The distinct scores of the positives. The next four arrays have its shape, (levels,)."""
    tp: Floats
    """The positives at or above each level, as `fp` holds the negatives."""
    fp: Floats
    hits: Floats
    """The positives at each level, as `ties` holds the negatives."""
    ties: Floats
    gaps: Floats
    """The negatives below, between and above the levels. Shape (levels + 1,)."""
    cells: Cells
    """`hits`, `ties` and `gaps`, end to end."""
    sides: Cells
    """The negatives, then the positives."""
    sort: Callable[[], list[SortedScores]]
    """Sorts both sides again, should they be wanted after `forget_sorted_scores`."""
    kept: dict[None, list[SortedScores]]

    @property
    def negatives(self) -> SortedScores:
        """The scores of the negatives."""
        return remembered(self.kept, None, self.sort)[0]

    @property
    def positives(self) -> SortedScores:
        """The scores of the positives."""
        return remembered(self.kept, None, self.sort)[1]

    @property
    def class_weights(self) -> list[float]:
        """The weight of the negatives and of the positives."""
        weights: list[float] = np.asarray(self.sides.weight).tolist()
        return weights


def forget_sorted_scores(rows: Rows) -> None:
    """Free half the memory of some rows' sweeps. Curves and thresholds read the sorted scores, but no interval does."""
    for found in list(rows.summaries.values()):
        if isinstance(found, Sweep):
            found.kept.clear()


@summary
def sweep(rows: Predictions) -> Sweep:
    """Sweep scores of shape (n,), which are those of class 1."""
    assert rows.score is not None
    return _sweep(rows.score, rows.truth == 1, rows.sample_weight, _will_locate(rows))


@summary
def cost_sweep(rows: Predictions) -> Sweep:
    """Sweep with each row weighted by its own cost of a mistake."""
    assert rows.score is not None
    return sweep(rows) if rows.stakes is None else _sweep(rows.score, rows.truth == 1, at_stake(rows), False)


def class_sweep(rows: Predictions) -> Sweep:
    """Sweep the class that the rows are about against the rest, by its column of scores of shape (n, classes)."""
    return _column_sweep(rows, rows.positive)


@summary
def _column_sweep(rows: Predictions, label: int) -> Sweep:
    assert rows.score is not None
    return _sweep(rows.score[:, label], rows.truth == label, rows.sample_weight, _will_locate(rows))


def wants_bins(rows: Predictions) -> bool:
    """Tell whether intervals are to come from bins of the scores. An engine's rows stand for bins already."""
    return len(rows) >= BINNED_FROM and rows.context.reduced is None and _returns_to_rows(rows)


def _returns_to_rows(rows: Predictions) -> bool:
    """Tell whether tallies are too little for an interval, as they are for a mean over classes."""
    assert rows.score is not None
    context = rows.context
    return rows.score.ndim == 2 or not (context.weight is None and context.group is None and context.time is None)


def _will_locate(rows: Predictions) -> bool:
    """Tell whether each row's cell will be wanted. Finding them now then spares a second sort."""
    is_compared = rows.case is not None
    if _returns_to_rows(rows):
        return is_compared or not wants_bins(rows)
    return is_compared and rows.index is None


def _sweep(scores: Floats, is_positive: Array, sample_weight: Floats | None, with_cells: bool) -> Sweep:
    """Sort the scores of each side, and count both at every useful threshold. The arrays have shape (n,)."""
    make_room(len(scores))
    (negatives, negative_rows), (positives, positive_rows) = both(
        lambda: _sorted(scores, sample_weight, ~is_positive, with_cells),
        lambda: _sorted(scores, sample_weight, is_positive, with_cells),
    )
    starts = starts_of_runs(positives.scores)
    size = len(starts)
    are_distinct = size == len(positives.scores)  # Then views spare two copies.
    levels = positives.scores if are_distinct else positives.scores[starts]
    tp = positives.remaining[:-1] if are_distinct and positives.remaining is not None else positives.weight_from(starts)
    reached, passed = _bounds(negatives.scores, levels)
    fp = negatives.weight_from(reached)

    # Three views of one array, which is then the weight of the cells without a copy.
    weight = np.empty(3 * size + 1)
    hits, ties, gaps = weight[:size], weight[size : 2 * size], weight[2 * size :]
    hits[:] = tp
    hits[:-1] -= tp[1:]
    gaps[0], gaps[1:] = negatives.total, negatives.weight_from(passed)
    np.subtract(fp, gaps[1:], out=ties)
    gaps[:-1] -= fp

    if positive_rows is None or negative_rows is None:
        locate = once(lambda: _sweep(scores, is_positive, None, True).cells.locate())
    else:
        cell = _cells(positive_rows, negative_rows, starts, reached, passed)
        locate = once(lambda: (EVERY, cell))
    side = Units(is_positive.view(np.int8), 2)
    sides = Cells(
        np.array([negatives.total, positives.total]), lambda: (EVERY, side.codes), kinds=Kinds(side, np.arange(2))
    )

    def sort() -> list[SortedScores]:
        return [_sorted(scores, sample_weight, chosen, False)[0] for chosen in (~is_positive, is_positive)]

    return Sweep(levels, tp, fp, hits, ties, gaps, Cells(weight, locate), sides, sort, {None: [negatives, positives]})


def _sorted(
    scores: Floats, sample_weight: Floats | None, chosen: Array, with_rows: bool
) -> tuple[SortedScores, Codes | None]:
    """Sort the chosen scores, and if asked, give the row of each."""
    if sample_weight is None and not with_rows:
        scores = scores.compress(chosen)
        scores.sort()
        return SortedScores(scores, None), None
    rows = np.flatnonzero(chosen).astype(code_type(len(chosen)))
    order, ordered = in_order(looked_up(scores, rows))
    rows = looked_up(rows, order)
    remaining = None
    if sample_weight is not None:
        remaining = np.zeros(len(rows) + 1)
        np.cumsum(looked_up(sample_weight, rows)[::-1], out=remaining[-2::-1])
    return SortedScores(ordered, remaining), rows if with_rows else None


def _bounds(scores: Floats, levels: Floats) -> tuple[Codes, Codes]:
    """Find where sorted scores reach each level, and where they pass it. Both have shape (levels,)."""
    reached = np.empty(len(levels), np.intp)

    def search(chunk: slice) -> None:  # Searching only the scores that a chunk spans keeps them in the cache.
        start, end = scores.searchsorted(levels[chunk][[0, -1]])
        reached[chunk] = start + scores[start:end].searchsorted(levels[chunk])

    each(search, chunks(len(levels), _SEARCHED_AT_ONCE))
    passed = reached.copy()
    if len(scores):
        tied = np.flatnonzero(scores.take(reached, mode="clip") == levels)
        passed[tied] = scores.searchsorted(levels[tied], "right")
    return reached, passed


def _cells(positive_rows: Codes, negative_rows: Codes, starts: Codes, reached: Codes, passed: Codes) -> Codes:
    """Give each row its cell. In the order of the scores, the cell changes only at the bounds of the levels."""
    size = len(starts)
    cell = np.empty(len(positive_rows) + len(negative_rows), code_type(3 * size + 1))

    def fill(rows: Codes, steps: Array) -> None:
        put(cell, rows, np.cumsum(steps[:-1], dtype=cell.dtype))

    steps = np.zeros(len(positive_rows) + 1, cell.dtype)
    steps[starts[1:]] = 1
    fill(positive_rows, steps)

    # The negatives start in the first gap. Reaching a level leads to its ties, and passing it to the next gap.
    steps = np.zeros(len(negative_rows) + 1, cell.dtype)
    steps[0] = 2 * size
    np.add.at(steps, passed, steps.dtype.type(1))
    tied = np.flatnonzero(passed > reached)
    steps[reached[tied]] -= size
    steps[passed[tied]] += size
    fill(negative_rows, steps)
    return cell

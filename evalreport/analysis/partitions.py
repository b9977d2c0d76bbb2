"""The ways to divide rows into slices: by the columns that were named, and by those that a search may use."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from evalreport.analysis.binning import Cut, Feature, are_whole, as_values, at_quantiles, by_value, has_few_values
from evalreport.analysis.scoring import Scoring
from evalreport.errors import InputError, quote
from evalreport.inference.weakness import ranks
from evalreport.metrics.arrays import totals
from evalreport.rows import Array, Column, Floats, Rows

POOLED_BELOW = 5
"""Values of a named column with fewer rows are tested together, unless a gate is on that column."""
FEWEST_ROWS = 20
"""The size of the smallest slice that a search tests."""
MOST_GATED = 1_000
MOST_PAIRED = 30
"""Pairs are formed among the first so many columns, each cut to so many values."""
SCREENED_ROWS = 50_000


@dataclass(frozen=True, eq=False)
class Partition:
    """A division of the rows by one column, or by a pair."""

    cuts: Mapping[str, Cut]
    listed: bool = False
    """Whether its slices are reported even where they are not weak."""
    fewest: int = FEWEST_ROWS
    """The size of the smallest slice to test, unless they are listed."""

    def columns(self, rows: Rows) -> dict[str, Column]:
        """Cut a model's own copy of the columns. Empty where it lacks one."""
        features, columns = rows.context.features, {}
        for name, cut in self.cuts.items():
            column = cut(rows.feature(name)) if name in features else None
            if column is None:
                return {}
            columns[name] = column
        return columns


def named_partitions(rows: Rows, name: str, gated: bool) -> Iterator[Partition]:
    """Divide by a column that the user named."""
    feature = rows.feature(name)
    if gated:
        yield Partition({name: by_value(_gated_values(feature, name), rows.count, 1)}, listed=True)
    elif isinstance(feature, Column) or has_few_values(feature):  # Other splits may have held more.
        feature = as_values(feature)
        sizes = totals(feature.codes, rows.count)
        all_rare = sizes.max() < POOLED_BELOW
        if all_rare and np.count_nonzero(sizes) > MOST_PAIRED:
            raise _too_many(name, int(np.count_nonzero(sizes)), f" in {rows.n:,} rows, too many to slice by")
        yield Partition({name: by_value(feature, rows.count, 1 if all_rare else POOLED_BELOW)}, listed=True)
    else:
        yield Partition({name: _coarse(rows, name)}, listed=True)
        yield from _by_each_value(rows, name, POOLED_BELOW)


def _gated_values(feature: Feature, name: str) -> Column:
    if not isinstance(feature, Column) and not are_whole(feature):
        raise InputError(
            f"A gate tests each value of its column, and {quote(name)} is continuous. "
            "Add a column that cuts it into the bands that matter to you, and put the gate on that."
        )
    values = len(np.unique(feature.codes if isinstance(feature, Column) else feature))
    if values > MOST_GATED:
        raise _too_many(name, values, f", and a gate tests at most {MOST_GATED:,}")
    return as_values(feature)


def _too_many(name: str, values: int, problem: str) -> InputError:
    return InputError(f"{quote(name)} has {values:,} different values{problem}. Group them into bands first.")


def _coarse(rows: Rows, name: str) -> Cut:
    """Cut a column into few parts: its commonest values, or the quartiles of numbers."""
    feature = rows.feature(name)
    if isinstance(feature, Column):
        return by_value(feature, rows.count, FEWEST_ROWS, MOST_PAIRED)
    return at_quantiles(feature, rows.count, 4)


def _by_each_value(rows: Rows, name: str, fewest: int) -> Iterator[Partition]:
    """Divide by every value that has enough rows. Whole numbers may be stores, of which a quartile would hide one."""
    feature = rows.feature(name)
    if isinstance(feature, Column) or are_whole(feature):
        yield Partition({name: by_value(feature, rows.count, fewest)}, fewest=fewest)


def searched_partitions(rows: Rows, scoring: Scoring, named: tuple[str, ...]) -> Iterator[Partition]:
    """Divide by each unused column, then by each pair of columns."""
    unused = list(_searchable(rows, scoring, named))
    cuts = {name: _coarse(rows, name) for name in (*named, *unused)}
    for name in unused:
        if not isinstance(rows.context.features[name], Column):
            yield Partition({name: cuts[name]})
        yield from _by_each_value(rows, name, FEWEST_ROWS)
    for first, second in combinations(list(cuts)[:MOST_PAIRED], 2):
        yield Partition({first: cuts[first], second: cuts[second]})


def _searchable(rows: Rows, scoring: Scoring, named: tuple[str, ...]) -> Iterator[str]:
    """Yield each unused column, unless it is an identifier, a prediction or the outcome in other words."""
    features = {name: feature for name, feature in rows.context.features.items() if name not in named}
    if not features:
        return
    sample = rows.take(np.arange(0, len(rows), len(rows) // SCREENED_ROWS + 1))
    outcomes = list(_outcomes(sample, scoring))
    for name, feature in features.items():
        values = sample.select(feature)
        cut = _coarse(rows, name) if isinstance(values, Column) else at_quantiles(values, None, 20)
        binned = cut(values)
        assert binned is not None
        restates = any(_explained(outcome, binned) > limit for outcome, limit in outcomes)
        if not (restates or _is_identifier(feature) or scoring.copies_answers(values, sample)):
            yield name


def _outcomes(rows: Rows, scoring: Scoring) -> Iterator[tuple[Floats, float]]:
    """Yield the ranks of each outcome, with the largest share of their variance that an honest column explains."""
    # A real cause can account for most mistakes, and a strong feature for most of a score. Only a copy does more.
    for outcome, limit in ((scoring.error(rows), 0.8), (scoring.severity(rows), 0.8), (scoring.ranks_by(rows), 0.97)):
        if outcome is not None:
            yield ranks(outcome), 0.95 if outcome.dtype == bool else limit


def _explained(outcome: Array, column: Column) -> float:
    """Find the share of an outcome's variance that lies between a column's values: the correlation ratio η²."""
    centred = outcome - outcome.mean()
    between = (totals(column.codes, centred) ** 2 / totals(column.codes, None).clip(1)).sum()
    return float(between / ((centred**2).sum() or 1))


def _is_identifier(feature: Feature) -> bool:
    if isinstance(feature, Column):
        return False  # Its values are all rare, so it is pooled away.
    serial = (feature == feature.round()).all() and np.ptp(feature) < 10 * len(feature)
    return bool(serial and len(np.unique(feature)) == len(feature))

"""Cutting a column into a few parts that a reader can name."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from evalreport.formatting import decimals_for, exact
from evalreport.metrics.arrays import totals
from evalreport.metrics.quantiles import quantile_function
from evalreport.rows import FEW_NUMBERS, MISSING, Column, Floats

OTHER = "(other)"

Feature = Column | Floats
Cut = Callable[[Feature], Column | None]
"""Cuts any model's copy of a column in the same places. None where that copy is of another kind."""


def at_quantiles(values: Floats, count: Floats | None, parts: int) -> Cut:
    """Cut numbers into about equal parts, at round values."""
    edges = round_edges(values, count, parts)
    marks = [exact(edge) for edge in edges]
    names = ["all"]
    if marks:
        between = [f"{low} to under {high}" for low, high in pairwise(marks)]
        names = [f"under {marks[0]}", *between, f"{marks[-1]} and over"]

    def cut(feature: Feature) -> Column | None:
        if isinstance(feature, Column):
            return None
        codes = np.where(np.isnan(feature), len(names), edges.searchsorted(feature, "right"))
        return Column(codes.astype(np.int16), (*names, MISSING))

    return cut


def round_edges(values: Floats, count: Floats | None, parts: int, finer: int = 1) -> Floats:
    """Find the inner quantiles, rounded up to two digits of the narrowest part. `finer` cuts each part again."""
    known = np.isfinite(values)
    if not known.any():
        return np.empty(0)
    values = values[known]
    quantiles = quantile_function(values, None if count is None else count[known])(np.linspace(0, 1, parts * finer + 1))
    lowest, inner = quantiles[0], quantiles[1:-1]
    widths = np.diff(quantiles[::finer])
    if not widths.all() and (above := values[values > lowest]).size:
        # Where most rows share the least value, often zero, that value is a part of its own.
        inner = inner.clip(above.min())
    decimals = decimals_for(float(widths[widths > 0].min()), 2) if widths.any() else 0
    scale = 10**decimals
    edges = np.unique(np.ceil((inner * scale).round(6)) / scale)
    return np.asarray(edges[edges > lowest])


class _Numerals(Sequence[str]):
    """Numbers as text, each written only when it is asked for."""

    def __init__(self, values: Floats) -> None:
        self._values = values

    def __len__(self) -> int:
        return len(self._values)

    def __getitem__(self, position: Any) -> Any:
        value = self._values[position]
        return MISSING if np.isnan(value) else exact(value)


def as_values(feature: Feature) -> Column:
    """Take every number as a value of its own."""
    if isinstance(feature, Column):
        return feature
    distinct, codes = np.unique(feature, return_inverse=True)
    return Column(codes, _Numerals(distinct))


def has_few_values(values: Floats) -> bool:
    """Tell whether each number can be a slice. Where it cannot, the first rows nearly always show it."""
    return all(np.isfinite(np.unique(own)).sum() <= FEW_NUMBERS for own in (values[:10_000], values))


def are_whole(values: Floats) -> bool:
    """Tell whether numbers could be codes, such as a store's, and not measurements."""
    return not np.any(np.floor(values) < values)


def by_value(feature: Feature, count: Floats | None, fewest: int, most: int | None = None) -> Cut:
    """Keep the values that have `fewest` rows, or the `most` commonest of those, and pool the others."""
    column = as_values(feature)
    sizes = totals(column.codes, count, len(column.names))
    common = np.argsort(-sizes, kind="stable")[:most]
    kept = np.sort(common[sizes[common] >= fewest])
    if np.count_nonzero(sizes) == len(kept) + 1:
        kept = np.flatnonzero(sizes)  # A pool of one would only hide its name.
    names = [column.names[code] for code in kept]
    places = {name: place for place, name in enumerate(names)}
    pool = len(names)

    own_places = np.full(len(column.names), pool, np.min_scalar_type(-pool - 1))
    own_places[kept] = np.arange(len(names))

    def cut(other: Feature) -> Column:
        values = column if other is feature else as_values(other)
        recode = own_places
        if values.names is not column.names:
            recode = np.array([places.get(name, pool) for name in values.names], own_places.dtype)
        return Column(recode[values.codes], (*names, OTHER))

    return cut

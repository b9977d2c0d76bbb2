"""Let a cell's two drawn rows share its count so that they match the engine's totals.

Rows drawn at random make every metric right on average. What is left is noise, and this removes most of it:
calibration as in survey sampling (Deville and Särndal, 1992).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, combinations_with_replacement

import numpy as np
import pyarrow as pa

from evalreport.reading.reduction.design import Design
from evalreport.reading.reduction.fields import Fields, evaluated
from evalreport.reading.reduction.grid import Grid, joint, whole
from evalreport.reading.reduction.needs import Needs
from evalreport.reading.reduction.queries import DRAWS, draw_of
from evalreport.reading.sources.arrow import encode, to_numpy
from evalreport.rows import Codes, Floats, rows_by_code

STRETCH = 0.25
"""Totals are matched within each stretch of an amount's scale of this width, or within each wider bin."""
_FREE = (1, 1, 0.4, 0.15, 0.05, 0.015)
"""The share of the cells that may move in each round. They make up for the rounding of the others to whole rows."""
_SWEEPS = 4


@dataclass(frozen=True, eq=False)
class _Totals:
    """One amount's terms. `gap` and `lack` have shape (terms, cells)."""

    gap: Floats
    """The first draw's term minus the second's."""
    lack: Floats
    """The engine's total minus that of the draws, when each stands for half of the cell."""
    within: Sequence[Codes]


def first_counts(fields: Fields, needs: Needs, design: Design, grid: Grid, cells: pa.Table) -> Floats:
    """Find how many of each cell's rows its first draw stands for. Shape (cells,)."""
    count = to_numpy(cells["n"], float, np.nan)
    if not needs.amounts:
        return count
    mass = np.nan_to_num(to_numpy(cells["mass"], float, np.nan) if design.weight else count).clip(0)
    strata = _strata(fields, needs, cells)
    amounts = list(_totals(fields, needs, grid, cells, mass, strata))
    dither = np.random.default_rng(fields.draft.settings.seed).random(len(cells))
    tilt: Floats = np.zeros(len(cells))
    is_free = count > (1 if design.weight or design.count else 2)

    def in_whole_rows() -> Floats:
        return np.asarray(np.floor(count * (0.5 + tilt) + dither))

    def match(own: _Totals, domain: Codes) -> None:
        groups, free = joint([domain, *own.within], len(cells)), np.flatnonzero(is_free)
        lacking = np.array([np.bincount(groups, lack) for lack in own.lack - own.gap * (mass * tilt)], float)
        tilt[free] = (tilt[free] + _step(groups[free], mass[free], own.gap[:, free], lacking)).clip(-0.5, 0.5)

    of_variances, of_values = _domains(design, cells)
    together, turn = _together(amounts, strata), _turns(count, joint(of_values, len(cells)))
    for share in _FREE:
        settled = is_free & (turn >= share)
        tilt[settled] = in_whole_rows()[settled] / count[settled] - 0.5
        is_free &= ~settled
        # Each match disturbs the earlier ones, the more so the fewer cells are free. What the report shows comes last.
        for domain in [*of_variances, *of_values] if share == 1 else of_values:
            for own in amounts:
                match(own, domain)
        for domain in of_values * _SWEEPS:
            is_free &= np.abs(tilt) < 0.5
            match(together, domain)
    return in_whole_rows()


def _turns(count: Floats, parts: Codes) -> Floats:
    """Rank each part's cells from 0 to 1, the largest first. Those have the most room to move, so they settle last."""
    turns = np.empty(len(count))
    for members in rows_by_code(parts).values():
        turns[members[np.argsort(-count[members], kind="stable")]] = np.arange(len(members)) / len(members)
    return turns


def _strata(fields: Fields, needs: Needs, cells: pa.Table) -> list[Codes]:
    """Totals are matched within each class, and apart where a number is missing, as each model has its own rows."""
    gaps = (np.isnan(to_numpy(cells[names[0] + DRAWS[0]], float, np.nan)) for names in fields.numbers.values())
    classes = [encode(cells[name])[0] for name in filter(None, (needs.classes, *needs.answers))]
    return [joint([*classes, *(own.view(np.int8) for own in gaps if own.any())], len(cells))]


def _together(amounts: Sequence[_Totals], strata: Sequence[Codes]) -> _Totals:
    """Join every amount's terms, to be matched at once over the whole of their scales."""
    return _Totals(np.vstack([own.gap for own in amounts]), np.vstack([own.lack for own in amounts]), strata)


def _totals(
    fields: Fields, needs: Needs, grid: Grid, cells: pa.Table, mass: Floats, strata: Sequence[Codes]
) -> Iterator[_Totals]:
    draws = [draw_of(fields, cells, draw) for draw in DRAWS]
    for place, amount in enumerate(needs.amounts):
        if not amount.totals:
            continue
        first, second = (np.array([evaluated(rows, term) for term in amount.totals]) for rows in draws)
        totals = np.array([to_numpy(cells[f"total{place}_{term}"], float, np.nan) for term in range(len(first))])
        with np.errstate(all="ignore"):
            gap, lack = first - second, totals - mass * (first + second) / 2
        is_usable = (np.abs(gap) < 1e100) & (np.abs(lack) < 1e100)
        stretches = []
        if amount.position is not None:
            bins = to_numpy(cells[f"bin{place}"], float, np.nan)
            stretches = [whole(bins // max(round(STRETCH / (grid.width * amount.coarseness)), 1))]
        yield _Totals(np.where(is_usable, gap, 0), np.where(is_usable, lack, 0), [*strata, *stretches])


def _domains(design: Design, cells: pa.Table) -> tuple[list[Codes], list[Codes]]:
    """List the ways in which the report divides the rows: for variances alone, and for values. The coarsest is last."""
    split = design.split
    units = [name for name in ("block", "step") if name in cells.column_names]
    parts = [name for name in design.parts.values() if name != split]
    codes = {name: encode(cells[name])[0] for name in (*design.parts.values(), *units)}

    def domain(names: Sequence[str]) -> Codes:
        return joint([codes[name] for name in (*filter(None, [split]), *names)], len(cells))

    pairs = [pair for pair in combinations([*parts, *units], 2) if pair[1] in units]
    of_variances = [*pairs, *([name] for name in units if name == "block")]
    of_values = [*([name] for name in (*units, *parts) if name != "block"), []]
    return list(map(domain, of_variances)), list(map(domain, of_values))


def _step(groups: Codes, mass: Floats, gap: Floats, lacking: Floats) -> Floats:
    """Find the least tilts t with Σ mass · t · gap = lacking in every group: t = λ · gap, for one λ a group.

    `lacking` has shape (terms, groups). A group of few cells cannot be matched without harm, and is eased.
    """
    terms, size = lacking.shape
    products = _products(groups, size, mass, gap)
    scale = np.sqrt(np.diagonal(products, axis1=1, axis2=2))
    scale = np.where(scale > 0, scale, 1)
    correlations = products / scale[:, :, None] / scale[:, None, :] + 1e-9 * np.eye(terms)
    factors = np.linalg.solve(correlations, (lacking.T / scale)[:, :, None])[:, :, 0] / scale
    movable = np.where(gap.any(axis=0), mass, 0)
    one_over_cells = np.bincount(groups, movable**2, size) / (np.bincount(groups, movable, size) ** 2).clip(1e-300)
    factors *= (1 - 2 * terms * one_over_cells).clip(0)[:, None]
    tilts: Floats = np.einsum("ij,ji->i", factors[groups], gap)
    return tilts


def _products(groups: Codes, size: int, mass: Floats, gap: Floats) -> Floats:
    """Find Σ mass · gapᵢ · gapⱼ in every group. Shape (size, terms, terms)."""
    products = np.zeros((size, len(gap), len(gap)))
    if size < len(groups) / 200 and len(gap) > 3:  # One product of matrices then beats a sum for each pair.
        for group, members in rows_by_code(groups).items():
            own = gap[:, members]
            products[group] = (own * mass[members]) @ own.T
        return products
    for row, column in combinations_with_replacement(range(len(gap)), 2):
        products[:, row, column] = products[:, column, row] = np.bincount(groups, mass * gap[row] * gap[column], size)
    return products

"""Share out a limited number of cells between bins, steps of time and blocks of groups."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

import narwhals as nw
import numpy as np
import pyarrow as pa

from evalreport.errors import InputError, quote
from evalreport.formatting import series
from evalreport.metrics.units import renumbered
from evalreport.reading.reduction.design import Design
from evalreport.reading.reduction.fields import Fields
from evalreport.reading.reduction.needs import Needs
from evalreport.reading.reduction.time_steps import IN_OTHER_SPLITS, Steps
from evalreport.reading.sources.arrow import encode
from evalreport.rows import Codes, Floats

MOST_VALUES = 9_000_000
"""How many numbers the cells may hold together. The memory of the engine and of the analysis follows from it."""
MOST_CELLS = 450_000
BLOCKS = (256, 128, 64, 32, 16)
OVERRUN = 2
"""How far the true number of cells may exceed that."""
WIDTHS = tuple(2 ** (-step / 2) for step in range(23))
"""The widths to try, from the widest that keeps the promised accuracy."""
_MOST_LOTS = 64
FOR_RARE = 0.5
"""The share of the cells that may go to single rows."""
_AMPLE = WIDTHS[3]
"""Once bins are this fine, further cells are better spent on time and groups."""


@dataclass(frozen=True, eq=False)
class Grid:
    """How the rows are parted into cells."""

    width: float
    steps: Steps | None
    blocks: int | None
    """Into how many blocks the groups are dealt. None where they stay as they are."""
    most_cells: int
    lots: int = 1
    """Into how many each cell is dealt at random, for more draws of the numbers that have no bins."""
    is_rare: nw.Expr | None = None
    """Marks the rows of the smallest slices, folds and splits, which each get a cell of their own."""


def choose_grid(fields: Fields, needs: Needs, design: Design, cuts: Sequence[Steps], groups: int, rate: float) -> Grid:
    """Take the finest design that leaves room for ample bins, and then the finest bins that fit."""
    totals = sum(len(amount.totals) for amount in needs.amounts)
    drawn = sum(map(len, fields.numbers.values()))
    room = min(MOST_CELLS, MOST_VALUES // (len(fields.labels) + len(needs.keys) + totals + 4 * drawn + 4))
    most_cells, size = OVERRUN * room, len(fields.draft.table)
    is_rare, rare_rows = _rare(fields, design, rate, room * FOR_RARE) if drawn else (None, 0)
    room -= rare_rows
    codes = {title: encode(pa.chunked_array(fields.in_sample[name]))[0] for title, name in fields.labels.items()}
    parts = joint([codes[title] for title in design.parts], size)
    values = [own for title, own in codes.items() if title not in design.parts]
    labels = joint([*values, *(whole(fields.sampled(key)) for key in needs.keys)], size)
    binned = [(fields.sampled(own.position), own.coarseness) for own in needs.amounts if own.position is not None]
    places, earlier = _places(fields, design, parts, is_rare, rate)

    @cache
    def sizes(width: float) -> Codes:
        bins = [whole(np.floor(position / (width * coarseness))) for position, coarseness in binned]
        return np.bincount(joint([labels, *bins], size))

    def cells(width: float, steps: Steps | None, blocks: int | None) -> float:
        size = steps.size if steps else 1
        in_time = (places - earlier) * size + earlier * min(size, IN_OTHER_SPLITS)
        return _expected(sizes(width), in_time * (blocks or groups), rate)

    ways = list(_designs(cuts, groups))
    steps, blocks = next((way for way in ways if cells(_AMPLE, *way) <= room), ways[-1])
    grid = Grid(WIDTHS[0], steps, blocks, most_cells, is_rare=is_rare)
    if cells(grid.width, steps, blocks) > OVERRUN * grid.most_cells:  # In doubt, the scan decides.
        raise too_many_cells(fields, needs, design, grid)
    if needs.plenty and not (steps or design.group):  # With those, the luck of few draws would widen the intervals.
        room = min(room, round(needs.plenty * places))
    for width in WIDTHS[1:] if binned else ():
        # Once most rows of the sample have cells of their own, it no longer tells how many there will be.
        if cells(width, steps, blocks) > room or len(sizes(width)) > max(size / 3, room / 8):
            break
        grid = replace(grid, width=width)
    if any(amount.position is None for amount in needs.amounts):
        grid = replace(grid, lots=min(max(int(room / cells(grid.width, steps, blocks)), 1), _MOST_LOTS))
    return grid


def _places(fields: Fields, design: Design, parts: Codes, is_rare: nw.Expr | None, rate: float) -> tuple[float, int]:
    """Estimate the combinations of slices, folds and splits that are binned, and count those of earlier splits."""
    is_binned = np.ones(len(parts), bool) if is_rare is None else fields.sampled(is_rare) == 0
    is_earlier = False if design.is_earlier is None else fields.sampled(design.is_earlier) == 1
    return max(_expected(np.bincount(parts[is_binned]), 1, rate), 1), len(np.unique(parts[is_binned & is_earlier]))


def _rare(fields: Fields, design: Design, rate: float, most_rows: float) -> tuple[nw.Expr | None, int]:
    """Mark the smallest parts that so many rows cover, with any that the sample lacks, and estimate their rows.

    A small part has too few cells for the luck of their draws to cancel out.
    """
    tallies = {
        title: pa.chunked_array(fields.in_sample[name]).value_counts().to_pylist()
        for title, name in design.parts.items()
    }
    sizes = np.sort([own["counts"] for tally in tallies.values() for own in tally])
    limits = np.unique(sizes)
    rows = np.cumsum(sizes)[sizes.searchsorted(limits, "right") - 1] / rate
    limit, rare_rows = int(limits[rows <= most_rows].max(initial=0)), int(rows[rows <= most_rows].max(initial=0))
    if not tallies or (limit == 0 and limits[0] <= 2):  # Then the parts that it lacks may be too many as well.
        return None, 0
    marks = [
        ~fields.one_of(title, [own["values"] for own in tally if own["counts"] > limit])
        for title, tally in tallies.items()
    ]
    return nw.any_horizontal(marks, ignore_nulls=False), rare_rows


def _designs(cuts: Sequence[Steps], groups: int) -> Iterator[tuple[Steps | None, int | None]]:
    """Coarsen time first, but leave it a few dozen steps for as long as the groups have as many blocks."""
    blocks = [None if groups <= most else most for most in BLOCKS]
    steps: Sequence[Steps | None] = cuts or [None]
    for own in steps[:-1]:
        yield from ((own, size) for size in blocks[:3])
    yield from ((steps[-1], size) for size in blocks)


def _expected(sizes: Codes, copies: float, rate: float) -> float:
    """Estimate the filled cells of the whole table, from the sample's rows in each kind of cell and its copies.

    A kind with m rows fills copies · (1 − exp(−m / copies)). Kinds that the sample missed are Chao's f₁² / 2 f₂, or
    more where the tails are long, and together hold about f₁ / rate rows (Good and Turing).
    """
    seen = float((copies * -np.expm1(-sizes / rate / copies)).sum())
    once, twice = int((sizes == 1).sum()), int((sizes == 2).sum())
    missed = max(once**2 / (2 * twice + 1), once * math.log(1 / rate) / 2)
    return seen + min(missed * copies, once * (1 / rate - 1) / 2)


def whole(numbers: Floats) -> Codes:
    """Number whole numbers from 0, and give NaN the code -1."""
    return np.asarray(np.nan_to_num(numbers - np.fmin.reduce(numbers), nan=-1), np.int64)


def joint(columns: Sequence[Codes], size: int) -> Codes:
    """Number the combinations of some codes, which may be -1, from 0 without gaps."""
    combined: Codes = np.zeros(size, np.int64)
    for codes in columns:
        combined = renumbered(combined.astype(np.int64) * (int(codes.max()) + 2) + codes + 1).codes
    return combined


def bins_of(needs: Needs, grid: Grid) -> dict[str, nw.Expr]:
    """Give each binned amount's bin, named after its place among the amounts."""
    return {
        f"bin{place}": (amount.position * (1 / (grid.width * amount.coarseness))).floor().cast(nw.Int32)
        for place, amount in enumerate(needs.amounts)
        if amount.position is not None
    }


def too_many_cells(fields: Fields, needs: Needs, design: Design, grid: Grid) -> InputError:
    """Build the error that names what multiplies the cells."""
    table, spec = fields.draft.table, fields.draft.spec
    counts = {title: table.count_distinct(title) for title in fields.labels}
    varied = sorted((title for title in counts if counts[title] > 2), key=lambda title: -counts[title])
    causes = [f"the values of {quote(title)}" for title in varied]
    causes += [f"the time {quote(spec.roles['time'])}"] if grid.steps else []
    causes += [f"the group {quote(spec.roles['group'])}"] if design.group else []
    causes += [f"{len(spec.models)} models"] if len(spec.models) > 1 else []
    way_out = f"Take fewer slices or models at a time, or cut a slice into a few bands. {needs.way_out}".strip()
    if grid.steps and not design.is_ordered:
        way_out = f"Cast the time to a timestamp, write it as 2026-03-31 14:30, or give --time ''. {way_out}"
    return fields.lazy.refusal(f"{series(causes, 8) or 'its values'} would make too many kinds of row", way_out)

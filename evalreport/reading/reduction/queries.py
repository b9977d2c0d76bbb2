"""The two scans that reduce a table: one for its cells, and one for rows to show."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import narwhals as nw
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalreport.errors import InputError
from evalreport.reading.reduction.design import Design, rows_of
from evalreport.reading.reduction.fields import Fields, evaluated
from evalreport.reading.reduction.grid import WIDTHS, Grid, bins_of, joint, too_many_cells
from evalreport.reading.reduction.id_ends import OuterIds
from evalreport.reading.reduction.needs import Needs, side_of
from evalreport.reading.sources.arrow import encode, to_numpy
from evalreport.reading.sources.lazy import Frame
from evalreport.rows import Array, Floats

DRAWS = ("a", "b")
RANDOM_EXAMPLES = 3000
_MOST_ENDS = 12
"""How many classes and splits may each have extremes of their own."""


def placed(fields: Fields, design: Design, grid: Grid) -> tuple[Frame, list[str]]:
    """Give the rows with a `chance`, and name the columns that are kept exact, with `step` and `block`."""
    frame = fields.lazy.with_chance(rows_of(fields, design), "chance", fields.draft.settings.seed + 1)
    places = {"step": grid.steps.key} if grid.steps else {}
    if design.group:
        is_blank, group = nw.col(design.group).is_null(), nw.col("hash")
        if grid.blocks:
            group = (group * grid.blocks).floor()
        # A row without a group is independent, unless the user named the column, and it is then refused.
        alone = nw.lit(None, nw.Float64) if fields.draft.settings.group else _dealt(grid.blocks or 16, 1e6)
        block = nw.when(is_blank).then(alone).otherwise(group)
        places["block"] = block.cast(nw.Int16) if grid.blocks else block
    return frame.with_columns(**places) if places else frame, [*fields.labels.values(), *places]


def _dealt(parts: int, shift: float) -> nw.Expr:
    """Deal the rows at random, by later digits of `chance` than those that decide the draws."""
    shifted = nw.col("chance") * shift
    return ((shifted - shifted.floor()) * parts).floor()


def cells_of(fields: Fields, needs: Needs, design: Design, grid: Grid) -> tuple[Grid, pa.Table]:
    """Reduce the rows, and give the grid that served. Where a sample foresaw too few cells, wider bins are tried."""
    while len(cells := _cells(fields, needs, design, grid)) > grid.most_cells:
        if (grid.width, grid.lots) != (WIDTHS[0], 1) and bins_of(needs, grid):
            grid = replace(grid, width=min(2 * grid.width, WIDTHS[0]), lots=max(grid.lots // 4, 1))
        elif grid.is_rare is not None:
            grid = replace(grid, is_rare=None)
        else:
            raise too_many_cells(fields, needs, design, grid)
    for name, problem in fields.faults.items():
        if pc.any(cells[name]).as_py():
            raise InputError(problem)
    return grid, cells


def _cells(fields: Fields, needs: Needs, design: Design, grid: Grid) -> pa.Table:
    """Count each cell's rows as `n`, add up its weights and totals, and draw two of its rows in proportion to weight.

    A drawn field has its name followed by a or b, and the totals of amount i are total{i}_0, total{i}_1 and so on.
    """
    frame, exact = placed(fields, design, grid)
    if grid.is_rare is not None:  # Within a CASE, DuckDB would test each row's text, and not each value once.
        frame = frame.with_columns(is_rare=grid.is_rare)
    keys, sums = _keys(needs, design, grid), _sums(needs, design)
    drawn = [name for names in fields.numbers.values() for name in names]
    picks = {name + draw: (name, draw) for name in drawn for draw in DRAWS}
    frame = frame.select(*exact, *fields.faults, *drawn, **keys, **sums, **(_tickets(design) if drawn else {}))
    cells = fields.lazy.grouped(frame, [*exact, *fields.faults, *keys], list(sums), picks).head(grid.most_cells + 1)
    found = fields.lazy.collect(cells, f"reducing {fields.lazy.size:,} rows")
    found = found.sort_by([(name, "ascending") for name in (*exact, *keys)])  # Engines give cells in any order.
    for name, sign in (("mass", "weight_sign"), ("n", "count_sign")):
        if sign in keys:  # Polars adds up nulls to 0.
            known = pc.if_else(found[sign].is_valid(), found[name], None)
            found = found.set_column(found.column_names.index(name), name, known)
    return found


def _keys(needs: Needs, design: Design, grid: Grid) -> dict[str, nw.Expr]:
    keys = {f"key{place}": key for place, key in enumerate(needs.keys)} | bins_of(needs, grid)
    if grid.lots > 1:
        keys["lot"] = _dealt(grid.lots, 1e3)
    if grid.is_rare is not None:
        keys["alone"] = nw.when(nw.col("is_rare")).then(nw.col("chance")).otherwise(0.0)
    for role, name in (("weight", design.weight), ("count", design.count)):
        if name:  # One that is missing or negative must reach the reading, which refuses it.
            keys[f"{role}_sign"] = side_of(nw.col(name), [0.0])
    return keys


def _sums(needs: Needs, design: Design) -> dict[str, nw.Expr]:
    sums, mass = {"n": nw.col(design.count) if design.count else nw.lit(1.0, nw.Float64)}, design.mass
    if design.weight and mass is not None:
        sums |= {"mass": mass, "squares": mass * nw.col(design.weight)}
    for place, amount in enumerate(needs.amounts):
        for power, total in enumerate(amount.totals):
            sums[f"total{place}_{power}"] = total if mass is None else total * mass
    return sums


def _tickets(design: Design) -> dict[str, nw.Expr]:
    """The highest ticket wins a draw. The least chance / weight does nearly in proportion to weight (Ohlsson, 1998)."""
    chance, mass = nw.col("chance"), design.mass
    if mass is None:
        return {"a": chance, "b": 1 - chance}
    scale = nw.when(mass > 0).then(-1 / mass).otherwise(-1.0)
    return {"a": chance * scale, "b": (1 - chance) * scale}


def draw_of(fields: Fields, cells: pa.Table, draw: str) -> pa.Table:
    """Give one of each cell's drawn rows, as fields."""
    drawn = {name: cells[name + draw] for names in fields.numbers.values() for name in names}
    return fields.with_derived(pa.table({name: cells[name] for name in fields.labels.values()} | drawn))


def example_rows(
    fields: Fields,
    needs: Needs,
    design: Design,
    grid: Grid,
    cells: pa.Table,
    shown: Sequence[str],
    ids: OuterIds | None,
) -> pa.Table:
    """Fetch the most extreme rows, and some at random with more of the mistakes, together with the `shown` fields."""
    frame, exact = placed(fields, design, grid)
    chance, size = nw.col("chance"), fields.lazy.size
    wanted = [chance < RANDOM_EXAMPLES / size, *_extremes(fields, needs, design, cells)]
    if needs.mistake is not None:
        mistakes = to_numpy(cells["n"], float)[evaluated(draw_of(fields, cells, "a"), needs.mistake) == 1].sum()
        wanted.append(needs.mistake & (chance < RANDOM_EXAMPLES / max(float(mistakes), 1)))
    wanted += [ids.wanted] if ids else []
    for name in filter(None, (design.weight, design.count)):
        frame = frame.filter(nw.col(name) > 0)
    drawn = [name for names in fields.numbers.values() for name in names]
    frame = frame.filter(nw.any_horizontal(wanted, ignore_nulls=False))
    chosen = frame.select(*exact, *drawn, *shown, **(ids.columns if ids else {}))
    return fields.lazy.collect(chosen, "finding the worst rows")


def _extremes(fields: Fields, needs: Needs, design: Design, cells: pa.Table) -> Iterator[nw.Expr]:
    """Mark both ends of each amount, in every split and perhaps class. The drawn rows tell where the ends begin."""
    names = [design.split] if design.split else []
    strata = _strata(cells, names)
    if needs.ends_by_class and needs.classes and len(finer := _strata(cells, [*names, needs.classes])) <= _MOST_ENDS:
        strata = finer
    rows, count = draw_of(fields, cells, "a"), to_numpy(cells["n"], float, np.nan)
    least = max(fields.draft.settings.examples, 1)
    for extreme in (amount.extremes for amount in needs.amounts if amount.extremes is not None):
        values = evaluated(rows, extreme)
        for within, members in strata:
            known = members & ~np.isnan(values) & (count > 0)
            for sign in (1, -1) if known.any() else ():
                cut, tied = _cut(sign * values[known], count[known], least)
                reaches = extreme >= cut if sign == 1 else extreme <= -cut
                yield reaches & within & ((extreme != sign * cut) | (nw.col("chance") < 10 * least / tied))


def _strata(cells: pa.Table, names: Sequence[str]) -> list[tuple[nw.Expr, Array]]:
    """List each combination of some fields' values, as a test in the engine and as a mask of the cells."""
    codes = joint([encode(cells[name])[0] for name in names], len(cells))
    strata = []
    for row in np.unique(codes, return_index=True)[1][: _MOST_ENDS + 1]:
        tests = [_equals(name, cells[name][int(row)].as_py()) for name in names]
        strata.append((nw.all_horizontal(nw.lit(True), *tests, ignore_nulls=False), codes == codes[row]))
    return strata


def _equals(name: str, value: object) -> nw.Expr:
    return nw.col(name).is_null() if value is None else nw.col(name) == value


def _cut(values: Floats, count: Floats, least: int) -> tuple[float, float]:
    """Find a drawn value that surely or very likely `least` rows reach, and how many rows may tie with it."""
    order = np.argsort(-values)[:least]
    is_plenty = (np.cumsum(count[order]) - count[order] >= 100 * least) & (np.arange(len(order)) >= 2)
    cut = float(values[order[is_plenty.argmax() if is_plenty.any() else -1]])
    return cut, float(count[values == cut].sum())

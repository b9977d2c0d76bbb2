"""Read what else is known about each row: fold, split, id, time, weight and the like."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from evalreport.errors import InputError
from evalreport.reading.columns.draft import Draft
from evalreport.reading.shown import read_shown
from evalreport.reading.slices import read_slices
from evalreport.reading.sources.arrow import first
from evalreport.reading.sources.notation import is_absent, natural
from evalreport.reading.sources.table import Table
from evalreport.reading.splits import read_splits
from evalreport.reading.values.identifiers import read_identifiers
from evalreport.reading.values.labels import read_labels, recode, rows_of
from evalreport.reading.values.numbers import read_numbers
from evalreport.reading.values.times import read_times
from evalreport.rows import MISSING, UNPLACED, Array, Codes, Column, Context, Floats
from evalreport.settings import LARGEST

MOST_FOLDS = 1000

Place = tuple[Table, str]


def read_contexts(drafts: Sequence[Draft]) -> list[Context]:
    """Read each table's context. Codes compare across the tables."""
    read: dict[Draft, dict[str, Any]] = {draft: {"features": read_slices(draft)} for draft in drafts}
    for role in ("split", "fold", "repeat", "id", "group", "time", "weight", "count"):
        if holders := [draft for draft in drafts if role in draft.spec.roles]:
            places = [(draft.table, draft.spec.roles[role]) for draft in holders]
            if role == "group" and not holders[0].settings.group:
                columns: Sequence[Column | Array] = list(map(_blanks_apart, read_identifiers(places)))
            elif role == "split":
                written = [read_names(*place, role, MOST_FOLDS) for place in places]
                columns = read_splits(places, written, holders[0].settings.test_split)
            else:
                columns = _read_role(role, places, [read[draft].get("split") for draft in holders])
            for draft, column in zip(holders, columns, strict=True):
                read[draft][role] = column
    for (draft, own), shown in zip(read.items(), read_shown(drafts), strict=True):
        own["shown"] = shown
        own["row"] = draft.table.row_numbers() if draft.table.row_numbers else None
        if "fold" in own and "repeat" not in own:
            own.update(_repeats_in(own["fold"]))
    return [Context(**own) for own in read.values()]


def take_context(context: Context, rows: Codes) -> Context:
    """Select rows by position: a stacked model's, or the first of each unit that several rows make up."""
    own: dict[str, Any] = {"row": rows + 1}
    for name, held in vars(context).items():
        if isinstance(held, Mapping):
            own[name] = {title: column[rows] for title, column in held.items()}
        elif held is not None:
            own[name] = held[rows]
    return type(context)(**own)


def _read_role(role: str, places: Sequence[Place], splits: Sequence[Column | None]) -> Sequence[Column | Array]:
    if role in ("weight", "count"):
        return [_read_amounts(role, *place) for place in places]
    if role == "time":
        times = [read_times(*place) for place in places]
        if len({column.dtype for column in times}) > 1:
            raise InputError(
                "--time holds dates in one file and plain numbers in another. Write them alike, "
                "or leave them unused with --time ''."
            )
        return times
    if role in ("id", "group"):
        columns = read_identifiers(places)
        for (table, name), column in zip(places, columns, strict=True):
            _refuse_missing(table, name, role, column.codes < 0)
        return columns
    columns = [read_names(*place, role, MOST_FOLDS, split) for place, split in zip(places, splits, strict=True)]
    names = sorted({name for column in columns for name in column.names} - {""}, key=natural)
    code = {name: position for position, name in enumerate(names)}
    return [Column(recode(column, (code.get(name, 0) for name in column.names)), names) for column in columns]


def _blanks_apart(group: Column) -> Column:
    """Make each row without a group one of its own. Those come last, and the others lose their names."""
    blank = group.codes < 0
    if not blank.any():
        return group
    codes = np.where(blank, len(group.names) - 1 + np.cumsum(blank), group.codes)
    return Column(codes, [""] * len(group.names) + [MISSING] * int(blank.sum()))


def read_names(table: Table, name: str, role: str, most: int, split: Column | None = None) -> Column:
    """Read a column in which every row must name its fold, repeat, split or model, unless its whole split has none."""
    column = read_labels(table, name, f"{role}s", most, f"Name another column with --{role}, or none with --{role} ''.")
    blanks = {""} if role == "model" else set(filter(is_absent, column.names))
    missing = rows_of(column, blanks)
    if split is None or not missing.any():
        _refuse_missing(table, name, role, missing)
        return column
    _refuse_missing(table, name, role, missing & np.isin(split.codes, split.codes[~missing]))
    return Column(column.codes, [UNPLACED if name in blanks else name for name in column.names])


def _refuse_missing(table: Table, name: str, role: str, missing: Array) -> None:
    """Refuse rows that lack a value which places them."""
    if missing.any():
        way_out = f"Fill it in, remove the row, or leave the column unused with --{role} ''."
        raise table.fault(first(missing), name, f"the {role} is missing. {way_out}")


def _repeats_in(fold: Column) -> dict[str, Column]:
    """Take caret's Fold01.Rep1 apart, so that a row's return in the next repeat is no leak."""
    parts = [re.fullmatch(r"(Fold\d+)\.(Rep\d+)", name) for name in fold.names]
    if not all(parts):
        return {}
    columns = {}
    for group, role in enumerate(("fold", "repeat"), 1):
        own = [part[group] for part in parts if part]
        names = sorted(set(own), key=natural)
        columns[role] = Column(recode(fold, map(names.index, own)), names)
    return columns


def _read_amounts(role: str, table: Table, name: str) -> Floats:
    values = read_numbers(table, name)
    _refuse_missing(table, name, role, np.isnan(values))
    wrong, wanted = values < 0, "zero or more"
    if role == "count":
        wrong, wanted = wrong | (np.floor(values) < values) | (values > 2**53), "a whole number from 0 to 2^53"
    table.refuse(wrong, name, f"{{}} cannot be a {role}, which is {wanted}. Correct it.")
    values[values < LARGEST**-2] = 0  # Their squares would be zero.
    return values

"""The columns that a reduction reads, each both as an expression for the engine and as the cells of a sample."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import narwhals as nw
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalreport.errors import quote
from evalreport.reading.columns.draft import Draft
from evalreport.reading.sources.arrow import (
    ArrowArray,
    as_text,
    first,
    from_numpy,
    is_nested,
    is_number,
    matches,
    to_numpy,
)
from evalreport.reading.sources.lazy import Frame, LazyTable
from evalreport.reading.sources.notation import NA_SPELLINGS, NO_NUMBER_SPELLINGS, PLAIN_NUMBER
from evalreport.reading.values.identifiers import are_numerals
from evalreport.reading.values.lists import holds_lists, read_lists
from evalreport.reading.values.numbers import read_any_numbers
from evalreport.rows import Floats

_FEW_CELLS = 12
"""DuckDB tests so many in turn faster than it looks them up."""


@dataclass(frozen=True, eq=False)
class Fields:
    """The flat columns that a reduction reads. Each exists in the engine and in a sample, under the same name."""

    lazy: LazyTable
    draft: Draft
    """Of the sample."""
    in_engine: dict[str, nw.Expr] = field(default_factory=dict)
    in_sample: dict[str, ArrowArray] = field(default_factory=dict)
    derived: dict[str, nw.Expr] = field(default_factory=dict)
    """Those that are worked out from others, in order."""
    labels: dict[str, str] = field(default_factory=dict)
    """By title, the fields whose values are kept exact."""
    numbers: dict[str, list[str]] = field(default_factory=dict)
    """By title, the fields that are drawn from each cell. A list has several."""
    padded: list[str] = field(default_factory=list)
    """Fields of text that the engine trims."""
    faults: dict[str, str] = field(default_factory=dict)
    """Fields that are true in no sound row, each with its message."""

    def add(self, cells: nw.Expr, sampled: ArrowArray) -> str:
        """Add a field, and give its name."""
        name = f"f{len(self.in_engine)}"
        self.in_engine[name], self.in_sample[name] = cells, sampled
        return name

    def derive(self, number: nw.Expr) -> nw.Expr:
        """Make a field of a number that is used more than once, so that the engine works it out once."""
        name = f"d{len(self.derived)}"
        self.in_sample[name] = pa.array(self.sampled(number), from_pandas=True)
        self.derived[name] = number
        return nw.col(name)

    def frame(self) -> Frame:
        """Give the engine's rows as fields. It reads only those that a query goes on to use."""
        floats = [
            name for name in self.in_engine if name in self.in_sample and self.in_sample[name].type == pa.float64()
        ]
        frame = self.lazy.without_nan(self.lazy.frame.select(**self.in_engine), floats)
        frame = self.lazy.trimmed(frame, self.padded)
        for name, number in self.derived.items():
            frame = frame.with_columns(number.alias(name))
        return frame

    def with_derived(self, rows: pa.Table) -> pa.Table:
        """Add the derived fields to rows in memory."""
        for name, number in self.derived.items():
            rows = rows.append_column(name, pa.array(evaluated(rows, number), from_pandas=True))
        return rows

    def field_of(self, title: str) -> str:
        """Name the field of a label, or the first of a column of numbers."""
        return self.labels.get(title) or self.numbers[title][0]

    def one_of(self, title: str, cells: Sequence[Any], column: nw.Expr | None = None) -> nw.Expr:
        """Mark the rows whose label is one of some cells, among which may be None. The mark is never null."""
        column = nw.col(self.labels[title]) if column is None else column
        known = self.as_kept(title, [cell for cell in cells if cell is not None])
        is_known = column.is_in(known) & ~column.is_null() if known else nw.lit(False)
        return column.is_null() | is_known if len(known) < len(cells) else is_known

    def as_kept(self, title: str, cells: Iterable[Any]) -> list[Any]:
        """Give some of a label's cells as the engine keeps them. Bytes were decoded when they were fetched."""
        is_bytes = self._is_bytes(title)
        return [cell.encode() if is_bytes and isinstance(cell, str) else cell for cell in cells]

    def for_show(self, title: str) -> str:
        """Add a field of any type, which only example rows are asked for."""
        name = f"f{len(self.in_engine)}"
        self.in_engine[name] = self.lazy.column(title)
        return name

    def label(self, title: str) -> str:
        """Keep every value of a column apart, and name its field."""
        if title not in self.labels:
            self.labels[title] = self.as_stored(title)
        return self.labels[title]

    def forget(self, title: str, where: str, cells: Sequence[Any]) -> None:
        """Blank one label in the rows where another is among some cells."""
        name, other = self.labels[title], self.labels[where]
        is_kept = self.sampled(self.one_of(where, cells)) == 0
        self.in_sample[name] = pc.if_else(from_numpy(is_kept), self.in_sample[name], None)
        self.in_engine[name] = nw.when(~self.one_of(where, cells, self.in_engine[other])).then(self.in_engine[name])

    def as_stored(self, title: str) -> str:
        """Add a field that holds a column as it is."""
        cells, sampled = self._single(title), self.draft.table.flat(title)
        if pa.types.is_floating(sampled.type):
            cells = cells.cast(nw.Float64)
            return self.add(cells, pa.array(to_numpy(sampled, float, np.nan), from_pandas=True))
        if self._is_text(title):
            return self.add(cells.cast(nw.String), sampled.cast(pa.string()))
        return self.add(cells, sampled)

    def as_identifier(self, title: str) -> str:
        """Add a field that holds ids as they are read in memory: trimmed, with 1 for 1.0, and null if missing."""
        name = self.as_stored(title)
        if not self._is_text(title):
            return name
        self.padded.append(name)
        cells, sampled = self.in_engine[name], as_text(self.in_sample[name])
        if matches(sampled, PLAIN_NUMBER).any():
            is_dotted = cells.str.contains(".0", literal=True) & cells.str.contains(r"^\s*-?\d+\.0+\s*$")
            self.in_engine[name] = nw.when(is_dotted).then(cells.str.replace_all(r"\.0+", "")).otherwise(cells)
        if are_numerals(sampled):
            self.in_engine[name] = nw.when(~cells.str.to_lowercase().is_in(NA_SPELLINGS)).then(self.in_engine[name])
        return name

    def _is_text(self, title: str) -> bool:
        kind = self.draft.table.flat(title).type
        return (pa.types.is_string(kind) or pa.types.is_dictionary(kind)) and not self._is_bytes(title)

    def _is_bytes(self, title: str) -> bool:
        return "binary" in self._stored_type(title)

    def _stored_type(self, title: str) -> str:
        first_rows = nw.from_native(self.lazy.first_rows.slice(0, 0))
        return str(first_rows.select(self.lazy.column(title)).to_native()[0].type)

    def _single(self, title: str) -> nw.Expr:
        """Select a column of one value a row. That may come in a list, as a network with one output gives it."""
        if "list" in self._stored_type(title).partition("<")[0]:
            return self._places(title, self.lazy.column(title), 1, "one value")[0]
        return self.lazy.column(title)

    def _places(self, title: str, lists: nw.Expr, size: int, wanted: str) -> list[nw.Expr]:
        """Take lists apart, of which all must have one size."""
        if self._stored_type(title).startswith("fixed_size_list"):
            kind: Any = self.lazy.frame.select(lists=lists).collect_schema()["lists"]
            lists = lists.cast(nw.List(kind.inner))
        fault = self.add(lists.list.len() != size, pa.nulls(len(self.draft.table), pa.bool_()))
        self.faults[fault] = f"{self.lazy.name}, column {quote(title)}: each row must hold {wanted}."
        return [lists.list.get(place) for place in range(size)]

    def drawn(self, title: str) -> list[nw.Expr]:
        """Read a column of numbers, or each place of a column of lists, of which every cell keeps some."""
        if title not in self.numbers:
            self.numbers[title] = (
                self._numbers_in_lists(title) if holds_lists(self.draft.table, title) else [self.as_number(title)]
            )
        return [nw.col(name) for name in self.numbers[title]]

    def as_number(self, title: str, strict: bool = True) -> str:
        """Add a field that holds a column as floats, with null where one is missing, or if not `strict`, no number."""
        cells, table, marks = self._single(title), self.draft.table, self.draft.settings.na_value
        sampled = read_any_numbers(table, title, marks)
        if not (is_number(table.column(title)) or pa.types.is_boolean(table.column(title).type)):
            written = as_text(table.column(title))
            plain = r"[+-]?\d+" if table.decimal == "," else PLAIN_NUMBER  # A point would then group thousands.
            if (is_odd := ~np.isnan(sampled) & ~matches(written, plain)).any() and strict:
                problem = f"{quote(written[first(is_odd)].as_py())} in {quote(title)} is not read as a number"
                raise self.lazy.refusal(problem, "Write plain numbers with a decimal point, or cast the column first.")
            cells = _number_in(cells.cast(nw.String), marks) if strict else _whole_number_in(cells.cast(nw.String))
        cells = cells.cast(nw.Float64)
        if numeric := [float(mark) for mark in marks if mark.lstrip("-").replace(".", "", 1).isdigit()]:
            cells = nw.when(~cells.is_in(numeric)).then(cells)
        return self.add(cells, pa.array(sampled, from_pandas=True))

    def _numbers_in_lists(self, title: str) -> list[str]:
        cells, stored = self.lazy.column(title), self.draft.table.column(title)
        is_record = pa.types.is_struct(self.lazy.first_rows[self.lazy.stored(title)].type)
        is_dense_vector = pa.types.is_struct(stored.type) and {"size", "values"} <= set(stored.type.names)
        is_dense_vector = is_dense_vector and stored.combine_chunks().field("size").null_count == len(stored)
        if is_dense_vector and is_record:
            cells = cells.struct.field("values")
        elif pa.types.is_struct(stored.type) or not is_nested(stored):
            raise self.lazy.refusal(
                f"the scores in {quote(title)} cannot be taken apart", "Give a column for each class, or a plain list."
            )
        sampled = read_lists(self.draft.table, title).T
        places = self._places(title, cells, len(sampled), f"{len(sampled)} numbers")
        return [
            self.add(place.cast(nw.Float64), pa.array(own, from_pandas=True))
            for place, own in zip(places, sampled, strict=True)
        ]

    def sampled(self, number: nw.Expr) -> Floats:
        """Work out a number for each row of the sample, with NaN for null."""
        return evaluated(pa.table(self.in_sample), number)

    def finite(self, number: nw.Expr) -> Floats:
        """List its finite values in the sample, or a lone 0 if it has none."""
        values = self.sampled(number)
        return values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)


def _number_in(text: nw.Expr, marks: Sequence[str]) -> nw.Expr:
    """Trim text, and put null for a missing number. That is slow, so it spares the cells that plainly hold one."""
    starts_with_digit = ((text >= "0") & (text < ":")) | ((text >= "-0") & (text < "-:"))
    is_bare = starts_with_digit & ~text.str.ends_with(" ")
    is_bare = is_bare & ~text.is_in(marks) if marks else is_bare
    trimmed = text.str.strip_chars()
    is_filled = ~trimmed.str.to_lowercase().is_in([*NO_NUMBER_SPELLINGS, *(mark.lower() for mark in marks)])
    return nw.when(is_bare).then(text).when(is_filled).then(trimmed)


def _whole_number_in(text: nw.Expr) -> nw.Expr:
    """Keep the text that is a whole number."""
    is_padded = text.str.contains(r"^\s*-?\d+(\.0*)?\s*$")
    return nw.when(text.str.contains(r"^\d+$")).then(text).when(is_padded).then(text.str.strip_chars())


def evaluated(rows: pa.Table, number: nw.Expr) -> Floats:
    """Work out an engine's expression on rows in memory, with NaN for null."""
    found = nw.from_native(rows).with_columns(value=number.cast(nw.Float64)).to_native()  # A constant fills every row.
    return to_numpy(found["value"], float, np.nan)


def coded(column: nw.Expr, codes: Mapping[Any, int]) -> nw.Expr:
    """Put codes in the place of some cells, and null in that of any other."""
    if len(codes) > _FEW_CELLS:
        return column.replace_strict(codes, default=None)
    found: nw.Expr = nw.lit(None, nw.Int32)
    for cell, code in codes.items():
        found = nw.when(column == cell).then(nw.lit(code, nw.Int32)).otherwise(found)
    return found

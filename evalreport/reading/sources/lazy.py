"""A table that an engine keeps. Only the answers to queries come into memory."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

import narwhals as nw
import numpy as np
import pyarrow as pa

from evalreport.errors import InputError, quote
from evalreport.reading.sources.arrow import BLANKS, to_numpy
from evalreport.reading.sources.cells import simplify
from evalreport.reading.sources.engines import Engine, LocalEngine, Native, engine_errors, engine_of
from evalreport.reading.sources.notation import decimal_mark
from evalreport.reading.sources.objects import table_of
from evalreport.reading.sources.table import Table, head_of
from evalreport.rows import Array

MOST_FETCHED = 4_000_000
"""A table of up to so many rows is simply fetched."""
FIRST_ROWS = 20_000

Frame: TypeAlias = nw.LazyFrame[Any]


@dataclass(frozen=True, eq=False)
class LazyTable:
    """In `frame` the columns are called c0, c1 and so on, so that no title of the user's needs quoting."""

    name: str
    engine: Engine
    frame: Frame
    header: tuple[str, ...]
    progress: Callable[[str], None]
    delimiter: str
    """That of a text file which the engine was handed. It bears on how numbers are written."""

    def collect(self, frame: Frame, step: str, most: int | None = None) -> pa.Table:
        """Run a query for up to so many rows, and say what it is for."""
        self.progress(f"{self.engine.name}: {step}")
        with engine_errors(self.engine.name, self.name, header=self.header):
            return self.engine.collect(frame.to_native(), most)

    @property
    def is_local(self) -> bool:
        """Whether the engine runs within this process."""
        return isinstance(self.engine, LocalEngine)

    def hashes(self, frame: Frame, of: str, beside: str, step: str) -> Iterator[tuple[Array, Array]]:
        """Stream each row's 64-bit hash of one column, and its whole number in another, from a local engine."""
        assert isinstance(self.engine, LocalEngine)
        self.progress(f"{self.engine.name}: {step}")
        with engine_errors(self.engine.name, self.name, header=self.header):
            for batch in self.engine.hashes(frame.to_native(), of, beside):
                yield to_numpy(batch[of], np.uint64), to_numpy(batch[beside], np.uint64)

    @cached_property
    def size(self) -> int:
        """The number of rows."""
        return int(self.collect(self.frame.select(nw.len()), "counting the rows")[0][0].as_py())

    @property
    def is_large(self) -> bool:
        """Whether it has too many rows to be fetched."""
        return self.size > MOST_FETCHED

    @cached_property
    def first_rows(self) -> pa.Table:
        """The start of every column."""
        return self.collect(self.frame.head(FIRST_ROWS), "reading the first rows")

    def stored(self, title: str) -> str:
        """Name the column of `frame` that holds a title, be it whole or as a field of a record."""
        holders = [own for own in self.header if title == own or title.startswith(f"{own}.")]
        return f"c{self.header.index(max(holders, key=len))}"

    def column(self, title: str) -> nw.Expr:
        """Select a column, or by its dotted name a field of one."""
        stored = self.stored(title)
        cells = nw.col(stored)
        for field in title.removeprefix(self.header[int(stored[1:])]).split(".")[1:]:
            cells = cells.struct.field(field)
        return cells

    def as_table(self, rows: pa.Table) -> Table:
        """Give fetched columns their titles again."""
        table = table_of(self.name, rows.rename_columns([self.header[int(name[1:])] for name in rows.column_names]))
        return replace(table, delimiter=self.delimiter, decimal=self._decimal) if self.delimiter else table

    @cached_property
    def _decimal(self) -> str:
        return decimal_mark(cell for column in self.first_rows.columns[:200] for cell in head_of(simplify(column)))

    def fetch(self, stored: Sequence[str] = ()) -> Table:
        """Fetch some columns, or all. It takes one query, since two may give the rows in different orders."""
        if self.is_large:
            raise self.refusal("it cannot be joined or compared with another table", "Join them in the engine first.")
        return self.as_table(self.collect(self.frame.select(stored or nw.all()), "fetching the rows"))

    def refusal(self, problem: str, way_out: str) -> InputError:
        """Build the error for what cannot be done without fetching."""
        return InputError(
            f"{self.name} has {self.size:,} rows. Past {MOST_FETCHED:,} they stay in {self.engine.name}, where "
            f"{problem}. {way_out}"
        )

    def without_nan(self, frame: Frame, names: Sequence[str]) -> Frame:
        """Put null in the place of NaN."""
        return _wrapped(self.engine.without_nan(frame.to_native(), names)) if names else frame

    def trimmed(self, frame: Frame, names: Sequence[str]) -> Frame:
        """Take the blanks off both ends of some text, and put null where nothing is left."""
        return _wrapped(self.engine.trimmed(frame.to_native(), names, BLANKS)) if names else frame

    def with_chance(self, frame: Frame, name: str, seed: int) -> Frame:
        """Add a random number from 0 to 1."""
        return _wrapped(self.engine.with_chance(frame.to_native(), name, seed))

    def with_hash(self, frame: Frame, name: str, of: str) -> Frame:
        """Add a number from 0 to 1 that is equal for equal values."""
        return _wrapped(self.engine.with_hash(frame.to_native(), name, of))

    def with_seconds(self, frame: Frame, name: str, of: str, is_zoned: bool) -> Frame:
        """Add a time as seconds since 1970."""
        return _wrapped(self.engine.with_seconds(frame.to_native(), name, of, is_zoned))

    def grouped(
        self, frame: Frame, keys: Sequence[str], sums: Sequence[str], picks: Mapping[str, tuple[str, str]]
    ) -> Frame:
        """Group, sum, and pick each column from the row where another is highest."""
        return _wrapped(self.engine.grouped(frame.to_native(), keys, sums, picks))


def _wrapped(native: Native) -> Frame:
    frame: Frame = nw.from_native(native)
    return frame


def open_lazy(
    name: str, native: Native, progress: Callable[[str], None] = lambda _: None, delimiter: str = ""
) -> LazyTable:
    """Look at the columns of a DuckDB relation, a Spark DataFrame or a Polars LazyFrame."""
    engine = engine_of(native)
    assert engine is not None
    with engine_errors(engine.name, name):
        header = tuple(title.strip() for title in _wrapped(native).columns)
        if not header:
            raise InputError(f"{name} is empty.")
        for title in {title for title in header if header.count(title) > 1}:
            raise InputError(f"{name} has more than one column named {quote(title)}. Rename or remove one.")
        frame = _wrapped(engine.renamed(native, [f"c{place}" for place in range(len(header))]))
    return LazyTable(name, engine, frame, header, progress, delimiter)


def without_places(table: Table) -> Table:
    """Let messages name no row, for rows that have lost their places."""
    return replace(table, locate=lambda _: table.name)

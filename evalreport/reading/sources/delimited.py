"""CSV and its relatives. Python looks at the first rows to find the dialect, and Arrow reads the rest."""

import re
import threading
import weakref
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import pyarrow as pa
import pyarrow.csv

from evalreport.errors import InputError, quote
from evalreport.formatting import plural
from evalreport.reading.sources import dialect
from evalreport.reading.sources.arrow import ArrowArray, as_text, is_number, matches
from evalreport.reading.sources.dialect import DELIMITERS, MOST_ROW_BYTES, Hints, TextRow, split_rows
from evalreport.reading.sources.header import settle_header
from evalreport.reading.sources.notation import PLAIN_NUMBER, decimal_mark, is_absent
from evalreport.reading.sources.table import HEAD, Table
from evalreport.results import Choice

_INDEX = "Unnamed: 0"
"""What pandas calls a first column without a name."""
_TOTAL = re.compile(r"((grand |sub)?totals?|sum|average|avg|mean|overall|gesamt|summe):*", re.IGNORECASE)


@dataclass(eq=False)
class _Text:
    """A table's text and its dialect. Tidying replaces the text, but keeps its line numbers."""

    name: str
    hints: Hints
    unit: str
    """What messages call a line."""
    text: bytearray
    delimiter: str
    decimal: str
    top: TextRow
    """The header's row."""
    header: list[str]
    rows: list[list[str]]
    """The first rows."""
    block_size: int = 1 << 22
    """The bytes that Arrow takes at a time. Small blocks are quicker, but a row must fit in one."""
    keeps_empty_rows: bool = False

    def head(self, title: str) -> list[str]:
        """List a column's first cells."""
        return [row[self._position[title]] for row in self.rows if len(row) == len(self.header)]

    def fetch(self, titles: Sequence[str], verbatim: bool) -> list[ArrowArray]:
        """Read columns. A clean file takes one pass, and any other is tidied and then read as text."""
        if not self.rows:
            return [pa.chunked_array([], pa.string())] * len(titles)
        types = {title: pa.string() if verbatim else self.type_of(title) for title in titles}
        columns, start = self.parse(types), self.top.end
        if not columns or (not self.keeps_empty_rows and all(map(_has_blanks, columns))):
            blank_row = rb'(?<![^\r\n])(?:[ \t%b]|""|(?!))++(?![^\r\n])' % re.escape(self.delimiter.encode())
            self.text = self.text[:start] + re.sub(blank_row, b"", self.text[start:])
            self.block_size = MOST_ROW_BYTES
            columns = self.parse(types) or self.parse(dict.fromkeys(titles, pa.string()))
        if b'"' in self.text and (not columns or _may_hide_rows(self.text, start, len(columns[0]))):
            self.check_quotes()
        if not columns:
            raise self._ragged_row()
        pa.default_memory_pool().release_unused()
        return columns

    def type_of(self, title: str) -> pa.DataType:
        """Let Arrow parse a column as numbers where its first cells leave no doubt."""
        head = self.head(title)
        cells = {cell for cell in head if not is_absent(cell)}
        if self.hints.is_identifier(title):
            whole = cells and all(re.fullmatch(r"0|[1-9]\d{0,17}", cell) for cell in cells)
            return pa.int64() if whole else pa.string()
        mark = self.decimal or ("" if self.delimiter == ";" else ".")
        plain = re.compile(PLAIN_NUMBER.replace(r"\.", re.escape(mark))).fullmatch
        measured = any(mark in cell or "e-" in cell for cell in cells) or self.hints.is_measure(title)
        if mark and measured and all(map(plain, cells)):
            return pa.float64()
        return pa.dictionary(pa.int32(), pa.string()) if 2 * len(cells) <= len(head) else pa.string()

    def parse(self, types: dict[str, pa.DataType]) -> list[ArrowArray]:
        """Let Arrow read some columns. Return nothing where the text does not fit them."""
        width = len(self.header)
        numbered = {str(self._position[title]): kind for title, kind in types.items()}
        reading = pyarrow.csv.ReadOptions(
            column_names=list(map(str, range(width))), block_size=max(self.block_size, min(width << 14, 1 << 26))
        )
        parsing = pyarrow.csv.ParseOptions(delimiter=self.delimiter, newlines_in_values=b'"' in self.text)
        converting = pyarrow.csv.ConvertOptions(
            column_types=numbered,
            include_columns=list(numbered),
            null_values=["", "NA", "N/A", "NaN", "nan", "null", "NULL", "#N/A"],
            decimal_point=self.decimal or ".",
            check_utf8=False,
        )
        # Arrow's threads need Python to let go of the text. One that does so while Python exits aborts the process.
        body, released = memoryview(self.text)[self.top.end :], threading.Event()
        weakref.finalize(body, released.set)
        try:
            columns = list(pyarrow.csv.read_csv(pa.py_buffer(body), reading, parsing, converting).columns)
        except pa.ArrowInvalid:
            columns = []
        del body
        released.wait(1)
        return columns

    def line(self, offset: int) -> str:
        """Name the line at an offset."""
        feeds, returns, both = (self.text.count(end, 0, offset) for end in (b"\n", b"\r", b"\r\n"))
        return f"{self.unit} {feeds + returns - both + 1}"

    def locate(self, row: int) -> str:
        """Name the file and line of a row."""
        found = next(islice(split_rows(self.text, self.top.end, self.delimiter), row, None), self.top)
        return f"{self.name}, {self.line(found.start)}"

    def check_quotes(self) -> None:
        """Refuse a quote that is never closed."""
        if (offset := dialect.unclosed_quote(self.text, self.top.start, self.delimiter)) is not None:
            raise self._fault(offset, "a quote is opened but not closed. Close or remove it.")

    def check_totals(self) -> None:
        """Refuse a last row that sums up the others."""
        near_end = max(0, len(self.text) - 20_000)
        start = max(self.top.end, *(self.text.rfind(end, 0, near_end) for end in (b"\n", b"\r")))
        tail = list(split_rows(self.text, start, self.delimiter))
        if tail and (problem := totals_in([*self.rows[:-1], *(row.cells for row in tail)])):
            raise self._fault(tail[-1].start, problem)

    def _ragged_row(self) -> InputError:
        for row in split_rows(self.text, self.top.end, self.delimiter):
            if row.end - row.start > MOST_ROW_BYTES:
                return self._fault(row.start, dialect.LONG_ROW)
            if len(row.cells) != len(self.header):
                written = quote(self.text[row.start : row.end].decode().strip())
                return self._fault(
                    row.start,
                    f"{written} has {plural(len(row.cells), 'value')}, but the header has "
                    f"{len(self.header)}. Correct or remove the {self.unit}, and put quotes around any "
                    f"value that holds {DELIMITERS.get(self.delimiter, self.delimiter)}.",
                )
        return InputError(f"{self.name} cannot be read as a table. Save it again as CSV.")

    def _fault(self, offset: int, problem: str) -> InputError:
        return InputError(f"{self.name}, {self.line(offset)}: {problem}")

    @cached_property
    def _position(self) -> dict[str, int]:
        return {title: index for index, title in enumerate(self.header)}


def read_delimited(name: str, text: bytearray, hints: Hints, unit: str = "line") -> Table:
    """Open UTF-8 text as a table."""
    text = dialect.with_doubled_quotes(text)
    notes: tuple[Choice, ...] = ()
    if names := dialect.known_layout(text, hints):
        text, delimiter, top = dialect.with_single_spaces(text, len(names)), " ", TextRow(0, 0, names)
    else:
        delimiter, likeliest = dialect.find_dialect(text, hints)
        if likeliest is None:
            raise InputError(f"{name} is empty.")
        top, notes = settle_header(name, text, delimiter, likeliest, hints)
    if delimiter != " " and b'"' in text and delimiter.encode() + b' "' in text:
        # Arrow takes a quote after a space for an ordinary character.
        padded = rb"(^|[\r\n%b]) *(%b)" % (re.escape(delimiter.encode()), dialect.QUOTED)
        text = text[: top.end] + re.sub(padded, rb"\1\2", text[top.end :])
    rows = [row.cells for row in dialect.first_rows(text, top.end, delimiter, HEAD)]
    header = dialect.fit_header(top.cells, rows, quoted=text[top.end : top.end + 3].lstrip().startswith(b'"'))
    decimal = decimal_mark(cell for row in rows for cell in row[:200])
    index = () if header[0] or _INDEX in header else (_INDEX,)
    file = _Text(name, hints, unit, text, delimiter, decimal, top, [*index, *header[len(index) :]], rows)
    file.check_totals()
    if re.search("[\r\n]", "".join(header)) or not rows:
        file.check_quotes()
    traits = {
        f"separated by {DELIMITERS.get(delimiter, delimiter)}": delimiter != "," and not names,
        "decimal commas": decimal == ",",
        f"header on {file.line(top.start)}": 0 < top.start < top.end,
    }
    unusual = ", ".join(trait for trait, holds in traits.items() if holds)
    if unusual:
        notes = (Choice(subject="Format", value=unusual, reason="seen in the first rows"), *notes)
    table = Table(
        name=name,
        header=tuple(filter(None, header)),
        members=index,
        head=file.head,
        fetch=file.fetch,
        locate=file.locate,
        delimiter=delimiter,
        decimal=decimal,
        doubtful_first_row=top.start == top.end and rows[:1] == [["0"]] and not hints.columns,
        choices=notes,
    )
    whole = replace(file, keeps_empty_rows=True)
    return replace(
        table, with_empty_rows=lambda: replace(table, fetch=whole.fetch, locate=lambda row: f"{name}, row {row + 1}")
    )


def totals_in(rows: Sequence[Sequence[str]]) -> str | None:
    """Say so if the last of some rows sums up the others, unless its first word is an ordinary value."""
    word = next(filter(None, rows[-1]), "")
    is_total = _TOTAL.fullmatch(word) and not any(word in cells for cells in rows[:-1])
    return f"{quote(word)} marks a row of totals. Remove that row." if is_total else None


def _has_blanks(cells: ArrowArray) -> bool:
    if is_number(cells):
        return bool(cells.null_count)
    values = cells.unique().dictionary if pa.types.is_dictionary(cells.type) else cells
    return bool(matches(as_text(values), "").any())


def _may_hide_rows(text: bytearray, start: int, rows: int) -> bool:
    """Tell whether a quote may have swallowed lines, which Arrow lets pass in the last column."""
    lines = (text.count(b"\n", start) or text.count(b"\r", start)) + (text[-1] not in b"\r\n")
    return lines != rows or text.count(b'"', start) % 2 == 1

"""Ids, groups and clusters: columns that may have as many values as rows, and so stay in Arrow."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import DTypeLike

from evalreport.reading.sources.arrow import ArrowArray, as_text, encode, is_number, keep_values, matches, to_numpy
from evalreport.reading.sources.notation import NA_WORDS
from evalreport.reading.sources.table import Table
from evalreport.rows import Array, Column


def read_identifiers(columns: Sequence[tuple[Table, str]], missing: str = "") -> list[Column]:
    """Read columns that may have a value per row, with codes that compare across them. -1 is missing."""
    compact = [_without_repeats(table.flat(name)) for table, name in columns]
    pieces = [_identifiers(cells) for cells, _ in compact]
    if len({piece.type for piece in pieces}) > 1:
        pieces = [piece.cast(pa.string()) for piece in pieces]
    codes, values = encode(pa.chunked_array([chunk for piece in pieces for chunk in piece.chunks]))
    if missing or pa.types.is_string(values.type):
        missing = missing or (f"|{NA_WORDS}" if are_numerals(values) else "")
        codes, values = keep_values(codes, values, ~matches(as_text(values), missing))
    names = _LazyNames(values)
    parts = np.split(codes, np.cumsum([len(piece) for piece in pieces])[:-1])
    return [Column(part[rows], names) for part, (_, rows) in zip(parts, compact, strict=True)]


def are_numerals(text: ArrowArray) -> bool:
    """Tell whether trimmed text holds whole numbers, and beside them only words such as NA."""
    numeral, filled = r"-?\d+(\.0+)?", text.drop_null()
    if not all(matches(own, f"|{numeral}|{NA_WORDS}").all() for own in (filled[:100], filled)):
        return False
    return bool(matches(filled, numeral).any())


def _without_repeats(cells: ArrowArray) -> tuple[ArrowArray, Array | slice]:
    """Reduce coded text, which may be too long to write out in each row, to its values and each row's place in them."""
    if not pa.types.is_dictionary(cells.type):
        return cells, slice(None)
    chunks = cells.unify_dictionaries().chunks
    indices = pa.chunked_array([chunk.indices for chunk in chunks])
    seen = indices.unique()
    return pa.chunked_array([chunks[0].dictionary.take(seen)]), to_numpy(pc.index_in(indices, seen), np.int32)


def _identifiers(cells: ArrowArray) -> ArrowArray:
    """Keep integers, which are quick to compare, and write anything else as text, with 1 for 1.0."""
    if pa.types.is_signed_integer(cells.type):
        return cells.cast(pa.int64())
    if pa.types.is_floating(cells.type):
        with suppress(pa.ArrowInvalid):  # As text, large ones would get an exponent.
            return cells.cast(pa.int64())
    text = as_text(cells)
    dotted = pc.any(pc.match_substring(text, ".0")).as_py()
    return pc.replace_substring_regex(text, r"^(-?\d+)\.0+$", r"\1") if dotted else text


class _LazyNames(Sequence[str]):
    """The values of an Arrow array as text, each made only when it is asked for."""

    def __init__(self, values: ArrowArray) -> None:
        self._values = values

    def __len__(self) -> int:
        return len(self._values)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        if is_number(self._values):
            return to_numpy(self._values, np.int64)
        return np.array(self._values.to_pylist(), object)

    def __getitem__(self, position: Any) -> Any:
        if isinstance(position, slice):
            return _LazyNames(self._values[position])
        return str(self._values[int(position)].as_py())

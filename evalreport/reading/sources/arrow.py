"""Between Arrow and NumPy. Arrow's `to_numpy` and `array` import pandas, which takes longer than most files."""

from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import DTypeLike

from evalreport.rows import Array, Codes, code_type

ArrowArray: TypeAlias = Any
"""Chunked or not. Arrow ships no types."""

BLANKS = " \t\r\n\xa0\u2009\u200b\u202f\u3000\ufeff"
"""What is trimmed from either end of a cell."""
_BLOCK = 1 << 20


def from_numpy(values: Array) -> ArrowArray:
    """View numbers as an Arrow array."""
    if values.dtype == bool:
        return from_numpy(values.view(np.uint8)).cast(pa.bool_())
    buffer = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, buffer])


def to_numpy(cells: ArrowArray, dtype: DTypeLike, missing: float = 0) -> Array:
    """Copy numbers or booleans into a new array, with a stand-in for nulls."""
    values = np.empty(len(cells), dtype)
    start = 0
    for chunk in filter(len, getattr(cells, "chunks", [cells])):
        part = values[start : start + len(chunk)]
        part[:] = _view(chunk)
        if chunk.null_count:
            part[_view(chunk.is_null()).view(bool)] = missing
        start += len(chunk)
    return values


def _view(chunk: ArrowArray) -> Array:
    """View a chunk's values, with whatever lies in the place of nulls."""
    chunk = chunk.cast(pa.uint8()) if pa.types.is_boolean(chunk.type) else chunk
    return np.from_dlpack(pa.Array.from_buffers(chunk.type, len(chunk), [None, chunk.buffers()[1]], 0, chunk.offset))


def is_number(cells: ArrowArray) -> bool:
    """Tell whether cells are stored as numbers."""
    return bool(pa.types.is_floating(cells.type) or pa.types.is_integer(cells.type))


def is_nested(cells: ArrowArray) -> bool:
    """Tell whether each cell holds a list or a record."""
    return bool(pa.types.is_nested(cells.type))


def has_fractions(cells: ArrowArray) -> bool:
    """Tell whether any number is not whole."""
    if not pa.types.is_floating(cells.type):
        return False
    blocks = (to_numpy(cells.slice(start, _BLOCK), float) for start in range(0, len(cells), _BLOCK))
    return any((np.floor(block) < block).any() for block in blocks)


def as_text(cells: ArrowArray) -> ArrowArray:
    """Write cells as trimmed text. NaN becomes empty, and null stays null."""
    text = cells.cast(pa.string())
    if pa.types.is_boolean(cells.type):
        return pc.utf8_capitalize(text)
    if pa.types.is_floating(cells.type):
        return pc.replace_substring_regex(text, "^-?nan$", "")
    return pc.utf8_trim(text, BLANKS)


def matches(text: ArrowArray, pattern: str) -> Array:
    """Mark the cells that match a pattern in full, whatever their case."""
    return to_numpy(pc.match_substring_regex(text, f"^(?:{pattern})$", ignore_case=True), bool)


def encode(cells: ArrowArray) -> tuple[Codes, ArrowArray]:
    """Split a chunked column into codes and the distinct values that occur. The code of a null is -1."""
    if pa.types.is_signed_integer(cells.type) and not cells.null_count:
        low, high = pc.min_max(cells).as_py().values()
        if high - low < 2 * len(cells) and max(-low, high) < 2**62:  # Counting is much faster than hashing.
            codes = to_numpy(cells, code_type(max(-low, high, high - low)))
            codes -= low
            values = from_numpy(np.arange(low, high + 1))
            return keep_values(codes, values, tally(codes, len(values)) > 0)
    coded = pa.types.is_dictionary(cells.type)
    chunks = (cells.unify_dictionaries() if coded else cells.dictionary_encode()).chunks
    values = chunks[-1].dictionary
    codes = to_numpy(pa.chunked_array([chunk.indices for chunk in chunks]), code_type(len(values)), -1)
    return keep_values(codes, values, tally(codes, len(values)) > 0) if coded else (codes, values)


def keep_values(codes: Codes, values: ArrowArray, keep: Array) -> tuple[Codes, ArrowArray]:
    """Keep some of the distinct values. Rows of the others get the code -1."""
    if keep.all():
        return codes, values
    lookup = np.append(np.where(keep, np.cumsum(keep) - 1, -1), -1).astype(codes.dtype)
    return lookup[codes], values.filter(from_numpy(keep))


def tally(codes: Codes, size: int) -> Array:
    """Count each code but -1. Blocks spare a 64-bit copy of the whole column."""
    counts = np.zeros(size + 1, np.int64)
    step = max(_BLOCK, size)
    for start in range(0, len(codes), step):
        counts += np.bincount(np.add(codes[start : start + step], 1, dtype=np.intp), minlength=size + 1)
    return counts[1:]


def first(mask: Array) -> int:
    """Find the first marked row."""
    return int(mask.argmax())

"""Work on long arrays a chunk at a time.

A chunk stays in the cache, whereas each temporary as long as the rows is fresh memory, which costs more than the
arithmetic. NumPy also widens every narrow code to eight bytes before it counts or looks one up.

`np.add.at`, and `np.cumsum` in place, keep the interpreter's lock and so halt the other thread. Long work avoids them.
"""

from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np
import pyarrow as pa

from evalreport.rows import Array, Codes, Floats, code_type
from evalreport.threads import each

CHUNK = 1 << 18
FEW_CODES, _LANES = 16, 8
_LANE_OF = (np.arange(CHUNK) % _LANES).astype(np.int8)

T = TypeVar("T")


def chunks(size: int, length: int | None = None) -> Iterator[slice]:
    """Cut so many positions into chunks."""
    length = length or CHUNK
    return (slice(start, start + length) for start in range(0, size, length))


def each_chunk(work: Callable[[slice], T], size: int) -> list[T]:
    """Do some work on each chunk of so many positions, with any core that is free."""
    return each(work, chunks(size))


def mapped(function: Callable[..., Array], *arrays: Array) -> Array:
    """Apply a function that treats each position apart to arrays of shape (n,)."""
    size = len(arrays[0])
    if size <= CHUNK:
        return function(*arrays)
    found = np.empty(size, function(*(array[:1] for array in arrays)).dtype)

    def fill(chunk: slice) -> None:
        found[chunk] = function(*(array[chunk] for array in arrays))

    each_chunk(fill, size)
    return found


def looked_up(table: Array, codes: Codes) -> Array:
    """Give `table[codes]`."""
    if len(codes) <= CHUNK:
        return table.take(codes)
    found = np.empty(len(codes), table.dtype)
    # Only in this mode does NumPy write straight to `out`.
    each_chunk(lambda chunk: table.take(codes[chunk], out=found[chunk], mode="wrap"), len(codes))
    return found


def put(target: Array, positions: Codes, values: Array) -> None:
    """Set `target[positions] = values`, where no position has two different values."""

    def fill(chunk: slice) -> None:
        target[positions[chunk].astype(np.intp, copy=False)] = values[chunk]

    each_chunk(fill, len(positions))


def make_room(size: int) -> None:
    """Before work on so many rows, hand back the freed memory that the allocator keeps but cannot use for them."""
    if size > 4 * CHUNK:
        pa.system_memory_pool().release_unused()


def paired_codes(first: Codes, second: Codes, sizes: tuple[int, int]) -> Codes:
    """Number each pair of codes, given how many there are of each: first · sizes[1] + second."""
    codes = first.astype(code_type(max(sizes[0], 1) * sizes[1]))
    codes *= sizes[1]
    np.add(codes, second, out=codes, casting="unsafe")
    return codes


def totals(codes: Codes, weight: Array | None, size: int = 0, times: Floats | None = None) -> Floats:
    """Add up the weight of each code, or weight · times. Takes shapes (n,), and gives at least `size` totals."""
    if weight is None:
        weight, times = times, None
    size = max(size, int(codes.max()) + 1 if len(codes) else 0)

    def of_chunk(chunk: slice) -> Array:
        own = None if weight is None else weight[chunk] if times is None else weight[chunk] * times[chunk]
        return _count(codes[chunk], own, size)

    length = max(CHUNK, 2 * size)  # Every chunk gives all the totals, so many codes call for long ones.
    first, *others = each(of_chunk, chunks(len(codes) or 1, length))
    sums = first.astype(float, copy=False)
    for own in others:
        sums += own
    return sums


def _count(codes: Codes, weight: Array | None, size: int) -> Array:
    """Do as `np.bincount`, which with few codes waits for each addition before it can make the next."""
    if size > FEW_CODES or len(codes) < CHUNK:
        return np.bincount(codes, weight, size)
    if weight is None:
        return np.array([np.count_nonzero(codes == code) for code in range(size)])
    lanes = codes.astype(np.int8) * _LANES + _LANE_OF[: len(codes)]
    return np.asarray(np.bincount(lanes, weight, size * _LANES).reshape(size, _LANES).sum(axis=1))

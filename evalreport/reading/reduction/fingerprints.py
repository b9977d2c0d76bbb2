"""Find the ids that cross a line by sorting their hashes on disk.

An engine within this process would need several times as long to group by them, and can run out of memory.
"""

import math
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from evalreport import threads
from evalreport.errors import InputError
from evalreport.rows import Array

PLACE_BITS = 11
"""So many of a hash's last bits may give way to the row's place. The other 53 fit a float."""
AT_ONCE, _MANY_FILES = 1_000_000, 256
MOST_SUSPECTS = 16
"""DuckDB compares every row with each."""


@dataclass(frozen=True)
class Crossing:
    """How many hashes lie on several sides of a line, and the lowest of them, as `with_hash` gives them."""

    count: int
    suspects: Array


def crossings(
    batches: Iterable[tuple[Array, Array]], size: int, place_bits: int, lines: Sequence[tuple[int, int]]
) -> tuple[int, list[Crossing]]:
    """Count the different hashes among up to `size` rows, and find those that cross each line.

    A batch holds 64-bit hashes and places. A line is given by how many of a place's last bits to drop to leave its
    round and side, and how many to leave its round alone.
    """

    def examine(path: Path) -> tuple[int, list[Crossing]]:
        keys = np.fromfile(path, np.uint64)
        keys.sort()
        repeats = np.flatnonzero((keys[1:] ^ keys[:-1]) >> place_bits == 0)
        pairs = keys[repeats], keys[repeats + 1]
        return len(keys) - len(repeats), [_crossing(*pairs, place_bits, *line) for line in lines]

    # Short files sort fastest, but every batch adds to each of them.
    files = math.ceil(max(min(size / AT_ONCE, _MANY_FILES), size / (8 * AT_ONCE)))
    keyed = (hashes >> place_bits << place_bits | places for hashes, places in batches)
    try:
        with tempfile.TemporaryDirectory(prefix="evalreport-") as folder, threads.for_rows(size):
            found = threads.each(examine, _dealt_to_files(keyed, files, Path(folder)))
    except OSError as error:
        raise InputError(
            f"Looking for leaks takes up to {8 * size / 1e9:.1f} GB of temporary files: {error.strerror}. "
            "Set TMPDIR to a folder with that much room."
        ) from None
    return sum(total for total, _ in found), [_joined([own[line] for _, own in found]) for line in range(len(lines))]


def _dealt_to_files(batches: Iterator[Array], parts: int, folder: Path) -> list[Path]:
    """Write the keys to files by their range, so that one hash lies in one file."""
    paths = [folder / str(part) for part in range(parts)]
    floors = np.array([(part << 32) // parts << 32 for part in range(1, parts)], np.uint64)

    def write(keys: Array) -> None:
        keys.sort()
        keys = keys[np.append(True, keys[1:] != keys[:-1])]
        for path, own in zip(paths, np.split(keys, keys.searchsorted(floors)), strict=True):
            with path.open("ab") as file:
                file.write(own.data)

    # One lasting thread sorts while the engine reads on. Each new thread would keep a heap of its own.
    with ThreadPoolExecutor(1) as sorter:
        keys = _next_keys(batches)
        while len(keys):
            writing = sorter.submit(write, keys)
            keys = _next_keys(batches)
            writing.result()
    return [path for path in paths if path.exists()]


def _next_keys(batches: Iterator[Array]) -> Array:
    held, size = [np.empty(0, np.uint64)], 0
    while size < 4 * AT_ONCE and (keys := next(batches, None)) is not None:
        held.append(keys)
        size += len(keys)
    return np.concatenate(held)


def _crossing(keys: Array, following: Array, place_bits: int, to_side: int, to_round: int) -> Crossing:
    """Compare the sorted keys with their neighbours of the same hash."""
    differences = keys ^ following
    crossing = keys[(differences >> to_round == 0) & (differences >> to_side != 0)] >> place_bits
    is_new = np.diff(crossing, prepend=~crossing[:1]) != 0
    lowest = crossing[is_new][:MOST_SUSPECTS] >> (PLACE_BITS - place_bits)
    return Crossing(int(is_new.sum()), lowest / 2.0**53)


def _joined(parts: Sequence[Crossing]) -> Crossing:
    suspects = np.concatenate([np.empty(0), *(part.suspects for part in parts)])
    return Crossing(sum(part.count for part in parts), suspects[:MOST_SUSPECTS])

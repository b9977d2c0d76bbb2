"""Describe the files that --engine hands to an engine."""

import csv
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import pyarrow as pa

from evalreport.errors import InputError, quote
from evalreport.reading.sources.delimited import totals_in
from evalreport.reading.sources.parts import partitions, parts_in
from evalreport.reading.sources.table import read_errors

PLAIN_CSV = "--engine needs the header in the first line, and one kind of line end. Mend the file, or remove --engine."
_START = 2**16
"""The bytes of a file that are looked at, which hold a header of thousands of columns."""


@dataclass(frozen=True)
class Files:
    """The parts of one table."""

    paths: tuple[str, ...]
    folder: str | None
    """Where subfolders such as fold=3 start, if there are any."""
    keys: tuple[str, ...]
    """The columns that those give."""
    format: Literal["parquet", "json", "csv"]
    delimiter: str
    """Empty unless the files are CSV."""


def files_at(path: Path | None, parts: Sequence[Path]) -> Files:
    """Describe a file or a folder of parts on this machine."""
    if path is None or (path.exists() and not (path.is_file() or path.is_dir())):
        raise InputError("--engine reads its input more than once, which a pipe does not allow. Give a file.")
    parts = (parts or parts_in(path)) if path.is_dir() else [path]
    keys = tuple(partitions(path, parts)[0]) if path.is_dir() else ()
    start = _start(parts[0])
    kind: Literal["parquet", "json", "csv"] = "csv"
    if start.startswith(b"PAR1"):
        kind = "parquet"
    elif start.lstrip().startswith(b"{"):
        kind = "json"
    elif b"\0" in start or start.lstrip().startswith(b"["):
        raise InputError(f"--engine takes Parquet, JSON Lines or CSV in UTF-8, and {parts[0]} is none of them.")
    if start.removeprefix(b"\xef\xbb\xbf").lower().startswith(b"sep="):
        raise InputError(f"{parts[0]} begins with a line that names its delimiter. {PLAIN_CSV}")
    first_line = _first_line(start)
    delimiter = max(",;\t|", key=first_line.count) if kind == "csv" else ""
    if delimiter:
        _check_header(parts[0], next(csv.reader([first_line], delimiter=delimiter)))
        _check_end(parts[-1], start, delimiter)
    paths = tuple(os.path.abspath(part) for part in parts)
    return Files(paths, os.path.abspath(path) if keys else None, keys, kind, delimiter)


def differing_header(files: Files) -> str | None:
    """Find a part of a CSV table whose first line is not that of the first part."""
    first = _first_line(_start(Path(files.paths[0])))
    return next((path for path in files.paths[1:] if _first_line(_start(Path(path))) != first), None)


def _start(path: Path) -> bytes:
    with read_errors(str(path)), pa.input_stream(path.absolute(), compression=_packing(path)) as file:
        return bytes(file.read(_START))


def _first_line(start: bytes) -> str:
    return start.partition(b"\n")[0].partition(b"\r")[0].decode("utf-8-sig", errors="replace")


def _check_header(path: Path, header: Sequence[str]) -> None:
    if not header:
        raise InputError(f"The first line of {path} is empty. {PLAIN_CSV}")
    # An engine would number the titles that repeat, whatever their case, and so change what they seem to hold.
    titles = Counter(title.strip().casefold() for title in header if title.strip())
    for title in (title for title in header if titles[title.strip().casefold()] > 1):
        raise InputError(f"{path} has more than one column named {quote(title)}. Rename or remove one.")


def _check_end(path: Path, start: bytes, delimiter: str) -> None:
    """Refuse a row of totals, as a spreadsheet adds. The end of a packed file cannot be reached so quickly."""
    if _packing(path):
        return
    with read_errors(str(path)), path.open("rb") as file:
        file.seek(max(path.stat().st_size - _START, 0))
        lines = [*start.splitlines()[1:-1], *file.read().splitlines()[1:]]
    rows = [line.decode(errors="replace").replace('"', "").split(delimiter) for line in lines if line.strip()]
    if rows and (problem := totals_in(rows)):
        raise InputError(f"{path}, last line: {problem}")


def _packing(path: Path) -> str | None:
    return {".gz": "gzip", ".zst": "zstd", ".bz2": "bz2"}.get(path.suffix)

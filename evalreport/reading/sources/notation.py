"""How names and numbers are written, as far as finding a file's dialect needs to know."""

import os
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+")
NA_SPELLINGS = ("na", "n/a", "nan", "null", "#n/a", "<na>", "\\n")
"""In any case, these are missing among numbers. Among text labels they may be classes."""
NO_NUMBER_SPELLINGS = ("", "none", "-nan", *NA_SPELLINGS)
NA_WORDS, NO_NUMBER = ("|".join(map(re.escape, own)) for own in (NA_SPELLINGS, NO_NUMBER_SPELLINGS))
PLAIN_NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"
NUMBER_WITH = {
    ".": r"[+-]?(?:(?:\d+|[1-9]\d{0,2}(?:,\d{2,3})*,\d{3})(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?",
    ",": r"[+-]?(?:(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d+)?|,\d+)(?:[eE][+-]?\d+)?",
}
"""By decimal mark. The other mark may group thousands."""

is_absent = re.compile(NO_NUMBER, re.IGNORECASE).fullmatch
"""Matches what stands for a missing number."""

PACKED = r"(\.(gz|bz2|xz|zst|zstd|zip))?$"
_SUFFIX = re.compile(rf"(?<=.)(\.(snappy|zstd|gz))?\.[a-z][a-z\d]{{1,6}}{PACKED}", re.IGNORECASE)


def stem(name: str) -> str:
    """Name a file without its folders and the suffixes of its format and compression."""
    return _SUFFIX.sub("", os.path.basename(name))


@lru_cache(maxsize=1 << 16)
def words(name: str) -> tuple[str, ...]:
    """Split a name at punctuation, capitals and digits."""
    return tuple(word.casefold() for word in WORD.findall(unicodedata.normalize("NFKC", name)))


def squash(name: str) -> str:
    """Reduce a name to what survives any case, spacing and punctuation."""
    return "".join(words(name))


def natural(name: str) -> tuple[float, list[tuple[str, int, str]], str]:
    """Sort numbers by value, then text with its digits by value: -1, 2, 10, Fold2, Fold10."""
    number = float(name) if re.fullmatch(r"-?\d+(\.\d+)?", name) else float("inf")
    runs = re.findall(r"(\D*)0*(\d*)", name.casefold())
    return number, [(text, len(digits), digits) for text, digits in runs], name


def decimal_mark(cells: Iterable[str]) -> str:
    """Find the decimal mark that some cells show, or nothing where they show both or neither."""
    point, comma = (re.compile(pattern).fullmatch for pattern in NUMBER_WITH.values())
    bare = {cell.strip("%$€£¥ \xa0") for cell in cells if "." in cell or "," in cell}
    marks = {"." if point(cell) else "," for cell in bare if bool(point(cell)) != bool(comma(cell))}
    return marks.pop() if len(marks) == 1 else ""

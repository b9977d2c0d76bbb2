"""The few things that Narwhals cannot ask of an engine. All else is written once, for every engine."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Protocol, TypeAlias, runtime_checkable

Native: TypeAlias = Any
"""A DuckDB relation, a Spark DataFrame or a Polars LazyFrame."""

Picks = Mapping[str, tuple[str, str]]
"""By the name of a result: a column, and another whose highest value picks the row to take it from."""

BATCH = 2**18
"""The rows that a local engine hands over at a time."""
ZONE = ":[0-9.]+ ?[-+ZU]"
"""Finds the start of a zone in ISO text. A time without one must not be put in the session's."""


class Engine(Protocol):
    """Column names are plain words here, so they need no quotes."""

    name: str

    def renamed(self, table: Native, names: Sequence[str]) -> Native:
        """Give the columns new names, and types that Arrow can hold."""

    def without_nan(self, table: Native, names: Sequence[str]) -> Native:
        """Put null in the place of NaN, on whose order and equality the engines disagree."""

    def trimmed(self, table: Native, names: Sequence[str], blanks: str) -> Native:
        """Take some characters off both ends of text, and put null where nothing is left."""

    def with_chance(self, table: Native, name: str, seed: int) -> Native:
        """Add a random number from 0 to 1."""

    def with_hash(self, table: Native, name: str, of: str) -> Native:
        """Add a number from 0 to 1 that looks random, but is equal for equal values."""

    def with_seconds(self, table: Native, name: str, of: str, is_zoned: bool) -> Native:
        """Add a date, a time or ISO text as seconds since 1970, or null. One without a zone is taken as it stands."""

    def grouped(self, table: Native, keys: Sequence[str], sums: Sequence[str], picks: Picks) -> Native:
        """Group by some columns, sum others under their own names, and pick from the rest."""

    def collect(self, table: Native, most: int | None = None) -> Any:
        """Run the query, and give an Arrow table of up to so many rows."""


@runtime_checkable
class LocalEngine(Engine, Protocol):
    """One that runs within this process, so that rows can pass by at little cost."""

    def hashes(self, table: Native, of: str, beside: str) -> Iterator[Any]:
        """Give two columns in Arrow batches, the first as the 64 bits of which `with_hash` takes the leading 53."""

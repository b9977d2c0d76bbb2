"""The few things that Narwhals cannot ask of an engine. All else is written once, for every engine."""

import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, Protocol, TypeAlias, runtime_checkable

import pyarrow as pa

from evalreport.errors import InputError

Native: TypeAlias = Any
"""A DuckDB relation, a Spark DataFrame or a Polars LazyFrame."""

Picks = Mapping[str, tuple[str, str]]
"""By the name of a result: a column, and another whose highest value picks the row to take it from."""

_BATCH = 2**18
_SALT = 2**62
"""Beyond any seed of `with_chance`."""
_ENVIRONMENT = threading.Lock()
_LIBRARIES = {"duckdb", "_duckdb", "pyspark", "py4j", "polars", "narwhals"}


class Engine(Protocol):
    """Column names are plain words here, so they need no quotes."""

    name: str

    def renamed(self, table: Native, names: Sequence[str]) -> Native:
        """Give the columns new names, and types that Arrow can hold."""

    def without_nan(self, table: Native, names: Sequence[str]) -> Native:
        """Put null in the place of NaN, on whose order and equality the engines disagree."""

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


class DuckDB:
    """A relation. It stays on its own connection, whose settings are left alone."""

    name = "DuckDB"

    def renamed(self, table: Native, names: Sequence[str]) -> Native:
        casts = ["::VARCHAR" if str(kind) == "INTERVAL" else "" for kind in table.types]
        return table.project(", ".join(f"#{place + 1}{casts[place]} AS {name}" for place, name in enumerate(names)))

    def without_nan(self, table: Native, names: Sequence[str]) -> Native:
        # Parquet's statistics leave out NaN, and DuckDB would conclude that there is none. Adding infinity hides them.
        cleaned = ", ".join(f"CASE WHEN NOT isnan(abs({own}) + 'inf'::DOUBLE) THEN {own} END AS {own}" for own in names)
        return table.project(f"* REPLACE ({cleaned})")

    def with_chance(self, table: Native, name: str, seed: int) -> Native:
        return table.project(f"*, random() AS {name}")  # Its threads draw in no fixed order, so a seed would not help.

    def with_hash(self, table: Native, name: str, of: str) -> Native:
        return table.project(f"*, (hash({of}) >> 11)::BIGINT / {2.0**53}::DOUBLE AS {name}")

    def with_seconds(self, table: Native, name: str, of: str, is_zoned: bool) -> Native:
        if str(table.types[table.columns.index(of)]) == "VARCHAR":
            of = f"TRY_CAST({of} AS {'TIMESTAMPTZ' if is_zoned else 'TIMESTAMP'})"
        return table.project(f"*, epoch({of}) AS {name}")

    def grouped(self, table: Native, keys: Sequence[str], sums: Sequence[str], picks: Picks) -> Native:
        totals = [f"sum({name}) AS {name}" for name in sums]
        picked = [f"arg_max_null({of}, {by}) AS {name}" for name, (of, by) in picks.items()]
        return table.aggregate(", ".join([*keys, *totals, *picked]), ", ".join(keys))

    def collect(self, table: Native, most: int | None = None) -> Any:
        if most is None:
            return table.to_arrow_table()
        batches, size = [], 0
        with table.to_arrow_reader(_BATCH) as reader:  # A LIMIT would keep the scan to one thread.
            for batch in reader:
                batches.append(batch)
                size += len(batch)
                if size >= most:
                    break
            return pa.Table.from_batches(batches, reader.schema).slice(0, most).combine_chunks()

    def hashes(self, table: Native, of: str, beside: str) -> Iterator[Any]:
        yield from table.project(f"hash({of}) AS {of}, {beside}").to_arrow_reader(_BATCH)


class Spark:
    """A DataFrame. It stays in its own session, whose settings are left alone."""

    name = "Spark"

    def renamed(self, table: Native, names: Sequence[str]) -> Native:
        from pyspark.sql import functions

        table = table.toDF(*names)
        plain = {name: functions.unwrap_udt(name) for name, kind in table.dtypes if kind == "vector"}
        plain |= {name: table[name].cast("string") for name, kind in table.dtypes if kind.startswith("interval")}
        return table.withColumns(plain) if plain else table

    def without_nan(self, table: Native, names: Sequence[str]) -> Native:
        from pyspark.sql import functions

        return table.withColumns({name: functions.when(~functions.isnan(name), table[name]) for name in names})

    def with_chance(self, table: Native, name: str, seed: int) -> Native:
        return _new_stage(table).selectExpr("*", f"rand({seed % 2**62}) AS {name}")

    def with_hash(self, table: Native, name: str, of: str) -> Native:
        return table.selectExpr("*", f"shiftrightunsigned(xxhash64({of}), 11) / {2**53}D AS {name}")

    def with_seconds(self, table: Native, name: str, of: str, is_zoned: bool) -> Native:
        kind = dict(table.dtypes)[of]
        # With timestampdiff, the session's zone would shift the hour that it skips in spring.
        seconds = f"CAST(TRY_CAST({of} AS TIMESTAMP_NTZ) - TIMESTAMP_NTZ'1970-01-01' AS BIGINT)"
        if kind == "date":
            seconds = f"unix_date({of}) * 86400L"
        elif kind == "timestamp" or is_zoned:
            seconds = f"unix_seconds(TRY_CAST({of} AS TIMESTAMP))"
        return table.selectExpr("*", f"CAST({seconds} AS DOUBLE) AS {name}")

    def grouped(self, table: Native, keys: Sequence[str], sums: Sequence[str], picks: Picks) -> Native:
        from pyspark.sql import functions

        totals = [functions.sum(name).alias(name) for name in sums]
        picked = [functions.max_by(of, by).alias(name) for name, (of, by) in picks.items()]
        return _new_stage(table).groupBy(*keys).agg(*totals, *picked)

    def collect(self, table: Native, most: int | None = None) -> Any:
        return (table if most is None else table.limit(most)).toArrow()


def _new_stage(table: Native) -> Native:
    """End Spark's generated method here, without a shuffle. Java only interprets one of over 8,000 bytes."""
    return table.coalesce(2**31 - 1)


class Polars:
    """A LazyFrame, run by the streaming engine."""

    name = "Polars"

    def renamed(self, table: Native, names: Sequence[str]) -> Native:
        return table.rename(dict(zip(table.collect_schema(), names, strict=True)))

    def without_nan(self, table: Native, names: Sequence[str]) -> Native:
        import polars as pl

        return table.with_columns(pl.col(names).fill_nan(None))

    def with_chance(self, table: Native, name: str, seed: int) -> Native:
        import polars as pl

        return table.with_row_index(name).with_columns((pl.col(name).hash(seed % 2**62) // 2**11) / 2.0**53)

    def with_hash(self, table: Native, name: str, of: str) -> Native:
        import polars as pl

        return table.with_columns(((pl.col(of).hash(_SALT) // 2**11) / 2.0**53).alias(name))

    def with_seconds(self, table: Native, name: str, of: str, is_zoned: bool) -> Native:
        import polars as pl

        seconds = pl.col(of).dt.epoch("s")
        if table.collect_schema()[of] == pl.String:
            table, seconds = table.with_columns(pl.col(of).str.strip_chars()), _iso_seconds(pl.col(of), is_zoned)
        return table.with_columns(seconds.cast(pl.Float64).alias(name))

    def grouped(self, table: Native, keys: Sequence[str], sums: Sequence[str], picks: Picks) -> Native:
        import polars as pl

        picked = {name: pl.col(of).max_by(by) for name, (of, by) in picks.items()}
        return table.group_by(keys).agg(pl.col(sums).sum(), **picked)

    def collect(self, table: Native, most: int | None = None) -> Any:
        import polars as pl

        table = table if most is None else table.head(most)
        table = table.select(_copied(pl.col(name), kind) for name, kind in table.collect_schema().items())
        with _polars_limits():
            # Thousands of small chunks would each pin a page of the memory that the query used.
            return table.collect(engine="streaming").rechunk().to_arrow(compat_level=pl.CompatLevel.oldest())

    def hashes(self, table: Native, of: str, beside: str) -> Iterator[Any]:
        import polars as pl

        hashed = table.select(pl.col(of).hash(_SALT), beside)
        with _polars_limits():
            for batch in hashed.collect_batches(chunk_size=_BATCH, maintain_order=False, engine="streaming"):
                yield batch.to_arrow()


def _iso_seconds(text: Any, is_zoned: bool) -> Any:
    """Read ISO text in Polars by the places of its digits. Left to find the format, it is many times slower."""
    import polars as pl

    def number(of: Any, start: int) -> Any:
        return of.str.slice(start, 2).cast(pl.Int64, strict=False)

    day = text.str.slice(0, 10).str.to_date("%Y-%m-%d", strict=False, cache=False).dt.epoch("s")
    seconds = pl.when(text.str.slice(16, 1) == ":").then(number(text, 17)).otherwise(0)
    clock = 3600 * number(text, 11) + 60 * number(text, 14) + seconds
    if is_zoned:
        zone = text.str.slice(16).str.strip_chars_start("0123456789:. ")
        minutes = number(zone.str.slice(3).str.strip_prefix(":"), 0)
        offset = 3600 * number(zone, 1).fill_null(0) + 60 * minutes.fill_null(0)
        clock -= pl.when(zone.str.starts_with("-")).then(-offset).otherwise(offset)
    return day + pl.when(text.str.len_bytes() > 10).then(clock).otherwise(0)


def _copied(cells: Any, kind: Any) -> Any:
    """Copy any text. A row that a filter kept would otherwise hold on to the text of all the rows around it."""
    import polars as pl

    if kind == pl.Struct and kind.fields:
        return cells.struct.with_fields(_copied(pl.field(own.name), own.dtype) for own in kind.fields)
    if kind == pl.List:
        return cells.list.eval(_copied(pl.element(), kind.inner))
    return cells + "" if kind == pl.String else cells + b"" if kind == pl.Binary else cells


@contextmanager
def _polars_limits() -> Iterator[None]:
    """Keep Polars small for a while, unless the user set these. Left alone, it holds rows up to most of the memory."""
    import polars as pl

    limits = {
        "POLARS_OOC_MEMORY_BUDGET_MB": 200,
        "POLARS_IDEAL_MORSEL_SIZE": 25_000,
        "POLARS_ROW_GROUP_PREFETCH_SIZE": pl.thread_pool_size(),
        "POLARS_ROW_GROUP_PREFETCH_KBYTES_BUDGET": 32_000,
        # Each thread sums this many groups as it reads, and holds the rows of any others. It must be a power of two.
        "POLARS_HOT_TABLE_SIZE": 2**22 >> pl.thread_pool_size().bit_length(),
    }
    with _ENVIRONMENT, ExitStack() as undo:
        undo.callback(pl.Config.reload_env_vars)
        for name in limits.keys() - os.environ.keys():
            os.environ[name] = str(limits[name])
            undo.callback(os.environ.pop, name)
        pl.Config.reload_env_vars()
        yield


def engine_of(value: Any) -> Engine | None:
    """Recognise a lazy table without importing its library."""
    library, kind = type(value).__module__.lstrip("_").partition(".")[0], type(value).__name__
    if kind == "DuckDBPyRelation":
        return DuckDB()
    if type(value).__module__.startswith("pyspark.sql") and kind == "DataFrame":
        return Spark()
    return Polars() if (library, kind) == ("polars", "LazyFrame") else None


@contextmanager
def engine_errors(engine: str, name: str, way_out: str = "") -> Iterator[None]:
    """Turn an engine's error, which may run to a page of plans and Java frames, into one message."""
    try:
        yield
    except Exception as error:
        if "Query interrupted" in str(error):  # DuckDB's answer to Ctrl-C.
            raise KeyboardInterrupt from None
        if type(error).__module__.partition(".")[0] not in _LIBRARIES:
            raise
        raise InputError(f"{engine} could not read {name}: {_cause(str(error))} {way_out}".strip()) from None


def _cause(message: str) -> str:
    """Take the line that names the root of the trouble."""
    lines = [line.strip() for line in message.splitlines() if line.strip()] or ["it gave no reason"]
    causes = [line for line in lines if line.startswith(("Caused by: ", ": "))]
    line = causes[-1].partition(": ")[2] if causes else lines[0]
    return line if len(line) <= 400 else line[:399] + "…"

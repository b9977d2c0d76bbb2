"""What Polars does in its own way."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import polars as pl

from evalreport.reading.sources.engines.protocol import BATCH, Native, Picks

_SALT = 2**62
"""Beyond any seed of `with_chance`."""
_ENVIRONMENT = threading.Lock()


class Polars:
    """A LazyFrame, run by the streaming engine."""

    name = "Polars"

    def renamed(self, table: Native, names: Sequence[str]) -> Native:
        table = table.rename(dict(zip(table.collect_schema(), names, strict=True)))
        return table.with_columns(pl.col(pl.Int128, pl.UInt128).cast(pl.String))

    def without_nan(self, table: Native, names: Sequence[str]) -> Native:
        return table.with_columns(pl.col(names).fill_nan(None))

    def trimmed(self, table: Native, names: Sequence[str], blanks: str) -> Native:
        return table.with_columns(pl.col(names).str.strip_chars(blanks).replace("", None))

    def with_chance(self, table: Native, name: str, seed: int) -> Native:
        return table.with_row_index(name).with_columns((pl.col(name).hash(seed % 2**62) // 2**11) / 2.0**53)

    def with_hash(self, table: Native, name: str, of: str) -> Native:
        return table.with_columns(((pl.col(of).hash(_SALT) // 2**11) / 2.0**53).alias(name))

    def with_seconds(self, table: Native, name: str, of: str, is_zoned: bool) -> Native:
        seconds = pl.col(of).dt.epoch("s")
        if table.collect_schema()[of] == pl.String:
            table, seconds = table.with_columns(pl.col(of).str.strip_chars()), _iso_seconds(pl.col(of), is_zoned)
        return table.with_columns(seconds.cast(pl.Float64).alias(name))

    def grouped(self, table: Native, keys: Sequence[str], sums: Sequence[str], picks: Picks) -> Native:
        picked = {name: pl.col(of).max_by(by) for name, (of, by) in picks.items()}
        return table.group_by(keys).agg(pl.col(sums).sum(), **picked)

    def collect(self, table: Native, most: int | None = None) -> Any:
        table = table if most is None else table.head(most)
        table = table.select(_copied(pl.col(name), kind) for name, kind in table.collect_schema().items())
        with _limits():
            # Thousands of small chunks would each pin a page of the memory that the query used.
            return table.collect(engine="streaming").rechunk().to_arrow(compat_level=pl.CompatLevel.oldest())

    def hashes(self, table: Native, of: str, beside: str) -> Iterator[Any]:
        hashed = table.select(pl.col(of).hash(_SALT), beside)
        with _limits():
            for batch in hashed.collect_batches(chunk_size=BATCH, maintain_order=False, engine="streaming"):
                yield batch.to_arrow()


def _iso_seconds(text: pl.Expr, is_zoned: bool) -> pl.Expr:
    """Read ISO text by the places of its digits. Left to find the format, Polars is many times slower."""

    def number(of: pl.Expr, start: int) -> pl.Expr:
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


def _copied(cells: pl.Expr, kind: Any) -> pl.Expr:
    """Copy any text. A row that a filter kept would otherwise hold on to the text of all the rows around it."""
    if kind == pl.Struct and kind.fields:
        return cells.struct.with_fields(_copied(pl.field(own.name), own.dtype) for own in kind.fields)
    if kind == pl.List:
        return cells.list.eval(_copied(pl.element(), kind.inner))
    return cells + "" if kind == pl.String else cells + b"" if kind == pl.Binary else cells


@contextmanager
def _limits() -> Iterator[None]:
    """Keep Polars small for a while, unless the user set these. Left alone, it holds rows up to most of the memory."""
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

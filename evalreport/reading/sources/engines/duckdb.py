"""What DuckDB does in its own way."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import duckdb
import pyarrow as pa

from evalreport.reading.sources.engines.protocol import BATCH, ZONE, Native, Picks


class DuckDB:
    """A relation. It stays on its own connection, whose settings are left alone."""

    name = "DuckDB"

    def renamed(self, table: Native, names: Sequence[str]) -> Native:
        columns = (_plain(f"#{place + 1}", kind) for place, kind in enumerate(table.types))
        return table.project(", ".join(f"{column} AS {name}" for column, name in zip(columns, names, strict=True)))

    def without_nan(self, table: Native, names: Sequence[str]) -> Native:
        # Parquet's statistics leave out NaN, and DuckDB would conclude that there is none. Adding infinity hides them.
        cleaned = ", ".join(f"CASE WHEN NOT isnan(abs({own}) + 'inf'::DOUBLE) THEN {own} END AS {own}" for own in names)
        return table.project(f"* REPLACE ({cleaned})")

    def trimmed(self, table: Native, names: Sequence[str], blanks: str) -> Native:
        def cleaned(name: str) -> str:  # Trimming takes ten times as long as a look at both ends.
            is_bare = f"{name} >= '!' AND {name} < '~' AND {name}[-1] BETWEEN '!' AND '~'"
            return f"CASE WHEN {is_bare} THEN {name} ELSE nullif(trim({name}, '{blanks}'), '') END AS {name}"

        return table.project(f"* REPLACE ({', '.join(map(cleaned, names))})")

    def with_chance(self, table: Native, name: str, seed: int) -> Native:
        return table.project(f"*, random() AS {name}")  # Its threads draw in no fixed order, so a seed would not help.

    def with_hash(self, table: Native, name: str, of: str) -> Native:
        return table.project(f"*, (hash({of}) >> 11)::BIGINT / {2.0**53}::DOUBLE AS {name}")

    def with_seconds(self, table: Native, name: str, of: str, is_zoned: bool) -> Native:
        is_text = str(table.types[table.columns.index(of)]) == "VARCHAR"
        seconds = f"epoch(TRY_CAST({of} AS TIMESTAMP))" if is_text else f"epoch({of})"
        if is_text and is_zoned:
            zoned = f"epoch(TRY_CAST(replace(replace({of}, ' +', '+'), ' -', '-') AS TIMESTAMPTZ))"
            seconds = f"CASE WHEN regexp_matches({of}, '{ZONE}') THEN {zoned} ELSE {seconds} END"
        return table.project(f"*, {seconds} AS {name}")

    def grouped(self, table: Native, keys: Sequence[str], sums: Sequence[str], picks: Picks) -> Native:
        totals = [f"sum({name}) AS {name}" for name in sums]
        picked = [f"arg_max_null({of}, {by}) AS {name}" for name, (of, by) in picks.items()]
        return table.aggregate(", ".join([*keys, *totals, *picked]), ", ".join(keys))

    def collect(self, table: Native, most: int | None = None) -> Any:
        if most is None:
            return table.to_arrow_table()
        batches, size = [], 0
        with _streamed(table) as reader:  # A LIMIT would keep the scan to one thread.
            for batch in reader:
                batches.append(batch)
                size += len(batch)
                if size >= most:
                    break
            return pa.Table.from_batches(batches, reader.schema).slice(0, most).combine_chunks()

    def hashes(self, table: Native, of: str, beside: str) -> Iterator[Any]:
        with _streamed(table.project(f"hash({of}) AS {of}, {beside}")) as reader:
            yield from reader


@contextmanager
def _streamed(table: Native) -> Iterator[pa.RecordBatchReader]:
    try:
        with table.to_arrow_reader(BATCH) as reader:
            yield reader
    except OSError as error:  # Arrow's reader passes DuckDB's errors on as these.
        raise duckdb.Error(str(error)) from None


def _plain(cells: str, kind: Any) -> str:
    """Make text of an interval, and of a JSON value, which is what a column of mixed types holds."""
    if str(kind) in ("INTERVAL", "JSON"):
        return f"{cells}::VARCHAR" if kind.id == "interval" else f"({cells} ->> '$')"
    if kind.id == "list" and "JSON" in str(kind):
        return f"list_transform({cells}, lambda item: {_plain('item', kind.child)})"
    if kind.id == "struct" and "JSON" in str(kind):
        quoted = (('"' + name.replace('"', '""') + '"', own) for name, own in kind.children)
        return f"struct_pack({', '.join(name + ' := ' + _plain(f'({cells}).{name}', own) for name, own in quoted)})"
    return cells

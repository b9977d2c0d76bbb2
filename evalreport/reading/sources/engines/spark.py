"""What Spark does in its own way."""

from collections.abc import Sequence
from typing import Any

from pyspark.sql import functions

from evalreport.reading.sources.engines.protocol import ZONE, Native, Picks


class Spark:
    """A DataFrame. It stays in its own session, whose settings are left alone."""

    name = "Spark"

    def renamed(self, table: Native, names: Sequence[str]) -> Native:
        table = table.toDF(*names)
        plain = {name: functions.unwrap_udt(name) for name, kind in table.dtypes if kind == "vector"}
        plain |= {name: table[name].cast("string") for name, kind in table.dtypes if kind.startswith("interval")}
        return table.withColumns(plain) if plain else table

    def without_nan(self, table: Native, names: Sequence[str]) -> Native:
        return table.withColumns({name: functions.when(~functions.isnan(name), table[name]) for name in names})

    def trimmed(self, table: Native, names: Sequence[str], blanks: str) -> Native:
        cleaned = {name: functions.btrim(name, functions.lit(blanks)) for name in names}
        return table.withColumns({name: functions.nullif(own, functions.lit("")) for name, own in cleaned.items()})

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
        elif kind == "timestamp":
            seconds = f"unix_seconds({of})"
        elif is_zoned:
            seconds = f"IF({of} RLIKE '{ZONE}', unix_seconds(TRY_CAST({of} AS TIMESTAMP)), {seconds})"
        return table.selectExpr("*", f"CAST({seconds} AS DOUBLE) AS {name}")

    def grouped(self, table: Native, keys: Sequence[str], sums: Sequence[str], picks: Picks) -> Native:
        totals = [functions.sum(name).alias(name) for name in sums]
        picked = [functions.max_by(of, by).alias(name) for name, (of, by) in picks.items()]
        return _new_stage(table).groupBy(*keys).agg(*totals, *picked)

    def collect(self, table: Native, most: int | None = None) -> Any:
        return (table if most is None else table.limit(most)).toArrow()


def _new_stage(table: Native) -> Native:
    """End Spark's generated method here, without a shuffle. Java only interprets one of over 8,000 bytes."""
    return table.coalesce(2**31 - 1)

"""The engines that can keep a table: which one a table belongs to, and its errors."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from evalreport.errors import InputError
from evalreport.reading.sources.engines.protocol import Engine, LocalEngine, Native

__all__ = ["Engine", "LocalEngine", "Native", "engine_errors", "engine_of"]

_LIBRARIES = {"duckdb", "_duckdb", "pyspark", "py4j", "polars", "narwhals"}


def engine_of(value: Any) -> Engine | None:
    """Recognise a lazy table. Only its own library is imported."""
    module, kind = type(value).__module__, type(value).__name__
    if kind == "DuckDBPyRelation":
        from evalreport.reading.sources.engines.duckdb import DuckDB

        return DuckDB()
    if module.startswith("pyspark.sql") and kind == "DataFrame":
        from evalreport.reading.sources.engines.spark import Spark

        return Spark()
    if module.startswith("polars.") and kind == "LazyFrame":
        from evalreport.reading.sources.engines.polars import Polars

        return Polars()
    return None


@contextmanager
def engine_errors(engine: str, name: str, way_out: str = "", header: Sequence[str] = ()) -> Iterator[None]:
    """Turn an engine's error, which may run to a page of plans and Java frames, into one message.

    `header` has the titles of the columns that the engine knows as c0, c1 and so on.
    """
    try:
        yield
    except Exception as error:
        if "Query interrupted" in str(error):  # DuckDB's answer to Ctrl-C.
            raise KeyboardInterrupt from None
        if type(error).__module__.partition(".")[0] not in _LIBRARIES:
            raise
        titles = {f"c{place}": title for place, title in enumerate(header)}
        cause = re.sub(r"(?<=column ['\"])c\d+", lambda found: titles.get(found[0], found[0]), _cause(str(error)))
        raise InputError(f"{engine} could not read {name}: {cause} {way_out}".strip()) from None


def _cause(message: str) -> str:
    """Take the line that names the root of the trouble."""
    lines = [line.strip() for line in message.splitlines() if line.strip()] or ["it gave no reason"]
    causes = [line for line in lines if line.startswith(("Caused by: ", ": "))]
    if "CSV Error on Line" in lines[0]:  # DuckDB then quotes the row, and only after that says what is wrong.
        wrong = (line for line in lines if line.startswith(("Error when", "Expected", "Value with", "Invalid unicode")))
        lines = [f"{lines[0]}. {next(wrong, '')}".strip()]
    line = causes[-1].partition(": ")[2] if causes else lines[0]
    return line if len(line) <= 400 else line[:399] + "…"

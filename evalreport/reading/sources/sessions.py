"""Start an engine for --engine. CSV is read as text, so that no engine guesses a type from the first rows."""

import glob
import os
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

from evalreport.errors import InputError
from evalreport.reading.sources.engines import Native, engine_errors
from evalreport.reading.sources.handover import Files, differing_header

_DUCKDB_LIMITS = {"memory_limit": "600MB", "threads": 2}
"""DuckDB runs within this process. Each thread holds cells of its own, and with more they run out of this memory."""
_PATH = "evalreport_path"


@dataclass(frozen=True)
class Session:
    """A running engine."""

    name: str
    open: Callable[[Files], Native]
    done: Callable[[], float | None]
    """The share of the running query that is finished."""


@contextmanager
def started(engine: str, progress: Callable[[str], None]) -> Iterator[tuple[Session, Callable[[str], None]]]:
    """Start an engine, and give a way to name a step that adds how far its query has come."""
    module, start = {"duckdb": ("duckdb", _duckdb), "spark": ("pyspark", _spark)}[engine]
    if find_spec(module) is None:
        raise InputError(f'--engine {engine} needs {module}. In evalreport\'s folder, run pip install ".[{engine}]".')
    progress(f"Starting {module}")
    steps, finished = [""], threading.Event()

    def announce(step: str) -> None:
        steps.append(step)
        progress(step)

    def watch(session: Session) -> None:
        while not finished.wait(0.5):
            with suppress(Exception):  # The query meets the same fault, and reports it.
                if share := session.done():
                    progress(f"{steps[-1]}, {share:.0%}")

    with start() as session:
        watcher = threading.Thread(target=watch, args=(session,), daemon=True)
        watcher.start()
        try:
            yield session, announce
        finally:
            finished.set()
            watcher.join()


@contextmanager
def _duckdb() -> Iterator[Session]:
    import duckdb

    def open_files(files: Files) -> Native:
        # Left to guess, DuckDB skips lines that it finds odd, and takes a quote that comes late for a letter.
        dialect = f"sep = '{files.delimiter}', quote = '\"', escape = '\"', comment = '', skip = 0, header = true"
        options = {"parquet": "", "json": ", sample_size = -1", "csv": f", {dialect}, all_varchar = true"}[files.format]
        options += f", union_by_name = {len(files.paths) > 1}, hive_partitioning = false"
        paths = ", ".join(_literal(glob.escape(path)) for path in files.paths)
        if not files.keys:
            return connection.sql(f"FROM read_{files.format}([{paths}]{options})")
        # DuckDB's own partitioning would take in the folders above the table too.
        table = connection.sql(f"FROM read_{files.format}([{paths}]{options}, filename = '{_PATH}')")
        kept = [f"#{place + 1}" for place, title in enumerate(table.columns) if title not in (*files.keys, _PATH)]
        return table.project(", ".join([*kept, *map(_from_path, files.keys)]))

    with tempfile.TemporaryDirectory() as scratch:
        config: dict[str, Any] = _DUCKDB_LIMITS | {"temp_directory": scratch}
        with duckdb.connect(config=config | {"autoinstall_known_extensions": False}) as connection:
            connection.execute("SET enable_progress_bar = true; SET enable_progress_bar_print = false")
            yield Session("DuckDB", open_files, lambda: max(connection.query_progress(), 0) / 100)


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _from_path(key: str) -> str:
    """Make a column of the last subfolder such as fold=3 that has a key."""
    steps = f"list_transform(parse_path({_PATH}), lambda step: url_decode(step))"
    found = f"list_filter({steps}[:-2], lambda step: starts_with(step, {_literal(key + '=')}))[-1][{len(key) + 2}:]"
    title = key.replace('"', '""')
    return f"nullif({found}, '__HIVE_DEFAULT_PARTITION__') AS \"{title}\""


@contextmanager
def _spark() -> Iterator[Session]:
    from pyspark.sql import SparkSession

    callers = SparkSession.getActiveSession()
    spark = callers or _local_spark()

    def open_files(files: Files) -> Native:
        if files.format == "csv" and (part := differing_header(files)):
            raise InputError(f"The header of {part} differs, and Spark takes columns by place. Give --engine duckdb.")
        # Where it reads only some columns, Spark lets a row of too many or too few cells pass.
        of_csv = {"header": "true", "sep": files.delimiter, "escape": '"', "columnPruning": "false"}
        options = {"parquet": {"mergeSchema": "true"}, "csv": of_csv}
        reader = spark.read.format(files.format).options(mode="FAILFAST", **options.get(files.format, {}))
        if files.folder:
            reader = reader.option("basePath", f"file:{files.folder}")
        escaped = ("".join(f"\\{sign}" if sign in "*?[]{}" else sign for sign in path) for path in files.paths)
        return reader.load([f"file:{path}" for path in escaped])

    def done() -> float | None:
        tracker = spark.sparkContext.statusTracker()
        stages = list(filter(None, map(tracker.getStageInfo, tracker.getActiveStageIds())))
        return min((stage.numCompletedTasks / stage.numTasks for stage in stages), default=None)

    try:
        yield Session("Spark", open_files, done)
    finally:
        if callers is None:
            spark.stop()


def _local_spark() -> Any:
    """Start Spark on this machine alone, listening to no other."""
    from pyspark.sql import SparkSession

    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    settings: dict[str, Any] = {
        "spark.master": "local[*]",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.memory": "4g",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.shuffle.partitions": 4 * (os.cpu_count() or 1),
        "spark.sql.sources.partitionColumnTypeInference.enabled": False,
        "spark.ui.enabled": False,
        "spark.ui.showConsoleProgress": False,
        "spark.log.level": "OFF",
    }
    try:
        with engine_errors("Spark", "anything"):
            return SparkSession.builder.config(map=settings).getOrCreate()
    except InputError:
        raise InputError("Spark did not start. It needs Java 17 or later, on PATH or under JAVA_HOME.") from None

"""Hand files to an engine. CSV is read as text, so that no engine guesses a type from the first rows."""

import glob
import os
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

import pyarrow as pa

from evalreport.errors import InputError
from evalreport.reading.sources.engines import Native, engine_errors
from evalreport.reading.sources.parts import partitions, parts_in
from evalreport.reading.sources.table import read_errors

PLAIN_CSV = "--engine needs the header in the first line, and one kind of line end. Mend the file, or remove --engine."
_DUCKDB_LIMITS = {"memory_limit": "600MB", "threads": 2}
"""DuckDB runs within this process. Each thread holds cells of its own, and with more they run out of this memory."""


@dataclass(frozen=True)
class Files:
    """The parts of one table."""

    paths: tuple[str, ...]
    folder: str | None
    """Where subfolders such as fold=3 start, if there are any."""
    format: Literal["parquet", "json", "csv"]
    delimiter: str


@dataclass(frozen=True)
class Session:
    """A running engine."""

    name: str
    open: Callable[[Files], Native]
    done: Callable[[], float | None]
    """The share of the running query that is finished."""


def files_at(path: Path | None, parts: Sequence[Path]) -> Files:
    """Describe a file or a folder of parts on this machine."""
    if path is None or (path.exists() and not (path.is_file() or path.is_dir())):
        raise InputError("--engine reads its input more than once, which a pipe does not allow. Give a file.")
    parts = (parts or parts_in(path)) if path.is_dir() else [path]
    is_partitioned = path.is_dir() and bool(partitions(path, parts)[0])
    with read_errors(str(parts[0])), pa.input_stream(parts[0].absolute(), compression=_packing(parts[0])) as file:
        start = file.read(4096)
    kind: Literal["parquet", "json", "csv"] = "csv"
    if start.startswith(b"PAR1"):
        kind = "parquet"
    elif start.lstrip().startswith(b"{"):
        kind = "json"
    elif b"\0" in start or start.lstrip().startswith(b"["):
        raise InputError(f"--engine takes Parquet, JSON Lines or CSV in UTF-8, and {parts[0]} is none of them.")
    if start.removeprefix(b"\xef\xbb\xbf").lower().startswith(b"sep="):
        raise InputError(f"{parts[0]} begins with a line that names its delimiter. {PLAIN_CSV}")
    delimiter = max(",;\t|", key=start.partition(b"\n")[0].decode(errors="replace").count)
    paths = tuple(os.path.abspath(part) for part in parts)
    return Files(paths, os.path.abspath(path) if is_partitioned else None, kind, delimiter)


def _packing(path: Path) -> str | None:
    return {".gz": "gzip", ".zst": "zstd", ".bz2": "bz2"}.get(path.suffix)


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
        paths = list(map(glob.escape, files.paths))
        shared: dict[str, Any] = {"hive_partitioning": bool(files.folder), "union_by_name": len(paths) > 1}
        if files.format == "parquet":
            return connection.read_parquet(paths, **shared)
        if files.format == "json":
            return connection.read_json(paths, sample_size=-1, **shared)
        return connection.read_csv(paths, header=True, sep=files.delimiter, all_varchar=True, **shared)

    with tempfile.TemporaryDirectory() as scratch:
        config: dict[str, Any] = _DUCKDB_LIMITS | {"temp_directory": scratch}
        with duckdb.connect(config=config | {"autoinstall_known_extensions": False}) as connection:
            connection.execute("SET enable_progress_bar = true; SET enable_progress_bar_print = false")
            yield Session("DuckDB", open_files, lambda: max(connection.query_progress(), 0) / 100)


@contextmanager
def _spark() -> Iterator[Session]:
    from pyspark.sql import SparkSession

    callers = SparkSession.getActiveSession()
    spark = callers or _local_spark()

    def open_files(files: Files) -> Native:
        options = {"parquet": {"mergeSchema": "true"}, "csv": {"header": "true", "sep": files.delimiter, "escape": '"'}}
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
        "spark.ui.enabled": False,
        "spark.ui.showConsoleProgress": False,
        "spark.log.level": "OFF",
    }
    try:
        with engine_errors("Spark", "anything"):
            return SparkSession.builder.config(map=settings).getOrCreate()
    except InputError:
        raise InputError("Spark did not start. It needs Java 17 or later, on PATH or under JAVA_HOME.") from None

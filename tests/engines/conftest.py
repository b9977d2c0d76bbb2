import os
import shutil
from importlib.util import find_spec

import duckdb
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet

from evalreport.reading.reduction import grid, sample
from evalreport.reading.sources import lazy


@pytest.fixture(scope="session")
def spark():
    if not (find_spec("pyspark") and (shutil.which("java") or os.environ.get("JAVA_HOME"))):
        (pytest.fail if os.environ.get("EVALREPORT_REQUIRE_SPARK") else pytest.skip)("Spark or Java is not installed")
    from pyspark.sql import SparkSession

    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    settings = {
        "spark.master": "local[2]",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.session.timeZone": "America/Los_Angeles",  # Periods must not follow it.
    }
    session = SparkSession.builder.config(map=settings).getOrCreate()
    session.sparkContext.setLogLevel("OFF")
    yield session
    session.stop()


@pytest.fixture
def kept_by(request, tmp_path):
    """Save columns as Parquet, and open them lazily in an engine."""

    def keep(engine, columns):
        path = str(tmp_path / f"{len(list(tmp_path.iterdir()))}.parquet")
        parquet.write_table(pa.table(columns), path)
        if engine == "spark":
            return request.getfixturevalue("spark").read.parquet(path)
        return pl.scan_parquet(path) if engine == "polars" else duckdb.connect().read_parquet(path)

    return keep


@pytest.fixture
def large(monkeypatch):
    """Make a table of a few thousand rows too large to fetch, and its first rows and its sample a small part of it."""
    monkeypatch.setattr(lazy, "MOST_FETCHED", 5000)
    monkeypatch.setattr(lazy, "FIRST_ROWS", 1000)
    monkeypatch.setattr(sample, "SAMPLED_ROWS", 4000)
    monkeypatch.setattr(grid, "FOR_RARE", 0.002)  # Or every slice would be small enough to be kept whole.

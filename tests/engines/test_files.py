"""Small tables are fetched, and --engine hands files to an engine."""

import json
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest

from evalreport import evaluate
from evalreport.reading.reduction import sample
from evalreport.reading.sources import handover, lazy
from tests.engines import tables

SAMPLES = sorted((Path(__file__).parents[2] / "samples").glob("*.csv"))


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.stem)
def test_a_small_file_gives_the_same_report_in_every_task(path):
    handed, read = evaluate(path, engine="duckdb").result, evaluate(path).result
    assert [(file.name, file.rows) for file in handed.files] == [(file.name, file.rows) for file in read.files]
    assert (handed.verdict, handed.choices, handed.rows) == (read.verdict, read.choices, read.rows)
    assert max(error for *_, error in tables.errors(handed, read)) < 1e-12


@pytest.mark.parametrize("engine", ["duckdb", "polars", "spark"])
def test_a_small_lazy_table_is_fetched(kept_by, scored, engine, monkeypatch):
    monkeypatch.setattr(lazy, "FIRST_ROWS", 100)
    monkeypatch.setattr(sample, "MOST_BYTES", 0)  # So its idle columns stay behind.
    options = {"y_score": ["old", "new"], "slices": "region", "threshold": "recall>=0.9", "show": "note"}
    scored["note"], scored["idle"] = scored["id"].astype(str), np.arange(len(scored)) / 7
    fetched, exact = evaluate(kept_by(engine, scored), **options).result, evaluate(scored, **options).result
    assert (fetched.estimates, fetched.evidence) == (exact.estimates, exact.evidence)


@pytest.mark.usefixtures("large")
@pytest.mark.parametrize("engine", ["duckdb", "spark"])
@pytest.mark.parametrize("form", ["csv", "jsonl", "hive"])
def test_the_command_hands_over_files(command, request, rng, engine, form):
    if engine == "spark":
        request.getfixturevalue("spark")
    frame = pd.DataFrame(tables.with_design(tables.binary, rng, 30_000, "fold", "region"))
    frame["y_true"] = np.where(frame["y_true"], "yes", "no")
    frame["y_score"] = [0, 1] * 2000 + frame["y_score"].tolist()[4000:-1] + [None]  # Whole numbers come first.
    path = f"it's [a] table.{form}"
    if form == "csv":
        frame.to_csv(path, sep=";", index=False, na_rep="NA")
    elif form == "jsonl":
        frame.to_json(path, orient="records", lines=True, double_precision=15)
    else:
        frame.to_parquet(path, partition_cols=["fold"])
    run = command("report", path, "--engine", engine, "--slice", "region", "-o", "out.json", "-o", "out.html")
    assert run.status == 0, run.err
    saved = json.loads(Path("out.json").read_text(encoding="utf-8"))
    assert saved["files"] == [{"name": path, "rows": 30_000}]
    assert (saved["rows"]["used"], saved["classes"]) == (29_999, ["no", "yes"])
    right = ((frame["y_score"] >= 0.5) == (frame["y_true"] == "yes"))[:-1]
    by_fold = {own["fold"]: own["value"] for own in saved["estimates"] if own["metric"] == "accuracy" and "fold" in own}
    assert by_fold == pytest.approx({str(fold): share for fold, share in right.groupby(frame["fold"]).mean().items()})


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["https://example.invalid/a.parquet"], "There is no file"),
        (["-"], "which a pipe does not allow"),
        (["a.csv", "--encoding", "cp1252"], "without --encoding"),
        (["a.xlsx"], "takes Parquet, JSON Lines or CSV"),
        (["cut.parquet"], "DuckDB could not read cut.parquet"),
        (["titled.csv"], "needs the header in the first line"),
        (["excel.csv"], "begins with a line that names its delimiter"),
    ],
)
def test_what_an_engine_cannot_take(command, arguments, words):
    Path("a.csv").write_text("y_true,y_pred\n1,1\n")
    Path("titled.csv").write_text("Run 3\n\ny_true,y_pred\n1,1\n0,1\n")
    Path("excel.csv").write_text("sep=;\ny_true;y_pred\n1;1\n", encoding="utf-8-sig")
    Path("a.xlsx").write_bytes(b"PK\x03\x04\x00\x00")
    Path("cut.parquet").write_bytes(b"PAR1 and no more")
    run = command("report", *arguments, "--engine", "duckdb")
    assert (run.status, len(run.err.splitlines())) == (2, 1)
    assert words in run.err


@pytest.mark.usefixtures("large")
def test_a_query_stays_on_its_connection_and_each_scan_is_named(rng):
    from evalreport.api import evaluate_sources
    from evalreport.reading import bind
    from evalreport.settings import Settings

    connection, steps = duckdb.connect(), []
    connection.register("rows", pd.DataFrame(tables.binary(rng, 30_000)))
    before = connection.sql("FROM duckdb_settings()").fetchall()
    ev = evaluate_sources(bind(connection.sql("FROM rows WHERE y_score < 2"), {})[0], Settings(), steps.append)
    assert ev.rows.used == 30_000
    assert "DuckDB: reducing 30,000 rows" in steps
    assert connection.sql("FROM duckdb_settings()").fetchall() == before


def test_duckdb_gets_no_more_threads_than_its_memory_allows(monkeypatch):
    connect, connections = duckdb.connect, []

    def on_many_cores(config):
        connections.append(connect(config={"threads": 16} | config))
        return connections[-1]

    monkeypatch.setattr(duckdb, "connect", on_many_cores)
    with handover.started("duckdb", lambda _: None):
        assert connections[0].sql("SELECT current_setting('threads')").fetchall() == [(2,)]

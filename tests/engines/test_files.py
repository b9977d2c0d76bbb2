"""Small tables are fetched, and --engine hands files to an engine."""

import json
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from evalreport import InputError, evaluate
from evalreport.reading.reduction import sample
from evalreport.reading.sources import lazy, sessions
from tests.engines import tables
from tests.engines.comparing import N, assert_same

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
        (["twice.csv"], "more than one column named 'y_score'"),
        (["summed.csv"], "last line: 'Total' marks a row of totals"),
        (["excel.csv"], "begins with a line that names its delimiter"),
    ],
)
def test_what_an_engine_cannot_take(command, arguments, words):
    Path("a.csv").write_text("y_true,y_pred\n1,1\n")
    Path("titled.csv").write_text("Run 3\n\ny_true,y_pred\n1,1\n0,1\n")
    Path("excel.csv").write_text("sep=;\ny_true;y_pred\n1;1\n", encoding="utf-8-sig")
    Path("twice.csv").write_text("y_true,y_score,y_score\n1,0.2,0.9\n0,0.3,0.1\n")
    Path("summed.csv").write_text("id,y_true,y_pred\na,1.5,2\nb,2.5,3\nTotal,4,5\n")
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
    with sessions.started("duckdb", lambda _: None):
        assert connections[0].sql("SELECT current_setting('threads')").fetchall() == [(2,)]


@pytest.fixture(params=["duckdb", "spark"])
def both_ways(request):
    """Evaluate a file through --engine, and in memory."""
    if request.param == "spark":
        request.getfixturevalue("spark")
    return lambda path, **options: [evaluate(path, engine=own, **options).result for own in (request.param, None)]


def test_quotes_that_come_late(both_ways, tmp_path):
    late = ['"",cat,a', 'cat,dog,"b, c"', 'dog,dog,"27"" wide"'] * 5
    (tmp_path / "a.csv").write_text("\n".join(["y_true,y_pred,kind", *["cat,cat,a", "dog,cat,a"] * (N // 2), *late]))
    handed, read = both_ways(tmp_path / "a.csv", slices="kind")
    assert_same(handed, read)
    assert (handed.rows.used, len(handed.slices)) == (N + 10, 3)


@pytest.mark.parametrize("second", ["y_score,y_true,note\n0.5,1,a", 'y_true,y_score,note\n1,0.5,"two\nlines"'])
def test_what_spark_would_put_in_the_wrong_column(spark, tmp_path, second):
    (tmp_path / "part-0.csv").write_text("y_true,y_score,note\n" + "1,0.75,a\n0,0.25,a\n" * 20)
    (tmp_path / "part-1.csv").write_text(second)
    assert evaluate(tmp_path, engine="duckdb").rows.used == 41
    with pytest.raises(InputError, match=r"takes columns by place|Malformed CSV record"):
        evaluate(tmp_path, engine="spark")


def test_json_of_mixed_types(both_ways, tmp_path):
    rows = [{"y_true": label, "out": {"y_pred": label, "note": "a"}, "y_pred": str(label)} for label in (1, 2, "other")]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows * 20)))
    for column in ("y_pred", "out.y_pred"):
        handed, _ = both_ways(tmp_path / "a.jsonl", y_pred=column)
        assert (handed.classes, handed.find("accuracy").value) == (("1", "2", "other"), 1)


def test_only_the_folders_within_a_table_are_columns(both_ways, rng, tmp_path):
    frame, folder = pd.DataFrame(tables.binary(rng, 400)), tmp_path / "split=train" / "region=all" / "out"
    frame.assign(region=["a/b c", "d's"] * 200).to_parquet(folder, partition_cols=["region"])
    handed, read = both_ways(folder, slices="region")
    assert_same(handed, read)
    assert (handed.split, [part.where["region"] for part in handed.slices]) == (None, ["a/b c", "d's"])


def test_a_point_among_decimal_commas_groups_thousands(tmp_path, request):
    path = tmp_path / "a.csv"
    path.write_text("y_true;y_pred;rate\n" + "1.200;1.100;0,5\n900;950;0,25\n" * 4000)
    assert evaluate(path, engine="duckdb", task="regression").metric("mae").value == 75
    request.getfixturevalue("large")
    with pytest.raises(InputError, match=r"'1\.200' in 'y_true' is not read as a number"):
        evaluate(path, engine="duckdb", task="regression")


@pytest.mark.parametrize("is_large", [False, True])
def test_words_for_missing_among_numbers(both_ways, rng, tmp_path, request, is_large):
    if is_large:
        request.getfixturevalue("large")
    frame = pd.DataFrame(tables.binary(rng, N) | {"user_id": np.arange(N) // 20}, dtype=object)
    frame["split"] = np.repeat(["train", "test"], N // 2)
    frame.loc[::100, "user_id"], frame.loc[N - 2 :, "y_score"] = "NA", ["<NA>", "none"]
    frame.to_csv(tmp_path / "a.csv", index=False)
    handed, read = both_ways(tmp_path / "a.csv")
    assert (handed.rows, handed.sample.groups, handed.leaks) == (read.rows, read.sample.groups, read.leaks)
    assert not any(leak.count for leak in handed.leaks)


@pytest.mark.usefixtures("large")
def test_a_fault_that_duckdb_meets_while_it_streams(tmp_path):
    (tmp_path / "a.csv").write_text("y_true,y_score\n" + "1,0.75\n0,0.25\n" * 1_000_000 + "1,high\n")
    with pytest.raises(InputError, match=r'DuckDB could not read .* column "y_score".*"high"'):
        evaluate(duckdb.read_csv(str(tmp_path / "a.csv")))


def test_idle_columns_of_rare_types(scored):
    frame = pl.DataFrame(scored).with_columns(wide=pl.lit(1, pl.Int128))
    spans = pa.table(scored).append_column("span", pa.array([pa.MonthDayNano([1, 2, 0])] * len(frame)))
    for table in (frame.lazy(), spans):
        assert evaluate(table, y_score="new").rows.used == len(frame)

"""What cannot be done on a large table is refused by name, and its faults are found wherever they lie."""

import numpy as np
import pytest

from evalreport import InputError, evaluate
from evalreport.reading.reduction import grid
from tests.engines import tables

pytestmark = pytest.mark.usefixtures("large")

N = 40_000


@pytest.mark.parametrize(
    ("extra", "options", "words"),
    [
        ({}, {"threshold": "recall>=0.9"}, "the rule 'recall>=0.9' could not be met exactly"),
        ({}, {"find_slices": True}, "`find_slices=True` is not possible"),
        ({}, {"ledger": "ledger.jsonl"}, "`ledger=` is not possible"),
        ({}, {"weight": np.ones(N)}, "cannot be set beside other inputs"),
        ({"price": np.arange(N)}, {"cost_fp": "price", "cost_fn": 1}, "cannot name columns"),
        ({"model": np.repeat(["a", "b"], N // 2), "id": np.tile(np.arange(N // 2), 2)}, {}, "rows of 'model'"),
        ({"query": np.arange(N) // 20}, {"query": "query"}, "the task ranking is not possible"),
    ],
)
def test_options_that_need_the_rows(kept_by, rng, extra, options, words):
    with pytest.raises(InputError, match=rf"the data has 40,000 rows\. Past 5,000 they stay in DuckDB.*{words}"):
        evaluate(kept_by("duckdb", tables.binary(rng, N) | extra), **options)


def test_two_large_tables(kept_by, rng):
    with pytest.raises(InputError, match="Join all of them into one table"):
        evaluate([kept_by("polars", tables.binary(rng, N)) for _ in range(2)])


def test_a_large_truth(kept_by, rng):
    with pytest.raises(InputError, match="the truth table has 40,000 rows"):
        evaluate({"y_score": rng.random(N)}, truth_file=kept_by("duckdb", {"y_true": rng.integers(2, size=N)}))


def test_samples_of_one_item(kept_by, rng):
    columns = {"id": np.tile(np.arange(N // 2), 2), "correct": rng.integers(2, size=N)}
    with pytest.raises(InputError, match="the samples of one 'id' are not joined"):
        evaluate(kept_by("duckdb", columns), task="scores")


def test_the_way_out_of_too_many_probabilities_works(kept_by, rng):
    columns = tables.classes(rng, N, size=12)
    columns["y_pred"] = np.argmax(list(columns.values())[1:], axis=0)
    with pytest.raises(InputError, match=r"at most 10 classes.*`y_pred='y_pred'` `y_score=''`"):
        evaluate(kept_by("duckdb", columns))
    accuracy = evaluate(kept_by("duckdb", columns), y_pred="y_pred", y_score="").metric("accuracy").value
    assert accuracy == pytest.approx(np.mean(columns["y_pred"] == columns["y_true"]))


@pytest.mark.parametrize("foreseen", [True, False])
def test_too_many_cells(kept_by, rng, monkeypatch, foreseen):
    monkeypatch.setattr(grid, "MOST_CELLS", 1000)
    if not foreseen:
        monkeypatch.setattr(grid, "_expected", lambda *_: 1)
    with pytest.raises(InputError, match="the values of 'store' would make too many kinds of row"):
        evaluate(kept_by("duckdb", tables.binary(rng, N) | {"store": np.arange(N) // 7 % 900}), slices="store")


@pytest.mark.parametrize("engine", ["duckdb", "polars", "spark"])
@pytest.mark.parametrize(
    ("column", "value", "words"),
    [
        ("y_score", -1, "column 'y_score': -1 cannot be a probability"),
        ("y_score", np.inf, "column 'y_score': 'inf' is not finite"),
        ("sample_weight", -2, "column 'sample_weight': '-2' cannot be a weight"),
        ("sample_weight", np.nan, "column 'sample_weight': the weight is missing"),
    ],
)
def test_one_bad_value_at_the_end(kept_by, rng, engine, column, value, words):
    columns = tables.binary(rng, N) | {"sample_weight": np.ones(N)}
    columns[column][-1] = value
    with pytest.raises(InputError, match=f"^the data, {words}"):
        evaluate(kept_by(engine, columns))


def test_a_late_list_of_two_among_lists_of_one(kept_by, rng):
    truth, score = tables.binary(rng, N).values()
    with pytest.raises(InputError, match="'y_score': each row must hold one value"):
        evaluate(kept_by("polars", {"y_true": truth, "y_score": [*score[:-1, None].tolist(), [0.2, 0.8]]}))


def test_ids_that_come_twice(kept_by, rng):
    with pytest.raises(InputError, match="was already in the data"):
        evaluate(kept_by("duckdb", tables.binary(rng, N) | {"id": np.tile(np.arange(N // 2), 2)}))


@pytest.mark.parametrize("engine", ["duckdb", "polars", "spark"])
def test_an_engines_error_is_one_line(kept_by, rng, engine, tmp_path):
    table = kept_by(engine, tables.binary(rng, N))
    (path,) = tmp_path.iterdir()
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(InputError, match=rf"(?i)^{engine} could not read the data: .{{10,400}}\Z"):
        evaluate(table)


@pytest.mark.parametrize("engine", ["duckdb", "polars", "spark"])
@pytest.mark.parametrize("shape", [tables.binary, tables.regression])
def test_stacked_models_without_ids_are_never_pooled(kept_by, rng, engine, shape):
    (_, truth), (answer, answers) = shape(rng, N).items()
    columns = {"y_true": np.tile(truth[: N // 2], 2), answer: answers, "arm": np.repeat(["p", "q"], N // 2)}
    with pytest.raises(InputError, match="the values of 'arm' cover the same rows"):
        evaluate(kept_by(engine, columns))
    assert evaluate(kept_by(engine, columns | {"y_true": truth})).rows.used == N


@pytest.mark.parametrize("name", ["model", "variant"])
def test_a_shuffled_column_of_models(kept_by, rng, name):
    table = kept_by("duckdb", tables.binary(rng, N) | {name: rng.choice(["xgboost", "lightgbm"], N, p=[0.7, 0.3])})
    with pytest.raises(InputError, match=rf"'{name}'.*`model=''`"):
        evaluate(table)
    assert evaluate(table, model="").rows.used == N


def test_one_model_may_be_named_in_every_row(kept_by, rng):
    columns = tables.binary(rng, N) | {"model": ["v7"] * N}
    assert evaluate(kept_by("duckdb", columns)).models == ("v7",)
    with pytest.raises(InputError, match="rows of 'model' cannot be paired"):
        evaluate(kept_by("duckdb", columns | {"model": ["v7"] * (N - 1) + ["v8"]}))


def test_a_balanced_design_is_no_stack(kept_by, rng):
    columns = {"y_true": np.arange(N) // 4 % 2, "y_score": rng.random(N), "arm": np.arange(N) % 4}
    assert evaluate(kept_by("duckdb", columns)).rows.used == N


@pytest.mark.parametrize(
    ("answers", "words"),
    [
        ({"y_pred": [0, 1, 2] * (N // 3) + [2.5]}, "'y_pred' holds whole numbers and a few fractions"),
        ({"probability": [[0.2, 0.3, 0.5]] * (N - 1) + [[0.2, 0.3, 0.4, 0.1]]}, "each row must hold 3 numbers"),
        ({"y_pred": ["1,5", "0,25"] * (N // 2)}, "in 'y_pred' is not read as a number"),
    ],
)
def test_answers_that_an_engine_would_misread(kept_by, rng, answers, words):
    with pytest.raises(InputError, match=words):
        evaluate(kept_by("polars", {"y_true": rng.integers(3, size=N)} | answers))


def test_a_metric_of_your_own_must_take_the_counts_as_weights(kept_by, rng):
    columns = {name: rng.integers(2, size=N) for name in ("y_true", "y_pred")}
    with pytest.raises(InputError, match="takes no sample_weight, but the rows are too many"):
        evaluate(kept_by("duckdb", columns), metrics={"hits": lambda y, p: (y == p).mean()})
    own = {"hits": lambda y, p, sample_weight=None: np.average(y == p, weights=sample_weight)}
    found = evaluate(kept_by("duckdb", columns), metrics=own).metric("hits")
    assert found.value == pytest.approx(np.mean(columns["y_true"] == columns["y_pred"]))


def test_renumbered_classes_are_told_by_the_rows_and_not_by_the_cells(kept_by, rng):
    truth = rng.integers(2, size=N)
    is_right = rng.random(N) < 0.7
    assert (
        evaluate(kept_by("duckdb", {"y_true": truth, "y_pred": np.where(is_right, truth, 1 - truth)})).task == "binary"
    )
    with pytest.raises(InputError, match="if it were renumbered"):
        evaluate(kept_by("duckdb", {"y_true": truth, "y_pred": np.where(is_right, 1 - truth, truth)}))


@pytest.mark.parametrize("miss", [1, 50])
def test_counts_whose_large_values_no_sample_holds(kept_by, rng, miss):
    truth = np.append(rng.integers(4, size=N - 30), np.arange(4, 34))
    guess = np.where(truth < 4, truth + rng.integers(-1, 2, size=N), truth + miss).clip(0)
    with pytest.raises(InputError, match="regression"):
        evaluate(kept_by("polars", {"y_true": truth, "y_pred": guess}))


def test_polars_names_the_column_by_its_title(kept_by, rng):
    truth, score = tables.binary(rng, N).values()
    with pytest.raises(InputError, match="in column 'y_score'"):
        evaluate(kept_by("polars", {"y_true": truth, "y_score": [*score[1:].astype(str), "high"]}))


@pytest.mark.parametrize("engine", ["duckdb", "polars", "spark"])
def test_one_time_in_another_form(kept_by, rng, engine):
    columns = tables.with_design(tables.binary, rng, N, "date")
    columns["date"] = [*columns["date"][1:].astype(str), "12/31/2025 10:00"]
    with pytest.raises(InputError, match="'12/31/2025 10:00' in 'date' is not read as a time"):
        evaluate(kept_by(engine, columns))


def test_many_times_that_only_their_reader_can_order(kept_by, rng, monkeypatch):
    monkeypatch.setattr(grid, "MOST_CELLS", 3000)
    columns = tables.with_design(tables.binary, rng, N, "date")
    columns["date"] = [f"{time:%m/%d/%Y %H:%M:%S}" for time in columns["date"].tolist()]
    with pytest.raises(InputError, match="Cast the time to a timestamp"):
        evaluate(kept_by("duckdb", columns))

"""A large table in each real engine gives the report that its rows give in memory."""

import os

import numpy as np
import pyarrow as pa
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from evalreport import evaluate, load
from evalreport.reading.reduction import grid, sample
from tests.engines import tables
from tests.engines.comparing import ENGINES, N, assert_same, both, width
from tests.engines.tables import with_design

pytestmark = pytest.mark.usefixtures("large")


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    ("shape", "parts", "options"),
    [
        (tables.two_models, ("region", "sample_weight", "date", "user_id"), {"slices": "region"}),
        (tables.regression, ("fold", "split"), {}),
        (tables.classes, ("region",), {"slices": "region"}),
        (tables.clusters, ("date", "region"), {"slices": "region"}),
        (tables.items, ("region",), {"slices": "region", "value": ["score", "correct", "latency"]}),
    ],
    ids=lambda given: getattr(given, "__name__", ""),
)
def test_each_task_in_each_engine(kept_by, rng, engine, shape, parts, options):
    reduced, exact = both(kept_by, engine, with_design(shape, rng, N, *parts), **options)
    assert_same(reduced, exact, 2e-4, 2e-3)  # Few rows in a cell cannot share it finely.
    assert reduced.sample.groups == exact.sample.groups


@pytest.mark.parametrize(("shape", "metric"), [(tables.binary, "log_loss"), (tables.regression, "mse")])
def test_crowded_cells_still_give_the_totals(kept_by, rng, monkeypatch, shape, metric):
    monkeypatch.setattr(grid, "MOST_CELLS", 3000)
    reduced, exact = both(kept_by, "polars", with_design(shape, rng, 600_000, "region", regions=12), slices="region")
    assert reduced.find(metric).value == pytest.approx(exact.find(metric).value, rel=5e-5)


def test_rare_events_and_scores_of_exactly_0_and_1(kept_by, rng):
    columns = tables.binary(rng, 400_000, shift=-9)
    columns["y_score"][:300] = rng.integers(2, size=300)
    columns["y_score"][np.flatnonzero(columns["y_true"])[:3]] = [0, 1, 1e-200]
    assert_same(*both(kept_by, "duckdb", columns))


@pytest.mark.parametrize("engine", ENGINES)
def test_labels_are_exact_where_scores_lie_on_the_threshold(kept_by, rng, engine):
    columns = tables.binary(rng, N, shift=0)
    columns["y_score"][::7] = np.tile([0.1, 0.9, np.nextafter(0.1, 0), 0.1 + 1e-9], N)[: len(columns["y_score"][::7])]
    assert_same(*both(kept_by, engine, columns, threshold=0.1, cost_fp=1, cost_fn=5))


@pytest.mark.parametrize(
    ("recode", "options"),
    [
        (lambda p: {"proba_1": p}, {"pos_label": 0, "threshold": 0.3}),
        (lambda p: {"proba_0": 1 - p, "proba_1": p}, {"threshold": 0.3}),
        (lambda p: {"probability": pa.array(np.column_stack([1 - p, p]).tolist())}, {}),
        (lambda p: {"probability": 100 * p}, {}),
        (lambda p: {"logit": np.log(p / (1 - p))}, {}),
        (lambda p: {"logits": pa.array(np.column_stack([np.log(1 - p) + p, np.log(p) + p]).tolist())}, {}),
        (lambda p: {"score": (850 - 500 * p).round()}, {"score_is": "lower", "threshold": 600}),
        (lambda p: {"y_pred": (p > 0.5).astype(int), "confidence": np.maximum(p, 1 - p)}, {"threshold": 0.2}),
        (lambda p: {"y_pred": (p > 0.4).astype(int)}, {"prevalence": 0.1}),
        (lambda p: {"y_score": p.round(2).astype(np.float32)}, {"threshold": 0.3, "metric": "ks"}),
        (lambda p: {"y_score": p.astype(str)}, {}),
    ],
)
def test_scores_of_every_kind(kept_by, rng, recode, options):
    truth, score = tables.binary(rng, N).values()
    assert_same(*both(kept_by, "duckdb", {"y_true": truth, **recode(score)}, **options))


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("missing", ["skip", "wrong"])
def test_what_only_the_last_rows_hold(kept_by, rng, engine, missing):
    """The first rows are all of one class and one split. Gaps, a slice and a second spelling come at the end."""
    truth, score = tables.binary(rng, N).values()
    order = np.argsort(truth, kind="stable")
    columns = {
        "actual label": [*np.array(["no", "yes"])[truth[order]].tolist()[:-4], "YES", None, "no", "yes"],
        "y.score": [*score[order].tolist()[:-2], None, np.nan],
        "split": np.where((np.arange(N) < 2000) | (rng.random(N) < 0.3) & (np.arange(N) < N - 9), "train", "test"),
        "store": ["a"] * (N - 9) + [None, "b", "b", "b", "b", "b", "b", "b", "b"],
    }
    assert_same(*both(kept_by, engine, columns, y_true="actual label", slices="store", missing=missing))


def test_a_class_that_no_sample_holds(kept_by, rng):
    truth = rng.integers(2, size=N)
    columns = {"y_true": np.append(truth[:-1], 7), "y_pred": np.where(rng.random(N) < 0.8, truth, 1 - truth)}
    reduced, exact = both(kept_by, "polars", columns)
    assert reduced.task == "multiclass"
    assert_same(reduced, exact)


def test_intervals_allow_for_groups_that_the_first_rows_do_not_show(kept_by, rng):
    columns = with_design(tables.regression, rng, 600_000, "user_id")
    reduced, exact = both(kept_by, "polars", columns)
    assert width(exact, "bias") > 1.8 * width(evaluate(pa.table(columns), group="").result, "bias")
    assert width(reduced, "bias") == pytest.approx(width(exact, "bias"), rel=0.2)


def test_rows_without_a_group_are_independent(kept_by, rng):
    columns = with_design(tables.clusters, rng, N, "user_id")
    columns["user_id"] = pa.array(columns["user_id"], mask=rng.random(N) < 0.5)
    reduced, exact = both(kept_by, "polars", columns)
    assert reduced.sample.groups == exact.sample.groups
    assert width(reduced, "purity") == pytest.approx(width(exact, "purity"), rel=0.2)


def test_intervals_allow_for_uneven_weights_within_a_cell(kept_by, rng):
    truth, score = tables.binary(rng, N).values()
    columns = {"y_true": truth, "y_pred": (score > 0.5).astype(int), "sample_weight": rng.lognormal(0, 1, N)}
    reduced, exact = both(kept_by, "duckdb", columns)
    assert reduced.sample.effective == pytest.approx(exact.sample.effective)
    assert width(reduced, "accuracy") == pytest.approx(width(exact, "accuracy"), rel=0.01)


def test_rows_that_are_counted_already(kept_by, rng):
    reduced, exact = both(kept_by, "duckdb", tables.binary(rng, N) | {"n": rng.integers(0, 9, N)}, count="n")
    assert reduced.rows == exact.rows.counted
    assert max(error for *_, error in tables.errors(reduced, exact)) < 1e-4


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("kind", ["zoned", "date", "text", "zoned text"])
def test_periods_hold_the_same_rows_however_time_is_stored(kept_by, rng, monkeypatch, engine, kind):
    columns = with_design(tables.clusters, rng, 20_000, "date")
    stored = {
        "zoned": pa.array(columns["date"]).cast(pa.timestamp("us", "UTC")),
        "date": columns["date"].astype("datetime64[D]"),
        "text": columns["date"].astype("datetime64[s]").astype(str),
        "zoned text": np.char.add(columns["date"].astype("datetime64[s]").astype(str), "+09:00"),
    }
    monkeypatch.setattr(grid, "MOST_CELLS", 300)
    reduced, exact = both(kept_by, engine, columns | {"date": stored[kind]})
    assert len(reduced.evidence_of().periods) in (12, 13)
    assert_same(reduced, exact)


def test_a_late_row_without_a_date_turns_time_off(kept_by, rng):
    columns = with_design(tables.binary, rng, N, "date")
    columns["date"][-1] = np.datetime64("NaT")
    reduced, exact = both(kept_by, "polars", columns)
    assert not reduced.sample.has_time
    assert_same(reduced, exact)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("shape", [tables.binary, tables.regression])
def test_the_worst_rows_are_those_of_the_whole_table(kept_by, rng, engine, shape, tmp_path):
    columns = shape(rng, N) | {"id": np.arange(N) + 7_000_000, "note": [f"note {row}" for row in range(N)]}
    ev = evaluate(kept_by(engine, columns), show="note")
    if shape is tables.binary:
        error = np.abs(columns["y_true"] - columns["y_score"])
    else:
        error = np.abs(columns["y_true"] - columns["y_pred"])
    worst = [(str(row + 7_000_000), {"note": f"note {row}"}) for row in np.argsort(-error)[:10]]
    assert [(row.id, row.shown) for row in ev.result.evidence_of().worst_rows] == worst
    ev.save(tmp_path / "saved.json", tmp_path / "report.md")
    assert load(tmp_path / "saved.json").result == ev.result
    assert "| Row |" not in (tmp_path / "report.md").read_text(encoding="utf-8")


def test_every_example_is_a_real_mistake(kept_by, rng):
    truth = rng.integers(4, size=N)
    old, new = (np.where(rng.random(N) < 0.999, truth, rng.integers(4, size=N)) for _ in range(2))
    columns = {"id": np.arange(N), "y_true": truth, "y_pred_old": old, "y_pred_new": new}
    evidence = evaluate(kept_by("duckdb", columns), baseline="old").result.evidence_of()
    assert len(evidence.worst_rows) == len(evidence.changes.broken) == 10
    for row in (*evidence.worst_rows, *(row for row, _ in evidence.changes.broken)):
        assert int(row.truth) == truth[int(row.id)] != new[int(row.id)] == int(row.predicted)


def test_the_hardest_items_have_their_ids(kept_by, rng):
    score = rng.random(N)
    details = (
        evaluate(kept_by("duckdb", {"id": np.arange(N), "score": score}), task="scores").result.evidence_of().details
    )
    assert [int(item["id"]) for item in details["hardest"]] == np.argsort(score)[:10].tolist()


def test_without_examples_no_id_is_kept(kept_by, rng, tmp_path):
    ids = [f"secret{row % (N - 5)}" for row in range(N)]
    columns = tables.binary(rng, N) | {"id": ids, "split": np.repeat(["train", "test"], N // 2)}
    ev = evaluate(kept_by("duckdb", columns), examples=0)
    ev.save(tmp_path / "saved.json")
    assert ev.result.leaks[0].count == 5
    assert "secret" not in (tmp_path / "saved.json").read_text(encoding="utf-8")


@pytest.mark.parametrize("engine", ENGINES)
def test_only_the_split_that_leads_spends_cells_on_slices(kept_by, rng, engine):
    columns = with_design(tables.clusters, rng, N, "region") | {"split": rng.choice(["train", "val", "test"], N)}
    columns["split"][N // 2] = "TEST"  # The sample is unlikely to hold it.
    reduced, exact = both(kept_by, engine, columns, slices=["region", "y_true"])
    assert_same(reduced, exact)
    is_test = np.char.lower(columns["split"]) == "test"
    kinds = {*zip(*(columns | {"region": np.where(is_test, columns["region"], "")}).values(), strict=True)}
    assert any(choice.value.startswith(f"{len(kinds):,} cells") for choice in reduced.choices)


@pytest.mark.parametrize("engine", ["duckdb", "polars"])
def test_a_text_field_beside_bytes_is_text(kept_by, rng, engine):
    columns = with_design(tables.clusters, rng, N, "split", "region")
    columns["meta"] = [{"region": region, "picture": b"x"} for region in columns.pop("region")]
    assert_same(*both(kept_by, engine, columns, slices=["meta.region"]))


def with_confidence(score, top=1):
    return {"y_pred": np.where(score >= 0.5, "yes", "no"), "confidence": top * np.maximum(score, 1 - score)}


def with_gaps(values):
    return pa.array(values, mask=np.arange(N) % 97 == 0)


@pytest.mark.parametrize(
    ("recode", "options"),
    [
        (lambda p: {"y_score": p}, {}),
        (lambda p: {"y_score": p}, {"prevalence": 0.01}),
        (lambda p: {"y_score": with_gaps(p)}, {"missing": "wrong"}),
        (lambda p: {"y_score": -5 * p}, {"score_is": "lower"}),
        (lambda p: {"proba_no": 1 - p}, {"pos_label": "yes", "y_score": "proba_no"}),
        (lambda p: {"proba_no": 1 - p, "proba_yes": p}, {"pos_label": "no"}),
        (lambda p: {"logits": np.column_stack([np.log(1 - p) + p, np.log(p) + p]).tolist()}, {"classes": "no,yes"}),
        (with_confidence, {"threshold": 0.2}),
        (lambda p: with_confidence(p, 100), {"pos_label": "no"}),
        (lambda p: with_confidence(p) | {"y_pred": with_gaps(with_confidence(p)["y_pred"])}, {}),
    ],
)
def test_small_slices_of_coarse_cells_are_ranked_finely(kept_by, rng, monkeypatch, recode, options):
    monkeypatch.setattr(grid, "MOST_CELLS", 300)
    truth, score, region = with_design(tables.binary, rng, N, "region").values()
    truth, scores = np.array(["no", "yes"])[truth], recode(score)
    reduced, exact = both(kept_by, "polars", {"y_true": truth, "region": region} | scores, slices=["region"], **options)
    errors = [
        error for own, _, error in tables.errors(reduced, exact) if own.metric in ("roc_auc", "average_precision")
    ]
    assert max(errors) < 2e-5


def test_periods_of_few_positives_are_ranked_finely(kept_by, rng, monkeypatch):
    monkeypatch.setattr(grid, "MOST_CELLS", 1000)
    reduced, exact = both(kept_by, "polars", with_design(tables.binary, rng, N, "region", "date"), slices=["region"])
    assert max(error for own, _, error in tables.errors(reduced, exact) if own.metric == "roc_auc") < 2e-5


def test_spark_vectors(spark, rng):
    from pyspark.ml.functions import array_to_vector

    truth, *shares = tables.classes(rng, 20_000).values()
    matrix = np.column_stack(shares)
    columns = {"label": 1.0 * truth, "probability": pa.array(matrix.tolist()), "prediction": 1.0 * matrix.argmax(1)}
    frame = spark.createDataFrame(pa.table(columns)).withColumn("probability", array_to_vector("probability"))
    settings = spark.conf.getAll
    assert_same(evaluate(frame).result, evaluate(pa.table(columns)).result, 2e-4)
    assert spark.conf.getAll == settings


def test_rows_that_nothing_identifies_are_not_listed(kept_by, rng, tmp_path):
    columns = {name: rng.integers(2, size=N) for name in ("y_true", "y_pred_a", "y_pred_b")}
    for ids, is_listed in (({}, False), ({"id": np.arange(N)}, True)):
        evaluate(kept_by("duckdb", columns | ids)).save(tmp_path / "report.md")
        text = (tmp_path / "report.md").read_text(encoding="utf-8")
        assert ["gets wrong" in text, "Broken: rows" in text] == [is_listed, is_listed]


def test_items_that_nothing_identifies_are_not_listed(kept_by, rng, tmp_path):
    for ids, is_listed in (({}, False), ({"id": np.arange(N)}, True)):
        evaluate(kept_by("duckdb", {"score": rng.random(N)} | ids), value="score").save(tmp_path / "report.md")
        assert ("The items with the worst" in (tmp_path / "report.md").read_text(encoding="utf-8")) == is_listed


def test_a_thin_sample_holds_whole_groups(kept_by, rng, monkeypatch):
    """Each user comes twice, half a table apart, so neither the first rows nor random ones would show it."""
    monkeypatch.setattr(sample, "SAMPLED_ROWS", 100)
    columns = tables.binary(rng, 400_000) | {"user_id": np.tile(np.arange(200_000), 2)}
    assert evaluate(kept_by("polars", columns)).result.sample.groups == 200_000


def test_heavy_rows_are_drawn_more_often(kept_by, rng, monkeypatch):
    """Only the heavy rows tie, which lowers the average precision. They are few in any cell."""
    monkeypatch.setattr(grid, "MOST_CELLS", 2000)
    truth, score = tables.binary(rng, 200_000).values()
    is_heavy = rng.random(len(truth)) < 0.05
    columns = {"y_true": truth, "y_score": np.where(is_heavy, score.round(1).clip(0.1, 0.9), score)}
    reduced, exact = both(kept_by, "polars", columns | {"sample_weight": np.where(is_heavy, 1e4, 1)})
    assert reduced.find("average_precision").value == pytest.approx(exact.find("average_precision").value, abs=1e-4)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_short_test_split_has_periods_of_its_own(kept_by, rng, engine):
    truth, score = tables.binary(rng, N).values()
    is_test = rng.random(N) < 0.2
    seconds = np.where(is_test, rng.integers(0, 30 * 86_400, N), -rng.integers(1, 1800 * 86_400, N))
    columns = {
        "y_true": truth,
        "y_score": np.where(seconds > 20 * 86_400, rng.permutation(score), score),
        "split": np.where(is_test, "test", "train"),
        "date": np.datetime64("2025-11-01", "us") + seconds.astype("timedelta64[s]"),
    }
    reduced, exact = both(kept_by, engine, columns)
    assert_same(reduced, exact, 2e-4, 2e-3)
    assert "degrading" in [check.code for check in reduced.checks]
    assert width(reduced, "roc_auc") == pytest.approx(width(exact, "roc_auc"), rel=0.3)


@pytest.mark.parametrize(
    "write", [lambda ids: ids, lambda ids: ids.astype(str), lambda ids: [f"r{own}" for own in ids]]
)
def test_a_saved_baseline_must_have_the_same_ids(kept_by, rng, tmp_path, write):
    columns, ids = tables.binary(rng, N), np.arange(N) + 5
    evaluate(pa.table(columns | {"id": write(ids)})).save(tmp_path / "saved.json")
    options = {"baseline": tmp_path / "saved.json", "gates": "roc_auc.diff>=-0.01"}
    assert evaluate(kept_by("duckdb", columns | {"id": write(ids)}), **options).passed
    assert not evaluate(kept_by("duckdb", columns | {"id": write(ids + N)}), **options).passed


def test_tied_probabilities_of_many_classes(kept_by, rng):
    truth = rng.integers(6, size=N)
    votes = rng.multinomial(10, np.where(np.arange(6) == truth[:, None], 0.25, 0.15)) / 10
    reduced, exact = both(kept_by, "polars", {"y_true": truth} | {f"proba_{k}": votes[:, k] for k in range(6)})
    assert reduced.find("top2_accuracy").value == pytest.approx(exact.find("top2_accuracy").value, abs=1e-9)
    assert reduced.find("roc_auc").value == pytest.approx(exact.find("roc_auc").value, abs=1e-4)


def test_bins_widen_where_the_sample_foresaw_too_few_cells(kept_by, rng, monkeypatch):
    monkeypatch.setattr(grid, "MOST_CELLS", 1000)
    monkeypatch.setattr(grid, "_expected", lambda *_: 1)
    reduced, exact = both(kept_by, "polars", tables.binary(rng, N))
    assert reduced.find("roc_auc").value == pytest.approx(exact.find("roc_auc").value, abs=1e-4)


@pytest.mark.parametrize("shape", [tables.binary, tables.regression, tables.classes])
def test_nan_that_the_statistics_of_a_file_do_not_show(kept_by, rng, shape):
    columns = shape(rng, N)
    list(columns.values())[-1][::9] = np.nan
    assert_same(*both(kept_by, "duckdb", columns), 2e-4, 2e-3)


def test_scores_that_lie_very_close_together(kept_by, rng):
    truth, score = tables.binary(rng, N).values()
    assert_same(*both(kept_by, "duckdb", {"y_true": truth, "y_score": np.append(0.3 + 1e-9 * score[2:], [0, 1])}))


def test_a_share_of_zero_rests_on_the_groups_and_not_on_their_blocks(kept_by, rng):
    columns = with_design(tables.binary, rng, N, "user_id")
    reduced, exact = both(kept_by, "polars", columns, threshold=0.99999)
    assert exact.find("fpr").value == 0
    assert reduced.find("fpr").high == pytest.approx(exact.find("fpr").high, rel=0.3)


def test_the_seed_decides_the_draws(kept_by, rng, monkeypatch):
    monkeypatch.setattr(grid, "MOST_CELLS", 1000)
    table = kept_by("polars", tables.binary(rng, 600_000))
    first, again, other = (evaluate(table, seed=seed).metric("average_precision").value for seed in (0, 0, 1))
    assert first == again != other


@pytest.mark.parametrize("engine", ENGINES)
def test_each_slice_and_split_has_its_own_median(kept_by, rng, monkeypatch, engine):
    monkeypatch.setattr(grid, "MOST_CELLS", 20_000)
    columns = with_design(tables.regression, rng, 400_000, "split", "sample_weight")
    store = rng.integers(4, size=400_000)
    error = (columns["y_pred"] - columns["y_true"]) * 3.0**store * np.where(columns["split"] == "train", 0.5, 1)
    columns |= {
        "y_pred": np.where(rng.random(len(store)) < 0.05, np.nan, columns["y_true"] + error),
        "store": store.astype(str),
    }
    errors = tables.errors(*both(kept_by, engine, columns, slices="store"))
    medians = [(own.variant, error) for own, _, error in errors if own.metric == "median_ae"]
    assert len(medians) == 8
    for variant, error in medians:  # So few cells leave the mean that the dummy says less close.
        assert error < (5e-4 if variant == "dummy" else 1e-4)


@pytest.mark.parametrize("spread", [0.4, 3])
def test_the_median_of_whole_errors_is_exact_even_at_zero(kept_by, rng, spread):
    truth, error = rng.normal(50, 9, N).round(), rng.normal(0, spread, N).round()
    ev = evaluate(kept_by("duckdb", {"y_true": truth, "y_pred": truth + error}), task="regression")
    assert ev.metric("median_ae").value == np.median(np.abs(error))


@pytest.mark.parametrize("engine", ENGINES)
def test_each_period_has_its_own_median(kept_by, rng, monkeypatch, engine):
    monkeypatch.setattr(grid, "MOST_CELLS", 3000)
    columns = with_design(tables.regression, rng, N, "date")
    columns["y_pred"] += 3 * (columns["date"] > np.datetime64("2025-07-01"))
    periods = (own.evidence_of().periods for own in both(kept_by, engine, columns, metric="median_ae"))
    reduced, exact = ([period.estimate.value for period in own] for own in periods)
    assert reduced == pytest.approx(exact, rel=1e-4)


def test_models_that_leave_out_different_rows(kept_by, rng):
    size = 600_000
    truth, said = tables.regression(rng, size).values()
    other = pa.array(1.3 * said * rng.lognormal(0, 0.1, size), mask=rng.random(size) < 0.3)
    columns = {"y_true": truth, "y_pred_a": pa.array(said, mask=rng.random(size) < 0.1), "y_pred_b": other}
    assert_same(*both(kept_by, "polars", columns))


@pytest.mark.parametrize("engine", ENGINES)
def test_each_class_is_ranked_closely_however_few_the_cells(kept_by, rng, monkeypatch, engine):
    monkeypatch.setattr(grid, "MOST_CELLS", 2000)
    truth, *shares = tables.classes(rng, 200_000, size=4).values()
    is_known = rng.random(len(truth)) < 0.9
    columns = {"y_true": np.where(is_known, np.array(list("dcba"))[truth], "NA")}
    ev = evaluate(kept_by(engine, columns | {f"proba_{name}": own for name, own in zip("dcba", shares, strict=True)}))
    for code, name in enumerate("dcba"):
        pair = truth[is_known] == code, shares[code][is_known]
        assert ev.metric("roc_auc", label=name).value == pytest.approx(roc_auc_score(*pair), abs=1e-5)
        assert ev.metric("average_precision", label=name).value == pytest.approx(
            average_precision_score(*pair), abs=1e-4
        )


def test_a_drawn_row_does_not_tie_with_the_rows_that_it_stands_for(kept_by, rng, monkeypatch):
    """Were they to tie, every average precision would come out too high."""
    monkeypatch.setattr(grid, "MOST_CELLS", 6000)
    columns = with_design(tables.binary, rng, 600_000, "region", regions=30)
    reduced, exact = map(tables.by_place, both(kept_by, "polars", columns, slices="region"))
    gaps = [reduced[place].value - own.value for place, own in exact.items() if own.metric == "average_precision"]
    assert abs(np.mean(gaps)) < 2e-4


@pytest.mark.parametrize("unused", [{"y_score": np.nan}, {"sample_weight": 0}])
def test_a_group_whose_only_row_is_unused_is_not_counted(kept_by, rng, monkeypatch, unused):
    monkeypatch.setattr(sample, "SAMPLED_ROWS", 1000)
    columns = with_design(tables.binary, rng, N, "user_id", "sample_weight")
    for name, value in {"user_id": N, **unused}.items():
        columns[name][-1] = value
    assert evaluate(kept_by("polars", columns)).result.sample.groups == len(np.unique(columns["user_id"])) - 1


@pytest.mark.parametrize("given", [{}, {"POLARS_OOC_MEMORY_BUDGET_MB": "5000"}])
def test_the_settings_of_polars_are_left_as_they_were(kept_by, rng, monkeypatch, given):
    for name, value in given.items():
        monkeypatch.setenv(name, value)
    evaluate(kept_by("polars", tables.clusters(rng, N)))
    assert {name: value for name, value in os.environ.items() if name.startswith("POLARS_")} == given


@pytest.mark.parametrize("engine", ENGINES)
def test_small_slices_are_exact_even_if_no_sample_holds_them(kept_by, rng, monkeypatch, engine):
    monkeypatch.setattr(grid, "MOST_CELLS", 4000)
    monkeypatch.setattr(grid, "FOR_RARE", 0.5)
    monkeypatch.setattr(sample, "SAMPLED_ROWS", 2000)
    columns = with_design(tables.regression, rng, 200_000, "sample_weight")
    columns["store"] = ["main"] * 199_320 + ["small"] * 600 + [None] * 40 + ["tiny"] * 40
    errors = tables.errors(*both(kept_by, engine, columns, slices="store"))
    small = [error for own, _, error in errors if own.n < 1000 and own.metric != "median_ae"]
    assert len(small) == 9
    assert max(small) < 1e-9


def test_the_probabilities_of_many_classes_may_lie_close_together(kept_by, rng):
    truth, *shares = tables.classes(rng, N).values()
    columns = {f"proba_{code}": 1 / 3 + (own - 1 / 3) / 1000 for code, own in enumerate(shares)}
    assert_same(*both(kept_by, "polars", {"y_true": truth, **columns}))


def test_a_confidence_is_balanced_within_each_predicted_label(kept_by, rng, monkeypatch):
    monkeypatch.setattr(grid, "MOST_CELLS", 3000)
    truth, score, date = with_design(tables.binary, rng, 4 * N, "date").values()
    columns = {"y_true": truth, "y_pred": (score >= 0.5).astype(int), "confidence": np.maximum(score, 1 - score)}
    reduced, exact = both(kept_by, "polars", columns | {"date": date})
    assert reduced.find("brier").value == pytest.approx(exact.find("brier").value, rel=1e-4)
    assert reduced.find("average_precision").value == pytest.approx(exact.find("average_precision").value, abs=1e-4)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("size", [-1, 1])
def test_one_value_in_a_list(kept_by, rng, engine, size):
    columns = {name: pa.array(own) for name, own in with_design(tables.binary, rng, N, "region").items()}
    lists = {
        name: pa.FixedSizeListArray.from_arrays(own, 1).cast(pa.list_(own.type, size)) for name, own in columns.items()
    }
    reduced = evaluate(kept_by(engine, lists), slices="region").result
    assert_same(reduced, evaluate(pa.table(columns), slices="region").result)


@pytest.mark.parametrize("engine", ENGINES)
def test_spellings_of_a_split_that_the_sample_lacks(kept_by, rng, engine):
    columns = with_design(tables.binary, rng, N, "split", "date", "user_id")
    columns["split"][-3:] = ["Test", "test ", "TRAIN"]
    reduced, exact = both(kept_by, engine, columns)
    assert reduced.sample.groups == exact.sample.groups
    assert_same(reduced, exact)


def test_scores_named_after_classes_in_a_table_sorted_by_class(kept_by, rng):
    truth, *shares = tables.classes(rng, N).values()
    names, order = np.array(["cat", "dog", "fox"]), np.argsort(truth)
    columns = {"label": names[truth[order]]} | {name: own[order] for name, own in zip(names, shares, strict=True)}
    assert_same(*both(kept_by, "polars", columns))


def test_columns_that_may_have_a_role_are_named(kept_by, rng):
    reduced, _ = both(kept_by, "polars", tables.binary(rng, N) | {"exposure": rng.random(N), "age": rng.random(N)})
    assert [choice.value for choice in reduced.choices if choice.subject == "Not used"] == ["exposure"]


def test_many_numbered_classes_stay_classes(kept_by, rng):
    truth = rng.integers(400, size=N)
    guess = np.where(rng.random(N) < 0.5, truth, rng.integers(400, size=N))  # Most cells are misses, but few rows.
    assert_same(*both(kept_by, "duckdb", {"y_true": truth, "y_pred": guess}))


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("culprit", ["session_id", "customer_id", "store_id"])
def test_the_group_is_the_identifier_that_carries_the_error(kept_by, rng, engine, culprit):
    """Only sessions repeat in the first rows, and a sample of sessions shows few customers twice."""
    row, signal = np.arange(N), rng.normal(50, 10, N)
    ids = {"session_id": row // 2, "customer_id": row % (N // 6), "store_id": rng.integers(40, size=N)}
    error = rng.normal(0, 3, N)[ids[culprit]] + rng.normal(size=N)
    ev = evaluate(kept_by(engine, {"y_true": signal + error, "y_pred": signal, **ids}))
    assert [choice.value for choice in ev.result.choices if choice.subject == "Group"] == [culprit]


@pytest.mark.parametrize("stray", [0, 1.7e12])
def test_one_stray_number_among_the_times_hides_no_decline(kept_by, rng, stray):
    columns = tables.binary(rng, N) | {"timestamp": np.append(1.7e9 + 500 * np.arange(N - 1), stray)}
    rng.shuffle(columns["y_true"][-N // 5 :])
    reduced, exact = both(kept_by, "polars", columns)
    assert len(reduced.evidence_of().periods) == len(exact.evidence_of().periods) == 12
    assert "degrading" in [check.code for check in reduced.checks]


def test_a_stray_date_in_training_leaves_its_errors_lasting(kept_by, rng):
    day = np.arange(N) * 400 // N
    columns = tables.binary(rng, N, effect=np.sin(day / 20)) | {"split": np.where(day < 300, "train", "test")}
    columns["date"] = np.datetime64("2025-01-01") + np.append(-20_000, day[1:])
    reduced, exact = (own.find("log_loss", split="train") for own in both(kept_by, "polars", columns))
    assert reduced.high - reduced.low == pytest.approx(exact.high - exact.low, rel=0.4)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("write", [int, str, "case {:06}".format, " case {:06}\t".format])
def test_the_ends_of_the_ids_are_those_of_the_used_rows_that_lead(kept_by, rng, engine, write):
    columns = with_design(tables.binary, rng, N, "sample_weight") | {"id": list(map(write, range(N)))}
    columns["sample_weight"][N // 2], columns["y_score"][-1] = 0, np.nan
    for test_rows in (N // 2, 8):
        columns["split"] = np.where(np.arange(N) < N - test_rows, "train", "test")
        reduced, exact = both(kept_by, engine, columns)
        assert reduced.sample.ids_ends == exact.sample.ids_ends is not None


@pytest.mark.parametrize("engine", ENGINES)
def test_numbers_as_text_that_only_the_last_rows_dress_up(kept_by, rng, engine):
    truth, guess = (own.astype(str).tolist() for own in tables.regression(rng, N).values())
    guess[-9:] = [" 2.5", "2.5 ", "-3", "+4", ".5", "-nan", " NA ", "", "1:?"]
    assert_same(*both(kept_by, engine, {"y_true": truth, "y_pred": guess}, na_value="1:?"))

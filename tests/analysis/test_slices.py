import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from evalreport import InputError, evaluate
from tests.build import raised


def weak(ev):
    return [part.where for part in ev.result.slices if part.weak]


def test_each_value_is_measured_and_the_weak_one_named(scored):
    ev = evaluate(scored, y_score="new", slices="region")
    for region, rows in scored.groupby("region"):
        found = ev.metric("roc_auc", slice={"region": region})
        assert (found.value, found.n) == (pytest.approx(roc_auc_score(rows.y_true, rows.new)), len(rows))
        assert found.low < found.value < found.high
    assert weak(ev) == [{"region": "west"}]
    assert "region = west" in raised(ev)["weak-slice"]


def test_numbers_are_cut_at_quartiles_whose_names_are_true(scored, rng):
    age = rng.normal(40, 12, len(scored))
    slices = evaluate(scored.assign(age=age), y_score="new", slices="age").result.slices
    assert [part.n for part in slices] == pytest.approx([750] * 4, abs=30)
    assert slices[0].n == (age < float(slices[0].where["age"].removeprefix("under "))).sum()


def test_rare_values_are_pooled(scored):
    table = scored.assign(city=np.where(scored.id < 40, "hamlet " + scored.id.astype(str), scored.region))
    slices = evaluate(table, y_score="new", slices="city").result.slices
    assert {part.where["city"]: part.n for part in slices}["(other)"] == 40
    assert len(slices) == 5


def test_a_value_per_row_is_refused(scored):
    with pytest.raises(InputError, match="too many to slice by"):
        evaluate(scored.assign(name="person " + scored.id.astype(str)), y_score="new", slices="name")


def test_the_search_passes_over_columns_that_give_the_answer_away(scored, rng):
    wrong = (scored.new >= 0.5) != scored.y_true
    table = scored.assign(
        verdict=np.where(wrong, "miss", "hit"),
        gap=(scored.new - scored.y_true).abs(),
        second_opinion=(scored.new + rng.normal(0, 0.1, len(scored))).clip(0, 1),
        ticket=rng.permutation(len(scored)),
        colour=rng.choice(["red", "blue"], len(scored)),
    )
    assert weak(evaluate(table, y_score="new", find_slices=True)) == [{"region": "west"}]


def test_the_search_finds_a_pair(rng):
    table = {"device": rng.choice(["phone", "tablet", "desk"], 4000), "shift": rng.choice(["day", "night"], 4000)}
    truth, noise = rng.normal(size=4000), np.where((table["device"] == "phone") & (table["shift"] == "night"), 3, 1)
    ev = evaluate(table, y_true=truth, y_pred=truth + noise * rng.normal(size=4000), find_slices=True)
    assert weak(ev) == [{"device": "phone", "shift": "night"}]


def test_another_class_mix_is_no_weakness(rng):
    ward = rng.choice(["acute", "routine"], 6000)
    truth = rng.random(6000) < np.where(ward == "acute", 0.8, 0.1)
    pred = truth ^ (rng.random(6000) < np.where(truth, 0.4, 0.05))
    ev = evaluate({"ward": ward}, y_true=truth, y_pred=pred, slices="ward", metric="accuracy")
    assert ev.metric("accuracy", slice={"ward": "acute"}).high < ev.metric("accuracy").low
    assert not weak(ev)


def test_scores_that_rank_well_but_never_reach_the_threshold_are_weak(scored):
    table = scored.assign(new=scored.new * np.where(scored.region == "east", 0.3, 1)).query("region != 'west'")
    ev = evaluate(table, y_score="new", slices="region")
    assert weak(ev) == [{"region": "east"}]
    assert "balanced accuracy is 0.500" in raised(ev)["weak-slice"]


@pytest.mark.parametrize("shift", [-2.5, 2.5])
def test_a_calibrated_model_is_not_weak_where_the_base_rate_is_extreme(rng, shift):
    ward = rng.choice(["odd", "usual", "other"], 6000)
    chance = 1 / (1 + np.exp(-1.5 * rng.normal(size=6000) - shift * (ward == "odd")))
    assert not weak(evaluate({"ward": ward}, y_true=rng.random(6000) < chance, y_score=chance, slices="ward"))


def test_the_search_keeps_a_cause_of_most_mistakes_and_a_feature_that_drives_the_prediction(rng):
    truth, segment = rng.integers(2, size=2000), rng.choice(list("abcd"), 2000)
    pred = truth ^ (rng.random(2000) < np.where(segment == "a", 0.95, 0.02))
    assert weak(evaluate({"segment": segment}, y_true=truth, y_pred=pred, find_slices=True)) == [{"segment": "a"}]
    area = rng.uniform(40, 200, 2000)
    price = 3000 * area + np.where(area > 160, 9e4, 1e4) * rng.normal(size=2000)
    assert len(weak(evaluate({"area": area}, y_true=price, y_pred=3000 * area, find_slices=True))) == 1


def test_few_numbers_are_listed_though_the_training_rows_have_many(scored):
    week = np.arange(len(scored["y_true"])) % 40
    result = evaluate(
        {**scored, "week": week, "split": np.where(week < 37, "train", "test")}, y_score="new", slices="week"
    ).result
    assert [part.where["week"] for part in result.slices] == ["37", "38", "39"]


@pytest.mark.parametrize(
    "names", [["2026-03-01", "2026-04-01"], ["2026-03-01 00:00:00", "2026-03-01 12:30:00", "2026-03-02 00:00:00.050"]]
)
def test_stored_times_are_named_as_they_are_typed(scored, names):
    times = np.resize(np.array(names, "datetime64[ms]"), len(scored["y_true"]))
    result = evaluate({**scored, "batch": times}, y_score="new", slices="batch", time="").result
    assert [part.where["batch"] for part in result.slices] == names

import json
import re
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

from evalreport import InputError, evaluate, load
from tests.build import raised
from tests.simulation import scenarios
from tests.simulation.scenarios.scores import SCENARIOS
from tests.tasks.snapshots import on_paper, snapshot

SAMPLE = Path(__file__).parents[2] / "samples/benchmark.csv"
INTENTS = ["wants to close the account", "wants to open an account"]
BREEDS = [f"breed {number}" for number in range(300)]


@pytest.fixture(scope="module")
def table():
    return pd.read_csv(SAMPLE)


@pytest.fixture(scope="module")
def means(table):
    return table.pivot_table("correct", "id", "model")


@pytest.fixture(scope="module")
def ev():
    return evaluate(SAMPLE, value=["correct", "latency"], slices="category")


def text_of(ev, tmp_path):
    ev.save(tmp_path / "report.md")
    return (tmp_path / "report.md").read_text(encoding="utf-8")


def test_the_item_is_the_unit(ev, means):
    own = ev.metric("correct", "large")
    assert (own.value, own.n) == (pytest.approx(means.large.mean()), 120)
    assert own.high - own.low == pytest.approx(2 * 1.96 * means.large.sem(), rel=0.15)
    gap = ev.metric("correct", "large", versus="medium")
    assert gap.value == pytest.approx((means.large - means.medium).mean())
    assert gap.p_value == pytest.approx(stats.ttest_rel(means.large, means.medium).pvalue, abs=0.05)


def test_items_count_once_however_many_samples_they_have():
    ev = evaluate({"id": list("aaaab"), "passed": ["pass", "pass", "PASS", "pass", "fail"]})
    assert ev.metric("passed").value == 0.5


@pytest.mark.parametrize("k", [2, 5])
def test_pass_rates_are_means_over_every_draw_of_k_samples(ev, table, k):
    draws = [list(combinations(rows, k)) for _, rows in table[table.model == "small"].groupby("id").correct]
    assert ev.metric(f"pass_at_{k}", "small").value == pytest.approx(np.max(draws, axis=2).mean())
    assert ev.metric(f"pass_all_{k}", "small").value == pytest.approx(np.min(draws, axis=2).mean())


def test_one_sample_an_item_gets_wilson_and_mcnemar():
    scores = {"a": [1] * 20, "b": [1] * 12 + [0] * 8}
    ev = evaluate(pd.DataFrame(scores), task="scores", y_score="*")
    assert ev.metric("score", "a").low == pytest.approx(proportion_confint(20, 20, method="wilson")[0])
    assert ev.metric("score", "a", versus="b").p_value == pytest.approx(0.5**8)


@pytest.mark.parametrize(("scores", "top"), [([1.0] * 9 + [0.2], 1), ([5] * 8 + [4, 1], 5)])
def test_a_bounded_value_stays_in_its_bounds(scores, top):
    assert evaluate({"grade": scores}, value="grade", confidence=0.9999).metric("grade").high <= top


def test_a_latency_ranks_the_fastest_first(table):
    assert evaluate(table, value="latency").result.lead == "small"
    assert evaluate(table, value="latency", lower_is_better="").result.lead == "large"


def test_won_lost_and_tied(ev, means, tmp_path):
    lead, rival = ev.result.leaderboard[:2]
    counts = [(np.sign(means[lead] - means[rival]) == side).sum() for side in (1, -1, 0)]
    assert re.search(rf"{lead} − {rival} .* {counts[0]} \| {counts[1]} \| {counts[2]} \|", text_of(ev, tmp_path))


def test_the_leaderboard_shows_which_models_cannot_be_told_apart(ev, means):
    pairs = list(combinations(ev.result.leaderboard, 2))
    differ = multipletests([stats.ttest_rel(means[a], means[b]).pvalue for a, b in pairs], method="holm")[0]
    assert differ.tolist() == [False, True, True]
    assert list(ev.result.possible_ranks.values()) == [(1, 2), (1, 2), (3, 3)]


def test_the_items_that_would_settle_a_comparison(table, means):
    gaps = means.large - means.medium
    needed = ((stats.norm.ppf(0.975) + stats.norm.ppf(0.8)) * gaps.std() / gaps.mean()) ** 2 - 120
    verdict = " ".join(evaluate(table[table.model != "small"]).result.verdict)
    assert int(re.search(r"about ([\d,]+) more items", verdict)[1].replace(",", "")) == pytest.approx(needed, rel=0.2)


def test_the_evidence_matches_the_rows(ev, means, tmp_path):
    own, details = means[ev.result.lead], ev.result.evidence[ev.result.lead].details
    assert details["consistency"]["outcomes"] == pytest.approx(
        [(own == 1).mean(), (own % 1 > 0).mean(), (own == 0).mean()]
    )
    assert details["distributions"][0]["histogram"]["counts"] == own.value_counts().sort_index().tolist()
    unsolved = means.index[means.max(axis=1) == 0].tolist()
    assert (details["unsolved"], [item["id"] for item in details["hardest"]]) == (len(unsolved), unsolved[:10])
    assert not re.search("[Dd]ummy|Precision", text_of(ev, tmp_path))
    ev.save(tmp_path / "saved.json")
    assert load(tmp_path / "saved.json") == ev


def test_a_failed_judge_is_missing_from_its_own_value_only(table):
    own = table[(table.model == "large") & (table["sample"] == 1)]
    judged = own.assign(correct=own.correct.where(own.id > "q030"))
    ev = evaluate(judged, value=["correct", "latency"], gates="correct>=0")
    assert ev.metric("correct").value == pytest.approx(judged.correct.mean())
    assert ev.metric("latency").value == pytest.approx(judged.latency.mean())
    assert (ev.metric("missing_rate").value, ev.passed) == (0.25, False)
    assert "25%" in raised(ev)["dropped-rows"]


def test_prompts_pair_the_items_but_stay_out_of_the_report(table, tmp_path):
    asked = table.assign(user_input="Secret " + table.id).drop(columns="id")
    ev = evaluate(
        {
            name: rows.drop(columns="model")[::step]
            for (name, rows), step in zip(asked.groupby("model"), (1, -1, 1), strict=True)
        }
    )
    assert all(pair.paired for pair in ev.result.comparisons)
    assert "Secret" not in text_of(ev, tmp_path)


def test_the_ledger_and_a_saved_baseline(table, tmp_path):
    old, new = (table[table.model == name].drop(columns="model") for name in ("small", "large"))
    evaluate(old, ledger=tmp_path / "looks.jsonl").save(tmp_path / "old.json")
    ev = evaluate(new, ledger=tmp_path / "looks.jsonl", baseline=tmp_path / "old.json", gates="correct.diff>0")
    assert (len(ev.result.looks), ev.passed) == (2, True)


@pytest.mark.parametrize(
    ("columns", "question"),
    [
        ({"id": [1, 2], "score": [0.2, 0.9]}, "task='scores'"),
        ({"id": [1, 2], "category": ["a", "b"], "score": [0.2, 0.9]}, "task='scores'"),
        ({"id": [1, 2, 1, 2], "variant": list("aabb"), "correct": [0, 1, 1, 1]}, "model='variant'"),
        ({"id": [1, 2] * 4, "variant": list("aaaabbbb"), "correct": [0, 1] * 4}, "model='variant'"),
        ({"id": [1, 2, 1, 2], "run": ["old", "old", "new", "new"], "correct": [0, 1, 1, 1]}, "model='run'"),
        ({"id": [1, 2, 3], "passed": [0, 1, 1], "score": [0.2, 0.9, 0.6]}, "task='scores'.*y_true='passed'"),
        ({"question": list("abc"), "passed": [0, 1, 1], "score": [0.7, 0.9, 0.6]}, "task='scores'"),
        ({"question": list("abc"), "answer": list("xyz"), "rating": [1, 5, 4]}, "value="),
        ({"question": list("abc"), "correct_answer": ["yes", "no", "no"], "said": ["no"] * 3}, "y_true="),
        ({"correct": [1, 0], "count": [70, 30]}, "count='count'"),
        ({"correct": ["true", "false", "true", "error"]}, "'error' is not a score.*na_value="),
        ({"helpfulness": ["1", "4", "5", "error"]}, "'error' is not a number.*na_value="),
    ],
)
def test_what_could_be_read_two_ways_is_a_question(columns, question):
    with pytest.raises(InputError, match=question):
        evaluate(columns)


@pytest.mark.parametrize(
    ("columns", "task"),
    [
        ({"y_true": [0, 1, 1], "y_pred": [0, 1, 0], "correct": [1, 1, 0]}, "binary"),
        ({"passed": [0, 1, 1], "probability": [0.2, 0.9, 0.4]}, "binary"),
        ({"id": [1, 2, 3], "passed": [0, 1, 1], "score": [0.5, 0.9, 0.4]}, "binary"),
        ({"label": [0, 1, 1, 0], "xgb_score": [0.2, 0.9, 0.4, 0.5], "resolved": [1, 1, 0, 0]}, "binary"),
        ({"label": [0, 1, 1, 0], "p_0": [0.8, 0.1] * 2, "p_1": [0.2, 0.9] * 2, "correct": [1, 1, 0, 0]}, "binary"),
        ({"label": [0, 1, 1, 0], "success_score": [0.2, 0.9, 0.4, 0.5]}, "binary"),
        ({"label": INTENTS * 2, "pred": INTENTS[:1] * 4, "correct": [1, 0] * 2}, "binary"),
        ({"y_true": BREEDS[:30], "y_pred": BREEDS[:30], "correct": [1] * 30}, "multiclass"),
        ({"label": BREEDS * 3, "pred": BREEDS * 3, "correct": [1] * 3 * len(BREEDS)}, "multiclass"),
        ({"gold": BREEDS[:30], "prediction": BREEDS[:30], "em": [1] * 30}, "scores"),
        ({"target": range(30), "prediction": range(1, 31), "correct": [0] * 30}, "scores"),
        ({"response": ["I think that it is so", "No, it is not so at all"], "is_correct": [True, False]}, "scores"),
    ],
)
def test_a_classifiers_table_stays_one(columns, task):
    assert evaluate(columns).task == task


def test_amounts_beside_a_feature_named_like_a_verdict_are_no_scores():
    with pytest.raises(InputError, match="task='regression'"):
        evaluate({"actual": range(40), "predicted": range(1, 41), "season_pass": [0, 1] * 20})


def test_what_varies_between_samples_by_chance_is_no_question():
    samples = {"id": [1, 2, 3] * 2, "correct": [1, 0, 1, 1, 0, 0], "latency": range(6), "stop": list("aaaaab")}
    assert evaluate(samples).metric("correct").n == 3


def test_ids_that_start_again_are_joined_as_the_question_says():
    old = pd.DataFrame({"subject": list("aaabb"), "id": [0, 1, 2, 0, 1], "correct": [1, 1, 0, 0, 0]})
    with pytest.raises(InputError, match=re.escape("id='subject+id'")):
        evaluate(old)
    ev = evaluate({"old": old, "new": old[::-1]}, id="subject+id")
    (pair,) = ev.result.comparisons
    assert (ev.metric("correct").n, pair.paired, pair.fixed, pair.broken) == (5, True, 0, 0)


def test_a_pattern_takes_only_columns_of_scores():
    wide = {"id": range(4), "question": list("wxyz"), "note": list("stuv"), "split": ["train", "test", "test", "test"]}
    ev = evaluate(wide | {"model": [0, 1, 1, 1], "rival": [1, 0, 0, 1]}, task="scores", y_score="*")
    assert {name: ev.metric("score", name).value for name in ev.models} == {"model": 1, "rival": pytest.approx(1 / 3)}


@pytest.mark.parametrize(
    ("name", "given", "lead"),
    [("on_time", (), "high"), ("error_free", (), "high"), ("hallucination", (), "low"), ("cost", "refused", "low")],
)
def test_the_direction_of_a_value(name, given, lead):
    table = {"model": ["low", "low", "high", "high"], name: [0, 0, 1, 1], "refused": [0] * 4}
    assert evaluate(table, value=[name, "refused"], lower_is_better=given).result.lead == lead


def test_a_column_per_model_of_latencies_ranks_the_fastest_first():
    assert evaluate({"a_latency": [3, 4], "b_latency": [1, 2]}, task="scores", y_score="*").result.lead == "b_latency"


def test_gates_reach_names_with_punctuation():
    table = {"id": [1, 1, 2, 2], "correct": list("YNYY"), "factual_correctness(mode=f1)": [0.5] * 4}
    assert evaluate(table, gates=["pass@2>=1", "factual_correctness_mode_f1>=0.5"]).passed


def test_a_value_cannot_hide_behind_a_built_in_metric():
    with pytest.raises(InputError, match="Rename"):
        evaluate({"missing_rate": [0.5, 0.7]}, value="missing_rate", gates="missing_rate<0.1")


@pytest.mark.parametrize(
    ("ratings", "sentence"),
    [([1, 1, 5, 5], "always agree"), ([1, 5, 5, 1], "differ no more than"), ([1, 3, 3, 5], "by 29% at most")],
)
def test_what_more_samples_would_gain(ratings, sentence, tmp_path):
    assert sentence in text_of(evaluate({"id": [1, 1, 2, 2], "rating": ratings}, value="rating"), tmp_path)


def test_equal_scores_have_no_middle_half():
    assert "middle half" not in " ".join(evaluate({"rating": [5] * 9}, value="rating").result.verdict)


def harness_log(folder, task, by_filter, day=1):
    folder.mkdir(exist_ok=True)
    lines = [
        {
            "doc_id": number,
            "target": "7",
            "filtered_resps": ["7"],
            "filter": name,
            "metrics": ["em"],
            "em": float(score),
        }
        for name, scores in by_filter.items()
        for number, score in enumerate(scores)
    ]
    path = folder / f"samples_{task}_2025-03-0{day}T10-00-00.5.jsonl"
    path.write_text("\n".join(map(json.dumps, lines)))
    return path


def test_harness_logs_name_their_models_and_keep_tasks_apart(tmp_path):
    runs = {"big": {"sums": [1, 1, 0], "word_sums": [1]}, "tiny": {"sums": [1, 0, 0], "word_sums": [0]}}
    paths = [
        harness_log(tmp_path / model, task, {"strict-match": scores, "loose": [1] * len(scores)})
        for model, tasks in runs.items()
        for task, scores in tasks.items()
    ]
    ev = evaluate(paths, baseline="tiny", slices="task")
    assert (ev.metric("em_strict_match", "big").value, ev.metric("em_loose", "tiny").value) == (0.75, 1)
    assert ev.metric("em_strict_match", "tiny", slice={"task": "sums"}).value == pytest.approx(1 / 3)
    assert (ev.result.comparisons[0].fixed, ev.result.comparisons[0].broken) == (2, 0)


def test_a_models_tasks_are_joined_unless_one_was_run_twice(tmp_path):
    runs = [("sums", 1), ("words", 2), ("sums", 3)]
    sums, words, again = (harness_log(tmp_path / "big", task, {"none": [1, 0]}, day) for task, day in runs)
    assert evaluate([sums, words]).metric("em", "big").n == 4
    assert len(evaluate([sums, again]).models) == 2


def test_no_filter_is_picked_in_silence(tmp_path):
    with pytest.raises(InputError, match="em_strict"):
        evaluate(harness_log(tmp_path / "big", "sums", {"strict": [0, 1], "loose": [1, 1]}), value="em")


def test_inspects_tasks_and_models():
    runs = [("a", "sums", "CC"), ("a", "word-sums", "CI"), ("b", "sums", "II"), ("b", "word-sums", "IC")]
    samples = pd.DataFrame(
        {"model": model, "log": f"logs/2025-03-01T10-00-00+00-00_{task}_X{model}.eval", "id": number, "epoch": 1}
        | {"sample_id": f"{model}{task}{number}", "score_match": grade}
        for model, task, grades in runs
        for number, grade in enumerate(grades)
    )
    ev = evaluate(samples, slices="task")
    assert (ev.metric("score_match", "a").value, ev.metric("score_match", "a").n) == (0.75, 4)
    assert ev.metric("score_match", "b", slice={"task": "word-sums"}).value == 0.5
    with pytest.raises(InputError, match="EvalModel"):
        evaluate(samples.drop(columns="model"))


def test_promptfoos_tests_pair_by_what_they_ask(tmp_path):
    def write(name, tests):
        results = [
            {"testIdx": number, "promptIdx": 0, "provider": {"id": "echo"}, "success": passed}
            | {"vars": {"q": question}, "testCase": {"assert": [check]}}
            for number, (question, check, passed) in enumerate(tests)
        ]
        (tmp_path / name).write_text(json.dumps({"results": {"results": results}}))
        return tmp_path / name

    tests = [("a", {"type": "is-json"}, True), ("a", {"type": "is-xml"}, False), ("b", {"type": "is-json"}, True)]
    added = ("c", {"type": "contains", "value": "x"}, False)
    ev = evaluate(write("new.json", [added, *tests]), baseline=write("old.json", tests))
    (pair,) = ev.result.comparisons
    assert (ev.metric("success", versus=pair.versus).n, pair.fixed, pair.broken) == (3, 0, 0)


def test_inspects_table_and_archive(tmp_path):
    samples = {"sample_id": list("wxyz"), "id": [1, 2, 1, 2], "epoch": [1, 1, 2, 2], "score_match": list("CPIN")}
    own = evaluate(samples).metric("score_match")
    assert (own.value, own.n) == (0.375, 2)
    with pytest.raises(InputError, match="samples_df"):
        evaluate(tmp_path / "run.eval")


def test_promptfoos_results(tmp_path):
    columns = [("echo", [1, 0, 1]), ("echo", [1, 1, 1]), ("other", [0, 0, None])]
    results = [
        {"id": f"{column}-{test}", "testIdx": test, "promptIdx": column, "provider": {"id": provider, "label": ""}}
        | {
            "vars": {"q": "ab"[test % 2]},
            "success": bool(passed),
            "score": passed or 0,
            "failureReason": 2 * (passed is None),
        }
        for column, (provider, outcomes) in enumerate(columns)
        for test, passed in enumerate(outcomes)
    ]
    document = {"evalId": "e", "results": {"version": 3, "prompts": [{"raw": "x"}], "results": results}, "config": {}}
    (tmp_path / "out.json").write_text(json.dumps(document))
    ev = evaluate(tmp_path / "out.json")
    found = {model: ev.metric("success", model).value for model in ev.models}
    assert found == {"echo, prompt 1": 0.5, "echo, prompt 2": 1, "other": 0}
    assert ev.metric("missing_rate", "other").value == 0.25


def test_intervals_cover_and_equal_models_stay_equal():
    rates = scenarios.simulate(SCENARIOS[1], 60)
    assert min(rates["interval"].values()) >= 0.88
    assert max(rates["false alarm"].values()) <= 0.12


@pytest.mark.parametrize("name", [snapshot("scores", "distribution"), snapshot("scores", "consistency")])
def test_snapshot(ev, name):
    return on_paper(ev.result, name)


def test_a_value_that_the_first_rows_lack():
    late = np.where(np.arange(3000) < 2000, np.nan, 0.25)
    ev = evaluate({"id": np.arange(3000), "correct": np.arange(3000) % 2, "faithfulness": late})
    assert ev.metric("faithfulness").value == 0.25

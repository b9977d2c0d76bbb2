"""Groups, time and training runs: how they are found, and what they do to intervals."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.fft import dct
from scipy.stats import t as student
from sklearn.metrics import accuracy_score, mean_absolute_error

from evalreport import evaluate
from evalreport.inference.serial import long_run_variance
from tests.simulation import scenarios
from tests.simulation.scenarios import dependence

RNG = np.random.default_rng(3)
PATIENTS = dependence.classes(RNG, patients=40, by_patient=0.5)
DAYS = dependence.amounts(RNG, days=365, rows=365, by_day=1.0, correlation=0.9)
SEEDS = dependence.seeds(RNG, runs=4, spread=0.3)


def width(ev, metric, **selectors):
    found = ev.metric(metric, "a", **selectors)
    return found.high - found.low


def choice(ev, subject):
    return next((own.value for own in ev.result.choices if own.subject == subject), None)


@pytest.mark.parametrize(
    ("name", "values", "taken"),
    [
        ("patient_id", 40, True),
        ("PatientID", 40, True),
        ("subject", 40, True),
        ("ward_id", 40, True),
        ("group_id", 9, True),
        ("user_id", 2, True),
        ("plan_id", 3, False),
        ("class_id", 40, False),
        ("group", 40, False),
        ("index", 40, False),
        ("patient_id", 1000, False),
    ],
)
def test_which_identifier_is_a_group(name, values, taken):
    table = PATIENTS.drop(columns="patient_id").assign(**{name: RNG.permutation(1000) % values})
    assert evaluate(table).result.sample.groups == (values if taken else None)


@pytest.mark.parametrize("options", [{"group": ""}, {"slices": "patient_id"}, {"gates": "accuracy[patient_id=*]>=0"}])
def test_a_group_can_be_declined(options):
    assert evaluate(PATIENTS, **options).result.sample.groups is None


def test_the_identifier_that_matters_is_taken():
    others = {"doctor_id": RNG.integers(60, size=1000), "clinic_id": RNG.integers(6, size=1000)}
    assert choice(evaluate(pd.concat([pd.DataFrame(others), PATIENTS], axis=1)), "Group") == "patient_id"
    visits = PATIENTS.assign(visit_id=PATIENTS.patient_id * 10 + RNG.integers(5, size=1000))
    assert choice(evaluate(visits), "Group") == "patient_id"


def test_a_row_without_a_detected_group_is_its_own():
    table = PATIENTS.assign(patient_id=PATIENTS.patient_id.where(PATIENTS.index >= 7))
    assert evaluate(table).result.sample.groups == 47


def test_a_grouped_difference_is_the_cluster_robust_one():
    table = dependence.amounts(RNG, patients=40, by_patient=0.5)
    gap = (table.y_pred_a - table.y_true).abs() - (table.y_pred_b - table.y_true).abs()
    fit = sm.OLS(gap, np.ones(1000)).fit(cov_type="cluster", cov_kwds={"groups": table.patient_id})
    found = width(evaluate(table, baseline="b"), "mae", versus="b") / 2 / fit.bse.iloc[0]
    assert student.ppf(0.975, 39) - 1e-3 <= found <= student.ppf(0.975, 10)


def test_few_groups_that_agree_give_no_narrow_interval():
    table = {
        "y_true": [0, 1] * 150,
        "y_pred": [0, 1, 0, 1, 1, 1, 0, 1, 0, 0] * 30,
        "user_id": np.repeat([1, 2, 3], 100),
    }
    grouped, plain = (evaluate(table, group=name).metric("accuracy") for name in (None, ""))
    assert grouped.high - grouped.low > 2 * (plain.high - plain.low)


def test_a_detected_group_across_splits_is_a_note_and_passes_no_gate():
    table = PATIENTS.assign(split=["train", "test"] * 500)
    statuses = [
        {check.status for check in evaluate(table, group=name).checks if check.code == "leakage"}
        for name in (None, "patient_id")
    ]
    assert statuses == [{"info"}, {"warn"}]
    assert not evaluate(table, fail_on="leakage").passed


def test_folds_do_not_override_groups():
    table = PATIENTS.assign(fold=PATIENTS.groupby("patient_id").cumcount() % 5)
    by_folds, by_both, by_groups = (
        width(evaluate(table, baseline="b", **options), "roc_auc", versus="b")
        for options in ({"group": ""}, {}, {"fold": ""})
    )
    assert by_both >= by_groups > by_folds


def test_the_long_run_variance_is_a_mean_of_squared_cosine_waves():
    series = dependence.lasting(RNG, 400, 0.8)
    sums = (series - series.mean()) / 400
    variance, waves = long_run_variance(sums, sums @ sums)
    assert variance == pytest.approx(400 * np.mean(dct(sums, norm="ortho")[1 : waves + 1] ** 2))


@pytest.mark.parametrize(
    ("name", "write", "taken"),
    [
        ("date", lambda days: days.dt.strftime("%d %b %Y"), True),
        ("created_at", lambda days: days.dt.strftime("%Y-%m-%dT%H:%M:%SZ"), True),
        ("date", lambda days: days.dt.strftime("%Y%m%d").astype(int), True),
        ("birth_date", lambda days: days, False),
        ("time", lambda days: days.dt.day_of_year, False),
    ],
)
def test_which_column_is_the_time(name, write, taken):
    table = DAYS.drop(columns="date").assign(**{name: write(DAYS.date)})
    assert choice(evaluate(table), "Time") == (name if taken else None)


def test_a_date_that_does_not_parse_is_named():
    table = DAYS.assign(date=[*DAYS.date.astype(str)[:-1], "soon"])
    assert choice(evaluate(table), "Not used") == "date"


def test_the_order_of_the_rows_does_not_matter():
    shuffled = DAYS.sample(frac=1, random_state=0)
    assert width(evaluate(shuffled), "mae") == pytest.approx(width(evaluate(DAYS), "mae"))
    assert width(evaluate(DAYS), "mae") > 2 * width(evaluate(DAYS, time=""), "mae")


@pytest.mark.parametrize("columns", [["id"], []])
def test_each_run_is_measured_and_widens_the_interval(columns):
    ev = evaluate(SEEDS[[*columns, "model", "seed", "y_true", "y_pred"]], metric="accuracy")
    runs = [accuracy_score(run.y_true, run.y_pred) for _, run in SEEDS[SEEDS.model == "a"].groupby("seed")]
    assert [run.value for run in ev.result.runs("accuracy", "a")] == pytest.approx(runs)
    by_runs = 2 * student.ppf(0.975, 3) * np.std(runs, ddof=1) / 2
    assert width(ev, "accuracy") == pytest.approx(by_runs, rel=0.2)
    assert "1,000 rows · 4 training runs" in ev.report().document.subject


@pytest.mark.parametrize("table", [DAYS, dependence.amounts(RNG, **dependence.PANEL)], ids=["time", "both"])
def test_a_metric_of_ones_own_allows_for_time(table):
    ev = evaluate(table, metrics={"own_error": mean_absolute_error})
    assert width(ev, "own_error") == pytest.approx(width(ev, "mae"), rel=0.4)


def test_a_weak_slice_that_cuts_across_patients_is_still_found():
    table = dependence.amounts(RNG, patients=40, by_patient=0.7).drop(columns="y_pred_b")
    table["y_pred_a"] = table.y_true + (table.y_pred_a - table.y_true) * np.where(table.channel == 0, 1.9, 1)
    assert [part.where for part in evaluate(table, slices="channel").result.slices if part.weak] == [{"channel": "0"}]


def test_page_one_says_what_the_sample_is():
    assert "1,000 rows from 40 patients" in evaluate(PATIENTS).report().document.subject
    stacked = SEEDS[SEEDS.seed == 0].drop(columns="seed").rename(columns={"id": "patient_id"})
    assert "· 1,000 patients ·" in evaluate(stacked).report().document.subject


@pytest.mark.parametrize("shape", [{"patients": 40}, {"days": 365}, {"days": 12}], ids=str)
def test_independent_rows_lose_little(shape):
    tables = [dependence.amounts(RNG, rows=400, **shape).drop(columns="y_pred_b") for _ in range(60)]
    found = [
        [evaluate(table, **options).metric("mae") for options in ({}, {"group": "", "time": ""})] for table in tables
    ]
    assert 1 <= np.mean([(own.high - own.low) / (plain.high - plain.low) for own, plain in found]) < 1.12


@pytest.mark.parametrize("number", [0, 4, 8, 10], ids=lambda number: dependence.SCENARIOS[number].name)
def test_coverage(number):
    rates = scenarios.simulate(dependence.SCENARIOS[number], 60)
    assert min(rates["interval"].values()) >= 0.83
    assert max(rates["false alarm"].values()) <= 0.15


@pytest.mark.parametrize("dropped", [[], ["id"]], ids=["ids", "order"])
@pytest.mark.parametrize("kept", [1, 2])
def test_models_may_have_different_numbers_of_runs(dropped, kept):
    table = SEEDS[(SEEDS.model == "a") | (SEEDS.seed < kept)].drop(columns=dropped)
    ev = evaluate(table, baseline="b", metric="accuracy")
    right = (table.y_true == table.y_pred).groupby([table.model, table.seed]).mean()
    gaps = right["a"].to_numpy()[: 4 if kept == 1 else 2] - right["b"].to_numpy()
    assert ev.metric("accuracy", "a", versus="b").value == pytest.approx(gaps.mean())
    assert width(ev, "accuracy", versus="b") > 4 * np.std(gaps, ddof=1) / np.sqrt(len(gaps))
    assert not {"unpaired", "dropped-rows"} & {check.code for check in ev.checks}


@pytest.mark.parametrize(
    ("table", "column", "role", "metric"),
    [(PATIENTS, "patient_id", "group", "accuracy"), (DAYS, "date", "time", "mae")],
)
class TestInAnotherFile:
    def test_the_truth_file_may_hold_it(self, table, column, role, metric):
        table = table.assign(id=range(len(table)))
        files = {"data": table.drop(columns=["y_true", column]), "truth_file": table[["id", "y_true", column]]}
        assert width(evaluate(**files), metric) == pytest.approx(width(evaluate(table, **{role: column}), metric))

    def test_a_truth_without_a_prediction_does_not_lose_it(self, table, column, role, metric):
        table = table.assign(id=range(len(table)))
        ev = evaluate(table.drop(columns="y_true")[1:], truth_file=table[["id", "y_true"]])
        assert choice(ev, role.title()) == column

    def test_a_file_without_it_takes_that_of_the_other(self, table, column, role, metric, tmp_path):
        table = table.assign(id=range(len(table)))
        own = table[["id", "y_true", column]].assign(y_pred=table.filter(regex="(^|_)a$").iloc[:, 0])
        own.drop(columns=column).sample(frac=1, random_state=0).to_csv(tmp_path / "a.csv", index=False)
        own.to_csv(tmp_path / "b.csv", index=False)
        ev = evaluate([tmp_path / "a.csv", tmp_path / "b.csv"])
        assert width(ev, metric) == pytest.approx(width(evaluate(table, **{role: column}), metric))


def test_a_row_without_a_truth_needs_no_date():
    table = DAYS.assign(date=DAYS.date.mask(DAYS.index == 5), y_true=DAYS.y_true.mask(DAYS.index == 5))
    assert width(evaluate(table), "mae") == pytest.approx(width(evaluate(DAYS.drop(index=5)), "mae"))


def test_spelled_months_and_seconds_of_creation_are_times():
    dates, table = pd.to_datetime(DAYS.date), DAYS.drop(columns="date")
    assert choice(evaluate(table.assign(month=dates.dt.strftime("%b %Y"))), "Time") == "month"
    assert choice(evaluate(table.assign(created_at=1_700_000_000 + 86_400 * DAYS.index)), "Time") == "created_at"


def test_scores_allow_for_a_date_and_a_record_number():
    scores = pd.DataFrame({"correct": DAYS.index % 2, "date": DAYS.date, "mrn": DAYS.index // 5})
    ev = evaluate(scores)
    assert (choice(ev, "Time"), choice(ev, "Group")) == ("date", "mrn")


@pytest.mark.parametrize(("step", "taken"), [("s", None), ("D", "timestamp")])
def test_the_times_of_one_sitting_say_nothing_about_items(step, taken):
    table = {"correct": [0, 1] * 20, "timestamp": pd.date_range("2025-01-01", periods=40, freq=step)}
    assert choice(evaluate(table), "Time") == taken


def test_one_time_in_milliseconds_among_seconds_hides_no_dependence():
    seconds = 1.7e9 + 86_400 * np.arange(len(DAYS))
    stray = np.append(seconds[:-1], 1000 * seconds[-1])
    sound, odd = (evaluate(DAYS.assign(date=own), time="date") for own in (seconds, stray))
    assert width(odd, "mae") == pytest.approx(width(sound, "mae"))

"""Periods on a true time axis, and the date of a turn for the worse."""

import numpy as np
import pandas as pd
import pytest

from evalreport import InputError, evaluate, formatting
from evalreport.rows import one_in

DAYS = pd.date_range("2025-01-01", "2025-12-31")


def year(seed, since="2030-01-01", days=DAYS):
    rng = np.random.default_rng(seed)
    truth, error = rng.normal(50, 10, len(days)), rng.normal(size=len(days)) * np.where(days >= since, 4, 1)
    return pd.DataFrame({"date": days, "y_true": truth, "y_pred": truth + error})


@pytest.mark.parametrize("since", ["2025-05-17", "2025-09-01", "2025-12-01"])
def test_the_turn_is_dated(since):
    table = year(0, since)
    ev = evaluate(table)
    _, after = ev.result.evidence_of().change
    recent = table[table.date >= after.name]
    assert abs(pd.Timestamp(after.name) - pd.Timestamp(since)).days <= 4
    assert after.estimate.value == pytest.approx(np.sqrt(np.mean((recent.y_pred - recent.y_true) ** 2)))
    assert any(check.code == "degrading" and after.name in check.message for check in ev.checks)


@pytest.mark.parametrize(("period", "count"), [(None, 12), ("day", 365), ("week", 53), ("quarter", 4), ("year", 1)])
def test_the_step(period, count):
    assert len(evaluate(year(0), period=period).result.evidence_of().periods) == count


@pytest.mark.parametrize("options", [{"time": ""}, {"time": np.arange(365)}])
def test_a_period_needs_dates(options):
    with pytest.raises(InputError, match="period"):
        evaluate(year(0), period="month", **options)


def test_an_outage_leaves_a_gap():
    ev = evaluate(year(0, days=DAYS[(DAYS.month < 4) | (DAYS.month > 7)]))
    x = ev.plot("time").child_axes[0].lines[0].get_xdata()
    assert np.isnan(x[3])
    assert x[4] - x[2] == (pd.Timestamp("2025-08-16") - pd.Timestamp("2025-03-16")).days


def test_a_slice_keeps_its_percent_sign():
    table = year(0).assign(rate=["5%", "10%", "2.5%", "5%", "10%"] * 73)
    ev = evaluate(table, gates="mae[rate=5%]<=9")
    assert ev.passed
    assert [part.where["rate"] for part in ev.result.slices] == ["2.5%", "5%", "10%"]


def test_a_tiny_difference_is_not_written_as_zero():
    table = year(0).rename(columns={"y_pred": "y_pred_a"}).assign(y_pred_b=lambda own: own.y_pred_a * (1 + 1e-7))
    ev = evaluate(table, metric="r2", baseline="b")
    gap = ev.metric("r2", versus="b")
    ends = formatting.interval_at(gap, 3).replace("−", "-").split(" to ")
    assert list(map(float, ends)) == pytest.approx([gap.low, gap.high], rel=0.05, abs=0)


@pytest.mark.parametrize(
    ("share", "text"), [(1 - 1e-9, ">99.9999%"), (1e-9, "<0.0001%"), (0.99995, "99.995%"), (1, "100%")]
)
def test_shares_near_the_ends(share, text):
    assert formatting.percent(share) == text


def millions(rng, error_rate):
    """Two million labels over 400 days, wrong at a rate that depends on the day."""
    day, truth = rng.integers(400, size=2_000_000), rng.integers(2, size=2_000_000, dtype=np.int8)
    return day, {"y_true": truth, "y_pred": truth ^ (rng.random(len(day)) < error_rate(day)), "time": day}


def test_a_draw_rules_out_a_decline_and_the_gate_passes(rng):
    _, columns = millions(rng, lambda day: 0.3 + 0.005 * (day > 200))
    ev = evaluate(**columns, metric="accuracy", fail_on="degrading")
    assert ev.result.evidence_of().steady
    assert ev.passed


@pytest.mark.parametrize("rates", [(0.3, 0.3, 0.352), (0.305, 0.26, 0.34)])
def test_a_decline_that_barely_matters_is_measured_on_every_row(rng, rates):
    """In the second, the first and last third are alike, and only the turn shows it."""
    day, columns = millions(rng, lambda day: np.take(rates, np.digitize(day, [140, 260])))
    ev = evaluate(**columns, metric="accuracy")
    _, after = ev.result.evidence_of().change
    assert after.estimate.value == pytest.approx((columns["y_true"] == columns["y_pred"])[day >= 260].mean())


def test_no_draw_is_trusted_where_a_few_rows_hold_much_weight(rng):
    day, columns = millions(rng, lambda _: 0.3)
    weight, late_mistakes = np.ones(len(day)), np.flatnonzero((day > 300) & (columns["y_true"] != columns["y_pred"]))
    weight[np.setdiff1d(late_mistakes, one_in(5, len(day)))[:30]] = 5000
    assert evaluate(**columns, weight=weight, metric="accuracy").result.evidence_of().thirds

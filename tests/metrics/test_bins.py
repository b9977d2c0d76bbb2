"""Bins of the scores leave every value as it is, and every interval nearly so."""

import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn.metrics import average_precision_score, roc_auc_score

from evalreport import evaluate
from evalreport.metrics import bins, sweep

N = 200_000


def crowded_at_the_top(margin):
    """One bin holds too few rows to matter to ROC AUC, and much of average precision."""
    score = np.where(margin > 3.3, 0.99 + 1e-8 * margin, expit(margin))
    score[margin.argmax()] = 1
    return score


def between_two_outliers(margin):
    return np.append([0, 1], 0.5 + 1e-4 * margin[2:])


# By name: the share of positives, how far apart the classes are, the scale of the scores, and whether bins are made.
SHAPES = {
    "usual": (0.2, 1.5, expit, True),
    "useless": (0.5, 0, expit, True),
    "rare": (0.0005, 2, lambda margin: expit(margin - 9), True),
    "nearly perfect": (0.3, 5.5, expit, True),
    "overconfident": (0.4, 2, lambda margin: expit(10 * margin - 10), True),
    "rounded": (0.2, 1.5, lambda margin: expit(margin).round(1), True),
    "close together": (0.2, 1.5, lambda margin: 0.3 + 1e-9 * margin, True),
    "crowded at the top": (0.01, 2, crowded_at_the_top, True),
    "between two outliers": (0.2, 1.5, between_two_outliers, False),
}


def with_and_without(monkeypatch, columns, **options):
    """Evaluate with bins and without, and tell whether any served."""
    made, in_bins = [], bins._in_bins
    monkeypatch.setattr(bins, "_in_bins", lambda *arguments: made.append(in_bins(*arguments)) or made[-1])
    binned = evaluate(**columns, **options)
    monkeypatch.setattr(sweep, "BINNED_FROM", N + 1)
    return binned, evaluate(**columns, **options), any(made)


def assert_alike(binned, exact):
    for own, other in zip(binned.estimates, exact.estimates, strict=True):
        is_corrected = own.method == "Bias-corrected"  # By an amount that follows from the variances.
        assert own.value == (pytest.approx(other.value, abs=1e-8) if is_corrected else other.value)
        if other.low is not None:
            assert own.high - own.low == pytest.approx(other.high - other.low, rel=0.002), own


@pytest.mark.parametrize("name", SHAPES)
def test_two_classes(name, rng, monkeypatch):
    share, distance, scale, can_serve = SHAPES[name]
    truth, group, weight = rng.random(N) < share, rng.integers(300, size=N), rng.lognormal(0, 0.5, N)
    score = scale(rng.normal(size=N) + truth * distance * rng.uniform(0.8, 1.2, 300)[group])
    columns = {"y_true": truth, "y_score": score, "group": group, "weight": weight}
    binned, exact, served = with_and_without(monkeypatch, columns)
    assert served == can_serve
    assert_alike(binned, exact)
    for metric, reference in (("roc_auc", roc_auc_score), ("average_precision", average_precision_score)):
        assert binned.metric(metric).value == pytest.approx(reference(truth, score, sample_weight=weight), abs=1e-10)


def test_three_classes(rng, monkeypatch):
    truth = rng.integers(3, size=N)
    score = softmax(rng.normal(size=(N, 3)) + np.eye(3)[truth] * [1, 2, 3], axis=1)
    binned, exact, served = with_and_without(monkeypatch, {"y_true": truth, "y_score": score})
    assert served
    assert_alike(binned, exact)


def test_several_labels(rng, monkeypatch):
    truth, group = rng.random((N, 3)) < 0.2, rng.integers(300, size=N)
    columns = {"y_true": truth, "y_score": expit(rng.normal(size=(N, 3)) + truth - 1), "group": group}
    binned, exact, served = with_and_without(monkeypatch, columns)
    assert served
    assert_alike(binned, exact)


@pytest.mark.parametrize("preset", [None, "credit"])
def test_models_that_differ_by_less_than_a_bin(rng, monkeypatch, preset):
    truth, group = rng.random(N) < 0.3, rng.integers(300, size=N)
    margin = rng.normal(size=N) + truth
    scores = {"one": expit(margin), "other": expit(margin + rng.normal(0, 1e-4, N))}
    assert_alike(
        *with_and_without(monkeypatch, {"y_true": truth, "y_score": scores, "group": group}, preset=preset)[:2]
    )

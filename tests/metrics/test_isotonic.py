import numpy as np
import pytest
from scipy.optimize import isotonic_regression

from evalreport.metrics.isotonic import rising_steps

RISING = np.linspace(0.1, 0.9, 3000)
SHARES = {
    "one": np.array([0.3]),
    "flat": np.full(50, 0.5),
    "rising": RISING,
    "falling": RISING[::-1],
    "noisy": RISING + np.random.default_rng(0).normal(0, 0.03, 3000),
    "outcomes": (np.random.default_rng(1).random(3000) < RISING).astype(float),
    "a late fall that pools far back": np.append(RISING, np.zeros(100)),
}


@pytest.mark.parametrize("name", SHARES)
def test_the_fit_is_scipys(name):
    shares = SHARES[name]
    sizes = np.random.default_rng(2).integers(1, 30, len(shares)).astype(float)
    starts = rising_steps(shares * sizes, sizes)
    heights = np.add.reduceat(shares * sizes, starts) / np.add.reduceat(sizes, starts)
    fit = np.repeat(heights, np.diff(starts, append=len(shares)))
    assert fit == pytest.approx(isotonic_regression(shares, weights=sizes).x, abs=1e-12)
    assert (np.diff(heights) > 0).all()

"""Isotonic regression of shares. SciPy's takes a seventh of a small report's time to import."""

import numpy as np

from evalreport.rows import Codes, Floats


def rising_steps(hits: Floats, sizes: Floats) -> Codes:
    """Find where each step of the isotonic fit of hits / sizes begins. Both have shape (n,), and sizes exceed 0.

    Neighbours are pooled until every share is above the last, which gives the same fit in any order
    (pool adjacent violators: Ayer and others, 1955). All pairs go at once for as long as that pays.
    """
    starts = np.arange(len(hits))
    while True:
        shares = hits / sizes
        rises = np.flatnonzero(np.append(True, shares[1:] > shares[:-1]))
        if len(rises) > 0.9 * len(starts):
            return starts[_pooled_in_turn(hits, sizes)]
        starts, hits, sizes = starts[rises], np.add.reduceat(hits, rises), np.add.reduceat(sizes, rises)


def _pooled_in_turn(hits: Floats, sizes: Floats) -> list[int]:
    steps: list[tuple[int, float, float]] = []
    for start, (hit, size) in enumerate(zip(hits.tolist(), sizes.tolist(), strict=True)):
        while steps and steps[-1][1] / steps[-1][2] >= hit / size:
            start, earlier_hit, earlier_size = steps.pop()
            hit, size = hit + earlier_hit, size + earlier_size
        steps.append((start, hit, size))
    return [start for start, _, _ in steps]

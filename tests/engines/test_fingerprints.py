import numpy as np

from evalreport.reading.reduction import fingerprints


def test_crossings_are_those_of_plain_sets(rng, monkeypatch):
    monkeypatch.setattr(fingerprints, "AT_ONCE", 100)
    hashes = rng.integers(2**64, size=2000, dtype=np.uint64)[rng.integers(2000, size=5000)]
    repeat, split, fold = (rng.integers(2**bits, size=5000, dtype=np.uint64) for bits in (2, 1, 2))
    batches = zip(np.split(hashes, 20), np.split(repeat << 3 | split << 2 | fold, 20), strict=True)
    total, found = fingerprints.crossings(batches, 5000, 5, [(2, 3), (0, 2)])
    assert total == len(set(hashes))
    for crossing, (side, *rounds) in zip(found, [(split, repeat), (fold, repeat, split)], strict=True):
        sides = {}
        for own, *unit in zip(side, hashes, *rounds, strict=True):
            sides.setdefault(tuple(unit), set()).add(own)
        crossed = sorted({int(unit[0]) for unit, own in sides.items() if len(own) > 1})
        assert crossing.count == len(crossed)
        assert crossing.suspects.tolist() == [(own >> 11) / 2**53 for own in crossed[: fingerprints.MOST_SUSPECTS]]

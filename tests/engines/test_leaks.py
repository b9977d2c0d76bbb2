"""Leaks are found in the whole of a large table."""

import numpy as np
import pyarrow as pa
import pytest

from evalreport import InputError, evaluate
from evalreport.reading.reduction import audit, fingerprints
from tests.engines import tables
from tests.engines.comparing import ENGINES, N, assert_same, both, width
from tests.engines.tables import with_design

pytestmark = pytest.mark.usefixtures("large")


@pytest.mark.parametrize("engine", ENGINES)
def test_leaks_are_counted_in_the_whole_table(kept_by, rng, engine):
    columns = with_design(tables.clusters, rng, N, "date", "user_id")
    is_test = columns["date"] > np.datetime64("2025-10-01")
    is_test[:40] = True
    columns["split"] = np.where(is_test, np.where(np.arange(N) % 2, "Test", "test"), "train")
    columns["id"] = np.arange(N)
    columns["id"][np.flatnonzero(is_test)[:3]] = np.flatnonzero(~is_test)[:3]
    reduced, exact = both(kept_by, engine, columns)
    counts = [[(leak.what, leak.count, leak.total, leak.guessed) for leak in own.leaks] for own in (reduced, exact)]
    assert counts[0] == counts[1]
    assert len(counts[0]) == 3
    assert reduced.sample.groups == exact.sample.groups


def crossing_table(rng):
    """Give 2 repeats of 3 folds with a test split apart. Ids cross the split 7 times, and the folds 30 times."""
    size = N // 2
    ids = np.array([f"a case with a long name, number {number}" for number in range(size)], object)
    is_test, fold = np.arange(size) >= size - 1000, np.arange(size) % 3
    ids[-7:], ids[100:130] = ids[:7], ids[200:230]
    return tables.clusters(rng, N) | {
        "id": np.tile(ids, 2),
        "repeat": np.repeat([1, 2], size),
        "fold": np.where(np.tile(is_test, 2), "", np.append(fold, (fold + 1) % 3).astype(str)),
        "split": np.where(np.tile(is_test, 2), "test", "validation"),
    }


def counts_of_leaks(result):
    return {leak.across: (leak.count, leak.total) for leak in result.leaks}


@pytest.mark.parametrize("engine", ENGINES)
def test_leaks_across_splits_and_folds_at_once(kept_by, rng, engine, monkeypatch):
    monkeypatch.setattr(fingerprints, "AT_ONCE", 700)
    monkeypatch.setattr(fingerprints, "MOST_SUSPECTS", 10)
    monkeypatch.setattr("evalreport.reading.sources.engines.duckdb.BATCH", 1000)
    result = evaluate(kept_by(engine, crossing_table(rng))).result
    assert counts_of_leaks(result) == {"splits": (7, N // 2 - 37), "folds": (30, N // 2 - 37)}
    numbers = {leak.across: {int(name.split()[-1]) for name in leak.examples} for leak in result.leaks}
    assert set() < numbers["splits"] <= set(range(7))
    assert set() < numbers["folds"] <= set(range(200, 230))


@pytest.mark.parametrize(("shared", "total"), [(3, N), (100, 2**36)])
def test_ids_that_only_share_a_hash_are_no_leak(kept_by, rng, monkeypatch, shared, total):
    def colliding(batches, *layout):
        hashes, places = np.repeat(np.arange(shared, dtype=np.uint64) << 20, 2), np.tile(np.uint64([0, 1]), shared)
        return total, fingerprints.crossings([*batches, (hashes, places)], *layout)[1]

    monkeypatch.setattr(audit, "crossings", colliding)
    columns = tables.clusters(rng, N) | {"id": np.arange(N) % (N - 2), "split": np.repeat(["train", "test"], N // 2)}
    (leak,) = evaluate(kept_by("duckdb", columns)).result.leaks
    assert (leak.count, leak.examples) == (2, ("0", "1"))


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("overlap", [0, 3])
def test_each_fold_has_its_own_end_of_training(kept_by, rng, engine, overlap):
    fold, day = rng.integers(3, size=N), rng.integers(100, size=N)
    is_test = day + overlap * (fold == 1) * rng.integers(2, size=N) >= 40 + 20 * fold
    columns = {"fold": fold, "split": np.where(is_test, "test", "train"), "date": np.datetime64("2025-01-01") + day}
    leaks = evaluate(kept_by(engine, tables.clusters(rng, N) | columns)).result.leaks
    older = (is_test & (fold == 1) & (day < 59)).sum()
    expected = [(older, is_test.sum(), ("2025-02-27",))] if overlap else []
    assert [(leak.count, leak.total, leak.examples) for leak in leaks] == expected


@pytest.mark.parametrize("engine", ENGINES)
def test_a_space_around_a_group_hides_no_leak(kept_by, rng, engine):
    columns = with_design(tables.clusters, rng, N, "split", "user_id")
    users = zip(columns["user_id"], columns["split"], strict=True)
    columns["user_id"] = [f" u{user} " if split == "test" else f"u{user}" for user, split in users]
    reduced, exact = both(kept_by, engine, columns)
    assert counts_of_leaks(reduced) == counts_of_leaks(exact) != {}


@pytest.mark.parametrize("engine", ENGINES)
def test_other_spellings_of_an_id_that_the_sample_lacks_are_leaks(kept_by, rng, engine):
    again = ["1 ", " 2", "3\t", "\ufeff4", "5\r\n", "6\xa0", "7.0", " 8.00 ", "é\u3000"]
    others = ["9.01", "v9.0", "1 0"]
    ids = ["é", "v9", *map(str, range(N - 14)), *again, *others]
    columns = tables.clusters(rng, N) | {"id": ids, "split": np.repeat(["train", "test"], N // 2)}
    assert counts_of_leaks(evaluate(kept_by(engine, columns)).result) == {"splits": (len(again), N - len(again))}


@pytest.mark.parametrize("engine", ["duckdb", "polars"])
def test_splits_that_are_stored_as_bytes(kept_by, rng, engine):
    columns = with_design(tables.clusters, rng, N, "split", "user_id")
    reduced, exact = both(kept_by, engine, columns | {"split": [name.encode() for name in columns["split"]]})
    assert counts_of_leaks(reduced) == counts_of_leaks(exact) != {}


def test_no_room_to_sort_the_ids(kept_by, rng, monkeypatch, tmp_path):
    table = kept_by("duckdb", crossing_table(rng))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "gone"))
    with pytest.raises(InputError, match=r"temporary files: No such file or directory\. Set TMPDIR"):
        evaluate(table)


def test_a_case_may_return_in_the_next_repeat(kept_by, rng):
    folds = np.concatenate([rng.integers(1, 4, N // 2) for _ in range(2)])
    resample = [f"Fold{fold}.Rep{row // (N // 2) + 1}" for row, fold in enumerate(folds)]
    columns = tables.clusters(rng, N) | {"id": np.tile(np.arange(N // 2), 2), "Resample": resample}
    reduced, exact = both(kept_by, "duckdb", columns)
    assert reduced.leaks == exact.leaks == ()
    assert_same(reduced, exact)
    assert width(reduced, "purity") == pytest.approx(width(exact, "purity"), rel=0.01)


@pytest.mark.parametrize("engine", ENGINES)
def test_rows_that_are_left_out_are_no_leak_and_no_group(kept_by, rng, engine):
    user = rng.integers(3000, size=N)
    is_test, is_unlabelled = user >= 2000, rng.random(N) < 0.1
    truth, score = tables.binary(rng, N).values()
    columns = {
        "y_true": np.where(is_unlabelled, "NA", truth.astype(str)),
        "y_score": np.where(user >= 2900, np.nan, score),
        "split": np.where(is_test | is_unlabelled, "test", "train"),
        "user_id": np.where(rng.random(N) < 0.3, "", np.char.add("u", user.astype(str))),
    }
    reduced, exact = both(kept_by, engine, columns)
    assert (reduced.leaks, reduced.sample.groups) == (exact.leaks, exact.sample.groups)


def test_dates_that_only_their_reader_can_order_still_show_a_leak(kept_by, rng):
    dates = [f"{month}/{day}/2025" for month, day in zip(rng.integers(1, 5, N), rng.integers(13, 16, N), strict=True)]
    columns = with_design(tables.clusters, rng, N, "split") | {"date": dates}
    reduced, exact = both(kept_by, "duckdb", columns)
    assert reduced.leaks == exact.leaks != ()


@pytest.mark.parametrize("engine", ENGINES)
def test_labels_that_are_stored_as_bytes(kept_by, rng, engine):
    columns = tables.classes(rng, 20_000)
    columns |= {"y_true": columns["y_true"].astype("S1").tolist(), "shop": [b"a", "é".encode()] * 10_000}
    assert_same(*both(kept_by, engine, columns, slices="shop"), 2e-4)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("last", [[1, 2, 3], [-1, -2, -3]])
def test_a_few_patients_who_return_where_no_other_does(kept_by, rng, engine, last):
    columns = {"patient_id": np.append(np.arange(N - 3), last), "split": np.repeat(["train", "test"], N // 2)}
    reduced, exact = both(kept_by, engine, tables.clusters(rng, N) | columns)
    assert reduced.leaks == exact.leaks
    assert [leak.count for leak in reduced.leaks or ()] == [3] * (last[0] > 0)


def test_rows_without_a_user_are_no_users(kept_by, rng):
    columns = with_design(tables.clusters, rng, N, "split")
    columns["user_id"] = pa.array(np.arange(N) % 500, mask=np.arange(N) < N / 10)
    assert [result.leaks[0].total for result in both(kept_by, "polars", columns)] == [500, 500]

"""Seeded predictions of each shape, written once into a scratch folder."""

import json

import numpy as np
import pyarrow as pa
from pyarrow import csv, parquet
from scipy.special import expit, softmax

from tests.engines import tables

PART = 5_000_000


def _score(rng, truth, separation=1.5):
    signal = rng.normal(size=len(truth)) + separation * (truth - 0.5)
    return expit(separation * signal + np.log(0.25))


def binary(rng, n):
    truth = (rng.random(n) < 0.2).astype(np.int64)
    return {"y_true": truth, "y_score": _score(rng, truth)}


def annotated(rng, n):
    """With an id, a note, and no score in one row of a thousand."""
    columns = binary(rng, n)
    columns["y_score"][rng.random(n) < 0.001] = np.nan
    notes = np.array(["seen twice", 'a "late" visit to the café', "sent back for a second look"], object)
    return {"id": [f"case-{row}" for row in range(n)], **columns, "note": notes[rng.integers(3, size=n)]}


def regression(rng, n):
    signal = rng.normal(100, 20, n)
    return {"y_true": signal + rng.normal(0, 8, n), "y_pred": signal}


def clustering(rng, n):
    truth = rng.integers(10, size=n)
    return {"y_true": truth, "cluster": np.where(rng.random(n) < 0.7, truth, rng.integers(12, size=n))}


def classes(rng, n):
    truth, logits = rng.integers(1000, size=n), rng.normal(size=(n, 1000))
    logits[np.arange(n), truth] += 3
    shares = softmax(3 * logits, axis=1).astype(np.float32)
    return {"y_true": truth, **{f"proba_{label}": shares[:, label] for label in range(1000)}}


def three_classes(rng, n):
    return tables.classes(rng, n)


def models(rng, n):
    truth = binary(rng, n)["y_true"]
    scores = {f"y_score_{name}": _score(rng, truth, 1.5 - 0.05 * place) for place, name in enumerate("abcde")}
    return {"y_true": truth, **scores, "fold": rng.integers(10, size=n), "segment": rng.integers(20, size=n)}


def with_ids(rng, n):
    """With a split, and an id of 32 random letters for each row, so that leaks are looked for."""
    letters = rng.integers(ord("a"), ord("q"), (n, 32), np.uint8)
    split = np.array(["train", "test"], object)[(rng.random(n) < 0.2).astype(int)]
    return {"id": pa.array(letters.view("S32").ravel(), pa.string()), "split": split, **binary(rng, n)}


def everything(rng, n):
    """Two models, with weights, twenty rows in a group, twelve regions and a year of days."""
    columns = binary(rng, n)
    return columns | {
        "rival": _score(rng, columns["y_true"], 1.4),
        "importance": rng.lognormal(0, 0.5, n),
        "member": rng.integers(n // 20, size=n),
        "region": np.array([f"region {number}" for number in range(12)], object)[rng.integers(12, size=n)],
        "moment": np.datetime64("2025-01-01") + rng.integers(365, size=n),
    }


def forecasts(rng, n):
    """Series with ten weekly cutoffs of 28 days each."""
    series, start, ahead = (index.ravel() for index in np.indices((n // 280, 10, 28)))
    values = 100 + rng.normal(size=(n // 280, 100)).cumsum(axis=1)
    cutoff, time, first_day = 7 * start, 7 * start + ahead + 1, np.datetime64("2025-01-01")
    place = {"unique_id": series, "ds": first_day + time, "cutoff": first_day + cutoff}
    return place | {"y": values[series, time], "ETS": (values[series, cutoff] + values[series, time]) / 2}


def ranking(rng, n):
    grades = np.digitize(rng.random(n), [0.9, 0.97])
    ids = {"query_id": np.arange(n) // 100, "doc_id": rng.integers(10_000, size=n) * 100 + np.arange(n) % 100}
    return ids | {"relevance": grades, "score": rng.normal(grades)}


def labels(rng, n):
    """List about five of 1,000 labels in each cell."""
    true = (1000 * rng.random((n, 5)) ** 2).astype(int)
    predicted = np.where(rng.random((n, 5)) < 0.7, true, rng.integers(1000, size=(n, 5)))
    sides = {"y_true": true, "y_pred": predicted}
    return {
        name: [str([f"tag{tag}" for tag in sorted(set(row))]) for row in side.tolist()] for name, side in sides.items()
    }


def written(folder, shape, n, as_parts=False):
    """Return the path of a CSV file, or of a folder of Parquet parts, making it if need be."""
    path = folder / f"{shape.__name__}_{n}{'' if as_parts else '.csv'}"
    rng = np.random.default_rng(0)
    if path.exists():
        return path
    draft = path.with_name("draft_" + path.name)
    if as_parts:
        draft.mkdir(exist_ok=True)
        for part in range(n // PART):
            parquet.write_table(pa.table(shape(rng, PART)), draft / f"part-{part:05}.parquet")
    else:
        csv.write_csv(pa.table(shape(rng, n)), draft)
    return draft.rename(path)


def as_json_lines(table):
    """Return the path of a CSV file's rows as Python writes JSON Lines, making it if need be."""
    path, draft = table.with_suffix(".jsonl"), table.with_name("draft.jsonl")
    if path.exists():
        return path
    rows = csv.read_csv(table, convert_options=csv.ConvertOptions(null_values=[])).to_pylist()
    draft.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return draft.rename(path)

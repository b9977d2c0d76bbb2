"""Evaluate a table in an engine and in memory, and compare the two."""

import pyarrow as pa

from evalreport import evaluate
from tests.engines import tables

ENGINES = ["duckdb", "polars", "spark"]
N = 60_000
OF_SCORES = {"roc_auc", "average_precision", "score", "bias", "r2", "overprediction"} | tables.RELATIVE - {"max_error"}


def both(kept_by, engine, columns, **options):
    reduced = evaluate(kept_by(engine, columns), **options).result
    assert any("cells, counted by" in choice.value for choice in reduced.choices)
    return reduced, evaluate(pa.table(columns), **options).result


def assert_same(reduced, exact, within=1e-4, in_parts=None):
    assert (reduced.task, reduced.rows, reduced.classes) == (exact.task, exact.rows, exact.classes)
    for own, is_part, error in tables.errors(reduced, exact):
        allowed = (in_parts or within) if is_part or own.variant == "dummy" else within
        is_exact = own.metric not in OF_SCORES and (own.metric, own.variant) != ("max_error", "dummy")
        assert error <= (1e-9 if is_exact else allowed), own


def width(result, metric):
    found = result.find(metric)
    return found.high - found.low

"""The shortcuts of large tables. An engine's limits are lowered, so that its cells are as coarse as they ever get."""

from functools import partial

import polars as pl

from tests.simulation.scenarios import Scenario
from tests.simulation.scenarios.dependence import TRUTHS, amounts, classes

LIMITS = {
    "evalreport.reading.sources.lazy.MOST_FETCHED": 5000,
    "evalreport.reading.sources.lazy.FIRST_ROWS": 1000,
    "evalreport.reading.reduction.sample.SAMPLED_ROWS": 8000,
    "evalreport.reading.reduction.grid.MOST_CELLS": 20_000,
    "evalreport.reading.reduction.grid.FOR_RARE": 0.002,
}
PATIENTS = {"patients": 2000, "by_patient": 0.3}
DAYS = {"days": 365, "by_day": 0.02, "correlation": 0.6}


def in_engine(name, kind, **shape):
    def draw(rng):
        return pl.from_pandas(kind(rng, rows=60_000, **shape)).lazy()

    return Scenario(name, draw, TRUTHS[kind].copy, {"slices": ["channel"]}, ("degrading", "weak-slice"), limits=LIMITS)


SCENARIOS = [
    Scenario("large: 200,000 rows of 2,000 patients", partial(classes, rows=200_000, **PATIENTS), TRUTHS[classes].copy),
    in_engine("large: engine, patients in blocks", classes, **PATIENTS),
    in_engine("large: engine, patients in blocks and days in months", classes, **PATIENTS, **DAYS),
    in_engine("large: engine, the same with amounts", amounts, **PATIENTS, **DAYS),
]

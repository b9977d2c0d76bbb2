"""Tables that stay in an engine: the whole report against one plain GROUP BY, and the error against memory."""

import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

ALL_OPTIONS = {
    "y_score": ["y_score", "rival"],
    "weight": "importance",
    "group": "member",
    "time": "moment",
    "slices": ["region"],
}
SCANS = {
    "binary": "SELECT y_true, ROUND(y_score, 4), COUNT(*) FROM predictions GROUP BY 1, 2",
    "everything": "SELECT y_true, ROUND(y_score, 4), region, COUNT(*), SUM(rival), SUM(importance), MAX(member), "
    "MAX(moment) FROM predictions GROUP BY 1, 2, 3",
    "with_ids": "SELECT y_true, ROUND(y_score, 4), split, COUNT(*), MAX(id) FROM predictions GROUP BY 1, 2, 3",
    "regression": "SELECT ROUND(y_true, 1), ROUND(y_pred, 1), COUNT(*) FROM predictions GROUP BY 1, 2",
    "three_classes": "SELECT y_true, ROUND(proba_0, 3), ROUND(proba_1, 3), ROUND(proba_2, 3), COUNT(*) "
    "FROM predictions GROUP BY 1, 2, 3, 4",
}


def scan(engine, path, shape):
    """Start the engine as the command does, and time only the query, once it is warm."""
    from evalreport.reading.sources.engines import engine_of
    from evalreport.reading.sources.handover import files_at
    from evalreport.reading.sources.sessions import started

    def seconds(query):
        for _ in range(2):
            start = time.perf_counter()
            found = query()
            engine_of(found).collect(found)
        return time.perf_counter() - start

    if engine == "polars":
        import polars as pl

        return seconds(lambda: pl.sql(SCANS[shape].replace("predictions", f"read_parquet('{path}')")))
    with started(engine, lambda _: None) as (session, _):
        table = session.open(files_at(Path(path), ()))
        if engine == "duckdb":
            return seconds(lambda: table.query("predictions", SCANS[shape]))
        table.createTempView("predictions")
        return seconds(lambda: table.sparkSession.sql(SCANS[shape]))


def report(engine, path, shape):
    """Time everything, from the import to the written page."""
    start = time.perf_counter()
    import evalreport

    options = ALL_OPTIONS if shape == "everything" else {}
    options = options | {"quiet": True, "output": Path(path).parent / "ours.html"}
    if engine == "polars":
        import polars as pl

        evalreport.evaluate(pl.scan_parquet(path), **options)
    else:
        evalreport.evaluate(path, engine=engine, **options)
    return time.perf_counter() - start


def timed(job, *arguments):
    """Run a job in a process of its own. Give its seconds and its peak gigabytes, which leave out Spark's JVM."""
    command = [sys.executable, "-m", __name__, job.__name__, *map(str, arguments)]
    return tuple(map(float, subprocess.run(command, check=True, capture_output=True, text=True).stdout.split()[-2:]))


def accuracy(folder, rows=6_000_000):
    """Print the largest errors of DuckDB's reduction, and how wide its intervals are beside those in memory."""
    import pyarrow as pa
    from pyarrow import parquet

    from evalreport import evaluate
    from tests.benchmarks import data
    from tests.engines import tables

    def rare(rng, n, effect):
        return tables.binary(rng, n, -8, effect)

    def unrelated_models(rng, n, effect):
        truth, score = data.binary(rng, n).values()
        return {"y_true": truth, "y_score_a": score, "y_score_b": data._score(rng, truth, 1.4)}

    def ten_classes(rng, n, effect):
        return tables.classes(rng, n, effect, 10)

    def heavy_tails(rng, n, effect):
        signal = rng.lognormal(3, 1, n)
        return {"y_true": signal + rng.standard_t(2.5, n) * np.sqrt(signal) * np.exp(effect / 3), "y_pred": signal}

    everything = ("region", "sample_weight", "date", "user_id")
    print("| Table | Bins | Overall | Classes and parts | Medians | Interval widths |")
    for shape, *parts in (
        (tables.binary,),
        (rare, "date", "user_id"),
        (rare, "region", "date", "user_id", "50 slices"),
        (tables.two_models, "region"),
        (tables.two_models, *everything),
        (unrelated_models, *everything, "uneven"),
        (tables.classes, "sample_weight", "date", "user_id"),
        (ten_classes,),
        (ten_classes, "region"),
        (tables.regression, "region"),
        (tables.regression, *everything),
        (heavy_tails, *everything, "uneven"),
        (tables.items, *everything),
    ):
        path, options = folder / "accuracy.parquet", {"slices": ["region"] if "region" in parts else []}
        options |= {"value": ["score", "correct", "latency"]} if shape is tables.items else {}
        rng = np.random.default_rng(0)
        design = [part for part in parts if part in everything]
        columns = tables.with_design(shape, rng, rows, *design, regions=50 if "50 slices" in parts else 12)
        if "uneven" in parts:
            columns["region"] = np.char.add("region ", rng.geometric(0.4, rows).clip(1, 19).astype("U2"))
        parquet.write_table(pa.table(columns), path)
        reduced, exact = (evaluate(path, engine=engine, quiet=True, **options).result for engine in ("duckdb", None))
        worst = dict.fromkeys(("overall", "parts", "medians"), 0)
        for own, is_part, error in tables.errors(reduced, exact):
            kind = "parts" if is_part or own.label else "overall"
            kind = "medians" if own.metric == "median_ae" else kind
            worst[kind] = max(worst[kind], error)
        found = tables.by_place(reduced)
        spans = ((own, found[place]) for place, own in tables.by_place(exact).items() if own.low is not None)
        widths = statistics.quantiles([(new.high - new.low) / (old.high - old.low) for old, new in spans], n=10)
        bins = next(choice.value.split()[1] for choice in reduced.choices if choice.subject == "Binned")
        errors = " | ".join(f"{error:.6f}" if error else "–" for error in worst.values())
        print(f"| {' '.join([shape.__name__, *parts])} | {bins} | {errors} | {widths[0]:.2f}–{widths[-1]:.2f} |")


if __name__ == "__main__":
    seconds = {"scan": scan, "report": report}[sys.argv[1]](*sys.argv[2:])
    print(
        seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)
    )

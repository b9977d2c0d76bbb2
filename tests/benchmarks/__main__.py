"""Whole-process time and peak memory, as ratios within one run: `python -m tests.benchmarks FOLDER [PART]...`.

FOLDER holds the generated data (about 40 GB). Unix only.
The parts are baseline, options, shapes, json_lines, pdf, huge, lazy and accuracy.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from tests.benchmarks import data, engines
from tests.benchmarks.options import options
from tests.benchmarks.timing import ours, paired, run


def written(*arguments):
    # A child inherits the peak memory of its parent, so this process must never hold the data.
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(data.written, *arguments).result()


def theirs(path):
    return [Path(__file__).with_name("baseline.py"), path, path.parent / "theirs.html"]


def baseline(folder):
    print("| Rows | Script | evalreport | Time ratio | Memory ratio |")
    for n in (10_000, 1_000_000, 10_000_000):
        path = written(folder, data.binary, n)
        (slow, large), (own, used) = paired(theirs(path), ours(path))
        ratios = f"{own / slow:.2f} | {used / large:.2f}"
        print(f"| {n:,} | {slow:.1f} s, {large:.2f} GB | {own:.1f} s, {used:.2f} GB | {ratios} |")


def shapes(folder):
    print("| Shape | Rows | Time | Memory | Time over that of a tenth of the rows |")
    for shape, n, *flags in (
        (data.regression, 10_000_000),
        (data.clustering, 10_000_000),
        (data.forecasts, 2_800_000),
        (data.ranking, 10_000_000),
        (data.classes, 50_000),
        (data.labels, 100_000),
        (data.models, 1_000_000, "--slice", "segment"),
    ):
        (tenth, _), (own, used) = paired(*(ours(written(folder, shape, size), *flags) for size in (n // 10, n)))
        print(f"| {shape.__name__} | {n:,} | {own:.1f} s | {used:.2f} GB | {own / tenth:.1f} |")


def json_lines(folder):
    print("| 1,000,000 rows | CSV | JSON Lines | Time ratio |")
    for shape in (data.binary, data.annotated):
        table = written(folder, shape, 1_000_000)
        with ProcessPoolExecutor(1) as pool:
            lines = pool.submit(data.as_json_lines, table).result()
        (plain, small), (own, used) = paired(ours(table), ours(lines))
        print(f"| {shape.__name__} | {plain:.1f} s, {small:.2f} GB | {own:.1f} s, {used:.2f} GB | {own / plain:.2f} |")


def pdf(folder):
    path = written(folder, data.binary, 10_000)
    (slow, _), (page, _), (both, _) = paired(theirs(path), ours(path), ours(path, "-o", folder / "ours.pdf"))
    print(f"A PDF adds {both - page:.1f} s, {(both - page) / slow:.2f} of the script's time on 10,000 rows.")


def huge(folder):
    (tenth, _), (own, used) = paired(*(ours(written(folder, data.binary, n, True)) for n in (10**7, 10**8)))
    print(f"100,000,000 rows take {own:.0f} s and {used:.1f} GB, {own / tenth:.1f} times the time of a tenth.")


def lazy(folder):
    print("| Engine | Table | Rows | Plain GROUP BY | Report | Scans | Memory |")
    for engine, shape, n in (
        ("duckdb", data.binary, 10**9),
        ("duckdb", data.everything, 3 * 10**8),
        ("duckdb", data.regression, 10**8),
        ("duckdb", data.three_classes, 10**8),
        ("duckdb", data.with_ids, 10**8),
        ("polars", data.everything, 3 * 10**8),
        ("polars", data.with_ids, 10**8),
        ("spark", data.binary, 10**8),
        ("spark", data.everything, 10**8),
        ("spark", data.with_ids, 10**8),
    ):
        arguments = engine, written(folder, shape, n, True), shape.__name__
        (plain, _), (own, used) = (engines.timed(job, *arguments) for job in (engines.scan, engines.report))
        print(
            f"| {engine} | {shape.__name__} | {n:,} | {plain:.1f} s | {own:.0f} s | {own / plain:.1f} | {used:.2f} GB |"
        )


def accuracy(folder):
    with ProcessPoolExecutor(1) as pool:
        pool.submit(engines.accuracy, folder).result()


def main(folder, *parts):
    folder = Path(folder).absolute()
    folder.mkdir(parents=True, exist_ok=True)
    warm = written(folder, data.binary, 10_000)
    for command in (theirs(warm), ours(warm, "-o", folder / "ours.pdf")):
        run(command)  # Compiles the bytecode.
    for part in (baseline, options, shapes, json_lines, pdf, huge, lazy, accuracy):
        if not parts or part.__name__ in parts:
            part(folder)


if __name__ == "__main__":
    main(*sys.argv[1:])

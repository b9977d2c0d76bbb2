"""What each option costs on ten million rows of Parquet, against the plain binary report."""

from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from tests.benchmarks import data
from tests.benchmarks.timing import ours, paired

ROWS = 10_000_000
OPTIONS = {
    "`--weight`": ["--weight", "importance"],
    "`--group`, 500,000 groups": ["--group", "member"],
    "`--slice` of 12 values and `--time`": ["--slice", "region", "--time", "moment"],
    "Two models": ["--y-score", "y_score", "--y-score", "rival"],
}
CASES = {"None": [], **OPTIONS, "All of these": [word for flags in OPTIONS.values() for word in flags]}
CASES["`--slice` and `--time`, with a decline"] = ["--y-score", "fading", "--slice", "region", "--time", "moment"]


def _written(folder, flags):
    """Write only the columns that the flags name, since a report would find groups and dates by itself."""
    names = ["y_true", *([] if "--y-score" in flags else ["y_score"]), *flags[1::2]]
    path = folder / f"{'_'.join(names)}_{ROWS}.parquet"
    if not path.exists():
        columns = data.everything(np.random.default_rng(0), ROWS)
        is_late = columns["moment"] > np.datetime64("2025-10-01")
        columns["fading"] = np.where(is_late, (columns["y_score"] + columns["y_score"][::-1]) / 2, columns["y_score"])
        draft = path.with_name("draft_" + path.name)
        parquet.write_table(pa.table({name: columns[name] for name in names}), draft)
        draft.rename(path)
    return path


def options(folder):
    # A child inherits the peak memory of its parent, so this process must never hold the data.
    with ProcessPoolExecutor(1) as pool:
        commands = [ours(pool.submit(_written, folder, flags).result(), *flags) for flags in CASES.values()]
    measured = paired(*commands)
    plain, _ = measured[0]
    print("| Options | Time | Memory | Time over the plain report's |")
    for name, (own, used) in zip(CASES, measured, strict=True):
        print(f"| {name} | {own:.1f} s | {used:.2f} GB | {own / plain:.1f} |")

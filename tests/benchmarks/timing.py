"""Run whole processes, for their time and peak memory."""

import os
import statistics
import subprocess
import sys
import time

RUNS = 3


def run(command):
    """Return the seconds and the peak gigabytes of one process."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, command)], env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"failed: {command}")
    return time.perf_counter() - start, usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)


def paired(*commands):
    """Run the commands in turn, several times, and return the medians of each."""
    rounds = [[run(command) for command in commands] for _ in range(RUNS)]
    return [tuple(map(statistics.median, zip(*own, strict=True))) for own in zip(*rounds, strict=True)]


def ours(path, *options):
    return ["-m", "evalreport", "report", path, "-o", path.parent / "ours.html", *options]

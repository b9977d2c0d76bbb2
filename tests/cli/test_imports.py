"""A run imports only the task and the writers that it uses."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from evalreport import tasks

SAMPLES = Path(__file__).parents[2] / "samples"
SAMPLE_OF = {
    "binary": "breast_cancer",
    "multiclass": "digits",
    "regression": "diabetes",
    "clustering": "wine",
    "ranking": "search",
    "scores": "benchmark",
    "forecast": "demand",
    "multilabel": "news_topics",
}
WRITERS = {f"evalreport.render.{name}" for name in ("junit", "latex", "markdown", "page", "parts", "spreadsheet")}
LIBRARIES = {"jinja2", "matplotlib", "matplotlib.pyplot", "pandas", "scipy.sparse", "scipy.stats", "weasyprint"}


def imported(sample, output):
    script = "import sys; from evalreport.cli import main; assert main() == 0; print(*sys.modules)"
    words = ["report", SAMPLES / f"{sample}.csv", "--quiet", "-o", output]
    return set(subprocess.check_output([sys.executable, "-c", script, *words], text=True).split())


@pytest.mark.parametrize("task", tasks.NAMES)
def test_other_tasks_lend_only_their_readers(task, tmp_path):
    modules = imported(SAMPLE_OF[task], tmp_path / "report.html")
    beyond_reading = re.compile(r"evalreport\.tasks\.(\w+)\.(task|metrics|evidence|review|sections|figures)")
    used = {match[1] for match in map(beyond_reading.fullmatch, modules) if match}
    assert used.intersection(tasks.NAMES) == {task}
    assert not modules & {"pandas", "scipy.stats"}
    assert ("scipy.optimize" in modules) == (task == "clustering")


@pytest.mark.parametrize(
    ("suffix", "needed"),
    [
        (".json", set()),
        (".md", {"evalreport.render.markdown"}),
        (".xml", {"evalreport.render.junit"}),
        (".csv", {"evalreport.render.spreadsheet"}),
        (".html", {"evalreport.render.page", "jinja2", "matplotlib"}),
    ],
)
def test_a_format_imports_only_what_writes_it(suffix, needed, tmp_path):
    assert imported("diabetes", tmp_path / f"report{suffix}") & (WRITERS | LIBRARIES) == needed

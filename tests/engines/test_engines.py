"""What each engine does in its own way."""

from datetime import UTC, datetime

import narwhals as nw
import numpy as np
import pyarrow as pa
import pytest

from evalreport.reading.sources.lazy import open_lazy

PLAIN = ["2025-03-09", " 2025-03-09 02:30", "2025-03-09T02:30:59", "1969-12-31 23:59:58", "2025-03-09 02:30:59.000"]
ZONED = [f"2025-03-09T02:30:59{zone}" for zone in ("Z", "+09:00", "-03:30", "+0545", "-08", ".000+01:00", " +0530", "")]


@pytest.mark.parametrize("engine", ["duckdb", "polars", "spark"])
@pytest.mark.parametrize("times", [PLAIN, ZONED], ids=["plain", "zoned"])
def test_iso_text_becomes_seconds(kept_by, engine, times):
    table = open_lazy("times", kept_by(engine, {"time": [*times, "soon", "2025-13-01", "2025-03-09 noon", None]}))
    found = table.collect(table.with_seconds(table.frame, "seconds", "c0", times is ZONED), "")
    moments = (datetime.fromisoformat(time.strip()) for time in times)
    expected = [moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() for moment in moments]
    assert found["seconds"].to_pylist() == [*expected, None, None, None, None]


@pytest.mark.parametrize("engine", ["duckdb", "polars", "spark"])
def test_no_more_rows_than_were_asked_for(kept_by, engine):
    table = open_lazy("rows", kept_by(engine, {"row": np.arange(2_500_000)}))  # In three row groups.
    frames = (table.frame, table.frame.filter(nw.col("c0") % 1000 == 0), table.frame.filter(nw.col("c0") < 0))
    assert [len(table.collect(frame, "", 3000)) for frame in frames] == [3000, 2500, 0]


def test_polars_gives_text_back_as_it_was(kept_by):
    long = "more than the twelve bytes that lie within a view"
    columns = {
        "text": [long, None],
        "bytes": [long.encode(), None],
        "record": [{"notes": [long, None], "size": 1}, None],
    }
    table = open_lazy("text", kept_by("polars", columns))
    assert table.first_rows.rename_columns(list(columns)).to_pydict() == pa.table(columns).to_pydict()

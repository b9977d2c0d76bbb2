"""The same part of several models' rows. Columns of one table need its groups and times numbered only once."""

from collections.abc import Iterator, Mapping
from typing import Any

from evalreport.rows import Codes, Rows


def by_table(models: Mapping[str, Rows]) -> list[dict[str, Rows]]:
    """Gather the models that hold the very same rows of one table."""
    tables: dict[int, dict[str, Rows]] = {}
    for name, rows in models.items():
        tables.setdefault(id(rows.design), {})[name] = rows
    return list(tables.values())


def same_part(table: Mapping[str, Rows], positions: Codes, paired: bool = False) -> Iterator[tuple[str, Rows]]:
    """Take some rows of each model of a table, one model at a time. Only `paired` parts can be compared."""
    design: dict[Any, Any] = {}
    for name, rows in table.items():
        yield name, (rows if paired else rows.replace(case=None)).take(positions).replace(design=design)

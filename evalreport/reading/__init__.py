"""From files and tables as people have them to a validated `Dataset`.

    sources/     open each input as a `Table`
    values/      parse the cells of a column
    columns/     fill a `ColumnSpec` from the flags, and then by rules: the only guesses
    reduction/   have an engine reduce a table that is too large to fetch

The files here follow the spec, in the order that `opening` and then `dataset` show. A task takes part through its
`Reader`.
"""

from collections.abc import Callable, Sequence

import pyarrow as pa

from evalreport.reading.binding import bind
from evalreport.reading.dataset import build_dataset, settle
from evalreport.reading.inputs import Source, path_of
from evalreport.reading.opening import Readers, open_sources
from evalreport.rows import Dataset
from evalreport.settings import Settings

__all__ = ["Source", "bind", "path_of", "read"]


def read(
    sources: Sequence[Source], settings: Settings, readers: Readers, progress: Callable[[str], None] = lambda _: None
) -> Dataset:
    """Read sources into each model's validated rows, or raise an `InputError` that names the way out."""
    if settings.engine or any(source.lazy is not None for source in sources):
        from evalreport.reading.reduction.entry import read_lazily

        dataset = read_lazily(sources, settings, readers, progress)
    else:
        dataset = build_dataset(settle(open_sources(sources, settings, readers), readers))
    pa.default_memory_pool().release_unused()  # Arrow would keep what the tables held.
    return dataset

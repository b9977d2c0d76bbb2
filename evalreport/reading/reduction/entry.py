"""The way in for lazy tables and --engine: fetch what is small, and have what is large reduced."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from evalreport.errors import InputError
from evalreport.reading.columns.draft import ColumnRule
from evalreport.reading.dataset import build_dataset, settle
from evalreport.reading.inputs import Source, gather_shards
from evalreport.reading.opening import Opened, Readers, open_sources
from evalreport.reading.reduction.sample import fetch_small
from evalreport.reading.reduction.steps import reduce
from evalreport.reading.sources.engines import engine_errors
from evalreport.reading.sources.handover import PLAIN_CSV, files_at
from evalreport.reading.sources.lazy import LazyTable, open_lazy
from evalreport.reading.sources.sessions import started
from evalreport.reading.sources.table import Table
from evalreport.results import SourceFile
from evalreport.rows import Dataset
from evalreport.settings import OPTIONS, Settings, flag_of

_NEED_EVERY_ROW = ("truth_file", "history", "find_slices", "ledger", "files_are", "columns")
_OF_FILES = ("columns", "encoding", "sheet")


def read_lazily(
    sources: Sequence[Source], settings: Settings, readers: Readers, progress: Callable[[str], None]
) -> Dataset:
    """Fetch the lazy tables that are small, or have the engine reduce one that is large."""
    with ExitStack() as stack:
        sources = gather_shards(sources, settings)
        tables = list(_lazy_tables(sources, settings, progress, stack))

        def find(source: Source, table: Table, rules: tuple[ColumnRule, ...]) -> Opened:
            return open_sources([replace(source, table=table, rules=rules)], settings, readers)

        for source, lazy in zip(sources, tables, strict=True):
            if lazy and lazy.is_large:
                _refuse_what_needs_rows(lazy, sources, settings)
                stack.enter_context(engine_errors(lazy.engine.name, lazy.name))
                return _with_files(reduce(lazy, settings, readers, partial(find, source)), sources, tables)
        fetched = [
            replace(source, table=fetch_small(lazy, settings, partial(find, source))) if lazy else source
            for source, lazy in zip(sources, tables, strict=True)
        ]
        dataset = build_dataset(settle(open_sources(fetched, settings, readers), readers))
        return _with_files(dataset, sources, tables)


def _lazy_tables(
    sources: Sequence[Source], settings: Settings, progress: Callable[[str], None], stack: ExitStack
) -> Iterator[LazyTable | None]:
    is_file = [settings.engine is not None and source.table is None and source.lazy is None for source in sources]
    if settings.engine and not any(is_file):
        raise InputError("--engine takes files, and there are none. A lazy table is left to its own engine.")
    for option in _OF_FILES if settings.engine else ():
        if getattr(settings, option) != OPTIONS[option].default:
            raise InputError(f"--engine reads the files itself, without {flag_of(option)}. Remove one of them.")
    files = [files_at(source.path, source.parts) if own else None for source, own in zip(sources, is_file, strict=True)]
    if settings.engine:
        session, progress = stack.enter_context(started(settings.engine, progress))
    for source, own in zip(sources, files, strict=True):
        name, native = str(source.path or source.name or "the data"), source.lazy
        if own:
            with engine_errors(session.name, name, PLAIN_CSV if own.format == "csv" else ""):
                native = session.open(own)
        yield None if native is None else open_lazy(name, native, progress, own.delimiter if own else "")


def _with_files(dataset: Dataset, sources: Sequence[Source], tables: Sequence[LazyTable | None]) -> Dataset:
    """List the files that an engine read. They have no checksum, which would take a scan of its own."""
    read = [(source.path, lazy) for source, lazy in zip(sources, tables, strict=True) if lazy and source.path]
    files = [SourceFile(name=os.path.basename(os.path.abspath(path)), rows=lazy.size) for path, lazy in read]
    return replace(dataset, files=(*files, *dataset.files))


def _refuse_what_needs_rows(lazy: LazyTable, sources: Sequence[Source], settings: Settings) -> None:
    if len(sources) > 1 or sources[0].arrays or sources[0].companions:
        raise lazy.refusal("they cannot be set beside other inputs", "Join all of them into one table first.")
    for option in _NEED_EVERY_ROW:
        if getattr(settings, option) != OPTIONS[option].default:
            raise lazy.refusal(f"{flag_of(option)} is not possible", "Remove it, or evaluate a sample.")
    if settings.cost_columns:
        raise lazy.refusal("--cost-fp and --cost-fn cannot name columns", "Give numbers, or evaluate a sample.")

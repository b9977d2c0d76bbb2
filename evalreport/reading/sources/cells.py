"""Bring Arrow's many types down to numbers, booleans, text, coded text, times, lists and records."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalreport.reading.sources.arrow import ArrowArray, as_text, encode, from_numpy, is_nested, is_number, to_numpy

_PERIOD = "pandas.period"


def simplify(cells: ArrowArray) -> ArrowArray:
    """Give a column as a chunked array of one of those types."""
    cells = cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])
    kind = cells.type
    if isinstance(kind, pa.BaseExtensionType):
        stored = pa.chunked_array([chunk.storage for chunk in cells.chunks], kind.storage_type)
        return _periods(stored, kind.freq) if kind.extension_name == _PERIOD else simplify(stored)
    if pa.types.is_string_view(kind) and 2 * len(cells[:1000].unique()) < len(cells[:1000]):
        return simplify(cells.dictionary_encode())  # Rows may share one long text, which a cast would copy for each.
    if pa.types.is_dictionary(kind):
        if "string" in str(kind.value_type) and not pa.types.is_nested(kind.value_type):
            return cells.cast(pa.dictionary(pa.int32(), pa.string()))
        return simplify(pa.chunked_array([chunk.dictionary_decode() for chunk in cells.chunks], kind.value_type))
    if pa.types.is_map(kind):
        return _by_label(cells.cast(pa.list_(pa.struct([kind.key_field, kind.item_field]))))
    if "list" in str(kind).partition("<")[0]:
        lengths = pc.min_max(pc.list_value_length(cells)).as_py()
        if lengths["min"] == lengths["max"] == 1:  # As a network with one output, or a batch of one, predicts.
            return simplify(_spread(pc.list_flatten(cells), cells))
        return _by_label(cells)
    if pa.types.is_decimal(kind):
        return cells.cast(pa.string()).cast(pa.float64() if kind.scale else pa.string())
    if pa.types.is_interval(kind):
        spans = [own and f"P{own.months}M{own.days}DT{own.nanoseconds / 1e9:g}S" for own in cells.to_pylist()]
        return pa.chunked_array([spans], pa.string())  # As ISO 8601 writes them.
    if pa.types.is_float16(kind):
        return cells.cast(pa.float64())
    if is_number(cells) or is_nested(cells) or pa.types.is_boolean(kind) or pa.types.is_temporal(kind):
        return cells
    try:
        return cells.cast(pa.string())
    except pa.ArrowException:  # Raw bytes, such as UUIDs.
        return pa.chunked_array([[value and value.hex() for value in cells.to_pylist()]], pa.string())


def stored_column(table: pa.Table | pa.RecordBatch, title: str) -> ArrowArray:
    """Take a column of a file. Until pandas is imported, Arrow leaves its periods as bare numbers."""
    position = table.schema.get_all_field_indices(title)[0]
    cells, notes = table.column(position), table.field(position).metadata or {}
    if notes.get(b"ARROW:extension:name") == _PERIOD.encode() and is_number(cells):
        return _periods(simplify(cells), json.loads(notes[b"ARROW:extension:metadata"])["freq"])
    return cells


def _periods(ordinals: ArrowArray, frequency: str) -> ArrowArray:
    """Write pandas' periods as it does: 2026-03, 2026Q1."""
    import pandas as pd

    coded = ordinals.combine_chunks().dictionary_encode()
    names = [str(pd.Period(ordinal=ordinal, freq=frequency)) for ordinal in coded.dictionary.to_pylist()]
    return pa.chunked_array([pa.DictionaryArray.from_arrays(coded.indices, pa.array(names, pa.string()))])


def _spread(values: ArrowArray, rows: ArrowArray) -> ArrowArray:
    """Put one value in each of the rows that are not null."""
    if not rows.null_count:
        return values
    places = from_numpy(np.cumsum(to_numpy(rows.is_valid(), bool)) - 1)
    return values.take(pc.if_else(rows.is_valid(), places, pa.nulls(len(rows), places.type)))


def _by_label(cells: ArrowArray) -> ArrowArray:
    """Turn lists of {label, prob} into a record with a field for each label, if every row holds each label once."""
    pair = cells.type.value_type
    if not pa.types.is_struct(pair) or pair.num_fields != 2:
        return cells
    pairs = pc.list_flatten(cells)
    labels, scores = pairs.flatten()
    if pa.types.is_floating(labels.type) or pair.field(1).name == "label":
        labels, scores = scores, labels
    if not len(pairs) or is_nested(labels) or labels.null_count:
        return cells
    try:
        scores = scores.cast(pa.float64())  # BigQuery's command prints numbers as text.
    except pa.ArrowException:
        return cells
    codes, names = encode(labels)
    lengths = pc.min_max(pc.list_value_length(cells)).as_py()
    if not lengths["min"] == lengths["max"] == len(names):
        return cells
    codes = codes.reshape(-1, len(names))
    if (np.sort(codes, axis=1) != np.arange(len(names))).any():
        return cells
    matrix = np.take_along_axis(to_numpy(scores, float, np.nan).reshape(codes.shape), np.argsort(codes, axis=1), axis=1)
    record = pa.StructArray.from_arrays(list(map(from_numpy, matrix.T)), as_text(names).to_pylist())
    return _spread(pa.chunked_array([record]), cells)

"""Arrow's many layouts of the same values, to and from the plain one."""

from typing import Any

import numpy as np

from .. import _core
from .._typing import Array
from .cells import Factorized, as_objects
from .texts import Texts, factorized

TEXT = ("string", "large_string")
_VIEWS = {"string_view": "large_string", "binary_view": "large_binary"}
_INTERVAL = "month_day_nano_interval"
_BOOL8 = "extension<arrow.bool8>"


def is_run_end(kind: Any) -> bool:
    return hasattr(kind, "run_end_type")


def is_dictionary(kind: Any) -> bool:
    return hasattr(kind, "index_type")


def can_take(kind: Any) -> bool:
    """Whether Arrow can pick rows from any column of this type."""
    return not (is_run_end(kind) or is_dictionary(kind) or str(kind) in _VIEWS)


def decoded(column: Any) -> Any:
    """Runs, views, intervals and 8-bit flags as plain values."""
    import pyarrow as pa
    import pyarrow.compute as pc

    if is_run_end(column.type):
        return decoded(pc.run_end_decode(column))
    if str(column.type) == _BOOL8:
        return column.cast(pa.int8()).cast(pa.bool_())
    if str(column.type) == _INTERVAL:
        return _durations(column)
    return column.cast(_VIEWS[str(column.type)]) if str(column.type) in _VIEWS else column


def _durations(column: Any) -> Any:
    """With months of 30 days, as in SQL."""
    import pyarrow as pa

    whole = column.combine_chunks()
    layout = np.dtype([("months", "i4"), ("days", "i4"), ("nanoseconds", "i8")])
    parts = np.frombuffer(whole.buffers()[1] or b"", layout)[whole.offset :][: len(whole)].copy()
    gaps = np.asarray(whole.is_null())
    parts[gaps] = 0
    days = parts["months"].astype(np.int64) * 30 + parts["days"]
    spans = days.astype("m8[D]") + (parts["nanoseconds"] // 1000).astype("m8[us]")
    return pa.chunked_array([pa.array(spans, mask=gaps)])


def encoded(column: Any, kind: Any) -> Any:
    """The reverse of `decoded`."""
    import pyarrow as pa
    import pyarrow.compute as pc

    if is_run_end(kind):
        return pc.run_end_encode(encoded(column, kind.value_type), run_end_type=kind.run_end_type)
    if str(kind) == _INTERVAL:
        spans = column.to_pylist()
        parts = [
            s if s is None else (0, s.days, s.seconds * 10**9 + s.microseconds * 1000)
            for s in spans
        ]
        return pa.chunked_array([pa.array(parts, kind)])
    return (column.cast(pa.int8()) if str(kind) == _BOOL8 else column).cast(kind)


def objects(array: Any) -> Array:
    """Python values, also of the types that pandas adds to Arrow."""
    if getattr(array.type, "extension_name", "").startswith("pandas."):
        return as_objects(list(array.type.to_pandas_dtype().__from_arrow__(array)))
    return as_objects(array.to_pylist())


def dictionary_cells(column: Any) -> Factorized:
    """A dictionary may differ by chunk, and may hold a null or a value twice."""
    chunks = column.chunks
    entries = [objects(chunk.dictionary) for chunk in chunks]
    numbers, levels = _core.factorize(np.concatenate([as_objects([]), *entries]))
    codes, start = [np.empty(0, dtype=np.int32)], 0
    for chunk, own in zip(chunks, entries, strict=True):
        indices = chunk.indices.cast("int64").fill_null(-1).to_numpy()
        codes.append(np.append(numbers[start : start + len(own)], np.int32(-1))[indices])
        start += len(own)
    return Factorized(np.concatenate(codes), levels, categorical=True, ordered=column.type.ordered)


def _texts(chunk: Any) -> Texts:
    offset_type = np.int32 if str(chunk.type) == "string" else np.int64
    _, offsets, content = chunk.buffers()
    edges: Array = np.frombuffer(offsets, offset_type, chunk.offset + len(chunk) + 1)[
        chunk.offset :
    ]
    edges = np.require(edges, np.int64, "A")
    return Texts(edges[:-1], edges[1:], np.frombuffer(content or b"", np.uint8))


def text_cells(column: Any) -> Factorized:
    cells = factorized([*map(_texts, filter(len, column.chunks))])
    if column.null_count:
        cells.codes[np.asarray(column.is_null())] = -1
        cells = cells.used()
    return cells


def whole_text(column: Any) -> Texts:
    """With an empty text for a null."""
    column = column.cast("large_string")
    column = column.fill_null("") if column.null_count else column
    return _texts(column.chunk(0) if column.num_chunks == 1 else column.combine_chunks())

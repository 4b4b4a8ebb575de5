"""Writes values into the gaps of a user's table, in the form that its own cells have."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from .._table import arrow
from .._table.converting import normalize_levels
from .._table.frames import Frame, library_of
from .._typing import Array, Integers
from .columns import Column
from .schema import label_index


def editable(table: Any, frame: Frame) -> Any:
    """A pandas copy of the table, or the table itself if it is one of polars or Arrow."""
    if library_of(table) == "polars" or hasattr(table, "set_column"):
        return table
    if isinstance(table, pd.DataFrame):
        return table.copy()
    columns = {
        position: column.to_list() if library_of(column) == "narwhals" else column
        for position, column in enumerate(map(frame.column, range(len(frame.header.labels))))
    }
    result = pd.DataFrame(columns, index=frame.index, copy=True).infer_objects()
    return result.set_axis(label_index(frame.header.labels, name=None), axis=1)


def filled(
    table: Any, position: int, gaps: Integers, values: pd.Series[Any], column: Column
) -> Any:
    """`table` comes from `editable`."""
    if isinstance(table, pd.DataFrame):
        table.isetitem(position, _filled_pandas(table.iloc[:, position], gaps, values, column))
        return table
    if library_of(table) == "polars":
        return table.with_columns(_filled_polars(table.to_series(position), gaps, values, column))
    array = _filled_arrow(table.column(position), gaps, values, column)
    field = table.field(position).with_type(array.type)
    return table.set_column(
        position, field, array if hasattr(table, "to_batches") else array.combine_chunks()
    )


def _first_filled(n_rows: int, gaps: Integers) -> int | None:
    """`gaps` ascend."""
    if len(gaps) == n_rows:
        return None
    skipped = np.flatnonzero(gaps != np.arange(len(gaps)))
    return int(skipped[0]) if len(skipped) else len(gaps)


def _example_of_gaps(column: Column, is_text: bool, has_no_type: bool) -> str | None:
    """A column of nothing but gaps takes the form that the fitted one had."""
    was_text = column.notation is not None and column.notation.from_text
    return "" if is_text or (has_no_type and was_text) else None


def _with_fills_after(n_rows: int, gaps: Integers) -> Array:
    """Positions in a column that its fills are appended to."""
    order = np.arange(n_rows)
    order[gaps] = n_rows + np.arange(len(gaps))
    return order


def _filled_pandas(target: Any, gaps: Integers, values: pd.Series[Any], column: Column) -> Any:
    dtype, first = target.dtype, _first_filled(len(target), gaps)
    if isinstance(dtype, pd.ArrowDtype):
        whole = _filled_arrow(target.array.__arrow_array__(), gaps, values, column)
        return pd.arrays.ArrowExtensionArray(whole)
    if dtype == values.dtype == np.float64 and first is not None:
        # The usual case, at a tenth of the cost of the general one.
        cells = target.to_numpy(copy=True)
        cells[gaps] = values.to_numpy()
        return cells
    if first is None:
        example = _example_of_gaps(column, isinstance(dtype, pd.StringDtype), dtype.kind in "Of")
    else:
        [example] = target.iloc[first : first + 1]
    fills = column.written_like(values, example, dtype)
    if isinstance(dtype, pd.CategoricalDtype):
        new = pd.Index(fills.unique()).difference(dtype.categories, sort=False)
        target = target.cat.add_categories(new)
    elif not column.fit_in(fills, dtype):
        target = target.astype(object)
    # Sparse arrays cannot be written to.
    result = pd.Series(np.array(target)) if isinstance(dtype, pd.SparseDtype) else target.copy()
    result.iloc[gaps] = fills.astype(result.dtype).array
    return result.astype(target.dtype).set_axis(target.index)


def _filled_arrow(target: Any, gaps: Integers, values: pd.Series[Any], column: Column) -> Any:
    import pyarrow as pa

    plain = arrow.decoded(pa.chunked_array([target]) if isinstance(target, pa.Array) else target)
    if arrow.is_dictionary(plain.type):
        cells = normalize_levels(arrow.dictionary_cells(plain))
        categories = pd.Categorical.from_codes(cells.codes, pd.Index(cells.levels), cells.ordered)
        whole = pa.array(_filled_pandas(pd.Series(categories), gaps, values, column))
        entries = whole.dictionary
        if entries.type != plain.type.value_type:
            entries = entries.cast(plain.type.value_type)
        indices = whole.indices.cast(plain.type.index_type)
        return pa.chunked_array(
            [pa.DictionaryArray.from_arrays(indices, entries, ordered=cells.ordered)]
        )
    first, is_null = _first_filled(len(plain), gaps), pa.types.is_null(plain.type)
    if first is None:
        example = _example_of_gaps(column, str(plain.type) in arrow.TEXT, is_null)
    else:
        [example] = arrow.objects(plain.slice(first, 1))
    fills = pa.array(column.written_like(values, example, pd.ArrowDtype(plain.type)))
    if is_null:
        return pa.chunked_array([fills])
    everything = pa.chunked_array([*plain.chunks, fills.cast(plain.type, safe=False)])
    return arrow.encoded(everything.take(_with_fills_after(len(plain), gaps)), target.type)


def _filled_polars(target: Any, gaps: Integers, values: pd.Series[Any], column: Column) -> Any:
    import polars as pl

    first = _first_filled(len(target), gaps)
    has_no_type = first is None and target.dtype in (pl.Null, pl.Float64)
    is_text = target.dtype == pl.String
    example = _example_of_gaps(column, is_text, has_no_type) if first is None else target[first]
    alike = column.written_like(values, example, np.dtype(object))
    fills = pl.Series(alike.to_numpy("m8[ns]") if alike.dtype.kind == "m" else alike.tolist())
    dtype = fills.dtype if has_no_type else target.dtype
    everything = pl.concat([target.cast(dtype), fills.cast(dtype).alias(target.name)])
    return everything.gather(_with_fills_after(len(target), gaps))

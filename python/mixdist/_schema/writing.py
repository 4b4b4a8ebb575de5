"""Writes values into the gaps of a user's table, in the form that its own cells have."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from .._table.frames import Frame, library_of
from .._typing import Integers
from .columns import Column
from .schema import label_index


def editable(table: Any, frame: Frame) -> Any:
    """A pandas copy of the table, or the table itself if it is one of polars or Arrow."""
    if library_of(table) in ("polars", "pyarrow"):
        return table
    if isinstance(table, pd.DataFrame):
        return table.copy()
    columns = {position: frame.column(position) for position in range(len(frame.header.labels))}
    result = pd.DataFrame(columns, index=frame.index, copy=True).infer_objects()
    return result.set_axis(label_index(frame.header.labels, name=None), axis=1)


def filled(
    table: Any, position: int, gaps: Integers, values: pd.Series[Any], column: Column
) -> Any:
    """`table` comes from `editable`."""
    if isinstance(table, pd.DataFrame):
        table.isetitem(position, _filled_series(table.iloc[:, position], gaps, values, column))
        return table
    fill = _filled_polars if library_of(table) == "polars" else _filled_arrow
    return fill(table, position, gaps, values, column)


def _filled_series(target: Any, gaps: Integers, values: pd.Series[Any], column: Column) -> Any:
    if target.dtype == values.dtype == np.float64:
        # The usual case, at a tenth of the cost of the general one.
        cells = target.to_numpy(copy=True)
        cells[gaps] = values.to_numpy()
        return cells
    fills = _like(values, target, column)
    if isinstance(target.dtype, pd.CategoricalDtype):
        target = target.cat.add_categories(
            pd.Index(fills.unique()).difference(target.cat.categories, sort=False)
        )
    elif not column.fit_in(fills, target.dtype):
        target = target.astype(object)
    # Sparse arrays cannot be written to.
    result = (
        pd.Series(np.array(target)) if isinstance(target.dtype, pd.SparseDtype) else target.copy()
    )
    result.iloc[gaps] = fills.astype(result.dtype).array
    return result.astype(target.dtype).set_axis(target.index)


def _filled_arrow(
    table: Any, position: int, gaps: Integers, values: pd.Series[Any], column: Column
) -> Any:
    import pyarrow as pa

    cells = table.column(position)
    series = _filled_series(cells.to_pandas(integer_object_nulls=True), gaps, values, column)
    array = (
        pa.array(series)
        if pa.types.is_null(cells.type)
        else pa.array(series).cast(cells.type, safe=False)
    )
    return table.set_column(position, table.field(position).with_type(array.type), array)


def _filled_polars(
    table: Any, position: int, gaps: Integers, values: pd.Series[Any], column: Column
) -> Any:
    import polars as pl

    target = table.to_series(position)
    examples = pd.Series(target.drop_nulls().head(8).to_list(), dtype=object)
    alike = _like(values, examples, column)
    fills = pl.Series(alike.to_numpy("m8[ns]") if alike.dtype.kind == "m" else alike.tolist())
    dtype = (
        fills.dtype
        if target.null_count() == len(target) and target.dtype in (pl.Null, pl.Float64)
        else target.dtype
    )
    everything = pl.concat([target.cast(dtype), fills.cast(dtype).alias(target.name)])
    order = np.arange(len(target))
    order[gaps] = len(target) + np.arange(len(gaps))
    return table.with_columns(everything.gather(order))


def _like(values: pd.Series[Any], target: pd.Series[Any], column: Column) -> Any:
    observed = (cell for cell in target.dropna() if not isinstance(cell, str) or cell.strip())
    example = next(observed, "" if isinstance(target.dtype, pd.StringDtype) else None)
    return column.written_like(values, example, target.dtype)

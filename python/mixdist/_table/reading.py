"""Reads one column of any container into cells."""

from __future__ import annotations

from dataclasses import replace
from numbers import Integral
from types import NoneType
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from .. import _core
from .._typing import Array
from . import arrow
from .cells import (
    CellError,
    Cells,
    Factorized,
    Listed,
    Numbers,
    Times,
    as_objects,
    take_with_missing,
    with_gaps,
)
from .converting import normalize_levels, typed
from .text.lists import as_text, is_list
from .texts import Texts, Unmerged

# Rows from which text may stay unmerged, and the first ones, which decide it.
_LONG, _START = 20_000, 2048


def read(column: Any) -> Cells:
    """`column` is a NumPy array, a pandas array or a narwhals Series."""
    if isinstance(column, np.ndarray):
        return _read_numpy(column)
    if isinstance(column, pd.api.extensions.ExtensionArray):
        return _read_pandas(column)
    return _read_narwhals(column)


def read_unmerged(column: Any) -> Cells:
    """Like `read`, but long text that hardly repeats has one level for each cell: it is `Unmerged`.

    Such text is nearly always parsed or left out, and then its levels are never needed.
    """
    if len(column) >= _LONG and _may_be_text(column) and _hardly_repeats(column):
        texts = _texts_of(column)
        if texts is not None:
            return Unmerged(np.arange(len(texts)), texts)
    return read(column)


def _may_be_text(column: Any) -> bool:
    dtype = column.dtype
    is_arrow_text = str(getattr(dtype, "pyarrow_dtype", "")) in arrow.TEXT
    is_objects = type(column) is np.ndarray and dtype.kind == "O"
    return (
        is_arrow_text or is_objects or isinstance(dtype, pd.StringDtype) or str(dtype) == "String"
    )


def _hardly_repeats(column: Any) -> bool:
    # A few cells settle it for most columns.
    if len({str(column[row]) for row in range(6)}) < 5:
        return False
    start = read(column[:_START])
    return isinstance(start, Factorized) and len(start.levels) > 0.8 * _START


def _texts_of(column: Any) -> Texts | None:
    if hasattr(column, "to_native"):
        return Texts.of(column.fill_null("").to_list())
    if isinstance(column, pd.arrays.ArrowExtensionArray):
        return arrow.whole_text(column.__arrow_array__())
    values = np.asarray(column)
    try:
        return Texts.of(np.where(pd.isna(values), "", values).tolist())
    except TypeError:
        return None


def _read_numpy(values: Array) -> Cells:
    if isinstance(values, np.ma.MaskedArray):
        kept = ~np.ma.getmaskarray(values)
        cells: Any = _read_numpy(values.compressed())
        unmasked: Cells = take_with_missing(cells, np.where(kept, np.cumsum(kept) - 1, -1))
        return unmasked
    kind = values.dtype.kind
    if kind == "f":
        return Numbers(values.astype(np.float64, copy=False))
    if kind in "iu":
        return with_gaps(values)
    if kind == "b":
        return Factorized(values.astype(np.int8), [False, True]).used()
    if kind in "mM":
        unit, count = np.datetime_data(values.dtype)
        # Coarser units, such as days, become seconds.
        unit = unit if unit in ("ms", "us", "ns") else "ns" if unit in ("ps", "fs", "as") else "s"
        return Times(values.astype(f"{kind}8[{unit}]", copy=count != 1))
    return _read_objects(values.astype(object, copy=False))


def _read_objects(values: Array) -> Cells:
    # Measurements are mostly distinct, so hashing them would be wasted.
    content = (
        infer_dtype(values, skipna=False) if len(values) and not isinstance(values[0], str) else ""
    )
    if content in ("floating", "integer"):
        try:
            return Numbers(values.astype(np.float64 if content == "floating" else np.int64))
        except OverflowError:
            pass
    try:
        codes, levels = _core.factorize(values)
    except TypeError as error:
        row = error.args[0]
        if (lists := _read_lists(values)) is not None:
            return lists
        problem = (
            "is not a single value: a cell as an argument must be a string, a number or a date"
        )
        raise _UnhashableCell(row, values[row], problem) from None
    cells = typed(normalize_levels(Factorized(codes, levels)))
    if (
        isinstance(cells, Numbers)
        and cells.whole
        and "float" in infer_dtype(values[codes >= 0], skipna=True)
    ):
        # 1 and 1.0 are one level, but a single float makes the column one of floats.
        return Numbers(cells.floats())
    return cells


def _read_lists(values: Array) -> Factorized | None:
    """As text in brackets, if each cell is a list of texts or integers, or a gap."""
    listed = np.fromiter(map(is_list, values), bool, len(values))
    if not pd.isna(values[~listed]).all():
        return None
    rows = [tuple(cell) if own else None for cell, own in zip(values, listed, strict=True)]
    if not all(isinstance(item, (str, Integral, NoneType)) for row in rows for item in row or ()):
        return None
    codes, distinct = pd.factorize(as_objects(rows))
    return Listed(codes, [*map(as_text, distinct)])


class _UnhashableCell(CellError, TypeError):
    """Also a TypeError, as scikit-learn expects."""


def _read_pandas(values: Any) -> Cells:
    dtype = values.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        cells = Factorized(values.codes, [], categorical=True, ordered=bool(dtype.ordered))
        if cells.ordered or len(dtype.categories) <= len(values):
            return normalize_levels(replace(cells, levels=dtype.categories.tolist()))
        used, codes = np.unique(np.append(values.codes, np.int64(-1)), return_inverse=True)
        return normalize_levels(
            replace(cells, codes=codes[:-1] - 1, levels=dtype.categories.take(used[1:]).tolist())
        )
    if isinstance(dtype, pd.ArrowDtype):
        return _read_arrow(values.__arrow_array__())
    if isinstance(dtype, pd.DatetimeTZDtype):
        return Times(np.asarray(values.tz_convert(None)), dtype.tz)
    if isinstance(dtype, pd.PeriodDtype):
        return _read_numpy(np.asarray(values.to_timestamp()))
    if isinstance(dtype, pd.SparseDtype):
        return _read_numpy(np.asarray(values))
    if dtype.kind in "iu":
        whole = values.fillna(0).to_numpy(dtype=np.uint64 if dtype.kind == "u" else np.int64)
        return with_gaps(whole, np.asarray(values.isna()))
    if dtype.kind == "f":
        return Numbers(values.to_numpy(dtype=np.float64, na_value=np.nan))
    if getattr(dtype, "storage", "") == "pyarrow" and len(values) > 64:
        return normalize_levels(arrow.text_cells(values.__arrow_array__()))
    return _read_numpy(np.asarray(values))


def _read_arrow(column: Any) -> Cells:
    column = arrow.decoded(column)
    if arrow.is_dictionary(column.type):
        return normalize_levels(arrow.dictionary_cells(column))
    if str(column.type) in arrow.TEXT:
        return normalize_levels(arrow.text_cells(column))
    if str(column.type).startswith(("int", "uint")):
        return with_gaps(column.fill_null(0).to_numpy(), np.asarray(column.is_null()))
    return read(unwrapped(column.to_pandas(date_as_object=False)))


def take(column: Any, rows: Array) -> Any:
    """Some rows of anything that `read` takes, or of cells."""
    kind = getattr(getattr(column, "dtype", None), "pyarrow_dtype", None)
    if kind is not None and not arrow.can_take(kind):
        column = read(column)
    return column.take(rows) if hasattr(column, "take") else column[rows]


def unwrapped(series: pd.Series[Any] | pd.Index[Any]) -> Any:
    """The array behind a Series."""
    return series.to_numpy() if isinstance(series.dtype, np.dtype) else series.array


def _read_narwhals(series: Any) -> Cells:
    import narwhals as nw

    dtype = series.dtype
    if dtype.is_integer() and dtype not in (nw.Int128, nw.UInt128):
        return with_gaps(series.fill_null(0).to_numpy(), series.is_null().to_numpy())
    if dtype == nw.Datetime and dtype.time_zone is not None:
        return Times(series.to_numpy(), pd.Timestamp(0, tz=dtype.time_zone).tzinfo)
    if dtype.is_float() or dtype in (nw.Datetime, nw.Date, nw.Duration):
        return _read_numpy(series.to_numpy())
    if dtype not in (nw.String, nw.Categorical, nw.Enum):
        return _read_objects(as_objects(series.to_list()))
    levels = list(dtype.categories) if dtype == nw.Enum else series.drop_nulls().unique().to_list()
    numbered = series.cast(nw.Enum(levels)).to_native().to_physical()
    codes = nw.from_native(numbered, series_only=True).cast(nw.Int32).fill_null(-1).to_numpy()
    return normalize_levels(
        Factorized(codes, levels, categorical=dtype != nw.String, ordered=dtype == nw.Enum)
    )

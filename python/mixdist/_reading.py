"""Reads one column of any container into cells."""

from __future__ import annotations

import datetime
import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from numbers import Complex, Real
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from . import _core
from ._arrays import Array
from ._cells import CellError, Cells, Coded, Numbers, Times, as_objects

_NUMBER = re.compile(
    r"\s*[+-]?(?:([0-9]{1,20})|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)\s*"
)
ISO_DATE = re.compile(r"\s*\d{4}-\d\d-\d\d(?:[T ].*)?\s*")


def read(column: Any) -> Cells:
    """`column` is a NumPy array, a pandas array or a narwhals Series."""
    if isinstance(column, np.ndarray):
        return _read_numpy(column)
    if isinstance(column, pd.api.extensions.ExtensionArray):
        return _read_pandas(column)
    return _read_narwhals(column)


def _read_numpy(values: Array) -> Cells:
    if isinstance(values, np.ma.MaskedArray):
        cells = _read_numpy(values.compressed())
        return _spread(
            cells,
            np.where(np.ma.getmaskarray(values), -1, np.cumsum(~np.ma.getmaskarray(values)) - 1),
        )
    kind = values.dtype.kind
    if kind == "f":
        return Numbers(values.astype(np.float64, copy=False))
    if kind in "iu":
        return Numbers(
            values.astype(
                np.uint64 if kind == "u" and values.itemsize == 8 else np.int64, copy=False
            )
        )
    if kind == "b":
        return Coded(values.astype(np.int8), [False, True]).used()
    if kind in "mM":
        unit, count = np.datetime_data(values.dtype)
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
        problem = (
            "is not a single value: a cell as an argument must be a string, a number or a date"
        )
        raise _UnhashableCell(row, values[row], problem) from None
    cells = _typed(_tidied(Coded(codes, levels)))
    if (
        isinstance(cells, Numbers)
        and cells.whole
        and "float" in infer_dtype(values[codes >= 0], skipna=True)
    ):
        # 1 and 1.0 are one level, but a single float makes the column one of floats.
        return Numbers(cells.floats())
    return cells


class _UnhashableCell(CellError, TypeError):
    """Also a TypeError, as scikit-learn expects."""


def _read_pandas(values: Any) -> Cells:
    dtype = values.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        cells = Coded(values.codes, [], categorical=True, ordered=bool(dtype.ordered))
        if cells.ordered or len(dtype.categories) <= len(values):
            return _tidied(replace(cells, levels=dtype.categories.tolist()))
        used, codes = np.unique(np.append(values.codes, -1), return_inverse=True)
        return _tidied(
            replace(cells, codes=codes[:-1] - 1, levels=dtype.categories.take(used[1:]).tolist())
        )
    if isinstance(dtype, pd.DatetimeTZDtype):
        return Times(np.asarray(values.tz_convert(None)), dtype.tz)
    if isinstance(dtype, pd.PeriodDtype):
        return _read_numpy(np.asarray(values.to_timestamp()))
    if isinstance(dtype, pd.SparseDtype):
        return _read_numpy(np.asarray(values))
    if dtype.kind == "f":
        return Numbers(values.to_numpy(dtype=np.float64, na_value=np.nan))
    if dtype.kind in "iu":
        whole = values.to_numpy(dtype=np.uint64 if dtype.kind == "u" else np.int64, na_value=0)
        return _with_gaps(whole, np.asarray(values.isna()))
    if isinstance(dtype, pd.ArrowDtype) and str(dtype.pyarrow_dtype) not in (
        "string",
        "large_string",
    ):
        return read(unwrapped(values.__arrow_array__().to_pandas(date_as_object=False)))
    if getattr(dtype, "storage", "").startswith("pyarrow") and len(values) > 64:
        codes, levels = values.factorize()
        return _tidied(Coded(codes, np.asarray(levels, dtype=object).tolist()))
    return _read_numpy(np.asarray(values))


def unwrapped(series: pd.Series[Any] | pd.Index[Any]) -> Any:
    """The array behind a Series."""
    return series.to_numpy() if isinstance(series.dtype, np.dtype) else series.array


def _read_narwhals(series: Any) -> Cells:
    import narwhals as nw

    dtype = series.dtype
    if dtype.is_integer() and dtype not in (nw.Int128, nw.UInt128):
        return _with_gaps(series.fill_null(0).to_numpy(), series.is_null().to_numpy())
    if dtype == nw.Datetime and dtype.time_zone is not None:
        return Times(series.to_numpy(), pd.Timestamp(0, tz=dtype.time_zone).tzinfo)
    if dtype.is_float() or dtype in (nw.Datetime, nw.Date, nw.Duration):
        return _read_numpy(series.to_numpy())
    if dtype not in (nw.String, nw.Categorical, nw.Enum):
        return _read_objects(as_objects(series.to_list()))
    levels = list(dtype.categories) if dtype == nw.Enum else series.drop_nulls().unique().to_list()
    numbered = series.cast(nw.Enum(levels)).to_native().to_physical()
    codes = nw.from_native(numbered, series_only=True).cast(nw.Int32).fill_null(-1).to_numpy()
    return _tidied(Coded(codes, levels, categorical=dtype != nw.String, ordered=dtype == nw.Enum))


def _with_gaps(whole: Array, gaps: Array) -> Numbers:
    cells = _read_numpy(whole)
    assert isinstance(cells, Numbers)
    return Numbers(cells.values, gaps) if gaps.any() else cells


def plain(value: Any) -> Any:
    """The one spelling of a value that containers hand out in several; None for a gap."""
    if isinstance(value, (str, bytes)):
        return (value.item() if isinstance(value, np.generic) else value) if value.strip() else None
    if value is None or value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, pd.Period):
        return value.start_time
    if isinstance(value, (datetime.date, np.datetime64)):
        return _unless_nat(pd.Timestamp(value))
    if isinstance(value, (datetime.timedelta, np.timedelta64)):
        return _unless_nat(pd.Timedelta(value))
    if isinstance(value, datetime.time):
        return pd.Timedelta(
            hours=value.hour,
            minutes=value.minute,
            seconds=value.second,
            microseconds=value.microsecond,
        )
    if isinstance(value, (Decimal, np.floating)) or (
        isinstance(value, Real) and not isinstance(value, (int, np.integer))
    ):
        return None if value != value else float(value)
    return value.item() if isinstance(value, np.generic) else value


def _unless_nat(value: Any) -> Any:
    return None if value is pd.NaT else value


def _tidied(cells: Coded) -> Coded:
    """With plain levels, and blank or missing ones as gaps."""
    if set(map(type, cells.levels)) == {str} and all(map(str.strip, cells.levels)):
        return cells
    levels = [plain(level) for level in cells.levels]
    for code, level in enumerate(levels):
        if isinstance(level, Complex) and not isinstance(level, Real):
            raise cells.error(code, "is complex. Complex data not supported")
    kept = np.array([level is not None for level in levels], dtype=bool)
    return replace(cells, levels=levels).keeping(kept)


def _typed(cells: Coded) -> Cells:
    """Objects that are all numbers, or all times, as such."""
    types = set(map(type, cells.levels))
    if types and types <= {int, float}:
        numbers = as_numbers(cells)
        # Integers past 64 bits stay levels, which keeps them exact.
        return numbers if numbers.whole or float in types else cells
    if types in ({pd.Timestamp}, {pd.Timedelta}):
        return as_times(cells)
    return cells


def parse_number(level: Any) -> int | float | None:
    if isinstance(level, (int, float)):
        return level
    match = _NUMBER.fullmatch(level) if isinstance(level, str) else None
    if match is None:
        return None
    return int(level) if match[1] else float(level)


def as_numbers(cells: Coded) -> Numbers:
    cells = cells.used() if cells.categorical else cells
    numbers = [parse_number(level) for level in cells.levels]
    for code, number in enumerate(numbers):
        if number is None or (isinstance(number, int) and number.bit_length() > 1023):
            raise cells.error(code, "is not a number")
    whole = [number for number in numbers if isinstance(number, int)]
    dtype: Any = np.float64
    if len(whole) == len(numbers):
        low, high = min(whole, default=0), max(whole, default=0)
        dtype = (
            np.int64
            if low >= -(2**63) and high < 2**63
            else np.uint64
            if low >= 0 and high < 2**64
            else np.float64
        )
    result = _spread(Numbers(np.array(numbers, dtype=dtype)), cells.codes)
    assert isinstance(result, Numbers)
    return result


def as_times(cells: Coded) -> Times:
    """Text counts if it is an ISO 8601 date, the one form that cannot be misread."""
    cells = cells.used() if cells.categorical else cells
    times: list[Any] = []
    for code, level in enumerate(cells.levels):
        try:
            time = (
                pd.Timestamp(level)
                if isinstance(level, str) and ISO_DATE.fullmatch(level)
                else level
            )
        except ValueError:
            time = None
        if not isinstance(time, (pd.Timestamp, pd.Timedelta)):
            raise cells.error(code, "is not a date or a duration")
        if times and _time_axis(time) != _time_axis(times[0]):
            raise cells.error(code, f"cannot be compared with {times[0]!r} in the same column")
        times.append(time)
    zone = getattr(times[0], "tzinfo", None) if times else None
    index = (
        pd.to_timedelta(times)
        if times and isinstance(times[0], pd.Timedelta)
        else pd.to_datetime(times, utc=zone is not None)
    )
    distinct = read(unwrapped(index))
    assert isinstance(distinct, Times)
    result = _spread(Times(distinct.values, zone), cells.codes)
    assert isinstance(result, Times)
    return result


def _time_axis(time: Any) -> tuple[type, bool]:
    return type(time), getattr(time, "tzinfo", None) is None


def _spread(cells: Cells, positions: Array) -> Cells:
    """The cells at `positions`, with a gap for -1."""
    if isinstance(cells, Coded):
        return replace(cells, codes=np.append(cells.codes, -1)[positions])
    if isinstance(cells, Numbers) and cells.whole:
        gaps = np.append(cells.gaps(), True)[positions]
        return _with_gaps(np.append(cells.values, np.zeros(1, cells.values.dtype))[positions], gaps)
    gap = np.array(["nan" if isinstance(cells, Numbers) else "NaT"], dtype=cells.values.dtype)
    return replace(cells, values=np.append(cells.values, gap)[positions])


def concatenate(parts: Sequence[Cells]) -> Cells:
    """The cells of several tables' columns as those of one."""
    arrays = [part for part in parts if not isinstance(part, Coded)]
    forms = {(part.values.dtype, getattr(part, "zone", None) is None) for part in arrays}
    if len(arrays) == len(parts) and len(forms) == 1:
        joined = replace(arrays[0], values=np.concatenate([part.values for part in arrays]))
        if isinstance(joined, Numbers) and joined.whole:
            return _with_gaps(joined.values, np.concatenate([part.gaps() for part in parts]))
        return joined
    coded = [part.coded() for part in parts]
    ordered = [part.levels for part in coded if part.ordered]
    numbering = {level: code for code, level in enumerate(_merged_order(ordered))}
    for part in coded:
        for level in part.levels:
            numbering.setdefault(level, len(numbering))
    codes = [np.array([*map(numbering.__getitem__, part.levels), -1])[part.codes] for part in coded]
    cells = Coded(
        np.concatenate(codes),
        list(numbering),
        categorical=any(part.categorical for part in coded),
        ordered=bool(ordered),
    )
    if cells.ordered and len(numbering) > len(_merged_order(ordered)):
        raise cells.error(len(numbering) - 1, "is not among the ordered levels")
    typed = cells if cells.categorical else _typed(cells)
    has_floats = any(isinstance(level, float) for part in coded for level in part.levels[:1])
    return Numbers(typed.floats()) if has_floats and isinstance(typed, Numbers) else typed


def _merged_order(orders: Sequence[list[Any]]) -> list[Any]:
    """The one order of levels that contains all the given ones."""
    longest = max(orders, key=len, default=[])
    for order in orders:
        remaining = iter(longest)
        if not all(level in remaining for level in order):
            raise ValueError(f"its parts order the levels differently: {order} and {longest}")
    return longest

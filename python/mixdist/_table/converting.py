"""Converts cells between their forms: objects to plain levels, levels to numbers or times."""

import contextlib
import datetime
import re
from dataclasses import replace
from decimal import Decimal
from numbers import Complex, Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from .cells import AXES, Cells, Factorized, Numbers, Times, take_with_missing

_NUMBER = re.compile(
    r"\s*[+-]?(?:([0-9]{1,20})|(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)\s*"
)
ISO_DATE = re.compile(r"\s*\d{4}-\d\d-\d\d(?:[T ].*)?\s*")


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
    if isinstance(value, Decimal) and value.is_finite() and not _fits_a_float(value):
        return value
    if isinstance(value, (Decimal, Real)) and not isinstance(value, Integral):
        return None if value != value else float(value)
    return value.item() if isinstance(value, np.generic) else value


def _fits_a_float(value: Decimal) -> bool:
    """Whether its float differs from that of every other such value."""
    return value.adjusted() < 15 and Decimal(repr(float(value))) == value


def _unless_nat(value: Any) -> Any:
    return None if value is pd.NaT else value


def normalize_levels(cells: Factorized) -> Factorized:
    """With plain levels, and blank or missing ones as gaps."""
    if set(map(type, cells.levels)) == {str} and all(map(str.strip, cells.levels)):
        return cells
    levels = [plain(level) for level in cells.levels]
    for code, level in enumerate(levels):
        if isinstance(level, Complex) and not isinstance(level, Real):
            raise cells.error(code, "is complex. Complex data not supported")
    kept = np.array([level is not None for level in levels], dtype=bool)
    return replace(cells, levels=levels).keeping(kept)


def typed(cells: Factorized) -> Cells:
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
    if isinstance(level, Decimal):
        is_whole = 15 <= level.adjusted() < 300 and level == level.to_integral_value()
        return int(level) if is_whole else float(level)
    match = _NUMBER.fullmatch(level) if isinstance(level, str) else None
    if match is None:
        return None
    return int(level) if match[1] else float(level)


def as_numbers(cells: Factorized) -> Numbers:
    cells = cells.used() if cells.categorical else cells
    numbers = [parse_number(level) for level in cells.levels]
    for code, number in enumerate(numbers):
        if number is None or (isinstance(number, int) and number.bit_length() > 1023):
            raise cells.error(code, "is not a number")
    return take_with_missing(exact_numbers(numbers), cells.codes)


def exact_numbers(numbers: list[Any]) -> Numbers:
    """As integers if 64 bits hold them all."""
    if all(isinstance(number, int) for number in numbers):
        low, high = min(numbers, default=0), max(numbers, default=0)
        for dtype in (np.int64, np.uint64):
            if np.iinfo(dtype).min <= low and high <= np.iinfo(dtype).max:
                return Numbers(np.array(numbers, dtype=dtype))
    return Numbers(np.array(numbers, dtype=np.float64))


def parse_time(level: Any) -> Any:
    if isinstance(level, str) and ISO_DATE.fullmatch(level):
        with contextlib.suppress(ValueError):
            return pd.Timestamp(level)
    return level


def as_times(cells: Factorized) -> Times:
    """Text counts if it is an ISO 8601 date, the one form that cannot be misread."""
    cells = cells.used() if cells.categorical else cells
    times: list[Any] = []
    for code, level in enumerate(cells.levels):
        time = parse_time(level)
        if not isinstance(time, (pd.Timestamp, pd.Timedelta)):
            raise cells.error(code, "is not a date or a duration")
        if times and time_axis(time) != time_axis(times[0]):
            raise cells.error(code, f"cannot be compared with {times[0]!r} in the same column")
        times.append(time)
    if times and isinstance(times[0], pd.Timedelta):
        return take_with_missing(Times(pd.to_timedelta(times).to_numpy()), cells.codes)
    instants = pd.to_datetime(times, utc=True).tz_convert(None).to_numpy()
    return take_with_missing(Times(instants, times[0].tzinfo if times else None), cells.codes)


def time_axis(time: pd.Timestamp | pd.Timedelta) -> str:
    return AXES[0 if isinstance(time, pd.Timedelta) else 1 if time.tzinfo is None else 2]

"""Levels as the numbers or times that they stand for, whether they are text or objects."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import pandas as pd

from ..._typing import Mask
from ..cells import AXES, Factorized, Numbers, Times, take_with_missing
from ..converting import as_numbers, as_times, parse_number, parse_time, time_axis
from ..joining import concatenate
from ..texts import Texts
from .formats import form_of
from .numbers import NumberNotation, may_be_number
from .shapes import Shapes
from .spelling import GAPS_AMONG_MEASUREMENTS, keys_of
from .times import TimeNotation

type Notation = NumberNotation | TimeNotation


def notation_for(axis: str) -> Notation:
    """For text among cells on this axis, where nothing was learnt of how it is written."""
    if axis == Numbers.axis:
        return NumberNotation()
    return TimeNotation(("",)) if axis == AXES[0] else TimeNotation(zoned=axis == AXES[2])


def may_be_measurement(shape: str) -> bool:
    return may_be_number(shape) or form_of(shape) is not None


@dataclass(frozen=True)
class Measurements:
    """One cell for each level. A gap marker is a gap, and so is a stray, which is anything else."""

    notation: Notation
    values: Numbers | Times
    strays: Mask

    def in_place_of(self, cells: Factorized, remedy: str = "") -> Numbers | Times:
        """The cells whose levels these are. The first that holds a stray is an error."""
        if self.strays.any():
            row = np.append(self.strays, False)[cells.codes].argmax()
            raise cells.error(cells.codes[row], f"is not {self._expected()}{remedy}")
        values: Any = self.values
        return cast("Numbers | Times", cells.expand(values))

    def _expected(self) -> str:
        notation = self.notation
        if isinstance(notation, NumberNotation):
            return (
                f"a number written like {notation.pattern()}" if notation.from_text else "a number"
            )
        if len(notation.dates) > 1:
            return "a date that is the same day first and month first, as the column's others are"
        if notation.from_text:
            return f"a date or time in the column's format, {notation.pattern()}"
        return f"one of the column's {self.values.axis}; text must be in ISO 8601"


def measure(
    levels: Sequence[Any], notation: Notation, parsed: Numbers | Times | None = None
) -> Measurements:
    """`parsed` is what the notation makes of the levels, if that is known."""
    values = notation.parse(Shapes(levels)) if parsed is None else parsed
    strays = np.zeros(len(levels), dtype=bool)
    rest = np.flatnonzero(values.gaps())
    others: dict[int, Any] = {}
    if isinstance(levels, Texts):
        distinct = levels.take(rest).factorized()
        keys = keys_of(distinct.levels)
        are_strays = [key not in GAPS_AMONG_MEASUREMENTS for key in keys]
        if not any(are_strays):
            return Measurements(notation, values, strays)
        rest = rest[np.array(are_strays)[distinct.codes]]
    for code, key in zip(
        rest.tolist(), keys_of([levels[code] for code in rest.tolist()]), strict=True
    ):
        value = _as_value(levels[code], values)
        if value is not None:
            others[code] = value
        elif key not in GAPS_AMONG_MEASUREMENTS:
            strays[code] = True
    if others:
        found = Factorized(np.arange(len(others)), list(others.values()))
        extra = as_numbers(found) if isinstance(values, Numbers) else as_times(found)
        positions = np.full(len(levels), -1)
        parsed_here = np.flatnonzero(~values.gaps())
        positions[[*parsed_here.tolist(), *others]] = np.arange(len(parsed_here) + len(others))
        joined: Any = concatenate([values.take(parsed_here), extra]) if len(parsed_here) else extra
        values = take_with_missing(joined, positions)
    return Measurements(notation, values, strays)


def _as_value(level: Any, like: Numbers | Times) -> Any:
    """A level that needs no notation, if it is on the axis of `like`."""
    if isinstance(like, Numbers):
        number = None if isinstance(level, str) else parse_number(level)
        return None if isinstance(number, int) and number.bit_length() > 1023 else number
    time = parse_time(level)
    is_time = isinstance(time, (pd.Timestamp, pd.Timedelta))
    return time if is_time and time_axis(time) == like.axis else None

"""Levels as the numbers or times that they stand for, whether they are text or objects."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..._typing import Array, Mask
from ..cells import AXES, CellError, Factorized, Numbers, Times, take_with_missing
from ..converting import as_numbers, as_times, parse_number, parse_time, time_axis
from ..joining import concatenate
from ..texts import Texts
from .durations import DurationNotation, parts_of
from .formats import form_of
from .numbers import NumberNotation, may_be_number
from .shapes import Shapes
from .spelling import GAPS_AMONG_MEASUREMENTS, keys_of
from .times import TimeNotation

type Notation = NumberNotation | TimeNotation | DurationNotation


def notation_for(axis: str) -> Notation:
    """For text among cells on this axis, where nothing was learnt of how it is written."""
    if axis == Numbers.axis:
        return NumberNotation()
    return TimeNotation(("",)) if axis == AXES[0] else TimeNotation(zoned=axis == AXES[2])


def may_be_measurement(shape: str) -> bool:
    return may_be_number(shape) or form_of(shape) is not None or bool(parts_of(shape))


class Odd(NamedTuple):
    """The levels of a column that are not written like the rest."""

    strays: Mask
    # The codes of those that became gaps.
    lost: Array
    # About one of them.
    error: CellError


@dataclass(frozen=True)
class Measurements:
    """One cell for each level. A gap marker is a gap, and so is a stray, which is anything else."""

    notation: Notation
    values: Numbers | Times
    strays: Mask

    def in_place_of(self, cells: Factorized) -> tuple[Numbers | Times, Odd | None]:
        """The cells whose levels these are. A stray is what it seems to mean, or else a gap."""
        values: Any = self.values
        if not self.strays.any():
            return cells.expand(values), None
        strays = np.flatnonzero(self.strays)
        levels = [cells.levels[code] for code in strays.tolist()]
        guesses = self.notation.guess([own if isinstance(own, str) else "" for own in levels])
        guessed = ~guesses.gaps()
        values = _with_cells(values, strays[guessed], guesses.take(np.flatnonzero(guessed)))
        # One that is lost makes the better example.
        shown = min(range(len(levels)), key=lambda at: (guessed[at], str(levels[at])))
        error = cells.error(int(strays[shown]), f"is not {self._expected()}")
        return cells.expand(values), Odd(self.strays, strays[~guessed], error)

    def _expected(self) -> str:
        notation = self.notation
        if isinstance(notation, NumberNotation):
            return (
                f"a number written like {notation.pattern()}" if notation.from_text else "a number"
            )
        if isinstance(notation, DurationNotation):
            return f"a duration written like {notation.pattern()}"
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
        values = _with_cells(values, np.array([*others]), extra)
    return Measurements(notation, values, strays)


def _with_cells(values: Any, gaps: Array, extra: Numbers | Times) -> Any:
    """With `extra` in these of its gaps."""
    if not len(gaps):
        return values
    positions, known = np.full(len(values), -1), np.flatnonzero(~values.gaps())
    positions[np.append(known, gaps)] = np.arange(len(known) + len(gaps))
    joined: Any = concatenate([values.take(known), extra]) if len(known) else extra
    return take_with_missing(joined, positions)


def _as_value(level: Any, like: Numbers | Times) -> Any:
    """A level that needs no notation, if it is on the axis of `like`."""
    if isinstance(like, Numbers):
        number = None if isinstance(level, str) else parse_number(level)
        return None if isinstance(number, int) and number.bit_length() > 1023 else number
    time = parse_time(level)
    is_time = isinstance(time, (pd.Timestamp, pd.Timedelta))
    return time if is_time and time_axis(time) == like.axis else None

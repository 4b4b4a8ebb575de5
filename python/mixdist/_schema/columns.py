"""A fitted column: how cells become the core's numbers, and back."""

from __future__ import annotations

import datetime
import math
from collections.abc import Hashable, MutableMapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import repeat
from typing import Any

import numpy as np
import pandas as pd

from .._table.cells import CellError, Cells, Coded, Numbers, Times, as_objects, time_index
from .._table.converting import ISO_DATE, as_numbers, as_times, parse_number
from .._typing import Array, Floats
from .._utils.messages import brief, listing, warn

# In ranges. Further out, squares and sums could overflow.
_FURTHEST = 1e140
_DAY = 86_400e9


@dataclass
class Column:
    label: Hashable
    position: int
    kind: str
    # Nominal levels in the order of their codes, or ordinal ones in their own.
    levels: list[Any] = field(default_factory=list)
    # A number is held as (value - origin) * shrink, and a time likewise in nanoseconds.
    time_axis: str | None = None
    zone: datetime.tzinfo | None = None
    origin: int = 0
    shrink: float = 1.0
    # What follows is on that scale.
    low: float = 0.0
    high: float = 0.0
    range: float = 1.0
    winsorised: bool = False
    typical: float = math.nan
    knots: Floats = field(default_factory=lambda: np.empty(0))
    expected: float = 0.0
    weight: float = 0.0

    @property
    def ordered(self) -> bool:
        return self.kind in ("numeric", "ordinal")

    @property
    def unit(self) -> float:
        """The range of a constant column: one unit, or one day."""
        return _DAY if self.time_axis else 1.0

    @cached_property
    def _codes(self) -> dict[Any, int]:
        return dict(zip(self.levels, range(len(self.levels))))

    @cached_property
    def _spellings(self) -> dict[str, Any]:
        all_text = set(map(type, self.levels)) == {str}
        text = self.levels if all_text else map(_as_text, self.levels)
        return dict(zip(map(str.casefold, map(str.strip, text)), self.levels))

    def encode(self, cells: Cells, out: Floats, unseen: MutableMapping[Any, int]) -> None:
        """Levels that are new get further codes, which are added to `unseen`."""
        if self.kind != "numeric":
            self.encode_levels(cells, out, unseen)
            return
        out[:] = self.numbers(cells)
        if self.shrink != 1.0:
            with np.errstate(over="ignore"):
                out *= self.shrink
        if self.winsorised:
            np.clip(out, self.low, self.high, out=out)
        self.require_near(out)

    def require_near(self, values: Floats) -> None:
        reach = min(_FURTHEST * self.range, 8e307)
        far = (values > self.high + reach) | (values < self.low - reach)
        if far.any():
            row = int(far.argmax())
            raise CellError(
                row,
                float(values[row]) / self.shrink,
                f"is more than {_FURTHEST:g} times the column's range away from it",
            )

    def numbers(self, cells: Cells) -> Floats:
        """The cells of a numeric column, counted from its origin."""
        if isinstance(cells, Coded):
            cells = as_times(cells) if self.time_axis else as_numbers(cells)
        axis = cells.axis if isinstance(cells, Times) else None
        if axis != self.time_axis and not cells.gaps().all():
            raise ValueError(
                f"it holds {axis or 'plain numbers'}, but {self.time_axis or 'plain numbers'} are "
                "expected"
            )
        values = cells.floats(self.origin)
        infinite = np.isinf(values)
        if infinite.any():
            row = int(infinite.argmax())
            raise CellError(row, float(values[row]), "is not a finite number")
        return values

    def encode_levels(self, cells: Cells, out: Floats, unseen: MutableMapping[Any, int]) -> None:
        coded = cells.coded()
        known = self._codes
        codes: list[float] = list(map(known.get, coded.levels, repeat(-1)))
        if -1 in codes:
            held = set(coded.used().levels) if coded.categorical else None
            for number, level in enumerate(coded.levels):
                if codes[number] == -1 and (held is None or level in held):
                    codes[number] = self._new_code(coded, number, unseen)
        np.take(np.array([*codes, np.nan]), coded.codes, out=out, mode="wrap")

    def _new_code(self, cells: Coded, number: int, unseen: MutableMapping[Any, int]) -> float:
        level = cells.levels[number]
        if self.kind == "asymmetric":
            raise cells.error(number, "is neither presence (True or 1) nor absence (False or 0)")
        if self.kind == "ordinal":
            position = self._interpolate(parse_number(level))
            if position is None:
                raise cells.error(
                    number, f"is not among the ordinal levels {listing(self.levels, 12)}"
                )
            return position
        if level not in unseen:
            if _spelling(level) in self._spellings:
                warn_of_spellings(self.label, self._spellings[_spelling(level)], level)
            unseen[level] = len(self.levels) + len(unseen)
        return unseen[level]

    @cached_property
    def _scale(self) -> tuple[Floats, Floats] | None:
        """Ordinal levels and their positions, ascending, if they are numbers that rise or fall."""
        if not self.levels or not all(type(level) in (int, float) for level in self.levels):
            return None
        values, positions = (
            np.array(self.levels, dtype=float),
            np.arange(len(self.levels), dtype=float),
        )
        rising = values[1:] > values[:-1]
        if rising.all():
            return values, positions
        return None if rising.any() else (values[::-1].copy(), positions[::-1].copy())

    def _interpolate(self, value: float | None) -> float | None:
        if value is None or self._scale is None or not abs(value) < 1e100:
            return None
        values, positions = self._scale
        # Past the ends, it goes on at the mean step.
        beyond = value - min(max(value, float(values[0])), float(values[-1]))
        slope = (
            float(positions[-1] - positions[0]) / (float(values[-1]) - float(values[0]))
            if len(values) > 1
            else 1.0
        )
        position = float(np.interp(value, values, positions)) + beyond * slope
        return position if abs(position) < _FURTHEST else None

    def decode(self, values: Floats) -> pd.Series[Any]:
        """In the user's units, or as level names: for an ordinal, the nearest."""
        gaps = np.isnan(values)
        if self.kind != "numeric":
            codes = np.where(gaps, -1, np.clip(np.rint(values), 0, len(self.levels) - 1)).astype(
                int
            )
            return pd.Series(
                as_objects([self.levels[code] if code >= 0 else np.nan for code in codes.tolist()]),
                dtype=object,
            ).infer_objects()
        if self.time_axis is None:
            return pd.Series(values / self.shrink + float(self.origin))
        nanoseconds = [round(value) + self.origin for value in np.where(gaps, 0, values).tolist()]
        unit, tick = ("ns", 1) if max(map(abs, nanoseconds), default=0) < 2**63 else ("us", 1000)
        kind = "m" if self.time_axis == "durations" else "M"
        times: Array = np.array([value // tick for value in nanoseconds], dtype=np.int64).view(
            f"{kind}8[{unit}]"
        )
        times[gaps] = "NaT"
        return pd.Series(time_index(times, self.zone))


def _as_text(level: Any) -> str:
    if not isinstance(level, float):
        return str(level)
    # 0.1 as float32 is another number than 0.1, and reads alike only at that precision.
    return str(int(level) if level.is_integer() else np.float32(level))


def _spelling(level: Any) -> str:
    return _as_text(level).strip().casefold()


def warn_of_spellings(label: Hashable, first: Any, second: Any) -> None:
    warn(
        f"column {label!r} has both {brief(first)} and {brief(second)}, which differ only in case, "
        "surrounding space or type, and count as different levels"
    )


def check_spellings(column: Column) -> None:
    if len(column._spellings) < len(column.levels):
        first = next(
            level for level in column.levels if column._spellings[_spelling(level)] is not level
        )
        warn_of_spellings(column.label, first, column._spellings[_spelling(first)])


def holds_times(cells: Numbers | Coded) -> bool:
    """Whether levels that are declared numeric are meant as times."""
    return isinstance(cells, Coded) and any(
        isinstance(level, (pd.Timestamp, pd.Timedelta))
        or (isinstance(level, str) and ISO_DATE.fullmatch(level))
        for level in cells.levels[:2]
    )

"""Columns whose cells are held as positions in a list of levels."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from itertools import repeat
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from ..._table.cells import Cells, Coded, as_objects
from ..._table.converting import parse_number
from ..._typing import Floats
from ..._utils import arguments
from ..._utils.messages import brief, listing, warn
from .base import FURTHEST, Column, NewLevels, threshold_endings
from .numeric import as_decimals, as_times_like


@dataclass
class LevelColumn(Column):
    ordered = False
    saved: ClassVar[dict[str, Any]] = {**Column.saved, "levels": list}

    # In the order of their codes.
    levels: list[Any] = field(default_factory=list)

    def _levels_of(self, cells: Coded) -> list[Any]:
        raise NotImplementedError

    def _new_code(self, cells: Coded, number: int, unseen: NewLevels) -> float:
        """For the level at `number`, which is none of the column's."""
        raise NotImplementedError

    def fit(self, cells: Coded, out: Floats) -> None:
        """Finds the levels, unless they were stated, and encodes the cells into `out`."""
        self.levels = self.levels or self._levels_of(cells)
        self.encode(cells, out, NewLevels())

    @cached_property
    def _codes(self) -> dict[Any, int]:
        return dict(zip(self.levels, range(len(self.levels))))

    def encode(self, cells: Cells, out: Floats, unseen: NewLevels) -> None:
        coded = cells.coded()
        codes: list[float] = list(map(self._codes.get, coded.levels, repeat(-1)))
        if -1 in codes:
            held = set(coded.used().levels) if coded.categorical else None
            for number, level in enumerate(coded.levels):
                if codes[number] == -1 and (held is None or level in held):
                    codes[number] = self._new_code(coded, number, unseen)
        np.take(np.array([*codes, np.nan]), coded.codes, out=out, mode="wrap")

    def decode(self, values: Floats) -> pd.Series[Any]:
        codes = np.where(np.isnan(values), -1, np.clip(np.rint(values), 0, len(self.levels) - 1))
        names = [self.levels[code] if code >= 0 else np.nan for code in codes.astype(int).tolist()]
        return pd.Series(as_objects(names), dtype=object).infer_objects()

    def encode_difference(self, name: str, amount: Any) -> float:
        if arguments.number(name, amount, most=math.inf):
            raise ValueError(
                f"{name} is about levels with no order, which are equal or not, so it must be 0, "
                f"got {name}={brief(amount)}"
            )
        return 0.0

    def feature_endings(self, thresholds: Sequence[float]) -> list[str]:
        return [*(f"={level}" for level in self.levels), " unseen"]

    def written_like(self, values: pd.Series[Any], example: Any, dtype: Any) -> pd.Series[Any]:
        if isinstance(example, str):
            is_text = self.ordered or isinstance(dtype, pd.StringDtype)
            return values.map(lambda value: _short(value, 15)) if is_text else values
        if values.dtype.kind in "mM":
            times: pd.Series[Any] = as_times_like(values, example)
            return times
        if isinstance(example, Decimal) and values.dtype.kind == "f":
            return as_decimals(values, example, dtype)
        return values

    def fit_in(self, written: pd.Series[Any], dtype: Any) -> bool:
        try:
            return bool(written.astype(dtype).tolist() == written.tolist())
        except (ValueError, TypeError, KeyError, OverflowError):
            return False

    def is_sound(self) -> bool:
        hash(tuple(self.levels))
        return super().is_sound()


def _short(value: Any, digits: int) -> str:
    return f"{value:.{digits}g}" if isinstance(value, float) else str(value)


@dataclass
class NominalColumn(LevelColumn):
    kind = "nominal"

    def _levels_of(self, cells: Coded) -> list[Any]:
        return _sorted((cells.used() if cells.categorical else cells).levels)

    def fit(self, cells: Coded, out: Floats) -> None:
        super().fit(cells, out)
        if len(self._by_look) < len(self.levels):
            first = next(level for level in self.levels if self._by_look[_look(level)] is not level)
            self._warn_of_look_alike(first, self._by_look[_look(first)])

    @cached_property
    def _by_look(self) -> dict[str, Any]:
        all_text = set(map(type, self.levels)) == {str}
        text = self.levels if all_text else map(_look, self.levels)
        return dict(zip(map(str.casefold, map(str.strip, text)), self.levels))

    def _new_code(self, cells: Coded, number: int, unseen: NewLevels) -> float:
        level = cells.levels[number]
        found = unseen.find(level)
        if found is None and _look(level) in self._by_look:
            self._warn_of_look_alike(self._by_look[_look(level)], level)
        return len(self.levels) + (unseen.add(level, level) if found is None else found)

    def _warn_of_look_alike(self, first: Any, second: Any) -> None:
        warn(
            f"column {self.label!r} has both {brief(first)} and {brief(second)}, which differ only "
            "in case, surrounding space or type, and count as different levels"
        )


def _sorted(levels: Iterable[Any]) -> list[Any]:
    """An order that depends on the levels alone, so that codes are the same in any container."""
    distinct = dict.fromkeys(levels)
    try:
        return sorted(distinct)
    except TypeError:
        return sorted(distinct, key=lambda level: (type(level).__name__, repr(level)))


def _look(level: Any) -> str:
    if isinstance(level, float):
        # 0.1 as float32 is another number than 0.1, and reads alike only at that precision.
        level = int(level) if level.is_integer() else np.float32(level)
    return str(level).strip().casefold()


@dataclass
class AsymmetricColumn(LevelColumn):
    kind = "asymmetric"

    def _levels_of(self, cells: Coded) -> list[Any]:
        return [False, True]

    def _new_code(self, cells: Coded, number: int, unseen: NewLevels) -> float:
        raise cells.error(number, "is neither presence (True or 1) nor absence (False or 0)")


@dataclass
class OrdinalColumn(LevelColumn):
    kind = "ordinal"
    ordered = True

    def _levels_of(self, cells: Coded) -> list[Any]:
        if cells.ordered:
            return cells.levels
        levels = cells.used().levels
        numbers = [parse_number(level) if isinstance(level, str) else level for level in levels]
        if None in numbers or any(isinstance(level, bytes) for level in levels):
            raise ValueError(
                "it is declared ordinal, but its text has no order of its own. State one, lowest "
                f"first, with ordinal={{{self.label!r}: [...]}} or an ordered Categorical. Its "
                f"levels are {listing(levels, 12)}"
            )
        for code, level in enumerate(cells.levels):
            if isinstance(level, float) and math.isinf(level):
                raise cells.error(code, "is not a finite number")
        try:
            return sorted(set(numbers))
        except TypeError:
            raise ValueError(
                f"it is declared ordinal, but its levels {listing(levels)} have no common order"
            ) from None

    def _new_code(self, cells: Coded, number: int, unseen: NewLevels) -> float:
        position = self._interpolate(parse_number(cells.levels[number]))
        if position is None:
            raise cells.error(number, f"is not among the ordinal levels {listing(self.levels, 12)}")
        return position

    @cached_property
    def _scale(self) -> tuple[Floats, Floats] | None:
        """The levels and their positions, ascending, if they are numbers that rise or fall."""
        if not self.levels or not all(type(level) in (int, float) for level in self.levels):
            return None
        values = np.array(self.levels, dtype=float)
        positions = np.arange(len(values), dtype=float)
        rising = values[1:] > values[:-1]
        if rising.all():
            return values, positions
        return None if rising.any() else (values[::-1].copy(), positions[::-1].copy())

    def _interpolate(self, value: float | None) -> float | None:
        if value is None or self._scale is None or not abs(value) < 1e100:
            return None
        values, positions = self._scale
        first, last = float(values[0]), float(values[-1])
        # Past the ends, it goes on at the mean step.
        slope = float(positions[-1] - positions[0]) / (last - first) if last > first else 1.0
        beyond = value - min(max(value, first), last)
        position = float(np.interp(value, values, positions)) + beyond * slope
        return position if abs(position) < FURTHEST else None

    def encode_difference(self, name: str, amount: Any) -> float:
        """In steps from one level to the next."""
        return arguments.number(name, amount, most=math.inf)

    def feature_endings(self, thresholds: Sequence[float]) -> list[str]:
        levels = self.decode(np.array(thresholds)).tolist()
        names = [_short(level, 12) for level in levels]
        return threshold_endings(names if len(set(names)) == len(names) else levels)

    def is_sound(self) -> bool:
        return super().is_sound() and abs(self.high - self.low) < 2**31

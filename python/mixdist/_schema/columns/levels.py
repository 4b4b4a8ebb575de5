"""Columns whose cells are held as positions in a list of levels."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property
from itertools import filterfalse, islice, repeat
from typing import Any, ClassVar, get_args

import numpy as np
import pandas as pd

from ..._table.cells import Cells, Factorized, Listed, as_objects
from ..._table.converting import parse_number
from ..._table.text.lists import is_bracketed
from ..._table.text.numbers import NumberNotation
from ..._table.text.scales import is_non_answer
from ..._table.text.shapes import Shapes
from ..._table.text.spelling import GAPS, GAPS_AMONG_MEASUREMENTS, Spelling, keys_of, untidiness
from ..._typing import Floats
from ..._utils import arguments
from ..._utils.messages import brief, listing, warn
from .base import FURTHEST, Column, NewLevels, threshold_endings
from .numeric import as_decimals, as_times_like


@dataclass
class LevelColumn(Column):
    ordered = False
    saved: ClassVar[dict[str, Any]] = {**Column.saved, "levels": list, "spelling": str}

    # In the order of their codes.
    levels: list[Any] = field(default_factory=list)
    spelling: Spelling = "verbatim"

    def _levels_of(self, cells: Factorized, counts: Floats | None) -> list[Any]:
        """Each in its commonest spelling."""
        levels = (cells.used() if cells.categorical else cells).levels
        if self.spelling != "folded" or not any(isinstance(level, str) for level in levels):
            return _sorted(levels)
        keys = keys_of(levels)
        distinct = set(keys)
        if len(distinct) == len(levels) and GAPS.isdisjoint(distinct):
            return _sorted(levels)
        meant = [number for number, key in enumerate(keys) if key not in GAPS]
        answers = filterfalse(is_non_answer, distinct - GAPS)
        if len([*islice(answers, 2)]) == 1:
            # Case is then all that tells the levels apart, as in AA, Aa and aa.
            cased = keys_of(levels, "cased")
            if len({cased[number] for number in meant if not is_non_answer(keys[number])}) > 1:
                self.spelling, keys = "cased", cased
        rows = cells.rows_by_level(counts).tolist()
        meant.sort(key=lambda number: (-rows[number], untidiness(levels[number])), reverse=True)
        return _sorted({keys[number]: levels[number] for number in meant}.values())

    def _new_code(self, cells: Factorized, number: int, key: Hashable, unseen: NewLevels) -> float:
        """For the level at `number`, which is none of the column's."""
        raise NotImplementedError

    def fit(self, cells: Factorized, counts: Floats | None, out: Floats) -> None:
        """Finds the levels, unless they were stated, and encodes the cells into `out`."""
        if self.levels:
            self.spelling = _loosest_that_keeps(self.levels, self.spelling)
        else:
            self.levels = self._levels_of(cells, counts)
        if self.spelling != "verbatim" and self.levels and self.notation is None:
            are_numbers = all(isinstance(level, (int, float, Decimal)) for level in self.levels)
            self.notation = NumberNotation() if are_numbers else None
        self.encode(cells, out, NewLevels())

    @property
    def gap_markers(self) -> frozenset[str]:
        if self.spelling == "verbatim":
            return frozenset()
        return GAPS if self.notation is None else GAPS_AMONG_MEASUREMENTS

    @cached_property
    def _codes(self) -> dict[Any, int]:
        return dict(zip(self.levels, range(len(self.levels)), strict=True))

    @cached_property
    def _codes_by_key(self) -> dict[Hashable, int]:
        return dict(zip(keys_of(self.levels, self.spelling), range(len(self.levels)), strict=True))

    def encode(self, cells: Cells, out: Floats, unseen: NewLevels) -> None:
        coded = cells.factorized()
        if isinstance(coded, Listed) and not any(is_bracketed(str(own)) for own in self.levels):
            raise coded.error(0, "is a list, not a single value as in the fitted column")
        codes: list[float] = list(map(self._codes.get, coded.levels, repeat(-1)))
        if -1 in codes:
            held = coded.rows_by_level() if coded.categorical else np.ones(len(codes))
            unknown = [number for number, code in enumerate(codes) if code == -1 and held[number]]
            for number, code in zip(
                unknown, self._codes_of_unknown(coded, unknown, unseen), strict=True
            ):
                codes[number] = code
        np.take(np.array([*codes, np.nan]), coded.codes, out=out, mode="wrap")

    def _codes_of_unknown(
        self, cells: Factorized, numbers: list[int], unseen: NewLevels
    ) -> Iterator[float]:
        """They may be other spellings of the column's levels, gap markers, or new."""
        given = [cells.levels[number] for number in numbers]
        meant, markers = self._meant(given), self.gap_markers
        levels = list(cells.levels)
        cells = replace(cells, levels=levels)
        for number, level, key, folded in zip(
            numbers, meant, keys_of(meant, self.spelling), keys_of(given), strict=True
        ):
            levels[number] = level
            code: float | None = self._codes.get(level, self._codes_by_key.get(key))
            if code is None:
                code = math.nan if folded in markers else self._new_code(cells, number, key, unseen)
            yield code

    def _meant(self, levels: list[Any]) -> list[Any]:
        """With text as the numbers or times that it stands for, if the column's levels are such."""
        if self.spelling == "verbatim":
            return [float(level) if isinstance(level, Decimal) else level for level in levels]
        if self.notation is None or not any(isinstance(level, str) for level in levels):
            return levels
        found = self.notation.parse(Shapes(levels)).factorized()
        codes = found.codes.tolist()
        return [
            found.levels[code] if code >= 0 else level
            for level, code in zip(levels, codes, strict=True)
        ]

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
            if self.notation is not None and values.dtype.kind in "iufmM":
                return self.notation.write(values)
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
        except ValueError, TypeError, KeyError, OverflowError:
            return False

    def is_sound(self) -> bool:
        hash(tuple(self.levels))
        return super().is_sound() and self.spelling in get_args(Spelling.__value__)


def _short(value: Any, digits: int) -> str:
    return f"{value:.{digits}g}" if isinstance(value, float) else str(value)


def _loosest_that_keeps(levels: list[Any], spelling: Spelling) -> Spelling:
    """Stated levels stay apart."""
    if spelling != "folded":
        return spelling
    choices: tuple[Spelling, ...] = ("folded", "cased", "exact")
    return next(own for own in choices if len(set(keys_of(levels, own))) == len(levels))


@dataclass
class NominalColumn(LevelColumn):
    kind = "nominal"

    @cached_property
    def _by_look(self) -> dict[str, Any]:
        return dict(zip(map(_look, self.levels), self.levels, strict=True))

    def _new_code(self, cells: Factorized, number: int, key: Hashable, unseen: NewLevels) -> float:
        level, found = cells.levels[number], unseen.find(key)
        # Folded text has no look-alikes left.
        is_folded = self.spelling == "folded" and isinstance(level, str)
        if found is None and not is_folded and _look(level) in self._by_look:
            warn(
                f"column {self.label!r} has both {brief(self._by_look[_look(level)])} and "
                f"{brief(level)}, which differ only in case, surrounding space or type, and count "
                "as different levels"
            )
        return len(self.levels) + (unseen.add(key, level) if found is None else found)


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

    def _levels_of(self, cells: Factorized, counts: Floats | None) -> list[Any]:
        return [False, True]

    def _new_code(self, cells: Factorized, number: int, key: Hashable, unseen: NewLevels) -> float:
        raise cells.error(number, "is neither presence (True or 1) nor absence (False or 0)")


@dataclass
class OrdinalColumn(LevelColumn):
    kind = "ordinal"
    ordered = True

    def _levels_of(self, cells: Factorized, counts: Floats | None) -> list[Any]:
        if cells.ordered:
            return list(cells.levels)
        levels = cells.used().levels
        if any(isinstance(level, (str, bytes)) for level in levels):
            raise ValueError(
                "it is declared ordinal, but its text has no order of its own. State one, lowest "
                f"first, with ordinal={{{self.label!r}: [...]}} or an ordered Categorical. Its "
                f"levels are {listing(levels, 12)}"
            )
        for code, level in enumerate(cells.levels):
            if isinstance(level, float) and math.isinf(level):
                raise cells.error(code, "is not a finite number")
        try:
            return sorted(set(levels))
        except TypeError:
            raise ValueError(
                f"it is declared ordinal, but its levels {listing(levels)} have no common order"
            ) from None

    def _new_code(self, cells: Factorized, number: int, key: Hashable, unseen: NewLevels) -> float:
        if self.spelling != "verbatim" and is_non_answer(*keys_of([cells.levels[number]])):
            return math.nan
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

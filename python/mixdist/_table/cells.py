"""The three forms in which a column's cells are held, whatever container they came from."""

from __future__ import annotations

import datetime
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from .._typing import Array, Floats, Mask

_NANOSECONDS_PER_TICK = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}

# Integers within this span are numbered by subtraction, with no hashing.
_NARROW = 256
# Times compare only on the same one.
AXES = ("durations", "dates without a time zone", "dates with a time zone")


class CellError(ValueError):
    """A cell that cannot be used. Whoever knows the column and the row labels rewords it."""

    def __init__(self, row: int, value: object, problem: str) -> None:
        super().__init__(row, value, problem)
        self.row, self.value, self.problem = row, value, problem


def _offsets(high: Array, low: Array, base: int, origin: int) -> Floats:
    """`high * base + low - origin`, subtracted in integers so that near values stay apart."""
    origin_high, origin_low = divmod(origin, base)
    result: Floats = (high - origin_high).astype(np.float64) * base + (low - origin_low)
    return result


@dataclass(frozen=True)
class Numbers:
    """Floats with NaN for a gap, or 64-bit integers with a mask of gaps."""

    axis: ClassVar[str] = "plain numbers"

    values: Array
    masked: Mask | None = None

    def __len__(self) -> int:
        return len(self.values)

    @property
    def whole(self) -> bool:
        return self.values.dtype.kind != "f"

    def gaps(self) -> Mask:
        if self.masked is not None:
            return self.masked
        result: Mask = np.zeros(len(self), dtype=bool) if self.whole else np.isnan(self.values)
        return result

    def observed(self) -> Array:
        return self.values if self.whole and self.masked is None else self.values[~self.gaps()]

    def take(self, rows: Array) -> Numbers:
        return Numbers(self.values[rows], None if self.masked is None else self.masked[rows])

    @cached_property
    def start(self) -> list[float]:
        """The first few values, for a quick look that spares most columns a pass."""
        head = self.values[:32] if self.masked is None else self.values[:32][~self.masked[:32]]
        return head.tolist() if self.whole else [value for value in head.tolist() if value == value]

    @property
    def start_distinct(self) -> int:
        return len(set(self.start))

    def start_whole(self) -> bool:
        return self.whole or all(map(float.is_integer, self.start))

    def are_whole(self) -> bool:
        if self.whole or not self.start_whole():
            return self.whole
        observed = self.observed()
        return bool(np.isfinite(observed).all() and (observed == np.trunc(observed)).all())

    @cached_property
    def ends(self) -> tuple[float, float]:
        """The least and the greatest value, or zeros if there is none."""
        observed = self.observed()
        return (observed.min().item(), observed.max().item()) if len(observed) else (0, 0)

    def origin(self) -> int:
        """A value to count from where floats could not tell the integers apart."""
        low, high = self.ends if self.whole else (0, 0)
        return int(low) if max(-low, high) > 2**53 else 0

    def floats(self, origin: int = 0) -> Floats:
        if self.whole and origin:
            high, low = (
                part.astype(np.int64)
                for part in np.divmod(self.values, self.values.dtype.type(2**32))
            )
            result = _offsets(high, low, 2**32, origin)
        elif self.whole or origin:
            result = self.values - np.float64(origin)
        else:
            return self.values
        if self.masked is not None:
            result[self.masked] = np.nan
        return result

    def factorized(self) -> Factorized:
        low, high = self.ends if self.whole else (0, _NARROW)
        if high - low >= _NARROW:
            return _coded(self.values, self.gaps(), lambda distinct: distinct.tolist())
        codes = (self.values - self.values.dtype.type(low)).view(np.int64)
        if self.masked is not None:
            codes[self.masked] = -1
        cells = Factorized(codes, list(range(int(low), int(high) + 1)))
        return cells if high - low < 2 and self.masked is None and len(self) else cells.used()


@dataclass(frozen=True)
class Times:
    """Instants in UTC or without a zone, or durations, in seconds or a finer unit."""

    values: Array
    zone: datetime.tzinfo | None = None

    def __len__(self) -> int:
        return len(self.values)

    @property
    def axis(self) -> str:
        return AXES[0 if self.values.dtype.kind == "m" else 1 if self.zone is None else 2]

    @property
    def _tick(self) -> int:
        return _NANOSECONDS_PER_TICK[np.datetime_data(self.values.dtype)[0]]

    def gaps(self) -> Mask:
        result: Mask = np.isnat(self.values)
        return result

    def take(self, rows: Array) -> Times:
        return Times(self.values[rows], self.zone)

    def origin(self) -> int:
        ticks = self.values.view(np.int64)[~self.gaps()]
        return int(ticks.min()) * self._tick if len(ticks) else 0

    def floats(self, origin: int = 0) -> Floats:
        """Nanoseconds from `origin`, with the same bits whatever the unit."""
        gaps, per_second = self.gaps(), 10**9 // self._tick
        ticks = np.where(gaps, 0, self.values.view(np.int64))
        # Several times as fast as divmod.
        seconds = ticks // per_second
        ticks -= seconds * per_second
        ticks *= self._tick
        result = _offsets(seconds, ticks, 10**9, origin)
        result[gaps] = np.nan
        return result

    def factorized(self) -> Factorized:
        def boxed(ticks: Array) -> list[Any]:
            return list(time_index(ticks.view(self.values.dtype), self.zone))

        return _coded(self.values.view(np.int64), self.gaps(), boxed)


def time_index(values: Array, zone: datetime.tzinfo | None) -> pd.Index[Any]:
    if values.dtype.kind == "m":
        return pd.TimedeltaIndex(values)
    index = pd.DatetimeIndex(values)
    return index if zone is None else index.tz_localize("UTC").tz_convert(zone)


@dataclass(frozen=True)
class Factorized:
    """Positions in a list of levels, with -1 for a gap."""

    codes: Array
    levels: Sequence[Any]
    # The container calls the column categorical, or gives its levels an order.
    categorical: bool = False
    ordered: bool = False

    def __len__(self) -> int:
        return len(self.codes)

    def gaps(self) -> Mask:
        return self.codes < 0

    def take(self, rows: Array) -> Factorized:
        taken = replace(self, codes=self.codes[rows])
        return taken if self.categorical else taken.used()

    def factorized(self) -> Factorized:
        return self

    def used(self) -> Factorized:
        """Without the levels that no cell holds."""
        present = np.zeros(len(self.levels) + 1, dtype=bool)
        present[self.codes] = True
        return self.keeping(present[:-1])

    def keeping(self, kept: Mask) -> Factorized:
        """With the cells of the other levels as gaps."""
        if kept.all():
            return self
        renumbered = np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1)
        levels = list(compress(self.levels, kept.tolist()))
        return Factorized(renumbered[self.codes], levels, self.categorical, self.ordered)

    def rows_by_level(self, counts: Floats | None = None) -> Floats:
        """`counts` says how many rows each cell stands for, if not one."""
        shifted = np.add(self.codes, 1, dtype=np.intp)
        return np.bincount(shifted, counts, len(self.levels) + 1)[1:].astype(np.float64)

    def objects(self) -> Sequence[Any]:
        """The levels that are not text."""
        return [level for level in self.levels if not isinstance(level, str)]

    def expand[Form: (Numbers, Times)](self, by_level: Form) -> Form:
        """One value for each cell, from one for each level."""
        return take_with_missing(by_level, self.codes)

    def error(self, code: int, problem: str) -> CellError:
        """About the first cell that holds a level."""
        return CellError(int(np.argmax(self.codes == code)), self.levels[code], problem)


class Listed(Factorized):
    """Cells that were lists, with each as text in brackets."""


type Cells = Numbers | Times | Factorized


def _coded(values: Array, gaps: Mask, boxed: Any) -> Factorized:
    if not gaps.any():
        codes, distinct = pd.factorize(values)
        return Factorized(codes, boxed(distinct))
    codes = np.full(len(values), -1)
    codes[~gaps], distinct = pd.factorize(values[~gaps])
    return Factorized(codes, boxed(distinct))


def as_objects(values: Sequence[Any]) -> Array:
    """A flat array, even if the values are sequences themselves."""
    return np.fromiter(values, dtype=object, count=len(values))


def take_with_missing[Form: (Numbers, Times, Factorized)](cells: Form, positions: Array) -> Form:
    """The cells at `positions`, with a gap for -1."""
    if isinstance(cells, Factorized):
        return replace(cells, codes=np.append(cells.codes, -1)[positions])
    if isinstance(cells, Numbers) and cells.whole:
        complete = cells.masked is None and positions.min(initial=0) >= 0
        gaps = None if complete else np.append(cells.gaps(), True)[positions]
        return with_gaps(np.append(cells.values, np.zeros(1, cells.values.dtype))[positions], gaps)
    gap = np.array(["nan" if isinstance(cells, Numbers) else "NaT"], dtype=cells.values.dtype)
    return replace(cells, values=np.append(cells.values, gap)[positions])


def with_gaps(whole: Array, gaps: Array | None = None) -> Numbers:
    """Integers of any width."""
    unsigned = whole.dtype.kind == "u" and whole.itemsize == 8
    values = whole.astype(np.uint64 if unsigned else np.int64, copy=False)
    return Numbers(values, gaps if gaps is not None and gaps.any() else None)

"""Columns of numbers and of times."""

from __future__ import annotations

import datetime
import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from numbers import Real
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from ..._table.cells import (
    AXES,
    CellError,
    Cells,
    Factorized,
    Numbers,
    Times,
    as_objects,
    time_index,
)
from ..._table.converting import as_numbers, as_times
from ..._table.reading import read
from ..._table.text.measurements import measure, notation_for
from ..._table.text.numbers import NumberNotation
from ..._table.text.spelling import GAPS_AMONG_MEASUREMENTS
from ..._typing import Array, Floats
from ..._utils import arguments
from ..._utils.messages import brief, warn
from .base import FURTHEST, Column, NewLevels, threshold_endings

_MOST_SLIPS = 10


@dataclass
class NumericColumn(Column):
    """A value is held as (value - origin) * shrink, a time in nanoseconds."""

    kind = "numeric"
    ordered = True
    saved: ClassVar[dict[str, Any]] = {
        **Column.saved,
        "origin": int,
        "shrink": float,
        "knots": np.ndarray,
    }

    origin: int = 0
    shrink: float = 1.0
    knots: Floats = field(default_factory=lambda: np.empty(0))

    @property
    def axis(self) -> str:
        raise NotImplementedError

    @property
    def gap_markers(self) -> frozenset[str]:
        return frozenset() if self.notation is None else GAPS_AMONG_MEASUREMENTS

    def _parsed(self, cells: Factorized) -> Numbers | Times:
        if self.notation is None:
            return as_numbers(cells) if self.axis == Numbers.axis else as_times(cells)
        cells = cells.used() if cells.categorical else cells
        values, odd = measure(cells.levels, self.notation).in_place_of(cells)
        if odd is not None and len(odd.lost):
            lost = cells.rows_by_level()[odd.lost].sum()
            # Mostly odd cells are no slips: the column is another, or is written another way.
            is_other = len(odd.lost) > _MOST_SLIPS or not self.notation.from_text
            if is_other and lost > np.count_nonzero(~values.gaps()):
                raise odd.error
            warn(
                f"column {self.label!r}: {brief(odd.error.value)} {odd.error.problem}; "
                f"{lost:,.0f} such cell(s) count as gaps"
            )
        return values

    def _as_text(self, values: pd.Series[Any]) -> pd.Series[Any]:
        return (self.notation or notation_for(self.axis)).write(values)

    def fit(self, cells: Numbers | Times, span: tuple[Any, Any] | None, out: Floats) -> None:
        """Finds the scale, and encodes the cells into `out`."""
        self.origin = cells.origin()
        out[:] = self.offsets(cells)
        ends = out if span is None else self._span(span)
        low, high = float(np.fmin.reduce(ends)), float(np.fmax.reduce(ends))
        # A power of two is exact, and keeps the range and its inverse within the floats.
        if high - low > 1e150 or 0 < high - low < 1e-150:
            self.shrink = 2.0 ** (-600 if high - low > 1 else 600)
            self._shrink(out)
        if not math.isnan(low):
            self.low, self.high = low * self.shrink, high * self.shrink
        if span is not None:
            self.range = self.high - self.low
            self._require_near(out)

    def _span(self, span: tuple[Any, Any]) -> Floats:
        try:
            ends = self.offsets(read(as_objects(span)))
        except ValueError:
            ends = np.full(2, np.nan)
        if not ends[0] < ends[1]:
            raise ValueError(
                "ranges needs two finite values of the column's type, low before high, got "
                f"{brief(span)}"
            )
        return ends

    def take_summary(self, summary: dict[str, Any]) -> None:
        super().take_summary(summary)
        self.knots = summary["knots"]

    def offsets(self, cells: Cells) -> Floats:
        """The cells, counted from the origin."""
        if isinstance(cells, Factorized):
            cells = self._parsed(cells)
        if cells.axis != self.axis and not cells.gaps().all():
            raise ValueError(f"it holds {cells.axis}, but {self.axis} are expected")
        values = cells.floats(self.origin)
        infinite = np.isinf(values)
        if infinite.any():
            row = int(infinite.argmax())
            raise CellError(row, float(values[row]), "is not a finite number")
        return values

    def encode(self, cells: Cells, out: Floats, unseen: NewLevels) -> None:
        out[:] = self.offsets(cells)
        if self.shrink != 1.0:
            self._shrink(out)
        if self.winsorised:
            np.clip(out, self.low, self.high, out=out)
        self._require_near(out)

    def _shrink(self, values: Floats) -> None:
        with np.errstate(over="ignore"):
            values *= self.shrink

    def _require_near(self, values: Floats) -> None:
        reach = min(FURTHEST * self.range, 8e307)
        far = (values > self.high + reach) | (values < self.low - reach)
        if far.any():
            row = int(far.argmax())
            raise CellError(
                row,
                float(values[row]) / self.shrink,
                f"is more than {FURTHEST:g} times the column's range away from it",
            )

    def is_sound(self) -> bool:
        knots = self.knots.ndim == 1 and self.knots.dtype == np.float64
        own_sort = not self.notation or isinstance(self.notation, NumberNotation) == (
            self.axis == Numbers.axis
        )
        return (
            super().is_sound()
            and knots
            and own_sort
            and abs(self.origin) < 2**94
            and self.shrink > 0
        )


@dataclass
class NumberColumn(NumericColumn):
    @property
    def axis(self) -> str:
        return Numbers.axis

    def decode(self, values: Floats) -> pd.Series[Any]:
        # A mean of the greatest floats may be rounded up past them.
        most = sys.float_info.max * min(self.shrink, 1)
        return pd.Series(np.clip(values, -most, most) / self.shrink + float(self.origin))

    def encode_difference(self, name: str, amount: Any) -> float:
        return arguments.number(name, amount, most=math.inf) * self.shrink

    def feature_endings(self, thresholds: Sequence[float]) -> list[str]:
        # Decimals, as floats cannot tell the steps from a far origin apart.
        exact = [Decimal(value / self.shrink) + self.origin for value in thresholds]
        for digits in range(12, 29):
            names = [f"{value if digits > 12 else float(value):.{digits}g}" for value in exact]
            if len(set(names)) == len(names):
                break
        return threshold_endings(names)

    def written_like(self, values: pd.Series[Any], example: Any, dtype: Any) -> pd.Series[Any]:
        if isinstance(example, Decimal):
            return as_decimals(values, example, dtype)
        if isinstance(example, str):
            return self._as_text(values)
        return values.map(round) if dtype.kind in "iu" or type(example) is int else values

    def fit_in(self, written: pd.Series[Any], dtype: Any) -> bool:
        return bool(written.dtype.kind != "O" or dtype.kind != "f")


def as_decimals(values: pd.Series[Any], example: Decimal, dtype: Any) -> pd.Series[Any]:
    exact = values.map(lambda value: Decimal(str(value)))
    return exact if dtype == np.dtype(object) else exact.map(lambda value: value.quantize(example))


@dataclass
class TimeColumn(NumericColumn):
    unit = 86_400e9
    saved: ClassVar[dict[str, Any]] = {
        **NumericColumn.saved,
        "time_axis": str,
        "zone": (datetime.tzinfo, type(None)),
    }

    time_axis: str = AXES[0]
    zone: datetime.tzinfo | None = None

    @property
    def axis(self) -> str:
        return self.time_axis

    def decode(self, values: Floats) -> pd.Series[Any]:
        gaps = np.isnan(values)
        nanoseconds = [round(value) + self.origin for value in np.where(gaps, 0, values).tolist()]
        unit, tick = ("ns", 1) if max(map(abs, nanoseconds), default=0) < 2**63 else ("us", 1000)
        ticks = np.array([value // tick for value in nanoseconds], dtype=np.int64)
        times: Array = ticks.view(f"{'m' if self.time_axis == 'durations' else 'M'}8[{unit}]")
        times[gaps] = "NaT"
        return pd.Series(time_index(times, self.zone))

    def encode_difference(self, name: str, amount: Any) -> float:
        if isinstance(amount, (datetime.timedelta, np.timedelta64)):
            if pd.Timedelta(amount) >= pd.Timedelta(0):
                return float(Times(np.array([pd.Timedelta(amount).asm8])).floats()[0])
        elif isinstance(amount, Real) and float(amount) in (0, math.inf):
            return float(amount)
        raise ValueError(
            f"{name} is about times, so it must be 0 or a duration such as pd.Timedelta(days=7), "
            f"got {name}={brief(amount)}"
        )

    def feature_endings(self, thresholds: Sequence[float]) -> list[str]:
        return threshold_endings(self.decode(np.array(thresholds)).tolist())

    def written_like(self, values: pd.Series[Any], example: Any, dtype: Any) -> pd.Series[Any]:
        return self._as_text(values) if isinstance(example, str) else as_times_like(values, example)

    def fit_in(self, written: pd.Series[Any], dtype: Any) -> bool:
        # A column of nothing but gaps is one of floats.
        return bool(dtype.kind != "f")

    def is_sound(self) -> bool:
        return super().is_sound() and self.time_axis in AXES


def as_times_like(values: Any, example: Any) -> Any:
    if values.dtype.kind == "m" and isinstance(example, datetime.time):
        return (pd.Timestamp(0) + values).dt.time
    if values.dtype.kind == "M" and isinstance(example, pd.Period):
        return values.dt.to_period(example.freq)
    if values.dtype.kind == "M" and type(example) is datetime.date:
        return values.dt.date
    unit = getattr(example, "unit", "ns")
    return values if unit == "ns" else values.dt.as_unit(unit)

"""What every fitted column has, and what each kind must provide."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, cast

import numpy as np
import pandas as pd

from ..._table.cells import Cells, Factorized
from ..._table.text.measurements import Notation
from ..._table.text.spelling import keys_of
from ..._typing import Floats, Mask

# In ranges. Further out, squares and sums could overflow.
FURTHEST = 1e140


@dataclass
class NewLevels:
    """Codes for levels that were not seen at fit, on top of those given in another table."""

    # Shared between threads, so it is never written to.
    earlier: NewLevels | None = None
    levels: list[Any] = field(default_factory=list)
    numbers: dict[Hashable, int] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.levels) + (len(self.earlier) if self.earlier else 0)

    def find(self, key: Hashable) -> int | None:
        found = self.earlier.find(key) if self.earlier else None
        return self.numbers.get(key) if found is None else found

    def add(self, key: Hashable, level: Any) -> int:
        number = self.numbers[key] = len(self)
        self.levels.append(level)
        return number

    def in_order(self) -> list[Any]:
        return [*(self.earlier.in_order() if self.earlier else ()), *self.levels]


@dataclass
class Column:
    # How the core compares its cells, and whether their differences have a size.
    kind: ClassVar[str]
    ordered: ClassVar[bool]
    # The range of a constant column.
    unit: ClassVar[float] = 1.0
    # The fields that a saved file holds, with their types.
    saved: ClassVar[dict[str, Any]] = {
        "position": int,
        "reason": str,
        "low": float,
        "high": float,
        "winsorised": bool,
        "typical": float,
        "expected": float,
        "weight": float,
        "sketch": np.ndarray,
    }

    label: Hashable
    position: int
    # Why it has this kind. It never quotes a cell.
    reason: str = ""
    # How numbers or times are written in text. Without it, text is not read beyond plain digits
    # and ISO 8601, and among levels not at all.
    notation: Notation | None = None
    # These are on the encoded scale.
    low: float = 0.0
    high: float = 0.0
    range: float = 1.0
    winsorised: bool = False
    typical: float = math.nan
    expected: float = 0.0
    weight: float = 0.0
    # Values that stand for the fitted cells, above their counts.
    sketch: Floats = field(default_factory=lambda: np.empty((2, 0)))

    # Fields of the kinds that have them, and empty in the others.
    levels = cast("list[Any]", ())
    knots = cast("Floats", np.empty(0))

    def take_summary(self, summary: dict[str, Any]) -> None:
        """The core's statistics of the encoded cells."""
        self.low, self.high, self.range = summary["low"], summary["high"], summary["range"]
        self.winsorised, self.typical = summary["winsorised"], summary["typical"]
        self.expected, self.sketch = summary["expected"], summary["sketch"]

    @property
    def explanation(self) -> str:
        """The reason, with what was learnt."""
        return self.reason

    @property
    def gap_markers(self) -> frozenset[str]:
        """Folded texts that stand for a gap."""
        raise NotImplementedError

    def gaps(self, cells: Cells) -> Mask:
        """Which cells are gaps, or text that stands for one."""
        if not isinstance(cells, Factorized):
            return cells.gaps()
        marked = [
            key in self.gap_markers and level not in self.levels
            for level, key in zip(cells.levels, keys_of(cells.levels), strict=True)
        ]
        result: Mask = np.array([*marked, True])[cells.codes]
        return result

    def encode(self, cells: Cells, out: Floats, unseen: NewLevels) -> None:
        """Levels that are new get further codes, which are added to `unseen`."""
        raise NotImplementedError

    def decode(self, values: Floats) -> pd.Series[Any]:
        """In the user's units, or as level names: for an ordinal, the nearest."""
        raise NotImplementedError

    def encode_difference(self, name: str, amount: Any) -> float:
        """A difference in the column's own units, such as a caliper, on the encoded scale."""
        raise NotImplementedError

    def feature_endings(self, thresholds: Sequence[float]) -> list[str]:
        """What follows the label in the names of its features in the embedding."""
        raise NotImplementedError

    def written_like(self, values: pd.Series[Any], example: Any, dtype: Any) -> pd.Series[Any]:
        """Decoded values in the form of a column of this `dtype` that holds the cell `example`."""
        raise NotImplementedError

    def fit_in(self, written: pd.Series[Any], dtype: Any) -> bool:
        """Whether a column of this `dtype` can hold the written values."""
        raise NotImplementedError

    def is_sound(self) -> bool:
        """Whether restored fields, which have their types, are safe to use."""
        if self.sketch.dtype != np.float64 or self.sketch.shape[:-1] != (2,):
            return False
        finite = bool(np.isfinite(self.sketch).all())
        return self.position >= 0 and finite and (self.notation is None or self.notation.is_sound())


def threshold_endings(thresholds: Sequence[object]) -> list[str]:
    return [*(f">={value}" for value in thresholds), " below range", " above range"]

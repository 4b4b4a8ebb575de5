"""A column of lists, as one flag for each option. The flags share its position."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from ..._table.cells import Cells, Factorized
from ..._table.text.lists import as_text, options_of
from ..._table.text.spelling import GAPS, keys_of
from ..._typing import Floats
from .base import Column, NewLevels
from .levels import NominalColumn


@dataclass
class OptionColumn(NominalColumn):
    saved: ClassVar[dict[str, Any]] = {**NominalColumn.saved, "option": str, "separator": str}

    option: str = ""
    # Empty for lists in brackets.
    separator: str = ""
    # Whether the label names the option yet.
    is_named: bool = False

    def __post_init__(self) -> None:
        if not self.is_named:
            self.label, self.is_named = f"{self.label}: {self.option}", True

    def fit(self, cells: Factorized, counts: Floats | None, out: Floats) -> None:
        self.levels = [False, True]
        self.encode(cells, out, NewLevels())

    def encode(self, cells: Cells, out: Floats, unseen: NewLevels) -> None:
        coded, [key] = cells.factorized(), keys_of([self.option])
        flags = [self._flag(key, level) for level in coded.levels]
        np.take(np.array([*flags, np.nan]), coded.codes, out=out, mode="wrap")

    def _flag(self, key: Hashable, level: Any) -> float:
        """Whether a cell lists the option with this folded `key`; NaN for a gap marker."""
        listed = options_of(str(level), self.separator)
        if not listed and keys_of([level])[0] in GAPS:
            return math.nan
        return float(key in listed)

    def feature_endings(self, thresholds: Sequence[float]) -> list[str]:
        return [f": {self.option}{ending}" for ending in super().feature_endings(thresholds)]

    def written_like(self, values: pd.Series[Any], example: Any, dtype: Any) -> pd.Series[Any]:
        if example is None or isinstance(example, str):
            return values
        return values.map(lambda text: [*options_of(text, self.separator).values()])

    def fit_in(self, written: pd.Series[Any], dtype: Any) -> bool:
        return bool(dtype.kind == "O")


def decoded(columns: Sequence[Column], values: Sequence[Floats]) -> pd.Series[Any]:
    """One column of the table, from the one or more that it was encoded as."""
    first = columns[0]
    if not isinstance(first, OptionColumn):
        return first.decode(values[0])
    options = np.array([getattr(column, "option", "") for column in columns], dtype=object)
    # Without brackets, no option would be a gap, so the commonest stands in.
    lists = [options[flags == 1].tolist() for flags in np.transpose(values)]
    texts = [
        first.separator.join(own or options[:1]) if first.separator else as_text(own)
        for own in lists
    ]
    return pd.Series(texts, dtype=object).mask(np.isnan(values[0])).infer_objects()

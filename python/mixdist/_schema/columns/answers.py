"""Levels that were read from a survey's ways of writing."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._table.cells import Cells, Factorized
from ..._table.text.scales import is_non_answer, orders
from ..._table.text.spelling import GAPS_AMONG_MEASUREMENTS, keys_of
from ..._typing import Floats
from ..._utils.messages import brief, warn
from .base import NewLevels
from .levels import LevelColumn, NominalColumn, OrdinalColumn


def _ranks(levels: Sequence[Any]) -> list[float] | None:
    """On a scale that has them all."""
    keys = [*map(str, keys_of(levels))]
    whole = (ranks for ranks in orders(sorted(keys)) if len(ranks) == len(keys))
    return next(([ranks[key] for key in keys] for ranks in whole), None)


@dataclass
class ScaleColumn(OrdinalColumn):
    """Text whose order was inferred."""

    @property
    def gap_markers(self) -> frozenset[str]:
        return GAPS_AMONG_MEASUREMENTS - {"none"}

    @property
    def explanation(self) -> str:
        return f"{self.reason}: {' < '.join(map(str, self.levels))}"

    def _levels_of(self, cells: Factorized, counts: Floats | None) -> list[Any]:
        levels = LevelColumn._levels_of(self, cells, counts)
        return [levels[at] for at in np.argsort(_ranks(levels) or [], kind="stable")]

    def _new_code(self, cells: Factorized, number: int, key: Hashable, unseen: NewLevels) -> float:
        """A step that no fitted row had goes between its neighbours, or one past the end."""
        level, count = cells.levels[number], len(self.levels)
        *known, own = _ranks([*self.levels, level]) or [math.nan]
        if known and known == sorted(known):
            return float(np.interp(own, known, np.arange(count), left=-1, right=count))
        if not is_non_answer(key):
            warn(f"column {self.label!r}: {brief(level)} is not on its scale, and counts as a gap")
        return math.nan


@dataclass
class TickColumn(NominalColumn):
    """One text for yes, and a gap for no."""

    def _levels_of(self, cells: Factorized, counts: Floats | None) -> list[Any]:
        return ["(blank)", *super()._levels_of(cells, counts)]

    def encode(self, cells: Cells, out: Floats, unseen: NewLevels) -> None:
        super().encode(cells, out, unseen)
        out[np.isnan(out)] = 0

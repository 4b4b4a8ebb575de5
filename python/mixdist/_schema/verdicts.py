"""A column as the recognisers see it, what they say of it, and the fitted column that follows."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from .._table.cells import Cells, Coded, Times
from .._typing import Floats
from .columns import (
    AsymmetricColumn,
    Column,
    NominalColumn,
    NumberColumn,
    OrdinalColumn,
    TimeColumn,
)
from .overrides import Override

_LEVEL_COLUMNS = {kind.kind: kind for kind in (NominalColumn, OrdinalColumn, AsymmetricColumn)}


@dataclass
class Candidate:
    label: Hashable
    position: int
    cells: Cells
    # How many rows each cell stands for, if not one.
    counts: Floats | None
    declared: Override
    # Whether few integers may be codes.
    integer_codes: bool

    @property
    def filled(self) -> int:
        observed = ~self.cells.gaps()
        return int(
            np.count_nonzero(observed) if self.counts is None else self.counts[observed].sum()
        )


@dataclass
class Verdict:
    kind: str
    # It never quotes a cell, as it is saved.
    reason: str
    # As the kind needs them: numbers or times if it is numeric.
    cells: Cells


def fit_column(candidate: Candidate, verdict: Verdict, out: Floats) -> Column:
    """Also encodes the cells into `out`."""
    about, cells = (candidate.label, candidate.position, verdict.reason), verdict.cells
    if verdict.kind != "numeric":
        levels = _LEVEL_COLUMNS[verdict.kind](*about, levels=candidate.declared.order or [])
        levels.fit(cells.coded(), out)
        return levels
    assert not isinstance(cells, Coded)
    column = (
        TimeColumn(*about, time_axis=cells.axis, zone=cells.zone)
        if isinstance(cells, Times)
        else NumberColumn(*about)
    )
    column.fit(cells, candidate.declared.span, out)
    return column

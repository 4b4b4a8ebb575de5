"""Each column within each cluster, beside the same column over all clustered rows."""

from typing import Any

import numpy as np
import pandas as pd

from .. import _core
from .._schema.schema import Rows
from .._typing import Floats, Integers
from .._utils import arguments
from .fitted import FittedMetric


class ClusterSummary:
    """Its arrays have the shape (clusters, columns), and hold encoded values."""

    def __init__(self, fitted: FittedMetric, rows: Rows, labels: Any, job: _core.Job) -> None:
        self.schema, self._cells = fitted.schema.knowing(rows), rows.cells
        self.codes, self.clusters = arguments.cluster_labels(labels, len(rows))
        gap_costs = [c.range if fitted.missing == "match" else None for c in self.schema.columns]
        (
            self._tightening,
            self.separations,
            self.values,
            self.overall_values,
            self.shares,
            self.overall_shares,
        ) = _core.summarize_groups(rows.cells, self.schema.kinds, gap_costs, self.codes, job)

    @property
    def sizes(self) -> Integers:
        return np.bincount(self.codes + 1, minlength=len(self.clusters) + 1)[1:]

    def tightening(self) -> pd.DataFrame:
        weights = np.array([column.weight for column in self.schema.columns])
        ranges = np.array([column.range for column in self.schema.columns])
        scaled = self._tightening / ranges * (weights / weights.sum())
        return pd.DataFrame(scaled, index=self.clusters, columns=self.schema.labels)

    def of_level(self, slot: int, level: float, job: _core.Job) -> tuple[Floats, Floats, Floats]:
        """By cluster: the separation of having that level, its share, and its overall share."""
        cells = self._cells[slot : slot + 1]
        has = np.where(np.isnan(cells), np.nan, cells == level)
        fields = _core.summarize_groups(has, ["ordinal"], [None], self.codes, job)[:, :, 0]
        return fields[1], fields[2], fields[3]

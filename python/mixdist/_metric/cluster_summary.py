"""Each column within each cluster, beside the same column over all clustered rows."""

from typing import Any

import numpy as np

from .. import _core
from .._schema.schema import Rows
from .._table.frames import Frame
from .._typing import Floats, Integers
from .._utils import arguments
from .fitted import FittedMetric


class ClusterSummary:
    """Its arrays have the shape (clusters, columns), and hold encoded values."""

    def __init__(
        self,
        fitted: FittedMetric,
        rows: Rows,
        labels: Any,
        job: _core.Job,
        sample_weight: Any = None,
    ) -> None:
        self.schema, self._cells = fitted.schema.knowing(rows), rows.cells
        self.codes, self.clusters = arguments.cluster_labels(labels, len(rows))
        self._weights, _ = arguments.unit_free(arguments.row_weights(sample_weight, len(rows)))
        gap_costs = [c.range if fitted.missing == "match" else None for c in self.schema.columns]
        (
            self._tightening,
            self.separations,
            self.values,
            self.overall_values,
            self.shares,
            self.overall_shares,
        ) = _core.summarize_groups(
            rows.cells, self.schema.kinds, gap_costs, self.codes, self._weights, job
        )

    def unclip(self, frame: Frame) -> None:
        """Gives winsorised columns the means of their real values, which `frame` holds."""
        clustered = np.minimum(self.codes, 0)
        for slot, column in enumerate(self.schema.columns):
            if column.winsorised:
                values = self.schema.unclipped(slot, frame, self._cells)
                count, weights = len(self.clusters), self._weights
                self.values[:, slot] = group_means(values, self.codes, count, weights)
                self.overall_values[:, slot] = group_means(values, clustered, 1, weights)

    @property
    def sizes(self) -> Integers:
        return np.bincount(self.codes + 1, minlength=len(self.clusters) + 1)[1:]

    def tightening(self) -> Floats:
        weights = np.array([column.weight for column in self.schema.columns])
        ranges = np.array([column.range for column in self.schema.columns])
        return np.asarray(self._tightening / ranges * (weights / weights.sum()))

    def of_level(self, slot: int, level: float, job: _core.Job) -> tuple[Floats, Floats, Floats]:
        """By cluster: the separation of having that level, its share, and its overall share."""
        cells = self._cells[slot : slot + 1]
        has = np.where(np.isnan(cells), np.nan, cells == level)
        fields = _core.summarize_groups(has, ["nominal"], [None], self.codes, self._weights, job)
        count, clustered = len(self.clusters), np.minimum(self.codes, 0)
        overall = group_means(has[0], clustered, 1, self._weights).repeat(count)
        return fields[1, :, 0], group_means(has[0], self.codes, count, self._weights), overall


def group_means(values: Floats, labels: Integers, count: int, weights: Floats | None) -> Floats:
    """Of each of `count` groups, without gaps and rows labelled -1. NaN where none is left."""
    groups = np.where(np.isnan(values), 0, labels + 1)
    sums = np.bincount(groups, values if weights is None else values * weights, count + 1)
    sizes = np.bincount(groups, weights, count + 1)
    return np.asarray(sums / np.where(sizes > 0, sizes, np.nan))[1:]

"""Two tables under one metric, and how they differ."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .. import _core
from .._metric.metric_argument import fitted_for
from .._metric.mixed_metric import MixedMetric
from .._schema.schema import Rows, Schema
from .._table.frames import as_frame
from .._table.joining import stacked
from .._typing import Array, Floats, Integers, TableLike

# The codes of the lines that are about no level.
VALUES, GAPS = -1, -2


@dataclass(frozen=True)
class Differences:
    """A line for each ordered column, for each level of the others, and for a column's gaps."""

    slots: Integers
    codes: Integers
    # By line: before, after, the left and the right mean as encoded, and the ratio of variances.
    figures: Floats
    # The columns in which the tables have no cell in common, and no overlap.
    apart: list[int]


@dataclass(frozen=True)
class TwoTables:
    """Each level has one code in both."""

    metric: MixedMetric
    left: Rows
    right: Rows

    @classmethod
    def of(
        cls, left: TableLike, right: TableLike, metric: MixedMetric | None, default: MixedMetric
    ) -> Self:
        """A metric that is not fitted is fitted on both, and learns which table a row is in."""
        first, second = as_frame(left), as_frame(right)
        if isinstance(metric, MixedMetric) and metric.__sklearn_is_fitted__():
            rows = metric._fitted.encode(first)
            return cls(metric, rows, metric._fitted.encode(second, beside=rows))
        both, n = stacked(first, second, "the left table"), len(first)
        metric, rows = fitted_for(metric, both, default, np.arange(len(both)) < n)
        return cls(
            metric,
            replace(rows.take(slice(n)), index=first.index),
            replace(rows.take(slice(n, None)), index=second.index),
        )

    @property
    def schema(self) -> Schema:
        # The right table's new levels are numbered on from the left's.
        unseen = {**self.left.unseen, **self.right.unseen}
        return self.metric._fitted.schema.knowing(replace(self.left, unseen=unseen))

    def differences(self, lefts: Array, rights: Array, job: _core.Job) -> Differences:
        """Before and after matching the rows at these positions."""
        pairs = [rows.astype(np.uint32, copy=False) for rows in (lefts, rights)]
        cells = self.left.cells, self.right.cells
        apart, numbers = _core.balance(self.metric._fitted.core, cells, pairs, job)
        lines = numbers.reshape(-1, 7)
        return Differences(lines[:, 0].astype(int), lines[:, 1].astype(int), lines[:, 2:], apart)

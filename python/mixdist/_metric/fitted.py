"""A fitted distance: what every feature needs to know of a metric."""

from __future__ import annotations

from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from .. import _core
from .._schema.schema import Rows, Schema
from .._table.frames import Frame
from .._typing import Floats
from .fitting import Settings, fit_schema, median_of_counts


@dataclass
class Fitted:
    schema: Schema
    missing: str
    # Searches return no row with fewer filled cells.
    least_filled: float
    n_bins: int
    # Of the random projection.
    seed: int
    rows: Rows | None = None
    # Principal axes by their number, once computed.
    axes: dict[int, Floats] = field(default_factory=dict)

    @classmethod
    def on(cls, frame: Frame, settings: Settings, seed: int, job: _core.Job) -> Fitted:
        schema, cells = fit_schema(frame, settings, job)
        least_filled = settings.min_filled * median_of_counts(
            np.bincount(_core.filled_cells(cells))
        )
        return cls(
            schema, settings.missing, least_filled, settings.n_bins, seed, Rows(cells, frame.index)
        )

    def __getstate__(self) -> dict[str, Any]:
        return {item.name: getattr(self, item.name) for item in fields(self)}

    @cached_property
    def core(self) -> _core.Metric:
        columns = [
            (c.kind, c.weight, c.low, c.range, len(c.levels), c.expected)
            for c in self.schema.columns
        ]
        return _core.Metric(columns, self.missing)

    @cached_property
    def cache(self) -> dict[str, Any]:
        """For what can be rebuilt, and is therefore neither pickled nor saved."""
        return {}

    def without_rows(self) -> Fitted:
        return replace(self, rows=None, axes=dict(self.axes))

    def own_rows(self, remedy: str = "pass the table") -> Rows:
        if self.rows is None:
            raise ValueError(
                "this metric holds no fitted rows: it belongs to a clusterer, was fitted on Dask, "
                f"or was saved without include_rows=True; {remedy}"
            )
        return self.rows

    def encode(self, table: Any, beside: Rows | None = None) -> Rows:
        """None stands for the fitted rows. Rows that are already encoded pass through."""
        if isinstance(table, Rows):
            return table
        return (
            self.own_rows() if table is None else self.schema.encode(table, beside, "MixedMetric")
        )

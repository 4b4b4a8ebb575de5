"""A fitted distance: what every feature needs to know of a metric."""

from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from .. import _core
from .._schema.fitting import fit_schema
from .._schema.schema import Rows, Schema
from .._table.frames import Frame
from .._typing import Array, Floats, TableLike
from .settings import Settings
from .tails import far_tails_clipped
from .weights import weighted, with_shares_of


@dataclass(frozen=True)
class FittedMetric:
    schema: Schema
    # The slots of the columns, in the order in which their terms are added.
    order: list[int]
    missing: str
    # A column that drops out of a pair takes its expected share with it, not its weight.
    by_share: bool
    # Under "expected", a gap is no nearer to a number than the median is.
    far_gaps: bool
    # Searches return no row with fewer filled cells.
    least_filled: float
    n_bins: int
    # Of the random projection.
    seed: int
    rows: Rows | None = None
    # Principal axes by their number, once computed.
    axes: dict[int, Floats] = field(default_factory=dict)

    @classmethod
    def on(cls, frame: Frame, settings: Settings, job: _core.Job) -> FittedMetric:
        schema, cells, diversities = fit_schema(frame, settings.reading, job)
        schema = weighted(schema, diversities, settings, lambda: cells, job)
        filled_counts = np.bincount(schema.filled_counts(cells))
        return cls.of(schema, settings, filled_counts, Rows(cells, frame.index))

    @classmethod
    def of(
        cls, schema: Schema, settings: Settings, filled_counts: Array, rows: Rows | None = None
    ) -> FittedMetric:
        """`filled_counts[i]` fitted rows have i filled cells."""
        ends = np.cumsum(filled_counts)
        middles = np.searchsorted(ends, [(ends[-1] - 1) // 2, ends[-1] // 2], side="right")
        return cls(
            schema,
            schema.canonical_order(),
            settings.missing,
            by_share=settings.is_balanced,
            far_gaps=True,
            # Where a gap is an answer like any other, no row is almost empty.
            least_filled=settings.min_filled
            * float(middles.mean())
            * (settings.missing != "match"),
            n_bins=settings.reading.n_bins,
            seed=settings.seed,
            rows=rows,
        )

    def __getstate__(self) -> dict[str, Any]:
        return {item.name: getattr(self, item.name) for item in fields(self)}

    @cached_property
    def core(self) -> _core.Metric:
        columns = [
            {
                "kind": c.kind,
                "weight": c.weight,
                "low": c.low,
                "range": c.range,
                "levels": len(c.levels),
                "expected": c.expected,
                "median": c.typical if self.far_gaps else np.nan,
            }
            for c in self.schema.columns
        ]
        return _core.Metric(columns, self.order, self.missing, self.by_share)

    def without_rows(self) -> FittedMetric:
        return self if self.rows is None else replace(self, rows=None, axes=dict(self.axes))

    def with_rows(self, rows: Rows) -> FittedMetric:
        """The same distance, with its principal axes to be found from `rows`."""
        return replace(self, rows=rows, axes={})

    def with_schema(self, schema: Schema) -> FittedMetric:
        """The same rules on other columns, with no rows."""
        return replace(self, schema=schema, rows=None, axes={})

    def knowing(self, rows: Rows) -> tuple[FittedMetric, Rows]:
        """A metric with no rows that knows the new levels of `rows`, and those as it has them."""
        return self.with_schema(self.schema.knowing(rows)), Rows(rows.cells, rows.index)

    def with_far_tails_clipped(
        self, rows: Rows, quantile: float, weights: Floats | None, job: _core.Job
    ) -> tuple[FittedMetric, Rows]:
        """Winsorises each far tail of `rows`, and scales and balances its column anew."""
        schema, cells = far_tails_clipped(self.schema, rows.cells, quantile, weights, job)
        if schema is self.schema:
            return self, rows
        if self.by_share:
            schema = with_shares_of(self.schema, schema)
        return self.with_schema(schema), replace(rows, cells=cells)

    def own_rows(self, remedy: str = "pass the table") -> Rows:
        if self.rows is None:
            raise ValueError(
                "this metric holds no fitted rows: it belongs to an estimator, was fitted on Dask, "
                f"or was saved without include_rows=True; {remedy}"
            )
        return self.rows

    def encode(
        self, table: TableLike, beside: Rows | None = None, owner: str = "MixedMetric"
    ) -> Rows:
        """None stands for the fitted rows. Rows that are already encoded pass through."""
        if isinstance(table, Rows):
            return table
        return self.own_rows() if table is None else self.schema.encode(table, beside, owner)

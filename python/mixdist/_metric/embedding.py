"""Chooses the map for `transform`, and names the features."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from .. import _core
from .._schema.schema import Rows
from .._typing import Array, Floats
from .._utils.memory import empty
from .._utils.messages import listing, warn
from . import principal
from .fitted import FittedMetric

# Up to this many, random axes are useless.
FEW_COMPONENTS = 15


class Embedding:
    """The vectors of one fitted metric. It keeps its feature map and its last projection."""

    def __init__(self, metric: FittedMetric) -> None:
        self._metric = metric
        self._projection: tuple[Any, _core.Projection] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Embedding, (self._metric,)

    @cached_property
    def _features(self) -> _core.Embedding:
        columns = self._metric.schema.columns
        fills = [column.low if np.isnan(column.typical) else column.typical for column in columns]
        knots = [column.knots for column in columns]
        return _core.Embedding(self._metric.core, knots, fills, self._metric.n_bins)

    def full_width(self, rows: Rows, dtype: np.dtype[Any], job: _core.Job) -> Array:
        columns = self._metric.schema.columns
        widths = {
            slot: max(cuts, len(columns[slot].levels)) for slot, cuts in self._features.layout()
        }
        widest = max(widths, key=widths.__getitem__)
        remedy = (
            f"column {columns[widest].label!r} alone takes {widths[widest]:,} features: "
            "pass n_components=, or leave it out"
        )
        return _applied(self._features, rows, self._features.width(), dtype, remedy, job)

    def projected(
        self, rows: Rows, n_components: int, seed: int | None, dtype: np.dtype[Any], job: _core.Job
    ) -> Array:
        """Onto random axes from `seed`, or onto the principal ones without it."""
        key, kept = (n_components, seed, dtype), self._projection
        if kept is None or kept[0] != key:
            axes = self.principal_axes(n_components, job) if seed is None else (n_components, seed)
            projection = _core.Projection(self._features, axes, dtype == np.float64)
            kept = self._projection = key, projection
        return _applied(kept[1], rows, n_components, dtype, "use fewer components or rows", job)

    def default_projection(self, n_components: int) -> str:
        """What "auto" stands for."""
        if n_components > FEW_COMPONENTS:
            return "random"
        if self._metric.rows is None and not self._metric.axes:
            warn(
                "this metric holds no rows to find principal axes from, so it projects onto random "
                f"ones, which are poor at n_components={n_components}; fit a MixedMetric on the "
                "table"
            )
            return "random"
        return "principal"

    def principal_axes(self, count: int, job: _core.Job) -> Floats:
        # Past the exact width, axes depend on how many are found together.
        exact = principal.is_exact(self._features)
        found_together = count if exact else max(count, FEW_COMPONENTS)
        for known, axes in sorted(self._metric.axes.items()):
            if known in (count, found_together) or (exact and known > count):
                return axes[:, :count]
        rows = self._metric.own_rows(
            "principal axes must be computed before the rows are dropped, or use "
            "projection='random'"
        )
        axes = principal.axes(self._features, rows.cells, found_together, job)
        self._metric.axes[found_together] = axes
        return axes[:, :count]

    def variance_ratios(self, count: int, job: _core.Job) -> Floats:
        cells = self._metric.own_rows("the variance is that of the fitted rows").cells
        axes = self.principal_axes(count, job)
        variances = (axes * self._features.covariance(cells, axes, job)).sum(axis=0).clip(0)
        ratios: Floats = variances / (self._features.variance(cells, job) or 1.0)
        return ratios

    def feature_names(self, input_names: Sequence[str]) -> list[str]:
        names: dict[str, None] = {}
        for slot, _ in self._features.layout():
            thresholds = self._features.thresholds(slot).tolist()
            column = self._metric.schema.columns[slot]
            for ending in column.feature_endings(thresholds):
                name = input_names[column.position] + ending
                # 1 and "1" read alike, but a frame needs distinct names.
                while name in names:
                    name += "'"
                names[name] = None
        return list(names)


def check_rows(fitted: FittedMetric, rows: Rows, on_missing: str) -> None:
    counted = [
        (column, cells)
        for column, cells in zip(fitted.schema.columns, rows.cells, strict=True)
        if column.weight > 0
    ]
    gappy = [column.label for column, cells in counted if np.isnan(cells).any()]
    if gappy and on_missing == "error":
        raise ValueError(
            f"column {listing(gappy)} has missing cells, which have no exact embedding, and "
            "on_missing='error'"
        )
    if gappy:
        warn(
            f"missing cells in column {listing(gappy)} are imputed with the median or mode; "
            "on_missing='error' refuses them"
        )
    asymmetric = [column.label for column, _ in counted if column.kind == "asymmetric"]
    if asymmetric:
        warn(
            f"the asymmetric column {listing(asymmetric)} has no exact embedding and is embedded "
            "as nominal"
        )


def _applied(
    mapping: Any, rows: Rows, width: int, dtype: np.dtype[Any], remedy: str, job: _core.Job
) -> Array:
    what = f"an embedding of {len(rows):,} rows and {width:,} features"
    out = empty((len(rows), width), dtype, what, remedy)
    mapping.apply(rows.cells, out, job)
    return out

"""K-means with row weights."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from .. import _core
from .._base import saveable
from .._schema.points import read_points
from .._schema.schema import label_index
from .._schema.state import header_from_state, state_of_header
from .._table.frames import Header, as_frame
from .._typing import Floats
from .._utils import arguments
from .centroid import CostTransformer

_METHODS = {"k++_pdf": "k-means++", "k++_max": "farthest", "uniform": "uniform"}


@saveable
class WeightedKMeans(CostTransformer):
    """K-means on numeric columns as they are, with row weights. Missing cells cost nothing.

    Parameters
    ----------
    metric : "euclidean" or a function
        The cost is the squared distance, or the function's n costs for an (n, p) array of
        differences from a centre. Centres are weighted means either way.
    init : "k-means++", "farthest", "uniform", or a table of starting centres
    n_init : int
        Starts, of which the best is kept. Given centres make one.
    max_iter, tol
        A start ends when no row moves, after `max_iter` updates, or when the centres' squared
        movement is below `tol` times the mean variance.
    random_state : int, generator or None
        One seed gives one result on any number of threads.
    n_jobs, progress
        As for `MixedMetric`.

    Attributes
    ----------
    labels_, cluster_centers_, populations_, n_iter_, inertia_
    """

    _accepts_text = False

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        metric: Any = "euclidean",
        init: Any = "k-means++",
        n_init: int = 10,
        max_iter: int = 300,
        tol: float = 0.0,
        random_state: Any = None,
        n_jobs: int | None = None,
        progress: bool | str = "auto",
    ) -> None:
        super().__init__(
            n_clusters, metric, init, n_init, max_iter, tol, random_state, n_jobs, progress
        )

    def _cost_function(self) -> Any:
        if not callable(self.metric):
            arguments.one_of("metric", self.metric, ("euclidean",))
            return None

        def costs(differences: Floats) -> Floats:
            values = np.array(self.metric(differences), dtype=np.float64)
            if values.shape != differences.shape[:1]:
                raise ValueError(
                    f"metric must return one cost for each of {len(differences)} rows, got the "
                    f"shape {values.shape}"
                )
            return values

        return costs

    def _learn_table(self, X: Any) -> tuple[Floats, _core.Metric | None]:
        cells, frame = read_points(X)
        frame.require_cells()
        self._columns = frame.header
        return cells, None

    def _encode(self, X: Any) -> Floats:
        return read_points(X, self._columns, "WeightedKMeans")[0]

    def _header(self) -> Header:
        return self._columns

    def _present(self) -> None:
        self.inertia_ = self._cost
        self.cluster_centers_ = self._centres.T.copy()
        if self._columns.labelled:
            labels = label_index(self._columns.labels, name=None)
            self.cluster_centers_ = pd.DataFrame(self.cluster_centers_, columns=labels).rename_axis(
                index="cluster"
            )

    def _transformed(self, X: Any) -> Floats:
        costs = self._per_cluster(X)
        return costs if callable(self.metric) else np.sqrt(costs, out=costs)

    def _state(self) -> dict[str, Any]:
        return {**super()._state(), "header": state_of_header(self._columns)}

    def _restore(self, state: dict[str, Any]) -> None:
        self._columns = header_from_state(state["header"])
        super()._restore(state)


def wkmean(
    k: int,
    data: Any,
    weights: Any = None,
    metric: Any = "euclidean",
    max_iter: int = 1000,
    method: str = "k++_pdf",
    random_state: Any = None,
) -> tuple[Any, Floats, float]:
    """Weighted k-means as one call: `(centroids, populations, error)`.

    Given weights are scaled to sum to 1; without them every row weighs 1, so populations are
    counts. The error is the weighted sum of costs. `method` seeds by drawing ("k++_pdf"), by
    taking the furthest row ("k++_max"), or uniformly within the data's range ("uniform").
    """
    init = _METHODS[arguments.one_of("method", method, list(_METHODS))]
    shares = arguments.row_weights(weights, len(as_frame(data)), "weights")
    if shares is not None:
        shares /= shares.sum()
    model = WeightedKMeans(
        arguments.whole("k", k),
        metric=metric,
        init=init,
        max_iter=max_iter,
        random_state=random_state,
    )
    labels = model.fit_predict(data, sample_weight=shares)
    populations = np.bincount(labels + 1, weights=shares, minlength=k + 1)[1:]
    return model.cluster_centers_, populations.astype(np.float64), model.inertia_

"""K-means with row weights."""

from contextlib import AbstractContextManager
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .. import _core
from .._base import saveable
from .._io.saved import require_sound
from .._schema.points import read_points
from .._schema.schema import label_index
from .._schema.state import header_from_state, state_of_header
from .._table.frames import as_frame
from .._typing import Floats, Progress, Seed, TableLike
from .._utils import arguments, jobs
from .centres import CostTransformer
from .centroid import CentroidClusterer, CostFunction, Init, Seeding

_METHODS: dict[str, Seeding] = {"k++_pdf": "k-means++", "k++_max": "farthest", "uniform": "uniform"}


@saveable
class WeightedKMeans(CentroidClusterer, CostTransformer):
    """K-means on numeric columns as they are, with row weights. Missing cells cost nothing.

    Parameters
    ----------
    n_clusters : int, default 8
    metric : "euclidean" or callable, default "euclidean"
        The cost is the squared distance, or the function's n costs for an (n, p) array of
        differences from a centre. Centres are weighted means either way.
    init : {"k-means++", "farthest", "uniform"} or table, default "k-means++"
        How starting centres are chosen, or the centres themselves.
    n_init : int, default 10
        Starts, of which the best is kept. Given centres make one.
    max_iter : int, default 300
        The most updates of the centres in a start. It ends earlier once no row moves.
    tol : float, default 0
        A start also ends when the centres' squared movement is below this times the mean variance.
    random_state : int, generator or None
        One seed gives one result on any number of threads.
    n_jobs, progress
        As for `MixedMetric`.

    Attributes
    ----------
    labels_ : ndarray of shape (rows,)
        Clusters count from 0 by falling population; -1 is a row with nothing observed.
    populations_ : ndarray of shape (n_clusters,)
        Each cluster's share of the weight.
    n_iter_ : int
    cluster_centers_ : ndarray of shape (n_clusters, columns), or DataFrame for labelled columns
    inertia_ : float
        The weighted sum of the rows' costs.

    Examples
    --------
    >>> mixdist.WeightedKMeans(2, random_state=0).fit([[0.0], [2.0], [9.0]]).cluster_centers_
    array([[1.],
           [9.]])
    """

    _algorithm = "kmeans"
    _accepts_text = False

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        metric: Literal["euclidean"] | CostFunction = "euclidean",
        init: Init = "k-means++",
        n_init: int = 10,
        max_iter: int = 300,
        tol: float = 0.0,
        random_state: Seed = None,
        n_jobs: int | None = None,
        progress: Progress = "auto",
    ) -> None:
        super().__init__(
            n_clusters, metric, init, n_init, max_iter, tol, random_state, n_jobs, progress
        )

    def _running(self, title: str) -> AbstractContextManager[_core.Job]:
        # A Python function would only make threads queue for the GIL.
        return jobs.running(title, 1 if callable(self.metric) else self.n_jobs, self.progress)

    def _cost_function(self) -> CostFunction | None:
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

    def _learn_table(self, X: TableLike, weights: Floats | None) -> Floats:
        cells, frame = read_points(X)
        frame.require_cells()
        self._note_header(frame.header)
        return cells

    def _iterate(
        self, cells: Floats, weights: Floats | None, settings: dict[str, Any], job: _core.Job
    ) -> dict[str, Any]:
        return _core.fit_kmeans((cells, weights, settings), self._cost_function(), job)

    def _encode(self, X: TableLike) -> Floats:
        return read_points(X, self._header, "WeightedKMeans")[0]

    def _take(self, result: dict[str, Any]) -> None:
        super()._take(result)
        require_sound(len(self._centres) == len(self._header.labels), "centres")
        self.inertia_ = self._cost

    def _decoded_centres(self) -> Floats | pd.DataFrame:
        if not self._header.labelled:
            return self._centres.T.copy()
        labels = label_index(self._header.labels, name=None)
        return pd.DataFrame(self._centres.T, columns=labels).rename_axis(index="cluster")

    def _per_cluster(self, X: TableLike) -> Floats:
        costs = super()._per_cluster(X)
        return costs if callable(self.metric) else np.sqrt(costs, out=costs)

    def _state(self) -> dict[str, Any]:
        return {**super()._state(), "header": state_of_header(self._header)}

    def _restore(self, state: dict[str, Any]) -> None:
        self._note_header(header_from_state(state["header"]))
        super()._restore(state)


def wkmean(
    k: int,
    data: TableLike,
    weights: ArrayLike | None = None,
    metric: Literal["euclidean"] | CostFunction = "euclidean",
    max_iter: int = 1000,
    method: Literal["k++_pdf", "k++_max", "uniform"] = "k++_pdf",
    random_state: Seed = None,
) -> tuple[Floats | pd.DataFrame, Floats, float]:
    """Weighted k-means as one call.

    Parameters
    ----------
    k : int
    data : table of numbers
    weights : array-like of shape (rows,), optional
        Scaled to sum to 1. Without them, every row weighs 1.
    metric : "euclidean" or callable, default "euclidean"
        As for `WeightedKMeans`.
    max_iter : int, default 1000
    method : {"k++_pdf", "k++_max", "uniform"}, default "k++_pdf"
        Seeds by drawing rows, by taking the furthest row, or uniformly within the data's range.
    random_state : int, generator or None

    Returns
    -------
    centroids : ndarray of shape (k, columns), or DataFrame for labelled columns
    populations : ndarray of shape (k,)
        Each cluster's weight, so its count of rows without `weights`.
    error : float
        The weighted sum of costs.

    Examples
    --------
    >>> centroids, populations, error = mixdist.wkmean(2, [[0.0], [2.0], [9.0]], random_state=0)
    >>> centroids.ravel(), populations, error
    (array([1., 9.]), array([2., 1.]), 2.0)
    """
    init = _METHODS[arguments.one_of("method", method, list(_METHODS))]
    frame = as_frame(data)
    shares = arguments.row_weights(weights, len(frame), "weights")
    if shares is not None:
        shares /= shares.sum()
    model = WeightedKMeans(
        arguments.whole("k", k),
        metric=metric,
        init=init,
        max_iter=max_iter,
        random_state=random_state,
    )
    labels = model.fit_predict(frame, sample_weight=shares)
    populations = np.bincount(labels + 1, weights=shares, minlength=k + 1)[1:]
    return model.cluster_centers_, populations.astype(np.float64), model.inertia_

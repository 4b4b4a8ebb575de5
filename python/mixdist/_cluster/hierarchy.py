"""Agglomerative clustering on Gower's distance."""

import math
from typing import Any, Literal

import numpy as np

from .. import _core
from .._base import saveable
from .._io.saved import require_sound
from .._metric.estimators import MetricEstimator
from .._metric.mixed_metric import MixedMetric
from .._metric.row_index import RowIndex
from .._typing import Floats, Integers, Progress, TableLike
from .._utils import arguments
from .._utils.messages import brief, warn
from .base import Clusterer

type Method = Literal["ward", "average", "complete", "single"]


def linkage(
    X: TableLike,
    method: Method = "ward",
    metric: MixedMetric | None = None,
    *,
    n_jobs: int | None = None,
    progress: Progress = "auto",
) -> Floats:
    """The exact dendrogram of a table's rows, with no distance matrix.

    Parameters
    ----------
    X : table
    method : {"ward", "average", "complete", "single"}, default "ward"
        Ward's is that of the square root of the distance, which is Euclidean.
    metric : MixedMetric, optional
        Balanced weights with `missing="expected"` by default. An unfitted one is copied and
        fitted on X.
    n_jobs : int, optional
        Every core by default.
    progress : "auto" or bool, default "auto"

    Returns
    -------
    ndarray of shape (rows - 1, 4)
        SciPy's linkage matrix: for each merge the two clusters, their distance and their size.

    Examples
    --------
    >>> table = pd.DataFrame({"age": [20.0, 24.0, 60.0], "plan": list("aab")})
    >>> mixdist.linkage(table, "average", mixdist.MixedMetric("equal"))
    array([[0.   , 1.   , 0.05 , 2.   ],
           [2.   , 3.   , 0.975, 3.   ]])
    """
    arguments.one_of("method", method, Method)
    model = AgglomerativeClustering(
        1, linkage=method, metric=metric, n_jobs=n_jobs, progress=progress
    )
    return model.fit(X).linkage_


@saveable
class AgglomerativeClustering(MetricEstimator, Clusterer):
    """Merges the two nearest clusters until one is left, and cuts that tree.

    Parameters
    ----------
    n_clusters : int or None, default 2
        None if `distance_threshold` is given.
    linkage : {"ward", "average", "complete", "single"}, default "ward"
        Ward's is that of the square root of the distance, which is Euclidean.
    distance_threshold : float, optional
        Clusters at this height of `linkage_` or more stay apart.
    metric : MixedMetric, optional
        Balanced weights with `missing="expected"` by default. It is never modified.
    n_jobs : int, optional
        Every core by default.
    progress : "auto" or bool, default "auto"

    Attributes
    ----------
    labels_ : ndarray of shape (rows,)
        Clusters are numbered by their first rows.
    n_clusters_ : int
    linkage_ : ndarray of shape (rows - 1, 4)
        The whole tree, as SciPy's linkage matrix.
    children_, distances_, n_leaves_
        The same tree under scikit-learn's names.
    metric_ : MixedMetric

    Examples
    --------
    >>> table = pd.DataFrame({"age": [20.0, 61.0, 24.0, 60.0], "plan": list("abab")})
    >>> mixdist.AgglomerativeClustering(2).fit_predict(table)
    array([0, 1, 0, 1])
    """

    def __init__(
        self,
        n_clusters: int | None = 2,
        *,
        linkage: Method = "ward",
        distance_threshold: float | None = None,
        metric: MixedMetric | None = None,
        n_jobs: int | None = None,
        progress: Progress = "auto",
    ) -> None:
        self.n_clusters = n_clusters
        self.linkage = linkage
        self.distance_threshold = distance_threshold
        self.metric = metric
        self.n_jobs = n_jobs
        self.progress = progress

    def _fit(self, X: TableLike) -> None:
        method = arguments.one_of("linkage", self.linkage, Method)
        if (self.n_clusters is None) == (self.distance_threshold is None):
            raise ValueError(
                "exactly one of n_clusters and distance_threshold must be None, got "
                f"n_clusters={brief(self.n_clusters)} and "
                f"distance_threshold={brief(self.distance_threshold)}"
            )
        threshold = math.inf
        if self.distance_threshold is not None:
            threshold = arguments.number("distance_threshold", self.distance_threshold, 0, math.inf)
        rows = self._learn_metric(X)
        fewest = _checked_count(1 if self.n_clusters is None else self.n_clusters, len(rows))
        _warn_of_bridges(RowIndex(self._fitted, rows))
        with self._running("linkage") as job:
            self.linkage_ = _core.linkage(self._fitted.core, rows.cells, method, job)
        self._cut_at(fewest + int(np.count_nonzero(self.linkage_[:, 2] >= threshold)))

    def _cut_at(self, n_clusters: int) -> None:
        self.n_clusters_, self.labels_ = n_clusters, self.cut(n_clusters)

    def cut(self, n_clusters: int) -> Integers:
        """The labels for another number of clusters, without a new fit.

        Parameters
        ----------
        n_clusters : int

        Returns
        -------
        ndarray of shape (rows,)
            Clusters are numbered by their first rows. `labels_` stays as it is.

        Examples
        --------
        >>> table = pd.DataFrame({"age": [20.0, 61.0, 24.0, 60.0], "plan": list("abab")})
        >>> mixdist.AgglomerativeClustering().fit(table).cut(3)
        array([0, 1, 2, 1])
        """
        count = _checked_count(n_clusters, self.n_leaves_)
        return _core.cut_linkage(self.linkage_, count)

    @property
    def n_leaves_(self) -> int:
        """The number of fitted rows."""
        self._require_fit()
        return len(self.linkage_) + 1

    @property
    def children_(self) -> Integers:
        """The two clusters of each merge."""
        self._require_fit()
        return self.linkage_[:, :2].astype(np.int64)

    @property
    def distances_(self) -> Floats:
        """The height of each merge."""
        self._require_fit()
        return self.linkage_[:, 2]

    def _state(self) -> dict[str, Any]:
        return {**super()._state(), "linkage": self.linkage_, "n_clusters": self.n_clusters_}

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        self.linkage_ = checked_linkage(state["linkage"])
        require_sound(isinstance(state["n_clusters"], int), "clusters")
        self._cut_at(state["n_clusters"])


def checked_linkage(matrix: Any) -> Floats:
    """A linkage matrix from outside, as floats."""
    try:
        merges = np.asarray(matrix, dtype=np.float64)
    except TypeError, ValueError:
        merges = np.empty(0)
    if merges.ndim != 2 or merges.shape[1] != 4 or not np.isfinite(merges).all():
        raise ValueError(
            f"a linkage matrix has 4 columns of finite numbers, got {brief(matrix)}; "
            "mixdist.linkage makes one from a table"
        )
    _core.cut_linkage(merges, 1)
    return merges


def _checked_count(n_clusters: Any, n_rows: int) -> int:
    count = arguments.whole("n_clusters", n_clusters)
    if count > n_rows:
        raise ValueError(f"n_clusters={count} is more than the number of rows, n_samples={n_rows}")
    return count


def _warn_of_bridges(index: RowIndex) -> None:
    if index.metric.missing == "skip" and index.n_left_out:
        warn(
            f"{index.n_left_out} row(s) have fewer than {index.metric.least_filled:g} filled "
            "cells. Under missing='skip' they are close to unlike rows and can join their "
            "clusters; drop them or use missing='expected'. min_filled=0 silences this"
        )

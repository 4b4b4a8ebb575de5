"""HDBSCAN on Gower's distance."""

import math
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from .. import _core
from .._base import saveable
from .._io.saved import require_sound
from .._metric.estimators import RowEstimator
from .._metric.mixed_metric import MixedMetric
from .._metric.row_index import RowIndex
from .._schema.schema import Rows, allocate
from .._typing import Array, Floats, Integers, Progress, TableLike
from .._utils import arguments
from .base import Clusterer

type Selection = Literal["eom", "leaf"]
_NEIGHBORS_AT_ONCE = 2**21


@saveable
class HDBSCAN(RowEstimator, Clusterer):
    """Finds clusters as dense regions of any shape and number, and calls the other rows noise.

    The definitions are scikit-learn's, on the exact spanning tree.

    Parameters
    ----------
    min_cluster_size : int, default 5
        The fewest rows that make a cluster.
    min_samples : int, optional
        A row's density is judged by this many nearest rows, itself included. More call more rows
        noise, and take longer. `min_cluster_size` by default.
    cluster_selection_method : {"eom", "leaf"}, default "eom"
        The most lasting clusters, or the finest.
    cluster_selection_epsilon : float, default 0.0
        Clusters that are nearer to each other than this stay one.
    allow_single_cluster : bool, default False
        Whether the whole table may be the one cluster.
    metric : MixedMetric, optional
        Balanced weights with `missing="expected"` by default. It is never modified.
    n_jobs : int, optional
        Every core by default.
    progress : "auto" or bool, default "auto"

    Attributes
    ----------
    labels_ : ndarray of shape (rows,)
        Clusters are numbered by their first rows, and noise is -1.
    probabilities_ : ndarray of shape (rows,)
        How firmly each row belongs to its cluster: 1 in its densest part, and 0 for noise.
    metric_ : MixedMetric

    Examples
    --------
    >>> table = pd.DataFrame({"age": [20.0, 21, 22, 50, 51, 52, 99], "plan": list("aaabbbc")})
    >>> mixdist.HDBSCAN(3).fit_predict(table)
    array([ 0,  0,  0,  1,  1,  1, -1])
    """

    # Of the kept rows, in their order.
    _kept_labels: Integers | None
    _kept_cores: Floats | None

    def __init__(
        self,
        min_cluster_size: int = 5,
        min_samples: int | None = None,
        *,
        cluster_selection_method: Selection = "eom",
        cluster_selection_epsilon: float = 0.0,
        allow_single_cluster: bool = False,
        metric: MixedMetric | None = None,
        n_jobs: int | None = None,
        progress: Progress = "auto",
    ) -> None:
        self.min_cluster_size = min_cluster_size
        self.min_samples = min_samples
        self.cluster_selection_method = cluster_selection_method
        self.cluster_selection_epsilon = cluster_selection_epsilon
        self.allow_single_cluster = allow_single_cluster
        self.metric = metric
        self.n_jobs = n_jobs
        self.progress = progress

    def _settings(self) -> dict[str, Any]:
        size = arguments.whole("min_cluster_size", self.min_cluster_size, 2)
        method, epsilon = self.cluster_selection_method, self.cluster_selection_epsilon
        return {
            "min_cluster_size": size,
            "min_samples": arguments.whole(
                "min_samples", size if self.min_samples is None else self.min_samples
            ),
            "selection": arguments.one_of("cluster_selection_method", method, Selection),
            "epsilon": arguments.number("cluster_selection_epsilon", epsilon, 0, math.inf),
            "allow_single_cluster": arguments.flag(
                "allow_single_cluster", self.allow_single_cluster
            ),
        }

    @property
    def _least_filled(self) -> float:
        # Only under Gower's own rule is an almost empty row close to everything.
        return self._fitted.least_filled if self._fitted.missing == "skip" else 0.0

    def _index_of(self, rows: Rows) -> RowIndex:
        return RowIndex(replace(self._fitted, least_filled=self._least_filled), rows)

    def _fit(self, X: TableLike) -> None:
        settings = self._settings()
        rows = self._learn_metric(X)
        self._min_samples: int = settings["min_samples"]
        if self._min_samples > len(rows):
            name = "min_cluster_size" if self.min_samples is None else "min_samples"
            raise ValueError(
                f"{name}={self._min_samples} is more than the number of rows, n_samples={len(rows)}"
            )
        eligible = self._index_of(rows).announced().eligible
        with self._running("fit") as job:
            self.labels_, self.probabilities_, cores, self._reaches, order = _core.hdbscan(
                self._fitted.core, rows.cells, eligible, settings, job
            )
        # In the core's order, so that ties in `predict` do not follow the table's.
        cells = rows.cells.take(order, 1, allocate(len(rows.cells), len(order)), "clip")
        self._kept = self._index_of(Rows(cells, pd.RangeIndex(len(order))))
        self._kept_labels, self._kept_cores = self.labels_[order], cores[order]

    def predict(self, X: TableLike) -> Integers:
        """The cluster that each new row would join, with the clusters held as they are.

        A row takes the label of the fitted row that it reaches most easily. It is noise if that
        row is, or if it lies more than twice as far out as the cluster's loosest row.

        Parameters
        ----------
        X : table

        Returns
        -------
        ndarray of shape (rows,)
            -1 for a row that is far from every cluster.

        Examples
        --------
        >>> table = pd.DataFrame({"age": [20.0, 21, 22, 50, 51, 52, 99], "plan": list("aaabbbc")})
        >>> model = mixdist.HDBSCAN(3).fit(table)
        >>> model.predict(pd.DataFrame({"age": [49.5, 75.0], "plan": ["b", "b"]}))
        array([ 1, -1])
        """
        searcher, rows = self._index.searcher(), self._encoded(X)
        labels = np.full(len(rows), -1, dtype=np.int64)
        if not len(self._reaches):
            return labels
        step = max(_NEIGHBORS_AT_ONCE // self._min_samples, 1)
        with self._running("predict") as job:
            for start in range(0, len(rows), step):
                part = slice(start, start + step)
                found = searcher.nearest(rows.take(part).cells, self._min_samples, job)
                labels[part] = self._joined(*found[:2])
        labels[self._fitted.schema.filled_counts(rows.cells) < self._least_filled] = -1
        return labels

    def _joined(self, distances: Floats, neighbors: Integers) -> Integers:
        assert self._kept_labels is not None and self._kept_cores is not None
        # A place without a neighbour puts the row's own core distance, the last, at infinity.
        reachabilities = np.maximum(distances[:, -1:], self._kept_cores[neighbors])
        easiest = np.arange(len(neighbors)), reachabilities.argmin(axis=1)
        labels = self._kept_labels[neighbors[easiest]]
        return np.where(reachabilities[easiest] <= self._reaches[labels], labels, -1)

    def _without_rows(self) -> Self:
        bare = super()._without_rows()
        bare._kept_labels = bare._kept_cores = None
        return bare

    def _state(self) -> dict[str, Any]:
        return {
            **super()._state(),
            "labels": self.labels_,
            "probabilities": self.probabilities_,
            "reaches": self._reaches,
            "min_samples": self._min_samples,
            "kept_labels": self._kept_labels,
            "kept_cores": self._kept_cores,
        }

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        self._reaches = _vector(state["reaches"], np.float64)
        self.labels_ = self._restored_labels(state["labels"])
        self.probabilities_ = _vector(state["probabilities"], np.float64, len(self.labels_))
        self._min_samples = arguments.whole(
            "min_samples", state["min_samples"], 1, len(self.labels_)
        )
        self._kept_labels = self._kept_cores = None
        if self._kept is not None:
            self._kept = self._index_of(self._kept.rows)
            self._kept_cores = _vector(state["kept_cores"], np.float64, len(self._kept))
            self._kept_labels = self._restored_labels(state["kept_labels"], len(self._kept))
            require_sound(len(self._kept) or not len(self._reaches), "rows and clusters")

    def _restored_labels(self, values: Any, length: int | None = None) -> Integers:
        labels = _vector(values, np.int64, length)
        require_sound(((labels >= -1) & (labels < len(self._reaches))).all(), "labels and clusters")
        return labels


def _vector(values: Any, dtype: type, length: int | None = None) -> Array:
    sound = isinstance(values, np.ndarray) and values.ndim == 1 and values.dtype == dtype
    require_sound(sound and length in (None, len(values)), "rows and their values")
    return np.asarray(values)

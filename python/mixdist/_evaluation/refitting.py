"""Any clusterer with its table, to be fitted again on parts of the rows."""

from dataclasses import replace
from functools import cache, cached_property
from inspect import signature
from typing import Any

import numpy as np
import pandas as pd

from .._base import unfitted
from .._cluster.base import Clusterer
from .._cluster.medoids import KMedoids
from .._metric.estimators import MetricEstimator, metric_for
from .._metric.metric_argument import fitted_for
from .._metric.mixed_metric import MixedMetric
from .._schema.schema import Rows
from .._table.frames import as_frame, is_bare_row, library_of
from .._typing import Array, Floats, Integers, KindName, TableLike
from .._utils import arguments
from .._utils.messages import brief
from .silhouette import silhouette_score

# scikit-learn's silhouette takes every pair.
_SILHOUETTE_ROWS = 4_000
# In these libraries, brackets pick columns.
_TAKING = ("pandas", "pyarrow")


def last_step(estimator: Any) -> Any:
    """The clusterer itself, out of any pipelines around it."""
    while hasattr(estimator, "steps"):
        estimator = estimator.steps[-1][1]
    if isinstance(estimator, type) or not all(
        hasattr(estimator, method) for method in ("get_params", "set_params", "fit_predict")
    ):
        raise TypeError(
            "estimator must be a clusterer such as KPrototypes(), or a pipeline that ends in one, "
            f"got {brief(estimator)}"
        )
    return estimator


def refitter(estimator: Any, X: TableLike, sample_weight: Any) -> Refitter:
    refits = _unweighted(estimator, X)
    refits.weights = arguments.row_weights(sample_weight, refits.n_rows)
    clusterer = last_step(estimator)
    if refits.weights is not None and "sample_weight" not in signature(clusterer.fit).parameters:
        raise TypeError(f"sample_weight was given, but {type(clusterer).__name__} takes none")
    return refits


def _unweighted(estimator: Any, X: TableLike) -> Refitter:
    """A pipeline's earlier steps are fitted once, as a metric is, so all parts share one space."""
    clusterer = last_step(estimator)
    while estimator is not clusterer:
        from sklearn.base import clone

        if len(estimator.steps) > 1:
            X = clone(estimator[:-1]).fit_transform(X)
        estimator = estimator.steps[-1][1]
    if isinstance(clusterer, Clusterer):
        return _Own(clusterer, X)
    params = clusterer.get_params()
    if any(str(params.get(name)).startswith("precomputed") for name in ("metric", "affinity")):
        return _OnMatrix(clusterer, X)
    return _OnFeatures(clusterer, X)


class Refitter:
    """Subclasses know their kind of table, and the distance between its rows."""

    table: Any
    n_rows: int
    weights: Floats | None = None

    def __init__(self, clusterer: Any) -> None:
        params = clusterer.get_params(deep=False)
        self.seed = arguments.seed(params.get("random_state", 0))
        self.progress = params.get("progress", "auto")
        self._template = clusterer
        # Set on every copy.
        self._settings: dict[str, Any] = {}

    def _copy(self) -> Any:
        raise NotImplementedError

    def take(self, rows: Array, beside: Array | None = None) -> Any:
        """Those rows as input to `fit`, or to `predict` of a model fitted on the rows `beside`."""
        raise NotImplementedError

    def nearest(self, rows: Array, among: Array) -> Integers:
        """For each of the rows, the position in `among` of the nearest one; -1 without any."""
        raise NotImplementedError

    def silhouette(self, labels: Integers) -> float:
        raise NotImplementedError

    def weights_of(self, rows: Array) -> Floats | None:
        return None if self.weights is None else self.weights[rows]

    def fit(self, table: Any, weights: Floats | None, **params: Any) -> tuple[Any, Integers]:
        """A fitted copy and its labels. Of `params`, only those that it has are set."""
        model = self._copy()
        known, wanted = model.get_params(deep=False), {**self._settings, **params}
        model.set_params(**{name: value for name, value in wanted.items() if name in known})
        return model, np.asarray(model.fit_predict(table, **weighted(weights)), dtype=np.int64)


class _Own(Refitter):
    def __init__(self, clusterer: Clusterer, X: TableLike) -> None:
        super().__init__(clusterer)
        frame = as_frame(X)
        self.table, self.n_rows = replace(frame, column=cache(frame.cells)), len(frame)
        self._settings = {"random_state": self.seed, "progress": False}
        self._gower: tuple[MixedMetric, Rows] | None = None
        if isinstance(clusterer, MetricEstimator):
            self._gower = metric_for(clusterer, self.table)
            self._settings["metric"] = self._gower[0]
        if isinstance(clusterer, KMedoids) and _are_positions(clusterer.init):
            # In a part of the table, they would be those of other rows.
            metric, rows = self._distance()
            starts = [arguments.whole("init", row, 0, len(rows) - 1) for row in clusterer.init]
            self._settings["init"] = metric._fitted.schema.decode(rows.cells[:, starts])

    def _distance(self) -> tuple[MixedMetric, Rows]:
        if self._gower is None:
            numeric: dict[Any, KindName] = dict.fromkeys(self.table.header.labels, "numeric")
            default = MixedMetric(kinds=numeric, n_jobs=self._template.n_jobs)
            self._gower = fitted_for(None, self.table, default)
        return self._gower

    def _copy(self) -> Any:
        return unfitted(self._template)

    def take(self, rows: Array, beside: Array | None = None) -> Any:
        return self.table.take(rows)

    def nearest(self, rows: Array, among: Array) -> Integers:
        metric, _ = self._distance()
        return metric.kneighbors(self.take(rows), self.take(among), 1)[1][:, 0]

    def silhouette(self, labels: Integers) -> float:
        metric, rows = self._distance()
        return silhouette_score(rows, labels, metric)


def _are_positions(init: Any) -> bool:
    return is_bare_row(init) or isinstance(init, (range, pd.Index, pd.Series))


class _Foreign(Refitter):
    """One that follows scikit-learn's protocol."""

    def __init__(self, clusterer: Any, X: TableLike) -> None:
        super().__init__(clusterer)
        if library_of(X) == "scipy":
            X = X.tocsr()
        elif isinstance(X, dict):
            X = pd.DataFrame(X)
        elif not hasattr(X, "shape"):
            X = np.asarray(X)
        if len(X.shape) != 2:
            raise ValueError(f"expected a 2-D table, got the shape {X.shape}")
        self.table, self.n_rows = X, X.shape[0]
        self._settings = {"random_state": self.seed % 2**32}

    def _copy(self) -> Any:
        from sklearn.base import clone

        return clone(self._template)

    def _sampled_silhouette(self, labels: Integers, metric: Any) -> float:
        from sklearn.metrics import silhouette_score

        rows = np.random.default_rng(self.seed).permutation(np.flatnonzero(labels >= 0))
        rows = rows[:_SILHOUETTE_ROWS]
        if not 1 < len(np.unique(labels[rows])) < len(rows):
            return np.nan
        return float(silhouette_score(self.take(rows), labels[rows], metric=metric))


class _OnFeatures(_Foreign):
    """Rows are compared by the clusterer's own `metric`; if they hold text, by Gower's distance."""

    def take(self, rows: Array, beside: Array | None = None) -> Any:
        return self.table.take(rows) if library_of(self.table) in _TAKING else self.table[rows]

    @cached_property
    def _gower(self) -> MixedMetric | None:
        from sklearn.utils import check_array

        try:
            check_array(self.table, accept_sparse=True, dtype=[np.float64, np.float32])
        except ValueError:
            return MixedMetric(missing="expected").fit(self.table)
        return None

    @property
    def _metric(self) -> Any:
        return getattr(self._template, "metric", None) or "euclidean"

    def nearest(self, rows: Array, among: Array) -> Integers:
        from sklearn.neighbors import NearestNeighbors

        if self._gower is not None:
            return self._gower.kneighbors(self.take(rows), self.take(among), 1)[1][:, 0]
        search = NearestNeighbors(n_neighbors=1, metric=self._metric).fit(self.take(among))
        return np.asarray(search.kneighbors(self.take(rows))[1][:, 0])

    def silhouette(self, labels: Integers) -> float:
        if self._gower is not None:
            return silhouette_score(None, labels, self._gower)
        return self._sampled_silhouette(labels, self._metric)


class _OnMatrix(_Foreign):
    """The table is a matrix of distances, or of similarities for a precomputed `affinity`."""

    def __init__(self, clusterer: Any, X: TableLike) -> None:
        super().__init__(clusterer, X)
        self.table = np.asarray(self.table)
        if self.table.shape != (self.n_rows, self.n_rows):
            raise ValueError(
                "a precomputed matrix must be dense and square, to be cut down to a part of the "
                f"rows, got {brief(X)}"
            )
        self._holds_distances = getattr(clusterer, "affinity", None) != "precomputed"

    def take(self, rows: Array, beside: Array | None = None) -> Any:
        return self.table[np.ix_(rows, rows if beside is None else beside)]

    def nearest(self, rows: Array, among: Array) -> Integers:
        block = self.take(rows, among)
        return np.asarray(block.argmin(axis=1) if self._holds_distances else block.argmax(axis=1))

    def silhouette(self, labels: Integers) -> float:
        return self._sampled_silhouette(labels, "precomputed") if self._holds_distances else np.nan


def weighted(weights: Floats | None) -> dict[str, Floats]:
    """The arguments that pass them to a method, which may take none."""
    return {} if weights is None else {"sample_weight": weights}


def cluster_sizes(labels: Integers, count: int = 0, weights: Floats | None = None) -> Array:
    return np.bincount(labels.clip(-1) + 1, weights, count + 1)[1:]


def overlaps(a: Integers, b: Integers, weights: Floats | None) -> tuple[Integers, Integers, Array]:
    """The pairs of clusters that share rows under two labellings, and the weight of those rows."""
    both, width = (a >= 0) & (b >= 0), int(b.max(initial=0)) + 1
    codes, pairs = pd.factorize(a[both] * width + b[both], sort=True)
    return (
        pairs // width,
        pairs % width,
        np.bincount(codes, None if weights is None else weights[both]),
    )

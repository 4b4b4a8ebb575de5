"""What the three clusterers share."""

from __future__ import annotations

import copy
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from .. import _core
from .._base import Saveable, Transformer, WeightedEstimator
from .._metric.estimators import MetricEstimator
from .._metric.mixed_metric import MixedMetric
from .._table.frames import Header, as_frame
from .._typing import Array, Floats, Integers
from .._utils import arguments, jobs

Self = TypeVar("Self", bound="Clusterer")
SEEDINGS = ("k-means++", "farthest", "uniform")


class Clusterer(WeightedEstimator, Saveable):
    """Subclasses say how a table becomes numbers, and what they show of the result."""

    _estimator_kind = "clusterer"

    cluster_centers_: Any

    def __init__(
        self,
        n_clusters: int,
        metric: Any,
        init: Any,
        n_init: int,
        max_iter: int,
        tol: float,
        random_state: Any,
        n_jobs: int | None,
        progress: bool | str,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    def _own_settings(self) -> dict[str, Any]:
        return {}

    def _learn_table(self, X: Any) -> tuple[Floats, _core.Metric | None]:
        """Fits whatever encodes rows, and returns X encoded."""
        raise NotImplementedError

    def _encode(self, X: Any) -> Floats:
        raise NotImplementedError

    def _header(self) -> Header:
        raise NotImplementedError

    def _present(self) -> None:
        """Sets the attributes that follow from `_centres`, `_cost` and `_model`."""
        raise NotImplementedError

    def _cost_function(self) -> Any:
        return None

    def _running(self, title: str) -> Any:
        # A Python function would only make threads queue for the GIL.
        return jobs.running(
            title, self.n_jobs if self._cost_function() is None else 1, self.progress
        )

    def fit(self: Self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster the rows of X. A weight of 2 counts as two rows; one of 0 is only labelled."""
        # Fitted on a copy, so that a failure leaves no half of a model behind.
        draft = copy.copy(self)
        draft._fit(X, sample_weight)
        self.__dict__ = draft.__dict__
        return self

    def _fit(self, X: Any, sample_weight: Any) -> None:
        settings = {
            "n_clusters": arguments.whole("n_clusters", self.n_clusters),
            "n_init": arguments.whole("n_init", self.n_init, 1, 10**6),
            "max_iter": arguments.whole("max_iter", self.max_iter),
            "tol": arguments.number("tol", self.tol),
            "seed": arguments.seed(self.random_state),
            **self._own_settings(),
        }
        frame = as_frame(X)
        weights = arguments.row_weights(sample_weight, len(frame))
        kept = None if weights is None or weights.all() else np.flatnonzero(weights)
        n_rows = len(frame if kept is None else kept)
        if 0 < n_rows < self.n_clusters:
            raise ValueError(
                f"n_clusters={self.n_clusters} is more than the number of rows, n_samples={n_rows}"
            )
        cells, metric = self._learn_table(X if kept is None else frame.take(kept))
        if weights is not None and kept is not None:
            weights = weights[kept]
        with self._running("fit") as job:
            fitted = _core.fit_clusters(
                cells,
                weights,
                metric,
                {**settings, "init": self._starts()},
                self._cost_function(),
                job,
            )
        self._model, self.labels_, self._centres, self.populations_, self._cost, self.n_iter_ = (
            fitted
        )
        self._note_header(self._header())
        self._present()
        if kept is not None:
            self.labels_ = self.predict(X)

    def _starts(self) -> Any:
        if isinstance(self.init, str) or self.init is None:
            return arguments.one_of("init", self.init, SEEDINGS)
        centres = self._encode(self.init)
        if centres.shape[1] != self.n_clusters:
            raise ValueError(
                f"init has {centres.shape[1]} centres, but n_clusters={self.n_clusters}"
            )
        return centres.T.ravel().tolist()

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None) -> Integers:
        """`fit`, then `labels_`."""
        return self.fit(X, sample_weight=sample_weight).labels_

    def _assign(self, X: Any) -> tuple[Integers, Floats]:
        self._require_fit()
        with self._running("predict") as job:
            return _core.predict_clusters(self._model, self._encode(X), self._cost_function(), job)

    def predict(self, X: Any) -> Integers:
        """Each row's cluster; -1 for a row with nothing observed."""
        return self._assign(X)[0]

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the summed cost of the rows; for KAMILA, their log-likelihood. Higher is better."""
        costs = self._assign(X)[1]
        weights = arguments.row_weights(sample_weight, len(costs))
        return -float((costs if weights is None else costs * weights).sum())

    def _per_cluster(self, X: Any) -> Floats:
        self._require_fit()
        with self._running("transform") as job:
            return _core.transform_clusters(
                self._model, self._encode(X), self._cost_function(), job
            )

    def _state(self) -> dict[str, Any]:
        return {
            "model": self._model,
            "labels": self.labels_,
            "centres": self._centres,
            "populations": self.populations_,
            "cost": self._cost,
            "n_iter": self.n_iter_,
        }

    def _restore(self, state: dict[str, Any]) -> None:
        self._model, self.labels_, self._centres = state["model"], state["labels"], state["centres"]
        self.populations_, self._cost, self.n_iter_ = (
            state["populations"],
            state["cost"],
            state["n_iter"],
        )
        # Has the core check the model now, not at its first use.
        with jobs.running("load") as job:
            _core.predict_clusters(self._model, self._encode([]), None, job)
        self._note_header(self._header())
        self._present()


class MixedClusterer(MetricEstimator, Clusterer):
    """A clusterer that reads its table through a `MixedMetric`."""

    _default_weights: str

    def _default_metric(self) -> MixedMetric:
        return MixedMetric(self._default_weights)

    def _learn_table(self, X: Any) -> tuple[Floats, _core.Metric | None]:
        return self._learn_metric(X).cells, self._fitted.core

    def _encode(self, X: Any) -> Floats:
        return self._encoded(X).cells

    def _header(self) -> Header:
        return self._fitted.schema.header

    def _present(self) -> None:
        self.cluster_centers_ = self._fitted.schema.decode(self._centres).rename_axis(
            index="cluster"
        )


class CostTransformer(Clusterer, Transformer):
    """A clusterer that also turns rows into one value per cluster."""

    def _transformed(self, X: Any) -> Floats:
        return self._per_cluster(X)

    def transform(self, X: Any) -> Any:
        """Each row's cost against each centre; for Euclidean k-means, its distance to each."""
        values = self._transformed(X)
        index = X.index if isinstance(X, pd.DataFrame) else pd.RangeIndex(len(values))
        return self._contained(values, index, self.get_feature_names_out)

    def fit_transform(self, X: Any, y: Any = None, sample_weight: Any = None) -> Any:
        """`fit`, then `transform`."""
        return self.fit(X, sample_weight=sample_weight).transform(X)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The names of the columns of `transform`."""
        self._require_fit()
        self._input_names(input_features, self._header().labels)
        prefix = type(self).__name__.lower()
        return np.array(
            [f"{prefix}{cluster}" for cluster in range(len(self.populations_))], dtype=object
        )

"""KAMILA."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from .._base import saveable
from .._schema.schema import label_index
from .._typing import Floats
from .._utils import arguments
from .centroid import MixedClusterer


@saveable
class KAMILA(MixedClusterer):
    """KAMILA (Foss et al. 2016), which needs no balance between numbers and categories.

    A row joins the cluster with the highest sum of a spherical log-density, estimated from the
    distances to the centres, and the log-probabilities of its levels.

    Parameters
    ----------
    smoothing : float
        Added to the count of every level in every cluster.
    bandwidth : "silverman" or a number
        Of the density estimate, in standard deviations.
    metric : MixedMetric or None
        Gives kinds and weights; None is equal weights. It is never modified.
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
    labels_, cluster_centers_, populations_, n_iter_, metric_, log_likelihood_
    level_probabilities_ : mapping from each nominal column to a frame of clusters by levels
    """

    _default_weights = "equal"

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        smoothing: float = 1.0,
        bandwidth: float | str = "silverman",
        metric: Any = None,
        init: Any = "k-means++",
        n_init: int = 10,
        max_iter: int = 50,
        tol: float = 0.0,
        random_state: Any = None,
        n_jobs: int | None = None,
        progress: bool | str = "auto",
    ) -> None:
        self.smoothing = smoothing
        self.bandwidth = bandwidth
        super().__init__(
            n_clusters, metric, init, n_init, max_iter, tol, random_state, n_jobs, progress
        )

    def _own_settings(self) -> dict[str, Any]:
        settings = {"smoothing": arguments.number("smoothing", self.smoothing)}
        if isinstance(self.bandwidth, str):
            arguments.one_of("bandwidth", self.bandwidth, ("silverman",))
            return settings
        return {**settings, "bandwidth": arguments.number("bandwidth", self.bandwidth, 1e-3, 1e3)}

    def _present(self) -> None:
        super()._present()
        self.log_likelihood_ = -self._cost
        by_label = np.argsort(self._model["numbering"])
        remaining = np.exp(self._model["mixture"][0]).reshape(-1, len(by_label)).T[by_label]
        self.level_probabilities_: dict[Any, pd.DataFrame] = {}
        for column, (_, levels, _, _) in zip(self._fitted.schema.columns, self._model["axes"]):
            own, remaining = remaining[:, : len(column.levels)], remaining[:, levels:]
            if not column.ordered:
                self.level_probabilities_[column.label] = pd.DataFrame(
                    own,
                    index=self.cluster_centers_.index,
                    columns=label_index(column.levels, "level"),
                )

    def predict_proba(self, X: Any) -> Floats:
        """Each row's probability of each cluster, with all clusters equally likely beforehand."""
        return self._per_cluster(X)

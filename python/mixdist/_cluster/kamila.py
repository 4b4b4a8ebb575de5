"""KAMILA."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from .. import _core
from .._base import saveable
from .._metric.fitted import FittedMetric
from .._metric.mixed_metric import MixedMetric
from .._schema.schema import label_index
from .._typing import Floats, Progress, Seed, TableLike
from .._utils import arguments
from .._utils.memory import empty
from .centroid import Init, MixedClusterer


@saveable
class KAMILA(MixedClusterer):
    """KAMILA (Foss et al. 2016), which needs no balance between numbers and categories.

    A row joins the cluster with the highest sum of a spherical log-density, estimated from the
    distances to the centres, and the log-probabilities of its levels.

    Parameters
    ----------
    n_clusters : int, default 8
    smoothing : float, default 1
        Added to the count of every level in every cluster.
    bandwidth : float or "silverman", default "silverman"
        Of the density estimate, in standard deviations.
    clip_quantile : float, default 0.01
        A numeric tail is winsorised at this quantile if its extreme lies beyond it by more than
        half the inner range, so that outliers get no cluster of their own. 0 turns that off.
    metric : MixedMetric, optional
        Gives kinds and weights; None gives all columns equal shares. Of balanced weights, it takes
        each column's share of the distance. It is never modified.
    init : {"k-means++", "farthest", "uniform"} or table, default "k-means++"
        How starting centres are chosen, or the centres themselves.
    n_init : int, default 10
        Starts, of which the best is kept. Given centres make one.
    max_iter : int, default 50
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
    cluster_centers_ : DataFrame
        Means and modes, in the table's own units and level names.
    clipped_ : dict
        For each winsorised column, the two ends that its values are clipped to.
    metric_ : MixedMetric
        Fitted, and without rows. `clip_quantile` does not change it.
    log_likelihood_ : float
    level_probabilities_ : dict of DataFrame
        For each nominal column, clusters by levels.

    Examples
    --------
    >>> table = {"spend": [10.0, 12.0, 11.0, 90.0, 95.0], "plan": list("aaabb")}
    >>> model = mixdist.KAMILA(2, random_state=0).fit(table)
    >>> model.level_probabilities_["plan"].round(2).values.tolist()
    [[0.8, 0.2], [0.25, 0.75]]
    """

    _algorithm = "kamila"

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        smoothing: float = 1.0,
        bandwidth: float | Literal["silverman"] = "silverman",
        clip_quantile: float = 0.01,
        metric: MixedMetric | None = None,
        init: Init = "k-means++",
        n_init: int = 10,
        max_iter: int = 50,
        tol: float = 0.0,
        random_state: Seed = None,
        n_jobs: int | None = None,
        progress: Progress = "auto",
    ) -> None:
        self.smoothing = smoothing
        self.bandwidth = bandwidth
        self.clip_quantile = clip_quantile
        super().__init__(
            n_clusters, metric, init, n_init, max_iter, tol, random_state, n_jobs, progress
        )

    def _default_metric(self) -> MixedMetric:
        # It standardises every column, so `metric_` must show equal shares.
        return MixedMetric(min_diversity=0)

    def _iterate(
        self, cells: Floats, weights: Floats | None, settings: dict[str, Any], job: _core.Job
    ) -> dict[str, Any]:
        smoothing, bandwidth = arguments.number("smoothing", self.smoothing), None
        if isinstance(self.bandwidth, str):
            arguments.one_of("bandwidth", self.bandwidth, ("silverman",))
        else:
            bandwidth = arguments.number("bandwidth", self.bandwidth, 1e-3, 1e3)
        metric = _with_shares_as_weights(self._fitted).core
        # Smoothing and the bandwidth go by the number of rows, so the weights must sum to that.
        mean = 1.0 if weights is None else float(weights.mean())
        task = cells, None if weights is None else weights / mean, settings
        found = _core.fit_kamila(task, metric, smoothing, bandwidth, job)
        return {**found, "cost": found["cost"] * mean}

    def _take(self, result: dict[str, Any]) -> None:
        super()._take(result)
        self.log_likelihood_ = -self._cost
        numbering = self._model["numbering"]
        logarithms = self._model["log_probabilities"].reshape(-1, len(numbering)).T
        remedy = "use fewer clusters, or leave out columns with many levels"
        remaining = empty(logarithms.shape, np.float64, "the level probabilities", remedy)
        remaining[numbering] = logarithms
        np.exp(remaining, out=remaining)
        self.level_probabilities_: dict[Any, pd.DataFrame] = {}
        for column, axis in zip(self._fitted.schema.columns, self._model["axes"], strict=True):
            own, remaining = remaining[:, : len(column.levels)], remaining[:, axis["levels"] :]
            if not column.ordered:
                self.level_probabilities_[column.label] = pd.DataFrame(
                    own,
                    index=pd.RangeIndex(len(numbering), name="cluster"),
                    columns=label_index(column.levels, "level"),
                    copy=False,
                )

    def predict_proba(self, X: TableLike) -> Floats:
        """Give each row's probability of each cluster, with all equally likely beforehand.

        Parameters
        ----------
        X : table

        Returns
        -------
        ndarray of shape (rows, n_clusters)

        Examples
        --------
        >>> table = {"spend": [10.0, 12.0, 11.0, 90.0, 95.0], "plan": list("aaabb")}
        >>> model = mixdist.KAMILA(2, random_state=0).fit(table)
        >>> model.predict_proba({"spend": [None], "plan": ["a"]}).round(2)
        array([[0.76, 0.24]])
        """
        self._require_fit()
        return self._per_cluster(X)


def _with_shares_as_weights(fitted: FittedMetric) -> FittedMetric:
    """Balanced weights make up for spreads under range scaling, which KAMILA does not use."""
    if not fitted.by_share:
        return fitted
    # A constant column has no spread to undo, and counts as the weightiest other one.
    most = max(c.weight * c.expected for c in fitted.schema.columns) or 1.0
    columns = [
        replace(c, weight=c.weight * c.expected or most) if c.weight > 0 else c
        for c in fitted.schema.columns
    ]
    return fitted.with_schema(replace(fitted.schema, columns=columns))

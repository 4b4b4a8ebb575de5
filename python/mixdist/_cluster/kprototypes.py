"""K-prototypes."""

from __future__ import annotations

from typing import Any

from .._base import saveable
from .._utils import arguments
from .centroid import CostTransformer, MixedClusterer


@saveable
class KPrototypes(MixedClusterer, CostTransformer):
    """K-prototypes (Huang 1997): means for numbers, modes for categories.

    A row's cost is the weighted sum of squared range-scaled differences, plus `gamma` times the
    weight of each mismatch. Missing cells cost nothing.

    Parameters
    ----------
    gamma : number, "auto" or "modha-spangler"
        "auto" is the mean standard deviation of the scaled numeric columns. "modha-spangler"
        searches nine values around it.
    metric : MixedMetric or None
        Gives kinds, ranges and weights; None is balanced. It is never modified.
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
    labels_, cluster_centers_, populations_, n_iter_, metric_, gamma_, cost_
    """

    _default_weights = "balanced"

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        gamma: float | str = "auto",
        metric: Any = None,
        init: Any = "k-means++",
        n_init: int = 10,
        max_iter: int = 100,
        tol: float = 0.0,
        random_state: Any = None,
        n_jobs: int | None = None,
        progress: bool | str = "auto",
    ) -> None:
        self.gamma = gamma
        super().__init__(
            n_clusters, metric, init, n_init, max_iter, tol, random_state, n_jobs, progress
        )

    def _own_settings(self) -> dict[str, Any]:
        if isinstance(self.gamma, str):
            return {"gamma": arguments.one_of("gamma", self.gamma, ("auto", "modha-spangler"))}
        return {"gamma": arguments.number("gamma", self.gamma)}

    def _present(self) -> None:
        super()._present()
        self.gamma_: float = self._model["gamma"]
        self.cost_ = self._cost

"""K-prototypes."""

from typing import Any, Literal

from .. import _core
from .._base import saveable
from .._metric.mixed_metric import MixedMetric
from .._typing import Floats, Progress, Seed
from .._utils import arguments
from .centres import CostTransformer
from .centroid import Init, MixedClusterer

type GammaRule = Literal["auto", "modha-spangler"]


@saveable
class KPrototypes(MixedClusterer, CostTransformer):
    """K-prototypes (Huang 1997): means for numbers, modes for categories.

    A row's cost is the weighted sum of squared range-scaled differences, plus `gamma` times the
    weight of each mismatch. Missing cells cost nothing.

    Parameters
    ----------
    n_clusters : int, default 8
    gamma : float, "auto" or "modha-spangler", default "auto"
        "auto" is the mean standard deviation of the scaled numeric columns. "modha-spangler"
        searches nine values around it.
    clip_quantile : float, default 0.01
        A numeric tail is winsorised at this quantile if its extreme lies beyond it by more than
        half the inner range, so that outliers get no cluster of their own. 0 turns that off.
    metric : MixedMetric, optional
        Gives kinds, ranges and weights; None is balanced. It is never modified.
    init : {"k-means++", "farthest", "uniform"} or table, default "k-means++"
        How starting centres are chosen, or the centres themselves.
    n_init : int, default 10
        Starts, of which the best is kept. Given centres make one.
    max_iter : int, default 100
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
    gamma_ : float
    cost_ : float
        The weighted sum of the rows' costs.

    Examples
    --------
    >>> table = {"spend": [10.0, 12.0, 11.0, 90.0, 95.0], "plan": list("aaabb")}
    >>> mixdist.KPrototypes(2, random_state=0).fit(table).cluster_centers_.round(1).values.tolist()
    [[11.0, 'a'], [92.5, 'b']]
    """

    _algorithm = "kprototypes"

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        gamma: float | GammaRule = "auto",
        clip_quantile: float = 0.01,
        metric: MixedMetric | None = None,
        init: Init = "k-means++",
        n_init: int = 10,
        max_iter: int = 100,
        tol: float = 0.0,
        random_state: Seed = None,
        n_jobs: int | None = None,
        progress: Progress = "auto",
    ) -> None:
        self.gamma = gamma
        self.clip_quantile = clip_quantile
        super().__init__(
            n_clusters, metric, init, n_init, max_iter, tol, random_state, n_jobs, progress
        )

    def _default_metric(self) -> MixedMetric:
        return MixedMetric("balanced")

    def _iterate(
        self, cells: Floats, weights: Floats | None, settings: dict[str, Any], job: _core.Job
    ) -> dict[str, Any]:
        gamma = (
            arguments.one_of("gamma", self.gamma, GammaRule)
            if isinstance(self.gamma, str)
            else arguments.number("gamma", self.gamma)
        )
        return _core.fit_kprototypes((cells, weights, settings), self._fitted.core, gamma, job)

    def _take(self, result: dict[str, Any]) -> None:
        super()._take(result)
        self.gamma_: float = self._model["gamma"]
        self.cost_ = self._cost

"""K-medoids."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd

from .. import _core
from .._base import saveable
from .._io.saved import require_sound
from .._metric.estimators import MetricEstimator
from .._metric.mixed_metric import MixedMetric
from .._table.frames import Frame
from .._typing import Array, Floats, Integers, Progress, Seed, TableLike
from .._utils import arguments
from .._utils.messages import brief, listing, warn
from .centres import CostTransformer, decoded_centres

type Seeding = Literal["k-means++", "random"]


@saveable
class KMedoids(CostTransformer, MetricEstimator):
    """K-medoids (PAM) on Gower's distance: each cluster's centre is one of its rows.

    It lowers the sum of the rows' distances to their nearest medoids by FasterPAM's swaps, with no
    distance matrix. Up to 5,000 rows, no single swap lowers that cost further. In larger tables,
    only the most promising rows are tried as medoids.

    Parameters
    ----------
    n_clusters : int, default 8
    metric : MixedMetric, optional
        None is balanced, with `missing="expected"`. It is never modified. A pair with nothing in
        common is at the distance 1.
    init : {"k-means++", "random"}, row positions or table, default "k-means++"
        How the first medoids are drawn, or those medoids. Each row of a table stands for the
        nearest fitted row.
    n_init : int, default 10
        Starts, each on a sample. The best is improved on the whole table. Given medoids make one.
    max_iter : int, default 100
        The most passes over the candidates for a swap.
    random_state : int, generator or None
        One seed gives one result on any number of threads.
    n_jobs, progress
        As for `MixedMetric`.

    Attributes
    ----------
    labels_ : ndarray of shape (rows,)
        Clusters count from 0 by falling population; -1 is a row with nothing observed.
    medoid_indices_ : ndarray of shape (n_clusters,)
        The medoids' positions in the fitted table.
    cluster_centers_ : DataFrame
        Those rows, as the metric reads them. They are the model, so a saved file holds them.
    populations_ : ndarray of shape (n_clusters,)
        Each cluster's share of the weight.
    cost_ : float
        The weighted sum of the rows' distances to their medoids.
    n_iter_ : int
    metric_ : MixedMetric
        Fitted, and without rows.

    Examples
    --------
    >>> table = {"spend": [10.0, 15.0, 11.0, 90.0, 95.0, 99.0, 12.0], "plan": list("aaabbba")}
    >>> model = mixdist.KMedoids(2, random_state=0).fit(table, sample_weight=[1, 1, 2, 1, 1, 1, 1])
    >>> model.medoid_indices_
    array([2, 4])
    >>> model.cluster_centers_.values.tolist()
    [[11.0, 'a'], [95.0, 'b']]
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        metric: MixedMetric | None = None,
        init: Seeding | Sequence[int] | Array | pd.DataFrame = "k-means++",
        n_init: int = 10,
        max_iter: int = 100,
        random_state: Seed = None,
        n_jobs: int | None = None,
        progress: Progress = "auto",
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    def _find_centres(
        self, X: Frame, weights: Floats | None, kept: Integers | None
    ) -> dict[str, Any]:
        settings = self._settings()
        cells = self._learn_metric(X).cells
        with self._running("fit") as job:
            settings["init"] = self._starts(cells, kept, job)
            found = _core.fit_kmedoids(cells, weights, settings, self._fitted.core, job)
        medoids = found["medoids"]
        centres = np.ascontiguousarray(cells[:, medoids])
        positions = medoids if kept is None else kept[medoids]
        self._warn_of_sparse_medoids(centres, positions)
        return {**found, "centres": centres, "medoids": positions}

    def _warn_of_sparse_medoids(self, centres: Floats, positions: Integers) -> None:
        sparse = self._fitted.schema.filled_counts(centres) < self._fitted.least_filled
        if self._fitted.missing == "skip" and sparse.any():
            warn(
                f"the medoid in row {listing(positions[sparse].tolist())} has under "
                f"{self._fitted.least_filled:g} filled cells, so with missing='skip' it is close "
                "to unlike rows; drop it or use missing='expected'. min_filled=0 silences this"
            )

    def _starts(self, cells: Floats, kept: Integers | None, job: _core.Job) -> str | list[int]:
        """The name of a seeding, or positions in `cells`."""
        if isinstance(self.init, str) or not hasattr(self.init, "__len__"):
            return arguments.one_of("init", self.init, Seeding)
        is_flat = getattr(self.init, "ndim", 1) == 1 and not isinstance(self.init, dict)
        if is_flat and all(map(np.isscalar, self.init)):
            starts = _among(self.init, np.arange(cells.shape[1]) if kept is None else kept)
        else:
            given = self._fitted.schema.encode(self.init, owner="KMedoids").cells
            starts = _core.predict_medoids(self._fitted.core, cells, given, job)[0].tolist()
        if len(starts) != self.n_clusters:
            raise ValueError(f"init has {len(starts)} medoids, but n_clusters={self.n_clusters}")
        if len(set(starts) - {-1}) < len(starts):
            raise ValueError(
                f"init must stand for different rows that have a value, got init={brief(self.init)}"
            )
        return starts

    def _take(self, result: dict[str, Any]) -> None:
        super()._take(result)
        self.medoid_indices_: Integers = result["medoids"]
        self.cost_ = self._cost

    def _decoded_centres(self) -> pd.DataFrame:
        return decoded_centres(self._fitted.schema, self._centres)

    def _assign(self, X: TableLike) -> tuple[Integers, Floats]:
        cells = self._encoded(X).cells
        with self._running("predict") as job:
            return _core.predict_medoids(self._fitted.core, self._centres, cells, job)

    def _per_cluster(self, X: TableLike) -> Floats:
        cells = self._encoded(X).cells
        with self._running("transform") as job:
            return _core.transform_medoids(self._fitted.core, self._centres, cells, job)

    def _state(self) -> dict[str, Any]:
        return {**super()._state(), "medoids": self.medoid_indices_}

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        medoids = self.medoid_indices_
        require_sound(medoids.dtype == np.int64, "medoids")
        require_sound(medoids.shape == self.populations_.shape, "medoids")
        require_sound(((medoids >= 0) & (medoids < len(self.labels_))).all(), "medoids")


def _among(positions: Any, kept: Integers) -> list[int]:
    """Where `positions` stand among the rows that are fitted."""
    wanted = [arguments.whole("init", position, 0, int(kept[-1])) for position in positions]
    found = np.searchsorted(kept, wanted)
    if (kept[found] != wanted).any():
        raise ValueError(f"init names a row whose sample_weight is 0: init={brief(positions)}")
    return list(map(int, found))

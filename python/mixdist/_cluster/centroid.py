"""Lloyd's iteration: what k-means, k-prototypes and KAMILA share."""

from collections.abc import Callable, Iterator
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd

from .. import _core
from .._io.saved import require_sound
from .._metric.cluster_summary import group_means
from .._metric.estimators import MetricEstimator
from .._table.frames import Frame
from .._typing import Array, Floats, Integers, Progress, Seed, TableLike
from .._utils import arguments
from .centres import CentreClusterer, decoded_centres

type Seeding = Literal["k-means++", "farthest", "uniform"]
type Init = Seeding | pd.DataFrame | Array | list[Any] | dict[Any, Any]
type CostFunction = Callable[[Floats], Floats]


class CentroidClusterer(CentreClusterer):
    """Subclasses say how a table becomes numbers, and which routine of the core fits them."""

    # The model's name in the core and in saved files.
    _algorithm: ClassVar[str]

    def __init__(
        self,
        n_clusters: int,
        metric: Any,
        init: Init,
        n_init: int,
        max_iter: int,
        tol: float,
        random_state: Seed,
        n_jobs: int | None,
        progress: Progress,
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

    def _learn_table(self, X: TableLike, weights: Floats | None) -> Floats:
        """Fits whatever encodes rows, and returns X encoded."""
        raise NotImplementedError

    def _encode(self, X: TableLike) -> Floats:
        raise NotImplementedError

    def _iterate(
        self, cells: Floats, weights: Floats | None, settings: dict[str, Any], job: _core.Job
    ) -> dict[str, Any]:
        raise NotImplementedError

    def _cost_function(self) -> CostFunction | None:
        return None

    def _find_centres(
        self, X: Frame, weights: Floats | None, kept: Integers | None
    ) -> dict[str, Any]:
        settings = {**self._settings(), "tol": arguments.number("tol", self.tol)}
        cells = self._learn_table(X, weights)
        with self._running("fit") as job:
            found = self._iterate(cells, weights, {**settings, "init": self._starts()}, job)
        for slot, values in self._unclipped(X, cells):
            found["centres"][slot] = group_means(values, found["labels"], self.n_clusters, weights)
        return found

    def _unclipped(self, X: Frame, cells: Floats) -> Iterator[tuple[int, Floats]]:
        """The real values of each column that the fit saw clipped."""
        return iter(())

    def _starts(self) -> str | list[float]:
        if isinstance(self.init, str) or self.init is None:
            return arguments.one_of("init", self.init, Seeding)
        centres = self._encode(self.init)
        if centres.shape[1] != self.n_clusters:
            raise ValueError(
                f"init has {centres.shape[1]} centres, but n_clusters={self.n_clusters}"
            )
        values: list[float] = centres.T.ravel().tolist()
        return values

    def _take(self, result: dict[str, Any]) -> None:
        super()._take(result)
        self._model: dict[str, Any] = result["model"]
        require_sound(self._model["algorithm"] == self._algorithm, "class and model")

    def _assign(self, X: TableLike) -> tuple[Integers, Floats]:
        with self._running("predict") as job:
            return _core.predict_clusters(self._model, self._encode(X), self._cost_function(), job)

    def _per_cluster(self, X: TableLike) -> Floats:
        with self._running("transform") as job:
            return _core.transform_clusters(
                self._model, self._encode(X), self._cost_function(), job
            )

    def _state(self) -> dict[str, Any]:
        return {**super()._state(), "model": self._model}


class MixedClusterer(CentroidClusterer, MetricEstimator):
    """Lloyd's iteration on the columns of a `MixedMetric`."""

    clip_quantile: float

    def _learn_table(self, X: TableLike, weights: Floats | None) -> Floats:
        quantile = arguments.number("clip_quantile", self.clip_quantile, 0, 0.4999)
        rows = self._learn_metric(X)
        with self._running("fit") as job:
            self._fitted, rows = self._fitted.with_far_tails_clipped(rows, quantile, weights, job)
        return rows.cells

    def _take(self, result: dict[str, Any]) -> None:
        super()._take(result)
        self.clipped_: dict[Any, tuple[Any, ...]] = {
            column.label: tuple(column.decode(np.array([column.low, column.high])))
            for column in self._fitted.schema.columns
            if column.winsorised
        }

    def _decoded_centres(self) -> pd.DataFrame:
        return decoded_centres(self._fitted.schema, self._centres)

    def _unclipped(self, X: Frame, cells: Floats) -> Iterator[tuple[int, Floats]]:
        schema = self._fitted.schema
        slots = (slot for slot, column in enumerate(schema.columns) if column.winsorised)
        return ((slot, schema.unclipped(slot, X, cells)) for slot in slots)

    def _encode(self, X: TableLike) -> Floats:
        return self._encoded(X).cells

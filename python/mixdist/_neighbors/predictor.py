"""What the classifier and the regressor share."""

from typing import Any, Literal, Self

import numpy as np

from .. import _core
from .._base import routing
from .._io.saved import require_sound
from .._metric.mixed_metric import MixedMetric
from .._table.frames import as_frame
from .._typing import Array, Floats, Progress, TableLike
from .._utils import arguments
from . import targets
from .searching import SearchingEstimator


class Predictor(SearchingEstimator):
    set_score_request = routing.set_score_request

    # Of shape (outputs, rows), as the core takes them. They go wherever the fitted rows go.
    _targets: Floats | None
    # The answer for a row that has no neighbour.
    _prior: Floats
    # Whether y had one dimension.
    _flat: bool
    # Only equal distances tie, and a tied vote goes to the first class, as in files of format 2.
    _exact_ties: bool

    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        weights: Literal["uniform", "distance"] = "uniform",
        metric: MixedMetric | None = None,
        n_jobs: int | None = None,
        progress: Progress = "auto",
    ) -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.metric = metric
        self.n_jobs = n_jobs
        self.progress = progress

    @property
    def _n_classes(self) -> int | None:
        """Over all outputs; None if the targets are numbers."""
        return None

    def _learn_targets(self, y: Array) -> None:
        """Sets `_targets` and `_prior`."""
        raise NotImplementedError

    def _by_distance(self) -> bool:
        return arguments.one_of("weights", self.weights, ("uniform", "distance")) == "distance"

    def fit(self, X: TableLike, y: Any) -> Self:
        """Keep the rows of a table and their targets.

        Parameters
        ----------
        X : table
        y : sequence, or a table with one column per output
            Paired with the rows by position. It also reaches the metric.

        Returns
        -------
        self

        Examples
        --------
        >>> table, labels = mixdist.make_mixed_blobs(random_state=0)
        >>> mixdist.KNeighborsClassifier().fit(table, labels).classes_
        array([0, 1, 2])
        """
        self._by_distance()
        with self._fitting():
            frame = as_frame(X)
            frame.require_cells()
            values = targets.given(y, len(frame), type(self).__name__)
            self._flat, self._exact_ties = values.ndim == 1, False
            self._learn_targets(values.reshape(len(values), -1))
            self._learn_rows(frame, values)
        return self

    def _poll(self, X: TableLike, otherwise: Floats, elects: bool = False) -> Floats:
        """Shares or means, or the winning classes. A row with no neighbour gets `otherwise`."""
        index, rows, given = self._index, self._encoded(X), self._targets
        assert given is not None
        with self._running("predict") as job:
            known = index.metric.core, index.rows.cells, index.eligible
            voters = self._search.get(
                lambda: _core.Voters(*known, given, self._n_classes, self._exact_ties, job)
            )
            found: Floats = voters.poll(rows.cells, self._k, self._by_distance(), elects, job)
        found[np.isnan(found[:, 0])] = found[index.blank(rows)] = otherwise
        return found

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.target_tags.multi_output = True
        return tags

    def _without_rows(self) -> Self:
        bare = super()._without_rows()
        bare._targets = None
        return bare

    def _state(self) -> dict[str, Any]:
        own = {"targets": self._targets, "prior": self._prior, "flat": self._flat}
        return {**super()._state(), **own, "exact_ties": self._exact_ties}

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        self._targets, self._prior = state["targets"], state["prior"]
        self._flat = arguments.flag("flat", state["flat"])
        self._exact_ties = arguments.flag("exact_ties", state["exact_ties"])
        require_sound(self._prior.dtype == np.float64 and self._prior.ndim == 1, "targets")
        if self._kept is not None:
            given = state["targets"]
            require_sound(
                given.dtype == np.float64 and given.shape[1:] == (len(self._kept),), "targets"
            )
            require_sound(len(self._prior) == (self._n_classes or len(given)), "targets")

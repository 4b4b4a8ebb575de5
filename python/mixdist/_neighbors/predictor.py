"""What the classifier and the regressor share."""

from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from .. import _core
from .._base import routing
from .._io.saved import require_sound
from .._metric.mixed_metric import MixedMetric
from .._metric.supervised import Targets
from .._schema.schema import Rows
from .._table.frames import as_frame
from .._typing import Array, Floats, Progress, TableLike
from .._utils import arguments
from .searching import SearchingEstimator

type Vote = Literal["soft", "uniform", "distance"]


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
    bandwidth_: float | None

    def __init__(
        self,
        n_neighbors: int = 30,
        *,
        weights: Vote = "soft",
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

    def _decoded(self, targets: Floats) -> list[Array]:
        """By output, as `y` had them."""
        return list(targets)

    def _default_metric(self) -> MixedMetric:
        return MixedMetric("supervised", missing="expected")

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
        weights = arguments.one_of("weights", self.weights, Vote)
        with self._fitting():
            frame = as_frame(X)
            frame.require_cells()
            values = arguments.complete_targets(y, len(frame), type(self).__name__)
            self._flat, self._exact_ties = values.ndim == 1, False
            self._learn_targets(values.reshape(len(values), -1))
            assert self._targets is not None
            are_classes = [self._n_classes is not None] * len(self._targets)
            cells = self._learn_rows(frame, Targets(self._targets, are_classes)).rows.cells
            self.bandwidth_ = None
            if weights == "soft":
                with self._running("fit") as job:
                    self.bandwidth_ = self._voters(job).bandwidth(cells, self._k, job)
        return self

    def _voters(self, job: _core.Job) -> _core.Voters:
        index, given = self._index, self._targets
        assert given is not None
        known = index.metric.core, index.rows.cells, index.eligible, given
        voters: _core.Voters = self._search.get(
            lambda: _core.Voters(*known, self._n_classes, self._exact_ties, job)
        )
        return voters

    def _question(self, X: TableLike) -> tuple[Rows, dict[str, Any]]:
        rows = self._index.rows if X is None else self._encoded(X)
        weights = arguments.one_of("weights", self.weights, Vote)
        if weights == "soft" and self.bandwidth_ is None:
            raise ValueError("weights='soft' was set after the fit, which learns its bandwidth")
        vote = {"k": self._k, "weights": weights, "bandwidth": self.bandwidth_}
        return rows, {"rows": rows.cells, "own": X is None, **vote}

    def _poll(self, X: TableLike, otherwise: Floats, elects: bool = False) -> Floats:
        """Shares or means, or the winning classes. A row with no neighbour gets `otherwise`."""
        rows, question = self._question(X)
        with self._running("predict") as job:
            found = self._voters(job).poll(question, elects, job)
        found[np.isnan(found[:, 0])] = found[self._index.blank(rows)] = otherwise
        return found

    def explain(self, X: TableLike) -> pd.DataFrame:
        """The fitted rows that vote on each row, nearest first.

        Parameters
        ----------
        X : table or None
            None is the fitted rows, each without itself.

        Returns
        -------
        DataFrame
            A line for each neighbour, under the index label of its row of X: the `neighbor`'s own
            label, its `distance`, its `share` of the vote and its `target`; with several outputs,
            `target_0` and so on. A row that is blank has no line.

        Examples
        --------
        >>> ages = pd.DataFrame({"age": [20.0, 30.0, 60.0]}, index=["Ann", "Ben", "Cy"])
        >>> model = mixdist.KNeighborsRegressor(2, weights="distance").fit(ages, [1, 2, 6])
        >>> model.explain({"age": 22})
          neighbor  distance  share  target
        0      Ann      0.05    0.8     1.0
        0      Ben      0.20    0.2     2.0
        """
        rows, question = self._question(X)
        blank = self._index.blank(rows)
        # Every fitted row would tie for a blank one.
        asked = np.delete(np.arange(len(rows)), [] if X is None else blank)
        with self._running("explain") as job:
            question["rows"] = rows.take(asked).cells
            (offsets, distances, found), shares = self._voters(job).explain(question, job)
        owners = asked.repeat(np.diff(offsets))
        assert self._targets is not None
        values = self._decoded(self._targets[:, found])
        names = ["target"] if len(values) == 1 else [f"target_{n}" for n in range(len(values))]
        labels = self._index.rows.index.to_flat_index().take(found)
        lines = {"neighbor": labels, "distance": distances, "share": shares}
        lines.update(zip(names, values, strict=True))
        frame = pd.DataFrame(lines).set_axis(rows.index.take(owners))
        return frame[~np.isin(owners, blank)]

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
        return {
            **super()._state(),
            **own,
            "exact_ties": self._exact_ties,
            "bandwidth": self.bandwidth_,
        }

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        self._targets, self._prior = state["targets"], state["prior"]
        self._flat = arguments.flag("flat", state["flat"])
        self._exact_ties = arguments.flag("exact_ties", state["exact_ties"])
        bandwidth = state["bandwidth"]
        self.bandwidth_ = None if bandwidth is None else arguments.number("bandwidth", bandwidth)
        require_sound(self._prior.dtype == np.float64 and self._prior.ndim == 1, "targets")
        if self._kept is not None:
            given = state["targets"]
            require_sound(
                given.dtype == np.float64 and given.shape[1:] == (len(self._kept),), "targets"
            )
            require_sound(len(self._prior) == (self._n_classes or len(given)), "targets")

"""What the estimators share that answer from their nearest fitted rows."""

from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager
from typing import Any

from .. import _core
from .._metric.estimators import RowEstimator
from .._metric.row_index import RowIndex
from .._typing import Path, Progress, TableLike
from .._utils import arguments, jobs
from .._utils.messages import warn


class OnDemand[Built]:
    """Holds an object of the core once it is needed. A pickle or a deep copy starts empty."""

    def __init__(self) -> None:
        self._built: dict[Hashable, Built] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return OnDemand, ()

    def get(self, build: Callable[[], Built], key: Hashable = None) -> Built:
        """Only the object of the latest `key` is kept."""
        built = self._built
        if key not in built:
            built = self._built = {key: build()}
        return built[key]


class NeighborEstimator(RowEstimator):
    n_neighbors: int
    n_jobs: int | None
    progress: Progress
    # What the subclass searches in.
    _search: OnDemand[Any]

    @property
    def _k(self) -> int:
        return arguments.whole("n_neighbors", self.n_neighbors)

    def _running(self, title: str) -> AbstractContextManager[_core.Job]:
        n_jobs = self.metric_.n_jobs if self.n_jobs is None else self.n_jobs
        progress = self.metric_.progress if self.progress == "auto" else self.progress
        return jobs.running(title, n_jobs, progress)

    def _learn_rows(self, X: TableLike, y: Any = None) -> RowIndex:
        arguments.whole("n_neighbors", self.n_neighbors)
        self._search = OnDemand()
        index = super()._learn_rows(X, y).announced()
        self.n_samples_fit_ = len(index)
        return index

    def _write(self, path: Path, include_rows: bool) -> None:
        super()._write(path, include_rows)
        if not include_rows:
            warn(
                f"the saved {type(self).__name__} holds no fitted rows, so it cannot take new "
                "ones; include_rows=True puts them in the file",
                UserWarning,
            )

    def _state(self) -> dict[str, Any]:
        return {**super()._state(), "n_samples_fit": self.n_samples_fit_}

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        self._search = OnDemand()
        self.n_samples_fit_ = arguments.whole("n_samples_fit", state["n_samples_fit"])

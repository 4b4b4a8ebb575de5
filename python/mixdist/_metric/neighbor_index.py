"""Exact neighbours among a fixed set of rows."""

from __future__ import annotations

from contextlib import AbstractContextManager
from typing import Any

import numpy as np
import pandas as pd

from .. import _core
from .._table.cells import as_objects
from .._table.frames import is_bare_row
from .._typing import Array, Floats, Integers, Progress
from .._utils import arguments, jobs
from .row_index import RowIndex

# Offsets, distances and indices: query i owns the positions from offsets[i] to offsets[i + 1].
Edges = tuple[Integers, Floats, Integers]


def split_by_query(offsets: Integers, values: Array) -> Array:
    bounds = offsets.tolist()
    return as_objects([values[start:stop] for start, stop in zip(bounds, bounds[1:])])


class NeighborIndex:
    """Exact neighbour search over rows that are encoded once. Made by `MixedMetric.index`.

    It is safe to query from several threads. Wherever `X` is None, the queries are the indexed
    rows themselves. `match_on` names columns in which a neighbour must equal the query.
    """

    def __init__(
        self, index: RowIndex, n_jobs: int | None = None, progress: Progress = "auto"
    ) -> None:
        self._index, self.n_jobs, self.progress = index, n_jobs, progress

    def __len__(self) -> int:
        return len(self._index)

    def __repr__(self) -> str:
        return f"<NeighborIndex of {len(self):,} rows and {len(self._index.rows.cells)} columns>"

    def _running(self, title: str) -> AbstractContextManager[_core.Job]:
        return jobs.running(title, self.n_jobs, self.progress)

    def kneighbors(
        self, X: Any = None, n_neighbors: int = 5, *, match_on: Any = None
    ) -> tuple[Floats, Integers]:
        """The distances and positions of each query's nearest rows.

        They ascend, ties by lower position; a place that no row can fill holds inf and -1.
        With `X=None`, no row is its own neighbour.
        """
        k = arguments.whole("n_neighbors", n_neighbors)
        with self._running("kneighbors") as job:
            return self._index.searcher(match_on).nearest(self._index.queries(X), k, job)[:2]

    def _within(self, X: Any, radius: Any, match_on: Any) -> Edges:
        limit = arguments.radius(radius)
        with self._running("radius_neighbors") as job:
            return self._index.searcher(match_on).within(self._index.queries(X), limit, job)

    def radius_neighbors(
        self, X: Any = None, radius: float | None = None, *, match_on: Any = None
    ) -> tuple[Array, Array]:
        """The distances and positions within `radius`, inclusive: one ascending array per query."""
        offsets, distances, indices = self._within(X, radius, match_on)
        return split_by_query(offsets, distances), split_by_query(offsets, indices)

    def similar(self, row: Any, n: int = 5, *, match_on: Any = None) -> pd.DataFrame:
        """The `distance` to the `n` rows most like one row, under their index labels."""
        queries = self._index.encode([row] if is_bare_row(row) else row)
        if len(queries) != 1:
            raise ValueError(
                f"similar takes one row, got {len(queries)}; use kneighbors for several"
            )
        k = min(arguments.whole("n", n), max(len(self), 1))
        distances, indices = self.kneighbors(queries, k, match_on=match_on)
        found = indices >= 0
        return pd.DataFrame(
            {"distance": distances[found]}, index=self._index.rows.index.take(indices[found])
        )

    def close_pairs(self, radius: float, *, match_on: Any = None) -> pd.DataFrame:
        """Each pair of rows within `radius`, nearest first: `left`, `right` and `distance`."""
        offsets, distances, indices = self._within(None, radius, match_on)
        left = np.repeat(np.arange(len(self)), np.diff(offsets))
        once = left < indices
        if self._index.eligible is not None:
            once &= self._index.eligible[left]
        kept = np.flatnonzero(once)
        kept = kept[np.argsort(distances[kept], kind="stable")]
        labels = self._index.rows.index.to_flat_index()
        return pd.DataFrame(
            {
                "left": labels.take(left[kept]),
                "right": labels.take(indices[kept]),
                "distance": distances[kept],
            }
        )

    def kneighbors_graph(
        self, X: Any = None, n_neighbors: int = 5, *, symmetric: bool = False, match_on: Any = None
    ) -> Any:
        """A CSR matrix for scikit-learn's `metric="precomputed"`.

        As with `KNeighborsTransformer`, each row has `n_neighbors + 1` entries: with `X=None`,
        the first is the row itself. `symmetric` adds the reverse of every edge.
        """
        k = arguments.whole("n_neighbors", n_neighbors) + (X is not None)
        distances, indices = self.kneighbors(X, min(k, max(len(self), 1)), match_on=match_on)
        found = indices >= 0
        edges = np.append(0, np.cumsum(found.sum(axis=1))), distances[found], indices[found]
        return self._graph(edges, own=X is None, symmetric=symmetric)

    def radius_neighbors_graph(
        self,
        X: Any = None,
        radius: float | None = None,
        *,
        symmetric: bool = False,
        match_on: Any = None,
    ) -> Any:
        """As `kneighbors_graph`, with every row within `radius`."""
        return self._graph(self._within(X, radius, match_on), own=X is None, symmetric=symmetric)

    def _graph(self, edges: Edges, own: bool, symmetric: bool) -> Any:
        from scipy.sparse import csr_matrix

        if arguments.flag("symmetric", symmetric) and not own:
            raise ValueError(
                "symmetric=True needs X=None: only the graph of the indexed rows is square"
            )
        # Not by sparse arithmetic, which drops the explicit zeros that link duplicate rows.
        with self._running("graph") as job:
            offsets, distances, indices = (
                _core.own_graph(*edges, bool(symmetric), job) if own else edges
            )
        return csr_matrix((distances, indices, offsets), shape=(len(offsets) - 1, len(self)))

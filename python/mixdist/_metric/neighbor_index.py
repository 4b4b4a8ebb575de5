"""Exact neighbours among a fixed set of rows."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from .. import _core
from .._schema import overrides
from .._schema.schema import Rows
from .._table.cells import as_objects
from .._table.frames import is_bare_row
from .._typing import Array, Floats, Integers, Mask
from .._utils import arguments, jobs
from .._utils.messages import warn
from .fitted import Fitted

# Offsets, distances and indices: query i owns the positions from offsets[i] to offsets[i + 1].
Edges = tuple[Integers, Floats, Integers]


def split_by_query(offsets: Integers, values: Array) -> Array:
    bounds = offsets.tolist()
    return as_objects([values[start:stop] for start, stop in zip(bounds, bounds[1:])])


def eligible_rows(fitted: Fitted, rows: Rows) -> Mask | None:
    """The rows that are full enough to be returned, or None if all are."""
    eligible = _core.filled_cells(rows.cells) >= fitted.least_filled
    return None if eligible.all() else eligible


def warn_of_empty_rows(count: int, fitted: Fitted, say: Callable[[str], None] = warn) -> None:
    if count:
        say(
            f"{count} row(s) with fewer than {fitted.least_filled:g} filled cells are left out of "
            "the search, as they would be close to everything; min_filled=0 keeps them"
        )


class NeighborIndex:
    """Exact neighbour search over rows that are encoded once. Made by `MixedMetric.index`.

    It is safe to query from several threads. Wherever `X` is None, the queries are the indexed
    rows themselves. `match_on` names columns in which a neighbour must equal the query.
    """

    def __init__(
        self, fitted: Fitted, rows: Rows, n_jobs: int | None = None, progress: bool | str = "auto"
    ) -> None:
        self._fitted, self._rows = fitted.without_rows(), rows
        self.n_jobs, self.progress = n_jobs, progress
        self._eligible = eligible_rows(fitted, rows)
        self._searchers: dict[tuple[int, ...], _core.Searcher] = {}

    def __len__(self) -> int:
        return len(self._rows)

    def __repr__(self) -> str:
        return f"<NeighborIndex of {len(self):,} rows and {len(self._rows.cells)} columns>"

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_searchers": {}}

    def __sizeof__(self) -> int:
        # The rows and their tree. Dask schedules and spills by this figure.
        return 3 * self._rows.cells.nbytes

    @property
    def _left_out(self) -> int:
        return 0 if self._eligible is None else int(np.count_nonzero(~self._eligible))

    def _running(self, title: str) -> Any:
        return jobs.running(title, self.n_jobs, self.progress)

    def _built(self) -> NeighborIndex:
        with self._running("index") as job:
            self._searcher().build(job)
        return self

    def _searcher(self, match_on: Any = None) -> _core.Searcher:
        slots = () if match_on is None else self._matched_slots(match_on)
        if slots not in self._searchers:
            self._searchers[slots] = _core.Searcher(
                self._fitted.core, self._rows.cells, self._eligible, slots
            )
        return self._searchers[slots]

    def _matched_slots(self, match_on: Any) -> tuple[int, ...]:
        schema = self._fitted.schema
        slots = {column.position: slot for slot, column in enumerate(schema.columns)}
        positions = sorted(set(overrides.positions_of(schema.header, match_on, "match_on")))
        for position in positions:
            named = f"match_on names the column {schema.header.labels[position]!r}"
            if position not in slots:
                raise ValueError(
                    f"{named}, which the metric does not read. Give it weight 0 instead of "
                    "ignoring it, or pass drop_constant=False if it was constant at fit"
                )
            if schema.columns[slots[position]].winsorised:
                raise ValueError(
                    f"{named}, whose values are winsorised. Declare it categorical, or give it a "
                    "range"
                )
        return tuple(slots[position] for position in positions)

    def _queries(self, X: Any) -> Floats | None:
        return None if X is None else self._fitted.encode(X, beside=self._rows).cells

    def kneighbors(
        self, X: Any = None, n_neighbors: int = 5, *, match_on: Any = None
    ) -> tuple[Floats, Integers]:
        """The distances and positions of each query's nearest rows.

        They ascend, ties by lower position; a place that no row can fill holds inf and -1.
        With `X=None`, no row is its own neighbour.
        """
        k = arguments.whole("n_neighbors", n_neighbors)
        with self._running("kneighbors") as job:
            return self._searcher(match_on).nearest(self._queries(X), k, job)[:2]

    def _within(self, X: Any, radius: Any, match_on: Any) -> Edges:
        limit = arguments.radius(radius)
        with self._running("radius_neighbors") as job:
            return self._searcher(match_on).within(self._queries(X), limit, job)

    def radius_neighbors(
        self, X: Any = None, radius: float | None = None, *, match_on: Any = None
    ) -> tuple[Array, Array]:
        """The distances and positions within `radius`, inclusive: one ascending array per query."""
        offsets, distances, indices = self._within(X, radius, match_on)
        return split_by_query(offsets, distances), split_by_query(offsets, indices)

    def similar(self, row: Any, n: int = 5, *, match_on: Any = None) -> pd.DataFrame:
        """The `distance` to the `n` rows most like one row, under their index labels."""
        queries = self._fitted.encode([row] if is_bare_row(row) else row, beside=self._rows)
        if len(queries) != 1:
            raise ValueError(
                f"similar takes one row, got {len(queries)}; use kneighbors for several"
            )
        k = min(arguments.whole("n", n), max(len(self), 1))
        distances, indices = self.kneighbors(queries, k, match_on=match_on)
        found = indices >= 0
        return pd.DataFrame(
            {"distance": distances[found]}, index=self._rows.index.take(indices[found])
        )

    def close_pairs(self, radius: float, *, match_on: Any = None) -> pd.DataFrame:
        """Each pair of rows within `radius`, nearest first: `left`, `right` and `distance`."""
        offsets, distances, indices = self._within(None, radius, match_on)
        left = np.repeat(np.arange(len(self)), np.diff(offsets))
        once = left < indices
        if self._eligible is not None:
            once &= self._eligible[left]
        kept = np.flatnonzero(once)
        kept = kept[np.argsort(distances[kept], kind="stable")]
        labels = self._rows.index.to_flat_index()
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

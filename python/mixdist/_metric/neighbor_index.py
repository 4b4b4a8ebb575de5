"""Exact neighbours among a fixed set of rows."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from difflib import get_close_matches
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from .. import _core
from .._io import archive, registry
from .._io.saved import Saved
from .._table.cells import as_objects
from .._table.frames import is_bare_row
from .._typing import Array, Floats, Integers, Path, Progress, TableLike
from .._utils import arguments, jobs
from .._utils.messages import listing
from .graphs import Edges, as_matrix, edges_of
from .row_choice import marked_by_filter, position_of
from .row_index import RowIndex
from .state import fitted_from_state, state_of_fitted
from .updating import updated

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix


def split_by_query(offsets: Integers, values: Array) -> Array:
    bounds = offsets.tolist()
    return as_objects([values[start:stop] for start, stop in pairwise(bounds)])


def _letters(label: Hashable) -> str:
    return "".join(filter(str.isalnum, str(label).lower()))


class NeighborIndex:
    """Exact neighbour search over rows that are encoded once. Made by `MixedMetric.index`.

    It is safe to query from several threads. Every method takes `match_on`: columns in which a
    neighbour must equal the query, or a mapping such as `{"age": 2, "sex": 0}` from columns to the
    most that they may differ, in their own units. A missing cell matches nothing.

    `where` limits the answer to some rows: True or False for each indexed row, in their order, or
    as a Series under their labels. Positions in the answer are still those in the whole index.

    Examples
    --------
    >>> table = pd.DataFrame({"age": [20.0, 30.0, 60.0], "plan": ["free", "free", "paid"]})
    >>> index = mixdist.MixedMetric("equal").fit(table).index()
    >>> index.similar({"age": 28, "plan": "free"}, 2).index.tolist()
    [1, 0]
    """

    def __init__(
        self, index: RowIndex, n_jobs: int | None = None, progress: Progress = "auto"
    ) -> None:
        self._index, self.n_jobs, self.progress = index, n_jobs, progress

    def __len__(self) -> int:
        return len(self._index)

    def __repr__(self) -> str:
        return f"<NeighborIndex of {len(self):,} rows and {len(self._index.rows.cells)} columns>"

    @property
    def labels(self) -> pd.Index[Any]:
        """The index labels of its rows, by position.

        Examples
        --------
        >>> table = pd.DataFrame({"age": [20.0, 30.0]}, index=["Ann", "Ben"])
        >>> mixdist.MixedMetric().fit(table).index().labels.tolist()
        ['Ann', 'Ben']
        """
        return self._index.rows.index

    def updated(self, add: TableLike = None, remove: Any = None) -> NeighborIndex:
        """A new index, of the rows that remain and then the added ones, under the same metric.

        This index stays as it is, so other threads can go on querying it.

        Parameters
        ----------
        add : table, optional
            New rows, under index labels that no remaining row has.
        remove : labels, optional
            Of the rows to leave out. A label that is also in `add` replaces its row.

        Returns
        -------
        NeighborIndex

        Examples
        --------
        >>> table = pd.DataFrame({"age": [20.0, 30.0, 60.0]}, index=["Ann", "Ben", "Cy"])
        >>> index = mixdist.MixedMetric().fit(table).index()
        >>> index = index.updated(pd.DataFrame({"age": [33.0]}, index=["Di"]), remove=["Ben"])
        >>> index.similar({"age": 30}, 2).index.tolist()
        ['Di', 'Ann']
        """
        index = updated(self._index, add, remove)
        with self._running("index") as job:
            index.searcher().build(job)
        return NeighborIndex(
            index if add is None else index.announced(), self.n_jobs, self.progress
        )

    def save(self, path: Path) -> None:
        """Write a file for `mixdist.load`, with the metric, the indexed rows and their labels.

        Parameters
        ----------
        path : str or path
            A failed save leaves an old file there whole.

        Examples
        --------
        >>> mixdist.MixedMetric().fit({"age": [20.0, 30.0, 60.0]}).index().save("index.mixdist")
        >>> mixdist.load("index.mixdist")
        <NeighborIndex of 3 rows and 1 columns>
        """
        bare = updated(self._index, None, None)
        state = state_of_fitted(bare.metric.with_rows(bare.rows))
        settings = {"n_jobs": self.n_jobs, "progress": self.progress}
        archive.write(path, Saved("NeighborIndex", settings, state, None))

    def _running(self, title: str) -> AbstractContextManager[_core.Job]:
        return jobs.running(title, self.n_jobs, self.progress)

    def kneighbors(
        self, X: TableLike = None, n_neighbors: int = 5, *, match_on: Any = None, where: Any = None
    ) -> tuple[Floats, Integers]:
        """Each query's nearest rows.

        Parameters
        ----------
        X : table, optional
            The queries. By default the indexed rows, each without itself.
        n_neighbors : int, default 5
        match_on : columns, optional
            See `NeighborIndex`.
        where : array or Series of bool, optional
            See `NeighborIndex`.

        Returns
        -------
        distances, indices : ndarray of shape (queries, n_neighbors)
            Ascending, ties by lower position. A place that no row can fill holds inf and -1.

        Examples
        --------
        >>> table = pd.DataFrame({"age": [20.0, 30.0, 60.0], "plan": ["free", "free", "paid"]})
        >>> index = mixdist.MixedMetric("equal").fit(table).index()
        >>> index.kneighbors(n_neighbors=1, match_on="plan")[1].ravel()
        array([ 1,  0, -1])
        """
        marks = marked_by_filter(self.labels, where)
        with self._running("kneighbors") as job:
            self._index.searcher(match_on).build(job)
            return self._index.nearest(X, n_neighbors, job, match_on, marks)

    def _within(self, X: TableLike, radius: Any, match_on: Any, where: Any = None) -> Edges:
        limit, marks = arguments.radius(radius), marked_by_filter(self.labels, where)
        with self._running("radius_neighbors") as job:
            searcher = self._index.searcher(match_on)
            searcher.build(job)
            return searcher.within(self._index.queries(X), limit, job, marks)

    def radius_neighbors(
        self,
        X: TableLike = None,
        radius: float | None = None,
        *,
        match_on: Any = None,
        where: Any = None,
    ) -> tuple[Array, Array]:
        """The rows within a distance of each query.

        Parameters
        ----------
        X : table, optional
            The queries. By default the indexed rows, each without itself.
        radius : float
            Inclusive.
        match_on : columns, optional
            See `NeighborIndex`.
        where : array or Series of bool, optional
            See `NeighborIndex`.

        Returns
        -------
        distances, indices : ndarray of arrays
            One ascending array per query.

        Examples
        --------
        >>> table = pd.DataFrame({"age": [20.0, 30.0, 60.0], "plan": ["free", "free", "paid"]})
        >>> index = mixdist.MixedMetric("equal").fit(table).index()
        >>> [found.tolist() for found in index.radius_neighbors(radius=0.2)[1]]
        [[1], [0], []]
        """
        offsets, distances, indices = self._within(X, radius, match_on, where)
        return split_by_query(offsets, distances), split_by_query(offsets, indices)

    def similar(
        self,
        row: TableLike = None,
        n: int = 5,
        *,
        label: Hashable = None,
        match_on: Any = None,
        where: Any = None,
    ) -> pd.DataFrame:
        """The rows most like one row.

        Parameters
        ----------
        row : dict, Series, sequence or a table of one row
            A dict may leave columns out, as gaps, and have other keys.
        n : int, default 5
        label : optional
            Instead of `row`, the index label of one of the indexed rows, which is then left out.
        match_on : columns, optional
            See `NeighborIndex`.
        where : array or Series of bool, optional
            See `NeighborIndex`.

        Returns
        -------
        DataFrame
            `distance`, ascending, under the rows' index labels.

        Examples
        --------
        >>> table = pd.DataFrame({"age": [20.0, 30.0, 60.0], "plan": ["free", "free", "paid"]})
        >>> index = mixdist.MixedMetric("equal").fit(table).index()
        >>> index.similar({"age": 40, "plan": "paid"}, 1)["distance"].to_dict()
        {2: 0.25}
        >>> index.similar(label=0, n=1)["distance"].to_dict()
        {1: 0.125}
        """
        if (row is None) == (label is None):
            raise ValueError("similar takes either a row or label=, the label of an indexed row")
        if row is None:
            own = position_of(self.labels, label)
            query = self._index.rows.take(slice(own, own + 1))
        else:
            own, query = -1, self._index.encode(self._whole(row))
        if len(query) != 1:
            raise ValueError(f"similar takes one row, got {len(query)}; use kneighbors for several")
        k = min(arguments.whole("n", n), len(self))
        [distances], [indices] = self.kneighbors(query, k + 1, match_on=match_on, where=where)
        found = np.flatnonzero((indices >= 0) & (indices != own))[:k]
        return pd.DataFrame({"distance": distances[found]}, index=self.labels.take(indices[found]))

    def _whole(self, row: TableLike) -> TableLike:
        """With gaps for what a dict leaves out, unless an unknown key looks like a misspelling."""
        header = self._index.metric.schema.header
        if isinstance(row, Mapping) and any(key in header.positions for key in row):
            absent = [_letters(label) for label in header.labels if label not in row]
            unknown = (_letters(key) for key in row if key not in header.positions)
            is_misspelt = any(get_close_matches(key, absent, cutoff=0.75) for key in unknown)
            listed = all(np.ndim(value) == 1 for value in row.values())
            if not (is_misspelt or listed):
                return {label: row.get(label) for label in header.labels}
        return [row] if is_bare_row(row) else row

    def _require_all_text(self) -> None:
        if labels := self._index.metric.schema.uncompared_text():
            raise ValueError(
                f"the fit left out the column {listing(labels)} as text that is nearly all "
                "distinct, so rows that differ only there would pass for duplicates. Compare it, "
                f"with kinds={{{labels[0]!r}: 'nominal'}}, or confirm that it does not matter, "
                f"with kinds={{{labels[0]!r}: 'ignore'}}"
            )

    def close_pairs(self, radius: float, *, match_on: Any = None) -> pd.DataFrame:
        """Each pair of indexed rows within a distance.

        Parameters
        ----------
        radius : float
            Inclusive.
        match_on : columns, optional
            See `NeighborIndex`.

        Returns
        -------
        DataFrame
            The index labels `left` and `right`, and `distance`, nearest first.

        Examples
        --------
        >>> table = pd.DataFrame({"age": [20.0, 30.0, 60.0], "plan": ["free", "free", "paid"]})
        >>> index = mixdist.MixedMetric("equal").fit(table).index()
        >>> index.close_pairs(0.2).to_dict("records")
        [{'left': 0, 'right': 1, 'distance': 0.125}]
        """
        self._require_all_text()
        offsets, distances, indices = self._within(None, radius, match_on)
        left = np.repeat(np.arange(len(self), dtype=np.int32), np.diff(offsets))
        once = left < indices
        if self._index.eligible is not None:
            once &= self._index.eligible[left]
        # Each pair was found twice. Dropping one now keeps within what the search was granted.
        left, indices, distances = left[once], indices[once], distances[once]
        order = np.argsort(distances, kind="stable")
        labels = self.labels.to_flat_index()
        pairs = {"left": labels.take(left[order]), "right": labels.take(indices[order])}
        return pd.DataFrame({**pairs, "distance": distances[order]}, copy=False)

    def duplicate_groups(self, radius: float = 0.0, *, match_on: Any = None) -> pd.Series[int]:
        """The groups of indexed rows that close pairs join.

        A gap agrees with a gap and differs from any value, whatever the metric's `missing`.

        Parameters
        ----------
        radius : float, default 0.0
            Inclusive. A chain of close pairs makes one group, however far apart its ends are.
        match_on : columns, optional
            See `NeighborIndex`.

        Returns
        -------
        Series
            Each row's group, numbered from 0 by first rows. A row with no close one is a group of
            its own, so `~groups.duplicated()` keeps one row of each.

        Examples
        --------
        >>> table = pd.DataFrame({"age": [20.0, 60.0, 20.0], "plan": ["free", "paid", "free"]})
        >>> mixdist.MixedMetric().fit(table).index().duplicate_groups().tolist()
        [0, 1, 0]
        """
        self._require_all_text()
        # A gap that agreed with any value would chain strangers together.
        metric = replace(self._index.metric, missing="match", least_filled=0.0)
        searcher = RowIndex(metric, self._index.rows).searcher(match_on)
        limit = arguments.radius(radius)
        with self._running("duplicate_groups") as job:
            groups = _core.duplicate_groups(searcher, limit, job)
        return pd.Series(groups, index=self.labels, name="group")

    def kneighbors_graph(
        self,
        X: TableLike = None,
        n_neighbors: int = 5,
        *,
        symmetric: bool = False,
        match_on: Any = None,
    ) -> csr_matrix:
        """The nearest rows as a sparse matrix, for scikit-learn's `metric="precomputed"`.

        Parameters
        ----------
        X : table, optional
            The queries. By default the indexed rows, each with itself first.
        n_neighbors : int, default 5
            As with `KNeighborsTransformer`, each row has one entry more.
        symmetric : bool, default False
            Add the reverse of every edge. It needs `X=None`.
        match_on : columns, optional
            See `NeighborIndex`.

        Returns
        -------
        scipy.sparse.csr_matrix of shape (queries, indexed rows)

        Examples
        --------
        >>> table = pd.DataFrame({"age": [20.0, 30.0, 60.0], "plan": ["free", "free", "paid"]})
        >>> index = mixdist.MixedMetric("equal").fit(table).index()
        >>> index.kneighbors_graph(n_neighbors=1).nnz
        6
        """
        k = arguments.whole("n_neighbors", n_neighbors) + (X is not None)
        edges = edges_of(*self.kneighbors(X, min(k, max(len(self), 1)), match_on=match_on))
        return self._graph(edges, own=X is None, symmetric=symmetric)

    def radius_neighbors_graph(
        self,
        X: TableLike = None,
        radius: float | None = None,
        *,
        symmetric: bool = False,
        match_on: Any = None,
    ) -> csr_matrix:
        """As `kneighbors_graph`, with every row within a distance.

        Parameters
        ----------
        X : table, optional
        radius : float
            Inclusive.
        symmetric : bool, default False
        match_on : columns, optional
            See `NeighborIndex`.

        Returns
        -------
        scipy.sparse.csr_matrix of shape (queries, indexed rows)

        Examples
        --------
        >>> table = pd.DataFrame({"age": [20.0, 30.0, 60.0], "plan": ["free", "free", "paid"]})
        >>> index = mixdist.MixedMetric("equal").fit(table).index()
        >>> index.radius_neighbors_graph(radius=0.2).nnz
        5
        """
        return self._graph(self._within(X, radius, match_on), own=X is None, symmetric=symmetric)

    def _graph(self, edges: Edges, own: bool, symmetric: bool) -> csr_matrix:
        if arguments.flag("symmetric", symmetric) and not own:
            raise ValueError(
                "symmetric=True needs X=None: only the graph of the indexed rows is square"
            )
        if own:
            # Not by sparse arithmetic, which drops the explicit zeros that link duplicate rows.
            with self._running("graph") as job:
                edges = _core.own_graph(*edges, bool(symmetric), job)
        return as_matrix(edges, len(self))


def _restored(saved: Saved) -> NeighborIndex:
    fitted = fitted_from_state(saved.state or {})
    return NeighborIndex(RowIndex(fitted, fitted.own_rows()), **saved.arguments)


registry.register("NeighborIndex", _restored)

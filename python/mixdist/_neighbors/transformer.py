"""The graph of nearest rows, as a step in a pipeline."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self

import numpy as np

from .._base import Transformer, saveable
from .._metric.graphs import as_matrix, edges_of, in_mode
from .._metric.mixed_metric import MixedMetric
from .._typing import Array, Floats, GraphMode, Integers, Progress, TableLike
from .searching import SearchingEstimator

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix


@saveable
class KNeighborsTransformer(Transformer, SearchingEstimator):
    """Turns rows into the sparse graph of their nearest fitted rows, for `metric="precomputed"`.

    Every row of the graph is full, as the next step needs it: places that no neighbour fills go
    to the first fitted rows that are left, at distance 1 or that of the last neighbour.

    Parameters
    ----------
    n_neighbors : int, default 5
        As in scikit-learn, a row of distances has one entry more, for the row itself.
    mode : {"distance", "connectivity"}
        Whether the entries are distances or ones.
    metric : MixedMetric, optional
        Balanced weights with `missing="expected"` by default. It is never modified.
    n_jobs, progress
        As for `MixedMetric`; by default the metric's own.

    Attributes
    ----------
    metric_ : MixedMetric

    Examples
    --------
    >>> from sklearn.neighbors import LocalOutlierFactor
    >>> from sklearn.pipeline import make_pipeline
    >>> table, _ = mixdist.make_mixed_blobs(random_state=0)
    >>> detector = LocalOutlierFactor(20, metric="precomputed", novelty=True)
    >>> model = make_pipeline(mixdist.KNeighborsTransformer(20), detector).fit(table)
    >>> model.predict(table[:1].assign(num_0=1e3))
    array([-1])
    """

    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        mode: GraphMode = "distance",
        metric: MixedMetric | None = None,
        n_jobs: int | None = None,
        progress: Progress = "auto",
    ) -> None:
        self.n_neighbors = n_neighbors
        self.mode = mode
        self.metric = metric
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: TableLike, y: Any = None) -> Self:
        """Keep the rows of a table.

        Parameters
        ----------
        X : table
        y : optional
            Passed on to the metric.

        Returns
        -------
        self

        Examples
        --------
        >>> mixdist.KNeighborsTransformer(1).fit({"x": [0.0, 1.5, 6.0]}).n_samples_fit_
        3
        """
        with self._fitting():
            self._learn_rows(X, y)
        return self

    def transform(self, X: TableLike) -> csr_matrix:
        """Each row's nearest fitted rows.

        Parameters
        ----------
        X : table

        Returns
        -------
        scipy.sparse.csr_matrix of shape (rows, fitted rows)
            Each row is sorted by distance, and zeros are explicit.

        Examples
        --------
        >>> step = mixdist.KNeighborsTransformer(1).fit({"x": [0.0, 1.5, 6.0]})
        >>> step.transform({"x": [4.5]}).toarray()
        array([[0.  , 0.5 , 0.25]])
        """
        return self._graph(*self._nearest(self._encoded(X), self._entries()))

    def fit_transform(self, X: TableLike, y: Any = None) -> csr_matrix:
        """`fit`, then `transform`, with each row first among its own neighbours, at distance 0.

        Parameters
        ----------
        X : table
        y : as for `fit`

        Returns
        -------
        scipy.sparse.csr_matrix of shape (rows, rows)

        Examples
        --------
        >>> mixdist.KNeighborsTransformer(1).fit_transform({"x": [0.0, 1.5, 6.0]}).indices.tolist()
        [0, 1, 1, 0, 2, 1]
        """
        others = self.fit(X, y)._entries() - 1
        distances, indices = self._nearest(None, max(others, 1))
        own = np.arange(len(indices))
        return self._graph(
            np.column_stack([np.zeros(len(own)), distances[:, :others]]),
            np.column_stack([own, indices[:, :others]]),
        )

    def _entries(self) -> int:
        return min(self._k + (self.mode == "distance"), self.n_samples_fit_)

    def _graph(self, distances: Floats, indices: Integers) -> csr_matrix:
        for row in np.flatnonzero(indices[:, -1] < 0):
            found = np.count_nonzero(indices[row] >= 0)
            spare = np.setdiff1d(np.arange(indices.shape[1]), indices[row, :found])
            indices[row, found:] = spare[: indices.shape[1] - found]
            distances[row, found:] = distances[row, :found].max(initial=1.0)
        return in_mode(as_matrix(edges_of(distances, indices), self.n_samples_fit_), self.mode)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """One name per fitted row.

        Parameters
        ----------
        input_features : sequence of str, optional
            Only checked.

        Returns
        -------
        ndarray of str

        Examples
        --------
        >>> mixdist.KNeighborsTransformer().fit({"x": [0.5, 1.5]}).get_feature_names_out().tolist()
        ['kneighborstransformer0', 'kneighborstransformer1']
        """
        self._input_names(input_features)
        names = [f"kneighborstransformer{row}" for row in range(self.n_samples_fit_)]
        return np.array(names, dtype=object)

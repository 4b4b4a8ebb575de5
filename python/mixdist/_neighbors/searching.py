"""scikit-learn's methods for the nearest fitted rows."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .._metric.graphs import as_matrix, edges_of, in_mode
from .._typing import Floats, GraphMode, Integers, TableLike
from .._utils import arguments
from .base import NeighborEstimator

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix


class SearchingEstimator(NeighborEstimator):
    def _nearest(self, X: TableLike, k: int) -> tuple[Floats, Integers]:
        with self._running("kneighbors") as job:
            return self._index.nearest(X, k, job)

    def kneighbors(
        self, X: TableLike = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> tuple[Floats, Integers] | Integers:
        """Each query's nearest fitted rows, with ties by lower position.

        Parameters
        ----------
        X : table, optional
            By default the fitted rows, each without itself.
        n_neighbors : int, optional
            By default the estimator's.
        return_distance : bool, default True

        Returns
        -------
        distances, indices : ndarray of shape (queries, n_neighbors)
            A place that no row can fill holds inf and `n_samples_fit_`, which `.iloc` refuses.

        Examples
        --------
        >>> model = mixdist.KNeighborsRegressor(1).fit({"age": [20.0, 30.0, 60.0]}, [1, 2, 6])
        >>> model.kneighbors({"age": 50}, return_distance=False)
        array([[2]])
        """
        k = self._k if n_neighbors is None else n_neighbors
        distances, indices = self._nearest(X, k)
        indices[indices < 0] = self.n_samples_fit_
        return (
            (distances, indices) if arguments.flag("return_distance", return_distance) else indices
        )

    def kneighbors_graph(
        self,
        X: TableLike = None,
        n_neighbors: int | None = None,
        mode: GraphMode = "connectivity",
    ) -> csr_matrix:
        """`kneighbors` as a sparse matrix.

        Parameters
        ----------
        X, n_neighbors
            As for `kneighbors`.
        mode : {"connectivity", "distance"}
            Whether the entries are ones or distances.

        Returns
        -------
        scipy.sparse.csr_matrix of shape (queries, fitted rows)

        Examples
        --------
        >>> model = mixdist.KNeighborsRegressor(1).fit({"age": [20.0, 30.0, 60.0]}, [1, 2, 6])
        >>> model.kneighbors_graph({"age": 50}, mode="distance").toarray()
        array([[0.  , 0.  , 0.25]])
        """
        found = self._nearest(X, self._k if n_neighbors is None else n_neighbors)
        return in_mode(as_matrix(edges_of(*found), self.n_samples_fit_), mode)

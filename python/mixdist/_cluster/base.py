"""What every clusterer shares, whatever its algorithm."""

from typing import Any, Self

from .._base import Estimator
from .._typing import Integers, TableLike


class Clusterer(Estimator):
    """Subclasses set `labels_` in `_fit`."""

    _estimator_kind = "clusterer"

    labels_: Integers

    def _fit(self, X: TableLike) -> None:
        raise NotImplementedError

    def fit(self, X: TableLike, y: Any = None) -> Self:
        """Cluster the rows of a table.

        Parameters
        ----------
        X : table
        y : ignored

        Returns
        -------
        self

        Examples
        --------
        >>> table, _ = mixdist.make_mixed_blobs(random_state=0)
        >>> mixdist.KPrototypes(3, random_state=0).fit(table).labels_.shape
        (600,)
        """
        with self._fitting():
            self._fit(X)
        return self

    def fit_predict(self, X: TableLike, y: Any = None) -> Integers:
        """Cluster the rows of a table, and give their labels.

        Parameters
        ----------
        X : table
        y : ignored

        Returns
        -------
        ndarray of shape (rows,)
            `labels_`: clusters count from 0, and -1 is a row without one.

        Examples
        --------
        >>> table, _ = mixdist.make_mixed_blobs(random_state=0)
        >>> np.unique(mixdist.KPrototypes(3, random_state=0).fit_predict(table))
        array([0, 1, 2])
        """
        return self.fit(X).labels_

"""Rows that lie far from their nearest rows."""

from typing import Any, Self

import numpy as np
import pandas as pd

from .. import _core
from .._base import saveable
from .._io.saved import require_sound
from .._metric.mixed_metric import MixedMetric
from .._schema.schema import Rows
from .._typing import Floats, Integers, Progress, TableLike
from .._utils import arguments
from .base import NeighborEstimator


@saveable
class OutlierDetector(NeighborEstimator):
    """Scores a row by its mean distance to the nearest fitted rows.

    A row that equals a fitted row is taken to be that row, and is not its own neighbour. A row
    that is blank or has no neighbour is at distance 1, as if it differed in every column.

    Parameters
    ----------
    n_neighbors : int, default 10
    contamination : float, default 0.01
        The share of the fitted rows that count as outliers, at most 0.5.
    metric : MixedMetric, optional
        Balanced weights with `missing="expected"` by default. It is never modified.
    n_jobs, progress
        As for `MixedMetric`; by default the metric's own.

    Attributes
    ----------
    offset_ : float
        A row whose `score_samples` is below it is an outlier.
    metric_ : MixedMetric

    Examples
    --------
    >>> table = pd.DataFrame({"age": [20.0, 21.0, 23.0, 90.0], "plan": list("aaab")})
    >>> mixdist.OutlierDetector(2, contamination=0.25).fit_predict(table)
    array([ 1,  1,  1, -1])
    """

    _estimator_kind = "outlier_detector"

    def __init__(
        self,
        n_neighbors: int = 10,
        *,
        contamination: float = 0.01,
        metric: MixedMetric | None = None,
        n_jobs: int | None = None,
        progress: Progress = "auto",
    ) -> None:
        self.n_neighbors = n_neighbors
        self.contamination = contamination
        self.metric = metric
        self.n_jobs = n_jobs
        self.progress = progress

    def _inliers(self, job: _core.Job) -> _core.Inliers:
        index = self._index
        inliers: _core.Inliers = self._search.get(
            lambda: _core.Inliers(index.metric.core, index.rows.cells, index.eligible, job)
        )
        return inliers

    def _scores(self, rows: Rows) -> Floats:
        with self._running("outliers") as job:
            means = self._inliers(job).mean_distances(rows.cells, self._k, job)
        means[np.isnan(means)] = means[self._index.blank(rows)] = 1.0
        return -means

    def _fit(self, X: TableLike, y: Any) -> Floats:
        share = arguments.number("contamination", self.contamination, most=0.5)
        with self._fitting():
            scores = self._scores(self._learn_rows(X, y).rows)
            self.offset_ = _offset(scores, share)
        return scores

    def fit(self, X: TableLike, y: Any = None) -> Self:
        """Keep the rows of a table, and find the score that sets its outliers apart.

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
        >>> mixdist.OutlierDetector(1, contamination=0.25).fit({"x": [0.0, 1.5, 6.0]}).offset_
        -0.5
        """
        self._fit(X, y)
        return self

    def fit_predict(self, X: TableLike, y: Any = None) -> Integers:
        """`fit`, then `predict`.

        Parameters
        ----------
        X : table
        y : as for `fit`

        Returns
        -------
        ndarray of int

        Examples
        --------
        >>> mixdist.OutlierDetector(1).fit_predict({"x": [0.0, 1.5, 6.0]})
        array([ 1,  1, -1])
        """
        return np.where(self._fit(X, y) < self.offset_, -1, 1)

    def score_samples(self, X: TableLike) -> Floats:
        """The mean distance to the nearest fitted rows, negated: lower is more unusual.

        Parameters
        ----------
        X : table

        Returns
        -------
        ndarray of shape (rows,)

        Examples
        --------
        >>> mixdist.OutlierDetector(1).fit({"x": [0.0, 1.5, 6.0]}).score_samples({"x": [3, 18]})
        array([-0.25, -2.  ])
        """
        return self._scores(self._encoded(X))

    def decision_function(self, X: TableLike) -> Floats:
        """`score_samples` less `offset_`: negative for outliers.

        Parameters
        ----------
        X : table

        Returns
        -------
        ndarray of shape (rows,)

        Examples
        --------
        >>> detector = mixdist.OutlierDetector(1, contamination=0.25).fit({"x": [0.0, 1.5, 6.0]})
        >>> detector.decision_function({"x": [3, 18]})
        array([ 0.25, -1.5 ])
        """
        return self.score_samples(X) - self.offset_

    def predict(self, X: TableLike) -> Integers:
        """-1 for an outlier, and 1 for any other row.

        Parameters
        ----------
        X : table

        Returns
        -------
        ndarray of int

        Examples
        --------
        >>> mixdist.OutlierDetector(1).fit({"x": [0.0, 1.5, 6.0]}).predict({"x": [3, 18]})
        array([ 1, -1])
        """
        return np.where(self.decision_function(X) < 0, -1, 1)

    def explain(self, X: TableLike) -> pd.DataFrame:
        """Each column's part of each row's mean distance.

        Parameters
        ----------
        X : table

        Returns
        -------
        DataFrame
            With X's index and the columns in use. A row's parts sum to `-score_samples`. Rows that
            tie for the last places among the neighbours share them.

        Examples
        --------
        >>> table = pd.DataFrame({"age": [20.0, 21.0, 23.0, 30.0], "plan": list("aaab")})
        >>> detector = mixdist.OutlierDetector(2).fit(table)
        >>> detector.explain({"age": 900, "plan": "a"}).iloc[0].idxmax()
        'age'
        """
        self._require_fit()
        # No warning of drift: these rows are usually picked for being out of range.
        schema = self._fitted.schema
        rows = schema.encode(X, owner=type(self).__name__)
        with self._running("explain") as job:
            parts = self._inliers(job).parts(rows.cells, self._k, job)
        weights = np.array([column.weight for column in schema.columns])
        parts[np.isnan(parts[:, 0])] = parts[self._index.blank(rows)] = weights / weights.sum()
        return pd.DataFrame(parts, index=rows.index, columns=schema.labels, copy=False)

    def _state(self) -> dict[str, Any]:
        return {**super()._state(), "offset": self.offset_}

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        self.offset_ = state["offset"]
        require_sound(isinstance(self.offset_, float) and self.offset_ <= 0, "offset")


def _offset(scores: Floats, share: float) -> float:
    """The quantile or, where that is a score that rows share, the nearer edge of their tier."""
    quantile = float(np.quantile(scores, share))
    below, above = scores < quantile - _core.TIE_MARGIN, scores > quantile + _core.TIE_MARGIN
    fewest, most = np.count_nonzero(below), np.count_nonzero(~above)
    if most - fewest < 2:
        return quantile
    if above.any() and most + fewest < 2 * share * len(scores):
        return (quantile + float(scores[above].min())) / 2
    return float(scores[~below].min())

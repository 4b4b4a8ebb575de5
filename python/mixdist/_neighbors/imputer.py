"""Filling missing cells from the nearest rows."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from .. import _core
from .._base import Transformer, in_container, saveable
from .._metric.estimators import RowEstimator
from .._metric.mixed_metric import MixedMetric
from .._schema.columns import Column
from .._schema.schema import Rows
from .._schema.writing import editable, filled
from .._table.frames import Frame, as_frame
from .._typing import Array, Floats, Integers, TableLike
from .._utils import arguments, jobs


@saveable
class MixedImputer(Transformer, RowEstimator):
    """Fills each missing cell from the nearest fitted rows that have it.

    Numeric and ordinal columns get the median, the rest the mode.

    Parameters
    ----------
    n_neighbors : int, default 5
    metric : MixedMetric, optional
        Balanced weights with `missing="expected"` by default. It is never modified.

    Attributes
    ----------
    metric_ : MixedMetric

    Examples
    --------
    >>> table = pd.DataFrame({"age": [20.0, 22.0, 60.0, None], "plan": list("aabb")})
    >>> mixdist.MixedImputer(1).fit_transform(table)["age"].tolist()
    [20.0, 22.0, 60.0, 60.0]
    """

    def __init__(self, n_neighbors: int = 5, metric: MixedMetric | None = None) -> None:
        self.n_neighbors = n_neighbors
        self.metric = metric

    def _running(self, title: str) -> AbstractContextManager[_core.Job]:
        return jobs.running(title, self.metric_.n_jobs, self.metric_.progress)

    def fit(self, X: TableLike, y: Any = None) -> MixedImputer:
        """Keep the rows of a table to draw from.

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
        >>> table = pd.DataFrame({"age": [20.0, 22.0, 60.0, None], "plan": list("aabb")})
        >>> mixdist.MixedImputer().fit(table).n_features_in_
        2
        """
        arguments.whole("n_neighbors", self.n_neighbors)
        with self._fitting():
            self._learn_rows(X, y).announced()
        return self

    def transform(self, X: TableLike) -> TableLike:
        """A copy of a table with its gaps filled, except in columns that are ignored or were empty.

        Parameters
        ----------
        X : table

        Returns
        -------
        frame
            Of X's library, or of pandas for an array, with X's labels and dtypes.

        Examples
        --------
        >>> table = pd.DataFrame({"age": [20.0, 22.0, 60.0, None], "plan": list("aabb")})
        >>> imputer = mixdist.MixedImputer(2).fit(table)
        >>> imputer.transform({"age": None, "plan": "a"})["age"].tolist()
        [21.0]
        """
        self._require_fit()
        frame = as_frame(X)
        return self._filled(X, frame, self._encoded(frame))

    def fit_transform(self, X: TableLike, y: Any = None) -> TableLike:
        """`fit`, then `transform`.

        Parameters
        ----------
        X : table
        y : as for `fit`

        Returns
        -------
        frame
            Of X's library, or of pandas for an array, with X's labels and dtypes.

        Examples
        --------
        >>> table = pd.DataFrame({"age": [20.0, 22.0, 60.0, None], "plan": list("aabb")})
        >>> bool(mixdist.MixedImputer().fit_transform(table).notna().all(axis=None))
        True
        """
        self.fit(X, y)
        return self._filled(X, as_frame(X), self._index.rows)

    def _fills(self, frame: Frame, rows: Rows) -> Iterator[tuple[int, Integers, Column, Floats]]:
        """Each column's position in the frame, its gaps, and encoded values for them."""
        schema = self._fitted.schema
        k = arguments.whole("n_neighbors", self.n_neighbors)
        with self._running("impute") as job:
            found = self._index.searcher().impute(rows.cells, k, job)
        for column, position, cells, values in zip(
            schema.columns, schema.locate(frame), rows.cells, found
        ):
            yield (
                position,
                np.flatnonzero(np.isnan(cells)),
                column,
                np.where(np.isnan(values), column.typical, values),
            )
        for column in schema.dropped:
            if not frame.header.labelled or column.label in frame.header.positions:
                [position] = schema.header.locate(frame.header, [column.position])
                with frame.naming(position):
                    gaps = np.flatnonzero(frame.cells(position).gaps())
                yield position, gaps, column, np.full(len(gaps), column.typical)

    def _filled(self, X: TableLike, frame: Frame, rows: Rows) -> TableLike:
        result = editable(X, frame)
        for position, gaps, column, values in self._fills(frame, rows):
            if len(gaps) and not np.isnan(values).all():
                result = filled(result, position, gaps, column.decode(values), column)
        if self._container() != "default" and not frame.header.labelled:
            result.columns = self.get_feature_names_out()
        return in_container(result, self._container())

    def _preserved_dtypes(self) -> list[str]:
        # scikit-learn means the dtype of an array, and the result is a frame.
        return []

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The names of the fitted table's columns.

        Parameters
        ----------
        input_features : sequence of str, optional

        Returns
        -------
        ndarray of str

        Examples
        --------
        >>> table = pd.DataFrame({"age": [20.0, 22.0, 60.0, None], "plan": list("aabb")})
        >>> mixdist.MixedImputer().fit(table).get_feature_names_out().tolist()
        ['age', 'plan']
        """
        self._require_fit()
        return np.array(
            self._input_names(input_features, self._fitted.schema.header.labels),
            dtype=object,
        )

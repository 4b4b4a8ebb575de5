"""Filling missing cells from the nearest rows."""

from collections.abc import Iterator
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from .. import _core
from .._base import Transformer, in_container, saveable
from .._metric.mixed_metric import MixedMetric
from .._schema.columns import Column, decoded
from .._schema.schema import Rows
from .._schema.writing import editable, filled
from .._table.frames import Frame, Header, as_frame, library_of
from .._typing import Array, Floats, Integers, Progress, TableLike
from .._utils import arguments
from .base import NeighborEstimator

type Vote = Literal["soft", "uniform"]


@saveable
class MixedImputer(Transformer, NeighborEstimator):
    """Fills each missing cell from the nearest fitted rows that have it.

    Numeric and ordinal columns get the median, the rest the mode. Every row that ties with the
    last neighbour counts, so the order of the fitted rows decides nothing. A row with no donor
    gets the column's own median or mode.

    Parameters
    ----------
    n_neighbors : int, default 30
    metric : MixedMetric, optional
        Balanced weights with `missing="expected"` by default. It is never modified.
    weights : {"soft", "uniform"}
        Under "soft", each column is filled by the columns that go with it, and near donors count
        more. Under "uniform", all columns count as in the metric, and all donors alike.
    n_jobs, progress
        As for `MixedMetric`; by default the metric's own.

    Attributes
    ----------
    metric_ : MixedMetric

    Examples
    --------
    >>> table = pd.DataFrame({"age": [20.0, 22.0, 60.0, None], "plan": list("aabb")})
    >>> mixdist.MixedImputer(1).fit_transform(table)["age"].tolist()
    [20.0, 22.0, 60.0, 60.0]
    """

    def __init__(
        self,
        n_neighbors: int = 30,
        metric: MixedMetric | None = None,
        *,
        weights: Vote = "soft",
        n_jobs: int | None = None,
        progress: Progress = "auto",
    ) -> None:
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.weights = weights
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: TableLike, y: Any = None) -> Self:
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
        arguments.one_of("weights", self.weights, Vote)
        with self._fitting():
            self._learn_rows(X, y)
        return self

    def transform(self, X: TableLike) -> TableLike:
        """A copy of a table with its gaps filled, except in columns that are ignored or were empty.

        Parameters
        ----------
        X : table

        Returns
        -------
        frame
            Of X's library, or of pandas for an array, with X's labels and dtypes. The fitted
            columns come first, in their fitted order. After `set_output`, columns that are
            matched by position have the names of `get_feature_names_out`.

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
        frame = as_frame(X)
        return self._filled(X, frame, self.fit(frame, y)._index.rows)

    def _donated(self, cells: Floats, job: _core.Job) -> list[Floats]:
        """For each column, encoded values for its gaps."""
        index, k = self._index, self._k
        metric, known, eligible = index.metric.core, index.rows.cells, index.eligible
        if arguments.one_of("weights", self.weights, Vote) == "uniform":
            donors = self._search.get(
                lambda: _core.Searcher(metric.for_donors(), known, eligible, ())
            )
            return _core.impute(donors, cells, k, job)
        soft = self._search.get(lambda: _core.SoftDonors(metric, known, eligible, k, job), key=k)
        return list(soft.fill(known, cells, job))

    def _fills(self, frame: Frame, rows: Rows) -> Iterator[tuple[int, Integers, Column, Any]]:
        """Each column's position in the frame, its gaps, and values for them."""
        schema = self._fitted.schema
        with self._running("impute") as job:
            found = self._donated(rows.cells, job)
        positions = schema.locate(frame)
        for slots in schema.slots.values():
            columns, position = [schema.columns[slot] for slot in slots], positions[slots[0]]
            gaps = np.flatnonzero(np.isnan(rows.cells[slots[0]]))
            if not len(gaps):
                continue
            is_empty = np.ones(len(gaps), dtype=bool)
            if columns[0].ordered:
                # An odd cell was read as a gap, but is the user's to keep.
                is_empty = columns[0].gaps(frame.take(gaps).cells(position))
            values = [
                np.where(np.isnan(found[slot]), column.typical, found[slot])[is_empty]
                for slot, column in zip(slots, columns, strict=True)
            ]
            yield position, gaps[is_empty], columns[0], decoded(columns, values)
        for column in schema.dropped:
            if not frame.header.labelled or column.label in frame.header.positions:
                [position] = schema.header.locate(frame.header, [column.position])
                with frame.naming(position):
                    gaps = np.flatnonzero(column.gaps(frame.cells(position)))
                yield position, gaps, column, column.decode(np.full(len(gaps), column.typical))

    def _filled(self, X: TableLike, frame: Frame, rows: Rows) -> TableLike:
        result = editable(X, frame)
        for position, gaps, column, values in self._fills(frame, rows):
            if values.notna().any():
                result = filled(result, position, gaps, values, column)
        result = self._in_fitted_order(result, frame.header)
        is_set = self._container() != "default" or hasattr(self, "_sklearn_output_config")
        by_position = not (frame.header.labelled and self._header.labelled)
        if is_set and by_position and result.shape[1] == self.n_features_in_:
            result = _renamed(result, self.get_feature_names_out().tolist())
        return in_container(result, self._container())

    def _in_fitted_order(self, table: Any, header: Header) -> Any:
        """The next step of a pipeline may read columns by position. Extra ones go last."""
        fitted = self._fitted.schema.header
        if not header.labelled or header.labels == fitted.labels:
            return table
        last = len(fitted.labels)
        ranks = [fitted.positions.get(label, last) for label in header.labels]
        order = np.argsort(ranks, kind="stable").tolist()
        if isinstance(table, pd.DataFrame):
            return table.iloc[:, order]
        return table.select(order) if library_of(table) == "pyarrow" else table[:, order]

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
        return np.array(self._input_names(input_features), dtype=object)


def _renamed(table: Any, names: list[str]) -> Any:
    if isinstance(table, pd.DataFrame):
        return table.set_axis(names, axis=1)
    if library_of(table) == "pyarrow":
        return table.rename_columns(names)
    return table.rename(dict(zip(table.columns, names, strict=True)))

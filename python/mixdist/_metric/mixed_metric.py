"""`MixedMetric`, the entry to distances, neighbours, explanations and the embedding."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
import pandas as pd

from .. import _core
from .._base import Saveable, Transformer, saveable, unfitted
from .._schema.schema import Rows
from .._table.frames import as_frame
from .._typing import Array, Floats, Integers, Progress
from .._utils import arguments
from .._utils.memory import empty
from .._utils.messages import brief
from . import embedding, explanations
from .fitted import FittedMetric
from .neighbor_index import NeighborIndex
from .row_index import RowIndex
from .settings import Settings
from .state import fitted_from_state, state_of_fitted


@saveable
class MixedMetric(Transformer, Saveable):
    """Gower's distance for a table of numbers and categories.

    Parameters
    ----------
    weights : "balanced", "equal", "type_balanced", "informative", a mapping or a sequence
        "balanced" gives every column the same expected share of the distance.
    categorical, ordinal : labels, positions or a boolean mask
        Columns to treat as nominal or ordinal. `ordinal={column: levels}` states an order.
    kinds : mapping to "numeric", "nominal", "ordinal", "asymmetric" or "ignore"
    ranges : mapping to (low, high)
        Ranges of numeric columns, instead of the fitted ones.
    numeric_range : "minmax" or "robust"
        "robust" scales by the inner quantiles at `clip_quantile`, and winsorises to them.
    missing : "skip" or "expected"
        Leave a missing cell out of the pair, or charge it the column's mean dissimilarity.
    min_filled : float
        Searches return no row with fewer filled cells than this share of the median row's.
    min_diversity : float
        Balanced weights fade where two rows differ less often than this.
    drop_constant : bool
        Drop constant and empty columns, with a warning.
    n_bins, n_components, projection, random_state
        The resolution of `transform`, and the defaults of its arguments.
    block_elements : int
        The size of the blocks of `iter_pairwise`.
    n_jobs : int or None
        Threads. None is every core; negative numbers count as in joblib.
    progress : "auto", True or False
        "auto" shows a bar after two seconds, in a terminal or notebook, if tqdm is installed.
    """

    def __init__(
        self,
        weights: Any = "balanced",
        *,
        categorical: Any = None,
        ordinal: Any = None,
        kinds: Any = None,
        ranges: Any = None,
        numeric_range: str = "minmax",
        clip_quantile: float = 0.01,
        missing: str = "skip",
        min_filled: float = 0.5,
        min_diversity: float = 0.05,
        drop_constant: bool = True,
        n_bins: int = 128,
        n_components: int | None = None,
        projection: str = "random",
        random_state: Any = None,
        block_elements: int = 8_000_000,
        n_jobs: int | None = None,
        progress: Progress = "auto",
    ) -> None:
        self.weights = weights
        self.categorical = categorical
        self.ordinal = ordinal
        self.kinds = kinds
        self.ranges = ranges
        self.numeric_range = numeric_range
        self.clip_quantile = clip_quantile
        self.missing = missing
        self.min_filled = min_filled
        self.min_diversity = min_diversity
        self.drop_constant = drop_constant
        self.n_bins = n_bins
        self.n_components = n_components
        self.projection = projection
        self.random_state = random_state
        self.block_elements = block_elements
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Any, y: Any = None) -> MixedMetric:
        """Learn kinds, ranges, levels and weights, and keep the encoded rows."""
        with self._running("fit") as job:
            return self._adopt(FittedMetric.on(as_frame(X), settings_of(self), job))

    def _adopt(self, fitted: FittedMetric) -> MixedMetric:
        self._model, self._embedding = fitted, embedding.Embedding(fitted)
        self._own_index = None if fitted.rows is None else RowIndex(fitted, fitted.rows)
        self.weights_ = pd.Series(
            [column.weight for column in fitted.schema.columns],
            index=fitted.schema.labels,
            name="weight",
        )
        self._note_header(fitted.schema.header)
        return self

    @property
    def _fitted(self) -> FittedMetric:
        self._require_fit()
        return self._model

    def _pair(self, X: Any, Y: Any) -> tuple[Rows, Rows]:
        """The same object twice if the table stands against itself."""
        queries = self._fitted.encode(X)
        return queries, queries if Y is None or Y is X else self._fitted.encode(Y, beside=queries)

    def _block(
        self, queries: Floats, reference: Floats | None, shape: tuple[int, int], dtype: Any
    ) -> Array:
        what = f"a matrix of {shape[0] * shape[1]:,} distances"
        remedy = "use kneighbors for the nearest rows, or iter_pairwise for one block at a time"
        out = empty(shape, dtype, what, remedy)
        with self._running("pairwise") as job:
            self._fitted.core.pairwise(queries, reference, out, job)
        return out

    def pairwise(
        self, X: Any = None, Y: Any = None, *, dtype: Any = np.float64, condensed: bool = False
    ) -> Array:
        """The distance of each row of X (default: the fitted rows) to each of Y (default: X).

        A pair with no column in common gets NaN. `condensed` gives SciPy's layout of the pairs
        above the diagonal.
        """
        dtype = arguments.float_type(dtype)
        queries, reference = self._pair(X, Y)
        n = len(queries)
        if arguments.flag("condensed", condensed):
            if reference is not queries:
                raise ValueError("condensed=True needs one table against itself; leave Y out")
            return self._block(queries.cells, None, (1, n * (n - 1) // 2), dtype).reshape(-1)
        matrix = self._block(queries.cells, reference.cells, (n, len(reference)), dtype)
        if reference is queries:
            np.fill_diagonal(matrix, 0.0)
        return matrix

    def iter_pairwise(self, X: Any = None, Y: Any = None) -> Iterator[tuple[int, int, Floats]]:
        """`(start, stop, matrix[start:stop])`, about `block_elements` values at a time."""
        queries, reference = self._pair(X, Y)
        elements = arguments.whole("block_elements", self.block_elements, 1, 2**62)
        step = max(1, elements // max(1, len(reference)))
        # A copy, so that a later fit cannot change the blocks to come.
        metric = copy.copy(self)

        def blocks() -> Iterator[tuple[int, int, Floats]]:
            for start in range(0, len(queries), step):
                cells = queries.take(slice(start, start + step)).cells
                block = metric._block(
                    cells, reference.cells, (cells.shape[1], len(reference)), np.float64
                )
                if reference is queries:
                    np.fill_diagonal(block[:, start:], 0.0)
                yield start, start + len(block), block

        return blocks()

    def _row_index(self, Y: Any) -> RowIndex:
        rows = self._fitted.encode(Y)
        own = self._own_index if Y is None else None
        return (RowIndex(self._fitted, rows) if own is None else own).announced()

    def index(self, Y: Any = None) -> NeighborIndex:
        """An index over Y, or over the fitted rows."""
        index = self._row_index(Y)
        with self._running("index") as job:
            index.searcher().build(job)
        return NeighborIndex(index, self.n_jobs, self.progress)

    def kneighbors(
        self, X: Any = None, Y: Any = None, n_neighbors: int = 5
    ) -> tuple[Floats, Integers]:
        """The distances and positions of the rows of Y nearest to each row of X, exactly.

        Both default to the fitted rows; if both do, no row is its own neighbour. Distances
        ascend, ties by lower position; a place that no row can fill holds inf and -1.
        """
        if isinstance(Y, (int, np.integer)):
            raise TypeError(f"the second argument is the table to search; write n_neighbors={Y}")
        queries = self._fitted.own_rows() if X is None and Y is not None else X
        index = NeighborIndex(self._row_index(Y), self.n_jobs, self.progress)
        return index.kneighbors(queries, n_neighbors)

    def transform(
        self,
        X: Any = None,
        *,
        n_components: int | None = None,
        projection: str | None = None,
        random_state: Any = None,
        on_missing: str = "impute",
        dtype: Any = np.float32,
    ) -> Any:
        """Vectors whose squared Euclidean distance is Gower's distance.

        With `n_components`, they are projected onto that many "random" or "principal" axes.
        An argument that is None takes the constructor's value.
        """
        fitted, dtype = self._fitted, arguments.float_type(dtype)
        count = self.n_components if n_components is None else n_components
        kind = arguments.one_of(
            "projection",
            self.projection if projection is None else projection,
            ("random", "principal"),
        )
        rows = fitted.encode(X)
        embedding.check_rows(
            fitted, rows, arguments.one_of("on_missing", on_missing, ("impute", "error"))
        )
        with self._running("transform") as job:
            if count is None:
                values = self._embedding.full_width(rows, dtype, job)
            else:
                seed = None
                if kind == "random":
                    seed = (
                        fitted.seed if random_state is None else arguments.fixed_seed(random_state)
                    )
                values = self._embedding.projected(
                    rows, arguments.whole("n_components", count), seed, dtype, job
                )
        return self._contained(values, rows.index, lambda: self._names(count, None))

    def fit_transform(self, X: Any, y: Any = None, **options: Any) -> Any:
        """`fit`, then `transform` with the given options."""
        return self.fit(X).transform(**options)

    def _preserved_dtypes(self) -> list[str]:
        return ["float32"]

    def _names(self, n_components: int | None, input_features: Any) -> Array:
        inputs = self._input_names(input_features, self._fitted.schema.header.labels)
        if n_components is None:
            return np.array(self._embedding.feature_names(inputs), dtype=object)
        return np.array([f"mixedmetric{number}" for number in range(n_components)], dtype=object)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The names of the columns of `transform`."""
        return self._names(self.n_components, input_features)

    def column_report(self) -> pd.DataFrame:
        """Each column's kind, weight and expected share of the distance, largest first."""
        return explanations.column_report(self._fitted)

    def explain(self, X: Any, i: int, j: int) -> pd.Series[float]:
        """Each column's part of the distance between the rows at positions i and j of X."""
        return explanations.explain(self._fitted, X, i, j)

    def explain_pairs(self, A: Any, B: Any) -> pd.DataFrame:
        """Each column's part of the distance between each row of A and the same row of B."""
        return explanations.explain_pairs(self._fitted, *self._pair(A, B))

    def explain_clusters(self, X: Any, labels: Any) -> pd.DataFrame:
        """How much tighter each column is within each cluster, on the scale of the distance.

        Rows labelled -1 are left out.
        """
        with self._running("explain_clusters") as job:
            return explanations.ClusterSummary(
                self._fitted, self._fitted.encode(X), labels, job
            ).tightening()

    def save(self, path: Any, *, include_rows: bool = False) -> None:
        """Write a file for `mixdist.load`. The fitted rows go in only with `include_rows`."""
        if arguments.flag("include_rows", include_rows):
            self._fitted.own_rows("save it without include_rows")
        self._write(path, bool(include_rows))

    def _without_rows(self) -> MixedMetric:
        return without_rows(self) if self.__sklearn_is_fitted__() else self

    def _state(self) -> dict[str, Any]:
        return state_of_fitted(self._fitted)

    def _restore(self, state: dict[str, Any]) -> None:
        self._adopt(fitted_from_state(state))


def settings_of(metric: MixedMetric) -> Settings:
    return Settings.of(metric.get_params(deep=False))


def fitted_of(metric: MixedMetric) -> FittedMetric:
    return metric._fitted


def running_as(metric: MixedMetric, title: str) -> AbstractContextManager[_core.Job]:
    """A job with the metric's threads and progress bar."""
    return metric._running(title)


def adopt(metric: MixedMetric, fitted: FittedMetric) -> MixedMetric:
    """Gives `metric` a fit that was made elsewhere, and returns it."""
    return metric._adopt(fitted)


def without_rows(metric: MixedMetric) -> MixedMetric:
    """A copy of a fitted metric that holds no rows."""
    return adopt(copy.copy(metric), fitted_of(metric).without_rows())


def fitted_for(
    metric: Any, X: Any, default: MixedMetric, y: Any = None
) -> tuple[MixedMetric, Rows]:
    """A fitted metric as it is, or else a copy fitted on X; and X encoded by it."""
    metric = default if metric is None else metric
    if not isinstance(metric, MixedMetric):
        raise ValueError(f"metric must be a MixedMetric or None, got metric={brief(metric)}")
    if metric.__sklearn_is_fitted__():
        return metric, metric._fitted.encode(X)
    metric = unfitted(metric).fit(X, y)
    return metric, metric._fitted.own_rows()

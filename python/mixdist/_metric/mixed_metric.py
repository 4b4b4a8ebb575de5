"""`MixedMetric`, the entry to distances, neighbours, explanations and the embedding."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import DTypeLike

from .._base import Transformer, saveable
from .._schema.schema import Rows
from .._table.frames import as_frame
from .._typing import (
    Array,
    Floats,
    IntegerRule,
    Integers,
    KindName,
    MissingRule,
    Path,
    Progress,
    ProjectionName,
    Scheme,
    Seed,
    TableLike,
)
from .._utils import arguments
from .._utils.memory import empty
from . import embedding, explanations
from .cluster_summary import ClusterSummary
from .drift import drift_report
from .fitted import FittedMetric
from .neighbor_index import NeighborIndex
from .row_index import RowIndex
from .settings import Settings
from .state import fitted_from_state, state_of_fitted
from .supervised import supervised


@saveable
class MixedMetric(Transformer):
    """Gower's distance for a table of numbers and categories.

    Parameters
    ----------
    weights : {"balanced", "equal", "type_balanced", "informative", "supervised"} or by column
        "balanced" gives every column the same expected share of the distance. "supervised" learns
        weights from `y`, so that near rows have like targets.
    emphasis : mapping to float
        Multiplies the weights of any scheme. 0 keeps a column for `match_on` alone.
    categorical, ordinal : labels, positions or a boolean mask
        Columns to treat as nominal or ordinal. `ordinal={column: levels}` states an order.
    kinds : mapping to {"numeric", "nominal", "ordinal", "asymmetric", "set", "ignore"}
    integers : {"auto", "nominal", "numeric"}
        The kind of undeclared columns with at most 10 distinct integers. "auto" takes those that
        look like counts or ratings for numeric, and the others for codes.
    ranges : mapping to (low, high)
        Ranges of numeric columns, instead of the fitted ones.
    numeric_range : {"minmax", "robust"}
        "robust" scales by the inner quantiles, and winsorises to them.
    clip_quantile : float, default 0.01
        The lower of those quantiles.
    missing : {"skip", "expected", "match"}
        Leave a missing cell out of the pair; charge it at least the column's mean dissimilarity;
        or let two gaps agree, and a gap differ from any value.
    min_filled : float, default 0.5
        Searches return no row with fewer filled cells than this share of the median row's.
    min_diversity : float, default 0.05
        Balanced weights fade where two rows differ less often than this.
    drop_constant : bool, default True
        Drop constant and empty columns, with a warning.
    n_bins : int, default 128
        The resolution of `transform` for numbers.
    n_components, projection, random_state
        The defaults of the arguments of `transform`.
    block_elements : int, default 8_000_000
        The size of the blocks of `iter_pairwise`.
    n_jobs : int, optional
        Threads. None is every core; negative numbers count as in joblib.
    progress : "auto" or bool
        "auto" shows a bar after two seconds, in a terminal or notebook, if tqdm is installed.

    Attributes
    ----------
    weights_ : Series
        The weight of each column in use. They sum to the number of those columns.
    columns_ : DataFrame
        The `kind` of every column of the fitted table, "ignore" if left out, and the `reason`.

    Examples
    --------
    >>> table = pd.DataFrame({"age": [20.0, 30.0, 60.0], "plan": ["free", "free", "paid"]})
    >>> metric = mixdist.MixedMetric("equal").fit(table)
    >>> metric.pairwise()[0]
    array([0.   , 0.125, 1.   ])
    """

    def __init__(
        self,
        weights: Scheme | Mapping[Any, float] | Sequence[float] | pd.Series[float] = "balanced",
        *,
        emphasis: Mapping[Any, float] | None = None,
        categorical: Any = None,
        ordinal: Any = None,
        kinds: Mapping[Any, KindName] | None = None,
        integers: IntegerRule = "auto",
        ranges: Mapping[Any, tuple[Any, Any]] | None = None,
        numeric_range: Literal["minmax", "robust"] = "minmax",
        clip_quantile: float = 0.01,
        missing: MissingRule = "skip",
        min_filled: float = 0.5,
        min_diversity: float = 0.05,
        drop_constant: bool = True,
        n_bins: int = 128,
        n_components: int | None = None,
        projection: ProjectionName = "auto",
        random_state: Seed = None,
        block_elements: int = 8_000_000,
        n_jobs: int | None = None,
        progress: Progress = "auto",
    ) -> None:
        self.weights = weights
        self.emphasis = emphasis
        self.categorical = categorical
        self.ordinal = ordinal
        self.kinds = kinds
        self.integers = integers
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

    def fit(self, X: TableLike, y: Any = None) -> Self:
        """Learn kinds, ranges, levels and weights, and keep the encoded rows.

        Parameters
        ----------
        X : table
        y : sequence, optional
            Classes or numbers, one per row. Only `weights="supervised"` reads it.

        Returns
        -------
        self

        Examples
        --------
        >>> table = pd.DataFrame({"age": [20.0, 30.0, 60.0], "plan": ["free", "free", "paid"]})
        >>> mixdist.MixedMetric().fit(table).weights_.index.tolist()
        ['age', 'plan']
        """
        settings = Settings.of(self.get_params(deep=False))
        with self._running("fit") as job:
            fitted = FittedMetric.on(as_frame(X), settings, job)
            if settings.scheme == "supervised":
                fitted = supervised(fitted, fitted.own_rows().cells, y, settings.emphasis, job)
        return self._adopt(fitted)

    def _adopt(self, fitted: FittedMetric) -> Self:
        """Takes on a fit, which may have been made elsewhere."""
        self._model, self._embedding = fitted, embedding.Embedding(fitted)
        self._own_index = None if fitted.rows is None else RowIndex(fitted, fitted.rows)
        self._note_header(fitted.schema.header)
        return self

    @property
    def weights_(self) -> pd.Series[float]:
        """The weight of each column in use."""
        schema = self._fitted.schema
        return pd.Series([c.weight for c in schema.columns], schema.labels, name="weight")

    @property
    def columns_(self) -> pd.DataFrame:
        """The `kind` of every column of the fitted table, and the `reason` for it."""
        return self._fitted.schema.report()

    @property
    def _fitted(self) -> FittedMetric:
        self._require_fit()
        return self._model

    def _pair(self, X: TableLike, Y: TableLike) -> tuple[Rows, Rows]:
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
        self,
        X: TableLike = None,
        Y: TableLike = None,
        *,
        dtype: DTypeLike = np.float64,
        condensed: bool = False,
    ) -> Array:
        """The distance of each row of X to each row of Y.

        Parameters
        ----------
        X : table, optional
            The fitted rows by default.
        Y : table, optional
            X by default.
        dtype : float64 or float32
        condensed : bool, default False
            Give SciPy's flat layout of the pairs above the diagonal.

        Returns
        -------
        ndarray of shape (rows of X, rows of Y)
            NaN for a pair with no column in common.

        Examples
        --------
        >>> table = pd.DataFrame({"age": [20.0, 30.0, 60.0], "plan": ["free", "free", "paid"]})
        >>> metric = mixdist.MixedMetric("equal").fit(table)
        >>> metric.pairwise({"age": 40, "plan": "paid"}, table)
        array([[0.75 , 0.625, 0.25 ]])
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

    def iter_pairwise(
        self, X: TableLike = None, Y: TableLike = None
    ) -> Iterator[tuple[int, int, Floats]]:
        """The matrix of `pairwise`, about `block_elements` values at a time.

        Parameters
        ----------
        X : table, optional
            The fitted rows by default.
        Y : table, optional
            X by default.

        Returns
        -------
        iterator of (start, stop, block)
            Each block is `matrix[start:stop]`.

        Examples
        --------
        >>> table = pd.DataFrame({"age": [20.0, 30.0, 60.0], "plan": ["free", "free", "paid"]})
        >>> metric = mixdist.MixedMetric("equal").fit(table)
        >>> [(start, stop, block.shape) for start, stop, block in metric.iter_pairwise()]
        [(0, 3, (3, 3))]
        """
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

    def _row_index(self, Y: TableLike) -> RowIndex:
        rows = self._fitted.encode(Y)
        own = self._own_index if Y is None else None
        return (RowIndex(self._fitted, rows) if own is None else own).announced()

    def index(self, Y: TableLike = None) -> NeighborIndex:
        """An index for repeated searches.

        Parameters
        ----------
        Y : table, optional
            The rows to search; the fitted ones by default.

        Returns
        -------
        NeighborIndex

        Examples
        --------
        >>> table = pd.DataFrame({"age": [20.0, 30.0, 60.0], "plan": ["free", "free", "paid"]})
        >>> metric = mixdist.MixedMetric("equal").fit(table)
        >>> metric.index()
        <NeighborIndex of 3 rows and 2 columns>
        """
        index = self._row_index(Y)
        with self._running("index") as job:
            index.searcher().build(job)
        return NeighborIndex(index, self.n_jobs, self.progress)

    def kneighbors(
        self,
        X: TableLike = None,
        Y: TableLike = None,
        n_neighbors: int = 5,
        *,
        match_on: Any = None,
    ) -> tuple[Floats, Integers]:
        """The rows of Y nearest to each row of X, exactly.

        Parameters
        ----------
        X, Y : table, optional
            Both default to the fitted rows; if both do, no row is its own neighbour.
        n_neighbors : int, default 5
        match_on : columns, or a mapping from columns to differences, optional
            See `NeighborIndex`.

        Returns
        -------
        distances, indices : ndarray of shape (rows of X, n_neighbors)
            Ascending, ties by lower position. A place that no row can fill holds inf and -1.

        Examples
        --------
        >>> table = pd.DataFrame({"age": [20.0, 30.0, 60.0], "plan": ["free", "free", "paid"]})
        >>> metric = mixdist.MixedMetric("equal").fit(table)
        >>> distances, indices = metric.kneighbors(n_neighbors=1)
        >>> indices.ravel()
        array([1, 0, 1])
        """
        if isinstance(Y, (int, np.integer)):
            raise TypeError(f"the second argument is the table to search; write n_neighbors={Y}")
        searched = self._row_index(Y)
        queries = self._fitted.own_rows() if X is None and Y is not None else X
        queries = searched.rows if X is Y and Y is not None else queries
        with self._running("kneighbors") as job:
            return searched.nearest(queries, n_neighbors, job, match_on)

    def transform(
        self,
        X: TableLike = None,
        *,
        n_components: int | None = None,
        projection: ProjectionName | None = None,
        random_state: Seed = None,
        on_missing: Literal["impute", "error"] = "impute",
        dtype: DTypeLike = np.float32,
    ) -> Array | pd.DataFrame:
        """Vectors whose squared Euclidean distance is Gower's distance.

        An argument that is None takes the constructor's value.

        Parameters
        ----------
        X : table, optional
            The fitted rows by default.
        n_components : int, optional
            Project onto this many axes. Without it, the vectors have their full width.
        projection : {"auto", "random", "principal"}, optional
            "auto" is principal below 16 components, and random from there on.
        random_state : int or generator, optional
            Decides the random axes.
        on_missing : {"impute", "error"}
            Fill a missing cell with the median or mode, with a warning, or refuse it.
        dtype : float32 or float64

        Returns
        -------
        ndarray of shape (rows, features)
            Or a frame, after `set_output`.

        Examples
        --------
        >>> table = pd.DataFrame({"age": [20.0, 30.0, 60.0], "plan": ["free", "free", "paid"]})
        >>> metric = mixdist.MixedMetric("equal").fit(table)
        >>> vectors = metric.transform()
        >>> round(float(((vectors[0] - vectors[1]) ** 2).sum()), 3)
        0.125
        """
        fitted, dtype = self._fitted, arguments.float_type(dtype)
        count = self.n_components if n_components is None else n_components
        kind = arguments.one_of(
            "projection",
            self.projection if projection is None else projection,
            ProjectionName,
        )
        rows = fitted.encode(X)
        embedding.check_rows(
            fitted, rows, arguments.one_of("on_missing", on_missing, ("impute", "error"))
        )
        with self._running("transform") as job:
            if count is None:
                values = self._embedding.full_width(rows, dtype, job)
            else:
                count, seed = arguments.whole("n_components", count), None
                if kind == "auto":
                    kind = self._embedding.default_projection(count)
                if kind == "random":
                    seed = (
                        fitted.seed if random_state is None else arguments.fixed_seed(random_state)
                    )
                values = self._embedding.projected(rows, count, seed, dtype, job)
        return self._contained(values, rows.index, lambda: self._names(count, None))

    def fit_transform(self, X: TableLike, y: Any = None, **options: Any) -> Array | pd.DataFrame:
        """`fit`, then `transform`.

        Parameters
        ----------
        X : table
        y : as for `fit`
        **options
            Those of `transform`.

        Returns
        -------
        ndarray of shape (rows, features)

        Examples
        --------
        >>> table = pd.DataFrame({"age": [20.0, 30.0, 60.0], "plan": ["free", "free", "paid"]})
        >>> mixdist.MixedMetric().fit_transform(table, n_components=2).shape
        (3, 2)
        """
        return self.fit(X, y).transform(**options)

    def explained_variance_ratio(self, n_components: int) -> Floats:
        """Each leading principal axis's share of the variance of the fitted rows' vectors.

        Parameters
        ----------
        n_components : int

        Returns
        -------
        ndarray of shape (n_components,)
            Falling. Its sum is the share of the mean distance that so many axes keep.

        Examples
        --------
        >>> metric = mixdist.MixedMetric().fit({"plan": ["free", "free", "paid"]})
        >>> metric.explained_variance_ratio(2).round(3)
        array([1., 0.])
        """
        self._require_fit()
        with self._running("principal axes") as job:
            count = arguments.whole("n_components", n_components)
            return self._embedding.variance_ratios(count, job)

    def _learn_axes(self) -> None:
        """Finds the axes that a copy without rows will need."""
        wanted = self.n_components
        if wanted is None and self.projection == "auto" and not self._fitted.axes:
            wanted = embedding.FEW_COMPONENTS
        if wanted is None or self._fitted.rows is None or self.projection == "random":
            return
        count = arguments.whole("n_components", wanted)
        if self.projection == "principal" or count <= embedding.FEW_COMPONENTS:
            with self._running("principal axes") as job:
                self._embedding.principal_axes(count, job)

    def _preserved_dtypes(self) -> list[str]:
        return ["float32"]

    def _names(self, n_components: int | None, input_features: Any) -> Array:
        inputs = self._input_names(input_features)
        if n_components is None:
            return np.array(self._embedding.feature_names(inputs), dtype=object)
        return np.array([f"mixedmetric{number}" for number in range(n_components)], dtype=object)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The names of the columns of `transform`.

        Parameters
        ----------
        input_features : sequence of str, optional
            Names for the fitted table's columns.

        Returns
        -------
        ndarray of str

        Examples
        --------
        >>> table = pd.DataFrame({"age": [20.0, 30.0, 60.0], "plan": ["free", "free", "paid"]})
        >>> metric = mixdist.MixedMetric("equal").fit(table)
        >>> "plan=paid" in metric.get_feature_names_out()
        True
        """
        return self._names(self.n_components, input_features)

    def column_report(self) -> pd.DataFrame:
        """Each column's expected share of the distance, largest first.

        Returns
        -------
        DataFrame
            `kind`, `n_levels`, `expected_dissimilarity`, `weight` and `share` by column.

        Examples
        --------
        >>> table = pd.DataFrame({"age": [20.0, 30.0, 60.0], "plan": ["free", "free", "paid"]})
        >>> metric = mixdist.MixedMetric("equal").fit(table)
        >>> metric.column_report()["share"].tolist()
        [0.5, 0.5]
        """
        return explanations.column_report(self._fitted)

    def explain(self, X: TableLike, i: int, j: int) -> pd.Series[float]:
        """Each column's part of the distance between two rows.

        Parameters
        ----------
        X : table or None
            None is the fitted rows.
        i, j : int
            Positions in X.

        Returns
        -------
        Series
            By column, largest first. The parts sum to the distance.

        Examples
        --------
        >>> table = pd.DataFrame({"age": [20.0, 30.0, 60.0], "plan": ["free", "free", "paid"]})
        >>> metric = mixdist.MixedMetric("equal").fit(table)
        >>> metric.explain(table, 1, 2).to_dict()
        {'plan': 0.5, 'age': 0.375}
        """
        return explanations.explain(self._fitted, X, i, j)

    def explain_pairs(self, A: TableLike, B: TableLike) -> pd.DataFrame:
        """Each column's part of the distance between each row of A and the same row of B.

        Parameters
        ----------
        A, B : table
            Of equal length, or one of them a single row, which stands against each of the other.

        Returns
        -------
        DataFrame
            With the columns in use, and A's index, or B's if A is the single row.

        Examples
        --------
        >>> table = pd.DataFrame({"age": [20.0, 30.0, 60.0], "plan": ["free", "free", "paid"]})
        >>> metric = mixdist.MixedMetric("equal").fit(table)
        >>> metric.explain_pairs(table[:2], table[1:])["age"].tolist()
        [0.125, 0.375]
        """
        return explanations.explain_pairs(self._fitted, *self._pair(A, B))

    def explain_clusters(self, X: TableLike, labels: Any) -> pd.DataFrame:
        """How much tighter each column is within each cluster, on the scale of the distance.

        Parameters
        ----------
        X : table or None
            None is the fitted rows.
        labels : sequence
            One per row. Rows labelled -1 are left out.

        Returns
        -------
        DataFrame
            Clusters by columns. NaN where a cluster has under two values.

        Examples
        --------
        >>> table, labels = mixdist.make_mixed_blobs(random_state=0)
        >>> mixdist.MixedMetric().fit(table).explain_clusters(table, labels).shape
        (3, 7)
        """
        with self._running("explain_clusters") as job:
            summary = ClusterSummary(self._fitted, self._fitted.encode(X), labels, job)
        return pd.DataFrame(summary.tightening(), summary.clusters, summary.schema.labels)

    def drift(self, X: TableLike) -> pd.DataFrame:
        """How each column of a new table differs from the fitted one. It needs no fitted rows.

        Parameters
        ----------
        X : table

        Returns
        -------
        DataFrame
            By column in use, the largest `separation` first: about 0 for the same distribution,
            and up to 1. `unseen`, `out_of_range` and `gaps` are shares of the rows of X.

        Examples
        --------
        >>> table = pd.DataFrame({"age": [20.0, 30.0, 60.0], "plan": ["free", "free", "paid"]})
        >>> metric = mixdist.MixedMetric().fit(table)
        >>> metric.drift({"age": [25.0, 70.0], "plan": ["team", "team"]})["unseen"].to_dict()
        {'plan': 1.0, 'age': 0.0}
        """
        with self._running("drift") as job:
            return drift_report(self._fitted.schema, as_frame(X), job)

    def save(self, path: Path, *, include_rows: bool = False) -> None:
        """Write a file for `mixdist.load`.

        Parameters
        ----------
        path : str or path
            A failed save leaves an old file there whole.
        include_rows : bool, default False
            Put the fitted rows and their index labels in the file.

        Examples
        --------
        >>> table = pd.DataFrame({"age": [20.0, 30.0, 60.0], "plan": ["free", "free", "paid"]})
        >>> metric = mixdist.MixedMetric("equal").fit(table)
        >>> metric.save("metric.mixdist", include_rows=True)
        >>> mixdist.load("metric.mixdist").pairwise().shape
        (3, 3)
        """
        if arguments.flag("include_rows", include_rows):
            self._fitted.own_rows("save it without include_rows")
        else:
            self._learn_axes()
        self._write(path, bool(include_rows))

    def _without_rows(self) -> Self:
        if not self.__sklearn_is_fitted__():
            return self
        return copy.copy(self)._adopt(self._model.without_rows())

    def _state(self) -> dict[str, Any]:
        return state_of_fitted(self._fitted)

    def _restore(self, state: dict[str, Any]) -> None:
        self._adopt(fitted_from_state(state))

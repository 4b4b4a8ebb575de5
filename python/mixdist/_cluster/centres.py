"""What clusterers share that stand for each cluster by a centre, and take row weights."""

from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .._base import Transformer, routing
from .._io.saved import require_sound
from .._schema.schema import Schema
from .._table.frames import Frame, as_frame
from .._typing import Array, Floats, Integers, Seed, TableLike
from .._utils import arguments
from .._utils.messages import warn
from .base import Clusterer


class CentreClusterer(Clusterer):
    """Subclasses find the centres, and the cost of a row against them."""

    set_fit_request = routing.set_fit_request
    set_score_request = routing.set_score_request

    n_clusters: int
    n_init: int
    max_iter: int
    random_state: Seed
    populations_: Floats
    n_iter_: int

    def _find_centres(
        self, X: Frame, weights: Floats | None, kept: Integers | None
    ) -> dict[str, Any]:
        """Fits X, which is the `kept` rows of the caller's table, or all, for `_take`."""
        raise NotImplementedError

    def _assign(self, X: TableLike) -> tuple[Integers, Floats]:
        """Each row's label, and its cost there."""
        raise NotImplementedError

    def _per_cluster(self, X: TableLike) -> Floats:
        raise NotImplementedError

    def _decoded_centres(self) -> Any:
        raise NotImplementedError

    # Made on first use, as it takes longer than a small fit, and resampling never asks for it.
    @cached_property
    def cluster_centers_(self) -> Any:
        """A row for each centre, in the table's own units and level names.

        Examples
        --------
        >>> table = {"spend": [10.0, 12.0, 90.0], "plan": list("aab")}
        >>> mixdist.KPrototypes(2, random_state=0).fit(table).cluster_centers_.values.tolist()
        [[11.0, 'a'], [90.0, 'b']]
        """
        self._require_fit()
        return self._decoded_centres()

    def _settings(self) -> dict[str, Any]:
        return {
            "n_clusters": int(self.n_clusters),
            "n_init": arguments.whole("n_init", self.n_init, 1, 10**6),
            "max_iter": arguments.whole("max_iter", self.max_iter),
            "seed": arguments.seed(self.random_state),
        }

    def _take(self, result: dict[str, Any]) -> None:
        """Sets the attributes from what the core found, or from what `_state` made of them."""
        self.labels_, self.populations_ = result["labels"], result["populations"]
        self._centres: Floats = result["centres"]
        self._cost: float = result["cost"]
        self.n_iter_ = result["n_iter"]
        self.__dict__.pop("cluster_centers_", None)

    def fit(self, X: TableLike, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """Cluster the rows of a table.

        Parameters
        ----------
        X : table
        y : ignored
        sample_weight : array-like of shape (rows,), optional
            Only their ratios count. A row of weight 0 is only labelled.

        Returns
        -------
        self

        Examples
        --------
        >>> model = mixdist.WeightedKMeans(1).fit([[0.0], [8.0]], sample_weight=[3, 1])
        >>> model.cluster_centers_
        array([[2.]])
        """
        with self._fitting():
            self._fit(X, sample_weight)
        return self

    def _fit(self, X: TableLike, sample_weight: ArrayLike | None = None) -> None:
        n_clusters, frame = arguments.whole("n_clusters", self.n_clusters), as_frame(X)
        weights = arguments.row_weights(sample_weight, len(frame))
        kept = None if weights is None or weights.all() else np.flatnonzero(weights)
        n_rows = len(frame if kept is None else kept)
        if 0 < n_rows < n_clusters:
            raise ValueError(
                f"n_clusters={n_clusters} is more than the number of rows, n_samples={n_rows}"
            )
        multiples, unit = arguments.unit_free(
            weights if weights is None or kept is None else weights[kept]
        )
        found = self._find_centres(frame if kept is None else frame.take(kept), multiples, kept)
        self._take({**found, "cost": found["cost"] * unit})
        if kept is not None:
            self.labels_ = self._assign(frame)[0]
        filled = np.count_nonzero(self.populations_)
        if filled < n_clusters:
            warn(
                f"only {filled} of n_clusters={n_clusters} clusters have rows: the table has only "
                f"{filled} distinct rows in the columns that count"
            )

    def fit_predict(
        self, X: TableLike, y: Any = None, sample_weight: ArrayLike | None = None
    ) -> Integers:
        """Cluster the rows of a table, and give their labels.

        Parameters
        ----------
        X : table
        y : ignored
        sample_weight : array-like of shape (rows,), optional

        Returns
        -------
        ndarray of shape (rows,)
            `labels_`. Clusters count from 0; a row with nothing observed gets -1.

        Examples
        --------
        >>> table = {"spend": [10.0, 12.0, 11.0, 90.0, 95.0], "plan": list("aaabb")}
        >>> mixdist.KPrototypes(2, random_state=0).fit_predict(table)
        array([0, 0, 0, 1, 1])
        """
        return self.fit(X, sample_weight=sample_weight).labels_

    def predict(self, X: TableLike) -> Integers:
        """Give each row its cluster.

        Parameters
        ----------
        X : table

        Returns
        -------
        ndarray of shape (rows,)
            -1 for a row with nothing observed.

        Examples
        --------
        >>> table = {"spend": [10.0, 12.0, 11.0, 90.0, 95.0], "plan": list("aaabb")}
        >>> model = mixdist.KPrototypes(2, random_state=0).fit(table)
        >>> model.predict({"spend": [80.0, 5.0], "plan": ["b", "a"]})
        array([1, 0])
        """
        self._require_fit()
        return self._assign(X)[0]

    def score(self, X: TableLike, y: Any = None, sample_weight: ArrayLike | None = None) -> float:
        """Judge how well the clusters fit a table. Higher is better.

        Parameters
        ----------
        X : table
        y : ignored
        sample_weight : array-like of shape (rows,), optional

        Returns
        -------
        float
            Minus the summed cost of the rows; for KAMILA, their log-likelihood.

        Examples
        --------
        >>> mixdist.WeightedKMeans(1).fit([[0.0], [8.0]]).score([[1.0], [4.0]])
        -9.0
        """
        self._require_fit()
        costs = self._assign(X)[1]
        weights = arguments.row_weights(sample_weight, len(costs))
        return -float((costs if weights is None else costs * weights).sum())

    def _state(self) -> dict[str, Any]:
        return {
            **super()._state(),
            "labels": self.labels_,
            "centres": self._centres,
            "populations": self.populations_,
            "cost": self._cost,
            "n_iter": self.n_iter_,
        }

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        labels, centres, populations = state["labels"], state["centres"], state["populations"]
        require_sound(populations.dtype == np.float64 and populations.ndim == 1, "populations")
        require_sound(centres.dtype == np.float64 and not np.isinf(centres).any(), "centres")
        require_sound(centres.shape[1:] == populations.shape, "centres")
        require_sound(labels.dtype == np.int64 and labels.ndim == 1, "labels")
        require_sound(((labels >= -1) & (labels < len(populations))).all(), "labels")
        require_sound(type(state["cost"]) is float and type(state["n_iter"]) is int, "totals")
        self._take(state)
        # Checks the centres and the model now, not at their first use.
        require_sound(len(self.cluster_centers_) == len(populations), "centres")
        require_sound(self._per_cluster([]).shape == (0, len(populations)), "clusters")


class CostTransformer(CentreClusterer, Transformer):
    """A clusterer that also turns rows into one value per cluster."""

    def transform(self, X: TableLike) -> Array | pd.DataFrame:
        """Compare each row with each centre.

        Parameters
        ----------
        X : table

        Returns
        -------
        ndarray of shape (rows, n_clusters), or the frame that `set_output` asks for
            Distances; for `KPrototypes` and for a cost function, costs.

        Examples
        --------
        >>> model = mixdist.WeightedKMeans(2, random_state=0).fit([[0.0], [2.0], [9.0]])
        >>> model.transform([[4.0]])
        array([[3., 5.]])
        """
        self._require_fit()
        frame = as_frame(X)
        return self._contained(self._per_cluster(frame), frame.index, self.get_feature_names_out)

    def fit_transform(
        self, X: TableLike, y: Any = None, sample_weight: ArrayLike | None = None
    ) -> Array | pd.DataFrame:
        """Cluster the rows of a table, and compare each with each centre.

        Parameters
        ----------
        X : table
        y : ignored
        sample_weight : array-like of shape (rows,), optional

        Returns
        -------
        ndarray of shape (rows, n_clusters), or the frame that `set_output` asks for

        Examples
        --------
        >>> table, _ = mixdist.make_mixed_blobs(random_state=0)
        >>> mixdist.KPrototypes(3, random_state=0).fit_transform(table).shape
        (600, 3)
        """
        frame = as_frame(X)
        return self.fit(frame, sample_weight=sample_weight).transform(frame)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Array:
        """Name the columns of `transform`.

        Parameters
        ----------
        input_features : array-like of str, optional
            Only checked against the fitted table's names.

        Returns
        -------
        ndarray of str

        Examples
        --------
        >>> table, _ = mixdist.make_mixed_blobs(random_state=0)
        >>> list(mixdist.KPrototypes(2).fit(table).get_feature_names_out())
        ['kprototypes0', 'kprototypes1']
        """
        self._input_names(input_features)
        prefix = type(self).__name__.lower()
        return np.array(
            [f"{prefix}{cluster}" for cluster in range(len(self.populations_))], dtype=object
        )


def decoded_centres(schema: Schema, centres: Floats) -> pd.DataFrame:
    """In the table's own units and level names."""
    require_sound(len(centres) == len(schema.columns), "centres")
    return schema.decode(centres).rename_axis(index="cluster")

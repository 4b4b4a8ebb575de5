"""Choosing the number of clusters by prediction strength (Tibshirani and Walther 2005)."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .._cluster.base import Clusterer
from .._table.frames import in_memory
from .._typing import Array, Floats, Integers, TableLike
from .._utils import arguments, jobs
from .._utils.drawing import GREY, PALETTE, titled_axes
from .._utils.messages import brief
from .refitting import Refitter, cluster_sizes, last_step, overlaps, refitter, weighted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

STRONG = 0.8
_SPLITS = 3
# Bounds the time of the six fits per k on a large table.
_HALF_ROWS = 10_000


@dataclass(frozen=True)
class KChoice:
    """The result of `choose_k`.

    Attributes
    ----------
    table : DataFrame
        `score`, `silhouette`, `prediction_strength`, `strength_spread` (its standard deviation
        over six halves) and `smallest` (the rows of the smallest cluster) for each k.
    best_k : int
    stable : bool
        Whether any split has a strength of at least 0.8. Setting single rows apart is no split.

    Examples
    --------
    >>> table, labels = mixdist.make_mixed_blobs(random_state=0)
    >>> choice = mixdist.choose_k(mixdist.KPrototypes(random_state=0), table, [2, 3, 4, 5])
    >>> choice.table.index.tolist()
    [2, 3, 4, 5]
    """

    table: pd.DataFrame
    best_k: int
    stable: bool

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the silhouette and the prediction strength over k.

        Parameters
        ----------
        ax : Axes, optional
            A new figure by default.

        Returns
        -------
        Axes

        Examples
        --------
        >>> table, labels = mixdist.make_mixed_blobs(random_state=0)
        >>> choice = mixdist.choose_k(mixdist.KPrototypes(random_state=0), table, [2, 3, 4, 5])
        >>> choice.plot().figure.savefig("k.png")
        """
        return _drawn(self, ax)


def choose_k(
    estimator: Any, X: TableLike, k_values: Iterable[int], *, sample_weight: ArrayLike | None = None
) -> KChoice:
    """Fit copies of a clusterer for each k, and judge them.

    Parameters
    ----------
    estimator : clusterer with `n_clusters`, or a pipeline that ends in one
        It is never modified. Its `random_state` also decides the halves.
    X : table
    k_values : iterable of int
    sample_weight : array-like of shape (rows,), optional
        Every fit gets them, and the score and the strength follow them.

    Returns
    -------
    KChoice
        `best_k` is the largest k whose prediction strength is at least 0.8, unless it only
        adds clusters of one row to a smaller such k. If none is that stable, it is the one with
        the highest silhouette. The strength favours coarse partitions, so read the whole table.

    Examples
    --------
    >>> table, labels = mixdist.make_mixed_blobs(random_state=0)
    >>> choice = mixdist.choose_k(mixdist.KPrototypes(random_state=0), table, [2, 3, 4, 5])
    >>> choice.best_k, choice.stable
    (3, True)
    """
    if "n_clusters" not in last_step(estimator).get_params(deep=False):
        raise TypeError(
            f"estimator must have the parameter n_clusters, got {brief(last_step(estimator))}; "
            "cluster_stability judges a clusterer without it"
        )
    wanted = arguments.listed("k_values", k_values)
    if not wanted:
        raise ValueError("k_values is empty")
    refits = refitter(estimator, in_memory(X), sample_weight)
    half = min(refits.n_rows // 2, _HALF_ROWS)
    ks = sorted({arguments.whole("k_values", k, 1, max(half, 1)) for k in wanted})

    random = np.random.default_rng(refits.seed)
    draws = [random.choice(refits.n_rows, (2, half), replace=False) for _ in range(_SPLITS)]
    splits = [(_Half(refits, a, b), _Half(refits, b, a)) for a, b in draws]
    whole, records = _Fit(refits, refits.table, refits.weights), []
    # For each k that passes, the number of its clusters that are more than a row.
    passed: dict[int, int] = {}
    with jobs.progress_bar("choose_k", refits.progress) as show:
        for k in ks:
            whole.refit(k)
            strengths = [s for split in splits for s in _strengths(*split, k)] if k > 1 else [1, 1]
            strength, spread = np.mean(strengths), np.std(strengths, ddof=1)
            sizes = cluster_sizes(whole.labels, k)
            records.append((whole.score(), whole.silhouette(), strength, spread, sizes.min()))
            if strength >= STRONG:
                passed[k] = int(np.count_nonzero(sizes > 1))
            if show is not None:
                show(len(records) / len(ks))
    table = pd.DataFrame(
        records,
        index=pd.Index(ks, name="k"),
        columns=["score", "silhouette", "prediction_strength", "strength_spread", "smallest"],
    )
    clearest = ks[int(table["silhouette"].fillna(-1).argmax())]
    best_k = max(passed, key=passed.__getitem__, default=clearest)
    return KChoice(table, best_k, stable=passed.get(best_k, 0) > 1)


class _Fit:
    """The clustering of one table at the latest k."""

    labels: Integers

    def __init__(self, refits: Refitter, table: Any, weights: Floats | None) -> None:
        self._refits, self._table, self.weights = refits, table, weights
        self._model: Any = None

    def refit(self, k: int) -> None:
        if isinstance(self._model, Clusterer) and hasattr(self._model, "cut"):
            self.labels = self._model.cut(k)
        else:
            self._model, self.labels = self._refits.fit(
                self._table, self.weights, n_clusters=k, distance_threshold=None
            )

    def score(self) -> float:
        if not hasattr(self._model, "score"):
            return np.nan
        return float(self._model.score(self._table, **weighted(self.weights)))

    def silhouette(self) -> float:
        separable = np.count_nonzero(cluster_sizes(self.labels)) > 1
        return self._refits.silhouette(self.labels) if separable else np.nan


class _Half(_Fit):
    """That of half of the rows, which also labels the other half."""

    def __init__(self, refits: Refitter, rows: Array, others: Array) -> None:
        super().__init__(refits, refits.take(rows), refits.weights_of(rows))
        self._rows, self._others = rows, others

    @cached_property
    def _nearest(self) -> Integers:
        return self._refits.nearest(self._others, self._rows)

    def predicted(self) -> Integers:
        if hasattr(self._model, "predict"):
            others = self._refits.take(self._others, beside=self._rows)
            return np.asarray(self._model.predict(others), dtype=np.int64)
        return np.asarray(np.append(self.labels, -1)[self._nearest])


def _strengths(a: _Half, b: _Half, k: int) -> tuple[float, float]:
    a.refit(k)
    b.refit(k)
    return _kept_together(a, b.predicted(), k), _kept_together(b, a.predicted(), k)


def _kept_together(own: _Half, predicted: Integers, k: int) -> float:
    """The least share, over the clusters, of pairs that the other half's model keeps together."""
    weights, _ = arguments.unit_free(own.weights)
    squares = None if weights is None else weights**2
    clusters, _, shared = overlaps(own.labels, predicted, weights)
    pairs = cluster_sizes(own.labels, k, weights) ** 2.0 - cluster_sizes(own.labels, k, squares)
    together = shared**2.0 - overlaps(own.labels, predicted, squares)[2]
    kept = np.bincount(clusters, together, len(pairs))
    # A cluster of one row has no pair to lose. An empty one shows that there are not k clusters.
    sizes = cluster_sizes(own.labels, k, None if weights is None else np.sign(weights))
    shares = (kept / np.maximum(pairs, 1.0))[sizes != 1]
    return float(shares.min()) if len(shares) else 0.0


def _drawn(choice: KChoice, ax: Axes | None) -> Axes:
    from matplotlib.ticker import FixedLocator

    table, k = choice.table, choice.best_k
    if choice.stable:
        title = f"The largest stable number of clusters is {k}"
    else:
        title = f"No split is stable; the best guess is {k}"
    ax = titled_axes(ax, title)
    ax.axvline(k, color=GREY, linewidth=10, alpha=0.4)
    strength, spread = table["prediction_strength"], table["strength_spread"]
    band = (strength - spread).clip(0), (strength + spread).clip(upper=1)
    ax.fill_between(table.index, *band, color=PALETTE[0], alpha=0.15, linewidth=0)
    ax.axhline(STRONG, color=PALETTE[0], linestyle=":", label=f"stable from {STRONG}")
    ax.plot(
        table.index, strength, "o-", color=PALETTE[0], label="prediction strength\n± its spread"
    )
    ax.plot(table.index, table["silhouette"], "s-", color=PALETTE[1], label="silhouette")
    ax.xaxis.set_major_locator(FixedLocator(table.index.tolist(), nbins=20))
    ax.set(xlabel="Number of clusters", ylim=(min(0.0, table["silhouette"].min()), 1.05))
    ax.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    return ax

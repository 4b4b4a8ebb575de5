"""Choosing the number of clusters by prediction strength (Tibshirani and Walther 2005)."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from .._base import unfitted
from .._cluster.centroid import Clusterer, MixedClusterer
from .._metric.estimators import metric_for
from .._metric.mixed_metric import MixedMetric, fitted_for
from .._schema.schema import Rows
from .._table.frames import Frame, as_frame
from .._typing import Integers, KindName
from .._utils import arguments, jobs
from .._utils.drawing import GREY, PALETTE, titled_axes
from .._utils.messages import brief
from .silhouette import silhouette_score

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
        `score`, `silhouette` and `prediction_strength` for each k.
    best_k : int

    Examples
    --------
    >>> table, labels = mixdist.make_mixed_blobs(random_state=0)
    >>> choice = mixdist.choose_k(mixdist.KPrototypes(random_state=0), table, [2, 3, 4, 5])
    >>> choice.table.index.tolist()
    [2, 3, 4, 5]
    """

    table: pd.DataFrame
    best_k: int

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
        return _drawn(self.table, self.best_k, ax)


def choose_k(estimator: Clusterer, X: Any, k_values: Iterable[int]) -> KChoice:
    """Fit copies of a clusterer for each k, and judge them.

    Parameters
    ----------
    estimator : clusterer
    X : table
    k_values : iterable of int

    Returns
    -------
    KChoice
        `best_k` is the largest k whose prediction strength is at least 0.8. If none is that
        stable, it is the one with the highest silhouette.

    Examples
    --------
    >>> table, labels = mixdist.make_mixed_blobs(random_state=0)
    >>> choice = mixdist.choose_k(mixdist.KPrototypes(random_state=0), table, [2, 3, 4, 5])
    >>> choice.best_k
    3
    """
    if not isinstance(estimator, Clusterer):
        raise TypeError(
            f"estimator must be a KPrototypes, KAMILA or WeightedKMeans, got {brief(estimator)}"
        )
    frame = as_frame(X)
    frame = replace(frame, column=cache(frame.cells))
    ks = sorted(
        {
            arguments.whole("k_values", k, 1, max(len(frame) // 2, 1))
            for k in arguments.listed("k_values", k_values)
        }
    )
    if not ks:
        raise ValueError("k_values is empty")
    seed = arguments.seed(estimator.random_state)
    template = unfitted(estimator).set_params(random_state=seed)
    if isinstance(template, MixedClusterer):
        metric, rows = metric_for(template, frame)
        template.metric = metric
    else:
        numeric: dict[Any, KindName] = dict.fromkeys(frame.header.labels, "numeric")
        metric, rows = fitted_for(None, frame, MixedMetric(kinds=numeric, n_jobs=template.n_jobs))

    random, half = np.random.default_rng(seed), min(len(frame) // 2, _HALF_ROWS)
    draws = (random.choice(len(frame), (2, half), replace=False) for _ in range(_SPLITS))
    splits = [(frame.take(first), frame.take(second)) for first, second in draws]
    records = []
    with jobs.progress_bar("choose_k", estimator.progress) as show:
        for k in ks:
            records.append(_judge(template.set_params(n_clusters=k), frame, splits, metric, rows))
            if show is not None:
                show(len(records) / len(ks))
    table = pd.DataFrame(
        records,
        index=pd.Index(ks, name="k"),
        columns=["score", "silhouette", "prediction_strength"],
    )
    stable = table.index[table["prediction_strength"] >= STRONG]
    clearest = ks[int(table["silhouette"].fillna(-1).argmax())]
    return KChoice(table, int(stable[-1]) if len(stable) else clearest)


def _judge(
    template: Clusterer,
    frame: Frame,
    splits: list[tuple[Frame, Frame]],
    metric: MixedMetric,
    rows: Rows,
) -> tuple[float, float, float]:
    model = unfitted(template).fit(frame)
    separable = np.count_nonzero(model.populations_) > 1
    silhouette = silhouette_score(rows, model.labels_, metric) if separable else np.nan
    strengths = [_strength(template, *halves) for halves in splits if template.n_clusters > 1]
    return model.score(frame), silhouette, float(np.mean(strengths or [1.0]))


def _strength(template: Clusterer, first: Frame, second: Frame) -> float:
    a, b = unfitted(template).fit(first), unfitted(template).fit(second)
    k = template.n_clusters
    return (
        _kept_together(b.labels_, a.predict(second), k)
        + _kept_together(a.labels_, b.predict(first), k)
    ) / 2


def _kept_together(own: Integers, predicted: Integers, k: int) -> float:
    """The least share, over the clusters, of pairs that the other half's model keeps together."""
    labelled = own >= 0
    cells, counts = np.unique(own[labelled] * (k + 1) + predicted[labelled] + 1, return_counts=True)
    kept = np.bincount(cells // (k + 1), weights=counts * (counts - 1.0), minlength=k)
    sizes = np.bincount(own[labelled], minlength=k)
    return float((kept / np.maximum(sizes * (sizes - 1.0), 1.0)).min())


def _drawn(table: pd.DataFrame, best_k: int, ax: Axes | None) -> Axes:
    ax = titled_axes(ax, f"Best number of clusters: {best_k}")
    ax.axvline(best_k, color=GREY, linewidth=10, alpha=0.4)
    ax.axhline(STRONG, color=PALETTE[0], linestyle=":", linewidth=1)
    for column, colour in zip(("prediction_strength", "silhouette"), PALETTE):
        ax.plot(table.index, table[column], "o-", color=colour, label=column.replace("_", " "))
    ax.set(
        xlabel="Number of clusters",
        xticks=table.index,
        ylim=(min(0.0, table["silhouette"].min()), 1.05),
    )
    ax.legend(frameon=False)
    return ax

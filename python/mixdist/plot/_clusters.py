"""Pictures of a clustering."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .._evaluation.profiles import Profiled
from .._evaluation.refitting import cluster_sizes
from .._evaluation.silhouette import silhouette_samples
from .._metric.metric_argument import fitted_for
from .._metric.mixed_metric import MixedMetric
from .._typing import TableLike
from .._utils import arguments
from .._utils.drawing import colour_of, largest_clusters, short_text, titled_axes
from ._map import draw_map
from ._profile import draw_profile

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def clusters(
    X: TableLike,
    labels: Any,
    metric: MixedMetric | None = None,
    *,
    kind: Literal["map", "profile"] = "map",
    top: int | None = None,
    outcomes: Iterable[Hashable] | None = None,
    sample_weight: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The rows on their two principal axes, or what defines each cluster.

    Parameters
    ----------
    X : table
    labels : sequence
        One per row. Rows labelled -1 are grey on the map, and left out of the profile.
    metric : MixedMetric, optional
        Balanced weights by default. An unfitted one is copied and fitted on X.
    kind : {"map", "profile"}
    top : int, optional
        The most lines that the profile gives to defining columns and levels. By default 8, or
        about two for each cluster.
    outcomes : labels of X, optional
        Columns that were not clustered on, to be shown at the foot of the profile.
    sample_weight : array-like of shape (rows,), optional
        The profile's means and shares follow them.
    ax : Axes, optional
        A new figure by default.

    Returns
    -------
    Axes

    Examples
    --------
    >>> table, labels = mixdist.make_mixed_blobs(random_state=0)
    >>> mixdist.plot.clusters(table, labels, kind="profile").figure.savefig("profile.png")
    """
    if arguments.one_of("kind", kind, ("map", "profile")) == "profile":
        top = None if top is None else arguments.whole("top", top)
        profiled = Profiled.of(X, labels, metric, outcomes, sample_weight)
        with profiled.metric._running("plot") as job:
            return draw_profile(profiled, top, ax, job)
    if outcomes is not None or sample_weight is not None:
        raise ValueError("the map does not show outcomes or weights; pass kind='profile'")
    metric, rows = fitted_for(metric, X, MixedMetric())
    with metric._running("plot") as job:
        return draw_map(metric._fitted, rows, labels, ax, job)


def silhouette(
    X: TableLike, labels: Any, metric: MixedMetric | None = None, *, ax: Axes | None = None
) -> Axes:
    """Each row's silhouette, sorted within its cluster.

    Parameters
    ----------
    X : table
    labels : sequence
        One per row. Rows labelled -1 are left out.
    metric : MixedMetric, optional
        Balanced weights by default. An unfitted one is copied and fitted on X.
    ax : Axes, optional
        A new figure by default.

    Returns
    -------
    Axes

    Examples
    --------
    >>> table, labels = mixdist.make_mixed_blobs(random_state=0)
    >>> mixdist.plot.silhouette(table, labels).figure.savefig("silhouette.png")
    """
    widths = silhouette_samples(X, labels, metric)
    codes, names = arguments.cluster_labels(labels, len(widths))
    mean = float(pd.Series(widths).mean())
    sizes = cluster_sizes(codes)
    shown = largest_clusters(sizes)
    ax = titled_axes(
        ax, f"Silhouette: {mean:.2f} on average", 9.0, max(4.5, 1.5 + 0.3 * len(shown))
    )
    # Even the smallest cluster gets room for its name.
    gap = 0.5 * sizes[shown].sum() / len(shown) * min(1.0, len(shown) / 8)
    start, middles = 0.0, []
    for place, number in enumerate(shown):
        own = np.sort(widths[(codes == number) & ~np.isnan(widths)])[::-1]
        ranks = np.linspace(0, len(own), min(len(own), 500) + 1)
        if len(own):
            heights = own[np.minimum(ranks.astype(int), len(own) - 1)]
            ax.fill_betweenx(start + ranks, heights, step="post", color=colour_of(place), lw=0.5)
        middles.append(start + len(own) / 2)
        start += len(own) + gap
    ax.axvline(mean, color="black", linestyle="--", linewidth=1)
    ax.set_yticks(middles, [f"{short_text(names[n], 44)} ({sizes[n]:,})" for n in shown])
    ax.tick_params(axis="y", length=0)
    hidden, noise = len(names) - len(shown), len(codes) - sizes.sum()
    left_out = [f"{hidden:,} smaller clusters"] * bool(hidden)
    left_out += [f"{noise:,} rows with no cluster"] * bool(noise)
    note = f"\nNot shown: {' and '.join(left_out)}" * bool(left_out)
    ax.set(xlabel=f"Silhouette{note}", ylabel="Cluster (rows)", ylim=(start - gap / 2, -gap / 2))
    return ax

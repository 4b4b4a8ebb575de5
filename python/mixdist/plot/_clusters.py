"""Pictures of a clustering."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from .._evaluation.profiles import profile_clusters
from .._evaluation.silhouette import silhouette_samples
from .._metric.embedding import Embedding
from .._metric.mixed_metric import MixedMetric, fitted_for, fitted_of, running_as
from .._typing import TableLike
from .._utils import arguments
from .._utils.drawing import GREY, MOST_NAMED, colour_of, short_text, titled_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_POINTS = 5_000


def clusters(
    X: TableLike,
    labels: Any,
    metric: MixedMetric | None = None,
    *,
    kind: Literal["map", "profile"] = "map",
    top: int = 8,
    ax: Axes | None = None,
) -> Axes:
    """The rows on their two principal axes, or what defines each cluster.

    Parameters
    ----------
    X : table
    labels : sequence
        One per row. Rows labelled -1 are left out.
    metric : MixedMetric, optional
        Balanced weights by default. An unfitted one is copied and fitted on X.
    kind : {"map", "profile"}
    top : int, default 8
        The most defining columns that the profile shows.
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
    metric, rows = fitted_for(metric, X, MixedMetric())
    if arguments.one_of("kind", kind, ("map", "profile")) == "profile":
        profile = profile_clusters(rows, labels, metric, n_columns=len(rows.cells))
        return _profile(profile, arguments.whole("top", top), ax)
    codes, names = arguments.cluster_labels(labels, len(rows))
    shown = np.random.default_rng(0).permutation(len(rows))[:_MOST_POINTS]
    sample = rows.take(shown)
    # The axes of the rows on show, so that the metric needs none of its own.
    embedding = Embedding(fitted_of(metric).with_rows(sample))
    with running_as(metric, "plot") as job:
        points = embedding.projected(sample, 2, None, np.dtype(np.float64), job)
    ax = titled_axes(ax, "Clusters on the two principal axes", height=5.0)
    colours = [*(colour_of(number, len(names)) for number in range(len(names))), GREY]
    size = float(np.clip(12_000 / max(len(shown), 1), 6, 36))
    ax.scatter(
        points[:, 0],
        points[:, 1],
        c=[colours[code] for code in codes[shown]],
        s=size,
        alpha=0.75,
        linewidths=0,
    )
    sizes = np.bincount(codes + 1, minlength=len(names) + 1)
    entries = [
        (colours[n], f"{short_text(name, 20)} ({sizes[n + 1]:,})")
        for n, name in enumerate(names[:MOST_NAMED])
    ]
    entries += [(GREY, f"none ({sizes[0]:,})")] * bool(sizes[0])
    handles = [ax.plot([], [], "o", color=colour)[0] for colour, _ in entries]
    # Padded, because a legend hides text that starts with an underscore.
    ax.legend(
        handles,
        [f" {text}" for _, text in entries],
        title="Cluster (rows)",
        frameon=False,
        loc="upper left",
        bbox_to_anchor=(1, 1),
    )
    ax.set(xlabel="First axis", ylabel="Second axis", xticks=[], yticks=[])
    return ax


def _cell(record: Any) -> str:
    value = record.value
    if pd.isna(value):
        return "–"
    if not np.isnan(record.share):
        return f"{short_text(value, 14)}\n{record.share:.0%}"
    if isinstance(value, float):
        return f"{value:,.0f}" if 100 <= abs(value) < 1e9 else f"{value:.3g}"
    return short_text(value.date() if isinstance(value, pd.Timestamp) else value, 14)


def _profile(profile: pd.DataFrame, top: int, ax: Axes | None) -> Axes:
    records = dict(zip(profile.index, profile.itertuples()))
    names = list(dict.fromkeys(name for name, _ in records))[:MOST_NAMED]
    if not names:
        raise ValueError("no row has a cluster")
    reach = profile["importance"].groupby(level="column", sort=False).max()
    columns = list(reach.sort_values(ascending=False, kind="stable").index[:top])
    grid = np.array(
        [[records[name, column].importance for name in names] for column in columns], dtype=float
    )
    shades = np.nan_to_num(grid).clip(0) / max(np.nan_to_num(grid).max(), 1e-300)
    ax = titled_axes(
        ax,
        "What defines each cluster",
        max(7.0, 3.8 + 1.15 * len(names)),
        max(3.0, 1.4 + 0.48 * len(columns)),
    )
    image = ax.imshow(shades, cmap="Blues", vmin=0, vmax=1.1, aspect="auto")
    for (y, x), shade in np.ndenumerate(shades):
        colour = "white" if shade > 0.62 else "black"
        ax.text(
            x,
            y,
            _cell(records[names[x], columns[y]]),
            ha="center",
            va="center",
            fontsize=9,
            color=colour,
        )
    ax.set_xticks(
        range(len(names)),
        [f"{short_text(name, 12)}\n{records[name, columns[0]].size:,} rows" for name in names],
    )
    ax.set_yticks(range(len(columns)), [*map(short_text, columns)])
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    bar = ax.figure.colorbar(image, ax=ax, ticks=[], aspect=30, pad=0.02)
    bar.set_label("Darker: more alike than in the table")
    bar.outline.set_visible(False)
    return ax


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
    ax = titled_axes(ax, f"Silhouette: {mean:.2f} on average")
    start, middles = 0.0, []
    for number in range(len(names)):
        own = np.sort(widths[(codes == number) & ~np.isnan(widths)])[::-1]
        ranks = np.linspace(0, len(own), min(len(own), 500) + 1)
        if len(own):
            heights = own[np.minimum(ranks.astype(int), len(own) - 1)]
            ax.fill_betweenx(
                start + ranks,
                heights,
                step="post",
                color=colour_of(number, len(names)),
                linewidth=0,
            )
        middles.append(start + len(own) / 2)
        start += len(own) + 0.1 * len(widths) / len(names)
    ax.axvline(mean, color="black", linestyle="--", linewidth=1)
    step = -(-len(names) // MOST_NAMED)
    ax.set_yticks(middles[::step], [short_text(name, 20) for name in names[::step]])
    ax.tick_params(axis="y", length=0)
    ax.set(xlabel="Silhouette", ylabel="Cluster", ylim=(start, -0.02 * start))
    return ax

"""Pictures of a metric and of a clustering. Each function takes `ax=` and returns the Axes."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from ._evaluation.profiles import profile_clusters, silhouette_samples
from ._metric import embedding
from ._metric.mixed_metric import MixedMetric, fitted_for
from ._utils import arguments

__all__ = ["clusters", "column_shares", "explanation", "silhouette"]

# Okabe and Ito's colours, which stay apart under colour blindness.
_PALETTE = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#333333")
_GREY = "#B5B5B5"
_MOST_POINTS = 5_000
_MOST_NAMED = 20


def _text(value: Any, width: int = 32) -> str:
    """One short line that matplotlib shows as it is."""
    text = " ".join(str(value).split())
    if len(text) > width:
        text = f"{text[: width - width // 3 - 1]}…{text[-(width // 3) :]}"
    return text.replace("$", r"\$")


def _axes(ax: Any, title: str, width: float = 8.0, height: float = 4.5) -> Any:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=(width, height), layout="constrained")[1]
    ax.set_title(title, loc="left", fontsize=13, fontweight="bold")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _colour(number: int, count: int) -> Any:
    from matplotlib import colormaps

    return (
        _PALETTE[number] if count <= len(_PALETTE) else colormaps["turbo"]((number + 0.5) / count)
    )


def _bars(
    values: pd.Series[float], colours: Iterable[str], top: int, style: str, title: str, ax: Any
) -> Any:
    """The first `top` values, and the mean of the rest."""
    top = arguments.whole("top", top)
    shown = len(values) if len(values) <= top + 1 else top
    names, sizes, fills = (
        [*map(_text, values.index[:shown])],
        list(values.iloc[:shown]),
        list(colours)[:shown],
    )
    if shown < len(values):
        names.append(f"mean of the {len(values) - shown} others")
        sizes.append(values.iloc[shown:].mean())
        fills.append(_GREY)
    ax = _axes(ax, title, height=max(3.0, 1.3 + 0.3 * len(names)))
    bars = ax.barh(range(len(names)), sizes, color=fills)
    ax.bar_label(bars, [format(size, style) for size in sizes], padding=3)
    ax.set_yticks(range(len(names)), names)
    ax.tick_params(axis="y", length=0)
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.set_xlim(0, 1.15 * max(sizes) or 1.0)
    return ax


def column_shares(metric: MixedMetric, *, top: int = 15, ax: Any = None) -> Any:
    """Each column's expected share of the distance under a fitted metric."""
    from matplotlib.patches import Patch
    from matplotlib.ticker import PercentFormatter

    report = metric.column_report()
    colours = dict(zip(("numeric", "nominal", "ordinal", "asymmetric"), _PALETTE))
    ax = _bars(
        report["share"], report["kind"].map(colours), top, ".1%", "Who owns the distance", ax
    )
    ax.xaxis.set_major_formatter(PercentFormatter(1.0))
    ax.set_xlabel("Expected share of the distance")
    kinds = [
        Patch(color=colours[kind], label=kind) for kind in report["kind"].head(top + 1).unique()
    ]
    ax.legend(handles=kinds, frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    return ax


def explanation(
    metric: MixedMetric, X: Any, i: int, j: int, *, top: int = 15, ax: Any = None
) -> Any:
    """Each column's part of the distance between the rows at positions i and j of X."""
    parts = metric.explain(X, i, j)
    if parts.isna().all():
        raise ValueError(
            f"rows {i} and {j} have no column in common, so there is no distance to explain"
        )
    ax = _bars(
        parts,
        [_PALETTE[0]] * len(parts),
        top,
        ".3f",
        f"Rows {i} and {j} are {parts.sum():.3f} apart",
        ax,
    )
    ax.set_xlabel("Part of the distance")
    return ax


def clusters(
    X: Any,
    labels: Any,
    metric: MixedMetric | None = None,
    *,
    kind: str = "map",
    top: int = 8,
    ax: Any = None,
) -> Any:
    """The rows on their two principal axes ("map"), or what defines each cluster ("profile").

    The profile shows the `top` most defining columns, each cell with the cluster's mean or mode.
    """
    metric, rows = fitted_for(metric, X, MixedMetric())
    if arguments.one_of("kind", kind, ("map", "profile")) == "profile":
        profile = profile_clusters(rows, labels, metric, n_columns=len(rows.cells))
        return _profile(profile, arguments.whole("top", top), ax)
    codes, names = arguments.cluster_labels(labels, len(rows))
    shown = np.random.default_rng(0).permutation(len(rows))[:_MOST_POINTS]
    sample = rows.take(shown)
    # The axes of the rows on show, so that the metric needs none of its own.
    fitted = metric._fitted.without_rows()
    fitted.rows, fitted.axes = sample, {}
    with metric._running("plot") as job:
        points = embedding.projected(fitted, sample, 2, None, np.dtype(np.float64), job)
    ax = _axes(ax, "Clusters on the two principal axes", height=5.0)
    colours = [*(_colour(number, len(names)) for number in range(len(names))), _GREY]
    size = float(np.clip(12_000 / max(len(shown), 1), 6, 36))
    ax.scatter(
        *points.T, c=[colours[code] for code in codes[shown]], s=size, alpha=0.75, linewidths=0
    )
    sizes = np.bincount(codes + 1, minlength=len(names) + 1)
    entries = [
        (colours[n], f"{_text(name, 20)} ({sizes[n + 1]:,})")
        for n, name in enumerate(names[:_MOST_NAMED])
    ]
    entries += [(_GREY, f"none ({sizes[0]:,})")] * bool(sizes[0])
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
        return f"{_text(value, 14)}\n{record.share:.0%}"
    if isinstance(value, float):
        return f"{value:,.0f}" if 100 <= abs(value) < 1e9 else f"{value:.3g}"
    return _text(value.date() if isinstance(value, pd.Timestamp) else value, 14)


def _profile(profile: pd.DataFrame, top: int, ax: Any) -> Any:
    records = dict(zip(profile.index, profile.itertuples()))
    names = list(dict.fromkeys(name for name, _ in records))[:_MOST_NAMED]
    if not names:
        raise ValueError("no row has a cluster")
    reach = profile["importance"].groupby(level="column", sort=False).max()
    columns = list(reach.sort_values(ascending=False, kind="stable").index[:top])
    grid = np.array(
        [[records[name, column].importance for name in names] for column in columns], dtype=float
    )
    shades = np.nan_to_num(grid).clip(0) / max(np.nan_to_num(grid).max(), 1e-300)
    ax = _axes(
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
        [f"{_text(name, 12)}\n{records[name, columns[0]].size:,} rows" for name in names],
    )
    ax.set_yticks(range(len(columns)), [*map(_text, columns)])
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    bar = ax.figure.colorbar(image, ax=ax, ticks=[], aspect=30, pad=0.02)
    bar.set_label("Darker: more alike than in the table")
    bar.outline.set_visible(False)
    return ax


def silhouette(X: Any, labels: Any, metric: MixedMetric | None = None, *, ax: Any = None) -> Any:
    """Each row's silhouette, sorted within its cluster."""
    widths = silhouette_samples(X, labels, metric)
    codes, names = arguments.cluster_labels(labels, len(widths))
    mean = float(pd.Series(widths).mean())
    ax = _axes(ax, f"Silhouette: {mean:.2f} on average")
    start, middles = 0.0, []
    for number in range(len(names)):
        own = np.sort(widths[(codes == number) & ~np.isnan(widths)])[::-1]
        ranks = np.linspace(0, len(own), min(len(own), 500) + 1)
        if len(own):
            heights = own[np.minimum(ranks.astype(int), len(own) - 1)]
            ax.fill_betweenx(
                start + ranks, heights, step="post", color=_colour(number, len(names)), linewidth=0
            )
        middles.append(start + len(own) / 2)
        start += len(own) + 0.1 * len(widths) / len(names)
    ax.axvline(mean, color="black", linestyle="--", linewidth=1)
    step = -(-len(names) // _MOST_NAMED)
    ax.set_yticks(middles[::step], [_text(name, 20) for name in names[::step]])
    ax.tick_params(axis="y", length=0)
    ax.set(xlabel="Silhouette", ylabel="Cluster", ylim=(start, -0.02 * start))
    return ax


def _choice_of_k(table: pd.DataFrame, best_k: int, strong: float, ax: Any) -> Any:
    ax = _axes(ax, f"Best number of clusters: {best_k}")
    ax.axvline(best_k, color=_GREY, linewidth=10, alpha=0.4)
    ax.axhline(strong, color=_PALETTE[0], linestyle=":", linewidth=1)
    for column, colour in zip(("prediction_strength", "silhouette"), _PALETTE):
        ax.plot(table.index, table[column], "o-", color=colour, label=column.replace("_", " "))
    ax.set(
        xlabel="Number of clusters",
        xticks=table.index,
        ylim=(min(0.0, table["silhouette"].min()), 1.05),
    )
    ax.legend(frameon=False)
    return ax

"""The rows of a clustering on their two principal axes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from .. import _core
from .._metric.embedding import Embedding
from .._metric.fitted import FittedMetric
from .._schema.schema import Rows
from .._typing import Floats, Integers
from .._utils import arguments
from .._utils.drawing import GREY, PALETTE, colour_of, largest_clusters, short_text, titled_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_POINTS = 5_000
_ROWS_FOR_AXES = 50_000
_LEADING_COLUMNS = 3
_AXIS_LETTERS = 62
_OF_SMALL_CLUSTERS = "#CDBFA3"
# As shares of the map: a mark's room, and a spiral of places for it, the nearest first.
_MARK_SIZE = 0.06
_AROUND = np.array(
    [0.03 * n**0.5 * np.array([np.cos(2.4 * n), np.sin(2.4 * n)]) for n in range(1, 200)]
)


def draw_map(
    fitted: FittedMetric, rows: Rows, labels: Any, ax: Axes | None, job: _core.Job
) -> Axes:
    codes, names = arguments.cluster_labels(labels, len(rows))
    if not len(rows):
        raise ValueError("the table has no rows to draw")
    drawn = np.random.default_rng(0).choice(
        len(rows), min(len(rows), _ROWS_FOR_AXES), replace=False
    )
    # The axes of these rows, so that the metric needs none of its own.
    embedding = Embedding(fitted.with_rows(rows.take(drawn)))
    sizes = np.bincount(codes + 1, minlength=len(names) + 1)
    named = largest_clusters(sizes[1:])
    # Each row's place in the legend. Small clusters and noise come last, and are drawn first.
    places = np.append(np.full(len(names), len(named)), len(named) + 1)
    places[named] = np.arange(len(named))
    drawn = drawn[:_MOST_POINTS]
    drawn = drawn[np.argsort(-places[codes[drawn]].clip(len(named) - 1), kind="stable")]
    points = embedding.projected(rows.take(drawn), 2, None, np.dtype(np.float64), job)
    colours = [*map(colour_of, range(len(named))), _OF_SMALL_CLUSTERS, GREY]

    texts = [f"{short_text(names[code], 60)} ({sizes[code + 1]:,})" for code in named]
    keyed = len(named) > len(PALETTE)
    # So many colours are hard to match, so each cluster also gets a mark on the map.
    marks = [short_text(name) for name in names.take(named)]
    if keyed and max(map(len, marks)) > 3:
        marks = [chr(ord("A") + place) for place in range(len(named))]
        texts = [f"{mark}: {text}" for mark, text in zip(marks, texts, strict=True)]
    small = len(names) - len(named)
    texts.append(f"{small:,} smaller ({sizes[1:].sum() - sizes[named + 1].sum():,})" * bool(small))
    texts.append(f"no cluster ({sizes[0]:,})" * bool(sizes[0]))

    title = "Clusters on the two principal axes"
    title += f", {len(drawn):,} of {len(rows):,} rows" * (len(drawn) < len(rows))
    ax = titled_axes(ax, title, 7.5 + 0.075 * max(map(len, texts)), 6.0)
    size = float(np.clip(20_000 / len(drawn), 8, 36))
    shown = places[codes[drawn]]
    fills = [colours[place] for place in shown]
    ax.scatter(points[:, 0], points[:, 1], size, fills, alpha=0.8, linewidths=0)
    if keyed:
        _mark(ax, points, shown, marks, colours)
    _legend(ax, [(colour, text) for colour, text in zip(colours, texts, strict=True) if text])
    across, up = _axis_names(fitted, embedding, job)
    ax.set(xlabel=across, ylabel=up, xticks=[], yticks=[])
    return ax


def _mark(ax: Axes, points: Floats, places: Integers, marks: list[str], colours: list[str]) -> None:
    low, size = points.min(axis=0), np.ptp(points, axis=0).clip(1e-12)
    taken = np.full((1, 2), np.inf)
    for place, mark in enumerate(marks):
        own = points[places == place]
        if not len(own):
            continue
        # At one of its own points, as the middle of a cluster in two parts is empty.
        anchor = own[np.abs(own - np.median(own, axis=0)).sum(axis=1).argmin()]
        spots = ((anchor - low) / size + _AROUND).clip(0, 1)
        room = np.abs(spots[:, None] - taken).max(axis=2).min(axis=1)
        spot = spots[room.clip(max=_MARK_SIZE).argmax()]
        taken = np.vstack([taken, spot])
        box = {"boxstyle": "round,pad=0.2", "fc": "white", "ec": colours[place], "lw": 1.5}
        line = {"arrowstyle": "-", "color": colours[place], "shrinkB": 0}
        at = tuple(low + spot * size)
        ax.annotate(mark, tuple(anchor), at, ha="center", va="center", bbox=box, arrowprops=line)


def _legend(ax: Axes, entries: list[tuple[str, str]]) -> None:
    from matplotlib.lines import Line2D

    ax.legend(
        [Line2D([], [], marker="o", linestyle="", color=colour) for colour, _ in entries],
        # Padded, because a legend hides text that starts with an underscore.
        [f" {text}" for _, text in entries],
        title="Cluster (rows)",
        frameon=False,
        handletextpad=0,
        loc="upper left",
        bbox_to_anchor=(1, 1),
    )


def _axis_names(fitted: FittedMetric, embedding: Embedding, job: _core.Job) -> list[str]:
    """Each axis's share of the variance, and the columns with the largest parts of it."""
    labels = fitted.schema.header.labels
    features = embedding.feature_names([f"{position}:" for position in range(len(labels))])
    positions = np.array([int(feature.partition(":")[0]) for feature in features])
    loadings = pd.DataFrame(embedding.principal_axes(2, job) ** 2).groupby(positions).sum()
    names = []
    for axis, ratio in enumerate(embedding.variance_ratios(2, job)):
        parts = loadings[axis].nlargest(_LEADING_COLUMNS)
        leading = parts.index[parts > parts.max() / 4] if ratio > 1e-9 else []
        columns = ", ".join(short_text(labels[position]) for position in leading)
        if len(columns) > _AXIS_LETTERS:
            columns = ", ".join(short_text(labels[position], 30) for position in leading[:2])
        names.append(f"{('First', 'Second')[axis]} axis: {ratio:.0%} of the variance\n{columns}")
    return names

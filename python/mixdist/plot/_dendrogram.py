"""The top of a tree of merges."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from .._cluster.hierarchy import AgglomerativeClustering, checked_linkage
from .._typing import Floats
from .._utils import arguments
from .._utils.drawing import MOST_NAMED, colour_of, short_text, titled_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from numpy.typing import ArrayLike

_TRUNK = "#777777"
_MOST_LABELLED = 100


class _Top:
    """The last merges of a linkage matrix, whose nodes keep SciPy's numbers."""

    def __init__(self, merges: Floats, n_branches: int) -> None:
        self.merges, self.n_rows = merges, len(merges) + 1
        root = 2 * self.n_rows - 2
        self.forks = range(root + 2 - min(n_branches, self.n_rows), root + 1)
        # From left to right, with the larger side of each fork first.
        self.branches: list[int] = []
        waiting = [root]
        while waiting:
            node = waiting.pop()
            if node in self.forks:
                waiting += sorted(self.children(node), key=self.size)
            else:
                self.branches.append(node)

    def children(self, node: int) -> list[int]:
        return [int(child) for child in self.merges[node - self.n_rows, :2]]

    def size(self, node: int) -> int:
        return 1 if node < self.n_rows else int(self.merges[node - self.n_rows, 3])

    def height(self, node: int) -> float:
        return float(self.merges[node - self.n_rows, 2]) if node in self.forks else 0.0

    def some_row(self, node: int) -> int:
        while node >= self.n_rows:
            node = min(self.children(node))
        return node


def dendrogram(
    tree: AgglomerativeClustering | ArrayLike,
    *,
    top: int = 30,
    labels: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """The last merges of an agglomerative clustering.

    Parameters
    ----------
    tree : AgglomerativeClustering or linkage matrix
        A fitted model's clusters are coloured, and its cut is drawn.
    top : int, default 30
        The most branches to show. Each is marked with its number of rows.
    labels : sequence, optional
        A name for each row, such as the table's index, for the branches that are one row.
        Their positions by default.
    ax : Axes, optional
        A new figure by default.

    Returns
    -------
    Axes

    Examples
    --------
    >>> table, _ = mixdist.make_mixed_blobs(random_state=0)
    >>> model = mixdist.AgglomerativeClustering(3).fit(table)
    >>> mixdist.plot.dendrogram(model).figure.savefig("dendrogram.png")
    """
    model = tree if isinstance(tree, AgglomerativeClustering) else None
    # Asking for the leaves first raises if the model is not fitted.
    merges = model.linkage_ if model is not None and model.n_leaves_ else checked_linkage(tree)
    shown = _Top(merges, arguments.whole("top", top, 2))
    names = range(shown.n_rows) if labels is None else arguments.listed("labels", labels)
    if len(names) != shown.n_rows:
        raise ValueError(f"labels has {len(names)} values, but the tree has {shown.n_rows} rows")

    count = len(shown.branches)
    title = "Dendrogram" if model is None else f"{str(model.linkage).capitalize()} linkage"
    width = float(np.clip(3.0 + 0.2 * count, 7.0, 20.0))
    ax = titled_axes(ax, f"{title} of {shown.n_rows:,} rows", width, 5.0)
    colours: dict[int, Any] = {}
    if model is not None and 1 < model.n_clusters_ <= count:
        colours = _mark_clusters(ax, shown, model)
    _draw_forks(ax, shown, colours)

    def name(node: int) -> str:
        if node >= shown.n_rows:
            return f"({shown.size(node):,})"
        return f"row {node}" if labels is None else short_text(names[node], 24)

    marked = shown.branches if count <= _MOST_LABELLED else []
    ax.set_xticks(range(len(marked)), [*map(name, marked)], rotation=90, fontsize=9)
    ax.tick_params(axis="x", length=0)
    ax.spines["bottom"].set_visible(False)
    ax.set_xlim(-0.8, count - 0.2)
    ax.set_ylim(0, 1.04 * max(map(shown.height, shown.forks), default=0.0) or 1.0)
    if count < shown.n_rows:
        ax.set_xlabel(f"The top {count:,} branches" + " (rows in each)" * bool(marked))
    on_gower_scale = model is not None and model.linkage != "ward"
    ax.set_ylabel("Gower distance at the merge" if on_gower_scale else "Height of the merge")
    return ax


def _draw_forks(ax: Axes, shown: _Top, colours: dict[int, Any]) -> None:
    from matplotlib.collections import LineCollection

    places = {node: float(place) for place, node in enumerate(shown.branches)}
    lines, line_colours = [], []
    for fork in shown.forks:
        children, height = shown.children(fork), shown.height(fork)
        places[fork] = (places[children[0]] + places[children[1]]) / 2
        for child in children:
            corner = places[child], height
            lines.append([(places[child], shown.height(child)), corner, (places[fork], height)])
            line_colours.append(colours.get(child, _TRUNK))
    ax.add_collection(LineCollection(lines, colors=line_colours, linewidths=1.6, clip_on=False))


def _mark_clusters(ax: Axes, shown: _Top, model: AgglomerativeClustering) -> dict[int, Any]:
    """Draws the cut and the legend, and gives the colour of each node below the cut."""
    from matplotlib.lines import Line2D

    count = model.n_clusters_
    first_undone = shown.forks.stop - (count - 1)
    clusters = {node: int(model.labels_[shown.some_row(node)]) for node in shown.branches}
    for fork in range(shown.forks.start, first_undone):
        clusters[fork] = clusters[shown.children(fork)[0]]
    heights = np.append(0.0, shown.merges[:, 2])
    ax.axhline(heights[-count:][:2].mean(), color="black", linestyle="--", linewidth=1)
    if count <= MOST_NAMED:
        sizes = np.bincount(model.labels_)
        from_left = list(dict.fromkeys(clusters.values()))
        ax.legend(
            [Line2D([], [], color=colour_of(cluster), linewidth=3) for cluster in from_left],
            [f"{cluster} ({sizes[cluster]:,})" for cluster in from_left],
            title="Cluster (rows)",
            frameon=False,
            loc="upper left",
            bbox_to_anchor=(1, 1),
        )
    return {node: colour_of(cluster) for node, cluster in clusters.items()}

"""The look that all plots share. Matplotlib is imported only when something is drawn."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from .._typing import Integers

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's colours, which stay apart under colour blindness.
PALETTE = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#333333", "#56B4E9", "#D55E00", "#F0E442")
# For further clusters.
_MORE_COLOURS = (
    *("#7B2FBE", "#8B0000", "#7CE03A", "#FF1FA3", "#00E0C6", "#7A6A00"),
    *("#FFB0A0", "#000A8C", "#C9A8FF", "#0B5D1E", "#FF1A1A", "#2F4BFF"),
)
GREY = "#B5B5B5"
MOST_NAMED = 20


def short_text(value: Any, width: int = 32) -> str:
    """One short line that matplotlib shows as it is."""
    text = " ".join(str(value).split())
    if len(text) > width:
        text = f"{text[: width - width // 3 - 1]}…{text[-(width // 3) :]}"
    return text.replace("$", r"\$")


def titled_axes(ax: Axes | None, title: str, width: float = 8.0, height: float = 4.5) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=(width, height), layout="constrained")[1]
    ax.set_title(title, loc="left", fontsize=13, fontweight="bold")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def colour_of(number: int) -> str:
    """Past `MOST_NAMED` clusters, the colours come round again."""
    return (*PALETTE, *_MORE_COLOURS)[number % MOST_NAMED]


def largest_clusters(sizes: Integers) -> Integers:
    """The numbers of the clusters that a picture has room to name, in their order."""
    return np.sort(np.argsort(-sizes, kind="stable")[:MOST_NAMED])

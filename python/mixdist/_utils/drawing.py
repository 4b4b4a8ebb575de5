"""The look that all plots share. Matplotlib is imported only when something is drawn."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's colours, which stay apart under colour blindness.
PALETTE = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#333333")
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


def colour_of(number: int, count: int) -> Any:
    from matplotlib import colormaps

    return PALETTE[number] if count <= len(PALETTE) else colormaps["turbo"]((number + 0.5) / count)

"""Pictures of a metric."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import pandas as pd

from .._metric.mixed_metric import MixedMetric
from .._typing import TableLike
from .._utils import arguments
from .._utils.drawing import GREY, PALETTE, short_text, titled_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _bars(
    values: pd.Series[float],
    colours: Iterable[str],
    top: int,
    style: str,
    title: str,
    ax: Axes | None,
) -> Axes:
    """The first `top` values, and the mean of the rest."""
    top = arguments.whole("top", top)
    shown = len(values) if len(values) <= top + 1 else top
    names, sizes, fills = (
        [*map(short_text, values.index[:shown])],
        list(values.iloc[:shown]),
        list(colours)[:shown],
    )
    if shown < len(values):
        names.append(f"mean of the {len(values) - shown} others")
        sizes.append(values.iloc[shown:].mean())
        fills.append(GREY)
    ax = titled_axes(ax, title, height=max(3.0, 1.3 + 0.3 * len(names)))
    bars = ax.barh(range(len(names)), sizes, color=fills)
    ax.bar_label(bars, [format(size, style) for size in sizes], padding=3)
    ax.set_yticks(range(len(names)), names)
    ax.tick_params(axis="y", length=0)
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.set_xlim(0, 1.15 * max(sizes) or 1.0)
    return ax


def column_shares(metric: MixedMetric, *, top: int = 15, ax: Axes | None = None) -> Axes:
    """Each column's expected share of the distance.

    Parameters
    ----------
    metric : MixedMetric
        A fitted one.
    top : int, default 15
        Further columns are shown as their mean.
    ax : Axes, optional
        A new figure by default.

    Returns
    -------
    Axes

    Examples
    --------
    >>> table = pd.DataFrame({"age": [20.0, 30.0, 60.0], "plan": ["free", "free", "paid"]})
    >>> metric = mixdist.MixedMetric("equal").fit(table)
    >>> mixdist.plot.column_shares(metric).figure.savefig("shares.png")
    """
    from matplotlib.patches import Patch
    from matplotlib.ticker import PercentFormatter

    report = metric.column_report()
    colours = dict(zip(("numeric", "nominal", "ordinal", "asymmetric"), PALETTE))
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
    metric: MixedMetric, X: TableLike, i: int, j: int, *, top: int = 15, ax: Axes | None = None
) -> Axes:
    """Each column's part of the distance between two rows.

    Parameters
    ----------
    metric : MixedMetric
        A fitted one.
    X : table
    i, j : int
        Positions in X.
    top : int, default 15
        Further columns are shown as their mean.
    ax : Axes, optional
        A new figure by default.

    Returns
    -------
    Axes

    Examples
    --------
    >>> table = pd.DataFrame({"age": [20.0, 30.0, 60.0], "plan": ["free", "free", "paid"]})
    >>> metric = mixdist.MixedMetric("equal").fit(table)
    >>> mixdist.plot.explanation(metric, table, 0, 1).get_title("left")
    'Rows 0 and 1 are 0.125 apart'
    """
    parts = metric.explain(X, i, j)
    if parts.isna().all():
        raise ValueError(
            f"rows {i} and {j} have no column in common, so there is no distance to explain"
        )
    ax = _bars(
        parts,
        [PALETTE[0]] * len(parts),
        top,
        ".3f",
        f"Rows {i} and {j} are {parts.sum():.3f} apart",
        ax,
    )
    ax.set_xlabel("Part of the distance")
    return ax

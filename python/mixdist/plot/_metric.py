"""Pictures of a metric."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import pandas as pd

from .._metric.mixed_metric import MixedMetric
from .._utils import arguments
from .._utils.drawing import GREY, PALETTE, short_text, titled_axes


def _bars(
    values: pd.Series[float], colours: Iterable[str], top: int, style: str, title: str, ax: Any
) -> Any:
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


def column_shares(metric: MixedMetric, *, top: int = 15, ax: Any = None) -> Any:
    """Each column's expected share of the distance under a fitted metric."""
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
        [PALETTE[0]] * len(parts),
        top,
        ".3f",
        f"Rows {i} and {j} are {parts.sum():.3f} apart",
        ax,
    )
    ax.set_xlabel("Part of the distance")
    return ax

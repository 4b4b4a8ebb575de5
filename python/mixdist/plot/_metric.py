"""Pictures of a metric."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from .._metric.mixed_metric import MixedMetric
from .._table.frames import as_frame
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
    notes: Sequence[str] = (),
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
    ax = titled_axes(ax, title, 10.0 if notes else 8.0, max(3.0, 1.3 + 0.3 * len(names)))
    bars = ax.barh(range(len(names)), sizes, color=fills)
    texts = [format(size, style) for size in sizes]
    texts[: len(notes[:shown])] = [
        f"{text}   {note}" for text, note in zip(texts, notes[:shown], strict=False)
    ]
    ax.bar_label(bars, texts, padding=3)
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

    report = metric.column_report()
    colours = dict(zip(("numeric", "nominal", "ordinal", "asymmetric"), PALETTE, strict=False))
    ax = _bars(
        report["share"], report["kind"].map(colours), top, ".1%", "Who owns the distance", ax
    )
    ax.xaxis.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")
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
    X = None if X is None else as_frame(X)
    parts = metric.explain(X, i, j)
    if parts.isna().all():
        raise ValueError(
            f"rows {i} and {j} have no column in common, so there is no distance to explain"
        )
    ax = _bars(
        parts,
        [PALETTE[0]] * len(parts),
        top,
        ".4f" if parts.max() < 0.02 else ".3f",
        f"Rows {i} and {j} are {parts.sum():.3f} apart",
        ax,
        _both_values(metric, X, [i, j], parts.index),
    )
    ax.set_xlabel("Part of the distance")
    return ax


def _both_values(
    metric: MixedMetric, X: TableLike, pair: list[int], labels: Iterable[Any]
) -> list[str]:
    """The two rows' cells in each of these columns, as the metric reads them."""
    fitted = metric._fitted
    table = fitted.own_rows() if X is None else as_frame(X)
    rows = fitted.encode(table.take(np.array(pair) % len(table)))
    notes = {}
    for column, cells in zip(fitted.schema.knowing(rows).columns, rows.cells, strict=True):
        ends = {column.low: "≤ ", column.high: "≥ "} if column.winsorised else {}
        a, b = (
            ends.get(cell, "") + _cell(v)
            for cell, v in zip(cells, column.decode(cells), strict=True)
        )
        notes[column.label] = f"both {a}" if cells[0] == cells[1] else f"{a} vs {b}"
    return [notes[label] for label in labels]


def _cell(value: Any) -> str:
    if pd.isna(value):
        return "missing"
    text = f"{value:.7g}" if isinstance(value, float) else str(value).removesuffix(" 00:00:00")
    return short_text(text, 20)

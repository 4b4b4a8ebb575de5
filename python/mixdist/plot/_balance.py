"""The picture of a matched comparison."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from .._neighbors import balance as differences
from .._typing import TableLike
from .._utils import arguments
from .._utils.drawing import GREY, PALETTE, short_text, titled_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _without_mirrors(report: pd.DataFrame) -> pd.DataFrame:
    """Of a column's two levels, the first says nothing that the second does not."""
    lines = report.index.to_frame(index=False)
    levels = lines[lines["level"] != differences.GAP].groupby("column", sort=False)["level"]
    mirrors = (levels.transform("size") == 2) & (levels.cumcount() == 0)
    return report[~lines.index.isin(mirrors.index[mirrors])]


def balance(
    left: TableLike,
    right: TableLike = None,
    pairs: pd.DataFrame | None = None,
    *,
    top: int = 25,
    ax: Axes | None = None,
) -> Axes:
    """Standardised mean differences before and after matching (a Love plot).

    Parameters
    ----------
    left, right, pairs
        As for `mixdist.balance`; or its result alone, as `left`.
    top : int, default 25
        Show the columns and levels that differ most, before or after.
    ax : Axes, optional
        A new figure by default.

    Returns
    -------
    Axes

    Examples
    --------
    >>> cases, controls = {"age": [30.0, 40.0]}, {"age": [30.0, 40.0, 60.0, 70.0]}
    >>> report = mixdist.balance(cases, controls, mixdist.match(cases, controls))
    >>> mixdist.plot.balance(report).figure.savefig("balance.png")
    """
    report = left if pairs is None else differences.balance(left, right, pairs)
    if not isinstance(report, pd.DataFrame) or not {"before", "after"} <= set(report.columns):
        raise ValueError("plot.balance takes the result of balance, or left, right and pairs")
    report = _without_mirrors(report[["before", "after"]])
    sizes = report.abs().to_numpy()
    worst = np.argsort(-np.fmax(*sizes.T), kind="stable")[: arguments.whole("top", top)]
    shown = report.iloc[worst[np.argsort(-sizes[worst, 0], kind="stable")]]
    # A column that sets the tables wholly apart has no finite difference.
    reach = 1.1 * np.max(sizes, where=np.isfinite(sizes), initial=0.2)
    before, after = shown.clip(-reach, reach).to_numpy().T
    places = np.arange(len(shown))

    ax = titled_axes(
        ax, "Balance before and after matching", height=max(3.0, 1.8 + 0.27 * len(shown))
    )
    ax.axvspan(-0.1, 0.1, color="#EEEEEE", label="within ±0.1")
    ax.axvline(0, color=GREY, linewidth=0.8)
    ax.hlines(places, before, after, color=GREY, linewidth=1)
    ax.scatter(before, places, facecolor="white", edgecolor="#555555", label="before", zorder=3)
    ax.scatter(after, places, color=PALETTE[0], label="after", zorder=4)
    names = (
        short_text(column)
        + ("" if isinstance(level, str) and not level else f" = {short_text(level, 20)}")
        for column, level in shown.index
    )
    ax.set_yticks(places, list(names))
    ax.tick_params(axis="y", length=0)
    ax.set_ylim(len(shown) - 0.4, -0.6)
    rest = f"; the {len(shown)} largest of {len(report)}" if len(shown) < len(report) else ""
    ax.set_xlabel(f"Standardised mean difference, left − right{rest}")
    ax.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    return ax

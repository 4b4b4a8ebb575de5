"""A table of the traits that define each cluster."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from .. import _core
from .._evaluation.profiles import Profiled
from .._metric.cluster_summary import ClusterSummary
from .._schema.columns import Column
from .._typing import Floats, Integers
from .._utils.drawing import largest_clusters, short_text, titled_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Below this separation, a column defines nothing.
_FAINT = 0.01
_LEVELS_PER_OUTCOME = 3
# In inches.
_LETTER, _LINE, _ROW = 0.085, 0.17, 0.34


@dataclass(frozen=True)
class _Trait:
    """The mean of a column, or the share of one of its levels."""

    slot: int
    name: str
    # For each cluster on show, then overall.
    texts: list[str]
    # The signed root of the separation, which grows about as the difference does.
    shades: Floats


def draw_profile(profiled: Profiled, top: int | None, ax: Axes | None, job: _core.Job) -> Axes:
    summary = profiled.summary
    shown = largest_clusters(summary.sizes)
    if not len(shown):
        raise ValueError("no row has a cluster")
    traits = _defining(profiled, shown, top or max(8, min(2 * len(shown) + 2, 24)), job)
    n_defining = len(traits)
    for outcome in profiled.outcomes:
        levels = dict.fromkeys(_level(outcome, cluster, 0) for cluster in shown)
        traits += [_trait(outcome, 0, level, shown, job) for level in levels][:_LEVELS_PER_OUTCOME]

    names = _wrapped([*summary.clusters.take(shown), "overall"])
    sizes = [*summary.sizes[shown], summary.sizes.sum()]
    heads = [
        f"{name}\n{size:,} row{'s' * int(size != 1)}"
        for name, size in zip(names, sizes, strict=True)
    ]
    title = "What sets each cluster apart"
    if len(shown) < len(summary.clusters):
        title = f"What sets apart the {len(shown)} largest of {len(summary.clusters):,} clusters"
    ax = titled_axes(ax, title, *_figure_size(heads, traits))
    _fill(ax, heads, traits)
    ax.axvline(len(shown) - 0.5, color="black", linewidth=1)
    if profiled.outcomes:
        ax.axhline(n_defining - 0.5, color="black", linewidth=1)
    noise = len(summary.codes) - sizes[-1]
    ax.set_xlabel(
        "Means, and shares of rows"
        + ". Outcomes are below the line" * bool(profiled.outcomes)
        + f". Left out: {noise:,} with no cluster" * bool(noise),
        color="dimgrey",
        fontsize=9,
    )
    return ax


def _defining(profiled: Profiled, shown: Integers, count: int, job: _core.Job) -> list[_Trait]:
    """By the cluster that they define, with the levels of one column together."""
    fresh: dict[bytes, tuple[int, _Trait]] = {}
    # Those that only repeat the colours of another, as "no internet" does in each of its services.
    echoes = []
    for (slot, level), turn in _candidates(profiled, shown):
        trait = _trait(profiled.summary, slot, level, shown, job)
        pattern = np.abs(trait.shades).round(6).tobytes()
        if pattern in fresh:
            echoes.append((turn, trait))
        else:
            fresh[pattern] = turn, trait
        if len(fresh) == count or len(echoes) > 5 * count:
            break
    picked = sorted([*fresh.values(), *echoes][:count], key=lambda pair: pair[0])
    slots = [trait.slot for _, trait in picked]
    return sorted((trait for _, trait in picked), key=lambda trait: slots.index(trait.slot))


def _candidates(
    profiled: Profiled, shown: Integers
) -> Iterator[tuple[tuple[int, float | None], int]]:
    """The clusters take turns to name their most separating slot, and its level."""
    summary, seen = profiled.summary, set()
    for place, slots in enumerate(profiled.ranked()[shown].T):
        separations = summary.separations[shown, slots]
        for turn in np.argsort(-separations, kind="stable").tolist():
            key = int(slots[turn]), _level(summary, shown[turn], slots[turn])
            if key not in seen and not (place and separations[turn] < _FAINT):
                seen.add(key)
                yield key, turn


def _level(summary: ClusterSummary, cluster: int, slot: int) -> float | None:
    column, value = summary.schema.columns[slot], float(summary.values[cluster, slot])
    if column.kind == "numeric":
        return None
    # Of two levels, the share of either tells that of the other.
    return 1.0 if len(column.levels) == 2 else 0.0 if np.isnan(value) else value


def _trait(
    summary: ClusterSummary, slot: int, level: float | None, shown: Integers, job: _core.Job
) -> _Trait:
    column = summary.schema.columns[slot]
    name = short_text(column.label, 40)
    if level is None:
        separations, means = summary.separations[:, slot], summary.values[:, slot]
        values = np.append(means[shown], summary.overall_values[0, slot])
        texts = _means(column, values)
    else:
        separations, shares, overall = summary.of_level(slot, level, job)
        values = np.append(shares[shown], overall[0])
        texts = [*map(_percent, values)]
        name += f" = {short_text(column.decode(np.array([level])).iloc[0], 28)}"
    shades = np.sign(values[:-1] - values[-1]) * np.sqrt(separations[shown].clip(0))
    return _Trait(slot, name, texts, np.nan_to_num(shades))


def _percent(share: float) -> str:
    if np.isnan(share):
        return "–"
    return "<1%" if 0 < share <= 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def _means(column: Column, values: Floats) -> list[str]:
    """With as many digits as it takes to tell them apart, and the same for all."""
    means = column.decode(values)
    known = means.dropna()
    if not len(known):
        texts = [short_text(mean, 16) for mean in means]
    elif means.dtype.kind == "M":
        brief = known.max() - known.min() < pd.Timedelta(days=3)
        texts = means.dt.strftime("%Y-%m-%d %H:%M" if brief else "%Y-%m-%d").tolist()
    elif means.dtype.kind == "m":
        texts = [str(mean).removeprefix("0 days ") for mean in means.dt.round("s")]
    else:
        spread = float(known.max() - known.min()) or float(known.abs().max()) or 1.0
        # One far cluster must not round all the others to 0.
        scale = min(spread, max(abs(float(known.iloc[-1])), spread / 100))
        decimals = max(0, 1 - int(np.floor(np.log10(scale))))
        grouping = "," * bool(known.abs().max() >= 10_000)
        plain = decimals <= 6 and known.abs().max() < 1e12
        texts = [
            f"{round(m, decimals) + 0.0:{grouping}.{decimals}f}" if plain else f"{m:.4g}"
            for m in means
        ]
    return ["–" if gap else text for text, gap in zip(texts, means.isna(), strict=True)]


def _wrapped(names: list[Any]) -> list[str]:
    """Whole, on lines that are wide enough for the longest word."""
    texts = [" ".join(str(name).split()) for name in names]
    words = [word for text in texts for word in text.replace("-", "- ").split()]
    width = min(max([16, *map(len, words)]), 32)
    return ["\n".join(map(short_text, textwrap.wrap(text, width))) for text in texts]


def _figure_size(heads: list[str], traits: list[_Trait]) -> tuple[float, float]:
    lines = [line for head in heads for line in head.splitlines()]
    cell = max(len(text) for text in (*lines, *(text for t in traits for text in t.texts)))
    margin = max((len(trait.name) for trait in traits), default=0)
    width = 1.5 + _LETTER * (margin + (cell + 1) * len(heads))
    head_lines = max(head.count("\n") + 1 for head in heads)
    return max(7.5, width), max(3.0, 0.9 + _LINE * head_lines + _ROW * len(traits))


def _fill(ax: Axes, heads: list[str], traits: list[_Trait]) -> None:
    shades = np.array([[*trait.shades, 0.0] for trait in traits])
    image = ax.imshow(shades, cmap="RdBu_r", vmin=-1, vmax=1, aspect="auto")
    for (y, x), shade in np.ndenumerate(shades):
        colour = "white" if abs(shade) > 0.6 else "black"
        ax.text(x, y, traits[y].texts[x], ha="center", va="center", fontsize=10, color=colour)
    ax.hlines(np.arange(1, len(traits)) - 0.5, -0.5, len(heads) - 0.5, color="white")
    ax.vlines(np.arange(1, len(heads)) - 0.5, -0.5, len(traits) - 0.5, color="white")
    ax.set_xticks(range(len(heads)), heads)
    ax.set_yticks(range(len(traits)), [trait.name for trait in traits])
    ax.tick_params(length=0, labeltop=True, labelbottom=False)
    ax.spines[:].set_visible(False)
    bar = ax.figure.colorbar(image, ax=ax, aspect=30, pad=0.02, fraction=0.03)
    bar.set_ticks([-0.9, 0, 0.9], labels=["lower", "as in the\nother rows", "higher"], fontsize=9)
    bar.ax.tick_params(length=0)
    bar.outline.set_visible(False)

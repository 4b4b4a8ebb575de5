"""Chooses the map for `transform`, finds principal axes, and names the features."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _core
from .._schema.columns import Column
from .._schema.schema import Rows
from .._typing import Array, Floats
from .._utils.memory import empty
from .._utils.messages import listing, warn
from .fitted import Fitted

# Up to this many features the covariance is decomposed whole; past it, by a range finder.
_WIDEST_EXACT = 2048
_POWER_ITERATIONS = 4
# The range finder samples a larger table down to this many rows.
_RANGE_FINDER_ROWS = 200_000


def feature_map(fitted: Fitted) -> _core.Embedding:
    if "embedding" not in fitted.cache:
        columns = fitted.schema.columns
        fills = [column.low if np.isnan(column.typical) else column.typical for column in columns]
        fitted.cache["embedding"] = _core.Embedding(
            fitted.core, [column.knots.tolist() for column in columns], fills, fitted.n_bins
        )
    embedding: _core.Embedding = fitted.cache["embedding"]
    return embedding


def check_rows(fitted: Fitted, rows: Rows, on_missing: str) -> None:
    counted = [
        (column, cells)
        for column, cells in zip(fitted.schema.columns, rows.cells)
        if column.weight > 0
    ]
    gappy = [column.label for column, cells in counted if np.isnan(cells).any()]
    if gappy and on_missing == "error":
        raise ValueError(
            f"column {listing(gappy)} has missing cells, which have no exact embedding, and "
            "on_missing='error'"
        )
    if gappy:
        warn(
            f"missing cells in column {listing(gappy)} are imputed with the median or mode; "
            "on_missing='error' refuses them"
        )
    asymmetric = [column.label for column, _ in counted if column.kind == "asymmetric"]
    if asymmetric:
        warn(
            f"the asymmetric column {listing(asymmetric)} has no exact embedding and is embedded "
            "as nominal"
        )


def full_width(fitted: Fitted, rows: Rows, dtype: np.dtype[Any], job: _core.Job) -> Array:
    embedding = feature_map(fitted)
    widths = {
        slot: max(len(cuts), len(fitted.schema.columns[slot].levels))
        for slot, cuts in embedding.layout()
    }
    widest = max(widths, key=widths.__getitem__)
    remedy = (
        f"column {fitted.schema.columns[widest].label!r} alone takes {widths[widest]:,} features: "
        "pass n_components=, or leave it out"
    )
    return _applied(embedding, rows, embedding.width(), dtype, remedy, job)


def projected(
    fitted: Fitted,
    rows: Rows,
    n_components: int,
    seed: int | None,
    dtype: np.dtype[Any],
    job: _core.Job,
) -> Array:
    """Onto random axes from `seed`, or onto the principal ones without it."""
    key = (n_components, seed, dtype)
    cached = fitted.cache.get("projection")
    if cached is None or cached[0] != key:
        axes = _principal_axes(fitted, n_components, job) if seed is None else (n_components, seed)
        cached = fitted.cache["projection"] = (
            key,
            _core.Projection(feature_map(fitted), axes, dtype == np.float64),
        )
    return _applied(cached[1], rows, n_components, dtype, "use fewer components or rows", job)


def _applied(
    mapping: Any, rows: Rows, width: int, dtype: np.dtype[Any], remedy: str, job: _core.Job
) -> Array:
    what = f"an embedding of {len(rows):,} rows and {width:,} features"
    out = empty((len(rows), width), dtype, what, remedy)
    mapping.apply(rows.cells, out, job)
    return out


def _principal_axes(fitted: Fitted, count: int, job: _core.Job) -> Floats:
    embedding = feature_map(fitted)
    exact = embedding.width() <= _WIDEST_EXACT
    # Exact axes do not depend on how many were asked for, so a longer set serves too.
    for known, axes in list(fitted.axes.items()):
        if known == count or (exact and known > count):
            return axes[:, :count]
    cells = fitted.own_rows(
        "principal axes must be computed before the rows are dropped, or use projection='random'"
    ).cells
    _core.ensure_memory(
        48.0 * embedding.width() * count, "the principal axes", "use fewer components"
    )
    if exact:
        found = _eigenvectors(embedding.covariance(cells, None, job))
    else:
        found = _range_finder(
            embedding, cells, min(count + count // 2 + 16, embedding.width()), job
        )
    axes = np.zeros((embedding.width(), count))
    axes[:, : found.shape[1]] = found[:, :count]
    # LAPACK may give either sign.
    axes *= np.where(axes[np.abs(axes).argmax(axis=0), np.arange(count)] < 0, -1.0, 1.0)
    fitted.axes[count] = axes
    return axes


def _eigenvectors(covariance: Floats) -> Floats:
    """Largest eigenvalue first."""
    vectors: Floats = np.linalg.eigh(covariance)[1][:, ::-1]
    return vectors


def _range_finder(embedding: _core.Embedding, cells: Floats, size: int, job: _core.Job) -> Floats:
    """Subspace iteration (Halko, Martinsson and Tropp 2011)."""
    random = np.random.default_rng(0)
    if cells.shape[1] > _RANGE_FINDER_ROWS:
        cells = cells.take(
            np.sort(random.choice(cells.shape[1], _RANGE_FINDER_ROWS, replace=False)), axis=1
        )
    basis = product = random.standard_normal((embedding.width(), size))
    for _ in range(_POWER_ITERATIONS + 1):
        basis = np.linalg.qr(product)[0]
        product = embedding.covariance(cells, basis, job)
    axes: Floats = basis @ _eigenvectors(basis.T @ product)
    return axes


def feature_names(fitted: Fitted, input_names: Sequence[str]) -> list[str]:
    names: dict[str, None] = {}
    for slot, thresholds in feature_map(fitted).layout():
        column = fitted.schema.columns[slot]
        for ending in _endings(column, thresholds):
            name = input_names[column.position] + ending
            # 1 and "1" read alike, but a frame needs distinct names.
            while name in names:
                name += "'"
            names[name] = None
    return list(names)


def _endings(column: Column, thresholds: list[float]) -> list[str]:
    if not column.ordered:
        return [*(f"={level}" for level in column.levels), " unseen"]
    values = column.decode(np.array(thresholds)).tolist()
    return [
        *(f">={value:.12g}" if isinstance(value, float) else f">={value}" for value in values),
        " below range",
        " above range",
    ]

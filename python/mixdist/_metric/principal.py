"""The principal axes of an embedding."""

import numpy as np

from .. import _core
from .._typing import Floats

# Up to this many features the covariance is decomposed whole; past it, by a range finder.
_WIDEST_EXACT = 2048
_POWER_ITERATIONS = 4
# The range finder samples a larger table down to this many rows.
_RANGE_FINDER_ROWS = 200_000
# BLAS ends the process if it cannot have its own buffers.
_BLAS_BYTES = 100e6


def is_exact(embedding: _core.Embedding) -> bool:
    return embedding.width() <= _WIDEST_EXACT


def axes(embedding: _core.Embedding, cells: Floats, count: int, job: _core.Job) -> Floats:
    """Of the shape (features, count), with zeros past the number of features."""
    width = embedding.width()
    size = width if is_exact(embedding) else min(count + count // 2 + 16, width)
    needed = 48.0 * width * max(size, count) + _BLAS_BYTES
    _core.ensure_memory(needed, "the principal axes", "use fewer components, or random ones")
    if is_exact(embedding):
        found = _eigenvectors(embedding.covariance(cells, None, job))
    else:
        found = _range_finder(embedding, cells, size, job)
    result = np.zeros((width, count))
    result[:, : found.shape[1]] = found[:, :count]
    # LAPACK may give either sign.
    result *= np.where(result[np.abs(result).argmax(axis=0), np.arange(count)] < 0, -1.0, 1.0)
    return result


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

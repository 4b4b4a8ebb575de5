"""The principal axes of an embedding."""

from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np

from .. import _core
from .._typing import Floats

# Up to this many features the covariance is decomposed whole; past it, by a range finder.
_WIDEST_EXACT = 2048
_POWER_ITERATIONS = 4
_TOLERANCE = 1e-10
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
        found = _leading(embedding.covariance(cells, None, job), count)
    else:
        found = _range_finder(embedding, cells, size, job)
    result = np.zeros((width, count))
    result[:, : found.shape[1]] = found[:, :count]
    # LAPACK may give either sign.
    result *= np.where(result[np.abs(result).argmax(axis=0), np.arange(count)] < 0, -1.0, 1.0)
    return result


def _iterated(
    times: Callable[[Floats], Floats], width: int, size: int
) -> Iterator[tuple[Floats, Floats, Floats]]:
    """Subspace iteration (Halko, Martinsson and Tropp 2011).

    Yields ever better eigenvalues, largest first, their vectors, and the matrix times those.
    """
    product = np.random.default_rng(0).standard_normal((width, size))
    while True:
        basis = np.linalg.qr(product)[0]
        product = times(basis)
        values, turn = np.linalg.eigh(basis.T @ product)
        yield values[::-1], basis @ turn[:, ::-1], product @ turn[:, ::-1]


def _leading(covariance: Floats, count: int) -> Floats:
    """At least `count` eigenvectors. All are worked out only if a few would converge slowly."""
    size = 2 * count + 32
    # So many steps take about half as long as decomposing the whole.
    steps = len(covariance) // (3 * size)
    if steps > 1:
        found = _iterated(lambda basis: covariance @ (covariance @ basis), len(covariance), size)
        for step, (values, vectors, products) in enumerate(islice(found, steps)):
            error = np.abs(products - vectors * values)[:, :count].max()
            if error <= _TOLERANCE * values[count - 1]:
                return vectors
            # The error falls by the ratio of these two values at each step.
            if step > 0 and values[-1] > values[count - 1] * _TOLERANCE ** (1 / steps):
                break
    return np.asarray(np.linalg.eigh(covariance)[1][:, ::-1])


def _range_finder(embedding: _core.Embedding, cells: Floats, size: int, job: _core.Job) -> Floats:
    if cells.shape[1] > _RANGE_FINDER_ROWS:
        rows = np.random.default_rng(0).choice(cells.shape[1], _RANGE_FINDER_ROWS, replace=False)
        cells = cells.take(np.sort(rows), axis=1)
    found = _iterated(
        lambda basis: embedding.covariance(cells, basis, job), embedding.width(), size
    )
    return next(islice(found, _POWER_ITERATIONS, None))[1]

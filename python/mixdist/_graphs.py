"""Neighbour lists as sparse matrices.

No sparse arithmetic is used: it would drop the explicit zeros that link duplicate rows.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ._arrays import Floats, Integers


class Edges(NamedTuple):
    """Query i owns the positions from offsets[i] to offsets[i + 1], nearest first."""

    offsets: Integers
    distances: Floats
    indices: Integers

    @classmethod
    def of_nearest(cls, distances: Floats, indices: Integers) -> Edges:
        found = indices >= 0
        return cls(_offsets(found.sum(axis=1)), distances[found], indices[found])

    def sources(self) -> Integers:
        return np.repeat(np.arange(len(self.offsets) - 1, dtype=np.int64), np.diff(self.offsets))


def _offsets(lengths: Integers) -> Integers:
    return np.concatenate([[0], np.cumsum(lengths)])


def _mirrored(edges: Edges, size: int) -> Edges:
    sources = edges.sources()
    forward, backward = sources * size + edges.indices, edges.indices * size + sources
    lacking = ~np.isin(backward, forward, assume_unique=True)
    rows = np.concatenate([sources, edges.indices[lacking]])
    indices = np.concatenate([edges.indices, sources[lacking]])
    distances = np.concatenate([edges.distances, edges.distances[lacking]])
    order = np.lexsort((distances, rows))
    return Edges(_offsets(np.bincount(rows, minlength=size)), distances[order], indices[order])


def _with_diagonal(edges: Edges, size: int) -> Edges:
    starts = edges.offsets[:-1]
    return Edges(
        edges.offsets + np.arange(size + 1),
        np.insert(edges.distances, starts, 0.0),
        np.insert(edges.indices, starts, np.arange(size)),
    )


def sparse_graph(edges: Edges, size: int, own: bool, symmetric: bool) -> Any:
    from scipy.sparse import csr_matrix

    if symmetric and not own:
        raise ValueError(
            "symmetric=True needs X=None: only the graph of the indexed rows is square"
        )
    if symmetric:
        edges = _mirrored(edges, size)
    if own:
        edges = _with_diagonal(edges, size)
    return csr_matrix(
        (edges.distances, edges.indices, edges.offsets), shape=(len(edges.offsets) - 1, size)
    )

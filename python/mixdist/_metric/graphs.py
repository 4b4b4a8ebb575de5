"""Neighbours as sparse matrices."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from .._base import sklearn_config
from .._typing import Floats, GraphMode, Integers
from .._utils import arguments

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

# Offsets, distances and indices: query i owns the positions from offsets[i] to offsets[i + 1].
type Edges = tuple[Integers, Floats, Integers]


def edges_of(distances: Floats, indices: Integers) -> Edges:
    """Without the places that no row fills."""
    found = indices >= 0
    return np.append(0, np.cumsum(found.sum(axis=1))), distances[found], indices[found]


def as_matrix(edges: Edges, n_columns: int) -> csr_matrix:
    """Or an array, where scikit-learn's `sparse_interface` asks for those."""
    from scipy.sparse import csr_array, csr_matrix

    kind = csr_array if sklearn_config("sparse_interface") == "sparray" else csr_matrix
    offsets, distances, indices = edges
    return kind((distances, indices, offsets), shape=(len(offsets) - 1, n_columns))


def in_mode(graph: csr_matrix, mode: GraphMode) -> csr_matrix:
    if arguments.one_of("mode", mode, GraphMode) == "connectivity":
        graph.data[:] = 1.0
    return graph

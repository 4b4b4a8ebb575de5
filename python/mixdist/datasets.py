"""Synthetic tables with known clusters."""

import numpy as np
import pandas as pd

from . import _core
from ._typing import Array, Integers, Seed
from ._utils.arguments import number, seed, whole


def make_mixed_blobs(
    n_samples: int = 600,
    *,
    n_clusters: int = 3,
    n_numeric: int = 3,
    n_nominal: int = 2,
    n_noise_nominal: int = 2,
    nominal_levels: int = 3,
    noise_cardinality: int = 30,
    separation: float = 2.5,
    purity: float = 0.85,
    missing_rate: float = 0.0,
    random_state: Seed = None,
) -> tuple[pd.DataFrame, Integers]:
    """A frame with planted clusters, and each row's cluster.

    Parameters
    ----------
    n_samples, n_clusters : int
        Each row's cluster is drawn uniformly.
    n_numeric : int
        Columns `num_*`, which are Gaussian with variance 1 around each cluster's centre.
    n_nominal, nominal_levels : int
        Columns `cat_*`, in which each cluster favours one level, and their number of levels.
    n_noise_nominal, noise_cardinality : int
        Columns `noise_*`, which are uniform and tell nothing, and their number of levels.
    separation : float
        The distance of each centre from the origin.
    purity : float
        The chance that a row has its cluster's level.
    missing_rate : float
        The chance that a cell is a gap.
    random_state : int, generator or None
        The seed.

    Returns
    -------
    frame : DataFrame
        The table.
    labels : ndarray of shape (n_samples,)
        Each row's cluster.

    Examples
    --------
    >>> frame, labels = mixdist.make_mixed_blobs(100, n_numeric=1, random_state=0)
    >>> list(frame)
    ['num_0', 'cat_0', 'cat_1', 'noise_0', 'noise_1']
    """
    n, k = whole("n_samples", n_samples), whole("n_clusters", n_clusters)
    levels, noise_levels = (
        whole("nominal_levels", nominal_levels),
        whole("noise_cardinality", noise_cardinality),
    )
    width = (
        whole("n_numeric", n_numeric, 0)
        + whole("n_nominal", n_nominal, 0)
        + whole("n_noise_nominal", n_noise_nominal, 0)
    )
    purity, missing_rate = (
        number("purity", purity, 0, 1),
        number("missing_rate", missing_rate, 0, 1),
    )
    size = 24.0 * (n + k) * (width + 1) + 8.0 * k * levels + 64.0 * (levels + noise_levels)
    _core.ensure_memory(size, "the table", "ask for fewer rows, columns or levels")
    random = np.random.default_rng(
        random_state if isinstance(random_state, np.random.Generator) else seed(random_state)
    )

    labels = random.integers(0, k, size=n, dtype=np.int64)
    centres = random.standard_normal((k, n_numeric))
    centres *= number("separation", separation) / np.maximum(
        np.linalg.norm(centres, axis=1, keepdims=True), 1e-300
    )
    numbers = centres[labels] + random.standard_normal((n, n_numeric))
    columns: dict[str, Array] = {f"num_{j}": numbers[:, j] for j in range(n_numeric)}
    for j in range(n_nominal):
        chances = np.full((k, levels), (1 - purity) / max(levels - 1, 1))
        chances[np.arange(k), (np.arange(k) + j) % levels] = purity
        draws, codes = random.random(n), np.zeros(n, dtype=int)
        for ends in np.cumsum(chances, axis=1).T[:-1]:
            codes += draws >= ends[labels]
        columns[f"cat_{j}"] = _named("L", levels)[codes]
    for j in range(n_noise_nominal):
        columns[f"noise_{j}"] = _named("N", noise_levels)[random.integers(0, noise_levels, size=n)]
    frame = pd.DataFrame(columns, index=pd.RangeIndex(n))
    if missing_rate > 0:
        frame = frame.mask(random.random(frame.shape) < missing_rate)
    return frame, labels


def _named(prefix: str, count: int) -> Array:
    return np.array([f"{prefix}{level}" for level in range(count)], dtype=object)

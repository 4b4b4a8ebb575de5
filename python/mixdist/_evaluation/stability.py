"""Whether each cluster comes back under the bootstrap (Hennig 2007)."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .._table.frames import in_memory
from .._typing import Array, Floats, Integers, TableLike
from .._utils import arguments, jobs
from .refitting import cluster_sizes, last_step, overlaps, refitter


def cluster_stability(
    estimator: Any, X: TableLike, *, n_resamples: int = 20, sample_weight: ArrayLike | None = None
) -> pd.DataFrame:
    """How well each cluster is found again in resamples of the rows.

    Parameters
    ----------
    estimator : clusterer, or a pipeline that ends in one
        It is never modified. Its `random_state` also decides the resamples. The clusters of a
        fitted one keep their numbers.
    X : table
    n_resamples : int, default 20
    sample_weight : array-like of shape (rows,), optional
        Every refit gets them, and overlaps are weighed by them.

    Returns
    -------
    DataFrame
        Indexed by `cluster`, without noise. `size` counts its rows, and `jaccard` is its mean
        agreement with the most similar cluster of each resample, from 0 to 1. Above 0.75 a
        cluster is stable; at 0.5 or less it dissolves.

    Examples
    --------
    >>> table, _ = mixdist.make_mixed_blobs(random_state=0)
    >>> found = mixdist.cluster_stability(mixdist.KPrototypes(3, random_state=0), table)
    >>> bool((found["jaccard"] > 0.9).all())
    True
    """
    count = arguments.whole("n_resamples", n_resamples, 1, 10**6)
    X = in_memory(X)
    refits = refitter(estimator, X, sample_weight)
    is_fitted = _holds_a_draw(estimator)
    labels = estimator.predict(X) if is_fitted else refits.fit(refits.table, refits.weights)[1]
    codes, clusters = arguments.cluster_labels(labels, refits.n_rows)
    random = np.random.default_rng(refits.seed)
    totals, appearances = np.zeros((2, len(clusters)))
    with jobs.progress_bar("cluster_stability", refits.progress) as show:
        for resample in range(count if len(clusters) else 0):
            # A row that is drawn twice is used once: copies would pass for dense spots.
            drawn = np.zeros(len(codes), dtype=bool)
            drawn[random.integers(len(codes), size=len(codes))] = True
            rows = np.flatnonzero(drawn)
            seed = int(random.integers(2**32))
            weights = refits.weights_of(rows)
            params = _least_sizes(last_step(estimator), len(rows) / len(codes))
            found = refits.fit(refits.take(rows), weights, random_state=seed, **params)[1]
            sizes = cluster_sizes(codes[rows], len(clusters), weights)
            totals += _best_jaccard(codes[rows], sizes, found, weights)
            appearances += sizes > 0
            if show is not None:
                show((resample + 1) / count)
    jaccard = totals / np.where(appearances > 0, appearances, np.nan)
    return pd.DataFrame(
        {"size": cluster_sizes(codes, len(clusters)), "jaccard": jaccard}, index=clusters
    )


def _least_sizes(clusterer: Any, share: float) -> dict[str, int]:
    """A density clusterer's counts of rows, for a sample that has only this share of them."""
    sizes = {name: getattr(clusterer, name, None) for name in ("min_cluster_size", "min_samples")}
    return {
        name: max(min(int(size), 2), round(int(size) * share))
        for name, size in sizes.items()
        if isinstance(size, Integral)
    }


def _holds_a_draw(estimator: Any) -> bool:
    """Whether it is fitted, and another fit might find other clusters or number them otherwise."""
    clusterer = last_step(estimator)
    return all(hasattr(clusterer, name) for name in ("n_features_in_", "random_state", "predict"))


def _best_jaccard(
    labels: Integers, sizes: Array, found: Integers, weights: Floats | None
) -> Floats:
    own, other, shared = overlaps(labels, found, weights)
    best = np.zeros(len(sizes))
    unions = sizes[own] + cluster_sizes(found, 0, weights)[other] - shared
    np.maximum.at(best, own, shared / np.where(unions > 0, unions, np.inf))
    return best

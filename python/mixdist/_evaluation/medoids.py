"""The most central row of each cluster, in time that is about linear in the rows."""

import numpy as np

from .. import _core
from .._metric.fitted import FittedMetric
from .._typing import Floats, Integers
from .._utils.memory import empty
from .refitting import cluster_sizes

# The core's exact sums cost a pass over a cluster for each of its patterns of gaps.
_MOST_EXACT_ROWS = 4_096
_MOST_PATTERNS = 16
_FIRST_REFERENCES = 64
_BLOCK_ELEMENTS = 1 << 20


def medoids(fitted: FittedMetric, cells: Floats, codes: Integers, job: _core.Job) -> Integers:
    """Positions. Exact, except in large clusters with many patterns of gaps that drop out."""
    sizes = cluster_sizes(codes)
    found = np.full(len(sizes), -1)
    for cluster in np.flatnonzero(sizes > _MOST_EXACT_ROWS).tolist():
        if _n_patterns(fitted, cells, codes, cluster) > _MOST_PATTERNS:
            found[cluster] = _by_elimination(fitted, cells, np.flatnonzero(codes == cluster), job)
    if (found >= 0).any():
        codes = np.where(found[codes] < 0, codes, -1)
    exact = _core.medoids(fitted.core, cells, codes, job)
    found[: len(exact)] = np.maximum(found[: len(exact)], exact)
    return found


def _n_patterns(fitted: FittedMetric, cells: Floats, codes: Integers, cluster: int) -> int:
    """Of cells that can drop out of a pair, in an even sample of the cluster's rows."""
    asymmetric = np.array(fitted.schema.kinds) == "asymmetric"
    if fitted.missing != "skip" and not asymmetric.any():
        return 1
    rows = np.flatnonzero(codes == cluster)
    sample = cells[:, rows[:: len(rows) // _MOST_EXACT_ROWS]]
    dropping = (np.isnan(sample) & (fitted.missing == "skip")) | (
        (sample == 0) & asymmetric[:, None]
    )
    return len(set(map(bytes, np.packbits(dropping[:, dropping.any(axis=0)], axis=0).T)))


def _by_elimination(fitted: FittedMetric, cells: Floats, rows: Integers, job: _core.Job) -> int:
    """Each round holds the best quarter of the candidates against four times as many rows, and
    the last against all."""
    shuffled = np.random.default_rng(0).permutation(rows)
    candidates, count = rows, _FIRST_REFERENCES
    while True:
        means = _mean_distances(fitted, cells, candidates, np.sort(shuffled[:count]), job)
        best = np.argsort(means, kind="stable")
        if count >= len(rows):
            return int(candidates[best[0]])
        candidates, count = np.sort(candidates[best[: len(best) // 4]]), 4 * count


def _mean_distances(
    fitted: FittedMetric, cells: Floats, rows: Integers, others: Integers, job: _core.Job
) -> Floats:
    """To the others, which are sorted, without the row itself and pairs with nothing in common."""
    reference, step = cells.take(others, axis=1), max(1, _BLOCK_ELEMENTS // len(others))
    means = []
    for part in np.split(rows, range(step, len(rows), step)):
        block = empty((len(part), len(others)), np.float64, "a block of distances", "use a sample")
        fitted.core.pairwise(cells.take(part, axis=1), reference, block, job)
        itself = np.searchsorted(others, part).clip(max=len(others) - 1)
        among = others[itself] == part
        block[among, itself[among]] = np.nan
        undefined = np.isnan(block)
        block[undefined] = 0.0
        pairs = len(others) - undefined.sum(axis=1)
        means.append(block.sum(axis=1) / np.where(pairs > 0, pairs, np.nan))
    return np.concatenate(means)

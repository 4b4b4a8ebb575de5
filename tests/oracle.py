"""Naive versions of the library's results, written from their definitions."""

import numpy as np
import pandas as pd
from mixdist import MixedMetric

B = pd.DataFrame({"x": [0.0, 5, 10], "c": ["a", "a", "b"]})


def equal(table, **options):
    return MixedMetric("equal", **options).fit(table)


def first_row(table, **options):
    return equal(table, **options).pairwise()[0]


def dissimilarity(kind, a, b, span):
    if pd.isna(a) or pd.isna(b):
        return np.nan
    return abs(a - b) / (span or 1) if kind == "numeric" else float(a != b)


def gower(fitted, queries, reference, kinds, weights, missing="skip", by_share=False):
    """For numeric, nominal and asymmetric columns."""
    sums, totals = np.zeros((2, len(queries), len(reference)))
    seen = {label: fitted[label].dropna().tolist() for label in weights.index}
    spans = {k: np.ptp(v) if kinds[k] == "numeric" and v else None for k, v in seen.items()}
    means = pd.Series(
        {
            k: np.mean([dissimilarity(kinds[k], a, b, spans[k]) for a in v for b in v] or [0])
            for k, v in seen.items()
        }
    )
    counts = weights.astype(float)
    if by_share and (means > 0).any():
        shares = (weights * means)[means > 0]
        counts[means > 0] = shares / shares.sum() * weights[means > 0].sum()
    for label, weight in weights.items():
        kind, span = kinds[label], spans[label]
        for i, a in enumerate(queries[label].tolist()):
            for j, b in enumerate(reference[label].tolist()):
                part, known = dissimilarity(kind, a, b, span), b if pd.isna(a) else a
                if kind == "asymmetric" and part == 0 and not a:
                    continue
                if np.isnan(part) and missing == "skip":
                    continue
                if np.isnan(part) and missing == "match":
                    part = float(not pd.isna(known))
                elif np.isnan(part):
                    median = np.nan if span is None else np.median(seen[label])
                    part = np.fmax(means[label], dissimilarity("numeric", known, median, span))
                sums[i, j] += weight * part
                totals[i, j] += counts[label]
    with np.errstate(invalid="ignore"):
        return sums / totals


def nearest(matrix, k, without_diagonal=False):
    matrix = np.where(np.isnan(matrix), np.inf, matrix)
    if without_diagonal:
        np.fill_diagonal(matrix, np.inf)
    matrix = np.hstack([matrix, np.full((len(matrix), k), np.inf)])
    indices = np.argsort(matrix, axis=1, kind="stable")[:, :k]
    distances = np.take_along_axis(matrix, indices, axis=1)
    return distances, np.where(np.isinf(distances), -1, indices)


def squared_distances(a, b):
    return ((a[:, None].astype(float) - b[None]) ** 2).sum(axis=2)


def same_partition(a, b):
    return len(set(zip(a, b, strict=True))) == len(set(a)) == len(set(b))


def assert_same(found, expected):
    """Two tuples of arrays, bit for bit."""
    assert len(found) == len(expected)
    for left, right in zip(found, expected, strict=True):
        np.testing.assert_array_equal(left, right)

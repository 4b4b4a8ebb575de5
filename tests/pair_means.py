"""The separation of two sets of cells, pair by pair."""

import numpy as np
import pandas as pd


def differences(a, b, gap_cost):
    x, y = a.to_numpy()[:, None], b.to_numpy()[None, :]
    if pd.api.types.is_numeric_dtype(a):
        found = np.abs(x - y).astype(float)
    else:
        found = (x != y).astype(float)
    gap_x, gap_y = pd.isna(x), pd.isna(y)
    found[gap_x | gap_y] = np.nan if gap_cost is None else gap_cost
    found[gap_x & gap_y] = np.nan if gap_cost is None else 0.0
    return found


def inside(cells, gap_cost):
    pairs = differences(cells, cells, gap_cost)
    return pairs[0, 0] if len(cells) == 1 else mean(pairs[np.triu_indices(len(cells), 1)])


def mean(values):
    return pd.Series(values.ravel()).mean()


def separation(a, b, gap_cost=None):
    within, between = inside(a, gap_cost) + inside(b, gap_cost), mean(differences(a, b, gap_cost))
    return 0 * within if between == 0 else 1 - within / (2 * between)

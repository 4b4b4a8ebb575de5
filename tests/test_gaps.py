import numpy as np
import pandas as pd
import pytest
from mixdist import MixedMetric, make_mixed_blobs
from numpy.testing import assert_allclose, assert_array_equal
from oracle import equal, first_row


def test_one_outlier_does_not_push_rows_with_a_gap_away():
    table = make_mixed_blobs(2000, random_state=0)[0]
    table.loc[5, "num_0"] = 1e5
    table.loc[::20, "num_0"] = np.nan
    typical, gappy = np.median(MixedMetric().fit(table).pairwise(), axis=1), table["num_0"].isna()
    assert 0.8 < typical[gappy].mean() / np.median(typical[~gappy]) < 1.25


def test_complete_pairs_keep_the_distances_of_their_weights(gappy):
    balanced = MixedMetric().fit(gappy)
    given, whole = MixedMetric(balanced.weights_).fit(gappy), gappy.dropna()
    assert_allclose(balanced.pairwise(whole), given.pairwise(whole), rtol=1e-14)
    assert not np.allclose(balanced.pairwise(), given.pairwise(), equal_nan=True)


def test_an_outlier_does_not_hide_behind_a_gap():
    table = pd.DataFrame({"x": [0.0, 1, 2, 3, np.nan], "c": list("ababa")})
    metric = equal(table, missing="expected", kinds={"x": "numeric"})
    assert metric.kneighbors({"x": 300, "c": "b"}, n_neighbors=1)[1].item() == 3


def test_under_match_two_gaps_agree():
    table = pd.DataFrame({"a": [1.0, 1, 1, 3], "b": [np.nan, np.nan, 5, 7]})
    assert_array_equal(first_row(table, missing="match"), [0, 0, 0.5, 1])


def test_under_match_an_almost_empty_row_finds_its_copy(blobs):
    blobs.iloc[:2, 1:] = None
    blobs.iloc[1, 0] = blobs.iloc[0, 0]
    pairs = MixedMetric(missing="match").fit(blobs).index().close_pairs(0)
    assert pairs.to_dict("records") == [{"left": 0, "right": 1, "distance": 0}]


@pytest.mark.parametrize("missing", ["skip", "expected", "match"])
def test_explanations_sum_to_the_distance(gappy, missing):
    metric = MixedMetric(missing=missing).fit(gappy)
    a, b = gappy[:200], gappy[200:400]
    parts = metric.explain_pairs(a, b).sum(axis=1, skipna=False)
    assert_allclose(parts, metric.pairwise(a, b).diagonal(), rtol=1e-13)

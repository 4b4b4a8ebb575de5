import numpy as np
import pandas as pd
import pytest
from mixdist import MixedMetric, make_mixed_blobs
from numpy.testing import assert_allclose


def corrected_v(a, b):
    counts = pd.crosstab(a, b).to_numpy()
    n, (r, c) = counts.sum(), counts.shape
    phi = (counts**2 / np.outer(counts.sum(axis=1), counts.sum(axis=0))).sum() - 1
    sizes = [size - 1 - (size - 1) ** 2 / (n - 1) for size in (r, c)]
    return np.sqrt(max(phi - (r - 1) * (c - 1) / (n - 1), 0) / min(sizes))


def factors(table, y):
    ratio = MixedMetric("supervised").fit(table, y).weights_ / MixedMetric().fit(table).weights_
    return ratio / ratio.max()


@pytest.mark.parametrize("scheme", ["balanced", "equal", "informative", {"num_1": 5}])
def test_emphasis_multiplies_any_scheme(blobs, scheme):
    plain = MixedMetric(scheme).fit(blobs).weights_
    stressed = MixedMetric(scheme, emphasis={"num_0": 3, "cat_0": 0}).fit(blobs).weights_
    expected = plain.mul(pd.Series({"num_0": 3, "cat_0": 0}), fill_value=1)[plain.index]
    assert_allclose(stressed, expected * 7 / expected.sum())


def test_a_column_without_emphasis_still_serves_match_on(blobs):
    index = MixedMetric(emphasis={"noise_0": 0}).fit(blobs).index()
    nearest = index.kneighbors(n_neighbors=1, match_on="noise_0")[1].ravel()
    assert (blobs["noise_0"].to_numpy()[nearest] == blobs["noise_0"]).all()


@pytest.mark.parametrize("emphasis", [{"nope": 2}, {"num_0": -1}, [2] * 7])
def test_a_bad_emphasis_is_named(blobs, emphasis):
    with pytest.raises(ValueError, match="emphasis"):
        MixedMetric(emphasis=emphasis).fit(blobs)


def test_supervised_weights_are_balanced_times_cramers_v():
    table, y = make_mixed_blobs(900, n_numeric=0, missing_rate=0.1, random_state=0)
    expected = table.apply(corrected_v, b=y)
    assert_allclose(factors(table, y), expected / expected.max(), atol=1e-12)
    assert_allclose(factors(table, list(np.array(["a", "b", "c"])[y])), factors(table, y))


def test_supervised_weights_see_amounts_and_rare_classes():
    table = make_mixed_blobs(3000, separation=0, random_state=0)[0]
    for y in (table["num_1"] ** 3, np.where(table["num_1"] > 2.3, "fraud", "sound")):
        found = factors(table, y)
        assert found["num_1"] == 1 and found.drop("num_1").max() < 0.25


def test_supervised_weights_need_y_and_others_never_read_it(blobs):
    with pytest.raises(ValueError, match="requires y"):
        MixedMetric("supervised").fit(blobs)
    with pytest.raises(ValueError, match="each of 400 rows"):
        MixedMetric("supervised").fit(blobs, [1, 2])
    assert MixedMetric().fit(blobs, [1, 2]).weights_.equals(MixedMetric().fit(blobs).weights_)
    assert (factors(blobs, np.zeros(400)) == 1).all()


def test_with_several_targets_a_column_counts_for_any_of_them():
    table = make_mixed_blobs(3000, separation=0, random_state=0)[0]
    found = factors(table, table[["num_0", "num_2"]])
    assert found[["num_0", "num_2"]].min() > 0.9 and found["num_1"] < 0.25

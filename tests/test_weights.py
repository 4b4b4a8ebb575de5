import pandas as pd
import pytest
from mixdist import MixedMetric
from numpy.testing import assert_allclose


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

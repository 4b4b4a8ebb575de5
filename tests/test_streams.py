"""Tables that can be read once, or that differ each time."""

import duckdb
import pytest
from mixdist import KPrototypes, MixedImputer, MixedMetric, make_mixed_blobs
from numpy.testing import assert_array_equal

pytestmark = pytest.mark.filterwarnings("ignore::mixdist.TableWarning")


def test_a_query_that_samples_rows_is_read_once():
    table = make_mixed_blobs(2_000, missing_rate=0.05, random_state=0)[0].assign(key=range(2_000))
    sample = duckdb.from_df(table).query("t", "select * from t using sample 500 rows")
    filled = MixedImputer(metric=MixedMetric(kinds={"key": "ignore"})).fit_transform(sample)
    given = table.loc[filled["key"], ["num_0", "num_1"]].to_numpy()
    assert len(filled) == 500 and filled.notna().all(axis=None)
    assert_array_equal(filled[["num_0", "num_1"]].to_numpy()[given == given], given[given == given])


def test_a_spent_stream_is_an_error(blobs):
    stream = duckdb.from_df(blobs).arrow()
    model = KPrototypes(3).fit(stream)
    with pytest.raises(ValueError, match="read only once"):
        model.predict(stream)

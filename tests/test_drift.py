import numpy as np
import pandas as pd
import pytest
from mixdist import KAMILA, KPrototypes, MixedMetric, TableWarning, make_mixed_blobs


@pytest.mark.parametrize("kind", [KPrototypes, KAMILA])
@pytest.mark.parametrize("numeric_range", ["minmax", "robust"])
def test_predict_names_the_columns_that_drifted(blobs, kind, numeric_range):
    model = kind(3, metric=MixedMetric(numeric_range=numeric_range), random_state=0).fit(blobs)
    model.predict(blobs)
    changed = blobs.assign(num_1=blobs["num_1"] + 1000, cat_0="new")
    with pytest.warns(TableWarning, match="column 'num_1', 'cat_0', over half") as caught:
        model.predict(changed[changed.columns[::-1]])
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.parametrize("n_rows", [50, 256, 258, 5_000])
def test_the_warning_needs_over_half_of_fifty_rows(n_rows):
    table = make_mixed_blobs(5_000, random_state=0)[0]
    model = KPrototypes(3, n_init=1, random_state=0).fit(table)
    batch = table.head(n_rows).copy()
    batch.loc[1::2, "num_0"] = 1e6
    model.predict(batch)
    model.predict(batch.head(49).assign(num_0=1e6))
    batch.loc[0, "num_0"] = -1e6
    with pytest.warns(TableWarning, match="'num_0'"):
        model.predict(batch)


def test_no_warning_for_values_at_a_clipped_end_or_in_a_column_without_weight():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"debt": random.exponential(size=400), "day": random.random(400)})
    table.loc[:300, "debt"] = 0.0
    metric = MixedMetric(numeric_range="robust", emphasis={"day": 0})
    model = KPrototypes(2, metric=metric, random_state=0).fit(table)
    assert (model.predict(table.assign(day=9.0)) == model.labels_).all()

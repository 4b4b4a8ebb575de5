from pathlib import Path

import mixdist
import numpy as np
import pandas as pd
import pytest
from mixdist import KAMILA, KPrototypes, MixedMetric, TableWarning, make_mixed_blobs
from numpy.testing import assert_allclose
from pair_means import separation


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


@pytest.mark.parametrize("n_rows", [40, 900])
@pytest.mark.parametrize("seed", range(4))
def test_drift_follows_its_definition_with_or_without_rows(n_rows, seed, tmp_path):
    random = np.random.default_rng(seed)

    def draw(shift, levels, ranks):
        table = pd.DataFrame(
            {
                "even": random.normal(shift, size=n_rows),
                "skewed": random.lognormal(shift, 2, n_rows) * (random.random(n_rows) < 0.4),
                "level": random.choice(list(levels), n_rows),
                "rank": random.choice(ranks, n_rows),
            }
        )
        return table.mask(random.random(table.shape) < 0.1)

    old, new = draw(0, "aabc", [0, 1, 2]), draw(seed / 2, "abbz", [1, 1.5, 2, 3])
    metric = MixedMetric(ordinal=["rank"]).fit(old)
    report = metric.drift(new)
    assert report["separation"].is_monotonic_decreasing
    for name, found in report.iterrows():
        a, b = old[name], new[name]
        unseen = {"level": b == "z", "rank": b == 1.5}.get(name, np.zeros(1))
        outside = np.zeros(1) if name == "level" else (b < a.min()) | (b > a.max())
        assert_allclose(found.iloc[:3], [unseen.mean(), outside.mean(), b.isna().mean()])
        # Past 128 distinct numbers, the metric keeps quantiles only.
        exact = a.nunique() <= 128
        assert_allclose(found["separation"], separation(a, b), atol=1e-12 if exact else 2e-3)
    metric.save(tmp_path / "metric")
    pd.testing.assert_frame_equal(mixdist.load(tmp_path / "metric").drift(new), report)


def test_drift_sees_past_winsorising_and_reads_dates(blobs):
    table = blobs.assign(day=pd.date_range("2024-01-01", periods=400))
    model = KPrototypes(3, metric=MixedMetric(numeric_range="robust"), random_state=0).fit(table)
    assert model.metric_.drift(table)["separation"].abs().max() < 0.01
    later = table.assign(num_0=1e300, day=table["day"] + pd.Timedelta(days=1000), cat_0=None)
    report = model.metric_.drift(later)
    assert report.index[0] == "cat_0" and set(report.index[1:3]) == {"num_0", "day"}
    assert report["out_of_range"].iloc[1:3].tolist() == [1, 1]
    assert report.loc["cat_0", "gaps"] == 1 and np.isnan(report.loc["cat_0", "separation"])
    with pytest.raises(ValueError, match="no rows"):
        model.metric_.drift(table.head(0))


def test_a_file_of_version_one_has_shares_but_no_separation():
    metric = mixdist.load(Path(__file__).parent / "data/saved/v1/KPrototypes.mixdist").metric_
    report = metric.drift(dict.fromkeys(metric.feature_names_in_, (None, None)))
    assert (report["gaps"] == 1).all() and report["separation"].isna().all()

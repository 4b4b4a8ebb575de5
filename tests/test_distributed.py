import itertools
import os
import time

import dask.dataframe as dd
import distributed as dask_distributed
import numpy as np
import pandas as pd
import pytest
from dask import config, delayed
from hypothesis import given, settings
from hypothesis import strategies as st
from mixdist import (
    HDBSCAN,
    KAMILA,
    AgglomerativeClustering,
    KMedoids,
    MixedMetric,
    TableWarning,
    WeightedKMeans,
    distributed,
    make_mixed_blobs,
)
from numpy.testing import assert_allclose, assert_array_equal
from oracle import assert_same

pytestmark = pytest.mark.filterwarnings("ignore:Read the integers")


@pytest.fixture(scope="module", autouse=True)
def client():
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with (
        dask_distributed.LocalCluster(**options) as cluster,
        dask_distributed.Client(cluster) as client,
    ):
        yield client


def cut(frame, *edges, convert=lambda part: part):
    bounds = [0, *edges, len(frame)]
    parts = [convert(frame[start:stop]) for start, stop in itertools.pairwise(bounds)]
    return dd.from_delayed(
        [delayed(part, traverse=False) for part in parts], meta=parts[0][:0], verify_meta=False
    )


def as_arrays(result, k):
    result = result.compute()
    assert_array_equal(result["query"] * k + result["rank"], np.arange(len(result)))
    return result["distance"].to_numpy().reshape(-1, k), result["neighbor"].to_numpy().reshape(
        -1, k
    )


@pytest.mark.parametrize(
    ("query_edges", "edges"),
    [((), ()), ((1, 1, 200), (0, 3, 3, 250)), ((150,), range(50, 500, 50))],
)
@pytest.mark.parametrize("missing", ["skip", "expected", "match"])
@pytest.mark.filterwarnings("ignore:.*left out of the search")
def test_neighbours_equal_those_of_one_process(gappy, query_edges, edges, missing):
    metric = MixedMetric(missing=missing, emphasis={"num_0": 3, "cat_1": 0}).fit(gappy[:200])
    reference = gappy.replace({"cat_0": {"L1": "new"}})
    reference.iloc[7, 1:] = np.nan
    queries = reference[::-1].replace({"cat_0": {"L0": "newer"}})
    queries.iloc[3] = np.nan
    found = distributed.kneighbors(metric, cut(queries, *query_edges), cut(reference, *edges), 6)
    assert_same(as_arrays(found, 6), metric.kneighbors(queries, reference, 6))


def skewed_table():
    random, table = (
        np.random.default_rng(0),
        make_mixed_blobs(40_000, missing_rate=0.02, random_state=0)[0],
    )
    return table.assign(
        heavy=random.pareto(0.8, len(table)),
        mostly_0=random.exponential(size=len(table)) * (random.random(len(table)) < 0.02),
        code=np.arange(len(table)) // 8_000,
        count=np.arange(len(table)) // 3_000,
        day=pd.Timestamp("2020-01-01", tz="Asia/Tokyo")
        + pd.to_timedelta(random.integers(0, 10**8, len(table)), unit="s"),
        grade=pd.cut(random.random(len(table)), 4, labels=list("dcba")),
        batch=np.array(list("abc"))[np.arange(len(table)) // 15_000],
    )


@pytest.mark.parametrize("weights", ["balanced", "informative"])
def test_the_fit_has_exact_kinds_ranges_and_levels(weights):
    table = skewed_table()
    frame = cut(table, 0, 10, 15_000, convert=lambda part: part.astype({"batch": "category"}))
    found, exact = (
        distributed.fit(MixedMetric(weights), frame)._fitted,
        MixedMetric(weights).fit(table)._fitted,
    )
    assert found.least_filled == exact.least_filled
    for ours, theirs in zip(found.schema.columns, exact.schema.columns, strict=True):
        assert (ours.label, ours.kind, ours.low, ours.high, ours.levels) == (
            theirs.label,
            theirs.kind,
            theirs.low,
            theirs.high,
            theirs.levels,
        )
        assert ours.weight == pytest.approx(theirs.weight, rel=0.01)


def test_robust_ranges_are_close():
    table = skewed_table()
    found, exact = (
        distributed.fit(MixedMetric(numeric_range="robust"), cut(table, 9_000)),
        MixedMetric(numeric_range="robust").fit(table),
    )
    assert_allclose(found.weights_, exact.weights_, rtol=0.01)


def test_problems_are_reported_on_the_client(blobs):
    with pytest.warns(TableWarning, match="'same'"):
        metric = distributed.fit(MixedMetric(), cut(blobs.assign(same=1), 100))
    with pytest.raises(ValueError, match=r"column 'num_0'.*inf"):
        distributed.fit(MixedMetric(), cut(blobs.assign(num_0=np.inf), 100))
    with pytest.raises(ValueError, match="lacks the column 'cat_0'"):
        distributed.kneighbors(metric, cut(blobs.drop(columns="cat_0")), cut(blobs))
    with pytest.raises(TypeError, match="can label new rows"):
        distributed.predict(AgglomerativeClustering().fit(blobs), cut(blobs))
    with pytest.raises(TypeError, match="Dask DataFrame"):
        distributed.transform(metric, blobs)
    with pytest.raises(TypeError, match=r"mixdist\.distributed"):
        metric.pairwise(cut(blobs))


def test_predict_and_transform_by_partition(blobs):
    frame = cut(blobs, 0, 130)
    for model in (
        KAMILA(3, random_state=0).fit(blobs),
        KMedoids(3, random_state=0).fit(blobs),
        HDBSCAN(10).fit(blobs),
        WeightedKMeans(3, random_state=0).fit(blobs.iloc[:, :3]),
    ):
        pd.testing.assert_series_equal(
            distributed.predict(model, frame).compute(),
            pd.Series(model.predict(blobs), name="cluster"),
        )
    for options in ({}, {"n_components": 5}, {"n_components": 5, "projection": "principal"}):
        metric = MixedMetric(**options).fit(blobs)
        assert_array_equal(distributed.transform(metric, frame).compute(), metric.transform())


BLOBS = make_mixed_blobs(120, random_state=0)[0]
MODEL = KAMILA(3, random_state=0).fit(BLOBS)
EMBEDDING = MixedMetric(n_components=2).fit(BLOBS)


def assert_assigned_rightly(frame):
    frame["c"] = distributed.predict(MODEL, frame)
    vectors = distributed.transform(EMBEDDING, frame)
    frame["v"] = vectors[vectors.columns[0]]
    found = frame.compute()
    assert len(found) == len(BLOBS)
    assert_array_equal(found["c"], MODEL.predict(found))
    assert_array_equal(found["v"], EMBEDDING.transform(found)[:, 0])


@settings(max_examples=12)
@given(
    st.lists(st.integers(0, len(BLOBS)), max_size=5),
    st.sampled_from(["restarting", "repeated", "shuffled", "text"]),
    st.integers(0, 99),
)
def test_results_land_on_their_rows_under_any_partitions_and_index(edges, index, seed):
    random = np.random.default_rng(seed)

    def indexed(part):
        labels = {
            "restarting": np.arange(len(part)),
            "repeated": random.integers(3, size=len(part)),
            "shuffled": random.permutation(1000)[: len(part)],
            "text": random.choice(list("abc"), len(part)).astype(object),
        }
        return part.set_axis(labels[index])

    frame = cut(BLOBS, *sorted(edges), convert=indexed)
    # Alignment is decided in the graph, so this needs no workers.
    with config.set(scheduler="synchronous"):
        found = distributed.kneighbors(EMBEDDING, frame, frame, 2)
        assert_same(as_arrays(found, 2), EMBEDDING.kneighbors(BLOBS, BLOBS, 2))
        assert_assigned_rightly(frame)


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_results_land_on_the_rows_of_files(tmp_path, kind):
    for start in range(0, len(BLOBS), 40):
        getattr(BLOBS[start : start + 40], f"to_{kind}")(tmp_path / f"{start}.{kind}", index=False)
    assert_assigned_rightly(getattr(dd, f"read_{kind}")(str(tmp_path / f"*.{kind}")))


def test_partitions_are_read_by_label():
    frame = cut(BLOBS, 50, convert=lambda part: part.iloc[:, ::-1] if part.index[0] else part)
    metric = distributed.fit(MixedMetric(), frame)
    assert_allclose(metric.pairwise(BLOBS), MixedMetric().fit(BLOBS).pairwise(), atol=1e-12)


def test_the_graph_of_a_search_has_two_tasks_for_a_pair_of_partitions():
    frame = dd.from_pandas(BLOBS, npartitions=100)
    found = distributed.kneighbors(EMBEDDING, frame, frame)
    assert found.npartitions == 100 and len(found.dask) < 2.2 * 100**2


def test_supervised_weights_read_y_by_partition():
    frame = cut(BLOBS.assign(y=MODEL.labels_), 50, convert=lambda part: part.reset_index(drop=True))
    features = frame.drop(columns="y")
    found = distributed.fit(MixedMetric("supervised"), features, frame["y"])
    assert_allclose(found.weights_, MixedMetric("supervised").fit(BLOBS, MODEL.labels_).weights_)
    for y in (None, MODEL.labels_, cut(BLOBS, 60)["cat_0"]):
        with pytest.raises(ValueError, match="take y from the same Dask frame"):
            distributed.fit(MixedMetric("supervised"), features, y)


@pytest.mark.parametrize("n_rows", [300, 9_000])
def test_raw_columns_are_read_as_in_one_process(n_rows):
    random, rows = np.random.default_rng(0), np.arange(n_rows)
    # Only the last partition shows that the day comes first.
    days = pd.Timestamp("2023-01-01") + pd.to_timedelta(rows * 20_000 // n_rows, unit="min")
    table = pd.DataFrame(
        {
            "when": days.strftime("%d/%m/%Y %H:%M"),
            "row": rows + 1,
            "rank": random.permutation(n_rows),
            "user_id": random.permutation(n_rows) * 7,
            "shop_id": rows % (n_rows // 3),
            "mail": [f"u{row}@example.org" for row in rows],
            "street": [f"Road {row % (n_rows // 3)}" for row in rows],
            "zip": 10_000 + rows % (n_rows // 3),
            "paid": [f"${amount:,.2f}" for amount in random.uniform(0, 5_000, n_rows)],
            "tier": random.choice(["Gold", "gold ", "Silver", "?"], n_rows),
            "calls": random.poisson(1, n_rows),
        }
    )
    table.loc[5::50, "paid"] = "-"
    frame = cut(table, n_rows // 3, 2 * n_rows // 3)
    with pytest.warns(TableWarning) as caught:
        found, exact = distributed.fit(MixedMetric("equal"), frame), MixedMetric("equal").fit(table)
    assert str(caught[0].message) == str(caught[1].message)
    pd.testing.assert_frame_equal(found.columns_, exact.columns_)
    assert found.columns_["kind"].tolist().count("ignore") == 3
    assert_array_equal(found.pairwise(table[::60]), exact.pairwise(table[::60]))
    neighbors = distributed.kneighbors(found, cut(table[:20], 1), frame, 3)
    assert_same(as_arrays(neighbors, 3), exact.kneighbors(table[:20], table, 3))


def die_once(partition, marker):
    if not marker.exists() and partition.index[0] >= 300:
        marker.touch()
        time.sleep(0.3)
        os._exit(1)
    return partition


def test_a_killed_worker_changes_nothing(gappy, tmp_path):
    metric, marker = MixedMetric().fit(gappy), tmp_path / "died"
    reference = cut(gappy, 100, 200, 300, 400).map_partitions(die_once, marker, meta=gappy[:0])
    assert_same(
        as_arrays(distributed.kneighbors(metric, cut(gappy, 250), reference, 5), 5),
        metric.kneighbors(gappy),
    )
    assert marker.exists()

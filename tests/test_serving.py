"""An index with filters, updates and files, against a fresh index of the same rows."""

import pickle
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import mixdist
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mixdist import MixedMetric, TableWarning, lookalikes, make_mixed_blobs
from numpy.testing import assert_array_equal

pytestmark = pytest.mark.filterwarnings("ignore:.*filled cells:mixdist.TableWarning")


def customers(random, first, count, novelty):
    """With gaps and ties. `novelty` brings new levels, and numbers out of range."""
    table = pd.DataFrame(
        {
            "age": random.integers(20, 60 + 50 * novelty, count) / 2,
            "spend": random.lognormal(novelty, 1, count).round(1),
            "plan": random.choice(["free", "gold", "trial", "Staff"][: 2 + 2 * novelty], count),
            "shop": [
                f"shop {number}" for number in random.integers(250 + 99 * novelty, size=count)
            ],
        },
        index=[f"c{number}" for number in range(first, first + count)],
    )
    return table.mask(random.random(table.shape) < 0.08)


def reloaded(index):
    with tempfile.TemporaryDirectory() as folder:
        index.save(Path(folder, "index"))
        return mixdist.load(Path(folder, "index"))


def assert_like_fresh(index, metric, table, queries, where, match_on):
    fresh, positions = metric.index(table[where]), np.append(np.flatnonzero(where), -1)
    assert index.labels.equals(table.index)
    distances, rows = index.kneighbors(queries, 4, where=where, match_on=match_on)
    expected = fresh.kneighbors(queries, 4, match_on=match_on)
    assert_array_equal(distances, expected[0])
    assert_array_equal(rows, positions[expected[1]])
    by_label = pd.Series(where, table.index)[::-1]
    found = index.radius_neighbors(queries, 0.3, where=by_label, match_on=match_on)[1]
    for own, other in zip(
        found, fresh.radius_neighbors(queries, 0.3, match_on=match_on)[1], strict=True
    ):
        assert_array_equal(own, positions[other])
    if where.any():
        similar = index.similar(queries[:1], where=where, match_on=match_on)
        pd.testing.assert_frame_equal(similar, fresh.similar(queries[:1], match_on=match_on))
        own = index.kneighbors(None, 2, where=where, match_on=match_on)[1][where]
        assert_array_equal(own, positions[fresh.kneighbors(None, 2, match_on=match_on)[1]])


@given(
    st.integers(0, 2**32),
    st.lists(st.sampled_from(["add", "remove", "replace", "empty", "file", "pickle"]), max_size=6),
)
@settings(max_examples=30)
def test_any_history_gives_the_answers_of_a_fresh_index(seed, steps):
    random = np.random.default_rng(seed)
    table, queries = customers(random, 0, 700, 0), customers(random, 0, 6, 1)
    missing = random.choice(["skip", "expected", "match"])
    metric = MixedMetric(missing=str(missing), kinds={"shop": "nominal"}).fit(table)
    index = metric.index()
    for number, step in enumerate(steps, 1):
        new, gone = (
            customers(random, 1000 * number, 60, 1),
            table.sample(frac=0.3, random_state=seed % 99).index,
        )
        if step == "add":
            index, table = index.updated(new), pd.concat([table, new])
        elif step in ("remove", "empty"):
            gone = table.index if step == "empty" else gone
            index, table = index.updated(remove=gone), table.drop(gone)
        elif step == "replace":
            new = new[: len(gone)].set_axis(gone[:60])
            index, table = index.updated(new, gone), pd.concat([table.drop(gone), new])
        else:
            index = reloaded(index) if step == "file" else pickle.loads(pickle.dumps(index))
        where = random.random(len(table)) < random.choice([1, 0.9, 0.05])
        match_on = [None, {"plan": 0, "age": 9}][random.integers(2)]
        assert_like_fresh(index, metric, table, queries, where, match_on)


def test_readers_get_their_answers_while_the_index_is_updated():
    random = np.random.default_rng(0)
    table, new = customers(random, 0, 5_000, 0), customers(random, 5_000, 200, 1)
    index = MixedMetric().fit(table).index()
    expected = index.kneighbors(new)
    with ThreadPoolExecutor(3) as pool:
        updates = [pool.submit(index.updated, new, table.index[:start]) for start in range(12)]
        for found in pool.map(lambda _: index.kneighbors(new), range(30)):
            assert_array_equal(found, expected)
    assert [len(update.result()) for update in updates] == [5_200 - start for start in range(12)]


@pytest.mark.parametrize(
    "labels",
    [
        pd.Index,
        pd.CategoricalIndex,
        lambda names: pd.MultiIndex.from_arrays([names, [0] * len(names)]),
    ],
)
def test_a_removed_row_is_in_no_file_or_pickle(labels, tmp_path):
    table = pd.DataFrame(
        {"pay": [10.5, 77.125, 30.5, 99.5], "town": ["Oslo", "Secretville", "Oslo", "Bergen"]},
        index=labels(["ann", "hidden person", "cy", "di"]),
    )
    new = pd.DataFrame({"pay": [88.375], "town": ["Nowhere Else"]}, index=labels(["passer-by"]))
    whole = MixedMetric().fit(table).index().updated(new)
    traces = [
        b"hidden person",
        b"Secretville",
        b"passer-by",
        b"Nowhere Else",
        *(np.float64(pay).tobytes() for pay in (77.125, 88.375)),
    ]
    for index, expected in (
        (whole, True),
        (whole.updated(remove=[table.index[1], new.index[0]]), False),
    ):
        index.save(tmp_path / "index")
        for content in (tmp_path / "index").read_bytes(), pickle.dumps(index):
            assert [trace in content for trace in traces] == [expected] * len(traces)


def test_a_level_that_looks_like_a_gap_outlives_its_rows():
    table = pd.DataFrame({"x": [1.5, 2.5, 4.5], "region": pd.Categorical(["EU", "N/A", "EU"])})
    metric = MixedMetric().fit(table)
    found = metric.index().updated(remove=1).kneighbors(table, 2)
    assert_array_equal(found, metric.index(table.drop(1)).kneighbors(table, 2))


@pytest.mark.parametrize(
    ("changes", "error", "cause"),
    [
        ({"remove": [3, 4000]}, KeyError, "label 4000"),
        ({"remove": np.arange(400) < 2}, ValueError, "not a mask"),
        ({"add": [7]}, ValueError, "label 7 would stand twice"),
        ({"add": [7, 7], "remove": [7]}, ValueError, "label 7 would stand twice"),
    ],
)
def test_a_bad_update_is_named_and_leaves_the_index_whole(blobs, changes, error, cause):
    index = MixedMetric().fit(blobs).index()
    before = index.kneighbors()
    with pytest.raises(error, match=cause):
        index.updated(
            blobs.loc[changes["add"]] if "add" in changes else None, changes.get("remove")
        )
    assert_array_equal(index.kneighbors(), before)


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        (np.ones(399, bool), "each of 400 indexed rows"),
        (np.arange(400) % 2, "True and False"),
        (pd.Series(True, range(1, 401)), "lacks the label 0"),
        (pd.Series(True, [0, *range(400)]), "label 0 twice"),
    ],
)
def test_a_bad_filter_is_named(blobs, where, cause):
    with pytest.raises(ValueError, match=cause):
        MixedMetric().fit(blobs).index().similar(label=0, where=where)


def test_a_filter_may_have_gaps_and_further_labels(blobs):
    index, marks = MixedMetric().fit(blobs).index(blobs[:300]), [True, None, False, True] * 100
    expected = index.similar(label=1, n=300, where=np.arange(300) % 4 % 3 == 0)
    assert len(expected) == 150
    for where in pd.Series(marks, dtype="boolean"), pl.Series(marks[:300]), marks[:300]:
        pd.testing.assert_frame_equal(index.similar(label=1, n=300, where=where), expected)


def test_a_loaded_index_and_a_new_caliper_get_their_tree_at_the_first_query():
    table = make_mixed_blobs(20_000, random_state=0)[0]
    index = pickle.loads(pickle.dumps(MixedMetric().fit(table).index()))
    for match_on in None, "cat_0":
        index.similar(label=0, match_on=match_on)
        with index._running("count") as job:
            work = index._index.searcher(match_on).nearest(index._index.queries(table[:1]), 5, job)[
                2
            ]
        assert 0 < work[2] < 200


def test_an_audience_follows_what_sets_the_seeds_apart_and_not_the_crowd():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(6_000, 8)))
    table["plan"] = random.choice(["free", "gold"], 6_000, p=[0.8, 0.2])
    good = (table[0] > 0.5) & (table["plan"] == "gold")
    seeds = table[good].head(100)
    everyone = lookalikes(seeds, table, random_state=0)
    assert sorted(everyone.index) == sorted(table.index.difference(seeds.index))
    assert everyone["score"].is_monotonic_decreasing and good[everyone.index[:200]].mean() > 0.9
    pd.testing.assert_frame_equal(lookalikes(seeds, table, 200, random_state=0), everyone[:200])
    shuffled = lookalikes(seeds, table.sample(frac=1, random_state=0), 200, random_state=1)
    assert good[shuffled.index].mean() > 0.9
    few = lookalikes(seeds[:5], table, 100, random_state=0)
    assert good[few.index].mean() > 4 * good.mean()


def test_scores_are_the_vote_of_the_others_and_the_nearest_seed_is_nearest(blobs):
    metric, seeds = MixedMetric().fit(blobs), blobs[:60]
    audience = lookalikes(seeds, blobs, metric=metric).sort_index()
    model = mixdist.KNeighborsClassifier(metric=metric).fit(blobs, blobs.index < 60)
    votes = model.explain(None)
    expected = (votes["share"] * votes["target"]).groupby(level=0).sum()
    np.testing.assert_allclose(audience["score"], expected[60:], atol=1e-12)
    assert_array_equal(audience["nearest_seed"], metric.pairwise(blobs[60:], seeds).argmin(axis=1))


def test_labels_that_only_count_rows_are_questioned(blobs):
    seeds = blobs[300:].reset_index(drop=True)
    with pytest.warns(TableWarning, match="first 100 candidates are left out"):
        assert len(lookalikes(seeds, blobs[:300])) == 200
    assert len(lookalikes(pl.from_pandas(seeds), pl.from_pandas(blobs[:300]))) == 300
    with pytest.raises(ValueError, match="needs seeds and other candidates"):
        lookalikes(blobs[5:], blobs[9:])

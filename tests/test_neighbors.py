import pickle
import warnings

import numpy as np
import oracle
import pandas as pd
import pytest
from mixdist import MixedMetric, TableWarning, make_mixed_blobs
from mixdist._utils import jobs
from numpy.testing import assert_allclose, assert_array_equal
from oracle import B, assert_same, equal


def test_queries_are_searched_among_the_fitted_rows():
    distances, indices = equal({"x": [0.0, 10, 20, 30, 100]}).kneighbors(
        {"x": [1.0, 99]}, n_neighbors=1
    )
    assert indices.tolist() == [[0], [4]]
    assert_allclose(distances, 0.01)


def test_places_that_no_row_can_fill():
    with pytest.warns(TableWarning, match="1 row"):
        distances, indices = equal({"x": [0.0, np.nan, 10]}).kneighbors(n_neighbors=2)
    assert indices.tolist() == [[2, -1], [-1, -1], [0, -1]]
    assert distances.tolist() == [[1, np.inf], [np.inf, np.inf], [1, np.inf]]


def test_an_index_of_no_rows():
    index = equal(B).index(B[:0])
    assert index.kneighbors(B, 1)[1].tolist() == [[-1]] * 3
    assert index.close_pairs(1).empty and index.similar(B[:1]).empty


def test_almost_empty_rows_are_nobodys_neighbour_and_are_reported_once(penguins):
    empty = np.flatnonzero(penguins.notna().sum(axis=1) == 1)
    metric = equal(penguins)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        indices = metric.kneighbors()[1]
        pairs = metric.index().close_pairs(0.05)
    assert [str(warning.message)[:8] for warning in caught] == ["2 row(s)"]
    assert not np.isin(indices, empty).any() and (indices[empty] >= 0).all()
    assert len(pairs) and not pairs[["left", "right"]].isin(empty).any(axis=None)
    assert np.isin(equal(penguins, min_filled=0).kneighbors(n_neighbors=1)[1], empty).mean() > 0.5


def test_a_row_at_exactly_min_filled_is_returned():
    table = pd.DataFrame({"a": [0.5, 1.5, 2.5, 9.5], "b": [0.5, 1.5, 2.5, np.nan]})
    assert equal(table).kneighbors({"a": 9.0, "b": 1.0}, n_neighbors=1)[1].item() == 3


def test_ties_go_to_the_lowest_rows():
    indices = equal({"c": ["a", "b"] * 50_000}).kneighbors(n_neighbors=3)[1]
    assert indices[0].tolist() == [2, 4, 6] and indices[-1].tolist() == [1, 3, 5]


def test_equal_differences_tie_exactly():
    table = {"x": np.arange(0.0, 490, 10)}
    assert_array_equal(equal(table).kneighbors(n_neighbors=1)[1][1:, 0], np.arange(48))


def test_gaps_that_break_the_triangle_inequality():
    table = pd.DataFrame({"a": [0.0, np.nan, 1], "b": [0.0, 0, 0], "c": ["x"] * 3})
    metric = equal(table, drop_constant=False)
    assert_allclose(metric.pairwise(condensed=True), [0, 1 / 3, 0])
    assert_same(
        metric.index().kneighbors(n_neighbors=2),
        oracle.nearest(metric.pairwise(), 2, without_diagonal=True),
    )


@pytest.mark.parametrize("missing", ["skip", "expected"])
@pytest.mark.parametrize("n_queries", [3, 300], ids=["scan", "tree"])
def test_search_is_a_stable_sort_of_the_matrix(gappy, missing, n_queries):
    metric = MixedMetric(missing=missing).fit(gappy[:300])
    reference = gappy.replace({"cat_0": {"L1": "new"}})
    queries = reference[-n_queries:].replace({"cat_0": {"L0": "newer"}, "num_0": {0.0: 1e9}})
    assert_same(
        metric.kneighbors(queries, reference, 7),
        oracle.nearest(metric.pairwise(queries, reference), 7),
    )
    assert_same(
        metric.kneighbors(None, reference, 7), oracle.nearest(metric.pairwise(None, reference), 7)
    )
    assert_same(
        metric.kneighbors(n_neighbors=400),
        oracle.nearest(metric.pairwise(), 400, without_diagonal=True),
    )


def test_queries_leave_no_trace_in_the_index():
    index = equal(B).index([[0, "P"]])
    assert index.kneighbors([[0, "Q"], [0, "R"], [0, "P"]], 1)[0].tolist() == [[0.5], [0.5], [0]]
    assert index.kneighbors([[0, "P"], [0, "R"]], 1)[0].tolist() == [[0], [0.5]]
    assert index._index.rows.unseen[1].in_order() == ["P"]


def test_a_radius_includes_the_neighbour_at_that_distance(gappy):
    metric = MixedMetric().fit(gappy)
    index, matrix = pickle.loads(pickle.dumps(metric.index())), metric.pairwise()
    distances, indices = index.kneighbors(n_neighbors=6)
    for row in range(0, 100, 9):
        found = index.radius_neighbors(radius=distances[row, 5])
        assert_array_equal(found[1][row][:6], indices[row])
        assert_array_equal(
            found[0][row], np.sort(np.delete(matrix[row], row))[: len(found[0][row])]
        )
        assert len(found[0][row]) == (matrix[row] <= distances[row, 5]).sum() - 1


@pytest.mark.parametrize("columns", [["cat_0"], ["noise_0", "num_1"]])
def test_match_on_searches_equal_rows_only(gappy, columns):
    metric = MixedMetric({"noise_0": 0}).fit(gappy)
    matrix = metric.pairwise()
    for column in columns:
        codes = pd.factorize(gappy[column])[0]
        matrix[(codes[:, None] != codes) | (codes < 0)] = np.nan
    assert_same(
        metric.index().kneighbors(n_neighbors=4, match_on=columns),
        oracle.nearest(matrix, 4, without_diagonal=True),
    )
    assert (
        len(metric.index().close_pairs(np.inf, match_on=columns)) == np.triu(matrix >= 0, 1).sum()
    )


@pytest.mark.parametrize("missing", ["skip", "expected"])
def test_calipers_equal_a_filtered_sort_of_the_matrix(gappy, missing):
    days = pd.to_timedelta(gappy.index % 40, unit="D")
    table = gappy.assign(seen=pd.Timestamp("2024-01-01") + days)
    metric = MixedMetric(missing=missing, emphasis={"seen": 0}).fit(table)
    calipers = {"num_0": 2.5, "cat_0": 0, "seen": pd.Timedelta(days=7)}
    matrix, codes = metric.pairwise(), pd.factorize(table["cat_0"])[0]
    for cells, most in (
        (table["num_0"], 2.5),
        (np.where(codes < 0, np.nan, codes), 0),
        (days.days, 7),
    ):
        cells = np.asarray(cells, dtype=float)
        matrix[~(abs(cells[:, None] - cells) <= most)] = np.nan
    expected = oracle.nearest(matrix, 6, without_diagonal=True)
    assert 0.5 < np.isfinite(expected[0]).mean() < 1
    assert_same(metric.kneighbors(n_neighbors=6, match_on=calipers), expected)


def test_calipers_prune_in_the_tree():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.random((20_000, 12))).add_prefix("x")
    index = MixedMetric(emphasis={"x0": 0}).fit(table).index()._index
    with jobs.running("") as job:
        free, narrow = (
            index.searcher(on).nearest(None, 5, job)[2][1] for on in (None, {"x0": 0.002})
        )
    assert narrow < free / 4


@pytest.mark.parametrize("calipers", [{"cat_0": 1}, {"num_0": -1}, {"num_0": "2"}, {"num_0": True}])
def test_a_caliper_must_suit_its_column(blobs, calipers):
    with pytest.raises(ValueError, match=f"match_on..{next(iter(calipers))}"):
        MixedMetric().fit(blobs).kneighbors(match_on=calipers)


def test_similar_takes_a_label_or_a_part_of_a_row():
    index = equal(B.iloc[[0, 0, 1, 2, 2]].set_axis(list("pqrss"))).index()
    assert index.similar(label="q", n=2)["distance"].to_dict() == {"p": 0, "r": 0.25}
    assert index.similar(label="p", n=9).index.tolist() == list("qrss")
    assert index.similar({"x": 6}, 1)["distance"].to_dict() == pytest.approx({"r": 0.1})
    assert index.similar({"x": 6}, match_on="c").empty
    with pytest.raises(KeyError, match="'z'"):
        index.similar(label="z")
    for arguments, cause in (
        ({"label": "s"}, "2 indexed rows"),
        ({}, "either"),
        ({"row": {"x": 6, "C_": "a"}}, "lacks the column 'c'"),
    ):
        with pytest.raises(ValueError, match=cause):
            index.similar(**arguments)


@pytest.mark.parametrize(("radius", "match_on"), [(0, None), (0.1, None), (0.2, {"num_0": 1.25})])
def test_duplicate_groups_are_what_close_pairs_join(gappy, radius, match_on):
    from scipy.sparse.csgraph import connected_components

    index = MixedMetric(missing="match").fit(gappy.set_axis(-gappy.index)).index()
    graph = index.radius_neighbors_graph(radius=radius, match_on=match_on)
    graph.data[:] = 1
    groups = index.duplicate_groups(radius, match_on=match_on)
    assert groups.tolist() == connected_components(graph)[1].tolist()
    assert groups.index.equals(-gappy.index) and 1 < groups.nunique() < len(gappy)


def test_explain_pairs_takes_one_row_against_many(gappy):
    metric, record = MixedMetric().fit(gappy), gappy.iloc[3]
    parts = metric.explain_pairs(record, gappy[10:20])
    np.testing.assert_allclose(parts.sum(axis=1), metric.pairwise(record, gappy[10:20])[0])
    pd.testing.assert_frame_equal(parts, metric.explain_pairs(gappy[10:20], record.to_dict()))
    assert parts.index.equals(gappy.index[10:20])


def test_match_on_says_why_a_column_cannot_be_matched(blobs):
    index = MixedMetric(kinds={"cat_0": "ignore"}, numeric_range="robust").fit(blobs).index()
    for column, cause in (("cat_0", "weight 0"), ("num_0", "winsorised"), ("zip", "lacks")):
        with pytest.raises(ValueError, match=f"{column}.*{cause}"):
            index.kneighbors(match_on=column)


def test_similar_and_close_pairs_speak_in_labels():
    index = equal(B.set_axis(["p", "q", "r"])).index()
    assert index.similar({"x": 4, "c": "a"}, 9)["distance"].to_dict() == pytest.approx(
        {"q": 0.05, "p": 0.2, "r": 0.8}
    )
    assert index.similar([None, "b"], 1).index.tolist() == ["r"]
    assert index.close_pairs(0.75).to_numpy().tolist() == [["p", "q", 0.25], ["q", "r", 0.75]]
    with pytest.raises(ValueError, match="one row, got 3"):
        index.similar(B)


def test_answers_past_memory_are_refused():
    index = equal({"x": np.arange(1e6)}).index()
    with pytest.raises(MemoryError, match="smaller radius"):
        index.radius_neighbors(radius=0.5)
    with pytest.raises(MemoryError, match="1000000 neighbours"):
        index.kneighbors(n_neighbors=10**6)


@pytest.mark.parametrize("radius", [-1, np.nan, None, "1"])
def test_a_bad_radius_is_named(radius):
    with pytest.raises(ValueError, match="radius="):
        equal(B).index().radius_neighbors(radius=radius)


@pytest.mark.parametrize(
    ("weights", "expected"), [("equal", 0.905), ("type_balanced", 0.910), ("balanced", 0.937)]
)
def test_the_published_purity(weights, expected):
    tables = (make_mixed_blobs(800, random_state=seed) for seed in range(5))
    purities = [
        (y[MixedMetric(weights).fit(X).kneighbors(n_neighbors=10)[1]] == y[:, None]).mean()
        for X, y in tables
    ]
    assert np.mean(purities) == pytest.approx(expected, abs=5e-4)


@pytest.mark.parametrize("name", ["adult", "bank", "diamonds", "flights"])
def test_public_tables_are_searched_exactly(real, name):
    table, _, options = real(name)
    metric, queries = (
        MixedMetric(min_filled=0, **options).fit(table),
        table.sample(12, random_state=0),
    )
    assert_same(
        metric.index().kneighbors(queries, 10), oracle.nearest(metric.pairwise(queries, table), 10)
    )


@pytest.mark.filterwarnings("ignore::mixdist.TableWarning")
@pytest.mark.parametrize("call", ["duplicate_groups", "close_pairs"])
def test_strangers_are_no_duplicates_because_their_names_were_left_out(call):
    people = pd.DataFrame({"name": [f"Person {n}x" for n in range(80)], "age": [30.5, 41.5] * 40})
    with pytest.raises(ValueError, match=r"'name'.*'nominal'.*'ignore'"):
        getattr(MixedMetric().fit(people).index(), call)(0.0)
    for kind, groups in (("nominal", 80), ("ignore", 2)):
        assert (
            MixedMetric(kinds={"name": kind}).fit(people).index().duplicate_groups().nunique()
            == groups
        )
    with_ids = people.rename(columns={"name": "person_id"})
    assert MixedMetric().fit(with_ids).index().duplicate_groups().nunique() == 2


def test_an_incomplete_row_does_not_join_two_strangers():
    table = {"age": [30.5, None, 60.5, None, 9.5], "city": list("aaaab")}
    assert MixedMetric().fit(table).index().duplicate_groups().tolist() == [0, 1, 2, 1, 3]


def test_a_partial_record_may_have_other_keys():
    index = MixedMetric().fit({"age": [20.5, 31.5, 60.5], "plan": list("aab")}).index()
    assert index.similar({"age": 30, "request_id": "x"}).equals(index.similar({"age": 30}))
    with pytest.raises(ValueError, match="lacks the column 'age'"):
        index.similar({"Age": 30, "plan": "a"})

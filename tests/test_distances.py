import json
import pickle
from pathlib import Path

import numpy as np
import oracle
import pandas as pd
import pytest
from mixdist import MixedMetric, NotFittedError, make_mixed_blobs
from numpy.testing import assert_allclose, assert_array_equal
from oracle import B, equal


def test_new_levels_differ_from_all_others_and_equal_themselves():
    assert_allclose(equal(B).pairwise([[0, "NEW"]], B), [[0.5, 0.75, 1]])
    assert_allclose(equal(B).pairwise([[0, "P"]], [[0, "P"], [0, "Q"]]), [[0, 0.5]])
    assert_allclose(equal(B).pairwise([[0, "P"]], [[0, "Q"], [0, "P"]]), [[0.5, 0]])


def test_numbers_out_of_range_are_not_clipped():
    assert_allclose(equal(B).pairwise([[1000, "b"]], B), [[50.5, 50.25, 49.5]])


@pytest.mark.parametrize("missing", ["skip", "expected", "match"])
def test_every_rule_for_gaps_follows_the_formula(gappy, missing):
    table = gappy[:40].assign(flag=pd.array([True, False, None, False] * 10, dtype="boolean"))
    metric = MixedMetric(missing=missing, kinds={"flag": "asymmetric"}).fit(table)
    kinds = metric.column_report()["kind"]
    expected = oracle.gower(table, table, table, kinds, metric.weights_, missing, by_share=True)
    assert_allclose(metric.pairwise(table, table.copy()), expected, atol=1e-14)
    np.fill_diagonal(expected, 0)
    assert_allclose(metric.pairwise(), expected, atol=1e-14)


def test_every_form_of_the_matrix_has_the_same_bits(gappy):
    metric = MixedMetric(block_elements=7_000).fit(gappy)
    square = metric.pairwise()
    assert_array_equal(square, square.T)
    assert_array_equal(metric.pairwise(gappy[:7], gappy[9:]), square[:7, 9:])
    assert_array_equal(metric.pairwise(None, gappy[:3])[3:], square[3:, :3])
    assert_array_equal(metric.pairwise(condensed=True), square[np.triu_indices(len(gappy), 1)])
    assert_array_equal(metric.pairwise(dtype=np.float32), square.astype(np.float32))
    blocks = list(metric.iter_pairwise())
    assert [(start, stop) for start, stop, _ in blocks[:2]] == [(0, 13), (13, 26)]
    assert_array_equal(np.vstack([block for _, _, block in blocks]), square)
    assert_array_equal(pickle.loads(pickle.dumps(metric)).pairwise(), square)
    assert metric.pairwise(gappy[:0], gappy).shape == (0, len(gappy))


def test_a_matrix_past_memory_is_refused_at_once():
    metric = equal({"x": np.arange(2e6)})
    with pytest.raises(MemoryError, match=r"32000\.0 GB.*kneighbors.*iter_pairwise"):
        metric.pairwise()


def test_weights_by_sequence_and_by_label():
    table = pd.DataFrame({"c": ["a", "a", "b"], "x": [0.0, 10, 0]})
    for weights in ([9, 1], {"c": 9}, pd.Series({"x": 1, "c": 9})):
        metric = MixedMetric(weights).fit(table)
        assert_allclose(metric.pairwise()[0], [0, 0.1, 0.9])
        assert metric.weights_.to_dict() == pytest.approx({"c": 1.8, "x": 0.2})


@pytest.mark.filterwarnings("ignore:dropped")
def test_weights_line_up_around_a_dropped_column(blobs):
    blobs.insert(1, "same", 0.0)
    fitted = MixedMetric().fit(blobs)
    assert_allclose(
        MixedMetric(fitted.weights_).fit(blobs).pairwise(), fitted.pairwise(), rtol=1e-14
    )
    assert MixedMetric([1, 99, 6, 0, 0, 0, 0, 0]).fit(blobs).weights_.tolist() == pytest.approx(
        [1, 6, 0, 0, 0, 0, 0]
    )


def test_type_balanced_halves(blobs):
    assert MixedMetric("type_balanced").fit(blobs).weights_.tolist() == pytest.approx(
        [3.5 / 3] * 3 + [3.5 / 4] * 4
    )


def test_a_near_constant_column_fades():
    table = make_mixed_blobs(1000, random_state=0)[0].assign(flag=np.arange(1000) == 0)
    report = MixedMetric().fit(table).column_report()
    assert report["weight"]["flag"] / report["weight"]["noise_0"] == pytest.approx(
        20 / 1.04, rel=0.01
    )
    assert report["share"]["flag"] < 0.01
    assert_allclose(MixedMetric(min_diversity=0).fit(table).column_report()["share"], 1 / 8)


def test_the_published_report():
    report = equal(make_mixed_blobs(800, random_state=0)[0]).column_report()
    assert report.index.tolist() == [
        "noise_0",
        "noise_1",
        "cat_1",
        "cat_0",
        "num_1",
        "num_2",
        "num_0",
    ]
    assert (report.index.name, *report) == (
        "column",
        "kind",
        "n_levels",
        "expected_dissimilarity",
        "weight",
        "share",
    )
    assert_allclose(
        report["expected_dissimilarity"],
        [0.965, 0.965, 0.666, 0.665, 0.246, 0.210, 0.200],
        atol=5e-4,
    )
    assert_allclose(report["share"], [0.246, 0.246, 0.170, 0.170, 0.063, 0.054, 0.051], atol=5e-4)


def test_explanations_sum_to_the_distance(gappy):
    metric = MixedMetric().fit(gappy)
    square, parts = metric.pairwise(), metric.explain(gappy.set_axis(gappy.index[::-1]), 3, -1)
    assert parts.is_monotonic_decreasing and parts.sum() == pytest.approx(square[3, -1])
    pairs = metric.explain_pairs(gappy[:50], gappy[50:100])
    assert pairs.columns.tolist() == gappy.columns.tolist()
    assert_allclose(pairs.sum(axis=1), np.diag(square, 50)[:50])
    assert equal(B).explain(None, 1, 2).to_dict() == {"c": 0.5, "x": 0.25}
    with pytest.raises(ValueError, match="j=3"):
        equal(B).explain(B, 0, 3)
    with pytest.raises(ValueError, match="2 and 3 rows"):
        equal(B).explain_pairs(B[:2], B)


def test_explain_clusters_follows_its_formula(gappy):
    table = gappy[:60]
    labels = np.array(["b", "a", -1] * 19 + ["a", "b", "alone"], dtype=object)
    metric = MixedMetric().fit(table)
    found = metric.explain_clusters(table, labels)
    assert found.index.name == "cluster" and found.index.tolist() == ["a", "alone", "b"]
    assert found.loc["alone"].isna().all()
    for column, kind in metric.column_report()["kind"].items():
        span = np.ptp(table[column].dropna().to_numpy()) if kind == "numeric" else None

        def spread(rows, column=column, kind=kind, span=span):
            cells = table[column][rows].dropna().tolist()
            return np.mean(
                [
                    oracle.dissimilarity(kind, a, b, span)
                    for i, a in enumerate(cells)
                    for b in cells[:i]
                ]
            )

        assert found.loc["a", column] == pytest.approx(
            metric.weights_[column] / 7 * (spread(labels != -1) - spread(labels == "a"))
        )


@pytest.mark.parametrize(
    "options",
    [
        {"weights": "best"},
        {"weights": [1]},
        {"weights": [1, -1]},
        {"weights": [0, 0]},
        {"weights": {"y": 1}},
        {"missing": "drop"},
        {"numeric_range": "iqr"},
        {"clip_quantile": 0.5},
        {"min_filled": 2},
        {"n_bins": 0},
        {"n_jobs": 0},
        {"progress": "yes"},
    ],
    ids=str,
)
def test_a_bad_argument_is_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        MixedMetric(**options).fit(B)


def test_parameters_and_the_unfitted_state():
    metric = MixedMetric().set_params(weights="equal", n_bins=16)
    assert repr(MixedMetric(**metric.get_params())) == "MixedMetric(weights='equal', n_bins=16)"
    with pytest.raises(ValueError, match="'bins'"):
        metric.set_params(bins=3)
    with pytest.raises(NotFittedError):
        metric.pairwise(B)


def assert_matches_daisy(stem, weights, **options):
    table = pd.read_csv(f"{stem}.input.csv", skip_blank_lines=False)
    expected = np.genfromtxt(f"{stem}.dist.csv", delimiter=",")
    assert_allclose(
        MixedMetric(weights, drop_constant=False, **options).fit(table).pairwise(),
        expected,
        rtol=0,
        atol=1e-13,
    )


def test_our_tables_match_daisy():
    folder = Path(__file__).parent / "data/daisy"
    assert_matches_daisy(
        folder / "customers",
        [1, 2.5, 0.75, 1, 3],
        ordinal={"tier": ["trial", "basic", "plus", "pro", "custom"]},
        categorical=["country"],
    )
    assert_matches_daisy(
        folder / "symptoms", "equal", kinds=dict.fromkeys(["fever", "cough", "rash"], "asymmetric")
    )


def test_public_tables_match_daisy(shared):
    paths = sorted((shared / "reference/daisy").glob("*.json"))
    assert len(paths) >= 9
    for path in paths:
        case = json.loads(path.read_text())
        kinds = {column: kind.removesuffix("_binary") for column, kind in case["kinds"].items()}
        assert_matches_daisy(
            path.with_suffix(""), case["weights"], kinds=kinds, ordinal=case["levels"]
        )

"""Kinds, overrides, and what is said about doubtful columns."""

import numpy as np
import pandas as pd
import pytest
from mixdist import MixedMetric, TableWarning, make_mixed_blobs
from numpy.testing import assert_allclose
from oracle import B, equal, first_row


def kind(values, **options):
    return equal({"v": values}, **options).column_report().loc["v", "kind"]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([1.0, 2.0, 1.0], "numeric"),
        (list(range(11)), "numeric"),
        (list(range(10)), "nominal"),
        ([100, 200, 100, 200], "nominal"),
        ([100, 200, 100], "numeric"),
        ([1, 2, None, 3], "nominal"),
        ([1, 1.0, 2], "numeric"),
        ([1.5, " ", 2], "numeric"),
        ([True, False], "nominal"),
        (pd.Categorical(np.arange(12.5)), "nominal"),
        (pd.cut([1, 5, 9], 3), "ordinal"),
        ([f"{code:03}" for code in range(20)], "nominal"),
        (["1", "2", "3"], "nominal"),
        ([2**70, 2**70 + 1], "nominal"),
    ],
)
@pytest.mark.filterwarnings("ignore:Read the integers")
def test_inferred_kinds(values, expected):
    assert kind(values) == expected


def test_spread_out_integers_are_numeric():
    assert_allclose(first_row({"age": [20, 21, 60], "pay": [1000, 1010, 9000]}), [0, 0.013125, 1])


def test_large_integers_stay_apart():
    assert_allclose(
        first_row({"id": pd.array([2**53, 2**53 + 1, None], dtype="Int64")}), [0, 1, np.nan]
    )
    for start, dtype in ((2**62, np.int64), (2**64 - 5, np.uint64), (-(2**63), np.int64)):
        assert_allclose(
            first_row(
                {"n": np.array([start, start + 1, start + 4], dtype)}, kinds={"n": "numeric"}
            ),
            [0, 0.25, 1],
        )


def test_extreme_scales_are_finite_and_right():
    assert_allclose(first_row({"x": [-1e308, 0.0, 1e308]}), [0, 0.5, 1])
    assert_allclose(first_row({"x": [0.0, 5e-324, 2e-323]}), [0, 0.25, 1])
    assert_allclose(
        first_row({"t": np.datetime64("2024-05-01", "ns") + np.array([0, 1, 2], "m8[ns]")}),
        [0, 0.5, 1],
    )
    with pytest.raises(ValueError, match=r"column 'x', row 0: 1e\+300"):
        equal(B).pairwise({"x": 1e300, "c": "a"})


def test_numbers_read_as_text_are_numeric():
    ages = [str(age) for age in range(20, 41)]
    assert_allclose(first_row({"age": [*ages, " "]})[[10, 20, 21]], [0.5, 1, np.nan])
    assert kind(ages, categorical="v") == "nominal"


def test_codes_that_a_gap_made_floats_stay_numeric_with_a_warning():
    codes = [1, 2, 3, 4, 1, 2, np.nan]
    with pytest.warns(TableWarning, match=r"'v'.*without the gaps.*nominal"):
        assert kind(np.array(codes)) == "numeric"
    assert kind(np.array(codes), kinds={"v": "numeric"}) == "numeric"


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ({"pay": ["some", "lots"]}, {"kinds": {"pay": "numeric"}}, "column 'pay', row 1: 'lots'"),
        (pd.DataFrame({"pay": [1.5, np.inf]}, index=["a", "b"]), {}, "column 'pay', row 'b': inf"),
        ({"tags": ["a", ["b"]]}, {}, r"column 'tags', row 1: \['b'\]"),
        ({"z": [1j, 2j]}, {}, "column 'z'.*complex"),
        (B, {"categorical": "zip"}, "categorical names the column 'zip'"),
        (B, {"categorical": [True]}, "mask of 1 values"),
        (B, {"categorical": ["x"], "kinds": {"x": "numeric"}}, "'x' is declared both"),
        (B, {"kinds": {"x": "text"}}, "kinds.*'text'"),
        (B, {"kinds": {"x": "asymmetric"}}, "column 'x', row 1: 5.0 is neither presence"),
        (B, {"ranges": {"x": (3, 3)}}, "column 'x': ranges"),
        (B, {"ordinal": {"c": ["a"]}}, "column 'c', row 2: 'b' is not among"),
        (B, {"ordinal": {"c": ["a", "b", "a"]}}, "distinct levels"),
        (B[:0], {}, "0 sample"),
        (B[:1], {}, "no column is left"),
        (B[["x", "x"]], {}, "repeats"),
    ],
)
def test_bad_tables_and_overrides_are_named(table, options, message):
    with pytest.raises(ValueError, match=message):
        equal(table, **options)


def test_ordinal_text_needs_a_stated_order():
    table = {"s": ["cold", "medium", "hot"]}
    with pytest.raises(ValueError, match=r"ordinal=\{'s': \[\.\.\.\]\}"):
        equal(table, ordinal=["s"])
    metric = equal(table, ordinal={"s": ["cold", "medium", "hot", "extreme"]})
    assert_allclose(metric.pairwise()[0], [0, 0.5, 1])
    assert_allclose(metric.pairwise({"s": "extreme"}, table), [[1.5, 1, 0.5]])
    with pytest.raises(ValueError, match="'huge' is not among"):
        metric.pairwise({"s": "huge"})


def test_an_ordinal_that_was_empty_knows_no_level():
    metric = equal(B.assign(s=None), ordinal=["s"], drop_constant=False)
    with pytest.raises(ValueError, match="1 is not among"):
        metric.pairwise(B.assign(s=1))


def test_an_unseen_ordinal_number_is_interpolated():
    table = {"s": [1, 2, 4, 5]}
    for order in (["s"], {"s": [5, 4, 2, 1]}):
        assert_allclose(
            equal(table, ordinal=order).pairwise({"s": 3}, table),
            [[1.5 / 3, 0.5 / 3, 0.5 / 3, 1.5 / 3]],
        )
    assert equal(table, ordinal=["s"]).pairwise({"s": 9}, table)[0, 0] == pytest.approx(2)


@pytest.mark.parametrize(
    "selection",
    [
        [False, False, True],
        np.array([False, False, True]),
        [2],
        [-1],
        ["c"],
        "c",
        pd.Series({"c": True, "a": False}),
    ],
)
def test_overrides_take_masks_positions_and_labels(selection):
    table = pd.DataFrame(np.arange(12.0).reshape(4, 3), columns=list("abc"))
    assert equal(table, categorical=selection).column_report()["kind"].to_dict() == {
        "a": "numeric",
        "b": "numeric",
        "c": "nominal",
    }


def test_an_ignored_column_is_not_read_or_needed():
    metric = equal(B.assign(tags=[[1], [2], []]), kinds={"tags": "ignore"})
    assert_allclose(metric.pairwise(B)[0], [0, 0.25, 1])


def test_constant_and_empty_columns():
    table = B.assign(same=7.0, empty=None)
    with pytest.warns(TableWarning, match="'same', 'empty'"):
        assert_allclose(first_row(table), [0, 0.25, 1])
    assert_allclose(first_row(table, drop_constant=False), [0, 0.5 / 3, 2 / 3])
    assert MixedMetric(drop_constant=False).fit(table).weights_[["same", "empty"]].tolist() == [
        0,
        0,
    ]


def test_supplied_and_robust_ranges():
    assert_allclose(first_row(B[["x"]], ranges={"x": (0, 100)}), [0, 0.05, 0.1])
    values = np.append(np.arange(100.0), 1e6)
    low, high = np.quantile(values, [0.05, 0.95])
    metric = equal({"x": values}, numeric_range="robust", clip_quantile=0.05)
    assert_allclose(metric.pairwise()[0], (values.clip(low, high) - low) / (high - low))
    assert metric.pairwise({"x": -1e9}, {"x": 1e9})[0, 0] == pytest.approx(1)
    rare = equal({"x": [0.0] * 200 + [4.0]}, numeric_range="robust")
    assert rare.pairwise({"x": 1.0}, {"x": 0.0})[0, 0] == 0.25


@pytest.mark.parametrize(("known", "other"), [("Oslo", "oslo "), (0.1, float(np.float32(0.1)))])
def test_a_query_that_only_looks_like_a_category_is_reported(known, other):
    metric = equal({"c": pd.Categorical([known, "z"])})
    with pytest.warns(TableWarning, match="'c' has both") as caught:
        assert metric.pairwise({"c": other}, {"c": known}) == 1
    assert repr(known) in str(caught[0].message) and repr(other) in str(caught[0].message)
    assert caught[0].filename == __file__


def test_identifiers_are_reported():
    with pytest.warns(TableWarning, match=r"'v'.*identifier"):
        kind([f"user {number}" for number in range(50)])


def test_text_with_odd_characters_is_compared_whole():
    assert first_row(
        {"c": np.array(["a\0b", "a\0c", "\ud800", "a\0b"], dtype=object)}
    ).tolist() == [0, 1, 1, 0]


@pytest.mark.parametrize(
    ("shift", "separation"), [(1e15, 2.5), (-4e15, 2.5), (1e15, 99), (0, 1e15)]
)
def test_features_of_numbers_near_1e15_have_distinct_short_names(shift, separation):
    table = make_mixed_blobs(2000, separation=separation, random_state=0)[0].iloc[:, :3] + shift
    names = MixedMetric().fit(table).get_feature_names_out()
    assert len(set(names)) == len(names) and max(map(len, names)) <= 27

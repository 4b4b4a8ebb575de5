import gower
import numpy as np
import pandas as pd
import pytest
from mixdist import gower_matrix, gower_topn
from numpy.testing import assert_allclose, assert_array_equal
from oracle import B


def test_two_tables_of_one_size_are_not_mirrored():
    a, b = {"x": [4.0, 6], "c": ["a", "b"]}, {"c": ["b", "z"], "x": [100, 4]}
    assert_allclose(gower_matrix(a, b), [[1, 0.5], [0.489583, 0.510417]], atol=1e-6)
    assert_array_equal(gower_matrix(b, a), gower_matrix(a, b).T)


def test_one_row_and_identical_rows():
    assert_allclose(gower_matrix([[0, "a"]], B), [[0, 0.25, 1]])
    assert_array_equal(gower_matrix(B.iloc[[1, 1, 1]]), np.zeros((3, 3)))


def test_integers_are_numeric_also_below_zero():
    assert_allclose(gower_matrix({"t": [-10, -5, 0], "u": [1, 1, 2]})[0], [0, 0.25, 1])


def test_pooling_keeps_an_order_and_mixed_units():
    size = pd.Categorical(["s", "l"], ["s", "m", "l"], ordered=True)
    days = np.array(["2020-01-01", "2020-01-05"], dtype="M8[s]")
    found = gower_matrix(
        {"size": size, "day": days},
        {"size": ["m"], "day": np.array(["2020-01-02"], dtype="M8[ns]")},
    )
    assert_allclose(found, [[0.375], [0.625]])


def test_topn_keeps_almost_empty_rows_and_skips_incomparable_ones():
    table = pd.DataFrame(
        {"a": [0.0, 0, None, 9], "b": [0.0, None, None, 9], "c": [0.0, None, None, 9]}
    )
    found = gower_topn(table[:1], table, n=9)
    assert found["index"].tolist() == [0, 1, 3] and found["values"].tolist() == [0, 0, 1]


@pytest.mark.parametrize(
    "options", [{}, {"weight": np.arange(1.0, 9)}, {"cat_features": [False] * 3 + [True] * 5}]
)
def test_agreement_with_the_gower_package(blobs, options):
    table = (
        blobs[:60]
        .astype(dict.fromkeys(blobs.columns[3:], object))
        .assign(code=np.arange(60) % 4 + 1)
    )
    table.iloc[:, :3] += 10
    for tables in ((table,), (table[:7], table[7:]), (table.to_numpy(),)):
        assert_allclose(
            gower_matrix(*tables, **options), gower.gower_matrix(*tables, **options), atol=1e-6
        )
    ours, theirs = (
        gower_topn(table[:1], table, **options),
        gower.gower_topn(table[:1], table, **options),
    )
    assert_array_equal(ours["index"], theirs["index"])
    assert_allclose(ours["values"], theirs["values"], atol=1e-6)


def test_identifiers_integers_and_levels_are_taken_literally():
    table = pd.DataFrame(
        {"id": range(101), "n": [1, 2, 3] * 33 + [1, 1], "c": ["a", "A", "?"] * 33 + ["a", "a"]}
    )
    assert_allclose(gower_matrix(table)[0, :3], [0, (0.01 + 0.5 + 1) / 3, (0.02 + 1 + 1) / 3])

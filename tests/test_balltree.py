import pickle

import numpy as np
import oracle
import pandas as pd
import pytest
from mixdist import BallTree
from numpy.testing import assert_allclose, assert_array_equal

POINTS = [[0, 0], [3, 4], [0, 0], [6, 8]]


def test_queries_match_brute_force():
    points, queries = np.random.default_rng(0).normal(size=(2, 500, 3))
    matrix = np.sqrt(oracle.squared_distances(queries, points))
    tree, (distances, indices) = (
        pickle.loads(pickle.dumps(BallTree(points))),
        oracle.nearest(matrix, 4),
    )
    assert_array_equal(tree.query(queries, 4)[1], indices)
    assert_allclose(tree.query(queries, 4)[0], distances)
    assert [len(found) for found in tree.query_radius(queries, 0.5)[1]] == (matrix <= 0.5).sum(
        axis=1
    ).tolist()


def test_find_returns_any_payload():
    tree = BallTree(POINTS, [0, "", "twin", None])
    assert (tree.find([0, 0]), tree.find((3, 4)), tree.find([1, 1]), tree.find([1e-200, 0])) == (
        0,
        "",
        None,
        None,
    )
    assert BallTree(POINTS).find(np.array([6, 8])) == 3


def test_nearest_leaves_out_equal_points_and_query_keeps_them():
    tree = BallTree(POINTS, "abcd")
    assert [(d, point.tolist(), payload) for d, point, payload in tree.nearest([0, 0], 9)] == [
        (5, [3, 4], "b"),
        (10, [6, 8], "d"),
    ]
    assert tree.query([0, 0], 5)[1].tolist() == [[0, 2, 1, 3, -1]]
    assert tree.query_radius([0, 0], 5)[1][0].tolist() == [0, 2, 1]


def test_frames_are_matched_by_label_and_points_are_copied():
    points = np.array(POINTS, dtype=float)
    tree, named = BallTree(points), BallTree(pd.DataFrame(points, columns=["x", "y"]))
    points[:] = 9
    assert tree.find([3, 4]) == named.find({"y": 4, "x": 3}) == 1


def test_render_draws_nested_balls():
    assert BallTree([[0, 0], [6, 8]]).render() == "2 points, centre (3, 4), radius 5"
    tree = BallTree(np.random.default_rng(0).normal(size=(5000, 2)))
    root, *children = tree.render(1).splitlines()
    assert sum(int(line.split()[0]) for line in children) == 5000
    assert tree.render(0) == root and "\n    " in tree.render(2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: BallTree([]), "at least one point"),
        (lambda: BallTree([[0, 1], [2]]), "row 1 has 1"),
        (lambda: BallTree([[0, np.nan]]), "NaN in dimension 1"),
        (lambda: BallTree([[0, "a"]]), "'a' is not a number"),
        (lambda: BallTree(POINTS, [1]), "1 payloads for 4"),
        (lambda: BallTree(POINTS).find([1, 2, 3]), "3 features"),
        (lambda: BallTree(POINTS).query([1, 2], 0), "k=0"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()

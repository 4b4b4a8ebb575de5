"""Frames as read_csv and read_excel return them: the clean result, or the column and the cause."""

import io

import numpy as np
import pandas as pd
import pytest
from mixdist import MixedMetric, TableWarning
from numpy.testing import assert_allclose

RANDOM = np.random.default_rng(0)
CLEAN = pd.DataFrame(
    {
        "age": RANDOM.integers(18, 90, 40),
        "spend": RANDOM.uniform(0, 3000, 40).round(2),
        "plan": RANDOM.choice(["basic", "plus"], 40),
        "joined": pd.Timestamp("2020-01-01")
        + pd.to_timedelta(RANDOM.integers(0, 900, 40), unit="D"),
    }
)


def through_csv(frame, parse_dates=("joined",), **options):
    text = frame.to_csv(**{"index": False, **options})
    return pd.read_csv(
        io.StringIO(text), sep=options.get("sep", ","), parse_dates=list(parse_dates)
    )


def through_excel(frame):
    pytest.importorskip("openpyxl")
    file = io.BytesIO()
    frame.to_excel(file, index=False)
    return pd.read_excel(file)


def distances(frame):
    return MixedMetric().fit(frame).pairwise()


@pytest.mark.parametrize("through", [through_csv, through_excel])
def test_blank_rows_change_nothing_else(through):
    found = distances(through(CLEAN.reindex([*range(10), -1, *range(10, 40)])))
    assert_allclose(np.delete(np.delete(found, 10, 0), 10, 1), distances(CLEAN))
    assert np.isnan(np.delete(found[10], 10)).all()


@pytest.mark.parametrize("through", [through_csv, through_excel])
def test_a_space_in_a_cell_is_a_gap(through):
    spaced = CLEAN.astype({"age": object, "spend": object})
    spaced.loc[3, ["age", "spend", "plan"]] = " "
    assert_allclose(
        distances(through(spaced)), distances(spaced.replace(" ", np.nan).infer_objects())
    )


def test_a_saved_index_is_left_out():
    with pytest.warns(TableWarning, match="'Unnamed: 0'.*row index"):
        assert_allclose(distances(through_csv(CLEAN, index=True)), distances(CLEAN))


def test_a_header_with_stray_spaces_is_shown():
    with pytest.raises(ValueError, match=r"lacks the column 'age'.*' age'"):
        MixedMetric().fit(CLEAN).pairwise(CLEAN.rename(columns={"age": " age"}))

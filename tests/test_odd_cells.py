"""A few cells that are not written like the rest neither refuse a column nor change it."""

import dask.dataframe as dd
import mixdist
import numpy as np
import pandas as pd
import pytest
from mixdist import MixedImputer, MixedMetric, TableWarning
from numpy.testing import assert_allclose
from oracle import equal

AREAS = [str(800 + 25 * step) for step in range(30)]
BORN = [f"{month:02}/{month + 12}/{1950 + 3 * month}" for month in range(1, 13)] * 2
EUROS = ["50 EUR", "750 EUR", "1.200 EUR", "2.500 EUR"] * 10


@pytest.mark.parametrize(
    ("usual", "odd", "meant"),
    [
        (AREAS, "1000 - 1200", "1100"),
        (AREAS, "12 acres", None),
        (AREAS, "136A", None),
        (AREAS, "900+", "900"),
        (AREAS, "<850", "850"),
        (AREAS, "900 or more", "900"),
        (AREAS, "901.99.", "901.99"),
        ([f"{area}.5" for area in AREAS], "901,5", "901.5"),
        ([f"{step}.9 kmpl" for step in range(30)], "26.6 km/kg", None),
        (["0", "2", "3", "5"] * 10, "many", None),
        (EUROS, "1.5 EUR", "1,5 EUR"),
        (BORN, "06/14/57", "06/14/1957"),
        (BORN, "14 June 1957", "06/14/1957"),
        (BORN, "pending", None),
    ],
    ids=lambda value: value[-1] if isinstance(value, list) else value,
)
def test_an_odd_cell_is_what_it_means_or_a_gap(table, usual, odd, meant):
    raw, clean = table(v=[*usual, odd]), table(v=[*usual, meant])
    expected = equal(clean).pairwise()
    with pytest.warns(TableWarning, match="'v', 1 odd cell") as caught:
        assert_allclose(equal(raw).pairwise(), expected)
    assert len(caught) == 1 and odd in str(caught[0].message)


def test_a_query_is_read_alike(table):
    for known in (AREAS, [*map(float, AREAS)]):
        metric = equal(table(v=known))
        with pytest.warns(TableWarning, match="'T' is not a number.*1 such"):
            found = metric.pairwise(table(v=["800", "900+", "T"]), table(v=["900"]))
        assert_allclose(found.ravel(), [100 / 725, 0, np.nan])
        with pytest.raises(ValueError, match=r"'v', row 0: '1000 m' is not a number"):
            metric.pairwise(table(v=[f"{area} m" for area in AREAS[8:]]))


def test_a_common_word_among_many_numbers_is_a_gap_here_and_on_dask():
    rain = pd.DataFrame({"v": AREAS + ["T"] * 20, "x": np.linspace(0, 1, 50)})
    with pytest.warns(TableWarning, match="20 odd cell.*'T'"):
        metric = MixedMetric().fit(rain)
    with pytest.warns(TableWarning, match="'T'"):
        spread = mixdist.distributed.fit(MixedMetric(), dd.from_pandas(rain, npartitions=2))
    assert metric.columns_["kind"].tolist() == ["numeric"] * 2
    assert_allclose(spread.pairwise(rain[:30]), metric.pairwise(rain[:30]))


def test_a_whole_odd_row_is_refused(table):
    with pytest.raises(ValueError, match=r"first row has text in 'a', 'b'.*skiprows"):
        equal(table(a=["m²", *AREAS], b=["EUR", *AREAS]))
    with pytest.raises(ValueError, match="'a', row 30: 'a' repeats the header"):
        equal(table(a=[*AREAS, "a", *AREAS]))


def test_the_imputer_leaves_an_odd_cell(table):
    gappy = table(v=[*AREAS, "T", "900+", None], x=[*map(float, AREAS), 800.5, 800.5, 1525.5])
    with pytest.warns(TableWarning, match="2 odd cell"):
        filled = MixedImputer(1).fit_transform(gappy)
    assert np.asarray(filled["v"])[-3:].tolist() == ["T", "900+", "1525"]

"""Frames as read_csv and read_excel return them: the clean result, or the column and the cause."""

import importlib
import io
import unicodedata

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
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


DATE_FORMATS = [
    "%Y-%m-%d",
    "%d.%m.%Y",
    "%m/%d/%Y",
    "%d/%m/%y",
    "%d %b %Y",
    "%A, %B %d, %Y",
    "%Y/%m/%d",
]
CLOCKS = ["", " %H:%M", " %H:%M:%S", " %I:%M %p"]
AMOUNTS = ["{}", "${}", "{} €", "{}%", "{} kg", " {} ", "EUR {}"]
# The marks that group digits and that start the decimals.
CONVENTIONS = ["_.", ",.", ".,", " ,", "\u202f,", "'.", "_,"]
SPELLINGS = [str, str.upper, str.lower, " {} ".format, lambda t: unicodedata.normalize("NFD", t)]


@settings(max_examples=60)
@given(
    st.integers(0, 2**32),
    st.tuples(*map(st.sampled_from, (DATE_FORMATS, CLOCKS, AMOUNTS, CONVENTIONS))),
    st.sampled_from(["", "?", "N/A", "null", "#DIV/0!"]),
    st.sampled_from(["pandas", "polars", "pyarrow.csv"]),
    st.booleans(),
)
@pytest.mark.filterwarnings("ignore:Left out")
def test_any_spelling_of_a_table_has_its_distances(seed, formats, gap, library, with_ids):
    random, n_rows = np.random.default_rng(seed), 60
    date, clock, amount, (group, point) = formats
    minutes = random.integers(0, 10**7, n_rows)
    clean = pd.DataFrame(
        {
            "joined": pd.Timestamp("1995-01-01")
            + pd.to_timedelta(minutes if clock else minutes // 1440 * 1440, unit="min"),
            "spend": (random.normal(size=n_rows) * 10.0 ** random.integers(1, 7)).round(2),
            "city": random.choice(["Zürich", "São Paulo", "Oslo"], n_rows),
            "age": random.integers(18, 90, n_rows),
        }
    )
    marks = str.maketrans({",": group.strip("_"), ".": point})
    written = clean.assign(
        joined=clean["joined"].dt.strftime(date + clock),
        spend=[amount.format(f"{value:,.2f}".translate(marks)) for value in clean["spend"]],
        city=[random.choice(SPELLINGS)(city) for city in clean["city"]],
    ).astype(object)
    gaps = random.random(clean.shape) < 0.05
    written = written.mask(gaps, gap)
    if with_ids:
        written["mail"] = [f"u{row}@example.org" for row in range(n_rows)]
    file = io.BytesIO(written.to_csv(index=with_ids).encode())
    found = distances(importlib.import_module(library).read_csv(file))
    assert_allclose(found, distances(clean.mask(gaps)), rtol=1e-12)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda text: text.replace(",", ";"), "another separator"),
        (lambda text: "Customers,,,\n,,,\n" + text, "first row has text.*a title"),
        (lambda text: "Customers\n" + text, "title seems to stand above the header"),
        (lambda text: "Customers,,,\n" + text, "first row has text.*a title"),
        (
            lambda text: text.replace("\n", "\nyears,EUR,,\n", 1),
            "first row has text in 'age'.*units",
        ),
        (lambda text: text + f",{CLEAN['spend'].sum():.2f},Total,\n", "row 40: 'Total'.*totals"),
    ],
)
def test_a_layout_that_is_not_data_is_refused(edit, message):
    text = edit(CLEAN.to_csv(index=False, lineterminator="\n"))
    with pytest.raises(ValueError, match=message):
        distances(pd.read_csv(io.StringIO(text)))


def test_an_unlabelled_total_is_named():
    total = pd.DataFrame({"spend": [CLEAN["spend"].sum()]})
    with pytest.warns(TableWarning, match="'spend', the last row holds the sum"):
        distances(pd.concat([CLEAN, total]))


def test_a_header_with_stray_spaces_is_shown():
    with pytest.raises(ValueError, match=r"lacks the column 'age'.*' age'"):
        MixedMetric().fit(CLEAN).pairwise(CLEAN.rename(columns={"age": " age"}))

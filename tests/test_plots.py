import mixdist
import numpy as np
import pytest
from mixdist import KPrototypes, MixedMetric, make_mixed_blobs, plot

pyplot = pytest.importorskip("matplotlib.pyplot")
pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def texts(ax):
    ax.figure.canvas.draw()
    return [label.get_text() for label in ax.get_yticklabels()]


def test_bars_show_the_report_and_the_explanation(blobs):
    metric, given = MixedMetric("equal").fit(blobs), pyplot.subplots()[1]
    assert plot.column_shares(metric, ax=given) is given
    for ax, values in (
        (given, metric.column_report()["share"]),
        (plot.explanation(metric, blobs, 0, 1), metric.explain(blobs, 0, 1)),
    ):
        assert texts(ax) == values.index.tolist()
        assert [bar.get_width() for bar in ax.patches] == values.tolist()


def test_many_long_names_and_dollars_stay_text():
    table, labels = make_mixed_blobs(200, n_numeric=76, random_state=0)
    table.columns = [
        rf"$\frac{{{number}$ " + "spend in the last quarter " * 3 for number in range(80)
    ]
    names, metric = np.array(["$a^$", "_b", "c" * 90])[labels], MixedMetric().fit(table)
    shares = plot.column_shares(metric)
    assert texts(shares)[-1] == "mean of the 65 others"
    assert shares.patches[-1].get_width() == pytest.approx(1 / 80)
    assert len(texts(plot.explanation(metric, table, 0, 1))) == 16
    assert texts(plot.silhouette(table, names))[0] == r"\$a^\$"
    assert len(texts(plot.clusters(table, names, kind="profile"))) == 8
    scatter = plot.clusters(table, names)
    assert not texts(scatter) and len(scatter.get_legend().get_texts()) == 3


def test_the_map_needs_no_fitted_rows_and_shows_every_row(gappy):
    model = KPrototypes(3, random_state=0).fit(gappy)
    assert plot.clusters(gappy, model.labels_, model.metric_).collections[
        0
    ].get_offsets().shape == (len(gappy), 2)


def test_the_choice_of_k(blobs):
    choice = mixdist.choose_k(KPrototypes(random_state=0), blobs, [2, 3])
    assert choice.plot().lines[-1].get_ydata().tolist() == choice.table["silhouette"].tolist()

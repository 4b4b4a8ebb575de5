import mixdist
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from mixdist import KPrototypes, MixedMetric, make_mixed_blobs, plot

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
    assert texts(plot.silhouette(table, names))[0].startswith(r"\$a^\$ (")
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
    assert choice.plot().get_title("left").endswith(f"stable number of clusters is {choice.best_k}")
    unstable = mixdist.choose_k(KPrototypes(random_state=0), blobs, [11, 12])
    assert unstable.plot().get_title("left").startswith("No split is stable")


def cells(ax):
    """The profile's texts and shades, by line and heading."""
    lines, shades = texts(ax), np.asarray(ax.images[0].get_array())
    heads = [" ".join(label.get_text().split()[:-2]) for label in ax.get_xticklabels()]
    shown = np.reshape([text.get_text() for text in ax.texts], shades.shape)
    return pd.DataFrame(shown, lines, heads), pd.DataFrame(shades, lines, heads)


def overlap(labels):
    boxes = [label.get_window_extent() for label in labels]
    return any(a.overlaps(b) for number, a in enumerate(boxes) for b in boxes[:number])


def test_the_profile_shows_signed_differences_beside_the_overall_figures():
    table = pd.DataFrame(
        {
            "repeat": ["yes"] * 86 + ["no"] * 14 + ["yes"] * 21 + ["no"] * 279 + ["yes"] * 9,
            "nights": [1.5] * 100 + [5.5] * 309,
            "day": pd.to_datetime(
                ["2024-01-01"] * 100 + ["2024-01-09", "2024-01-01"] * 150 + [None] * 9
            ),
            "churn": [0] * 100 + [1, 0, 0] * 103,
        }
    )
    regulars = "Repeat guests who come on business and book direct"
    labels = [regulars] * 100 + ["Tourists"] * 300 + [-1] * 9
    ax = plot.clusters(table, labels, kind="profile", outcomes=["churn"])
    shown, shades = cells(ax)
    assert shown.columns.tolist() == [regulars, "Tourists", "overall"]
    assert shown.T.to_dict("list") == {
        "nights": ["1.5", "5.5", "4.5"],
        "repeat = yes": ["86%", "7%", "27%"],
        "day": ["2024-01-01", "2024-01-05", "2024-01-04"],
        "churn = 1": ["0%", "33%", "25%"],
    }
    assert shades.loc["nights"].tolist() == [-1, 1, 0]
    assert (
        shades.loc["repeat = yes", regulars] > 0.8 > -0.8 > shades.loc["repeat = yes", "Tourists"]
    )
    assert "9 with no cluster" in ax.get_xlabel() and not overlap(ax.get_xticklabels())


def test_copies_of_one_trait_do_not_crowd_out_another():
    table = pd.DataFrame({f"service {n}": ["off"] * 20 + ["on"] * 40 for n in range(6)})
    table["plan"] = list("ab" * 10 + "a" * 14 + "b" * 20 + "a" * 6)
    lines = texts(plot.clusters(table, np.arange(60) // 20, kind="profile", top=2))
    assert lines == ["service 0 = on", "plan = b"]


def test_the_map_names_its_axes():
    random = np.random.default_rng(0)
    size, side = random.normal(size=300), random.choice(["l", "r"], 300)
    table = pd.DataFrame({"a": side, "b": side, "c": side, "x": size, "y": 2 * size})
    metric = MixedMetric(n_bins=8).fit(table)
    ax, (first, second) = plot.clusters(table, side, metric), metric.explained_variance_ratio(2)
    for label, ratio, columns in (ax.get_xlabel(), first, "abc"), (ax.get_ylabel(), second, "xy"):
        share, leading = label.splitlines()
        assert f" {ratio:.0%} " in share and sorted(leading.split(", ")) == list(columns)


def test_the_map_of_one_column_has_an_empty_second_axis():
    ax = plot.clusters({"a": list("xxyy")}, [0, 0, 1, 1])
    assert ax.get_xlabel().endswith("100% of the variance\na")
    assert ax.get_ylabel().endswith(" 0% of the variance\n")


@pytest.mark.parametrize("n_clusters", [9, 20, 45])
def test_many_clusters_of_unlike_sizes_and_noise_stay_legible(blobs, n_clusters):
    from matplotlib.colors import to_rgb

    labels = np.append(np.arange(n_clusters).repeat(4), [-1] * 30 + [n_clusters - 1] * 400)[:400]
    named = min(n_clusters, 20)
    ax = plot.clusters(blobs, labels)
    legend = [text.get_text().strip() for text in ax.get_legend().get_texts()]
    assert legend[-1] == "no cluster (30)" and legend[named - 1].startswith(f"{n_clusters - 1} (")
    assert ("25 smaller (100)" in legend) == (n_clusters == 45) and len(ax.texts) == named
    ax.figure.canvas.draw()
    assert not overlap(mark.get_bbox_patch() for mark in ax.texts)
    colours = np.array([to_rgb(line.get_color()) for line in ax.get_legend().get_lines()[:named]])
    assert np.linalg.norm(colours[:, None] - colours, axis=2)[np.triu_indices(named, 1)].min() > 0.2

    ax = plot.silhouette(blobs, labels)
    assert len(texts(ax)) == named and not overlap(ax.get_yticklabels())
    ax = plot.clusters(blobs, labels, kind="profile")
    assert cells(ax)[0].shape[1] == named + 1 and not overlap(ax.get_xticklabels())


def test_the_explanation_shows_both_cells():
    table = pd.DataFrame({"plan": ["$a$", "b", "b"], "age": [20.5, 20.5, 60], "x": [None, 1.5, 2]})
    ax = plot.explanation(MixedMetric().fit(table), table, 0, -2)
    notes = {text.get_text().split("   ")[1] for text in ax.texts}
    assert notes == {r"\$a\$ vs b", "both 20.5", "missing vs 1.5"}

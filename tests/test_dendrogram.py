import numpy as np
import pytest
from matplotlib import pyplot
from mixdist import AgglomerativeClustering, NotFittedError, linkage, plot

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def branch_names(ax):
    ax.figure.canvas.draw()
    return [label.get_text() for label in ax.get_xticklabels()]


def test_the_top_merges_stand_at_their_heights(blobs):
    model, given = AgglomerativeClustering(3).fit(blobs), pyplot.subplots()[1]
    assert plot.dendrogram(model, top=12, ax=given) is given
    sizes = [int(name.strip("()")) for name in branch_names(given)]
    assert sorted(sizes) == sorted(np.bincount(model.cut(12)))
    heights = {line[-1][1] for line in given.collections[0].get_segments()}
    assert sorted(heights) == model.distances_[-11:].tolist()
    assert model.distances_[-3] < given.lines[0].get_ydata()[0] < model.distances_[-2]
    legend = sorted(text.get_text() for text in given.get_legend().get_texts())
    assert legend == [f"{n} ({size})" for n, size in enumerate(np.bincount(model.labels_))]


def test_a_small_tree_names_its_rows_in_plain_text(blobs):
    names = ["$a^$", "b", "c", "d", "e"]
    ax = plot.dendrogram(linkage(blobs.head(5), "average"), labels=names)
    assert sorted(branch_names(ax)) == [r"\$a^\$", *names[1:]]


def test_bad_input_is_refused(blobs):
    merges = linkage(blobs)
    with pytest.raises(NotFittedError):
        plot.dendrogram(AgglomerativeClustering())
    for tree, options, message in [
        (blobs, {}, "4 columns"),
        (merges[1:], {}, "no cluster"),
        (merges, {"top": 1}, "top"),
        (merges, {"labels": ["a"]}, "400 rows"),
    ]:
        with pytest.raises(ValueError, match=message):
            plot.dendrogram(tree, **options)

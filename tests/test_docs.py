"""Runs every Python block of the manual, and every example."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import mixdist
import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SMALL_RUNS = {"scaling.py": ["10000"], "maps.py": ["tsne", "300"]}
pytestmark = pytest.mark.filterwarnings("ignore::mixdist.TableWarning")


def blocks(page):
    """Each block of code, and the output that is shown right after it."""
    return re.findall(
        r"^```python\n(.*?)^```(?:\n\n```text\n(.*?)^```)?",
        page.read_text(encoding="utf-8"),
        flags=re.DOTALL | re.MULTILINE,
    )


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), flags=re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name
)
def test_the_blocks_of_a_page_run_in_order_and_print_what_it_shows(page, capsys):
    names = {}
    for block, shown in blocks(page):
        exec(compile(block, page.name, "exec"), names)
        printed = capsys.readouterr().out
        assert not shown or printed.split() == shown.split()


def test_links_lead_somewhere_and_the_api_page_is_complete():
    for page in PAGES:
        for link in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text(encoding="utf-8")):
            name, _, anchor = link.partition("#")
            target = page.parent / (name or page.name)
            assert target.exists(), f"{page.name} links to {link}"
            assert not anchor or anchor in anchors(target), f"{page.name} links to {link}"
    api = (ROOT / "docs/api.md").read_text(encoding="utf-8")
    assert [name for name in mixdist.__all__ if name not in api] == []


# What must hold of each example's variables once it has run.
RESULTS = {
    "churn": "accuracy > 0.92 and voters['share'][voters['target'] == 'yes'].sum() > 0.9",
    "closest_record": "closest['rows copied'].max() == 0 < closest['held-out real rows'].min()",
    "density": "model.predict(newcomers)[0] >= 0 > model.predict(newcomers)[1]",
    "faiss_search": "(index.search(metric.transform(queries), 1)[1] == rows[:, :1]).all()",
    "look_alikes": "pays_more[offers.index].all() and precision > 2 * has_left.mean()"
    " and len(mixdist.load('customers.mixdist')) == len(customers) - 1",
    "maps": "points.shape == (300, 2) and np.isfinite(points).all()",
    "matched_comparison": "unmatched < 3 < fit.params['qsmk'] < 4 and 0.4 < fit.bse['qsmk'] < 0.7"
    " and report['after'].abs().max() < 0.1",
    "medoids": "(model.labels_[model.medoid_indices_] == np.arange(model.n_clusters)).all()",
    "near_duplicates": "groups.duplicated()[retyped.index].all()",
    "outliers": "reasons.loc[reasons['distance'].idxmax(), 'reason'] in ('y', 'z')",
    "quickstart": "np.isclose(parts.sum(), distances[0, 2]) and 'churn' not in parts",
    "scaling": "metric.kneighbors(table[:1])[1][0, 0] == 0 and len(table) == 10_000",
    "segmentation": "names[summary['churn'].idxmax()] == 'Fibre, month to month'",
    "survey": "pd.crosstab(group, segments).max(axis=1).sum() > 0.9 * len(group)",
    "weighting_matters": "results.groupby('weights')['ARI'].mean().idxmax() == 'balanced'",
}


@pytest.mark.parametrize(
    "script",
    sorted(path for path in ROOT.glob("examples/*.py") if path.stem != "dask_parquet"),
    ids=lambda script: script.name,
)
def test_an_example_gives_its_result(script, monkeypatch):
    monkeypatch.setattr(sys, "argv", [script.name, *SMALL_RUNS.get(script.name, [])])
    variables = runpy.run_path(str(script), run_name="__main__")
    assert eval(RESULTS[script.stem], {"np": np, "pd": pd, **variables})


def test_the_dask_example_finds_the_neighbours_of_one_process():
    subprocess.run([sys.executable, ROOT / "examples/dask_parquet.py", "out"], check=True)
    table = pd.read_parquet("out/reference")
    expected, _ = mixdist.MixedMetric().fit(table).kneighbors(table, n_neighbors=3)
    found = pd.read_parquet("out/neighbors")["distance"]
    assert found.sum() == pytest.approx(expected.sum(), rel=0.01)

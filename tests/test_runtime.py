"""Threads, processes, signals and memory."""

import io
import multiprocessing
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import joblib
import pytest
from mixdist import MixedMetric, _core, make_mixed_blobs
from mixdist._utils import jobs
from oracle import assert_same

TABLE = make_mixed_blobs(4_000, missing_rate=0.02, random_state=0)[0].dropna(thresh=4)
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs fork and /proc")


def search(metric):
    return metric.kneighbors(TABLE)


def run(script):
    prelude = (
        "import numpy as np, warnings; from mixdist import *; warnings.simplefilter('ignore')\n"
    )
    return subprocess.run(
        [sys.executable, "-c", prelude + textwrap.dedent(script)],
        check=True,
        capture_output=True,
        text=True,
        timeout=120,
    ).stdout


@pytest.mark.parametrize("level", _core.simd_levels())
@pytest.mark.parametrize("n_jobs", [1, 3, -1])
def test_no_bit_depends_on_the_level_or_the_threads(level, n_jobs, monkeypatch):
    def results(metric):
        return metric.pairwise(TABLE[:300], TABLE), *metric.kneighbors(), metric.weights_

    expected = results(MixedMetric(n_jobs=1).fit(TABLE))
    monkeypatch.setenv("MIXDIST_SIMD", level)
    assert_same(results(MixedMetric(n_jobs=n_jobs).fit(TABLE)), expected)


def test_thread_counts(monkeypatch):
    monkeypatch.setattr(jobs, "_cores", lambda: 8)
    monkeypatch.delenv("RAYON_NUM_THREADS", raising=False)
    monkeypatch.setenv("OMP_NUM_THREADS", "3,1")
    assert [jobs.thread_count(n_jobs) for n_jobs in (None, 5, -1, -2, -99)] == [3, 5, 8, 7, 1]
    monkeypatch.setenv("RAYON_NUM_THREADS", "2")
    assert jobs.thread_count(None) == 2


@linux_only
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_gets_threads_of_its_own():
    metric = MixedMetric(n_jobs=2).fit(TABLE)
    expected = search(metric)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        for found in pool.map_async(search, [metric] * 3).get(timeout=60):
            assert_same(found, expected)


def test_joblib():
    metric = MixedMetric().fit(TABLE)
    # Small enough a threshold that the workers get the rows as read-only maps.
    for found in joblib.Parallel(2, max_nbytes=1000)(
        joblib.delayed(metric.kneighbors)(TABLE) for _ in range(2)
    ):
        assert_same(found, search(metric))


@linux_only
@pytest.mark.parametrize(
    "call",
    [
        "MixedMetric().fit(X).kneighbors()",
        "OutlierDetector().fit(X)",
        "KNeighborsRegressor(30_000, metric=MixedMetric()).fit(X, X[:, 0]).predict(X)",
        "match(X[:30_000] + 9, X[-30_000:])",
        "match(X[:100_000], X[100_000:], method='greedy')",
        "KPrototypes(300, n_init=1000).fit(X)",
        "KAMILA(300, n_init=1000).fit(X)",
        "HDBSCAN().fit(X)",
        "linkage(X[:, :5])",
        "linkage(X[:90_000, :2], 'complete')",
        "lookalikes(X[:50_000], X)",
        "silhouette_score(X, np.arange(len(X)) // 2)",
    ],
)
def test_ctrl_c_stops_a_long_call_and_the_next_one_works(call):
    script = f"""
        import os, signal, threading
        X = np.random.default_rng(0).random((600_000, 30))
        threading.Timer(1.0, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            {call}
        except KeyboardInterrupt:
            print(MixedMetric().fit(X[:2000]).kneighbors()[1].shape)
    """
    assert run(script).strip() == "(2000, 5)"


@linux_only
def test_under_a_memory_cap_large_results_are_refused():
    script = """
        import resource
        X = make_mixed_blobs(300_000, random_state=0)[0]
        metric = MixedMetric().fit(X)
        index = metric.index()
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + 400_000_000,) * 2)
        calls = [
            lambda: metric.pairwise(X[:1000], X),
            lambda: index.kneighbors(n_neighbors=200),
            lambda: index.radius_neighbors(radius=0.3),
            lambda: index.radius_neighbors(X[:400], 9),
            metric.transform,
        ]
        for call in calls:
            try:
                call()
            except MemoryError as error:
                print("more memory than is available" in str(error))
    """
    assert run(script).split() == ["True"] * 5


@linux_only
def test_under_any_memory_cap_a_call_works_or_is_refused():
    names = ["fit", "kneighbors", "transform", "imputer", "classifier", "optimal match"]
    names += ["KAMILA", "KMedoids", "silhouette", "HDBSCAN", "Ward", "wide search", "wide Ward"]
    names += ["average linkage", "scarce partners", "updated"]
    script = Path(__file__).with_name("memory_caps.py")
    lines = subprocess.check_output([sys.executable, script, "100000", "1", *names], text=True)
    assert lines.count("crashes {}") == len(names) > lines.count(": 0 refused")


@linux_only
def test_a_thousand_calls_do_not_grow_memory():
    script = """
        X, y = make_mixed_blobs(600, random_state=0)
        def resident_after(rounds):
            for _ in range(rounds):
                metric = MixedMetric().fit(X)
                metric.kneighbors(), metric.transform(n_components=16)
                silhouette_score(None, y, metric)
                KPrototypes(2, n_init=1, metric=metric).fit(X)
            return int(open("/proc/self/statm").read().split()[1]) * 4096
        before = resident_after(100)
        print(resident_after(1000) - before)
    """
    assert int(run(script)) < 4e6


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    ("stream", "progress", "quiet", "shown"),
    [
        (Terminal, "auto", 0, True),
        (Terminal, "auto", 600, False),
        (io.StringIO, "auto", 0, False),
        (io.StringIO, True, 600, True),
        (Terminal, False, 0, False),
    ],
)
def test_progress_shows_for_long_calls_that_someone_watches(
    stream, progress, quiet, shown, monkeypatch
):
    table = make_mixed_blobs(25_000, n_numeric=30, random_state=0)[0]
    monkeypatch.setattr(sys, "stderr", stream())
    monkeypatch.setattr(jobs, "_QUIET_SECONDS", quiet)
    MixedMetric(progress=progress, n_jobs=1).fit(table).kneighbors()
    assert ("kneighbors" in sys.stderr.getvalue()) == shown


def test_an_unknown_simd_level_is_refused(monkeypatch):
    monkeypatch.setitem(os.environ, "MIXDIST_SIMD", "avx9")
    with pytest.raises(ValueError, match="avx9"):
        MixedMetric().fit(TABLE)


@linux_only
def test_a_prediction_among_many_classes_takes_no_memory_for_each():
    script = """
        import resource
        x = np.random.default_rng(0).random((100_000, 2))
        model = KNeighborsClassifier(n_jobs=1).fit(x, np.arange(100_000) % 10_000)
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + 200_000_000,) * 2)
        print(len(model.predict(x)))
    """
    assert run(script).strip() == "100000"

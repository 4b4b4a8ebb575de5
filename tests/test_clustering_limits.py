"""The clusterers and the silhouette under a memory cap and under Ctrl-C."""

import pytest
from test_runtime import linux_only, run

pytestmark = linux_only

MANY_LEVELS = """
    import pandas as pd
    random = np.random.default_rng(0)
    code = pd.Categorical(random.integers(0, 60_000, 3000), range(60_000))
    X = pd.DataFrame({"x": random.random(3000), "code": code})
    metric = MixedMetric("equal", kinds={"code": "nominal"}).fit(
        {"x": np.linspace(0, 1, 60_000), "code": code.categories}
    )
"""
TALL = """
    X, y = make_mixed_blobs(150_000, missing_rate=0.02, random_state=0)
    metric = MixedMetric(missing="expected").fit(X)
"""


def test_the_memory_of_kamila_does_not_grow_with_the_starts():
    script = """
    import re
    def peak(n_init):
        KAMILA(10, metric=metric, n_init=n_init, max_iter=2, n_jobs=1, random_state=0).fit(X)
        return int(re.findall(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read())[0]) / 1e3
    few = peak(3)
    print(peak(30) - few)
    """
    # Each start that was kept would take 12 MB.
    assert float(run(MANY_LEVELS + script)) < 30


@pytest.mark.parametrize(
    ("setup", "call"),
    [
        (MANY_LEVELS, "KAMILA(25, metric=metric, n_init=2, max_iter=2).fit(X).predict_proba(X)"),
        (TALL, "KMedoids(metric=metric, n_init=2).fit_transform(X)"),
        (TALL, "silhouette_score(X, y, metric)"),
        (TALL, "HDBSCAN(metric=metric).fit(X[:50_000]).predict(X[:999])"),
        (TALL, "linkage(X[:14_000], metric=metric)"),
    ],
    ids=["KAMILA", "KMedoids", "silhouette", "HDBSCAN", "linkage"],
)
def test_under_any_memory_cap_a_call_ends_or_raises(setup, call):
    script = f"""
    import resource
    used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    for megabytes in range(10, 1000, 10):
        resource.setrlimit(resource.RLIMIT_AS, (used + megabytes * 10**6, resource.RLIM_INFINITY))
        try:
            {call}
        except MemoryError:
            print("refused")
        else:
            print("done")
            break
    """
    assert set(run(setup + script).split()) == {"refused", "done"}


def test_ctrl_c_stops_kmedoids():
    script = """
    import os, signal, threading
    X = np.random.default_rng(0).random((100_000, 30))
    threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
    try:
        KMedoids(2000, n_init=1000).fit(X)
    except KeyboardInterrupt:
        print(len(KMedoids(3).fit(X[:100]).medoid_indices_))
    """
    assert run(script).strip() == "3"

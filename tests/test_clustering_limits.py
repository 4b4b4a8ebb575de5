"""The memory of the clusterers, and Ctrl-C."""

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

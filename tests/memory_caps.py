"""Sweeps a cap on memory over every call: python tests/memory_caps.py ROWS STEPS [NAME ...]

Each try runs in a forked child, and must end in a result or a MemoryError. Linux only.
"""

import ctypes
import os
import resource
import signal
import sys
import tempfile
import warnings
from pathlib import Path

import mixdist
import numpy as np
from mixdist import KAMILA, KPrototypes, MixedMetric, OutlierDetector

RESULT, REFUSED = 0, 3


def calls(n_rows):
    X, y = mixdist.make_mixed_blobs(n_rows, missing_rate=0.01, random_state=0)
    points, few = X.iloc[:, :3].fillna(0).to_numpy(), X[: n_rows // 20]
    metric, path = MixedMetric().fit(X), Path(tempfile.mkdtemp(), "model")
    metric.save(path, include_rows=True)
    text = X.assign(num_0=X["num_0"].map("${:,.2f}".format, "ignore"))
    levels = X.assign(many=np.arange(n_rows) // 2)
    nominal = MixedMetric(categorical=["many"])
    wide = np.random.default_rng(0).random((n_rows // 100, 100))
    broad = np.random.default_rng(0).random((600, 1_500))
    broad[::7, ::50] = np.nan
    return {
        "fit": lambda: MixedMetric("informative").fit(X),
        "fit on text": lambda: MixedMetric("supervised").fit(text, y),
        "pairwise": lambda: metric.pairwise(X[:20], X),
        "kneighbors": lambda: metric.kneighbors(X, X, match_on={"num_0": 1}),
        "close_pairs": lambda: metric.index(X).close_pairs(0.01),
        "graph": lambda: metric.index(few).kneighbors_graph(None, 100, symmetric=True),
        "duplicate_groups": lambda: metric.index(X).duplicate_groups(0.01),
        "transform": lambda: MixedMetric(n_bins=65536).fit_transform(wide, n_components=16),
        "principal axes": lambda: nominal.fit_transform(levels, n_components=2),
        "explain_pairs": lambda: metric.explain_pairs(X[:1], X),
        "drift": lambda: metric.drift(X),
        "load": lambda: mixdist.load(path).save(path.with_name("copy"), include_rows=True),
        "BallTree": lambda: mixdist.BallTree(points).query(points),
        "imputer": lambda: mixdist.MixedImputer().fit_transform(X),
        "classifier": lambda: mixdist.KNeighborsClassifier().fit(X, y).predict(X),
        "regressor": lambda: mixdist.KNeighborsRegressor().fit(X, y).predict(X),
        "graph step": lambda: mixdist.KNeighborsTransformer().fit_transform(X),
        "outliers": lambda: OutlierDetector().fit(X).explain(few),
        "optimal match": lambda: mixdist.balance(few, X, mixdist.match(few, X, ratio=2)),
        "propensity": lambda: mixdist.match(few, X, propensity=0.2),
        "scarce partners": lambda: mixdist.match(X[y == 0][:2_000], X[y != 0][:2_000]),
        "updated": lambda: metric.index().updated(few, few.index).kneighbors(few, where=y == 0),
        "lookalikes": lambda: mixdist.lookalikes(X[y == 0][:500], X),
        "many levels": lambda: mixdist.HDBSCAN(metric=nominal).fit(levels),
        "average linkage": lambda: mixdist.linkage(X[: n_rows // 4], "average"),
        "greedy match": lambda: mixdist.match(few, X, method="greedy"),
        "match with replacement": lambda: mixdist.match(X, few, replace=True),
        "KPrototypes": lambda: KPrototypes(3, n_init=2, max_iter=3).fit(X).transform(X),
        "KAMILA": lambda: KAMILA(25, n_init=2, max_iter=2, metric=nominal).fit(levels),
        "WeightedKMeans": lambda: mixdist.WeightedKMeans(n_init=2, max_iter=3).fit(points),
        "KMedoids": lambda: mixdist.KMedoids(3).fit(X),
        "single linkage": lambda: mixdist.linkage(X, "single"),
        "Ward": lambda: mixdist.AgglomerativeClustering().fit(few),
        "HDBSCAN": lambda: mixdist.HDBSCAN(20).fit(X).predict(few),
        "silhouette": lambda: mixdist.silhouette_samples(X, y),
        "profiles": lambda: mixdist.profile_clusters(X, y),
        "wide search": lambda: MixedMetric().fit(broad).kneighbors(broad),
        "wide imputer": lambda: mixdist.MixedImputer().fit_transform(broad),
        "wide classifier": lambda: (
            mixdist.KNeighborsClassifier().fit(broad, y[:600]).predict(broad)
        ),
        "wide HDBSCAN": lambda: mixdist.HDBSCAN().fit(broad),
        "wide Ward": lambda: mixdist.linkage(broad),
        "wide KMedoids": lambda: mixdist.KMedoids(3, n_init=2).fit(broad),
    }


def outcome(call, room):
    """The exit code of a child that may allocate `room` more bytes."""
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    code = 1
    try:
        used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        # First use up the address space that the allocator already holds.
        malloc = ctypes.CDLL(None).malloc
        malloc.restype = ctypes.c_void_p
        resource.setrlimit(resource.RLIMIT_AS, (used, used + room))
        while malloc(100_000):
            pass
        resource.setrlimit(resource.RLIMIT_AS, (used + room,) * 2)
        signal.alarm(120)
        call()
        code = RESULT
    except MemoryError:
        code = REFUSED
    except BaseException as error:
        print(repr(error), file=sys.stderr, flush=True)
    finally:
        os._exit(code)


def sweep(call, steps):
    """Outcomes by megabytes of room, which doubles in `steps` steps until the call fits."""
    outcomes, room = {}, 2.0
    while RESULT not in outcomes.values() and room < 1e4:
        outcomes[round(room, 1)] = outcome(call, int(room * 1e6))
        room *= 2 ** (1 / steps)
    return outcomes


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    # Imported now, since a library cannot be loaded under the cap.
    __import__("scipy.sparse")
    failed = False
    for name, call in calls(int(sys.argv[1])).items():
        if name in sys.argv[3:] or not sys.argv[3:]:
            outcomes = sweep(call, int(sys.argv[2]))
            crashes = {
                room: code for room, code in outcomes.items() if code not in (RESULT, REFUSED)
            }
            failed |= bool(crashes) or RESULT not in outcomes.values()
            refusals = [*outcomes.values()].count(REFUSED)
            print(
                f"{name}: {refusals} refused, fits in {max(outcomes)} MB, crashes {crashes}",
                flush=True,
            )
    sys.exit(failed)

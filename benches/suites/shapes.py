"""Other shapes and containers."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd
import polars
import pyarrow
from harness import Bench, Timer, blobs, heading, line, race, shown, timer, times_as_long
from mixdist import (
    KAMILA,
    KNeighborsClassifier,
    KPrototypes,
    MixedImputer,
    MixedMetric,
    _core,
    lookalikes,
    match,
    profile_clusters,
)
from peers import exact_searches, l1_form, one_hot
from scipy.sparse import csr_matrix
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances

ROWS = 20_000
PAIRWISE_ROWS = 1_000


@dataclass
class Shape:
    name: str
    frame: pd.DataFrame
    # What we are given; the peers always get pandas or NumPy.
    convert: Callable[[pd.DataFrame], Any] = lambda frame: frame
    k: int = 10
    environment: dict[str, str] = field(default_factory=dict)
    # One-hot routes have no rule for gaps, and no room for very many levels.
    one_hot_fits: bool = True


def shapes() -> Iterator[Shape]:
    plain = blobs(ROWS)
    text = plain.columns[3:]
    yield Shape("7 columns, pandas strings", plain)
    yield Shape("object columns", plain.astype(dict.fromkeys(text, object)))
    yield Shape("Categorical", plain.astype(dict.fromkeys(text, "category")))
    yield Shape("polars", plain, polars.from_pandas)
    yield Shape("Arrow", plain, pyarrow.table)
    yield Shape("k = 1", plain, k=1)
    yield Shape("k = 500", plain, k=500)
    yield Shape("ours on one thread", plain, environment={"RAYON_NUM_THREADS": "1"})
    if "avx512" in _core.simd_levels():
        yield Shape("ours with AVX2", plain, environment={"MIXDIST_SIMD": "avx2"})
    yield Shape("all nominal", blobs(ROWS, n_numeric=0, n_nominal=8))
    yield Shape("all numeric", blobs(ROWS, n_numeric=10, n_nominal=0, n_noise_nominal=0))
    yield Shape(
        "heavy skew", plain.assign(**{name: np.exp(3 * plain[name]) for name in plain.columns[:3]})
    )
    yield Shape(
        "500 columns, 5,000 rows", blobs(5_000, n_numeric=300, n_nominal=190, n_noise_nominal=10)
    )
    yield Shape("30% missing", blobs(ROWS, missing_rate=0.3), one_hot_fits=False)
    yield Shape(
        "50,000 levels, 100,000 rows",
        blobs(100_000, n_noise_nominal=1, noise_cardinality=50_000),
        one_hot_fits=False,
    )


def cell(ours: Callable[[], Any], peers: list[Timer]) -> str:
    own, *theirs = race(timer(ours), *peers)
    return f"{shown(own)}, {times_as_long(min(theirs), own)}" if theirs else shown(own)


def cells(bench: Bench, shape: Shape) -> Iterator[str]:
    frame, table, head = (
        shape.frame,
        shape.convert(shape.frame),
        shape.convert(shape.frame[:PAIRWISE_ROWS]),
    )
    metric, scale = MixedMetric().fit(frame), len(frame) / 200

    def old(call: str, scale: float = 1.0) -> Timer:
        return bench.old(f"MixedMetric().fit(X){call}", frame, scale)

    yield cell(lambda: MixedMetric().fit(table), [old("")])
    peers = [old(f".pairwise(X[:{PAIRWISE_ROWS}], X)")]
    if shape.one_hot_fits:
        points = l1_form(frame, metric)
        peers.append(
            timer(
                lambda: pairwise_distances(
                    points[:PAIRWISE_ROWS], points, "manhattan", n_jobs=bench.threads
                )
            )
        )
    yield cell(lambda: MixedMetric().fit(table).pairwise(head, table), peers)
    peers = (
        [*exact_searches(frame, metric, shape.k, bench.threads).values()]
        if shape.one_hot_fits
        else [old(".kneighbors(X[:200], X, 10)", scale)]
    )
    yield cell(lambda: MixedMetric().fit(table).kneighbors(n_neighbors=shape.k), peers)
    peers = [old(".transform(n_components=128)")] if len(frame) <= ROWS else []
    yield cell(lambda: MixedMetric(n_components=128).fit_transform(table), peers)
    clusters = {10: 8}.get(shape.k, shape.k)
    model = KPrototypes(clusters, n_init=3, random_state=0)
    if shape.one_hot_fits:
        dense = one_hot(frame, metric, model.fit(frame).gamma_).astype(np.float32)
        peer = KMeans(clusters, n_init=3, random_state=0)
        peers = [timer(partial(peer.fit, form)) for form in (dense, csr_matrix(dense))]
    else:
        peers = [bench.old("KPrototypes(8, n_init=3, random_state=0).fit(X)", frame)]
    yield cell(lambda: model.fit(table), peers)


def other_calls(shape: Shape) -> dict[str, Callable[[], Any]]:
    table, labels = shape.convert(shape.frame), np.arange(len(shape.frame)) % 8
    gappy = shape.convert(
        shape.frame.mask(np.random.default_rng(0).random(shape.frame.shape) < 0.01)
    )
    first = shape.frame.iloc[:, 0].rank(method="dense", na_option="top")
    classes = (first > first.median()).to_numpy()
    cases, controls = table[: len(table) // 20], table[len(table) // 20 :]
    return {
        "classifier, fit and predict": lambda: (
            KNeighborsClassifier().fit(controls, classes[len(cases) :]).predict(cases)
        ),
        "`lookalikes`": lambda: lookalikes(cases, controls, len(controls) // 9),
        "index, and an update": lambda: MixedMetric().fit(table).index().updated(remove=[0]),
        "16 principal axes": lambda: MixedMetric(
            n_components=16, projection="principal"
        ).fit_transform(table),
        "`KAMILA`": lambda: KAMILA(n_init=3, random_state=0).fit(table),
        "`profile_clusters`": lambda: profile_clusters(table, labels),
        "`match`, with propensity": lambda: match(cases, controls, propensity=True),
        "imputer, 1% more gaps": lambda: MixedImputer().fit_transform(gappy),
    }


def run(bench: Bench) -> None:
    heading(
        "Our time, and the best peer's ÷ ours",
        "`fit`",
        "`pairwise`",
        "`kneighbors`",
        "`transform`",
        "`KPrototypes`",
    )
    for shape in shapes():
        with mock.patch.dict(os.environ, shape.environment):
            line(shape.name, *cells(bench, shape))
    for number, shape in enumerate(shape for shape in shapes() if shape.k == 10):
        calls = other_calls(shape)
        if number == 0:
            heading("Our time", *calls)
        with mock.patch.dict(os.environ, shape.environment):
            line(shape.name, *(cell(call, []) for call in calls.values()))

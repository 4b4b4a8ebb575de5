"""Neighbours on real tables."""

import statistics
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
import search_tables
from harness import Bench, Timer, heading, line, race, shown, timer, times_as_long
from mixdist import MixedMetric
from peers import approximate_searches, exact_searches, l1_form, recall

K = 10


def tables(bench: Bench) -> Iterator[tuple[str, pd.DataFrame, dict[str, Any]]]:
    for table in bench.tables(least_rows=10_000):
        if table.name == "adult":
            yield table.name, table.complete(), table.options
    for name in search_tables.PUBLIC:
        yield name.split("/")[1], search_tables.complete(name), {}


def keeping(answers: dict[str, np.ndarray], name: str, search: Callable[[], np.ndarray]) -> Timer:
    return timer(lambda: answers.__setitem__(name, search()))


def run(bench: Bench) -> None:
    # PyNNDescent compiles its loops on first use.
    for search in approximate_searches(np.random.default_rng(0).random((5_000, 9)), K, 2).values():
        search()
    ratios: dict[str, list[float]] = {"exact": [], "approximate": []}
    heading(
        *("Table", "Rows × columns", "mixdist", "nanoflann", "FAISS flat", "cKDTree"),
        *("PyNNDescent (recall)", "FAISS HNSW (recall)", "Best exact ÷ ours"),
        "Best approximate ÷ ours",
    )
    for name, frame, options in tables(bench):

        def search(frame: pd.DataFrame = frame, options: dict[str, Any] = options) -> Any:
            return MixedMetric(**options).fit(frame).kneighbors(n_neighbors=K)

        metric, answers = MixedMetric(**options).fit(frame), {}
        points, (_, true) = l1_form(frame, metric), search()
        exact = exact_searches(frame, metric, K, bench.threads)
        guesses = approximate_searches(points, K, bench.threads)
        guesses = {peer: keeping(answers, peer, guess) for peer, guess in guesses.items()}
        timers = {"mixdist": timer(search), **exact, **guesses}
        times = dict(zip(timers, race(*timers.values()), strict=True))
        best = [min(times[peer] for peer in peers) for peers in (exact, guesses)]
        for kind, seconds in zip(ratios, best, strict=True):
            ratios[kind].append(seconds / times["mixdist"])
        line(
            name,
            f"{len(frame):,} × {len(metric.weights_)}",
            *(shown(times[who]) for who in ("mixdist", *exact)),
            *(f"{shown(times[p])} ({recall(points, answers[p], true):.3f})" for p in guesses),
            *(times_as_long(seconds, times["mixdist"]) for seconds in best),
        )

    heading("Time of the best peer ÷ ours", "Worst", "Geometric mean", "Best")
    for kind, found in ratios.items():
        figures = min(found), statistics.geometric_mean(found), max(found)
        line(kind, *(times_as_long(figure, 1) for figure in figures))

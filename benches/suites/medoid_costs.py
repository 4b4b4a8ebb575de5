"""The cost of k-medoids against FasterPAM on the full matrix. Nothing is timed."""

import kmedoids
import numpy as np
from harness import Bench, heading, line

from suites.medoids import cost, fit, samples

SEEDS = range(5)


def run(bench: Bench) -> None:
    heading("Cost against FasterPAM, five seeds", "k = 5", "k = 20", "k = 100")
    for name, frame, metric in samples(bench):
        matrix, cells = metric.fit(frame).pairwise(dtype=np.float32), []
        for k in (5, 20, 100):
            medoids = kmedoids.fasterpam(matrix, k, random_state=0, n_cpu=1).medoids
            costs = np.array([fit(frame, k, metric, seed).cost_ for seed in SEEDS])
            excess = costs / cost(frame, metric, medoids) - 1
            cells.append(f"{excess.min():+.2%} to {excess.max():+.2%}")
        line(name, *cells)

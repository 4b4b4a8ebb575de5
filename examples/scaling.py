"""How the time for every row's 10 neighbours grows: python examples/scaling.py [most rows]."""

import sys
import time

from mixdist import MixedMetric, make_mixed_blobs

most_rows = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000
print(f"{'rows':>10} {'fit':>9} {'neighbours':>11} {'matrix avoided':>15}")
n_rows = 1_000
while n_rows <= most_rows:
    table, _ = make_mixed_blobs(n_rows, random_state=0)
    start = time.perf_counter()
    metric = MixedMetric().fit(table)
    fitted = time.perf_counter()
    metric.kneighbors(n_neighbors=10)
    searched = time.perf_counter()
    print(
        f"{n_rows:>10,} {fitted - start:>7.3f} s {searched - fitted:>9.3f} s "
        f"{8 * n_rows**2 / 1e9:>12,.2f} GB"
    )
    n_rows *= 10

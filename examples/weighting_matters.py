"""Neighbour purity and k-means accuracy under three weightings, as means over five seeds."""

import pandas as pd
from mixdist import MixedMetric, make_mixed_blobs
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

records = []
for seed in range(5):
    table, truth = make_mixed_blobs(800, random_state=seed)
    for weights in ("equal", "type_balanced", "balanced"):
        metric = MixedMetric(weights).fit(table)
        purity = (truth[metric.kneighbors(n_neighbors=10)[1]] == truth[:, None]).mean()
        labels = KMeans(3, n_init=10, random_state=0).fit_predict(metric.transform())
        records.append((weights, purity, adjusted_rand_score(truth, labels)))

results = pd.DataFrame(records, columns=["weights", "purity of 10 neighbours", "ARI"])
print(results.groupby("weights", sort=False).mean().round(3))

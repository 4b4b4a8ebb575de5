"""Small models of each class. Run with a new folder, it writes the files of a format version."""

import json
import sys
from pathlib import Path

import pandas as pd
from mixdist import KAMILA, KPrototypes, MixedMetric, WeightedKMeans

TABLE = pd.DataFrame(
    {
        "spend": [12.5, 14.0, 11.0, 80.0, 95.5, 13.0, 88.0],
        "visits": [3, 40, 25, 7, 19, 31, 2],
        "plan": ["free", "free", "free", "paid", "paid", "free", "paid"],
        "size": pd.Categorical(list("ssmllsm"), list("sml"), ordered=True),
        "joined": pd.date_range("2020-01-01", periods=7, tz="Europe/Oslo"),
    },
    index=list("abcdefg"),
)


def models():
    metric = MixedMetric({"plan": 2}, ranges={"spend": (0, 100)}, n_bins=4).fit(TABLE)
    metric.transform(n_components=2, projection="principal")
    return {
        "MixedMetric": metric,
        "KPrototypes": KPrototypes(2, metric=metric, init=TABLE[2:4]).fit(TABLE),
        "KAMILA": KAMILA(2, metric=MixedMetric(n_bins=4), random_state=0).fit(TABLE),
        "WeightedKMeans": WeightedKMeans(2, random_state=0).fit(TABLE[["spend", "visits"]]),
    }


def write(folder):
    folder.mkdir()
    answers = {}
    for name, model in models().items():
        if name == "MixedMetric":
            model.save(folder / f"{name}.mixdist", include_rows=True)
            answers[name] = {
                kind: model.transform(n_components=2, projection=kind)[0].tolist()
                for kind in ("random", "principal")
            }
            answers[name]["distances"] = model.pairwise()[0].tolist()
        else:
            model.save(folder / f"{name}.mixdist")
            answers[name] = {
                "labels": model.labels_.tolist(),
                "score": model.score(TABLE),
                "spend": model.cluster_centers_["spend"].tolist(),
            }
    (folder / "answers.json").write_text(json.dumps(answers, indent=1) + "\n")


if __name__ == "__main__":
    write(Path(sys.argv[1]))

"""Segments of a weighted survey with worded answers and a multiple-choice question, uncleaned.

python examples/survey.py [picture]

The answers are made up, and written as a survey tool exports them.
"""

import sys

import mixdist
import numpy as np
import pandas as pd
from mixdist import KAMILA, MixedMetric, plot

random = np.random.default_rng(0)
# Young people answered twice as often as the others, so each of them counts half.
group = random.choice(3, 1200, p=[0.5, 0.25, 0.25])


def worded(steps: list[str], typical: list[int]) -> np.ndarray:
    chosen = np.rint(random.normal(np.take(typical, group), 0.7)).clip(0, len(steps) - 1)
    skipped = random.random(len(group)) < 0.04
    return np.where(skipped, "Prefer not to say", np.take(steps, chosen.astype(int)))


AGREE = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
CHANNELS = np.array(["App", "Email", "Phone", "Branch"])
chances = np.array([[0.9, 0.3, 0.1, 0.05], [0.4, 0.9, 0.3, 0.1], [0.05, 0.2, 0.6, 0.9]])
uses = random.random((len(group), 4)) < chances[group]
answers = pd.DataFrame(
    {
        "Age": worded(["Under 25", "25-39", "40-54", "55-69", "70+"], [0, 2, 4]),
        "Fees are fair": worded(AGREE, [3, 0, 3]),
        "Checks balance": worded(["Never", "Monthly", "Once a week", "Daily"], [3, 2, 1]),
        "Channels": [";".join(random.permutation(CHANNELS[own])) for own in uses],
        "Wants advice": np.where(random.random(len(group)) < 0.1 + 0.7 * (group == 1), "Yes", None),
        "Weight": np.where(group == 0, 0.5, 1.0),
    }
)

weights = answers.pop("Weight")
metric = MixedMetric().fit(answers)
print(metric.columns_.to_string(), "\n")
model = KAMILA(3, metric=metric, random_state=0).fit(answers, sample_weight=weights)
segments = model.labels_
profile = mixdist.profile_clusters(answers, segments, metric, n_columns=3, sample_weight=weights)
print(profile[["value", "share", "overall_share"]].round(2))
axes = plot.clusters(answers, segments, metric, kind="profile", sample_weight=weights)
axes.figure.savefig(sys.argv[1] if len(sys.argv) > 1 else "survey-profile.png", dpi=100)

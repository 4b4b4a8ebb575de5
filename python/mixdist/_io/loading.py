"""Opening a saved model."""

from __future__ import annotations

import os
from typing import Any

from .._cluster.kamila import KAMILA
from .._cluster.kmeans import WeightedKMeans
from .._cluster.kprototypes import KPrototypes
from .._metric.mixed_metric import MixedMetric
from . import archive


def load(path: str | os.PathLike[str]) -> Any:
    """The metric or clusterer that `save` wrote. Loading runs no code from the file."""
    return archive.read(path, (MixedMetric, KPrototypes, KAMILA, WeightedKMeans))

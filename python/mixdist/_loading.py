"""Opening a saved model."""

from __future__ import annotations

import os
from typing import Any

from . import _archive
from ._kamila import KAMILA
from ._kmeans import WeightedKMeans
from ._kprototypes import KPrototypes
from ._metric import MixedMetric


def load(path: str | os.PathLike[str]) -> Any:
    """The metric or clusterer that `save` wrote. Loading runs no code from the file."""
    return _archive.read(path, (MixedMetric, KPrototypes, KAMILA, WeightedKMeans))

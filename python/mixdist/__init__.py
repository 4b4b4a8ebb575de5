"""Distances, exact neighbours, a Euclidean embedding and clustering for mixed tables."""

from . import distributed, plot
from ._balltree import BallTree
from ._choose_k import KChoice, choose_k
from ._core import __version__
from ._datasets import make_mixed_blobs
from ._evaluation import profile_clusters, silhouette_samples, silhouette_score
from ._gower import gower_matrix, gower_topn
from ._impute import MixedImputer
from ._kamila import KAMILA
from ._kmeans import WeightedKMeans, wkmean
from ._kprototypes import KPrototypes
from ._loading import load
from ._messages import NotFittedError, TableWarning
from ._metric import MixedMetric
from ._neighbors import NeighborIndex

__all__ = [
    "KAMILA",
    "BallTree",
    "KChoice",
    "KPrototypes",
    "MixedImputer",
    "MixedMetric",
    "NeighborIndex",
    "NotFittedError",
    "TableWarning",
    "WeightedKMeans",
    "__version__",
    "choose_k",
    "distributed",
    "gower_matrix",
    "gower_topn",
    "load",
    "make_mixed_blobs",
    "plot",
    "profile_clusters",
    "silhouette_samples",
    "silhouette_score",
    "wkmean",
]

"""Distances, exact neighbours, a Euclidean embedding and clustering for mixed tables."""

from . import distributed, plot
from ._cluster.density import HDBSCAN
from ._cluster.hierarchy import AgglomerativeClustering, linkage
from ._cluster.kamila import KAMILA
from ._cluster.kmeans import WeightedKMeans, wkmean
from ._cluster.kprototypes import KPrototypes
from ._cluster.medoids import KMedoids
from ._compat import gower_matrix, gower_topn
from ._core import __version__
from ._evaluation.choose_k import KChoice, choose_k
from ._evaluation.profiles import profile_clusters
from ._evaluation.silhouette import silhouette_samples, silhouette_score
from ._evaluation.stability import cluster_stability
from ._io.loading import load
from ._metric.mixed_metric import MixedMetric
from ._metric.neighbor_index import NeighborIndex
from ._neighbors.balance import balance
from ._neighbors.ball_tree import BallTree
from ._neighbors.classifier import KNeighborsClassifier
from ._neighbors.imputer import MixedImputer
from ._neighbors.lookalikes import lookalikes
from ._neighbors.matching import match
from ._neighbors.outliers import OutlierDetector
from ._neighbors.regressor import KNeighborsRegressor
from ._neighbors.transformer import KNeighborsTransformer
from .datasets import make_mixed_blobs
from .exceptions import NotFittedError, TableWarning

__all__ = [
    "HDBSCAN",
    "KAMILA",
    "AgglomerativeClustering",
    "BallTree",
    "KChoice",
    "KMedoids",
    "KNeighborsClassifier",
    "KNeighborsRegressor",
    "KNeighborsTransformer",
    "KPrototypes",
    "MixedImputer",
    "MixedMetric",
    "NeighborIndex",
    "NotFittedError",
    "OutlierDetector",
    "TableWarning",
    "WeightedKMeans",
    "__version__",
    "balance",
    "choose_k",
    "cluster_stability",
    "distributed",
    "gower_matrix",
    "gower_topn",
    "linkage",
    "load",
    "lookalikes",
    "make_mixed_blobs",
    "match",
    "plot",
    "profile_clusters",
    "silhouette_samples",
    "silhouette_score",
    "wkmean",
]

"""Pictures of a metric and of a clustering. Each function takes `ax=` and returns the Axes."""

from ._balance import balance
from ._clusters import clusters, silhouette
from ._dendrogram import dendrogram
from ._metric import column_shares, explanation

__all__ = ["balance", "clusters", "column_shares", "dendrogram", "explanation", "silhouette"]

"""Fitting, neighbours, scoring and embedding on Dask frames. No frame is gathered on the client."""

from ._fit import fit
from ._partitionwise import predict, transform
from ._search import kneighbors

__all__ = ["fit", "kneighbors", "predict", "transform"]

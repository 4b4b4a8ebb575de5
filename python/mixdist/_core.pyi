from collections.abc import Callable, Sequence
from typing import Any, Self, final

import numpy as np
from numpy.typing import NDArray

from ._typing import Array, Floats, Integers, Mask

__all__ = [
    "MAX_BINS",
    "MAX_ROWS",
    "TIE_MARGIN",
    "BallTree",
    "Embedding",
    "Inliers",
    "Job",
    "Metric",
    "Projection",
    "Searcher",
    "SoftDonors",
    "Voters",
    "__version__",
    "association",
    "balance",
    "cores",
    "cut_linkage",
    "drift",
    "duplicate_groups",
    "ensure_memory",
    "factorize",
    "factorize_text",
    "filled_cells",
    "fit_kamila",
    "fit_kmeans",
    "fit_kmedoids",
    "fit_kprototypes",
    "hash_text",
    "hdbscan",
    "impute",
    "learn_weights",
    "linkage",
    "medoids",
    "merge_nearest",
    "own_graph",
    "pair_up",
    "parse_decimals",
    "predict_clusters",
    "predict_medoids",
    "silhouette",
    "simd_levels",
    "summarize",
    "summarize_groups",
    "transform_clusters",
    "transform_medoids",
    "weigh",
]

__version__: str
MAX_BINS: int
MAX_ROWS: int
TIE_MARGIN: float

type _Nearest = tuple[Floats, Integers, tuple[int, int, int]]
type _Within = tuple[Integers, Floats, Integers]
type _Cost = Callable[[Floats], Floats] | None

@final
class Job:
    def __new__(
        cls, threads: int, simd: str | None, progress: Callable[[float], None] | None
    ) -> Self: ...

@final
class Metric:
    def __new__(
        cls, columns: Sequence[dict[str, Any]], order: Sequence[int], missing: str, by_share: bool
    ) -> Self: ...
    def for_donors(self) -> Metric: ...
    def pairwise(self, queries: Floats, reference: Floats | None, out: Array, job: Job) -> None: ...
    def parts(self, a: Floats, b: Floats) -> Floats: ...

@final
class Searcher:
    def __new__(
        cls,
        metric: Metric,
        reference: Floats,
        eligible: Mask | None,
        match_on: Sequence[tuple[int, float]],
    ) -> Self: ...
    def build(self, job: Job) -> None: ...
    def nearest(
        self,
        rows: Floats | None,
        k: int,
        job: Job,
        ceilings: Floats | None = None,
        marks: Mask | None = None,
    ) -> _Nearest: ...
    def within(
        self, rows: Floats | None, radius: float, job: Job, marks: Mask | None = None
    ) -> _Within: ...

def impute(donors: Searcher, rows: Floats, k: int, job: Job) -> list[Floats]: ...

@final
class Voters:
    def __new__(
        cls,
        metric: Metric,
        cells: Floats,
        eligible: Mask | None,
        targets: Floats,
        classes: int | None,
        exact_ties: bool,
        job: Job,
    ) -> Self: ...
    def bandwidth(self, cells: Floats, k: int, job: Job) -> float: ...
    def poll(self, question: dict[str, Any], elects: bool, job: Job) -> Floats: ...
    def explain(self, question: dict[str, Any], job: Job) -> tuple[_Within, Floats]: ...

@final
class SoftDonors:
    def __new__(
        cls, metric: Metric, cells: Floats, eligible: Mask | None, k: int, job: Job
    ) -> Self: ...
    def fill(self, cells: Floats, rows: Floats, job: Job) -> list[Floats]: ...

@final
class Inliers:
    def __new__(cls, metric: Metric, cells: Floats, eligible: Mask | None, job: Job) -> Self: ...
    def mean_distances(self, rows: Floats, k: int, job: Job) -> Floats: ...
    def parts(self, rows: Floats, k: int, job: Job) -> Floats: ...

def pair_up(
    metric: Metric,
    match_on: Sequence[tuple[int, float]],
    sides: Sequence[tuple[Floats, Mask]],
    propensity: float | None,
    rules: dict[str, Any],
    job: Job,
) -> tuple[Array, Array, Floats]: ...
def balance(
    metric: Metric, cells: Sequence[Floats], pairs: Sequence[Array], job: Job
) -> tuple[list[int], Floats]: ...

@final
class BallTree:
    def __new__(cls, points: Floats, job: Job) -> Self: ...
    def nearest(self, points: Floats, k: int, job: Job) -> _Nearest: ...
    def within(self, points: Floats, radius: float, job: Job) -> _Within: ...
    def balls(self, max_depth: int) -> list[tuple[int, int, list[float], float]]: ...

@final
class Embedding:
    def __new__(
        cls, metric: Metric, knots: Sequence[Floats], fills: Sequence[float], bins: int
    ) -> Self: ...
    def width(self) -> int: ...
    def layout(self) -> list[tuple[int, int]]: ...
    def thresholds(self, column: int) -> Floats: ...
    def apply(self, cells: Floats, out: Array, job: Job) -> None: ...
    def variance(self, cells: Floats, job: Job) -> float: ...
    def covariance(self, cells: Floats, axes: Floats | None, job: Job) -> Floats: ...

@final
class Projection:
    def __new__(
        cls, embedding: Embedding, axes: Floats | tuple[int, int], double: bool
    ) -> Self: ...
    def apply(self, cells: Floats, out: Array, job: Job) -> None: ...

def cores() -> int: ...
def simd_levels() -> list[str]: ...
def ensure_memory(size: float, what: str, remedy: str) -> None: ...
def factorize(cells: Array) -> tuple[NDArray[np.int32], list[Any]]: ...
def factorize_text(
    chunks: Sequence[tuple[Integers, Integers, Array]], job: Job
) -> tuple[NDArray[np.int32], list[str]]: ...
def hash_text(text: tuple[Integers, Integers, Array], job: Job) -> NDArray[np.uint64]: ...
def parse_decimals(text: tuple[Integers, Integers, Array], mark: int, job: Job) -> Floats: ...
def filled_cells(cells: Floats) -> NDArray[np.uint32]: ...
def summarize(columns: Sequence[dict[str, Any]], bins: int, job: Job) -> list[dict[str, Any]]: ...
def summarize_groups(
    cells: Floats,
    kinds: Sequence[str],
    gap_costs: Sequence[float | None],
    labels: Integers,
    weights: Floats | None,
    job: Job,
) -> Floats: ...
def drift(
    cells: Floats, sketches: Sequence[tuple[str, Floats, Floats]], job: Job
) -> list[float]: ...
def association(cells: Floats, kinds: Sequence[str], job: Job) -> list[float]: ...
def learn_weights(
    metric: Metric, cells: Floats, targets: Floats, are_classes: Sequence[bool], job: Job
) -> list[float]: ...
def weigh(
    scheme: str,
    columns: Sequence[tuple[str, float, float]],
    min_diversity: float,
    factors: Sequence[float] | None,
) -> list[float]: ...
def fit_kmeans(
    task: tuple[Floats, Floats | None, dict[str, Any]], cost: _Cost, job: Job
) -> dict[str, Any]: ...
def fit_kprototypes(
    task: tuple[Floats, Floats | None, dict[str, Any]],
    metric: Metric,
    gamma: float | str,
    job: Job,
) -> dict[str, Any]: ...
def fit_kamila(
    task: tuple[Floats, Floats | None, dict[str, Any]],
    metric: Metric,
    smoothing: float,
    bandwidth: float | None,
    job: Job,
) -> dict[str, Any]: ...
def duplicate_groups(searcher: Searcher, radius: float, job: Job) -> Integers: ...
def linkage(metric: Metric, cells: Floats, method: str, job: Job) -> Floats: ...
def cut_linkage(merges: Floats, n_clusters: int) -> Integers: ...
def hdbscan(
    metric: Metric, cells: Floats, eligible: Mask | None, settings: dict[str, Any], job: Job
) -> tuple[Integers, Floats, Floats, Floats, NDArray[np.uint32]]: ...
def predict_clusters(
    model: dict[str, Any], cells: Floats, cost: _Cost, job: Job
) -> tuple[Integers, Floats]: ...
def transform_clusters(model: dict[str, Any], cells: Floats, cost: _Cost, job: Job) -> Floats: ...
def fit_kmedoids(
    cells: Floats, weights: Floats | None, settings: dict[str, Any], metric: Metric, job: Job
) -> dict[str, Any]: ...
def predict_medoids(
    metric: Metric, centres: Floats, cells: Floats, job: Job
) -> tuple[Integers, Floats]: ...
def transform_medoids(metric: Metric, centres: Floats, cells: Floats, job: Job) -> Floats: ...
def medoids(metric: Metric, cells: Floats, labels: Integers, job: Job) -> Integers: ...
def silhouette(metric: Metric, cells: Floats, labels: Integers, job: Job) -> Floats: ...
def merge_nearest(
    a: tuple[Floats, Integers], b: tuple[Floats, Integers]
) -> tuple[Floats, Integers]: ...
def own_graph(
    offsets: Integers, distances: Floats, indices: Integers, symmetric: bool, job: Job
) -> _Within: ...

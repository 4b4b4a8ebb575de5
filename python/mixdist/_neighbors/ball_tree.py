"""A Euclidean index with payloads."""

from typing import Any

import numpy as np
import pandas as pd

from .. import _core
from .._metric.neighbor_index import split_by_query
from .._schema.points import read_points
from .._table.frames import is_bare_row
from .._typing import Array, Floats, Integers
from .._utils import arguments, jobs


class BallTree:
    """Exact Euclidean neighbours among numeric points.

    Duplicate points are kept. Ties go to the lower position.

    Parameters
    ----------
    points : numeric table
    data : sequence, optional
        A payload for each point.
    n_jobs : int, optional
        As for `MixedMetric`.

    Examples
    --------
    >>> tree = mixdist.BallTree([[0, 0], [3, 4], [6, 8]], ["a", "b", "c"])
    >>> tree.find([3, 4])
    'b'
    """

    def __init__(self, points: Any, data: Any = None, *, n_jobs: int | None = None) -> None:
        cells, frame = read_points(points)
        self._header, self.n_jobs = frame.header, n_jobs
        self._points = np.array(cells, order="C")
        self._data = None if data is None else arguments.listed("data", data)
        if self._data is not None and len(self._data) != len(self):
            raise ValueError(f"data has {len(self._data)} payloads for {len(self)} points")
        self._build()

    def _build(self) -> None:
        with jobs.running("BallTree", self.n_jobs) as job:
            self._tree = _core.BallTree(self._points, job)

    def __len__(self) -> int:
        return int(self._points.shape[1])

    def __repr__(self) -> str:
        return f"<BallTree of {len(self):,} points in {len(self._points)} dimensions>"

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in self.__dict__.items() if name != "_tree"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._build()

    def _queries(self, points: Any) -> Floats:
        if isinstance(points, pd.Series) and not self._header.labelled:
            points = points.to_numpy()
        table = [points] if is_bare_row(points) else points
        return np.ascontiguousarray(read_points(table, self._header, "BallTree")[0])

    def _one(self, point: Any) -> Floats:
        cells = self._queries(point)
        if cells.shape[1] != 1:
            raise ValueError(f"expected one point, got {cells.shape[1]}")
        return cells

    def _payload(self, position: int) -> Any:
        return position if self._data is None else self._data[position]

    def _nearest(self, cells: Floats, k: int) -> tuple[Floats, Integers]:
        with jobs.running("query", self.n_jobs) as job:
            return self._tree.nearest(cells, k, job)[:2]

    def _within(self, cells: Floats, radius: float) -> tuple[Integers, Floats, Integers]:
        with jobs.running("query_radius", self.n_jobs) as job:
            return self._tree.within(cells, radius, job)

    def _equal_to(self, cells: Floats) -> Integers:
        # A distance of 0 can also be a difference whose square underflows.
        found = self._within(cells, 0.0)[2]
        equal: Integers = found[(self._points[:, found] == cells).all(axis=0)]
        return equal

    def query(self, points: Any, k: int = 1) -> tuple[Floats, Integers]:
        """The nearest indexed points to each of some points.

        Parameters
        ----------
        points : numeric table, or one point
        k : int, default 1

        Returns
        -------
        distances, indices : ndarray of shape (points, k)
            Inf and -1 past the size of the tree.

        Examples
        --------
        >>> tree = mixdist.BallTree([[0, 0], [3, 4], [6, 8]], ["a", "b", "c"])
        >>> tree.query([[3, 3]], k=1)
        (array([[1.]]), array([[1]]))
        """
        return self._nearest(self._queries(points), arguments.whole("k", k))

    def query_radius(self, points: Any, r: float) -> tuple[Array, Array]:
        """The indexed points within a distance of each of some points.

        Parameters
        ----------
        points : numeric table, or one point
        r : float
            Inclusive.

        Returns
        -------
        distances, indices : ndarray of arrays
            One ascending array per point.

        Examples
        --------
        >>> tree = mixdist.BallTree([[0, 0], [3, 4], [6, 8]], ["a", "b", "c"])
        >>> tree.query_radius([0, 0], 5)[1][0]
        array([0, 1])
        """
        offsets, distances, indices = self._within(self._queries(points), arguments.radius(r))
        return split_by_query(offsets, distances), split_by_query(offsets, indices)

    def find(self, point: Any) -> Any:
        """Look a point up.

        Parameters
        ----------
        point : sequence of numbers

        Returns
        -------
        object
            The payload of the first equal point (its position without `data`), or None.

        Examples
        --------
        >>> tree = mixdist.BallTree([[0, 0], [3, 4], [6, 8]], ["a", "b", "c"])
        >>> tree.find([6, 8]), tree.find([1, 1])
        ('c', None)
        """
        equal = self._equal_to(self._one(point))
        return self._payload(int(equal[0])) if len(equal) else None

    def nearest(self, point: Any, k: int = 1) -> list[tuple[float, Floats, Any]]:
        """The nearest points, leaving out those equal to the query.

        Parameters
        ----------
        point : sequence of numbers
        k : int, default 1

        Returns
        -------
        list of (distance, point, payload)
            Up to k of them.

        Examples
        --------
        >>> tree = mixdist.BallTree([[0, 0], [3, 4], [6, 8]], ["a", "b", "c"])
        >>> tree.nearest([0, 0])
        [(5.0, array([3., 4.]), 'b')]
        """
        cells, wanted = self._one(point), arguments.whole("k", k)
        equal = self._equal_to(cells)
        distances, indices = self._nearest(cells, min(wanted + len(equal), len(self)))
        others = ~np.isin(indices, equal)
        found = zip(distances[others][:wanted].tolist(), indices[others].tolist(), strict=True)
        return [(distance, self._points[:, at].copy(), self._payload(at)) for distance, at in found]

    def render(self, max_depth: int = 2) -> str:
        """The tree's balls as text.

        Parameters
        ----------
        max_depth : int, default 2

        Returns
        -------
        str
            One ball per line, indented by depth.

        Examples
        --------
        >>> tree = mixdist.BallTree([[0, 0], [3, 4], [6, 8]], ["a", "b", "c"])
        >>> tree.render()
        '3 points, centre (3, 4), radius 5'
        """
        lines = []
        for depth, size, centre, radius in self._tree.balls(
            arguments.whole("max_depth", max_depth, 0)
        ):
            coordinates = ", ".join(f"{value:.4g}" for value in centre)
            lines.append(
                f"{'  ' * depth}{size} points, centre ({coordinates}), radius {radius:.4g}"
            )
        return "\n".join(lines)

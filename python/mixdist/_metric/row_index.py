"""Encoded rows under a fitted metric, with their search trees."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from .. import _core
from .._schema.schema import Rows
from .._typing import Floats, Integers, Mask, TableLike
from .._utils import arguments
from .._utils.messages import warn
from .calipers import Calipers, calipers_of
from .fitted import FittedMetric


def warn_of_empty_rows(count: int, metric: FittedMetric, say: Callable[[str], None] = warn) -> None:
    if count:
        say(
            f"{count} row(s) with fewer than {metric.least_filled:g} filled cells are left out of "
            "the search, as they would be close to everything; min_filled=0 keeps them"
        )


class RowIndex:
    """What every search runs on. Nothing is computed until it is needed."""

    def __init__(self, metric: FittedMetric, rows: Rows) -> None:
        self.metric, self.rows = metric.without_rows(), rows
        self._searchers: dict[Calipers, _core.Searcher] = {}
        self._warned = False

    def __len__(self) -> int:
        return len(self.rows)

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_searchers": {}}

    def __sizeof__(self) -> int:
        # The rows and their tree. Dask schedules and spills by this figure.
        return 3 * self.rows.cells.nbytes

    @cached_property
    def eligible(self) -> Mask | None:
        """The rows that are full enough to be returned, or None if all are."""
        eligible = self.metric.schema.filled_counts(self.rows.cells) >= self.metric.least_filled
        return None if eligible.all() else eligible

    @property
    def n_left_out(self) -> int:
        return 0 if self.eligible is None else int(np.count_nonzero(~self.eligible))

    def announced(self) -> RowIndex:
        """Itself, after one warning in its life about the rows that it leaves out."""
        if not self._warned:
            warn_of_empty_rows(self.n_left_out, self.metric)
            self._warned = True
        return self

    def encode(self, table: TableLike, owner: str = "MixedMetric") -> Rows:
        """With the codes that new levels have among the indexed rows."""
        return self.metric.encode(table, self.rows, owner)

    def queries(self, table: TableLike) -> Floats | None:
        """What a searcher takes: None stands for the indexed rows, each without itself."""
        return None if table is None else self.encode(table).cells

    def blank(self, rows: Rows) -> Integers:
        """The rows that have no cell that counts, and so are like no row more than another."""
        if self.metric.missing == "match":
            return np.empty(0, np.int64)
        first, *others = (
            cells
            for column, cells in zip(self.metric.schema.columns, rows.cells, strict=True)
            if column.weight
        )
        blank = np.flatnonzero(np.isnan(first))
        for cells in others:
            blank = blank[np.isnan(cells[blank])]
        return blank

    def nearest(
        self,
        table: TableLike,
        k: Any,
        job: _core.Job,
        match_on: Any = None,
        marks: Mask | None = None,
    ) -> tuple[Floats, Integers]:
        k = arguments.whole("n_neighbors", k)
        return self.searcher(match_on).nearest(self.queries(table), k, job, marks=marks)[:2]

    def searcher(self, match_on: Any = None) -> _core.Searcher:
        calipers = calipers_of(self.metric.schema, match_on)
        if calipers not in self._searchers:
            self._searchers[calipers] = _core.Searcher(
                self.metric.core, self.rows.cells, self.eligible, calipers
            )
        return self._searchers[calipers]

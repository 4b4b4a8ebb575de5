"""The fitted columns of a table, and tables encoded by them."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .. import _core
from .._table.frames import Frame, Header, as_frame
from .._typing import Array, Floats, Integers
from .._utils.memory import empty
from .columns import Column, LevelColumn, NewLevels, OptionColumn, decoded
from .recognisers.identifiers import DISTINCT_TEXT
from .recognisers.labels import meanings


@dataclass(frozen=True)
class Rows:
    """An encoded table."""

    # Of shape (columns in use, rows), with NaN for a gap.
    cells: Floats
    index: pd.Index[Any]
    # By column in use: the codes given to levels that were not seen at fit.
    unseen: dict[int, NewLevels] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.index)

    def take(self, rows: slice | Integers) -> Rows:
        cells = self.cells[:, rows] if isinstance(rows, slice) else self.cells.take(rows, axis=1)
        return replace(self, cells=np.ascontiguousarray(cells), index=self.index[rows])


def allocate(n_columns: int, n_rows: int) -> Floats:
    what = f"a table of {n_rows:,} rows and {n_columns:,} columns"
    remedy = "work on a part of it, or use mixdist.distributed"
    return empty((n_columns, n_rows), np.float64, what, remedy)


@dataclass(frozen=True)
class Schema:
    header: Header
    columns: list[Column]
    # Constant or empty at fit. They are not read again, but centres and imputed cells show them.
    dropped: list[Column]
    # Why each other column is not read, by its position.
    left_out: dict[int, str] = field(default_factory=dict)

    @property
    def labels(self) -> pd.Index[Any]:
        return label_index([column.label for column in self.columns])

    @property
    def kinds(self) -> list[str]:
        return [column.kind for column in self.columns]

    @cached_property
    def slots(self) -> dict[int, list[int]]:
        """By position in the table, those of its columns here. Only a set has several."""
        found: dict[int, list[int]] = {}
        for slot, column in enumerate(self.columns):
            found.setdefault(column.position, []).append(slot)
        return found

    def filled_counts(self, cells: Floats) -> Array:
        """By row, the number of the table's cells that are no gaps."""
        if len(self.slots) < len(self.columns):
            cells = cells[[slots[0] for slots in self.slots.values()]]
        return _core.filled_cells(cells)

    def report(self) -> pd.DataFrame:
        """The `kind` of every column of the fitted table, and the `reason` for it."""
        found = {position: ("ignore", reason) for position, reason in self.left_out.items()}
        for column in self.dropped:
            found[column.position] = "ignore", "empty" if np.isnan(column.typical) else "constant"
        found.update(
            (column.position, (column.kind, column.explanation)) for column in self.columns
        )
        for position, slots in self.slots.items():
            flags = [own for slot in slots if isinstance(own := self.columns[slot], OptionColumn)]
            if flags:
                found[position] = "set", f"{flags[0].reason}: {', '.join(f.option for f in flags)}"
        return pd.DataFrame(
            [found.get(position, ("ignore", "")) for position in range(len(self.header.labels))],
            index=label_index(self.header.labels),
            columns=["kind", "reason"],
        )

    def canonical_order(self) -> list[int]:
        """Slots by the columns' statistics and then their labels, so not by the table's order."""
        keys = [(round(c.expected, 12), len(c.levels), str(c.label)) for c in self.columns]
        return sorted(range(len(keys)), key=keys.__getitem__)

    def uncompared_text(self) -> list[Hashable]:
        """The columns of distinct text, such as names, that the fit left out and are no ids."""
        reasons = self.left_out.items()
        labels = [self.header.labels[at] for at, why in reasons if why == DISTINCT_TEXT.reason]
        return [label for label in labels if "id" not in meanings(label)]

    def locate(self, frame: Frame, owner: str = "the model") -> list[int]:
        return self.header.locate(frame.header, [column.position for column in self.columns], owner)

    def encode(self, table: Any, beside: Rows | None = None, owner: str = "the model") -> Rows:
        """With `beside`, a new level gets the code that it has in those rows."""
        frame = as_frame(table)
        if len(frame) == 0 and not frame.header.labels:
            return Rows(allocate(len(self.columns), 0), frame.index)
        positions = self.locate(frame, owner)
        rows = Rows(allocate(len(positions), len(frame)), frame.index)
        for slots in self.slots.values():
            first, position = self.columns[slots[0]], positions[slots[0]]
            with frame.naming(position):
                cells = frame.cells(
                    position, first.kind == "numeric" and first.notation is not None
                )
                for slot in slots:
                    unseen = NewLevels(None if beside is None else beside.unseen.get(slot))
                    self.columns[slot].encode(cells, rows.cells[slot], unseen)
                    if unseen:
                        rows.unseen[slot] = unseen
        return rows

    def unclipped(self, slot: int, frame: Frame, encoded: Floats) -> Floats:
        """One column's cells. A winsorised one is read again, as encoding hides its tails."""
        column, cells = self.columns[slot], np.asarray(encoded[slot])
        if column.winsorised:
            [position], cells = self.header.locate(frame.header, [column.position]), cells.copy()
            # The vast range admits any number that clipping would have admitted.
            unbounded = replace(column, winsorised=False, range=np.inf)
            with frame.naming(position):
                unbounded.encode(frame.cells(position), cells, NewLevels())
        return cells

    def decode(self, cells: Floats) -> pd.DataFrame:
        """A frame in the table's own order, units and level names."""
        values = {
            position: decoded([self.columns[slot] for slot in slots], [*cells[slots]])
            for position, slots in self.slots.items()
        }
        for column in self.dropped:
            values[column.position] = column.decode(np.full(cells.shape[1], column.typical))
        frame = pd.DataFrame(dict(sorted(values.items())))
        frame.columns = label_index([self.header.labels[at] for at in sorted(values)], name=None)
        return frame

    def knowing(self, rows: Rows) -> Schema:
        """With the new levels of `rows` as known ones."""
        columns = [
            replace(column, levels=[*column.levels, *rows.unseen[slot].in_order()])
            if slot in rows.unseen and isinstance(column, LevelColumn)
            else column
            for slot, column in enumerate(self.columns)
        ]
        return replace(self, columns=columns)


def label_index(labels: list[Hashable], name: str | None = "column") -> pd.Index[Any]:
    return pd.Index(labels, name=name, tupleize_cols=False)

"""Tables that must hold plain numbers."""

from typing import Any

import numpy as np

from .._table.cells import CellError
from .._table.frames import Frame, Header, as_frame
from .._table.text.numbers import NumberNotation
from .._typing import Floats
from .columns import NumberColumn
from .schema import allocate

# Squares of larger numbers could overflow.
_LARGEST = 1e150


def read_points(
    table: Any, fitted: Header | None = None, owner: str = "the model"
) -> tuple[Floats, Frame]:
    """The numbers in the shape (columns, rows), with any strides, and in the fitted order."""
    frame = as_frame(table)
    positions = list(range(len(frame.header.labels)))
    if fitted is None:
        frame.header.require_distinct()
    elif len(frame) == 0 and not positions:
        return allocate(len(fitted.labels), 0), frame
    else:
        positions = fitted.locate(frame.header, range(len(fitted.labels)), owner)
    if type(table) is np.ndarray and table.dtype.kind == "f" and table.flags.aligned:
        points = table.astype(np.float64, copy=False).T
    else:
        points = allocate(len(positions), len(frame))
        for slot, position in enumerate(positions):
            column = NumberColumn(
                frame.header.labels[position], position, notation=NumberNotation()
            )
            with frame.naming(position):
                points[slot] = column.offsets(frame.cells(position))
    if (
        max(
            np.fmax.reduce(points, axis=None, initial=0),
            -np.fmin.reduce(points, axis=None, initial=0),
        )
        > _LARGEST
    ):
        slot, row = np.argwhere(np.abs(points) > _LARGEST)[0].tolist()
        with frame.naming(positions[slot]):
            raise CellError(row, float(points[slot, row]), f"is not within ±{_LARGEST:g}")
    return points, frame

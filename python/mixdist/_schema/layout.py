"""Refuses files whose title, units, total or separator has passed for data."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from .._table.cells import CellError, Factorized, Numbers, Times
from .._table.frames import Frame
from .._table.text.measurements import may_be_measurement
from .._table.text.shapes import Shapes
from .._table.text.spelling import keys_of
from .._typing import Floats
from .._utils.messages import brief, listing
from .columns import Column, NumberColumn
from .recognisers.identifiers import is_unnamed
from .verdicts import Candidate

_TOTAL = re.compile(r"\b(?:totals?|totale|totaal|sum|summe|gesamt|overall|all)\b")
_SKIP = "Read the file with skiprows= or header=, so that its header gives the labels"


def check_header(frame: Frame, columns: Sequence[Candidate]) -> None:
    """Declaring the columns' kinds says that the labels are meant."""
    labels = frame.header.labels
    texts = [
        column
        for column in columns
        if isinstance(column.cells, Factorized) and column.cells.levels and not column.declared.kind
    ]
    if (
        len(labels) == len(texts) == 1
        and isinstance(labels[0], str)
        and any(mark in labels[0] and mark in _first_text(texts[0]) for mark in ";\t|")
    ):
        raise ValueError(
            f"the table has the one column {brief(labels[0])}, so its file seems to have another "
            "separator. Read it with sep="
        )
    nameless = [c.label for c in texts if is_unnamed(c.label) and not c.is_saved_index]
    if nameless and 2 * len(nameless) >= sum(c.verdict.reason != "empty" for c in columns):
        raise ValueError(
            f"the columns {listing(nameless)} hold text and have no names, so a title seems to "
            f"stand above the header. {_SKIP}, or declare their kinds"
        )


def check_first_row(frame: Frame, columns: Sequence[Candidate]) -> None:
    """Units, or a header under a title, stand before every number of the table."""
    odd = [column.label for column in columns if column.odd_start]
    if not frame.rows_are_real or not (len(odd) > 1 or any(map(is_unnamed, odd))):
        return
    end = 1 + max(column.odd_start[0] for column in columns if column.odd_start)
    if all(c.cells.gaps()[:end].all() for c in columns if not isinstance(c.cells, Factorized)):
        raise ValueError(
            f"the first row has text in {listing(odd)}, where the others have numbers or dates, so "
            "it seems to hold units, or the header under a title. Leave those out with skiprows="
        )


def _first_text(column: Candidate) -> str:
    return str(column.cells.factorized().levels[0])


def check_index(frame: Frame) -> None:
    """Under a title with no separators, pandas takes all but the last column for the index."""
    index = frame.index
    if len(frame.header.labels) > 2 or isinstance(index, pd.RangeIndex) or any(index.names):
        return
    for level in range(index.nlevels):
        values = index.get_level_values(level)[:200]
        if values.dtype.kind == "O" and _have_a_heading(values.tolist()):
            raise ValueError(
                f"the table has only the column {listing(frame.header.labels)}, and its index "
                f"holds {brief(values[:3].tolist())}, so a title seems to stand above the header. "
                f"{_SKIP}, or reset the index"
            )


def _have_a_heading(values: list[Any]) -> bool:
    """Whether a few words are followed by many numbers or dates."""
    texts = [value for value in values if isinstance(value, str)]
    shapes = Shapes(texts or [""])
    measured = np.array([*map(may_be_measurement, shapes.shapes)])[shapes.codes]
    return bool(len(set(texts)) > 12 and not measured[:10].all() and measured[10:].mean() >= 0.9)


def total_row(frame: Frame, column: Column, cells: Floats) -> str:
    """A doubt if the last row holds the sum of the others, and an error if it also says so."""
    if not isinstance(column, NumberColumn) or cells[-1] != column.high or len(cells) < 5:
        return ""
    rest = cells[:-1]
    # The cells and their sum may each have been rounded.
    if np.count_nonzero(rest > 0) < 4 or not np.isclose(
        np.nansum(rest), cells[-1], rtol=1e-4, atol=0
    ):
        return ""
    last = frame.take(np.array([len(frame) - 1]))
    for position in range(len(frame.header.labels)):
        cell = last.column(position)
        if isinstance(cell, (Numbers, Times)):
            continue
        text = next(iter(cell.levels if isinstance(cell, Factorized) else cell), None)
        if isinstance(text, str) and _TOTAL.search(str(keys_of([text])[0])):
            with frame.naming(position):
                raise CellError(
                    len(frame) - 1,
                    text,
                    f"marks a row of totals: its {column.label!r} is the sum of the other rows. "
                    "Leave it out, as with skipfooter=1, or keep it with "
                    f"kinds={{{column.label!r}: 'numeric'}}",
                )
    return "In {}, the last row holds the sum of the others, so it may be a row of totals."

"""Fits one column: its kind, its levels or scale, and its cells as the core's numbers."""

from __future__ import annotations

import math
import re
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from .._table.cells import Cells, Coded, Times, as_objects
from .._table.converting import as_numbers, as_times, parse_number
from .._table.reading import read
from .._typing import Floats
from .._utils.messages import brief, listing, warn
from .columns import Column, check_spellings, holds_times
from .kinds import filled, infer_kind
from .overrides import Override

_IDENTIFIER_ROWS = 50
_IDENTIFIER_SHARE = 0.9
_SAVED_INDEX = re.compile(r"Unnamed: \d+|")


def fit_column(
    label: Hashable,
    position: int,
    cells: Cells,
    counts: Floats | None,
    override: Override,
    integer_codes: bool,
    out: Floats,
) -> Column:
    """Encodes the cells into `out`. `counts` says how many rows each cell stands for."""
    empty = cells.gaps().all()
    kind = override.kind or (
        "nominal" if empty else infer_kind(label, cells, counts, integer_codes)
    )
    if (
        override.kind is None
        and not empty
        and isinstance(label, str)
        and _SAVED_INDEX.fullmatch(label)
    ):
        warn(
            f"column {label!r} has no name, so it may be a row index that was saved with the "
            f"table. Read the file with index_col=, or pass kinds={{{label!r}: 'ignore'}}"
        )
    column = Column(label, position, kind)
    if kind == "numeric":
        _fit_numbers(column, cells, override.span, out)
        return column
    coded = cells.coded()
    if kind == "asymmetric":
        column.levels = [False, True]
    elif kind == "ordinal":
        column.levels = override.order or _own_order(label, coded)
    else:
        column.levels = _sorted((coded.used() if coded.categorical else coded).levels)
        _check_levels(column, coded, counts, declared=override.kind is not None)
    column.encode_levels(coded, out, {})
    return column


def _sorted(levels: Iterable[Any]) -> list[Any]:
    """An order that depends on the levels alone, so that codes are the same in any container."""
    distinct = dict.fromkeys(levels)
    try:
        return sorted(distinct)
    except TypeError:
        return sorted(distinct, key=lambda level: (type(level).__name__, repr(level)))


def _own_order(label: Hashable, cells: Coded) -> list[Any]:
    if cells.ordered:
        return cells.levels
    levels = cells.used().levels
    numbers = [parse_number(level) if isinstance(level, str) else level for level in levels]
    if None in numbers or any(isinstance(level, bytes) for level in levels):
        raise ValueError(
            "it is declared ordinal, but its text has no order of its own. State one, lowest "
            f"first, with ordinal={{{label!r}: [...]}} or an ordered Categorical. Its levels are "
            f"{listing(levels, 12)}"
        )
    for code, level in enumerate(cells.levels):
        if isinstance(level, float) and math.isinf(level):
            raise cells.error(code, "is not a finite number")
    try:
        return sorted(set(numbers))
    except TypeError:
        raise ValueError(
            f"it is declared ordinal, but its levels {listing(levels)} have no common order"
        ) from None


def _check_levels(column: Column, cells: Coded, counts: Floats | None, declared: bool) -> None:
    check_spellings(column)
    n_rows = len(cells) if counts is None else counts.sum()
    distinct = len(column.levels)
    if (
        not declared
        and n_rows >= _IDENTIFIER_ROWS
        and distinct > 20
        and distinct >= _IDENTIFIER_SHARE * filled(cells, counts)
    ):
        warn(
            f"column {column.label!r} is nominal with {distinct} distinct values in {int(n_rows)} "
            "rows: an identifier, or numbers that did not parse. Leave it out with "
            f"kinds={{{column.label!r}: 'ignore'}}, or keep it with categorical="
        )


def _fit_numbers(column: Column, cells: Cells, span: tuple[Any, Any] | None, out: Floats) -> None:
    if isinstance(cells, Coded):
        cells = as_times(cells) if holds_times(cells) else as_numbers(cells)
    if isinstance(cells, Times):
        column.time_axis, column.zone = cells.axis, cells.zone
    column.origin = cells.origin()
    out[:] = column.numbers(cells)
    ends = out if span is None else _span(column, span)
    low, high = float(np.fmin.reduce(ends)), float(np.fmax.reduce(ends))
    # A power of two is exact, and keeps the range and its inverse within the floats.
    if high - low > 1e150 or 0 < high - low < 1e-150:
        column.shrink = 2.0 ** (-600 if high - low > 1 else 600)
        with np.errstate(over="ignore"):
            out *= column.shrink
    if not math.isnan(low):
        column.low, column.high = low * column.shrink, high * column.shrink
    if span is not None:
        column.range = column.high - column.low
        column.require_near(out)


def _span(column: Column, span: tuple[Any, Any]) -> Floats:
    try:
        ends = column.numbers(read(as_objects(span)))
    except ValueError:
        ends = np.full(2, np.nan)
    if not ends[0] < ends[1]:
        raise ValueError(
            "ranges needs two finite values of the column's type, low before high, got "
            f"{brief(span)}"
        )
    return ends

"""Decides a column's kind. Each recogniser, in order, accepts it or passes it on."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
import pandas as pd

from .._table.cells import Coded, Numbers, Times
from .._table.converting import ISO_DATE, as_numbers, as_times, parse_number
from .._typing import Array
from .._utils.messages import brief, warn
from .verdicts import Candidate, Verdict

MOST_CODES = 10
_IDENTIFIER_ROWS = 50
_IDENTIFIER_SHARE = 0.9
_SAVED_INDEX = re.compile(r"Unnamed: \d+|")
_ZERO_PADDED = re.compile(r"\s*[+-]?0[0-9]")
_LOCAL_NUMBER = re.compile(r"\s*[+-]?[$€£]?\s?\d[\d.,'\s]*\s?[%$€£]?\s*")
_LOCAL_DATE = re.compile(r"\s*\d{1,4}([./-])(?:\d{1,2}|[A-Za-z]{3})\1\d{2,4}(?: .*)?\s*")
_WRITTEN_DATE = re.compile(r"\s*(?:[A-Za-z]{3,9}\.? \d\d?,|\d\d?\.? [A-Za-z]{3,9}\.?) \d{4}\s*")


def declared(column: Candidate) -> Verdict | None:
    kind, cells = column.declared.kind, column.cells
    if kind is None:
        return None
    if kind == "numeric" and isinstance(cells, Coded):
        cells = _measurements(cells)
    return Verdict(kind, "declared", cells)


def empty(column: Candidate) -> Verdict | None:
    return Verdict("nominal", "empty", column.cells) if column.cells.gaps().all() else None


def saved_index(column: Candidate) -> None:
    if isinstance(column.label, str) and _SAVED_INDEX.fullmatch(column.label):
        warn(
            f"column {column.label!r} has no name, so it may be a row index that was saved with "
            f"the table. Read the file with index_col=, or pass "
            f"kinds={{{column.label!r}: 'ignore'}}"
        )


def times(column: Candidate) -> Verdict | None:
    cells = column.cells
    return Verdict("numeric", cells.axis, cells) if isinstance(cells, Times) else None


def numbers(column: Candidate) -> Verdict | None:
    cells = column.cells
    if not isinstance(cells, Numbers):
        return None
    codes = _codes(cells, column) if column.integer_codes else None
    if codes is not None and cells.whole:
        return Verdict("nominal", "few integers", cells)
    if codes is not None and 3 <= len(codes) < column.filled and cells.gaps().any():
        warn(
            f"column {column.label!r} holds {len(codes)} whole numbers and gaps. It is numeric, "
            "but without the gaps it would be read as integer codes, which are nominal. Say which "
            f"with kinds={{{column.label!r}: ...}}"
        )
    return Verdict("numeric", "numbers", cells)


def ordered_categories(column: Candidate) -> Verdict | None:
    ordered = isinstance(column.cells, Coded) and column.cells.ordered
    return Verdict("ordinal", "ordered categories", column.cells) if ordered else None


def numbers_as_text(column: Candidate) -> Verdict | None:
    cells = column.cells.coded()
    if cells.categorical or _kind_of_text(column, cells) != "numeric":
        return None
    return Verdict("numeric", "numbers as text", _measurements(cells))


def levels(column: Candidate) -> Verdict:
    cells = column.cells.coded()
    n_rows = len(cells) if column.counts is None else column.counts.sum()
    distinct = len((cells.used() if cells.categorical else cells).levels)
    if n_rows >= _IDENTIFIER_ROWS and 20 < distinct >= _IDENTIFIER_SHARE * column.filled:
        warn(
            f"column {column.label!r} is nominal with {distinct} distinct values in {int(n_rows)} "
            "rows: an identifier, or numbers that did not parse. Leave it out with "
            f"kinds={{{column.label!r}: 'ignore'}}, or keep it with categorical="
        )
    return Verdict("nominal", "levels", cells)


RECOGNISERS: tuple[Callable[[Candidate], Verdict | None], ...] = (
    declared,
    empty,
    saved_index,
    times,
    numbers,
    ordered_categories,
    numbers_as_text,
    levels,
)


def recognise(column: Candidate) -> Verdict:
    return next(filter(None, (recogniser(column) for recogniser in RECOGNISERS)))


def _measurements(cells: Coded) -> Numbers | Times:
    holds_times = any(
        isinstance(level, (pd.Timestamp, pd.Timedelta))
        or (isinstance(level, str) and ISO_DATE.fullmatch(level))
        for level in cells.levels[:2]
    )
    return as_times(cells) if holds_times else as_numbers(cells)


def _codes(cells: Numbers, column: Candidate) -> Array | None:
    """The distinct values, if they are few whole numbers that look like codes."""
    if len(set(cells.take(np.arange(min(len(cells), 64))).observed().tolist())) > MOST_CODES:
        return None
    distinct = pd.unique(cells.observed())
    if not 0 < len(distinct) <= MOST_CODES or not all(
        float(value).is_integer() for value in distinct
    ):
        return None
    close = int(distinct.max()) - int(distinct.min()) < MOST_CODES
    return distinct if close or column.filled >= 2 * len(distinct) else None


def _kind_of_text(column: Candidate, cells: Coded) -> str:
    label, levels = column.label, cells.levels
    if not any(map(_may_be_data, levels[:32])):
        return "nominal"
    numbers = [None if isinstance(level, bool) else parse_number(level) for level in levels]
    others = [level for level, number in zip(levels, numbers) if number is None]
    text = [level for level in levels if isinstance(level, str)]
    many = len(set(numbers) - {None}) > MOST_CODES
    if not others:
        if any(map(_ZERO_PADDED.match, text)):
            return "nominal"
        many = many or any(isinstance(level, float) for level in levels)
        if many and text:
            warn(
                f"column {label!r} holds numbers as text and is read as numeric. If they are "
                f"codes, pass categorical=[{label!r}]"
            )
        elif not many and text and _codes(as_numbers(cells), column) is None:
            warn(
                f"column {label!r} holds a few numbers as text and is read as nominal. If they are "
                f"amounts, pass kinds={{{label!r}: 'numeric'}}"
            )
        return "numeric" if many else "nominal"
    # Measurements or dates with a stray text among them: encoding will point at that cell.
    measured = sum(
        isinstance(level, (float, pd.Timestamp)) or (many and type(level) is int)
        for level in levels
    )
    if 2 * measured > len(levels):
        return "numeric"
    _warn_of_unparsed(label, others, mostly_numbers=many and len(others) * 4 <= len(levels))
    return "nominal"


def _may_be_data(level: Any) -> bool:
    if not isinstance(level, str):
        return True
    return level.lstrip()[0] in "0123456789+-.$€£" or bool(_WRITTEN_DATE.fullmatch(level))


def _warn_of_unparsed(label: Hashable, others: list[Any], mostly_numbers: bool) -> None:
    def mostly(*patterns: re.Pattern[str]) -> bool:
        sample = [level[:100] if isinstance(level, str) else "" for level in others[:100]]
        fitting = [text for text in sample if any(pattern.fullmatch(text) for pattern in patterns)]
        return 2 * len(fitting) > len(sample)

    if mostly(ISO_DATE, _LOCAL_DATE, _WRITTEN_DATE):
        cause = "dates as text; parse them with pandas.to_datetime"
    elif mostly(_LOCAL_NUMBER):
        cause = (
            "numbers that did not parse; read the file with decimal= or thousands=, or strip the "
            "units"
        )
    elif mostly_numbers:
        cause = "numbers with text among them; make such cells missing, as with na_values="
    else:
        return
    warn(
        f"column {label!r} is read as nominal, but with {brief(others[0])} it looks like {cause}. "
        f"If they are labels, pass categorical=[{label!r}]"
    )

"""Infers a column's kind from its cells."""

from __future__ import annotations

import re
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from .._table.cells import Cells, Coded, Numbers, Times
from .._table.converting import ISO_DATE, as_numbers, parse_number
from .._typing import Array, Floats
from .._utils.messages import brief, warn

MOST_CODES = 10
_ZERO_PADDED = re.compile(r"\s*[+-]?0[0-9]")
_LOCAL_NUMBER = re.compile(r"\s*[+-]?[$€£]?\s?\d[\d.,'\s]*\s?[%$€£]?\s*")
_LOCAL_DATE = re.compile(r"\s*\d{1,4}([./-])(?:\d{1,2}|[A-Za-z]{3})\1\d{2,4}(?: .*)?\s*")
_WRITTEN_DATE = re.compile(r"\s*(?:[A-Za-z]{3,9}\.? \d\d?,|\d\d?\.? [A-Za-z]{3,9}\.?) \d{4}\s*")


def infer_kind(label: Hashable, cells: Cells, counts: Floats | None, integer_codes: bool) -> str:
    """Without `integer_codes`, every column of numbers is numeric."""
    if isinstance(cells, Times):
        return "numeric"
    if isinstance(cells, Coded):
        return (
            "ordinal"
            if cells.ordered
            else "nominal"
            if cells.categorical
            else _kind_of_text(label, cells, counts)
        )
    if not integer_codes:
        return "numeric"
    codes = _codes(cells, counts)
    if cells.whole:
        return "numeric" if codes is None else "nominal"
    if (
        codes is not None
        and len(codes) >= 3
        and cells.gaps().any()
        and filled(cells, counts) > len(codes)
    ):
        warn(
            f"column {label!r} holds {len(codes)} whole numbers and gaps. It is numeric, but "
            "without the gaps it would be read as integer codes, which are nominal. Say which "
            f"with kinds={{{label!r}: ...}}"
        )
    return "numeric"


def filled(cells: Cells, counts: Floats | None) -> int:
    observed = ~cells.gaps()
    return int(np.count_nonzero(observed) if counts is None else counts[observed].sum())


def _codes(cells: Numbers, counts: Floats | None) -> Array | None:
    """The distinct values, if they are few whole numbers that look like codes."""
    if len(set(cells.take(np.arange(min(len(cells), 64))).observed().tolist())) > MOST_CODES:
        return None
    distinct = pd.unique(cells.observed())
    if not 0 < len(distinct) <= MOST_CODES or not all(
        float(value).is_integer() for value in distinct
    ):
        return None
    close = int(distinct.max()) - int(distinct.min()) < MOST_CODES
    return distinct if close or filled(cells, counts) >= 2 * len(distinct) else None


def _kind_of_text(label: Hashable, cells: Coded, counts: Floats | None) -> str:
    levels = cells.levels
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
        elif not many and text and _codes(as_numbers(cells), counts) is None:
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

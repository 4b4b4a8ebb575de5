"""Columns that name a row or a place, and do not describe it."""

import re
from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from ..._table.cells import Factorized, Numbers
from ..._table.text.spelling import GAPS, keys_of
from ..._table.texts import Unmerged
from ..verdicts import Candidate, Verdict
from .labels import meanings

_LEAST_ROWS = 50
_DISTINCT_SHARE = 0.9
# What pandas, polars and R call a column with no name.
UNNAMED = re.compile(r"\s*|Unnamed: \d+(_level_\d+)?|_duplicated_\d+|__UNNAMED__\d+|\.\.\.\d+")
_INDEX_NAMES = re.compile(r"Unnamed: 0(\.\d+)*|__index_level_\d+__|row_?names?|row\.names", re.I)
_MAY_BE_ROW_NUMBERS = "Read {} as ranks, though they may be row numbers in another order."
DISTINCT_TEXT = Verdict("ignore", "text that is nearly all distinct")
_NEARLY_DISTINCT = "Kept {}, whose values are nearly all distinct, as in an identifier."


def is_unnamed(label: Hashable) -> bool:
    return isinstance(label, str) and UNNAMED.fullmatch(label) is not None


def index_positions(labels: Sequence[Hashable]) -> set[int]:
    """An index is saved in front of the named columns. Other nameless columns hold data."""
    leading = next((place for place, label in enumerate(labels) if not is_unnamed(label)), 0)
    named = (
        place
        for place, label in enumerate(labels)
        if isinstance(label, str) and _INDEX_NAMES.fullmatch(label)
    )
    return {*range(leading), *named}


def saved_index(column: Candidate) -> Verdict | None:
    is_spare = column.is_saved_index and not column.needed
    return Verdict("ignore", "a saved row index") if is_spare else None


def named_codes(column: Candidate) -> Verdict | None:
    cells, says = column.cells, meanings(column.label)
    if column.literal or not isinstance(cells, Numbers):
        return None
    if "postal code" in says and cells.are_whole() and cells.ends[0] >= 0:
        return Verdict("nominal", "postal codes")
    if "code" not in says or column.integers == "numeric":
        return None
    if _count_reaches(column, cells, column.filled):
        return None
    return Verdict("nominal", "numbers that repeat, named like a code")


def integer_identifier(column: Candidate) -> Verdict | None:
    cells, says = column.cells, meanings(column.label)
    if not isinstance(cells, Numbers) or column.literal or column.needed:
        return None
    if column.rows < _LEAST_ROWS or not cells.start_whole() or "postal code" in says:
        return None
    if "key" in says:
        # A few repeats, as of rows that were entered twice, make no categories of identifiers.
        least = column.filled * (1 if says.isdisjoint(("id", "code")) else _DISTINCT_SHARE)
        if (
            least >= 0.9 * _LEAST_ROWS
            and cells.are_whole()
            and _count_reaches(column, cells, least)
        ):
            return Verdict("ignore", "distinct whole numbers, named like an identifier")
        return None
    if cells.start_distinct < len(cells.start) or "amount" in says:
        return None
    # Floats come from a counter only where blank rows have made them so.
    if not cells.whole and not (column.gaps and cells.are_whole()):
        return None
    low, high = cells.ends
    fills_span = low in (0, 1) and high - low + 1 == column.filled >= _LEAST_ROWS
    if not fills_span or not _count_reaches(column, cells, column.filled):
        return None
    if column.gaps and not column.gaps_everywhere(column.gaps):
        return None
    # Out of order, they are ranks, or the row numbers of a table that was shuffled or sorted.
    if column.is_first or _ascend(column, cells):
        return Verdict("ignore", "row numbers")
    if "rank" not in says:
        column.doubt = _MAY_BE_ROW_NUMBERS
    return None


def _ascend(column: Candidate, cells: Numbers) -> bool:
    if column.source is not None:
        return column.source.ascends()
    values = cells.observed()
    return bool((values[1:] > values[:-1]).all())


def _count_reaches(column: Candidate, cells: Numbers, least: float) -> bool:
    """Whether it has at least so many distinct values."""
    if column.source is not None and column.source.is_sampled():
        return column.source.has_distinct(least)
    values, (low, high) = cells.observed(), cells.ends
    if cells.whole and high - low + 1 < least:
        return False
    if not cells.whole or high - low >= 8 * len(values):
        return len(pd.unique(values)) >= least
    seen = np.zeros(int(high - low) + 1, dtype=bool)
    seen[(values - values.dtype.type(low)).astype(np.intp, copy=False)] = True
    return bool(np.count_nonzero(seen) >= least)


def long_text(column: Candidate) -> Verdict | None:
    """Spares the plainest identifiers their levels. Other unmerged text now gets them."""
    cells = column.cells
    if not isinstance(cells, Unmerged):
        return None
    is_spare = not (column.needed or "postal code" in meanings(column.label))
    if is_spare and cells.levels.count_distinct() > _DISTINCT_SHARE * len(cells):
        return DISTINCT_TEXT
    column.cells = cells.factorized()
    return None


def text_identifier(column: Candidate) -> Verdict | None:
    cells = column.cells
    if not isinstance(cells, Factorized) or column.literal or len(cells.levels) < _LEAST_ROWS * 0.9:
        return None
    has_few = column.source is None and len(cells.levels) < _DISTINCT_SHARE * column.filled
    if has_few and GAPS.isdisjoint(keys_of(cells.levels)):
        return None
    rows = cells.rows_by_level(column.counts)
    repeated = np.flatnonzero(rows > 1).tolist()
    keys = keys_of([cells.levels[code] for code in repeated])
    filled = rows.sum() - sum(
        rows[code] for code, key in zip(repeated, keys, strict=True) if key in GAPS
    )
    least = _DISTINCT_SHARE * filled
    if column.source is not None and column.source.is_sampled():
        distinct = column.source.has_distinct(least)
    else:
        distinct = len(cells.levels) >= least
    if filled < _LEAST_ROWS or not distinct or "postal code" in meanings(column.label):
        return None
    if column.needed:
        return Verdict("nominal", "labels, nearly all distinct", _NEARLY_DISTINCT)
    return DISTINCT_TEXT

"""Columns that name a row or a place, and do not describe it."""

import functools
import re
from collections.abc import Hashable, Sequence

import numpy as np

from ..._table.cells import Factorized, Numbers
from ..._table.text.spelling import GAPS, keys_of
from ..._table.texts import Unmerged
from ..verdicts import Candidate, Verdict

_LEAST_ROWS = 50
_DISTINCT_SHARE = 0.9
# What pandas, polars and R call a column with no name.
UNNAMED = re.compile(r"\s*|Unnamed: \d+(_level_\d+)?|_duplicated_\d+|__UNNAMED__\d+|\.\.\.\d+")
_INDEX_NAMES = re.compile(r"Unnamed: 0(\.\d+)*|__index_level_\d+__|row_?names?|row\.names", re.I)
_WORDS = re.compile(r"[A-Z]{2,}(?![a-z])|[A-Z]?[a-z]+")
_ID_WORDS = frozenset("id uid uuid guid identifier idnum idno".split())  # noqa: SIM905
_KEY_WORDS = frozenset("key pk index idx serial rownum seqn".split())  # noqa: SIM905
# Only as the last word: "number of visits" is an amount.
_NUMBERING = frozenset("no nr number code".split())  # noqa: SIM905
# Most words that end in "id", such as "paid", are none of these.
_JOINED_ID = re.compile(
    r"(?:row|obs|case|rec(?:ord)?|user|cust(?:omer)?|client|member|account|order|invoice|item|"
    r"prod(?:uct)?|trans(?:action)?|visit(?:or)?|session|event|pat(?:ient)?|person|passenger|"
    r"sub(?:j|ject)?|stud(?:ent)?|emp(?:loyee)?|resp(?:ondent)?|sample|loan|hh|household|"
    r"object|unique)(?:id|key|no)"
)
_POSTAL = re.compile(
    r"(?<!\bby )(?<!\bper )(?<!\bin )\b(?:zip|plz|(?:zip|post|postal) ?code|postal)$"
)
_WITH_REPEATS = "Read {} as amounts, though the name suggests an identifier."
_MAY_BE_ROW_NUMBERS = "Read {} as ranks, though they may be row numbers in another order."
DISTINCT_TEXT = Verdict("ignore", "text that is nearly all distinct")
_NEARLY_DISTINCT = "Kept {}, whose values are nearly all distinct, as in an identifier."


@functools.lru_cache(maxsize=4096)
def _words(label: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORDS.findall(label))


@functools.lru_cache(maxsize=4096)
def says_id(label: Hashable) -> bool:
    words = _words(label) if isinstance(label, str) else ()
    return any(word in _ID_WORDS or _JOINED_ID.fullmatch(word) for word in words)


@functools.lru_cache(maxsize=4096)
def says_key(label: Hashable) -> bool:
    words = _words(label) if isinstance(label, str) else ()
    numbered = len(words) > 1 and words[-1] in _NUMBERING
    return says_id(label) or numbered or not _KEY_WORDS.isdisjoint(words)


@functools.lru_cache(maxsize=4096)
def _says_postal(label: Hashable) -> bool:
    return isinstance(label, str) and _POSTAL.search(" ".join(_words(label))) is not None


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


def postal_code(column: Candidate) -> Verdict | None:
    cells = column.cells
    if column.literal or not _says_postal(column.label):
        return None
    is_code = isinstance(cells, Numbers) and cells.are_whole() and cells.ends[0] >= 0
    return Verdict("nominal", "postal codes") if is_code else None


def names_things(label: Hashable) -> bool:
    """Whether the label says that numbers in its column are no amounts."""
    words = _words(label) if isinstance(label, str) else ()
    return says_key(label) or _says_postal(label) or words == ("code",)


def integer_identifier(column: Candidate) -> Verdict | None:
    cells = column.cells
    if not isinstance(cells, Numbers) or column.literal or column.needed:
        return None
    if column.rows < _LEAST_ROWS or not cells.start_whole():
        return None
    if cells.start_distinct < len(cells.start) and not says_id(column.label):
        return None
    if says_key(column.label):
        if cells.are_whole() and _all_distinct(column, cells):
            return Verdict("ignore", "distinct whole numbers, named like an identifier")
        if says_id(column.label) and cells.are_whole():
            column.doubt = _WITH_REPEATS
        return None
    # Floats come from a counter only where blank rows have made them so.
    if not cells.whole and not (column.gaps and cells.are_whole()):
        return None
    low, high = cells.ends
    counts_up = low in (0, 1) and high - low + 1 == column.filled and _all_distinct(column, cells)
    if not counts_up or (column.gaps and not column.gaps_everywhere(column.gaps)):
        return None
    # Out of order, they are ranks, or the row numbers of a table that was shuffled or sorted.
    if column.is_first or _ascend(column, cells):
        return Verdict("ignore", "row numbers")
    if "rank" not in _words(str(column.label)):
        column.doubt = _MAY_BE_ROW_NUMBERS
    return None


def _ascend(column: Candidate, cells: Numbers) -> bool:
    if column.source is not None:
        return column.source.ascends()
    values = cells.observed()
    return bool((values[1:] > values[:-1]).all())


def _all_distinct(column: Candidate, cells: Numbers) -> bool:
    filled, (low, high) = column.filled, cells.ends
    if filled < _LEAST_ROWS or high - low + 1 < filled:
        return False
    if column.source is not None and column.source.is_sampled():
        return column.source.has_distinct(filled)
    values = cells.observed()
    if len(values) < filled or cells.start_distinct < len(cells.start):
        return False
    if high - low < 8 * filled:
        seen = np.zeros(int(high - low) + 1, dtype=bool)
        seen[(values - values.dtype.type(low)).astype(np.intp, copy=False)] = True
        return bool(np.count_nonzero(seen) == filled)
    values = np.sort(values)
    return bool((values[1:] > values[:-1]).all())


def long_text(column: Candidate) -> Verdict | None:
    """Spares the plainest identifiers their levels. Other unmerged text now gets them."""
    cells = column.cells
    if not isinstance(cells, Unmerged):
        return None
    is_spare = not (column.needed or _says_postal(column.label))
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
    if filled < _LEAST_ROWS or not distinct or _says_postal(column.label):
        return None
    if column.needed:
        return Verdict("nominal", "labels, nearly all distinct", _NEARLY_DISTINCT)
    return DISTINCT_TEXT

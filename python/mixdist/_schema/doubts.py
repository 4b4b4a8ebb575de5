"""The one warning of a fit: what was left out, and what stays in doubt."""

import math
import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

import numpy as np

from .._table.cells import AXES
from .._typing import Floats
from .._utils.messages import brief, listing, warn
from .columns import Column, NumberColumn, TimeColumn
from .schema import Schema

# Such as 99, -999, 9998 and -99.9.
_NINES = re.compile(r"-9|-?9+[789](?:\.9+)?|-?(?:777+|888+)")
# Pairs of ones that would meet by chance, for their never meeting to be a sign.
_LEAST_MEETINGS = 5
_MOST_LISTED = 20
# In nanoseconds.
_YEAR = 365.2425 * 86_400e9


class Doubts:
    def __init__(self) -> None:
        self._labels: dict[str, list[Hashable]] = defaultdict(list)
        self._groups: dict[str, list[str]] = defaultdict(list)

    def add(self, sentence: str, *labels: Hashable) -> None:
        """`sentence` has {} for the columns. An empty one is no doubt."""
        if sentence:
            self._labels[sentence].extend(labels)

    def add_group(self, sentence: str, labels: list[Hashable]) -> None:
        """For columns that the sentence is true of together."""
        self._groups[sentence].append(f"[{listing(labels, 4)}]")

    def announce(self, schema: Schema) -> None:
        labels = schema.header.labels
        left_out = [
            f"{brief(labels[position])} ({reason})"
            for position, reason in schema.left_out.items()
            if reason != "declared"
        ]
        sentences = [
            sentence.replace("{}", listing(own, _MOST_LISTED), 1)
            for sentence, own in self._labels.items()
        ]
        sentences += [sentence.format(_joined(own)) for sentence, own in self._groups.items()]
        if left_out:
            sentences.insert(0, f"Left out as identifiers: {_joined(left_out)}.")
        if sentences:
            sentences.append("kinds={column: kind} settles a column; columns_ gives all reasons.")
        if schema.dropped:
            dropped = listing((column.label for column in schema.dropped), _MOST_LISTED)
            sentences.insert(
                0,
                f"dropped the constant or empty column {dropped}; drop_constant=False keeps such "
                "columns.",
            )
        if sentences:
            warn("\n".join(sentences))


def _joined(items: list[str]) -> str:
    rest = len(items) - _MOST_LISTED
    return ", ".join(items[:_MOST_LISTED]) + (f" and {rest} more" if rest > 0 else "")


def stand_in(column: Column, cells: Floats, counts: Floats | None) -> str:
    """A doubt if an end of the range looks like a code for a gap, far from the other values."""
    if isinstance(column, TimeColumn) and column.axis != AXES[0]:
        years = 1970 + (float(column.origin) + np.array([column.low, column.high])) / _YEAR
        is_far = years[0] < 2 or years[1] > 9000
        return "In {}, a date in the year 1 or 9999 may stand for a gap." if is_far else ""
    if not isinstance(column, NumberColumn) or column.origin or column.shrink != 1:
        return ""
    for sign, end, other in ((1, column.low, column.high), (-1, column.high, column.low)):
        if not (end.is_integer() and (end < 0 or end % 10 >= 7)) and abs(end) % 10 < 9.8:
            continue
        is_nines = _NINES.fullmatch(f"{end:.15g}") is not None
        if not is_nines and (end > 0 or sign < 0):
            continue
        # The knots spare most columns a pass over their cells.
        if all(
            _stands_apart(sign * values, sign * end, sign * other, is_nines)
            for values in (column.knots, cells)
        ):
            held = cells == end
            rows = np.count_nonzero(held) if counts is None else counts[held].sum()
            if rows >= (3 if not is_nines else 2 if abs(end) < 100 else 1):
                return f"In {{}}, {end:g} may stand for a gap; na_values= would make it one."
    return ""


def _stands_apart(values: Floats, low: float, high: float, is_nines: bool) -> bool:
    rest = values[values > low]
    if len(rest) < 3:
        return False
    nearest = float(rest.min())
    only_negative = is_nines and low <= -97 and nearest >= 0
    return only_negative or nearest - low > (1 if is_nines else 2) * (high - nearest) > 0


def one_hot_groups(columns: Sequence[tuple[Column, Floats]]) -> Iterator[list[Hashable]]:
    """Neighbouring columns of 0 and 1 that are never 1 together."""
    run: list[tuple[Column, Floats]] = []
    for column, cells in columns:
        is_flag = column.levels == [0, 1] or (
            len(column.knots) == 2 and column.knots.tolist() == [0, 1]
        )
        if run and not (is_flag and column.position == run[-1][0].position + 1):
            yield from _exclusive_groups(run)
            run = []
        if is_flag:
            run.append((column, cells))
    yield from _exclusive_groups(run)


def _exclusive_groups(run: list[tuple[Column, Floats]]) -> Iterator[list[Hashable]]:
    if len(run) < 2:
        return
    n_rows = len(run[0][1])
    ones = [cells == 1 for _, cells in run]
    sizes = [np.count_nonzero(own) for own in ones]
    bits = [int.from_bytes(np.packbits(own).tobytes(), "little") for own in ones]
    start = 0
    while start < len(run) - 1:
        stop, taken = start, 0
        while stop < len(run) and not taken & bits[stop]:
            stop, taken = stop + 1, taken | bits[stop]
        labels, own = [column.label for column, _ in run[start:stop]], sizes[start:stop]
        meetings = (sum(own) ** 2 - math.fsum(size**2 for size in own)) / 2 / n_rows
        stems = {re.split("[_.=:]", str(label))[0] for label in labels}
        alike = len(labels) > 2 or sum(own) == n_rows or len(stems) == 1
        if alike and meetings >= _LEAST_MEETINGS:
            yield labels
            start = stop
        else:
            start = max(start + 1, stop - 1)

"""The worded answers of a survey, and other text that says more than its levels."""

import numpy as np

from ..._table.cells import Factorized
from ..._table.text.scales import is_non_answer, orders
from ..._table.text.spelling import GAPS_AMONG_MEASUREMENTS, keys_of
from ..._utils.messages import brief
from ..columns import ScaleColumn, TickColumn
from ..verdicts import Candidate, Verdict

_MOST_STEPS = 60
_NEARLY_ALL = 0.9
# Beside these, a gap cannot mean no.
_NOES = frozenset(["no", "n", "false"])


def _text_of(column: Candidate, most_levels: float) -> Factorized | None:
    """Its cells, if they are free to be read and have so few levels."""
    cells = column.cells
    if not isinstance(cells, Factorized) or cells.categorical or column.literal:
        return None
    return cells if len(cells.levels) <= most_levels else None


def ordered_text(column: Candidate) -> Verdict | None:
    cells = _text_of(column, _MOST_STEPS)
    if cells is None or len(cells.levels) < 3:
        return None
    keys = [*map(str, keys_of(cells.levels))]
    found = list(orders(sorted(set(keys))))
    if not found:
        return None
    rows = cells.rows_by_level(column.counts)
    known = max((np.array([key in ranks for key in keys]) for ranks in found), key=rows.dot)
    odd = ~known & [key not in GAPS_AMONG_MEASUREMENTS and not is_non_answer(key) for key in keys]
    if rows.dot(known) < _NEARLY_ALL * rows.dot(known | odd):
        return None
    if odd.any():
        shown = brief(min(str(cells.levels[code]) for code in np.flatnonzero(odd).tolist()))
        column.loss = (
            f"In {{}}, {rows.dot(odd):,.0f} cell(s) off the scale, such as {shown}, are gaps."
        )
    column.cells, column.form = cells.keeping(known), ScaleColumn
    return Verdict("ordinal", "text with an order")


def tick_box(column: Candidate) -> Verdict | None:
    # Some of these levels may be spellings of one.
    cells = _text_of(column, 4)
    if cells is None or not all(isinstance(level, (str, bool)) for level in cells.levels):
        return None
    key, *others = set(keys_of(cells.levels))
    if others or key in GAPS_AMONG_MEASUREMENTS | _NOES or not column.gaps:
        return None
    column.form = TickColumn
    return Verdict("nominal", "a tick box", "Read {} as yes or no, with a gap as no.")

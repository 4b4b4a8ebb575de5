"""Finds the numbers or times that a column of text or of mixed objects stands for."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from ..._table.cells import Factorized, Numbers, Times
from ..._table.converting import as_numbers, time_axis
from ..._table.text.durations import learn_durations
from ..._table.text.formats import MONTH, WEEKDAY
from ..._table.text.measurements import Measurements, Odd, may_be_measurement, measure, notation_for
from ..._table.text.numbers import CURRENCY, NumberEvidence, NumberNotation, learn_numbers
from ..._table.text.scales import is_non_answer
from ..._table.text.shapes import Shapes
from ..._table.text.spelling import GAPS_AMONG_MEASUREMENTS, keys_of
from ..._table.text.times import TimeEvidence, in_any_format, learn_times
from ..._typing import Floats
from ..._utils.messages import brief
from ..verdicts import MOST_CODES, Candidate, Verdict
from .labels import names_things

# From this share of numbers or dates on, other text is odd and not a label.
_NEARLY_ALL = 0.9
# The rows in which a title, a header or units may stand.
_TOP = 10
# A sample of rows, at steps of the golden ratio, which no period in a table falls in with.
_PLACES = np.arange(1, 257) * 0.618033988749895 % 1
# Every number and time starts like this, which spares most columns of labels any further look.
_START = re.compile(rf"\n\W{{0,8}}(?:\d|(?:{CURRENCY}|(?i:{MONTH}|{WEEKDAY})).*\d)")
_PARTLY = "Read {} as labels, though most are numbers or dates; the rest do not fit their form."


class _Survey:
    """A column's levels in the notation that reads the most of its rows."""

    def __init__(self, cells: Factorized, counts: Floats | None) -> None:
        rows = cells.rows_by_level(counts)
        self.cells, self.rows, self.texts = cells, rows, Shapes(cells.levels)
        self.numbers: NumberEvidence | None = learn_numbers(self.texts, rows)
        self.times: TimeEvidence | None = learn_times(self.texts, rows)
        readings = [self._of_objects()] if "" in self.texts.shapes and cells.objects() else []
        if self.numbers:
            notation = self.numbers.notation
            readings.insert(0, measure(cells.levels, notation, notation.parse(self.texts)))
        if self.times:
            readings.insert(0, measure(cells.levels, self.times.notation, self.times.times))
        if durations := learn_durations(self.texts):
            readings.insert(0, measure(cells.levels, durations, durations.parse(self.texts)))
        self.best = min(readings or [self._of_objects()], key=lambda own: rows[own.strays].sum())
        self.read = ~self.best.values.gaps()
        self.total = float(rows.sum(where=self.read | self.best.strays))

    def _of_objects(self) -> Measurements:
        levels = self.cells.objects()
        times = [level for level in levels if isinstance(level, (pd.Timestamp, pd.Timedelta))]
        n_numbers = sum(isinstance(level, (int, float, Decimal)) for level in levels)
        axis = time_axis(times[0]) if len(times) > n_numbers else Numbers.axis
        return measure(self.cells.levels, notation_for(axis))

    def rows_alike(self) -> float:
        """Rows that are of the column's sort, if in another convention or format."""
        alike = float(self.rows[self.read].sum())
        if isinstance(self.best.values, Times):
            return float(self.rows[self.read | in_any_format(self.texts)].sum())
        return max(alike, self.numbers.rows_alike) if self.numbers else alike

    def n_strays(self) -> int:
        return len({self.cells.levels[code] for code in np.flatnonzero(self.best.strays).tolist()})

    def adopt(self, column: Candidate) -> None:
        column.cells, odd = self.best.in_place_of(self.cells)
        if odd is not None:
            if column.literal or column.cells.gaps().all():
                raise odd.error
            self._note(column, odd)
        column.notation = notation = self.best.notation
        if isinstance(notation, NumberNotation):
            has_bounds = odd is not None and len(odd.lost) < int(odd.strays.sum())
            column.is_amount = bool(notation.prefix or notation.suffix) or has_bounds
        times = self.times
        if times and times.rival is not None and times.notation == self.best.notation:
            differ = np.append(self.read & (times.times.values != times.rival.values), False)
            code = self.cells.codes[differ[self.cells.codes].argmax()]
            one, other = (pd.Timestamp(own.values[code]) for own in (times.times, times.rival))
            raise self.cells.error(
                code,
                f"can be {one:%d %B %Y} or {other:%d %B %Y}, and no value in the column tells "
                "which. Parse it with pandas.to_datetime(..., format=...), or keep it as labels "
                f"with categorical=[{column.label!r}]",
            )

    def _note(self, column: Candidate, odd: Odd) -> None:
        for code in odd.lost.tolist():
            if self.cells.levels[code] == column.label:
                raise self.cells.error(code, "repeats the header. Leave its row out")
        column.odd_start = np.isin(self.cells.codes[:_TOP], odd.lost).nonzero()[0].tolist()
        count, lost = self.rows[odd.strays].sum(), self.rows[odd.lost].sum()
        column.loss = (
            f"In {{}}, {count:,.0f} odd cell(s) such as {brief(odd.error.value)} gave "
            f"{count - lost:,.0f} value(s) and {lost:,.0f} gap(s)."
        )


def as_declared(column: Candidate) -> None:
    """Reads text as numbers or times where the declared kind needs them."""
    cells, kind = column.cells, column.declared.kind
    if not isinstance(cells, Factorized) or kind not in ("numeric", "ordinal"):
        return
    if kind == "ordinal" and (column.declared.order or cells.ordered):
        return
    cells = cells.used() if cells.categorical else cells
    has_text = any(isinstance(level, str) for level in cells.levels)
    if not cells.levels or (kind == "ordinal" and not has_text):
        column.cells = as_numbers(cells) if kind == "numeric" else cells
        return
    survey = _Survey(cells, column.counts)
    strays = (cells.levels[code] for code in np.flatnonzero(survey.best.strays).tolist())
    if kind == "numeric" or all(map(is_non_answer, keys_of([*strays]))):
        survey.adopt(column)


def long_decimals(column: Candidate) -> Verdict | None:
    """Decimals that floats would not keep apart are still levels here."""
    cells = column.cells
    if not isinstance(cells, Factorized) or isinstance(cells.levels[0], str):
        return None
    types = set(map(type, cells.levels))
    if Decimal not in types or not types <= {Decimal, int, float} or names_things(column.label):
        return None
    column.cells = as_numbers(cells)
    return Verdict("numeric", "numbers")


def text_measurements(column: Candidate) -> Verdict | None:
    """Accepts nothing: numbers and times are passed on as such, and labels as they are."""
    cells = column.cells
    if not isinstance(cells, Factorized) or not _may_be_measurements(cells, column):
        return None
    survey = _Survey(cells, column.counts)
    distinct = int(np.count_nonzero(survey.read))
    many, values = distinct > MOST_CODES, survey.best.values
    if not distinct or (isinstance(values, Numbers) and _are_labels(survey, column, many)):
        return None
    if survey.best.strays.any() and not _mostly_measured_objects(cells):
        share = survey.rows_alike() / survey.total
        # A common word among many numbers, such as T for a trace of rain, is odd however common.
        is_one_word = share > 0.5 and distinct >= _NEARLY_ALL * (distinct + survey.n_strays())
        is_named = isinstance(values, Numbers) and names_things(column.label)
        if not (share >= _NEARLY_ALL or is_one_word) or is_named or (column.literal and not many):
            of_any_unit = survey.numbers.rows_of_any_unit / survey.total if survey.numbers else 0
            if many and max(share, of_any_unit) > 0.5 and not names_things(column.label):
                column.doubt = _PARTLY
            return None
    survey.adopt(column)
    return None


def _may_be_measurements(cells: Factorized, column: Candidate) -> bool:
    levels = cells.levels
    if len(levels) <= len(_PLACES):
        shapes = Shapes(levels).shapes if _may_start_so(levels) else []
        return any(not shape or may_be_measurement(shape) for shape in shapes)
    ends = np.cumsum(cells.rows_by_level(column.counts))
    sample = [levels[code] for code in np.searchsorted(ends, _PLACES * ends[-1]).tolist()]
    keyed = zip(sample, keys_of(sample), strict=True)
    sample = [cell for cell, key in keyed if key not in GAPS_AMONG_MEASUREMENTS]
    if not sample or not _may_start_so(sample):
        return not sample
    texts = Shapes(sample)
    fitting = [not shape or may_be_measurement(shape) for shape in texts.shapes]
    return bool(np.take(fitting, texts.codes).mean() > 0.25)


def _may_start_so(levels: Sequence[Any]) -> bool:
    try:
        return _START.search("\n".join(["", *levels])) is not None
    except TypeError:
        return not all(isinstance(level, (bool, bytes)) for level in levels)


def _are_labels(survey: _Survey, column: Candidate, many: bool) -> bool:
    """Whether they only look like numbers."""
    evidence = survey.numbers
    if evidence is None:
        # Integers past 64 bits, which floats would not keep apart.
        past = all(isinstance(level, int) for level in survey.cells.levels)
        return past and (not many or names_things(column.label))
    notation = evidence.notation
    is_bare = not (notation.prefix or notation.suffix or notation.group or notation.most_places)
    are_names = evidence.may_be_names and (survey.read.sum() < 4 or (column.literal and not many))
    return evidence.are_codes or bool(are_names) or (column.literal and is_bare and not many)


def _mostly_measured_objects(cells: Factorized) -> bool:
    """Floats and dates that were never text are no labels, however few they are."""
    measured = sum(isinstance(level, (float, pd.Timestamp)) for level in cells.objects())
    return 2 * measured > len(cells.levels)

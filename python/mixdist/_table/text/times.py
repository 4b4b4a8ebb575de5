"""Dates and times of day as text. Shapes suggest formats, and pandas parses by them."""

from __future__ import annotations

import datetime
import functools
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..._typing import Array, Floats, Mask
from ..cells import Factorized, Times, as_objects
from .formats import ISO, Form, form_of, orders_of, tidy_names
from .shapes import Shapes

# The latest year that two digits stand for in `strptime`.
_LAST_YEAR = 2068
# An offset as PostgreSQL writes it.
_HOURS_ONLY = re.compile(r"[-+]\d\d$")
_PAST_59 = re.compile(":[6-9]")


class _Piece(NamedTuple):
    """The texts with one format for the time of day: their positions, dates and times of day."""

    held: Array
    days: Factorized | None
    spans: Array | None


@dataclass(frozen=True)
class TimeNotation:
    # Formats of the date, or "" for times of day. Several if the column could not tell day from
    # month because they were equal: a later value must then mean the same in each.
    dates: tuple[str, ...] = (ISO,)
    zoned: bool = False
    # The latest year that two digits stand for.
    last_year: int = _LAST_YEAR
    # The whole format, with %-d for an unpadded field. Empty if the column was not text.
    written: str = ""

    @property
    def from_text(self) -> bool:
        return bool(self.written)

    def pattern(self) -> str:
        return self.written.replace("%-", "%")

    def is_sound(self) -> bool:
        return (
            isinstance(self.dates, tuple)
            and len(self.dates) > 0
            and all(isinstance(text, str) for text in (*self.dates, self.written))
            and isinstance(self.zoned, bool)
            and self.last_year in range(1950, 2150)
        )

    def parse(self, texts: Shapes) -> Times:
        """A time for each text, or a gap where it is none in this notation."""
        return self._joined(self._pieces(texts), len(texts))

    def guess(self, texts: Sequence[str]) -> Times:
        """For texts that `parse` leaves: their time in another format, if only one fits."""
        shapes, order = Shapes(texts), _fields(self.dates[0])
        found = np.full(len(texts), "NaT", "M8[us]" if self.dates[0] else "m8[us]")
        for layout in {form.layout for form in map(form_of, shapes.shapes) if form}:
            dates = [date for date in orders_of(layout) if bool(date) == bool(order)]
            # With the column's order of day and month, where it has one.
            alike = [date for date in dates if _fields(date) == order]
            dates = alike if alike and len(self.dates) == 1 else dates
            if not dates:
                continue
            each = (replace(self, dates=(date,)).parse(shapes).values for date in dates)
            readings = np.array([own.astype(found.dtype) for own in each])
            first, last = np.fmin.reduce(readings), np.fmax.reduce(readings)
            found = np.where(first == last, first, found)
        return Times(found, datetime.UTC if self.zoned else None)

    def _pieces(self, texts: Shapes) -> list[_Piece]:
        """Apart, dates and times of day repeat, which spares most of the parsing."""
        forms, date = [*map(form_of, texts.shapes)], self.dates[0]
        groups: dict[str, list[int]] = defaultdict(list)
        for code, form in enumerate(forms):
            if form and form.zoned == self.zoned and date in orders_of(form.layout):
                groups[form.clock].append(code)
        cuts, pieces = [form.cut if form else 0 for form in forms], []
        for clock, codes in groups.items():
            held, days, spans = texts.holding(codes), None, None
            if date:
                days = texts.cut(held, [slice(cut) for cut in cuts]).factorized()
            if clock:
                hours = texts.cut(held, [slice(cut, None) for cut in cuts]).factorized()
                parse = _since_midnight if date else self._durations
                spans = parse(hours.levels, clock)[hours.codes]
            pieces.append(_Piece(held, days, spans))
        return pieces

    def _joined(self, pieces: list[_Piece], n_texts: int) -> Times:
        dates = [self._days(days.levels) if days else np.empty(0, "M8[s]") for _, days, _ in pieces]
        # Nanoseconds do not reach a date such as 9999-12-31.
        is_far = any((~np.isnat(own) & (abs(_years(own) - 1970) > 290)).any() for own in dates)
        parts: list[Any] = []
        for (_, days, spans), own in zip(pieces, dates, strict=True):
            spans = spans.astype("m8[us]") if is_far and spans is not None else spans
            values: Any = spans if days is None else own[days.codes]
            parts.append(values if days is None or spans is None else values + spans)
        coarsest = np.dtype("M8[s]" if self.dates[0] else "m8[s]")
        result = np.full(n_texts, "NaT", np.result_type(coarsest, *(v.dtype for v in parts)))
        for piece, values in zip(pieces, parts, strict=True):
            result[piece.held] = values
        return Times(result, datetime.UTC if self.zoned else None)

    def _days(self, texts: Sequence[str]) -> Array:
        days, *others = (_by_format(texts, date) for date in self.dates)
        valid = np.ones(len(days), dtype=bool)
        for other in others:
            valid &= other == days
        if "%d" not in self.dates[0]:
            # Without a day, little but the year tells a month from a code or a fraction.
            valid &= np.isin(_years(days) // 100, (18, 19, 20, 21))
        days = np.where(valid, days, np.datetime64("NaT", "s"))
        return self._in_century(days) if "%y" in self.dates[0] else days

    def _durations(self, texts: Sequence[str], clock: str) -> Array:
        if "%p" in clock:
            return _since_midnight(texts, clock)
        padding = "" if "%S" in clock else ":00"
        # pandas would take 75 minutes.
        valid = ["" if _PAST_59.search(text) else text + padding for text in texts]
        spans = pd.to_timedelta(valid, errors="coerce").to_numpy()
        # Beside 1:02:03, 59:30 means minutes and seconds, so the column is not in one format.
        is_other = (
            bool(padding) and "%S" in self.written and (spans >= np.timedelta64(1, "D")).any()
        )
        return np.full_like(spans, "NaT") if is_other else spans

    def _in_century(self, instants: Array) -> Array:
        months = instants.astype("M8[M]")
        shift = np.where(np.isnat(instants), 0, (self.last_year - _years(instants)) // 100)
        moved: Array = months + (1200 * shift).astype("m8[M]") + (instants - months)
        return moved

    def write(self, values: pd.Series[Any]) -> pd.Series[Any]:
        if not self.from_text:
            return values.map(
                lambda time: _filled_in("%H:%M:%S", time) if _is_span(time) else str(time)
            )
        return values.map(functools.partial(_filled_in, self.written))


def _fields(date: str) -> str:
    """Such as "mdy"."""
    return re.sub(r"\W", "", date).lower()


def _is_span(time: Any) -> bool:
    return isinstance(time, pd.Timedelta)


def _filled_in(written: str, time: Any) -> str:
    if _is_span(time):
        hours, time = time // pd.Timedelta(hours=1), pd.Timestamp(0) + time
        written = written.replace("%H", f"{hours:02}").replace("%-H", str(hours))
    elif time.tzinfo is not None:
        time = time.tz_convert("UTC")

    def field(found: re.Match[str]) -> str:
        text: str = time.strftime("%" + found[2])
        return str(int(text)) if found[1] else text

    return re.sub(r"%(-?)([YymdbBHIMSfp])", field, written)


def _years(instants: Array) -> Array:
    years: Array = instants.astype("M8[Y]").astype(np.int64) + 1970
    return years


def _since_midnight(texts: Sequence[str], clock: str) -> Array:
    if clock.endswith("%z"):
        texts = [_HOURS_ONLY.sub(r"\g<0>:00", text) for text in texts]
    spans: Array = _by_format(texts, clock) - np.datetime64("1900-01-01", "s")
    return spans


def _by_format(texts: Sequence[str], format: str) -> Array:
    if "%b" in format:
        texts = tidy_names("\n".join(texts)).split("\n")
    found = pd.to_datetime(as_objects(texts), format=format, errors="coerce", utc=True, cache=False)
    values: Array = found.tz_convert(None).to_numpy()
    return values


class TimeEvidence(NamedTuple):
    notation: TimeNotation
    times: Times
    # The same texts with day and month the other way round, if that reads as many.
    rival: Times | None


def learn_times(texts: Shapes, rows_of_texts: Floats) -> TimeEvidence | None:
    """The format that reads the most rows."""
    forms = {code: form for code, shape in enumerate(texts.shapes) if (form := form_of(shape))}
    if not forms:
        return None
    rows = texts.rows(rows_of_texts)
    totals: Counter[tuple[str, bool]] = Counter()
    for code, form in forms.items():
        totals[form.layout, form.zoned] += round(rows[code])
    layout, zoned = max(sorted(totals), key=totals.__getitem__)
    own = [form for form in forms.values() if (form.layout, form.zoned) == (layout, zoned)]
    readings, pieces = [], None
    for date, rank in orders_of(layout).items():
        notation = TimeNotation((date,), zoned, written=_written(date, own))
        pieces = pieces or notation._pieces(texts)
        times = notation._joined(pieces, len(texts))
        readings.append(((rows_of_texts[~times.gaps()].sum(), -rank), notation, times))
    best = max(score for score, _, _ in readings)
    tied = [reading[1:] for reading in readings if reading[0] == best]
    (notation, times), *rivals = [
        own for own in tied if len(tied) > 1 and _are_regular(own[1])
    ] or tied
    if not best[0] or _are_seasons(notation, times):
        return None
    for _, rival in rivals:
        if not np.array_equal(rival.values, times.values, equal_nan=True):
            return TimeEvidence(notation, times, rival)
    notation = replace(notation, dates=notation.dates + tuple(n.dates[0] for n, _ in rivals))
    if "%y" in notation.dates[0]:
        notation = replace(notation, last_year=_last_year(times.values[~times.gaps()]))
        times = notation.parse(texts)
    elif notation.dates[0]:
        # So that a stray year of two digits falls in the nearest century.
        known = times.values[~times.gaps()]
        [middle] = _years(
            np.median(known.view(np.int64), keepdims=True).astype(int).view(known.dtype)
        )
        notation = replace(notation, last_year=int(np.clip(middle + 50, 1950, 2149)))
    return TimeEvidence(notation, times, None)


def in_any_format(texts: Shapes) -> Mask:
    """Which texts are times, each in a format of its own."""
    layouts = {(form.layout, form.zoned) for form in map(form_of, texts.shapes) if form}
    found = np.zeros(len(texts), dtype=bool)
    for layout, zoned in layouts:
        for date in orders_of(layout):
            found |= ~TimeNotation((date,), zoned).parse(texts).gaps()
    return found


def _are_regular(times: Times) -> bool:
    """The firsts of most months, or the hours of days in a row. Swapped, they would be neither."""
    known = times.values[~times.gaps()]
    months, days = known.astype("M8[M]"), known.astype("M8[D]")
    if (days == known).all():
        return bool((months == known).all() and len(np.unique(months.view(np.int64) % 12)) > 6)
    steps = np.diff(np.unique(days).view(np.int64))
    return bool(len(steps) > 0 and (steps == 1).all() and len(np.unique(known - days)) > 20)


def _are_seasons(notation: TimeNotation, times: Times) -> bool:
    """Such as 2009-10 and 2010-11."""
    if notation.dates[0] not in ("%Y-%m", "%Y/%m"):
        return False
    months = times.values[~times.gaps()]
    return bool((months.astype("M8[M]").astype(int) % 12 == _years(months) % 100).all())


def _last_year(instants: Array) -> int:
    """Puts the turn from one century to the next where the column has no years."""
    years = np.unique(_years(instants) % 100)
    steps = np.diff(years, append=years[0] + 100)
    widest = int(steps.argmax())
    return int(1950 + (years[widest] - 50) % 100 + steps[widest] // 2)


def _written(date: str, forms: list[Form]) -> str:
    if any(form.short_day for form in forms):
        date = date.replace("%d", "%-d").replace("%m", "%-m")
    if any(form.long_month for form in forms):
        date = date.replace("%b", "%B")
    clock = max(sorted(form.clock for form in forms), key=len).replace("%z", "+00:00")
    if any(form.short_hour for form in forms):
        clock = clock.replace("%H", "%-H").replace("%I", "%-I")
    return date + clock

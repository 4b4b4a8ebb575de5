"""Numbers as people write them: with a currency or a unit, grouping, or a decimal comma."""

from __future__ import annotations

import functools
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..._typing import Floats
from ..cells import Numbers, take_with_missing
from ..converting import exact_numbers
from .shapes import Shapes

CURRENCY = (
    r"(?:[A-Z]{0,3}[$£¥¢฿\u20a0-\u20c0]|Rs\.?|kr\.?|Fr\.|zł|Kč|"
    r"USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|BRL|MXN|ZAR|HKD|SGD)"
)
_WORD = r"[^\W\d_]"
_UNIT = rf"[%‰°]|{CURRENCY}|°?{_WORD}{{1,12}}(?:(?<=m)\d|(?<=ft)\d|/{_WORD}{{1,6}}\d?|\.)?"
_SHAPE = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+−])?(?P<prefix>{CURRENCY} *)?(?(sign)|(?P<inner>[-+−(])?)"
    r"(?P<digits>(?P<body>[.,]?\d(?:[.,'’ ]?\d)*\.?)(?P<exponent>[eE][-+]?9+)?)"
    rf"(?P<suffix> *(?:{_UNIT}))?(?P<close>\))?",
)
_GROUPS = "., '’"
# By the decimal mark. A grouped number has no leading zero; Indian groups have two digits.
_BODIES = {
    ".": re.compile(r"(?:[09]*|9{1,3}([, '’])999(?:(?:\1)999)*|99?(?:,99)+,999)(?:\.9*)?"),
    ",": re.compile(r"(?:[09]*|9{1,3}([. '’])999(?:(?:\1)999)*)(?:,9+)?"),
}
_NO_UNITS = frozenset(["st", "nd", "rd", "th", "am", "pm"])
_POWERS = {"": 1, "k": 1e3, "m": 1e6, "b": 1e9, "mn": 1e6, "bn": 1e9}
_POWERS |= {"thousand": 1e3, "million": 1e6, "billion": 1e9}
_MULTIPLE = re.compile(rf"(?P<currency>{CURRENCY})?(?P<power>{'|'.join(_POWERS)})", re.IGNORECASE)
# Beside these, a bare number is on another scale.
_SCALES = frozenset(["%", "‰", *filter(None, _POWERS)])
_ORNAMENT = re.compile(
    r"^(?:[<>≤≥~≈]=?|about|approx\.?|ca\.|under|over|\w+ than) *|(?<=[\d%]) *\+|[.*]$|"
    r" (?:or|and) (?:more|less|fewer|over|under|older|younger)",
    re.IGNORECASE,
)
_DASH = re.compile(r"(?<=[^-\s]) *(?:[-–—]|\bto\b) *(?=\D{0,4}\d)")
# No mark that groups digits has so few after it.
_DECIMAL = re.compile(r"(?<=\d)[.,](?=\d{1,2}(?!\d))")
# Of a 64-bit integer.
_MOST_DIGITS = 20


class _Form(NamedTuple):
    """What a shape says of its numbers."""

    prefix: slice
    digits: slice
    suffix: slice
    # The currency or unit in a form that compares, or "".
    unit: str
    body: str
    has_exponent: bool
    negative: bool
    # The decimal marks under which it is a number.
    marks: str


@functools.lru_cache(maxsize=1024)
def _form(shape: str) -> _Form | None:
    found = _SHAPE.fullmatch(shape)
    if found is None:
        return None
    bracketed = found["open"] or found["inner"] == "("
    unit = _unit(found["prefix"] or "", found["suffix"] or "")
    marks = "".join(mark for mark, body in _BODIES.items() if body.fullmatch(found["body"]))
    if not marks or bool(bracketed) != bool(found["close"]) or unit in _NO_UNITS:
        return None
    negative = bool(bracketed) or (found["sign"] or found["inner"]) in ("-", "−")
    parts = (slice(*found.span(name)) for name in ("prefix", "digits", "suffix"))
    prefix, digits, suffix = parts
    return _Form(
        prefix, digits, suffix, unit, found["body"], bool(found["exponent"]), negative, marks
    )


def may_be_number(shape: str) -> bool:
    return _form(shape) is not None


def _unit(prefix: str, suffix: str) -> str:
    unit = re.sub(r"\d", "9", (prefix.strip() + suffix.strip()).lower().rstrip("."))
    # "1 year" and "2 years", but not "m" and "ms".
    return unit.removesuffix("s") if len(unit) > 2 else unit


@dataclass(frozen=True)
class NumberNotation:
    """One convention for a column. The default is that of a program's source."""

    decimal: str = "."
    group: str = ""
    prefix: str = ""
    suffix: str = ""
    # The fewest and the most decimals, for writing. -1 if the column was not text.
    least_places: int = -1
    most_places: int = -1

    @property
    def from_text(self) -> bool:
        return self.most_places >= 0

    def pattern(self) -> str:
        return self._written(1234.56 if self.most_places else 1234)

    def is_sound(self) -> bool:
        texts = (self.decimal, self.group, self.prefix, self.suffix)
        return (
            all(isinstance(text, str) for text in texts)
            and self.decimal in _BODIES
            and all(type(n) is int and -1 <= n < 100 for n in (self.least_places, self.most_places))
        )

    def _accepts(self, form: _Form | None) -> bool:
        if form is None or self.decimal not in form.marks:
            return False
        unit = _unit(self.prefix, self.suffix)
        if self._factor(form) != 1:
            return True
        if form.unit != unit and (form.unit or (unit in _SCALES and form.body != "0")):
            return False
        # Where nothing was learnt of the convention, 1,250 could be either number.
        is_known = self.group or unit or self.decimal == ","
        return bool(is_known) or "," not in form.body

    def _factor(self, form: _Form | None) -> float:
        """What turns `$950K` into a number in a column of `$1.2M`."""
        units = form.unit if form else "", _unit(self.prefix, self.suffix)
        own, usual = (_MULTIPLE.fullmatch(unit) for unit in units)
        # Without a currency, 3A and 3B are names, and 5 m is a length.
        if not (own and usual and own["currency"]) or own["currency"] != usual["currency"]:
            return 1
        return _POWERS[own["power"]] / _POWERS[usual["power"]]

    def parse(self, texts: Shapes) -> Numbers:
        """A number for each text, or a gap where it is none in this notation."""
        forms = [_form(shape) for shape in texts.shapes]
        fitting = {code: form for code, form in enumerate(forms) if form and self._accepts(form)}
        held = texts.holding(list(fitting))
        digits = texts.cut(held, [form.digits if form else slice(0) for form in forms])
        values = digits.decimals(self.decimal)
        negative = [bool(form and form.negative) for form in forms]
        if any(negative):
            np.negative(values, out=values, where=np.take(negative, texts.codes[held]))
        factors = [self._factor(form) for form in forms]
        if any(factors[code] != 1 for code in fitting):
            numbers = Numbers(values * np.take(factors, texts.codes[held]))
        elif any(form.has_exponent or self.decimal in form.body for form in fitting.values()):
            numbers = Numbers(values)
        elif np.abs(values).max(initial=0) < 2**53:
            numbers = Numbers(values.astype(np.int64))
        else:
            distinct = digits.factorized()
            sizes = [int(re.sub(r"\D", "", text)) for text in distinct.levels]
            signed = zip(distinct.codes.tolist(), (values < 0).tolist(), strict=True)
            numbers = exact_numbers(
                [-sizes[code] if is_less else sizes[code] for code, is_less in signed]
            )
        if len(held) == len(texts):
            return numbers
        positions = np.full(len(texts), -1)
        positions[held] = np.arange(len(held))
        return take_with_missing(numbers, positions)

    def guess(self, texts: Sequence[str]) -> Numbers:
        """For texts that `parse` leaves: the number in `90+` or `<0.05`, the middle of a range."""
        bare = (_DECIMAL.sub(self.decimal, _ORNAMENT.sub("", text.strip())) for text in texts)
        ends = [_DASH.split(text, maxsplit=1) for text in bare]
        low, high = (self.parse(Shapes([own[at] for own in ends])).floats() for at in (0, -1))
        return Numbers(np.where(low <= high, low / 2 + high / 2, np.nan))

    def write(self, values: pd.Series[Any]) -> pd.Series[Any]:
        return values.map(self._written)

    def _written(self, value: float) -> str:
        if not self.from_text:
            return f"{value:.15g}" if isinstance(value, float) else str(value)
        # Decimals keep a large integer exact, and a float to the digits that it was read from.
        text = f"{abs(Decimal(str(value))):,.{self.most_places}f}"
        whole, _, fraction = text.partition(".")
        fraction = fraction.rstrip("0").ljust(self.least_places, "0")
        digits = whole.replace(",", self.group) + (self.decimal + fraction if fraction else "")
        return "-" * (value < 0 and text.strip("0.") != "") + self.prefix + digits + self.suffix


class NumberEvidence(NamedTuple):
    notation: NumberNotation
    # Rows that are numbers of its unit under either decimal mark, and of any unit.
    rows_alike: float
    rows_of_any_unit: float
    # Zero-padded, too long for an amount, or IP addresses.
    are_codes: bool
    # Whole numbers that capitals follow at once, such as 4WD, which are often names.
    may_be_names: bool


def learn_numbers(texts: Shapes, rows_of_texts: Floats) -> NumberEvidence | None:
    """The notation that reads the most rows."""
    if not any(map(_form, texts.shapes)):
        return None
    rows = texts.rows(rows_of_texts)
    # In an order that does not follow that of the rows.
    order = sorted(range(len(rows)), key=lambda code: (-rows[code], texts.shapes[code]))
    everything = {code: form for code in order if (form := _form(texts.shapes[code]))}
    unit = _common_unit(everything, rows)
    alike = {code: form for code, form in everything.items() if form.unit in (unit, "")}
    marked = next(code for code, form in alike.items() if form.unit == unit)
    example = texts.example(marked)
    prefix, suffix = example[alike[marked].prefix], example[alike[marked].suffix]
    by_mark = {m: sum(rows[code] for code in alike if m in alike[code].marks) for m in _BODIES}
    # A few odd cells must not turn 1.200 into 1.2.
    fitting = {code: form for code, form in alike.items() if "," in form.marks}
    comma = by_mark[","] > by_mark["."] or (
        by_mark[","] >= 0.97 * by_mark["."] and bool(unit) and _points_group(fitting, texts)
    )
    decimal = "," if comma else "."
    forms = [form for form in alike.values() if decimal in form.marks]
    marks = (mark for form in forms for mark in form.body if mark in _GROUPS and mark != decimal)
    places = [len(form.body.partition(decimal)[2]) for form in forms]
    has_exponent = any(form.has_exponent for form in forms)
    notation = NumberNotation(
        decimal, next(marks, ""), prefix, suffix, min(places), 17 if has_exponent else max(places)
    )
    return NumberEvidence(
        notation,
        sum(rows[code] for code in alike),
        sum(rows[code] for code in everything),
        are_codes=not unit and _are_codes([form.body for form in forms]),
        may_be_names=suffix[:1].isupper() and not max(places) and not re.match(CURRENCY, suffix),
    )


def _common_unit(forms: dict[int, _Form], rows: list[float]) -> str:
    totals: Counter[str] = Counter()
    for code, form in forms.items():
        totals[form.unit] += round(rows[code])
    units = [unit for unit, _ in totals.most_common(2)]
    # A currency sign on some of the amounts changes none of them.
    if len(totals) == 2 and units[0] == "" and re.fullmatch(CURRENCY, units[1].upper()):
        return units[1]
    return units[0]


def _points_group(forms: dict[int, _Form], texts: Shapes) -> bool:
    """Whether `950 €` beside `1.250 €` shows it: who writes 950 writes no decimals as .250."""
    dotted = [code for code, form in forms.items() if "." in form.body]
    if not dotted or len(dotted) == len(forms) or any("," in form.body for form in forms.values()):
        return False
    parts = [forms[code].digits if code in forms else slice(0) for code in range(len(texts.shapes))]
    is_money = any(re.fullmatch(CURRENCY, forms[code].unit.upper()) for code in dotted)
    digits = texts.cut(texts.holding(dotted), parts)
    return is_money or bool((digits.content[digits.ends - 1] == ord("0")).any())


def _are_codes(bodies: list[str]) -> bool:
    return all(body.count(".") == 3 and "," not in body for body in bodies) or any(
        body.startswith("09") or (body.isdigit() and len(body) > _MOST_DIGITS) for body in bodies
    )

"""Bands of numbers as text, such as `18-24`, `Under 18` and `$25,000 to $49,999`."""

import functools
import math
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import pandas as pd

_NUMBER = r"\d+(?:,\d{3})*(?:[.,]\d+)?k?"
_UNIT = r"[^\d]*?"
_BAND = re.compile(
    rf"(?P<before>{_UNIT})(?P<low>{_NUMBER})"
    rf"(?:(?P<inner>{_UNIT})(?:[-–—_]|\bto\b|\band\b){_UNIT}(?P<high>{_NUMBER}))?"
    rf"(?P<after>{_UNIT})"
)
# As `pandas.cut` and R write them.
_INTERVAL = re.compile(r"[(\[](-?[\d.]+(?:e[-+]\d+)?|-inf), ?(-?[\d.]+(?:e[-+]\d+)?|inf)[)\]]")
_BELOW = re.compile(r"[<≤]=?|\b(?:under|below|less|fewer|younger|up to|lt)\b")
_ABOVE = re.compile(r"[>≥]=?|\+|\b(?:over|above|more|greater|older|at least|plus|up|gt)\b")
_FILLER = re.compile(r"\b(?:than|or|and|but|between|from|old|of age)\b|s\b|[\s._]")
_DAYS = {"hour": 1 / 24, "day": 1, "week": 7, "month": 30, "year": 360, "yr": 360}


class _Band(NamedTuple):
    low: float
    high: float
    unit: str


def band_ranks(keys: Sequence[str]) -> dict[str, float]:
    """A number for each folded level that is a band or one value. Empty if they overlap."""
    bands = {key: band for key in keys if (band := _band(key))}
    units = {band.unit for band in bands.values()} - {""}
    if len(units) > 1:
        if not units <= _DAYS.keys():
            return {}
        bands = {key: _in_days(band) for key, band in bands.items() if band.unit or not band.high}
    ordered = sorted(bands.values())
    overlap = any(a.high > b.low or a[:2] == b[:2] for a, b in pairwise(ordered))
    if overlap or all(band.low == band.high for band in ordered):
        return {}
    return {key: _middle(band) for key, band in bands.items()}


def _in_days(band: _Band) -> _Band:
    days = _DAYS.get(band.unit, 1)
    return _Band(band.low * days, band.high * days, "day")


def _middle(band: _Band) -> float:
    if band.low == -math.inf:
        return math.nextafter(band.high, -math.inf)
    return math.nextafter(band.low, math.inf) if band.high == math.inf else sum(band[:2]) / 2


@functools.lru_cache(maxsize=4096)
def _band(key: str) -> _Band | None:
    if key in ("none", "never"):
        return _Band(0, 0, "")
    if len(key) > 60:
        return None
    if interval := _INTERVAL.fullmatch(key):
        low, high = (float(pd.to_numeric(end, errors="coerce")) for end in interval.groups())
        return _Band(low, high, "") if low < high else None
    found = _BAND.fullmatch(key)
    if found is None:
        return None
    low, high = _value(found["low"]), _value(found["high"] or found["low"])
    words = f"{found['before']} {found['after']}".replace("_", " ")
    if not found["high"]:
        is_below = _BELOW.search(words)
        low, high = (-math.inf, high) if is_below else (low, high)
        high = math.inf if not is_below and _ABOVE.search(words) else high
    unit, inner = (
        _FILLER.sub("", _ABOVE.sub("", _BELOW.sub("", own)))
        for own in (words, found["inner"] or "")
    )
    if inner != unit and {inner, unit} <= _DAYS.keys():
        low *= _DAYS[inner] / _DAYS[unit]
    return _Band(low, high, unit) if low < high or not found["high"] else None


def _value(text: str) -> float:
    digits = re.sub(r",(?=\d{3}(?!\d))", "", text.removesuffix("k")).replace(",", ".")
    return float(digits) * (1000 if text[-1] == "k" else 1)

"""Durations as text with several units, such as `2h 50m`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..cells import Times
from .shapes import Shapes

_PART = re.compile(
    r"(\d{1,6}(?:\.\d+)?) ?(d(?:ays?)?|h(?:ou)?rs?|h|min(?:ute)?s?|m|sec(?:ond)?s?|s)\.?,? ?", re.I
)
_WHOLE = re.compile(f"(?:{_PART.pattern}){{1,4}}", re.I)
_SECONDS = {"d": 86_400, "h": 3600, "m": 60, "s": 1}


def parts_of(text: str) -> list[tuple[str, str]]:
    """Its numbers with their units, if it is a duration or the shape of one."""
    return _PART.findall(text) if _WHOLE.fullmatch(text) else []


@dataclass(frozen=True)
class DurationNotation:
    # Such as "{h}h {m}m".
    written: str

    from_text = True

    def pattern(self) -> str:
        return re.sub(r"\{.\}", "9", self.written)

    def is_sound(self) -> bool:
        return isinstance(self.written, str)

    def parse(self, texts: Shapes) -> Times:
        distinct = texts.texts.factorized()
        spans = [
            round(1e6 * sum(float(size) * _SECONDS[unit[0].lower()] for size, unit in parts))
            if (parts := parts_of(text))
            else "NaT"
            for text in distinct.levels
        ]
        return Times(np.array([*spans, "NaT"], object).astype("m8[us]")[distinct.codes])

    def guess(self, texts: Sequence[str]) -> Times:
        return Times(np.full(len(texts), "NaT", "m8[us]"))

    def write(self, values: pd.Series[Any]) -> pd.Series[Any]:
        return values.map(self._written)

    def _written(self, span: pd.Timedelta) -> str:
        text, rest = self.written, round(span.total_seconds())
        for unit, seconds in _SECONDS.items():
            if f"{{{unit}}}" in text:
                count, rest = divmod(rest, seconds)
                text = text.replace(f"{{{unit}}}", str(count))
        return text


def learn_durations(texts: Shapes) -> DurationNotation | None:
    """One unit alone is a number with a unit."""
    fullest = max(sorted(texts.shapes), key=lambda shape: len(parts_of(shape)))
    if len(parts_of(fullest)) < 2:
        return None
    return DurationNotation(
        re.sub(r"[\d.]*\d(?= ?(\w))", lambda size: f"{{{size[1].lower()}}}", fullest)
    )

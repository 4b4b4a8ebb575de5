"""Texts grouped by their shape, in which all digits look alike."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..._typing import Array, Floats
from ..texts import Texts
from .spelling import normal_form

# No number or time is longer.
_LONGEST = 64
_ZERO, _NINE, _MINUS = np.frombuffer(b"09-", np.uint8)


def _text_only(level: Any) -> str:
    return level if isinstance(level, str) else ""


class Shapes:
    """`$1,250.00` has the shape `$9,999.99`. A leading zero stays: `007` has the shape `099`.

    A shape is as long as its texts, so a place in the one is the same place in the others.
    """

    # Trimmed and in one Unicode form. A level that is no text is empty.
    texts: Texts
    shapes: list[str]
    # For each text, the position of its shape.
    codes: Array

    def __init__(self, levels: Sequence[Any]) -> None:
        if not isinstance(levels, Texts):
            is_text = set(map(type, levels)) == {str}
            levels = Texts.of(levels if is_text else [*map(_text_only, levels)])
        self._group(levels)
        if any(shape != normal_form(shape) for shape in self.shapes):
            distinct = self.texts.factorized()
            self._group(Texts.of([*map(normal_form, distinct.levels)]).take(distinct.codes))
        if any(shape != shape.strip() for shape in self.shapes):
            parts = [slice(len(s) - len(s.lstrip()), len(s.rstrip())) for s in self.shapes]
            self._group(self.cut(np.arange(len(self)), parts))
        self.shapes = [shape if len(shape) <= _LONGEST else "" for shape in self.shapes]

    def _group(self, texts: Texts) -> None:
        content = texts.content
        marks = np.maximum(content, (content - _ZERO < 10) * _NINE)
        if len(content):
            firsts = texts.starts + (content.take(texts.starts, mode="clip") == _MINUS)
            padded = (content.take(firsts, mode="clip") == _ZERO) & (firsts < texts.ends)
            marks[firsts[padded]] = _ZERO
        found = Texts(texts.starts, texts.ends, marks).factorized()
        self.texts, self.codes, self.shapes = texts, found.codes.astype(np.intp), [*found.levels]

    def __len__(self) -> int:
        return len(self.texts)

    def rows(self, rows_of_texts: Floats) -> list[float]:
        """How many rows have each shape."""
        totals: list[float] = np.bincount(self.codes, rows_of_texts, len(self.shapes)).tolist()
        return totals

    def holding(self, chosen: Sequence[int]) -> Array:
        """The positions of the texts that have one of the chosen shapes."""
        if len(chosen) == len(self.shapes):
            return np.arange(len(self))
        wanted = np.zeros(len(self.shapes), dtype=bool)
        wanted[list(chosen)] = True
        return np.flatnonzero(wanted[self.codes])

    def cut(self, positions: Array, parts: Sequence[slice]) -> Texts:
        """Of each text at `positions`, which ascend, the part that `parts` gives for its shape."""
        everything = len(positions) == len(self)
        texts = self.texts if everything else self.texts.take(positions)
        codes = self.codes if everything else self.codes[positions]
        before = [
            len(shape[: part.start or 0].encode())
            for shape, part in zip(self.shapes, parts, strict=True)
        ]
        sizes = [len(shape[part].encode()) for shape, part in zip(self.shapes, parts, strict=True)]
        starts = texts.starts + np.array(before, np.int64)[codes]
        return Texts(starts, starts + np.array(sizes, np.int64)[codes], texts.content)

    def example(self, shape: int) -> str:
        return str(self.texts[int(np.argmax(self.codes == shape))])

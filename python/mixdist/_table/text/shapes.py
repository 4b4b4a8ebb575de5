"""Texts grouped by their shape, in which all digits look alike."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ... import _core
from ..._typing import Array, Floats
from ..cells import as_objects
from .spelling import normal_form

# No number or time is longer.
_LONGEST = 64
_DIGITS_AS_NINES = bytes.maketrans(b"012345678\xff", b"9999999990")


class Shapes:
    """`$1,250.00` has the shape `$9,999.99`. A leading zero stays: `007` has the shape `099`.

    A shape is as long as its texts, so a place in the one is the same place in the others.
    """

    def __init__(self, levels: Sequence[Any]) -> None:
        is_text = set(map(type, levels)) == {str}
        texts = levels if is_text else [level if isinstance(level, str) else "" for level in levels]
        joined = "\n".join(texts)
        if joined.count("\n") >= len(texts) or normal_form(joined) != joined:
            texts = [normal_form(text).replace("\n", "\r") for text in texts]
        # Trimmed and in one Unicode form. A level that is no text is empty.
        self.texts = list(map(str.strip, texts))
        lines = "\n".join(["", *self.texts]).encode(errors="replace")
        marked = lines.replace(b"\n0", b"\n\xff").replace(b"\n-0", b"\n-\xff")
        shapes = marked.translate(_DIGITS_AS_NINES).decode().split("\n")[1:]
        # For each text, the position of its shape.
        self.codes, distinct = _core.factorize(as_objects(shapes))
        self.shapes: list[str] = [shape if len(shape) <= _LONGEST else "" for shape in distinct]

    def __len__(self) -> int:
        return len(self.texts)

    def rows(self, rows_of_texts: Floats) -> list[float]:
        """How many rows have each shape."""
        totals: list[float] = np.bincount(self.codes, rows_of_texts, len(self.shapes)).tolist()
        return totals

    def holding(self, chosen: Sequence[int]) -> Array:
        """The positions of the texts that have one of the chosen shapes."""
        wanted = np.zeros(len(self.shapes), dtype=bool)
        wanted[list(chosen)] = True
        return np.flatnonzero(wanted[self.codes])

    def cut(self, positions: Array, parts: Sequence[slice]) -> list[str]:
        """Of each text at `positions`, the part that `parts` gives for its shape."""
        everything = len(positions) == len(self)
        texts = self.texts if everything else map(self.texts.__getitem__, positions.tolist())
        own_parts = map(parts.__getitem__, self.codes[positions].tolist())
        return list(map(str.__getitem__, texts, own_parts))

    def example(self, shape: int) -> str:
        return self.texts[int(np.argmax(self.codes == shape))]

"""Many texts in one buffer, so that none needs to be a Python object."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _core
from .._typing import Array, Floats, Integers
from .cells import Factorized, Numbers, Times
from .converting import normalize_levels

type Buffers = tuple[Integers, Integers, Array]


@dataclass(frozen=True)
class Texts(Sequence[str]):
    """Text i is the UTF-8 in `content[starts[i]:ends[i]]`."""

    starts: Integers
    ends: Integers
    content: Array

    @classmethod
    def of(cls, texts: Sequence[str]) -> Texts:
        joined = "".join(texts)
        encoded: Any = texts if joined.isascii() else [t.encode(errors="replace") for t in texts]
        offsets = np.zeros(len(texts) + 1, np.int64)
        np.cumsum(np.fromiter(map(len, encoded), np.int64, len(texts)), out=offsets[1:])
        content = np.frombuffer(joined.encode(errors="replace"), np.uint8)
        return cls(offsets[:-1], offsets[1:], content)

    @property
    def buffers(self) -> Buffers:
        return self.starts, self.ends, self.content

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, position: Any) -> Any:
        text: bytes = self.content[self.starts[position] : self.ends[position]].tobytes()
        return text.decode(errors="replace")

    def take(self, positions: Array) -> Texts:
        return Texts(self.starts[positions], self.ends[positions], self.content)

    def factorized(self) -> Factorized:
        return factorized([self])

    def count_distinct(self) -> int:
        """Of those that are not empty."""
        hashes = _core.hash_text(self.buffers, _job())
        hashes.sort()
        has_empty = bool((self.starts == self.ends).any())
        return int(np.count_nonzero(hashes[1:] != hashes[:-1])) + 1 - has_empty

    def decimals(self, mark: str) -> Floats:
        """Each as a number, with no regard to marks that group its digits."""
        return _core.parse_decimals(self.buffers, ord(mark), _job())


@dataclass(frozen=True)
class Unmerged(Factorized):
    """Text with one level for each cell, so that levels may repeat, and a gap is an empty one."""

    levels: Texts

    def factorized(self) -> Factorized:
        return normalize_levels(self.levels.factorized())

    def rows_by_level(self, counts: Floats | None = None) -> Floats:
        return np.ones(len(self))

    def objects(self) -> Sequence[Any]:
        return ()

    def expand[Form: (Numbers, Times)](self, by_level: Form) -> Form:
        return by_level


def factorized(parts: Sequence[Texts]) -> Factorized:
    return Factorized(*_core.factorize_text([part.buffers for part in parts], _job()))


def _job() -> _core.Job:
    """One thread and no progress bar."""
    return _core.Job(1, None, None)

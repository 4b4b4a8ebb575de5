"""A model as plain data: what a file decodes to, and what migrations work on."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Saved:
    """A value among `arguments` or `state` may itself be a `Saved`."""

    name: str
    arguments: dict[str, Any]
    # None if it is not fitted.
    state: dict[str, Any] | None
    # What `set_output` was given.
    output: dict[str, Any] | None


def require_sound(condition: object, what: str) -> None:
    """Checks a part of a state that is being restored."""
    if not condition:
        raise ValueError(f"its {what} are inconsistent")

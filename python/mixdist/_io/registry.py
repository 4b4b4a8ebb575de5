"""The classes that a file may name."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from .saved import Saved

_BUILDERS: dict[str, Callable[[Saved], Any]] = {}


def register(name: str, builder: Callable[[Saved], Any]) -> None:
    _BUILDERS[name] = builder


def build(saved: Saved) -> Any:
    """The model, with the models inside it built first."""
    if saved.name not in _BUILDERS:
        raise ValueError(f"it names the unknown class {saved.name!r}")
    return _BUILDERS[saved.name](with_parts(saved, build))


def with_parts(saved: Saved, change: Callable[[Saved], Any]) -> Saved:
    """With `change` applied to each model among its arguments and state."""

    def changed(values: dict[str, Any]) -> dict[str, Any]:
        return {key: change(v) if isinstance(v, Saved) else v for key, v in values.items()}

    state = None if saved.state is None else changed(saved.state)
    return replace(saved, arguments=changed(saved.arguments), state=state)

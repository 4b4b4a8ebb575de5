"""Between an estimator and the plain data of a saved file."""

from typing import Any, ClassVar, Self

from .._io import archive, registry
from .._io.saved import Saved
from .._typing import Path
from .estimator import Estimator


class Saveable(Estimator):
    """An estimator whose fitted state is a mapping of values that the codec knows."""

    _saved_name: ClassVar[str]

    def _state(self) -> dict[str, Any]:
        """A value may be another `Saveable`, which `_restore` gets back built."""
        return {}

    def _restore(self, state: dict[str, Any]) -> None:
        """Checks the state, which comes from a file, and takes it on."""

    def _without_rows(self) -> Self:
        """A copy that holds no fitted rows, or the estimator itself if it holds none."""
        return self

    def __getstate__(self) -> dict[str, Any]:
        # A fitted metric that was passed in would take every one of its rows into the pickle.
        return {
            name: value._without_rows() if isinstance(value, Saveable) else value
            for name, value in self.__dict__.items()
        }

    def save(self, path: Path) -> None:
        """Write a file for `mixdist.load`. It holds no training rows.

        Parameters
        ----------
        path : str or path
            A failed save leaves an old file there whole.

        Examples
        --------
        >>> table, _ = mixdist.make_mixed_blobs(random_state=0)
        >>> mixdist.KPrototypes(3, random_state=0).fit(table).save("segments.mixdist")
        >>> mixdist.load("segments.mixdist")
        KPrototypes(n_clusters=3, random_state=0)
        """
        self._write(path, include_rows=False)

    def _write(self, path: Path, include_rows: bool) -> None:
        self._require_fit()
        archive.write(path, _described(self if include_rows else self._without_rows()))


def _described(model: Saveable) -> Saved:
    def plain(values: dict[str, Any]) -> dict[str, Any]:
        return {
            key: _described(value._without_rows()) if isinstance(value, Saveable) else value
            for key, value in values.items()
        }

    return Saved(
        model._saved_name,
        plain(model.get_params(deep=False)),
        plain(model._state()) if model.__sklearn_is_fitted__() else None,
        model.__dict__.get("_sklearn_output_config"),
    )


def saveable[Model: Saveable](cls: type[Model]) -> type[Model]:
    """Lets files name this class. A user's subclass is saved as it."""

    def build(saved: Saved) -> Model:
        model = cls(**saved.arguments)
        if saved.state is not None:
            model._restore(saved.state)
        if saved.output is not None:
            model.set_output(**saved.output)  # type: ignore[attr-defined]
        return model

    cls._saved_name = cls.__name__
    registry.register(cls.__name__, build)
    return cls

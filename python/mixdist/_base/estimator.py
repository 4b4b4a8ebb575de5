"""What every estimator has: parameters, tags, and a state that can be saved."""

import functools
import inspect
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, ClassVar, Self

import numpy as np

from .. import _core
from .._io import archive, registry
from .._io.saved import Saved
from .._table.frames import Header
from .._typing import Path
from .._utils import jobs
from .._utils.messages import brief
from ..exceptions import NotFittedError
from . import routing


@functools.cache
def _shared_error(theirs: type) -> type[NotFittedError]:
    # scikit-learn catches only its own class.
    return type(
        "NotFittedError",
        (NotFittedError, theirs),
        {"__reduce__": lambda self: (NotFittedError, self.args)},
    )


class Estimator:
    """Fitted attributes end in an underscore."""

    _estimator_kind: ClassVar[str | None] = None
    _accepts_text: ClassVar[bool] = True
    _saved_name: ClassVar[str]

    @classmethod
    @functools.cache
    def _defaults(cls) -> dict[str, Any]:
        return {name: value.default for name, value in inspect.signature(cls).parameters.items()}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments.

        Parameters
        ----------
        deep : bool, default True
            Add those of a nested metric, as `metric__name`.

        Returns
        -------
        dict

        Examples
        --------
        >>> mixdist.KPrototypes(metric=mixdist.MixedMetric()).get_params()["metric__weights"]
        'balanced'
        """
        params = {name: getattr(self, name) for name in self._defaults()}
        for name, value in list(params.items()):
            if deep and isinstance(value, Estimator):
                params.update(
                    {f"{name}__{key}": inner for key, inner in value.get_params().items()}
                )
        return params

    def set_params(self, **params: Any) -> Self:
        """Set arguments. Those that decide the fit take effect at the next `fit`.

        Parameters
        ----------
        **params
            By name; `metric__name` sets one on a copy of the nested metric.

        Returns
        -------
        self

        Examples
        --------
        >>> mixdist.KPrototypes().set_params(metric__weights="equal")
        KPrototypes(metric=MixedMetric(weights='equal'))
        """
        nested: dict[str, dict[str, Any]] = {}
        for key, value in params.items():
            name, _, inner = key.partition("__")
            if name not in self._defaults():
                raise ValueError(
                    f"Invalid parameter {name!r} for {type(self).__name__}; valid are "
                    f"{list(self._defaults())}"
                )
            if inner:
                nested.setdefault(name, {})[inner] = value
            else:
                setattr(self, name, value)
        for name, inner_params in nested.items():
            owner = getattr(self, name)
            owner = self._default_part(name) if owner is None else owner
            if not isinstance(owner, Estimator):
                raise ValueError(f"{name}={brief(owner)} has no parameters to set")
            # A copy: the caller's own object is never modified, and its old fit no longer applies.
            setattr(self, name, unfitted(owner).set_params(**inner_params))
        return self

    def _default_part(self, name: str) -> Estimator | None:
        """What a parameter that is None stands for."""
        return None

    def _running(self, title: str) -> AbstractContextManager[_core.Job]:
        """The threads and the progress bar of one call into the core."""
        return jobs.running(title, getattr(self, "n_jobs", None), getattr(self, "progress", "auto"))

    def __copy__(self) -> Self:
        copied = object.__new__(type(self))
        copied.__dict__.update(self.__dict__)
        return copied

    @contextmanager
    def _fitting(self) -> Iterator[None]:
        """Leaves no half of a model behind if the fit fails."""
        before = dict(self.__dict__)
        try:
            yield
        except BaseException:
            self.__dict__ = before
            raise

    def __repr__(self) -> str:
        defaults = self._defaults()
        changed = {
            name: value
            for name, value in self.get_params(deep=False).items()
            if repr(value) != repr(defaults[name])
        }
        shown = (
            f"{name}={repr(value) if isinstance(value, Estimator) else brief(value)}"
            for name, value in changed.items()
        )
        return f"{type(self).__name__}({', '.join(shown)})"

    def _note_header(self, header: Header) -> None:
        self._header, self.n_features_in_ = header, len(header.labels)
        self.__dict__.pop("feature_names_in_", None)
        if all(isinstance(label, str) for label in header.labels):
            self.feature_names_in_ = np.array(header.labels, dtype=object)

    def __sklearn_is_fitted__(self) -> bool:
        return "n_features_in_" in self.__dict__

    def _require_fit(self) -> None:
        if not self.__sklearn_is_fitted__():
            loaded = sys.modules.get("sklearn.exceptions")
            error = NotFittedError if loaded is None else _shared_error(loaded.NotFittedError)
            raise error(f"this {type(self).__name__} is not fitted yet; call fit first")

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags

        return Tags(
            estimator_type=self._estimator_kind,
            target_tags=TargetTags(required=False),
            input_tags=InputTags(allow_nan=True, string=self._accepts_text),
        )

    def get_metadata_routing(self) -> Any:
        """Which methods want `sample_weight` from a pipeline or a search.

        Returns
        -------
        sklearn.utils.metadata_routing.MetadataRequest

        Examples
        --------
        >>> "sample_weight" in mixdist.KPrototypes().get_metadata_routing().fit.requests
        True
        """
        return routing.request_of(self)

    def _state(self) -> dict[str, Any]:
        """A value may be another `Estimator`, which `_restore` gets back built."""
        return {}

    def _restore(self, state: dict[str, Any]) -> None:
        """Checks the state, which comes from a file, and takes it on."""

    def _without_rows(self) -> Self:
        """A copy that holds no fitted rows, or the estimator itself if it holds none."""
        return self

    def __getstate__(self) -> dict[str, Any]:
        # A fitted metric that was passed in would take every one of its rows into the pickle.
        return {
            name: value._without_rows() if isinstance(value, Estimator) else value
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


def unfitted[Model: Estimator](estimator: Model) -> Model:
    """A new estimator with the same arguments. Unlike with `clone`, a fitted metric stays so."""
    return type(estimator)(**estimator.get_params(deep=False))


def _described(model: Estimator) -> Saved:
    def plain(values: dict[str, Any]) -> dict[str, Any]:
        return {
            key: _described(value._without_rows()) if isinstance(value, Estimator) else value
            for key, value in values.items()
        }

    return Saved(
        model._saved_name,
        plain(model.get_params(deep=False)),
        plain(model._state()) if model.__sklearn_is_fitted__() else None,
        model.__dict__.get("_sklearn_output_config"),
    )


def saveable[Model: Estimator](cls: type[Model]) -> type[Model]:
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

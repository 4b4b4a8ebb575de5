"""The whole scikit-learn protocol, without importing scikit-learn until it asks."""

from __future__ import annotations

import copy
import functools
import inspect
import sys
from collections.abc import Sequence
from typing import Any, ClassVar, TypeVar

import numpy as np
import pandas as pd

from ._table.frames import Header, library_of
from ._typing import Array
from ._utils import arguments
from ._utils.messages import brief
from .exceptions import NotFittedError

Self = TypeVar("Self", bound="Estimator")


@functools.cache
def _shared_error(theirs: type) -> type[NotFittedError]:
    # scikit-learn catches only its own class.
    return type(
        "NotFittedError",
        (NotFittedError, theirs),
        {"__reduce__": lambda self: (NotFittedError, self.args)},
    )


class Estimator:
    """Parameters, tags and routing. Fitted attributes end in an underscore."""

    _estimator_kind: ClassVar[str | None] = None
    _accepts_text: ClassVar[bool] = True
    _weighted_methods: ClassVar[Sequence[str]] = ()

    @classmethod
    @functools.cache
    def _defaults(cls) -> dict[str, Any]:
        return {name: value.default for name, value in inspect.signature(cls).parameters.items()}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments, with those of a nested metric as `metric__name`."""
        params = {name: getattr(self, name) for name in self._defaults()}
        for name, value in list(params.items()):
            if deep and isinstance(value, Estimator):
                params.update(
                    {f"{name}__{key}": inner for key, inner in value.get_params().items()}
                )
        return params

    def set_params(self: Self, **params: Any) -> Self:
        """Set arguments. Those that decide the fit take effect at the next `fit`."""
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
            setattr(self, name, owner._unfitted().set_params(**inner_params))
        return self

    def _default_part(self, name: str) -> Estimator | None:
        """What a parameter that is None stands for."""
        return None

    def _unfitted(self: Self) -> Self:
        return type(self)(**self.get_params(deep=False))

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
        self.n_features_in_ = len(header.labels)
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
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

        return Tags(
            estimator_type=self._estimator_kind,
            target_tags=TargetTags(required=False),
            transformer_tags=TransformerTags(preserves_dtype=self._preserved_dtypes())
            if isinstance(self, Transformer)
            else None,
            input_tags=InputTags(allow_nan=True, string=self._accepts_text),
        )

    def get_metadata_routing(self) -> Any:
        """Which methods want `sample_weight` from a pipeline or a search."""
        from sklearn.utils.metadata_routing import MetadataRequest

        if "_metadata_request" in self.__dict__:
            return copy.deepcopy(self._metadata_request)
        request = MetadataRequest(owner=type(self).__name__)
        for method in self._weighted_methods:
            getattr(request, method).add_request(param="sample_weight", alias=None)
        return request

    def _request_weights(self: Self, method: str, alias: bool | str | None) -> Self:
        request = self.get_metadata_routing()
        getattr(request, method).add_request(param="sample_weight", alias=alias)
        # The name under which `sklearn.clone` copies it.
        self._metadata_request: Any = request
        return self


class WeightedEstimator(Estimator):
    """One whose `fit` and `score` take `sample_weight`."""

    _weighted_methods = ("fit", "score")

    def set_fit_request(self: Self, *, sample_weight: bool | str | None) -> Self:
        """Say whether a pipeline or a search routes `sample_weight` to `fit`."""
        return self._request_weights("fit", sample_weight)

    def set_score_request(self: Self, *, sample_weight: bool | str | None) -> Self:
        """Say whether a pipeline or a search routes `sample_weight` to `score`."""
        return self._request_weights("score", sample_weight)


class Transformer(Estimator):
    """One whose `transform` follows `set_output`."""

    def set_output(self: Self, *, transform: str | None = None) -> Self:
        """Make `transform` return a "pandas" or "polars" frame, or its "default"."""
        if transform is not None:
            # The name under which `sklearn.clone` copies it.
            choice = arguments.one_of("transform", transform, ("default", "pandas", "polars"))
            self.__dict__["_sklearn_output_config"] = {"transform": choice}
        return self

    def _preserved_dtypes(self) -> list[str]:
        return ["float64"]

    def _container(self) -> str:
        own = self.__dict__.get("_sklearn_output_config", {}).get("transform")
        loaded = sys.modules.get("sklearn")
        return str(
            own or ("default" if loaded is None else loaded.get_config()["transform_output"])
        )

    def _contained(self, values: Array, index: pd.Index[Any], names: Any) -> Any:
        """`names` is called for the column names, if a frame is wanted."""
        container = self._container()
        if container == "default":
            return values
        return in_container(
            pd.DataFrame(values, index=index, columns=names(), copy=False), container
        )

    def _input_names(self, input_features: Any, labels: Sequence[Any]) -> list[str]:
        """Names for the fitted table's columns, checked as scikit-learn checks them."""
        if input_features is None:
            return [f"x{label}" if isinstance(label, int) else str(label) for label in labels]
        names = [str(name) for name in arguments.listed("input_features", input_features)]
        if len(names) != len(labels):
            raise ValueError(
                "input_features should have length equal to the number of features "
                f"({len(labels)}), got {len(names)}"
            )
        if hasattr(self, "feature_names_in_") and names != list(labels):
            raise ValueError("input_features is not equal to feature_names_in_")
        return names


def in_container(frame: Any, container: str) -> Any:
    if container in ("default", library_of(frame)):
        return frame
    import narwhals as nw

    named = frame.rename(columns=str) if isinstance(frame, pd.DataFrame) else frame
    return getattr(nw.from_native(named, eager_only=True), f"to_{container}")()

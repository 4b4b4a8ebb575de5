"""The output containers and feature names of a transformer."""

from __future__ import annotations

import sys
from typing import Any, Self

import pandas as pd

from .._table.frames import library_of
from .._typing import Array, Container
from .._utils import arguments
from .estimator import Estimator


class Transformer(Estimator):
    """One whose `transform` follows `set_output`."""

    def set_output(self, *, transform: Container | None = None) -> Self:
        """Choose the container that `transform` returns.

        Parameters
        ----------
        transform : {"default", "pandas", "polars"}, optional
            None changes nothing.

        Returns
        -------
        self

        Examples
        --------
        >>> table, _ = mixdist.make_mixed_blobs(random_state=0)
        >>> metric = mixdist.MixedMetric(n_components=2).set_output(transform="pandas")
        >>> list(metric.fit_transform(table).columns)
        ['mixedmetric0', 'mixedmetric1']
        """
        if transform is not None:
            # The name under which `sklearn.clone` copies it.
            choice = arguments.one_of("transform", transform, ("default", "pandas", "polars"))
            self.__dict__["_sklearn_output_config"] = {"transform": choice}
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import TransformerTags

        tags = super().__sklearn_tags__()
        tags.transformer_tags = TransformerTags(preserves_dtype=self._preserved_dtypes())
        return tags

    def _preserved_dtypes(self) -> list[str]:
        return ["float64"]

    def _container(self) -> str:
        own = self.__dict__.get("_sklearn_output_config", {}).get("transform")
        return str(own or sklearn_config("transform_output") or "default")

    def _contained(self, values: Array, index: pd.Index[Any], names: Any) -> Array | pd.DataFrame:
        """`names` is called for the column names, if a frame is wanted."""
        container = self._container()
        if container == "default":
            return values
        frame = pd.DataFrame(values, index=index, columns=names(), copy=False)
        contained: pd.DataFrame = in_container(frame, container)
        return contained

    def _input_names(self, input_features: Any) -> list[str]:
        """Names for the fitted table's columns, checked as scikit-learn checks them."""
        self._require_fit()
        labels = self._header.labels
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


def sklearn_config(name: str) -> Any:
    """None unless the user has imported scikit-learn."""
    loaded = sys.modules.get("sklearn")
    return None if loaded is None else loaded.get_config()[name]

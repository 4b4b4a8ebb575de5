"""What the argument `metric=` of a call or an estimator stands for."""

from typing import Any

from .._base import unfitted
from .._schema.schema import Rows
from .._typing import TableLike
from .._utils.messages import brief
from .mixed_metric import MixedMetric


def fitted_for(
    metric: Any, X: TableLike, default: MixedMetric, y: Any = None
) -> tuple[MixedMetric, Rows]:
    """A fitted metric as it is, or else a copy fitted on X; and X encoded by it."""
    metric = default if metric is None else metric
    if not isinstance(metric, MixedMetric):
        raise ValueError(f"metric must be a MixedMetric or None, got metric={brief(metric)}")
    if metric.__sklearn_is_fitted__():
        return metric, metric._fitted.encode(X)
    metric = unfitted(metric).fit(X, y)
    return metric, metric._fitted.own_rows()

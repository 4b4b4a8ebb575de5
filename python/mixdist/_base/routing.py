"""scikit-learn's routing of `sample_weight`. A class takes the setters that it needs as methods."""

import copy
from typing import Any

# The name under which `sklearn.clone` copies it.
_REQUEST = "_metadata_request"


def request_of(estimator: object) -> Any:
    from sklearn.utils.metadata_routing import MetadataRequest

    if hasattr(estimator, _REQUEST):
        return copy.deepcopy(getattr(estimator, _REQUEST))
    request = MetadataRequest(owner=type(estimator).__name__)
    for method in ("fit", "score"):
        if hasattr(estimator, f"set_{method}_request"):
            getattr(request, method).requests["sample_weight"] = None
            getattr(request, method).add_auto_request("sample_weight")
    return request


def _requesting[Model](estimator: Model, method: str, alias: bool | str | None) -> Model:
    request = request_of(estimator)
    getattr(request, method).add_request(param="sample_weight", alias=alias)
    setattr(estimator, _REQUEST, request)
    return estimator


def set_fit_request[Model](self: Model, *, sample_weight: bool | str | None) -> Model:
    """Say whether a pipeline or a search routes `sample_weight` to `fit`. By default it does.

    Parameters
    ----------
    sample_weight : bool, str or None
        Whether to pass it on, or the name under which it arrives.

    Returns
    -------
    self

    Examples
    --------
    >>> model = mixdist.KPrototypes().set_fit_request(sample_weight=False)
    >>> model.get_metadata_routing().fit.requests
    {'sample_weight': False}
    """
    return _requesting(self, "fit", sample_weight)


def set_score_request[Model](self: Model, *, sample_weight: bool | str | None) -> Model:
    """Say whether a pipeline or a search routes `sample_weight` to `score`. By default it does.

    Parameters
    ----------
    sample_weight : bool, str or None
        Whether to pass it on, or the name under which it arrives.

    Returns
    -------
    self

    Examples
    --------
    >>> model = mixdist.KPrototypes().set_score_request(sample_weight=False)
    >>> model.get_metadata_routing().score.requests
    {'sample_weight': False}
    """
    return _requesting(self, "score", sample_weight)

"""The arguments of `MixedMetric` that decide the fit, checked."""

from dataclasses import dataclass
from typing import Any

from .. import _core
from .._schema.fitting import Reading
from .._typing import IntegerRule, MissingRule, Scheme
from .._utils.arguments import fixed_seed, flag, number, one_of, whole


@dataclass(frozen=True)
class Settings:
    reading: Reading
    # The name of a scheme, or the caller's own weights.
    weights: Any
    emphasis: Any
    missing: str
    min_filled: float
    min_diversity: float
    seed: int

    @classmethod
    def of(cls, params: dict[str, Any]) -> Settings:
        weights = params["weights"]
        numeric_range = one_of("numeric_range", params["numeric_range"], ("minmax", "robust"))
        clip_quantile = number("clip_quantile", params["clip_quantile"], 0, 0.4999)
        emphasis = params["emphasis"]
        reading = Reading(
            declared=(params["categorical"], params["ordinal"], params["kinds"], params["ranges"]),
            clip_quantile=clip_quantile if numeric_range == "robust" else None,
            drop_constant=flag("drop_constant", params["drop_constant"]),
            n_bins=whole("n_bins", params["n_bins"], 1, _core.MAX_BINS),
            integers=one_of("integers", params["integers"], IntegerRule),
            needed=(weights, emphasis),
        )
        return cls(
            reading,
            one_of("weights", weights, Scheme) if isinstance(weights, str) else weights,
            emphasis,
            one_of("missing", params["missing"], MissingRule),
            number("min_filled", params["min_filled"], 0, 1),
            number("min_diversity", params["min_diversity"], 0, 1),
            fixed_seed(params["random_state"]),
        )

    @property
    def scheme(self) -> str:
        return self.weights if isinstance(self.weights, str) else "given"

    @property
    def is_balanced(self) -> bool:
        return self.scheme in ("balanced", "informative", "supervised")

"""Clusterers of format version 1."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..saved import Saved
from .columns import schema

_ALGORITHMS = {"WeightedKMeans": "kmeans", "KPrototypes": "kprototypes", "KAMILA": "kamila"}


def clusterer(saved: Saved) -> Saved:
    algorithm = _ALGORITHMS[saved.name]
    if algorithm != "kmeans":
        saved = replace(saved, arguments={**saved.arguments, "clip_quantile": 0})
    if saved.state is None:
        return saved
    state = {**saved.state, "model": _model(algorithm, saved.state["model"])}
    if algorithm != "kmeans":
        state["schema"] = schema(state["schema"])
    return replace(saved, state=state)


def _model(algorithm: str, old: dict[str, Any]) -> dict[str, Any]:
    model = {
        "algorithm": algorithm,
        "axes": [
            dict(zip(("weight", "levels", "shift", "scale"), axis, strict=True))
            for axis in old["axes"]
        ],
        "centres": np.array(old["centres"], dtype=np.float64).reshape(-1, len(old["axes"])),
        "numbering": np.array(old["numbering"], dtype=np.int64),
    }
    if algorithm == "kprototypes":
        model["gamma"] = old["gamma"]
    if algorithm == "kamila":
        log_probabilities, model["density_step"], pieces = old["mixture"]
        model["log_probabilities"] = np.array(log_probabilities, dtype=np.float64)
        model["density_pieces"] = np.array(pieces, dtype=np.float64)
    return model

"""Weights that are learnt from a target."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from .. import _core
from .._typing import Floats
from .._utils import arguments
from .fitted import FittedMetric
from .weights import emphasis_of, with_weights


@dataclass(frozen=True)
class Targets:
    """A `y` as the core takes it. An estimator that knows what its `y` is passes one of these."""

    # Of shape (outputs, rows): numbers, or the codes of classes.
    values: Floats
    are_classes: list[bool]

    @classmethod
    def of(cls, y: Any, n_rows: int) -> Self:
        if isinstance(y, cls):
            return y
        given = arguments.complete_targets(y, n_rows, "weights='supervised'")
        outputs = [_read(target) for _, target in pd.DataFrame(given).infer_objects().items()]
        return cls(np.array([own[0] for own in outputs], float), [own[1] for own in outputs])


def _read(target: Any) -> tuple[Any, bool]:
    kind, (codes, levels) = target.dtype.kind, pd.factorize(target, sort=target.dtype.kind != "O")
    # Whole numbers with many rows each may be classes, whose order means nothing.
    if kind not in "fiumM" or (kind in "iu" and len(levels) ** 2 <= len(target)):
        return codes, True
    values = (target - target.min()).dt.total_seconds() if kind in "mM" else target
    if not (np.abs(values) <= 1e150).all():
        raise ValueError("Input y contains infinity or a value beyond 1e150")
    return values, False


def supervised(
    fitted: FittedMetric, cells: Floats, y: Any, emphasis: Any, job: _core.Job
) -> FittedMetric:
    """`fitted`, which is balanced and emphasised, with weights learnt from rows and their y."""
    targets, schema = Targets.of(y, cells.shape[1]), fitted.schema
    factors = np.array(emphasis_of(schema, emphasis))
    # Learning would undo an emphasis, so it is put back afterwards. Only 0 keeps a column out.
    plain = np.array([c.weight for c in schema.columns]) / np.where(factors > 0, factors, np.inf)
    start = fitted if emphasis is None else fitted.with_schema(with_weights(schema, plain))
    learnt = _core.learn_weights(start.core, cells, targets.values, targets.are_classes, job)
    return replace(fitted, schema=with_weights(schema, factors * learnt)) if any(learnt) else fitted

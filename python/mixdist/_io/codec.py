"""Labels, levels and arguments as JSON, with arrays set aside. Only listed types get through."""

from __future__ import annotations

import base64
import datetime
import math
import uuid
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from .._table.cells import as_objects
from .._table.converting import plain
from .._typing import Array
from .._utils.messages import brief
from .saved import Saved

_ARRAY_KINDS = "biufmM"
_NULLABLE = {
    "boolean": "bool",
    **{name: name.lower() for name in ("Float32", "Float64")},
    **{f"{k}{bits}": f"{k.lower()}{bits}" for k in ("Int", "UInt") for bits in (8, 16, 32, 64)},
}


def _zone_name(zone: datetime.tzinfo) -> str | float:
    """The name in the IANA database, or else the offset in seconds; UTC if it has neither."""
    name = getattr(zone, "key", None) or getattr(zone, "zone", None)
    return name or (zone.utcoffset(None) or datetime.timedelta()).total_seconds()


def _zone(name: str | float) -> datetime.tzinfo | None:
    return (
        pd.Timestamp(0, tz=name).tzinfo
        if isinstance(name, str)
        else datetime.timezone(datetime.timedelta(seconds=name))
    )


def _held(values: pd.Index[Any] | pd.Series[Any]) -> Any:
    """The values in a form that loses none: as a float, a large integer would be rounded."""
    if isinstance(values.dtype, pd.CategoricalDtype) or str(values.dtype) in _NULLABLE:
        return values.array
    return values.to_numpy(None if isinstance(values.dtype, np.dtype) else object)


class Writer:
    def __init__(self) -> None:
        self.arrays: list[Array] = []

    def encode(self, value: Any) -> Any:
        if isinstance(value, (np.number, np.bool_, np.str_)) and not isinstance(
            value, np.timedelta64
        ):
            value = value.item()
        if (
            value is None
            or type(value) in (bool, int, str)
            or (type(value) is float and math.isfinite(value))
        ):
            return value
        if isinstance(value, (list, range)):
            return [self.encode(item) for item in value]
        tag, content = self._tagged(value)
        return {tag: self.encode(content)}

    def _tagged(self, value: Any) -> tuple[str, Any]:
        if isinstance(value, np.ndarray):
            if value.dtype.kind not in _ARRAY_KINDS:
                return "objects", [list(value.shape), value.ravel().tolist()]
            self.arrays.append(np.ascontiguousarray(value, dtype=value.dtype.newbyteorder("<")))
            return "array", [len(self.arrays) - 1, self.arrays[-1].dtype.str, list(value.shape)]
        if isinstance(value, pd.RangeIndex):
            return "range_index", [value.start, value.stop, value.step, value.name]
        if isinstance(value, pd.MultiIndex):
            return "multi_index", [value.get_level_values(level) for level in range(value.nlevels)]
        if isinstance(value, pd.Index):
            return "index", [_held(value), value.name]
        if isinstance(value, pd.Series):
            return "series", [_held(value), value.index, value.name]
        if isinstance(value, pd.DataFrame):
            columns = [_held(column) for _, column in value.items()]
            return "frame", [columns, value.index, value.columns]
        if isinstance(value, pd.Categorical):
            return "categorical", [value.codes, value.categories, bool(value.ordered)]
        if isinstance(value, pd.api.extensions.ExtensionArray) and str(value.dtype) in _NULLABLE:
            gaps = np.asarray(value.isna())
            return "nullable", [np.array(value[~gaps].tolist(), _NULLABLE[str(value.dtype)]), gaps]
        if isinstance(value, Mapping):
            return "mapping", [[key, item] for key, item in value.items()]
        if isinstance(value, (tuple, set, frozenset)):
            return "tuple" if isinstance(value, tuple) else "set", list(value)
        if isinstance(value, pd.Interval):
            return "interval", [value.left, value.right, value.closed]
        if isinstance(value, pd.Period):
            return "period", [value.ordinal, value.freqstr]
        if value is pd.NA or value is pd.NaT:
            return "missing", "NA" if value is pd.NA else "NaT"
        if type(value) in (datetime.date, datetime.time):
            return type(value).__name__, value.isoformat()
        if isinstance(
            value, (datetime.datetime, np.datetime64, datetime.timedelta, np.timedelta64)
        ):
            time = plain(value)
            return "moment", [
                int(time.asm8.view(np.int64)),
                time.asm8.dtype.str,
                getattr(time, "tzinfo", None),
            ]
        if isinstance(value, datetime.tzinfo):
            return "zone", _zone_name(value)
        if isinstance(value, bytes):
            return "bytes", base64.b64encode(value).decode()
        if type(value) in (float, Decimal, uuid.UUID):
            return type(value).__name__.lower(), str(value)
        if isinstance(value, (np.random.Generator, np.random.RandomState)):
            return "generator", None
        if isinstance(value, Saved):
            return "estimator", [value.name, value.arguments, value.state, value.output]
        raise TypeError(
            f"cannot save {brief(value)} of type {type(value).__name__}: a saved file holds no "
            "code, so functions and objects of your own classes cannot go in. Use text or numbers "
            "as labels and levels, or use pickle"
        )


def _moment(ticks: int, dtype: str, zone: datetime.tzinfo | None) -> Any:
    time = plain(np.array(ticks, dtype=np.int64).view(_dtype(dtype))[()])
    return time if zone is None else time.tz_localize("UTC").tz_convert(zone)


def _dtype(name: str) -> np.dtype[Any]:
    if (
        name[:1] not in "<|"
        or name[1:2] not in _ARRAY_KINDS
        or np.dtype(name).kind not in _ARRAY_KINDS
    ):
        raise ValueError(f"arrays of the type {name!r} are not allowed")
    return np.dtype(name)


def _nullable(values: Array, gaps: Array) -> Any:
    filled = np.zeros(len(gaps), values.dtype)
    filled[~gaps] = values
    kind = {"b": pd.arrays.BooleanArray, "f": pd.arrays.FloatingArray}
    return kind.get(values.dtype.kind, pd.arrays.IntegerArray)(filled, gaps)


def _index(values: Any, name: Any) -> Any:
    if values.dtype != object:
        return pd.Index(values, name=name)
    index = pd.Index(values.tolist(), name=name, tupleize_cols=False)
    # Inference would round integers that stand beside floats, and turn None into NaN.
    changed = index.dtype.kind == "f" or any(value is None or value is pd.NA for value in values)
    return pd.Index(values, dtype=object, name=name) if changed else index


_BUILDERS: dict[str, Callable[[Any], Any]] = {
    "objects": lambda parts: as_objects(parts[1]).reshape(parts[0]),
    "range_index": lambda parts: pd.RangeIndex(parts[0], parts[1], parts[2], name=parts[3]),
    "multi_index": pd.MultiIndex.from_arrays,
    "index": lambda parts: _index(*parts),
    "series": lambda parts: pd.Series(parts[0], index=parts[1], name=parts[2]),
    "frame": lambda parts: (
        pd.DataFrame(dict(enumerate(parts[0])))
        .set_axis(parts[1], axis=0)
        .set_axis(parts[2], axis=1)
    ),
    "mapping": dict,
    "tuple": tuple,
    "set": frozenset,
    "interval": lambda parts: pd.Interval(*parts),
    "period": lambda parts: pd.Period(ordinal=parts[0], freq=parts[1]),
    "missing": {"NA": pd.NA, "NaT": pd.NaT}.__getitem__,
    "date": datetime.date.fromisoformat,
    "time": datetime.time.fromisoformat,
    "moment": lambda parts: _moment(*parts),
    "zone": _zone,
    "bytes": base64.b64decode,
    # NaN equals only itself, so as a label it must be the one that pandas hands out.
    "float": lambda text: np.nan if text == "nan" else float(text),
    "categorical": lambda parts: pd.Categorical.from_codes(*parts),
    "nullable": lambda parts: _nullable(*parts),
    "decimal": Decimal,
    "uuid": uuid.UUID,
    "generator": lambda _: None,
    "estimator": lambda parts: Saved(*parts),
}


def decode(value: Any, array_bytes: Callable[[int], bytes]) -> Any:
    def array(parts: Any) -> Array:
        number, dtype, shape = parts
        return np.frombuffer(array_bytes(number), dtype=_dtype(dtype)).reshape(shape).copy()

    builders = {**_BUILDERS, "array": array}

    def build(item: Any) -> Any:
        if isinstance(item, list):
            return [build(part) for part in item]
        if not isinstance(item, dict):
            return item
        [(tag, content)] = item.items()
        if tag not in builders:
            raise ValueError(f"unknown type {brief(tag)}")
        return builders[tag](build(content))

    return build(value)

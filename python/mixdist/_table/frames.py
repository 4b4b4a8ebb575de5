"""Any supported container as labelled columns, and matching a table to the fitted one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .. import _core
from .._typing import Array
from .._utils.messages import brief, listing
from .cells import CellError, Cells, Factorized, Numbers, Times, as_objects
from .reading import read, read_unmerged, take, unwrapped

_COLUMN_TYPES = (
    list,
    tuple,
    range,
    np.ndarray,
    pd.Series,
    pd.Index,
    pd.api.extensions.ExtensionArray,
)


@dataclass(frozen=True)
class Header:
    """A table's column labels. An array's are its positions."""

    labels: list[Hashable]
    labelled: bool

    def __post_init__(self) -> None:
        # NaN equals nothing, so it is found in a list or a dict only as the very same object.
        labels = [np.nan if isinstance(own, float) and own != own else own for own in self.labels]
        object.__setattr__(self, "labels", labels)

    @cached_property
    def positions(self) -> dict[Hashable, int]:
        return {label: position for position, label in enumerate(self.labels)}

    def require_distinct(self) -> None:
        repeated = [label for label, count in Counter(self.labels).items() if count > 1]
        if repeated:
            raise ValueError(f"the table repeats the column label {listing(repeated)}")

    def locate(self, other: Header, wanted: Sequence[int], owner: str = "the model") -> list[int]:
        """Where another table keeps the columns that stand at `wanted` in this one."""
        if other.labels == self.labels:
            return list(wanted)
        positions = other.positions
        if not other.labelled or not (self.labelled or all(p in positions for p in wanted)):
            if len(other.labels) != len(self.labels):
                raise ValueError(
                    f"X has {len(other.labels)} features, but {owner} is expecting "
                    f"{len(self.labels)} features as input: without labels, columns are matched by "
                    "position"
                )
            return list(wanted)
        labels = [self.labels[position] for position in wanted]
        absent = [label for label in labels if label not in positions]
        if absent:
            raise ValueError(
                f"the table lacks the column {listing(absent)}; it has {listing(other.labels, 20)}"
            )
        if len(positions) < len(other.labels):
            Header([label for label in other.labels if label in labels], True).require_distinct()
        return [positions[label] for label in labels]


@dataclass(frozen=True)
class Frame:
    """A table whose columns are read when they are asked for."""

    header: Header
    index: pd.Index[Any]
    column: Callable[[int], Any]
    # False where the cells only summarise a table, so that no error can point at a row.
    rows_are_real: bool = True
    # Labels of the columns that the container knows to be a pandas index.
    saved_index: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.index)

    def require_cells(self) -> None:
        shape = (len(self), len(self.header.labels))
        if 0 in shape:
            what = "sample(s)" if shape[1] else "feature(s)"
            raise ValueError(
                f"the table has 0 {what} (shape={shape}) while a minimum of 1 is required to fit"
            )

    def cells(self, position: int, unmerged: bool = False) -> Cells:
        """For `unmerged`, see `read_unmerged`."""
        column = self.column(position)
        if isinstance(column, (Numbers, Times, Factorized)):
            return column
        return read_unmerged(column) if unmerged else read(column)

    def take(self, rows: Array) -> Frame:
        return replace(
            self,
            index=self.index.take(rows),
            column=lambda position: take(self.column(position), rows),
        )

    @contextmanager
    def naming(self, position: int) -> Iterator[None]:
        """Puts the column's label, and the row's, into any error about its cells."""
        label = self.header.labels[position]
        try:
            yield
        except CellError as error:
            row = (
                f", row {brief(self.index[error.row : error.row + 1].tolist()[0])}"
                if self.rows_are_real
                else ""
            )
            message = f"column {label!r}{row}: {brief(error.value)} {error.problem}"
            raise (_CellTypeError if isinstance(error, TypeError) else ValueError)(
                message
            ) from None
        except (ValueError, OverflowError) as error:
            raise ValueError(f"column {label!r}: {error}") from error


class _CellTypeError(ValueError, TypeError):
    """A cell of a type that no column can hold."""


def as_frame(table: Any) -> Frame:
    """The one entry for every table. A call passes the frame on, and never reads `table` again:
    a stream gives its rows once, and a query may give other rows each time."""
    frame = _as_frame(table)
    if len(frame) > _core.MAX_ROWS:
        raise ValueError(f"the table has {len(frame):,} rows; the limit is {_core.MAX_ROWS:,}")
    return frame


def _as_frame(table: Any) -> Frame:
    if isinstance(table, Frame):
        return table
    if isinstance(table, pd.DataFrame):
        return _from_pandas(table)
    if isinstance(table, pd.Series):
        return _from_rows(
            [table.tolist()],
            table.index.tolist(),
            pd.Index([0 if table.name is None else table.name], tupleize_cols=False),
        )
    if library_of(table) == "scipy":
        raise TypeError("sparse input is not supported; convert it with .toarray()")
    if isinstance(table, Mapping):
        return _from_mapping(table)
    if isinstance(table, (list, tuple)):
        return _from_list(table)
    library = library_of(table)
    if library == "pyarrow" and hasattr(table, "column_names"):
        return _from_arrow(table)
    if library in ("polars", "narwhals"):
        import narwhals as nw

        frame: Any = nw.from_native(table, pass_through=True)
        if not isinstance(frame, nw.DataFrame):
            raise TypeError(
                f"expected a DataFrame, got a {type(table).__name__}; use .collect() or .to_frame()"
            )
        if not frame.implementation.is_polars():
            return _as_frame(frame.to_native())
        labels = frame.columns
        return _from_columns(
            labels, len(frame), lambda position: frame.get_column(labels[position])
        )
    if library == "dask":
        raise TypeError(
            "a Dask frame goes to the functions of mixdist.distributed, or through .compute() first"
        )
    if hasattr(table, "__arrow_c_stream__"):
        return _from_arrow(_drained(table))
    if hasattr(table, "__array__"):
        return _from_array(table if isinstance(table, np.ma.MaskedArray) else np.asarray(table))
    raise TypeError(
        f"expected a table (a frame, a 2-D array, or a list of rows or dicts), got {brief(table)}"
    )


def in_memory(table: Any) -> Any:
    """For code of other libraries, which takes no frame: a stream or a query as an Arrow table."""
    is_held = library_of(table) in ("pandas", "polars", "narwhals") or hasattr(table, "num_rows")
    return _drained(table) if hasattr(table, "__arrow_c_stream__") and not is_held else table


def _drained(stream: Any) -> Any:
    import pyarrow as pa

    table = pa.table(stream)
    if not len(table) and hasattr(stream, "read_next_batch"):
        raise ValueError(
            "the stream has no rows left, as it can be read only once; keep its rows with "
            "pyarrow.table(stream), and pass that"
        )
    return table


def is_bare_row(value: Any) -> bool:
    """Whether it is a flat sequence of cells, which calls that take one row accept as that row."""
    listed = isinstance(value, (list, tuple)) or (isinstance(value, np.ndarray) and value.ndim == 1)
    return (
        listed and len(value) > 0 and not isinstance(value[0], (*_COLUMN_TYPES, Mapping, np.void))
    )


def library_of(value: object) -> str:
    return type(value).__module__.partition(".")[0]


def _from_pandas(table: pd.DataFrame) -> Frame:
    labels: list[Any] = table.columns.tolist()
    # Indexing by label is the faster way, but only plain text labels are sure to mean a column.
    by_label = all(type(label) is str for label in labels) and table.columns.is_unique

    def column(position: int) -> Any:
        return unwrapped(table[labels[position]] if by_label else table.iloc[:, position])

    return Frame(Header(labels, labelled=True), table.index, column)


def _from_arrow(table: Any) -> Frame:
    labels = table.column_names
    frame = _from_columns(labels, len(table), lambda position: _flat(table.column(position)))
    indexes = (table.schema.pandas_metadata or {}).get("index_columns", ())
    return replace(frame, saved_index=tuple(name for name in indexes if isinstance(name, str)))


def _from_columns(labels: Sequence[Hashable], n_rows: int, column: Callable[[int], Any]) -> Frame:
    return Frame(Header(list(labels), labelled=True), pd.RangeIndex(n_rows), column)


def _from_array(array: Array) -> Frame:
    names = array.dtype.names
    if names and array.ndim <= 1:
        records = array.reshape(-1)
        return _from_columns(names, len(records), lambda position: _flat(records[names[position]]))
    if array.ndim != 2:
        raise ValueError(
            f"expected a 2-D table, got the shape {array.shape}. Reshape your data with "
            "reshape(-1, 1) for one column, or reshape(1, -1) for one row"
        )
    header = Header(list(range(array.shape[1])), labelled=False)
    return Frame(header, pd.RangeIndex(len(array)), lambda position: array[:, position])


def _flat(values: Any) -> Any:
    if isinstance(values, (pd.Series, pd.Index)):
        return unwrapped(values)
    if library_of(values) == "pyarrow":
        return pd.arrays.ArrowExtensionArray(values)
    if library_of(values) == "polars":
        import narwhals as nw

        return nw.from_native(values, series_only=True)
    return values if getattr(values, "ndim", 0) == 1 else as_objects(values)


def _is_column(value: Any) -> bool:
    is_foreign = library_of(value) in ("polars", "pyarrow") and hasattr(value, "null_count")
    return is_foreign or isinstance(value, _COLUMN_TYPES)


def _from_mapping(table: Mapping[Any, Any]) -> Frame:
    labels, values = list(table), list(table.values())
    lengths = {label: len(value) for label, value in table.items() if _is_column(value)}
    if not lengths or len(lengths) < len(labels):
        # One row. A list among single values is a bad cell, and reported as one.
        return _from_rows([values], labels)
    if len(set(lengths.values())) > 1:
        raise ValueError(f"the columns differ in length: {brief(lengths)}")
    if any(isinstance(value, pd.Series) for value in values):
        return _as_frame(pd.DataFrame(dict(table)))
    return _from_columns(labels, len(values[0]), lambda position: _flat(values[position]))


def _from_list(rows: Sequence[Any]) -> Frame:
    if rows and all(isinstance(row, (Mapping, pd.Series)) for row in rows):
        labels = list(dict.fromkeys(label for row in rows for label in row.keys()))  # noqa: SIM118
        return _from_columns(
            labels,
            len(rows),
            lambda position: as_objects([row.get(labels[position]) for row in rows]),
        )
    for number, row in enumerate(rows):
        if not isinstance(row, (list, tuple, np.ndarray)) or getattr(row, "ndim", 1) != 1:
            raise ValueError(
                f"expected a list of rows, but item {number} is {brief(row)}. Reshape your data: "
                "one row is [[...]]"
            )
        if len(row) != len(rows[0]):
            raise ValueError(f"row {number} has {len(row)} cells, but row 0 has {len(rows[0])}")
    return _from_rows(rows, getattr(rows[0], "_fields", None) if rows else None)


def _from_rows(
    rows: Sequence[Any], labels: Sequence[Hashable] | None, index: pd.Index[Any] | None = None
) -> Frame:
    width = len(rows[0]) if rows else 0
    header = Header(list(range(width) if labels is None else labels), labelled=labels is not None)
    return Frame(
        header,
        pd.RangeIndex(len(rows)) if index is None else index,
        lambda position: as_objects([row[position] for row in rows]),
    )

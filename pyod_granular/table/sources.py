"""Take frames, arrays and lists apart into columns, copying as little as possible."""

import sys
from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from math import prod
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from scipy.sparse import issparse

from .cells import Coded, as_coded, narrowest

_ROWS_WORTH_A_COPY = 1000  # up to here, pandas takes longer to hand out a column than to copy it
_MOST_SPARSE_CELLS = 100_000_000  # 800 MB as a dense array


@dataclass(frozen=True)
class Source:
    """A user's table. `column(i)` is a NumPy array, a pandas array or `Coded` cells."""

    shape: tuple[int, int]
    column: Callable[[int], Any]
    names: list[Hashable] | None = None
    index: pd.Index | None = None
    matrix: np.ndarray | None = None  # all columns at once, if all are plain numbers


def open_source(X: Any) -> Source:
    source = _open(X)
    n_rows, n_columns = source.shape
    if n_rows == 0:
        raise ValueError(f"X has no rows (shape={source.shape}). Pass at least one.")
    if n_columns == 0:
        raise ValueError(
            f"X has 0 feature(s) (shape={source.shape}) while a minimum of 1 is required."
        )
    if source.names is not None:
        _check_names(source.names)
    return source


def as_frame(X: Any) -> pd.DataFrame:
    """Any table that the estimators take. pandas would make floats of integers with gaps."""
    if isinstance(X, pd.DataFrame):
        return X
    foreign = nw.from_native(X, eager_only=True, pass_through=True)
    if not isinstance(foreign, nw.DataFrame):
        frame = pd.DataFrame(X)
        if isinstance(X, list | tuple | dict) and len(floats := frame.select_dtypes(float).columns):
            for name, cells in pd.DataFrame(X, dtype=object)[floats].items():
                frame[name] = narrowest(cells)
        return frame
    frame = foreign.to_pandas()
    for name, dtype in foreign.schema.items():
        if name in frame and dtype.is_integer() and frame[name].dtype.kind == "f":
            frame[name] = _nullable(foreign[name])
        elif name in frame and dtype.is_nested():
            frame[name] = np.fromiter(foreign[name].to_list(), object, len(frame))
    return frame


def _nullable(integers: nw.Series[Any]) -> pd.arrays.IntegerArray:
    return pd.arrays.IntegerArray(integers.fill_null(0).to_numpy(), integers.is_null().to_numpy())


def _open(X: Any) -> Source:
    if isinstance(X, np.ndarray):
        return _from_array(X)
    if isinstance(X, pd.DataFrame):
        return _from_pandas(X)
    if issparse(X):
        if (n_cells := prod(X.shape)) > _MOST_SPARSE_CELLS:
            raise ValueError(
                f"X is a sparse matrix of {n_cells:,} cells, and at most {_MOST_SPARSE_CELLS:,} "
                "are made dense. Pass fewer rows or columns, or X.toarray() if memory allows."
            )
        return _from_array(X.toarray())
    if isinstance(X, list | tuple):
        return _from_rows(X)
    if (pyarrow := sys.modules.get("pyarrow")) and isinstance(X, pyarrow.RecordBatch):
        X = pyarrow.Table.from_batches([X])
    frame = nw.from_native(X, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        raise TypeError(
            "X is a lazy frame. Collect it first, or use pyod_granular.distributed for Dask."
        )
    if isinstance(frame, nw.DataFrame):
        names = frame.columns
        return Source(frame.shape, lambda i: _foreign(frame.get_column(names[i])), list(names))
    if not hasattr(X, "__array__"):
        raise TypeError(
            f"X must be a data frame, an array or a list of rows, not {type(X).__name__}."
        )
    return _from_array(np.asarray(X))


def _from_array(array: np.ndarray) -> Source:
    if array.dtype.names:
        return _from_pandas(pd.DataFrame(array))
    if array.ndim != 2:
        raise ValueError(
            f"X must be a table of rows and columns, but its shape is {array.shape}. Reshape your "
            "data with X.reshape(-1, 1) for one column or X.reshape(1, -1) for one row."
        )
    numeric = array.dtype.kind in "fiu"
    if isinstance(array, np.ma.MaskedArray):
        array = np.ma.filled(array.astype(float if numeric else object), np.nan)
    array = np.asarray(array)
    return Source(array.shape, lambda i: array[:, i], matrix=array if numeric else None)


def _from_rows(rows: list[Any] | tuple[Any, ...]) -> Source:
    if rows and all(isinstance(row, dict) for row in rows):
        return _from_pandas(as_frame(list(rows)))
    lengths = [len(row) for row in rows if isinstance(row, list | tuple | np.ndarray)]
    for position, length in enumerate(lengths):
        if length != lengths[0]:
            raise ValueError(
                f"Row {position} has {length} cells but row 0 has {lengths[0]}. "
                "Write None for a missing cell."
            )
    return _from_array(np.array(rows, dtype=object) if rows else np.empty((0, 0)))


def _from_pandas(frame: pd.DataFrame) -> Source:
    names, columns = frame.columns.tolist(), _column_arrays(frame)
    plain = len(frame) <= _ROWS_WORTH_A_COPY and all(
        isinstance(cells, np.ndarray) and cells.dtype.kind in "fiu" for cells in columns
    )
    matrix = frame.to_numpy() if plain else None
    return Source(frame.shape, columns.__getitem__, names, frame.index, matrix)


def _column_arrays(frame: pd.DataFrame) -> list[Any]:
    # The public way builds a Series for each column, which takes longer than scoring a row.
    if hasattr(frame, "_iter_column_arrays"):
        return list(frame._iter_column_arrays())
    return [series.array for _, series in frame.items()]


def _foreign(series: nw.Series[Any]) -> Any:
    """One column of a polars frame or an Arrow table. Polars needs no pyarrow here."""
    dtype = series.dtype
    if dtype in (nw.Int64, nw.UInt64) and series.null_count():  # floats would round huge ones
        return _nullable(series)
    if series.implementation.is_pyarrow():
        column = series.to_native()
        if str(column.type).startswith("dictionary<values=string_view"):  # as polars makes them
            pyarrow = sys.modules["pyarrow"]  # which cannot decode these
            column = column.cast(pyarrow.dictionary(column.type.index_type, pyarrow.large_string()))
        if str(column.type).startswith(("dictionary", "time64", "extension<arrow.uuid>")):
            return pd.arrays.ArrowExtensionArray(column)
        return column.to_pandas().array
    if dtype in (nw.String, nw.Categorical, nw.Enum):
        if len(series) <= 5 * _ROWS_WORTH_A_COPY:  # a query costs more than that many strings
            coded = as_coded(np.array(series.to_list(), dtype=object))
            return replace(coded, is_category=dtype != nw.String)
        text = series.cast(nw.String)
        values = text.drop_nulls().unique().to_list()
        codes = text.replace_strict(
            [*values, None], [*range(len(values)), -1], return_dtype=nw.Int32
        )
        return Coded(codes.to_numpy(), values, is_category=dtype != nw.String)
    fits_numpy = dtype.is_numeric() and dtype not in (nw.Int128, nw.UInt128)
    if fits_numpy or dtype in (nw.Boolean, nw.Date, nw.Datetime, nw.Duration):
        return series.to_native().to_numpy()
    return np.fromiter(series.to_list(), dtype=object, count=len(series))


def _check_names(names: list[Hashable]) -> None:
    for position, name in enumerate(names):
        if not isinstance(name, str | tuple) and pd.isna(name):
            raise ValueError(f"The column at position {position} has no name. Give it one.")
    if len(set(names)) < len(names):
        repeated = [name for name, count in Counter(names).items() if count > 1]
        raise ValueError(f"Column names {repeated} are repeated. Give each column its own name.")

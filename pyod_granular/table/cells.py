"""Read one column's cells as quantities or as distinct values."""

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_bool_dtype, is_numeric_dtype

from .values import LARGEST_EXACT, read_value
from .words import Words

_WRAPPERS = pd.arrays.NumpyExtensionArray, pd.arrays.SparseArray
_NUMBER_OBJECTS = {"floating", "integer", "mixed-integer-float", "decimal"}
_TICKS_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_NESTED = list, tuple, set, dict, np.ndarray
_NOT_A_TIME = np.iinfo(np.int64).min


@dataclass(frozen=True)
class Quantities:
    """Numbers with NaN for missing cells. `high` is set for intervals."""

    low: np.ndarray
    high: np.ndarray | None = None
    unit: str = "number"
    words: Words | None = None


@dataclass(frozen=True)
class Coded:
    """Cell i is `values[codes[i]]`, or missing where the code is -1. Every value occurs."""

    codes: np.ndarray
    values: list[Any]
    is_category: bool = False  # by its dtype

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes + 1, minlength=len(self.values) + 1)[1:]

    @cached_property
    def readings(self) -> dict[str, np.ndarray]:
        """The fields of each value's `Reading`, as arrays."""
        fields = list(zip(*map(read_value, self.values), strict=True)) or [()] * 4
        types = {"form": object, "low": float, "high": float, "unit": object}
        return {
            name: np.array(field, dtype)
            for field, (name, dtype) in zip(fields, types.items(), strict=True)
        }

    @cached_property
    def forms(self) -> set[str]:
        return set(self.readings["form"].tolist())

    def have_form(self, *forms: str) -> np.ndarray:
        found = np.zeros(len(self.values), dtype=bool)
        for form in self.forms.intersection(forms):
            found |= self.readings["form"] == form
        return found


def narrowest(cells: pd.Series) -> pd.Series:
    """A column of objects in the type of its numbers or flags, if that changes none of them."""
    kind, gaps = infer_dtype(cells), cells.isna().to_numpy()
    if kind in ("integer", "boolean"):
        present = cells[~gaps].infer_objects().to_numpy()
        if present.dtype != object:
            values = np.zeros(len(cells), present.dtype)
            values[~gaps] = present
            masked = pd.arrays.IntegerArray if kind == "integer" else pd.arrays.BooleanArray
            return pd.Series(masked(values, gaps) if gaps.any() else values, cells.index)
    elif kind in ("floating", "mixed-integer-float"):
        with suppress(OverflowError):
            numbers = cells.where(~gaps, np.nan).astype(float)
            if all(isinstance(cell, float) for cell in cells[numbers.abs() >= LARGEST_EXACT]):
                return numbers
    return cells


def nested_columns(frame: pd.DataFrame) -> list[Hashable]:
    """Those that hold lists or structs."""
    return [
        name
        for name, cells in frame.items()
        if cells.dtype.kind in "OV"
        and not isinstance(cells.dtype, pd.StringDtype | pd.CategoricalDtype)
        and infer_dtype(cells) in ("mixed", "mixed-integer", "unknown-array")
        and any(issubclass(kind, _NESTED) for kind in set(map(type, cells.tolist())))
    ]


def unwrap(cells: Any, name: Hashable) -> Any:
    """The NumPy array behind a pandas array, where there is one."""
    if type(cells) in _WRAPPERS:
        cells = np.asarray(cells)
    elif type(cells) is pd.arrays.ArrowExtensionArray:
        cells = _unwrap_arrow(cells)
    if isinstance(cells, np.ndarray) and cells.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: split column {name!r} into two real ones.")
    return cells


def _unwrap_arrow(cells: Any) -> Any:
    """Another form for the Arrow types that pandas cannot work with."""
    column = cells.__arrow_array__()
    name = str(column.type)
    if name == "string_view":
        return pd.arrays.ArrowExtensionArray(column.cast("large_string"))
    if name.startswith("dictionary"):
        values = _unwrap_arrow(pd.arrays.ArrowExtensionArray(column.cast(column.type.value_type)))
        return replace(as_coded(values), is_category=True)
    if name == "time64[ns]":  # Python's times end at microseconds
        return pd.arrays.ArrowExtensionArray(column.cast("time64[us]", safe=False))
    if name == "extension<arrow.uuid>":
        return np.array(column.to_pylist(), dtype=object)
    return cells


def as_quantities(cells: Any) -> Quantities | None:
    """The cells as numbers, if their type alone says that they are."""
    if isinstance(cells, Coded | pd.arrays.ArrowStringArray):
        return None
    dtype = cells.dtype
    if isinstance(cells, np.ndarray) and dtype.kind in "fiu":
        return Quantities(cells)
    if dtype.kind in "Mm" or isinstance(dtype, pd.PeriodDtype):
        return _seconds(cells)
    if isinstance(dtype, pd.IntervalDtype):
        left, right = (as_quantities(unwrap(end.array, None)) for end in (cells.left, cells.right))
        return left and right and Quantities(left.low, right.low, left.unit)
    if is_numeric_dtype(dtype) and not is_bool_dtype(dtype):
        return Quantities(cells.to_numpy(dtype=float, na_value=np.nan))
    if isinstance(cells, np.ndarray) and dtype.kind == "O" and _holds_numbers(cells):
        return Quantities(np.where(pd.isna(cells), np.nan, cells).astype(float))
    return None


def _holds_numbers(cells: np.ndarray) -> bool:
    return not isinstance(cells[0], str) and infer_dtype(cells) in _NUMBER_OBJECTS


def _seconds(cells: Any) -> Quantities:
    if isinstance(cells.dtype, pd.PeriodDtype):
        cells = cells.to_timestamp()
    unit = "duration" if cells.dtype.kind == "m" else "date"
    if isinstance(cells, pd.arrays.DatetimeArray | pd.arrays.TimedeltaArray):
        ticks, resolution = cells.asi8, cells.unit
    else:
        index = pd.TimedeltaIndex(cells) if unit == "duration" else pd.DatetimeIndex(cells)
        ticks, resolution = index.asi8, index.unit
    per_second = _TICKS_PER_SECOND[resolution]
    # Whole seconds first, so that every resolution rounds to the same float.
    whole, rest = np.divmod(ticks, per_second)
    return Quantities(np.where(ticks == _NOT_A_TIME, np.nan, whole + rest / per_second), unit=unit)


def as_coded(cells: Any) -> Coded:
    if isinstance(cells, Coded):
        return cells
    if len(cells) == 1:  # a served row: pandas' general ways cost more than all the rest
        cell = cells[0]
        values = [] if pd.isna(cell) is True else [cell]
        return Coded(np.array([len(values) - 1]), values, isinstance(cells, pd.Categorical))
    if isinstance(cells, pd.arrays.ArrowStringArray):
        return _coded_text(cells.__arrow_array__())
    if isinstance(cells, pd.Categorical):
        codes, used = cells.codes, np.zeros(len(cells.categories) + 1, dtype=bool)
        used[codes] = True
        if used[:-1].all():
            return Coded(codes.astype(np.int32), cells.categories.tolist(), is_category=True)
        renumbered = np.append(np.cumsum(used[:-1]) - 1, -1)
        return Coded(renumbered[codes], cells.categories[used[:-1]].tolist(), is_category=True)
    if isinstance(cells, np.ndarray) and cells.dtype.kind in "UST":
        cells = cells.astype(object)
    codes, values = pd.factorize(cells) if isinstance(cells, np.ndarray) else cells.factorize()
    # tolist() would turn float32 0.1 into 0.10000000149 and datetime64 into an integer.
    as_they_are = values.dtype.kind in "fMm"
    return Coded(codes, list(values) if as_they_are else values.tolist())


def _coded_text(column: Any) -> Coded:
    """From Arrow's strings. On a short column, pandas' own way takes several times as long."""
    if column.num_chunks == 1:
        encoded = column.chunk(0).dictionary_encode()
    else:
        encoded = column.dictionary_encode().combine_chunks()
    indices = encoded.indices.fill_null(-1) if encoded.null_count else encoded.indices
    return Coded(indices.to_numpy().astype(np.intp), encoded.dictionary.to_pylist())


def unsupported_cell(cells: Any, name: Hashable) -> TypeError:
    """The error for the first cell whose type no table may hold."""
    found = "an unsupported type"
    for cell in cells.values if isinstance(cells, Coded) else cells:
        try:
            if pd.isna(cell) is not True:
                read_value(cell)
        except TypeError:
            found = f"a {type(cell).__name__}"
            break
    return TypeError(
        f"Column {name!r} holds {found}. Each cell of the argument must be a string, a number, a "
        "boolean, a date or an interval (pd.Interval, or text such as '[20, 30]')."
    )

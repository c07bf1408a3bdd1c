"""Apply a review's corrections to a copy of the table."""

from collections.abc import Hashable
from contextlib import suppress
from functools import cache, partial
from typing import Any

import pandas as pd
from pandas.api.types import infer_dtype, is_object_dtype

from ...table.cells import narrowest
from ...table.literals import literal
from ..source import Source

Corrections = dict[tuple[int, Hashable], Any]  # by a row's position and a column; "" empties


def corrected_frame(source: Source, corrections: Corrections) -> pd.DataFrame:
    frame = source.frame.copy()
    by_column: dict[Hashable, dict[int, Any]] = {}
    for (row, name), value in corrections.items():
        by_column.setdefault(name, {})[row] = value
    for name, values in by_column.items():
        cells = frame[name].astype(object)
        parse = cache(
            partial(source.file.value_of, str(name))
            if source.file and (source.lines is not None or source.file.origin.format == "json")
            else partial(_as_in, frame[name])
        )
        for row, value in values.items():
            cells.iloc[row] = (parse(value) if value else None) if isinstance(value, str) else value
        frame[name] = _narrowed(cells, frame[name].dtype)
    return frame


def _as_in(column: pd.Series, value: str) -> Any:
    """Typed text as the number or date that the column's other cells are."""
    others = column.dropna().iloc[:100]
    if 2 * sum(isinstance(cell, str) for cell in others) > len(others):
        return value
    typed, zone = literal(value), getattr(column.dtype, "tz", None)
    is_local = zone and isinstance(typed, pd.Timestamp) and not typed.tz
    return typed.tz_localize(zone) if is_local else typed


def _narrowed(cells: pd.Series, dtype: Any) -> pd.Series:
    """In the column's old type, if that changes no value."""
    if isinstance(dtype, pd.CategoricalDtype):
        added = [value for value in cells.dropna().unique() if value not in dtype.categories]
        return cells.astype(pd.CategoricalDtype([*dtype.categories, *added], dtype.ordered))
    with suppress(TypeError, ValueError, OverflowError):
        narrow, is_filled = cells.astype(dtype), cells.notna()
        differing = cells[is_filled][narrow.astype(object)[is_filled] != cells[is_filled]]
        is_same = all(dtype.kind == "f" and isinstance(cell, float) for cell in differing)
        if not is_object_dtype(dtype) and is_same and narrow.notna().equals(is_filled):
            return narrow
    return (
        narrowest(cells)
        if infer_dtype(cells) in ("integer", "mixed-integer-float")
        else cells.infer_objects()
    )

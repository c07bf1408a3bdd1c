"""What only a column's range shows: that it needs an offset, is constant, or numbers the rows."""

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any

import numpy as np

from .cells import Coded, as_coded
from .kinds import is_written_whole, may_number_rows
from .precision import SINGLE_NOISE, offset_for, rounding_noise, with_constant
from .ranges import Ranges
from .schema import Column, Schema
from .table import Table
from .values import LARGEST_EXACT

CellsOf = Callable[[int], Any]  # the user's cells, by the column's position in the schema


def settle_precision(table: Table, before: Schema, cells_of: CellsOf) -> Schema:
    """Columns with their first values may get an offset or a constant. Others may lose theirs."""
    low, high, columns = table.ranges.low, table.ranges.high, list(table.schema.columns)
    size, varies = np.maximum(np.maximum(high, -low), 0), np.zeros(len(low), dtype=bool)
    huge, narrow = size >= LARGEST_EXACT, high - low <= rounding_noise(size, SINGLE_NOISE)
    if table.schema.has_constants:
        constants, noise = table.schema.constants
        varies = (high > constants + noise) | (low < constants - noise)
    for attribute in (varies | ((huge | narrow) & (size > 0))).nonzero()[0]:
        position = table.schema.number_columns[attribute]
        column = columns[position]
        if varies[attribute]:
            columns[position] = column.without_constant()
        elif before.columns[position].empty and _is_plain(column):
            cells = cells_of(position)
            if huge[attribute] and (offset := offset_for(cells, table.attribute(attribute))):
                columns[position] = replace(column, offset=offset)
            else:
                single = str(getattr(cells, "dtype", "")).lower() in ("float32", "float[pyarrow]")
                columns[position] = with_constant(column, low[attribute], high[attribute], single)
    return table.schema.with_columns(columns)


def without_noise(table: Table, ranges: Ranges) -> Table:
    """The table with exact constants."""
    if not table.schema.has_constants:
        return table
    (constants, noise), low, high = table.schema.constants, ranges.low, ranges.high
    near = (low <= constants + noise) & (high >= constants - noise)
    exact = {}
    for attribute in (near & ((low != constants) | (high != constants))).nonzero()[0]:
        values, constant = table.attribute(attribute), constants[attribute]
        exact[attribute] = np.where(abs(values - constant) <= noise[attribute], constant, values)
    return table.with_numbers(exact)


def find_row_numbers(table: Table, before: Schema, cells_of: CellsOf) -> list[int]:
    """The positions of the columns, open until now, whose integers number the rows."""
    ranges, found = table.ranges, []
    possible = may_number_rows(table.n_rows - ranges.n_missing, ranges.high - ranges.low)
    for attribute in (possible & (ranges.extremes.counts <= 1).all(axis=1)).nonzero()[0]:
        position = int(table.schema.number_columns[attribute])
        is_open = before.columns[position].kind is None
        if (
            is_open
            and _is_plain(table.schema.columns[position])
            and _are_integers(cells_of(position))
        ):
            values = table.attribute(attribute) - ranges.low[attribute]
            if np.bincount(values[~np.isnan(values)].astype(np.intp)).max() == 1:
                found.append(position)
    return found


def ignoring_row_numbers(schema: Schema, positions: Collection[int]) -> Schema:
    """The schema with those columns ignored, unless that would leave none."""
    columns = [
        Column(column.name, "ignored", empty=False, numbers_rows=True)
        if position in positions
        else column
        for position, column in enumerate(schema.columns)
    ]
    return schema if all(c.kind == "ignored" for c in columns) else schema.with_columns(columns)


def _is_plain(column: Column) -> bool:
    return column.kind == "numeric" and column.unit == "number"


def _are_integers(cells: Any) -> bool:
    if isinstance(cells, Coded) or cells.dtype.kind in "OSUT":
        return all(map(is_written_whole, as_coded(cells).values))
    return cells.dtype.kind in "iu"

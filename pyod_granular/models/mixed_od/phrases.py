"""Say which rows a level stands for, exactly enough that a reader can count them."""

from ast import literal_eval
from typing import Any

import numpy as np

from ...table import Column
from ...table.display import show_number, show_text
from ..reasons import show_name
from .cells import Cells
from .levels import GAP, UNJUDGED, Span

_ALL_DIGITS = 15
_TIME_UNITS = np.array([1e-3, 1, 60, 3600, 86_400])  # seconds
_LONGEST = 6e10  # seconds; a prediction beyond this could not be shown as a date


def listed(items: list[str], conjunction: str = "and") -> str:
    return f" {conjunction} ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def attribute_name(cells: Cells, attribute: int) -> str:
    schema = cells.table.schema
    return show_name(schema, schema.attribute_names[attribute])


def level_condition(cells: Cells, attribute: int, level: int) -> str:
    """Such as "zip = 01907" or "5 <= age < 12". A bin includes the two beside it."""
    name, levels = attribute_name(cells, attribute), cells.encoding.levels
    if level == GAP:
        return f"{name} missing"
    if attribute >= cells.n_numbers or not levels.is_range(attribute, np.array(level)):
        return f"{name} = {level_value(cells, attribute, level)}"
    reach, last = int(not levels.discrete[attribute]), len(levels.edges[attribute]) + 2
    span = levels.span(attribute, max(level - reach, UNJUDGED + 1), min(level + reach, last))
    return _inequalities(cells, attribute, span, name)


def level_value(cells: Cells, attribute: int, level: int) -> str:
    if level == GAP:
        return "a gap there"
    column = cells.column(attribute)
    if attribute >= cells.n_numbers:
        return show_text(column.categories[level - 1])
    if level == UNJUDGED:
        return "a word there"
    span = cells.encoding.levels.span(attribute, level, level)
    if span.low < span.high:
        return _inequalities(cells, attribute, span, attribute_name(cells, attribute))
    return show_number(column, span.low, _ALL_DIGITS)


def cell_values(cells: Cells, attribute: int, rows: np.ndarray) -> list[Any]:
    """The cells as the values that they were read as. A gap is None."""
    table, position = cells.table, cells.table.schema.attribute_columns[attribute]
    column = table.schema.columns[position]
    if column.kind == "categorical":
        codes = cells.table_codes[attribute - cells.n_numbers, rows].tolist()
        return [_category_value(column, code) for code in codes]
    values, rows = [], cells.rows.start + rows
    for row, numbers in zip(rows, table.numbers(rows, table.schema.places[position]), strict=True):
        if position in table.words and (code := table.words[position].codes[row]):
            values.append(table.words[position].texts[code - 1])
        elif np.isnan(numbers).any():
            values.append(None)
        else:
            ends = [column.value_of(number, zoned=True) for number in numbers]
            values.append(tuple(ends) if len(ends) > 1 else ends[0])
    return values


def _category_value(column: Column, code: int) -> Any:
    text = None if code == GAP else column.categories[code - 1]
    if text is None or not column.coded_by_number:
        return text
    try:
        return literal_eval(text)  # a number or a boolean
    except (SyntaxError, ValueError):
        return text


def decoded(column: Column, value: float) -> Any:
    """A number or a category code as the user's value. None for NaN, or for half an interval."""
    if np.isnan(value) or column.kind == "interval":
        return None
    is_category = column.kind == "categorical"
    return (
        _category_value(column, int(value)) if is_category else column.value_of(value, zoned=True)
    )


def to_resolution(values: np.ndarray, finest: np.ndarray | float, column: Column) -> np.ndarray:
    """Rounded to the largest power of ten, or unit of time, that is no more than `finest`."""
    finest = 1.001 * np.broadcast_to(finest, values.shape)
    if column.unit != "number":
        sizes = _TIME_UNITS[_TIME_UNITS[1:].searchsorted(finest, side="right")]
        return (np.round(values / sizes) * sizes).clip(-_LONGEST, _LONGEST)
    digits, values = -np.floor(np.log10(finest)).clip(-300, 300).astype(int), values.copy()
    for count in np.unique(digits).tolist():
        values[digits == count] = np.round(values[digits == count], count) + 0.0
    return values


def _inequalities(cells: Cells, attribute: int, span: Span, name: str) -> str:
    column = cells.column(attribute)
    if span.high < np.inf:
        name += f" <{'=' * span.includes_high} {show_number(column, span.high, _ALL_DIGITS)}"
    if span.low == -np.inf:
        return name
    low = show_number(column, span.low, _ALL_DIGITS)
    if span.high == np.inf:
        return f"{name} >{'=' * span.includes_low} {low}"
    return f"{low} <{'=' * span.includes_low} {name}"

"""Encode one column, settling its kind first if that is still open."""

from dataclasses import replace
from itertools import compress, count
from math import isnan
from typing import Any, NamedTuple

import numpy as np

from .categories import WithUnknowns
from .cells import Coded, Quantities, as_coded, as_quantities, unsupported_cell, unwrap
from .kinds import Census
from .precision import shifted
from .schema import MISSING_CODE, Column
from .values import category_name, read_value
from .words import Words, examples
from .zones import zone_of_column


class Encoded(NamedTuple):
    column: Column  # with what was learned about it
    arrays: list[np.ndarray]  # one for each of its attributes
    words: Words | None = None


def encode_column(cells: Any, column: Column, learning: bool) -> Encoded:
    cells = unwrap(cells, column.name)
    try:
        return _encode(cells, column, learning)
    except (TypeError, NotImplementedError):  # Arrow raises the second for nested cells
        raise unsupported_cell(cells, column.name) from None
    except OverflowError:
        raise ValueError(
            f"Column {column.name!r} holds an integer too large for a float. Rescale it."
        ) from None


def _encode(cells: Any, column: Column, learning: bool) -> Encoded:
    if column.kind == "categorical":
        return _encode_categories(as_coded(cells), column, learning)
    quantities = as_quantities(cells)
    if quantities is None:
        coded = as_coded(cells)
        if column.kind is None:
            kind, unit = Census.of(coded, coded.counts).kind_and_unit()
            column = column.changed(kind=kind, unit=unit)
        if column.kind == "ignored":
            return Encoded(column.changed(empty=False), [])
        if column.kind == "categorical":
            return _encode_categories(coded, column, learning)
        if column.empty and not learning and _holds_words(coded, column):
            return _encode_words_in_empty_column(coded, column)
        quantities = _parse(coded, column)
        if learning and column.empty and quantities.unit == "date":
            is_date = coded.have_form("date")
            seconds = np.where(is_date, coded.readings["low"], np.nan)
            column = column.changed(zone=zone_of_column(coded.values, seconds))
    else:
        if column.kind is None:
            column = column.changed(kind="numeric" if quantities.high is None else "interval")
        if learning and column.empty and quantities.unit == "date":
            column = column.changed(zone=zone_of_column(cells, quantities.low))
    if column.offset:
        quantities = replace(quantities, low=shifted(cells, quantities.low, column.offset))
    return _encode_quantities(quantities, column, learning)


def _encode_categories(cells: Coded, column: Column, learning: bool) -> Encoded:
    """Unknown categories get new codes, so that two of them still differ from each other."""
    names: list[Any] = list(map(category_name, cells.values))
    known = column.code_of if column.categories else {}
    learned: dict[str, Any] = {}
    if column.empty and any(read_value(value).form != "blank" for value in cells.values):
        by_number = not any(issubclass(kind, str | bytes) for kind in set(map(type, cells.values)))
        learned = {"empty": False, "coded_by_number": by_number}
    if known and not all(map(known.__contains__, names)):
        pairs = zip(names, cells.values, strict=True)
        names = [n if n in known else _respelled(n, value, column) for n, value in pairs]
    added = {}
    if unknown := sorted({name for name in names if name not in known} - {None}):
        added = dict(zip(unknown, count(len(known) + 1)))
        both = WithUnknowns(column.categories, unknown)
        learned["categories"] = tuple(both) if learning else both
    codes = [known.get(name) or added.get(name, MISSING_CODE) for name in names]
    lookup = np.array([*codes, MISSING_CODE], dtype=np.min_scalar_type(len(known) + len(added)))
    return Encoded(column.changed(**learned) if learned else column, [lookup.take(cells.codes)])


def _respelled(name: str, value: Any, column: Column) -> str | None:
    """The known category that is the same number, unless both are text. None means missing."""
    if isinstance(value, str) and not column.coded_by_number:
        return name
    reading = read_value(value)
    if reading.form in ("number", "padded", "flag") and reading.low in column.code_of_number:
        return column.categories[column.code_of_number[reading.low] - 1]
    return None if column.means_missing(name) else name


def _holds_words(cells: Coded, column: Column) -> bool:
    texts = compress(cells.values, cells.have_form("word") | cells.have_form("blank"))
    return not all(column.means_missing(category_name(text)) for text in texts)


def _encode_words_in_empty_column(cells: Coded, column: Column) -> Encoded:
    """A column with no training values only looked numeric. Equality is all that counts there."""
    names = [category_name(value) for value in cells.values]
    known = column.with_categories(names)
    codes = [np.nan if column.means_missing(name) else known.code_of[name] for name in names]
    return Encoded(known, [np.append(codes, np.nan)[cells.codes]] * column.n_numbers)


def _parse(cells: Coded, column: Column) -> Quantities:
    """Whatever is not in the column's unit is a word, as a number among dates is."""
    readings = cells.readings
    if cells.forms <= {"number", "interval"} and set(readings["unit"]) == {column.unit}:
        return _fitting_cells(cells, None, column.unit)
    present = ~cells.have_form("blank")
    readable, unit = present & ~cells.have_form("word"), column.unit
    if column.empty and present.any() and not readable.any():
        raise ValueError(
            f"Column {column.name!r} is {column.kind}, but holds only {examples(cells.values)}. "
            "Replace those with values of that kind or with missing values."
        )
    if readable.any() and not (readable & (readings["unit"] == unit)).any():
        first = readable.argmax()
        if column.empty or not isinstance(cells.values[first], str):
            unit = readings["unit"][first]
    fitting, words = readable & (readings["unit"] == unit), None
    if (misfits := present & ~fitting).any():
        pairs = zip(cells.values, misfits.tolist(), strict=True)
        words = Words.of([category_name(v) if misfit else None for v, misfit in pairs], cells.codes)
    return replace(_fitting_cells(cells, fitting, unit), words=words)


def _fitting_cells(cells: Coded, fitting: np.ndarray | None, unit: str) -> Quantities:
    """Values that are not in the mask are missing. With no mask, all values fit."""
    ends = np.full((2, len(cells.values) + 1), np.nan)
    ends[0, :-1], ends[1, :-1] = cells.readings["low"], cells.readings["high"]
    has_intervals = "interval" in cells.forms
    if fitting is not None:
        ends[:, :-1][:, ~fitting] = np.nan
        has_intervals = bool((fitting & cells.have_form("interval")).any())
    return Quantities(ends[0][cells.codes], ends[1][cells.codes] if has_intervals else None, unit)


def _encode_quantities(cells: Quantities, column: Column, learning: bool) -> Encoded:
    if column.empty:
        if learning:
            column = column.changed(unit=cells.unit, empty=_all_missing(cells.low))
    elif cells.unit != column.unit and not _all_missing(cells.low):
        raise ValueError(
            f"Column {column.name!r} held {column.unit}s at fit but holds {cells.unit}s now. "
            f"Convert it to {column.unit}s."
        )
    if column.n_numbers == 2:
        return Encoded(
            column, [cells.low, cells.low if cells.high is None else cells.high], cells.words
        )
    if cells.high is not None and not (column.empty or _all_missing(cells.low)):
        raise ValueError(
            f"Column {column.name!r} takes single values but holds intervals. To mix the two, "
            "list the column in interval_features at fit."
        )
    return Encoded(column, [cells.low], cells.words)


def _all_missing(numbers: np.ndarray) -> bool:
    return isnan(numbers[0]) and bool(np.isnan(numbers).all())

"""What was settled about a table's columns at fit."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from math import isnan
from operator import is_
from typing import Any, Self

import numpy as np
import pandas as pd

from ..saving import record
from .values import LARGEST_EXACT, MISSING_WORDS, read_value
from .zones import wall_clock

MISSING_CODE = 0  # categories are numbered from 1

_LAYOUT = (
    "names",
    "number_columns",
    "category_columns",
    "attribute_columns",
    "places",
    "interval_ends",
    "has_constants",
    "constants",
)


@record("column")
@dataclass(frozen=True)
class Column:
    """One input column."""

    name: Hashable
    kind: str | None = None  # numeric, categorical, interval or ignored; None until settled
    declared: bool = False
    empty: bool = True  # no value seen yet, or only words for "missing"
    unit: str = "number"  # or date, time, duration
    categories: Sequence[str] = ()
    coded_by_number: bool = False  # its categories first came as numbers, not as text
    pair: Hashable = None  # the name of the two-column interval that this is an end of
    end: int | None = None  # which end: 0 or 1
    offset: int = 0  # taken off every number, so that huge integers keep their differences
    constant: float | None = None  # the one number that training held, but for rounding
    noise: float = 0.0  # a number within this of `constant` is read as `constant`
    numbers_rows: bool = False  # ignored for that reason
    # Saved, so that a word that joins the list later stays a value for an older model.
    missing_words: tuple[str, ...] = tuple(sorted(MISSING_WORDS))
    zone: str = ""  # of dates that came in one other than UTC

    def changed(self, **fields: Any) -> Self:
        """`dataclasses.replace`, which is slow enough to count when a small table is read."""
        column = object.__new__(type(self))
        state = vars(column)
        state.update(vars(self), **fields)
        if "categories" in fields:
            state.pop("code_of", None)
            state.pop("code_of_number", None)
        return column

    def local(self, seconds: np.ndarray) -> np.ndarray:
        """Encoded dates as the clocks in the column's zone showed them."""
        return wall_clock(seconds, self.zone) if self.zone else seconds

    def value_of(self, number: float, zoned: bool = False) -> Any:
        """An encoded number as the user's value. A date is in UTC, with no zone, unless `zoned`."""
        number = float(number)
        if isnan(number):
            return number if self.unit == "number" else pd.NaT
        if self.unit == "number":
            is_whole = number.is_integer() and abs(number) < LARGEST_EXACT
            return round(number) + self.offset if self.offset or is_whole else number
        microseconds = round(number * 1e6)
        if self.unit == "duration":
            return pd.Timedelta(np.timedelta64(microseconds, "us"))
        timestamp = pd.Timestamp(np.datetime64(microseconds, "us"))
        if zoned and self.zone:
            return timestamp.tz_localize("UTC").tz_convert(self.zone)
        return timestamp if self.unit == "date" else timestamp.time()

    @property
    def is_plain(self) -> bool:
        """Whether numbers in this column are encoded as they are."""
        return self.kind in ("numeric", None) and self.unit == "number" and not self.offset

    @property
    def n_numbers(self) -> int:
        """How many numeric attributes the column gives."""
        if self.kind == "interval":
            return 2 if self.end is None else 1
        return int(self.kind == "numeric")

    @cached_property
    def code_of(self) -> dict[str, int]:
        return dict(zip(self.categories, count(1)))

    @cached_property
    def code_of_number(self) -> dict[float, int]:
        """For numbers that lost their spelling on the way: 2139 for "02139", 1 for True."""
        codes = {}
        for category, code in self.code_of.items():
            reading = read_value({"True": True, "False": False}.get(category, category))
            if reading.form in ("number", "padded", "flag") and abs(reading.low) < LARGEST_EXACT:
                codes[reading.low] = code
        return codes

    def means_missing(self, name: str) -> bool:
        return name.strip().lower() in self.missing_words

    def with_categories(self, categories: Iterable[str]) -> "Column":
        """Append the unknown ones, sorted so that row order cannot matter."""
        added = sorted(set(categories).difference(self.code_of))
        return self.changed(categories=(*self.categories, *added)) if added else self

    def without_constant(self) -> "Column":
        return self if self.constant is None else self.changed(constant=None, noise=0.0)


@record("schema")
@dataclass(frozen=True)
class Schema:
    """The columns, and the numeric and categorical attributes that they give, in order."""

    columns: list[Column]
    named: bool  # False where the names are just positions

    def with_columns(self, columns: list[Column]) -> "Schema":
        return self if all(map(is_, columns, self.columns)) else Schema(columns, self.named)

    def with_unknowns(self, columns: list[Column]) -> "Schema":
        """For columns that differ only in their categories, so that the layout is not redone."""
        schema = self.with_columns(columns)
        if schema is not self:
            vars(schema).update({name: getattr(self, name) for name in _LAYOUT})
        return schema

    @cached_property
    def names(self) -> list[Hashable]:
        return [column.name for column in self.columns]

    @cached_property
    def number_columns(self) -> np.ndarray:
        """The position of each numeric attribute's column."""
        return np.arange(len(self.columns)).repeat([column.n_numbers for column in self.columns])

    @cached_property
    def category_columns(self) -> np.ndarray:
        """The position of each categorical attribute's column."""
        places = [at for at, column in enumerate(self.columns) if column.kind == "categorical"]
        return np.array(places, dtype=np.intp)

    @cached_property
    def attribute_columns(self) -> np.ndarray:
        """Both of the above, numeric attributes first."""
        return np.concatenate([self.number_columns, self.category_columns])

    @cached_property
    def places(self) -> list[slice]:
        """Each column's attributes, among the numeric or among the categorical ones."""
        places, n_before = [], {True: 0, False: 0}
        for column in self.columns:
            is_category = column.kind == "categorical"
            start = n_before[is_category]
            n_before[is_category] += is_category + column.n_numbers
            places.append(slice(start, n_before[is_category]))
        return places

    @cached_property
    def categorical(self) -> list[Column]:
        return [self.columns[position] for position in self.category_columns]

    @cached_property
    def interval_ends(self) -> np.ndarray:
        """For each interval, the numeric attributes of its left and right ends."""
        ends: dict[Hashable, list[int]] = {}
        first = 0
        for position, column in enumerate(self.columns):
            if column.end is not None:
                ends.setdefault((column.pair,), [0, 0])[column.end] = first
            elif column.kind == "interval":
                ends[position] = [first, first + 1]
            first += column.n_numbers
        return np.array(list(ends.values()), dtype=np.intp).reshape(-1, 2)

    def number_names(self, column_names: Sequence[Hashable]) -> list[Hashable]:
        """Each numeric attribute's column name, with ".left" or ".right" where it gives two."""
        names: list[Hashable] = []
        for name, column in zip(column_names, self.columns, strict=True):
            both = [f"{name}.left", f"{name}.right"]
            names += both if column.n_numbers == 2 else [name] * column.n_numbers
        return names

    @cached_property
    def attribute_names(self) -> list[Hashable]:
        return self.number_names(self.names) + [column.name for column in self.categorical]

    @cached_property
    def is_date(self) -> np.ndarray:
        """Which numeric attributes are dates."""
        return np.array(
            [self.columns[at].unit == "date" for at in self.number_columns.tolist()], bool
        )

    @cached_property
    def only_plain_numbers(self) -> bool:
        return all(column.is_plain for column in self.columns if column.kind != "ignored")

    @cached_property
    def has_constants(self) -> bool:
        return any(column.constant is not None for column in self.columns)

    @cached_property
    def constants(self) -> tuple[np.ndarray, np.ndarray]:
        """Each numeric attribute's `constant`, or NaN, and its `noise`."""
        columns = [self.columns[position] for position in self.number_columns.tolist()]
        return np.array([c.constant for c in columns], float), np.array([c.noise for c in columns])

    def sum_by_column(self, by_attribute: np.ndarray) -> np.ndarray:
        """Add up an array's first axis, from attributes to input columns."""
        by_column = np.zeros((len(self.columns), *by_attribute.shape[1:]))
        for position, values in zip(self.attribute_columns.tolist(), by_attribute, strict=True):
            by_column[position] += values
        return by_column

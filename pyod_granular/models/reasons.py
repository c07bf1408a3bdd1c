"""Say why a cell is unusual, in the table's own names and units."""

from dataclasses import dataclass
from datetime import timedelta

import numpy as np

from ..table import MISSING_CODE, Table
from ..table.summary import Summary
from ..table.values import EPOCH
from ..utils.storage import record
from ..utils.text import printable

_TYPICAL_SHARES = np.array([0.05, 0.95])
_RARE_SHARE = 0.05


@record("profile")
@dataclass(frozen=True)
class Profile:
    """What is usual in each training column."""

    summary: Summary
    typical: np.ndarray  # the 5th and 95th percentile of each numeric attribute

    @classmethod
    def of(cls, summary: Summary, sample: Table) -> "Profile":
        typical = np.empty((2, sample.n_numbers))
        for attributes in sample.attribute_spans():
            ordered = np.sort(sample.numbers(attributes=attributes), axis=0)
            last = np.maximum(np.count_nonzero(ordered == ordered, axis=0) - 1, 0)
            ranks = np.rint(_TYPICAL_SHARES[:, None] * last).astype(np.intp)
            typical[:, attributes] = np.take_along_axis(ordered, ranks, axis=0)
        return cls(summary, typical)

    def describe(self, table: Table, row: int, position: int) -> str:
        """A cell beside what is usual, such as "amount = 48,200; typical 12 to 950"."""
        column, cell = table.schema.columns[position], show_cell(table, row, position)
        if column.kind == "categorical":
            attribute = int(np.searchsorted(table.schema.category_columns, position))
            counts, code = (
                self.summary.category_counts[attribute],
                table.stored_codes[attribute][row],
            )
            return self._with_count(cell, counts[code] if code < len(counts) else 0)
        attributes = np.flatnonzero(table.schema.number_columns == position)
        gaps = np.isnan(table.numbers(slice(row, row + 1))[0, attributes])
        if gaps.any():
            return self._with_count(cell, self.summary.ranges.n_missing[attributes[gaps][0]])
        if np.isnan(self.typical[:, attributes]).any():
            return f"{cell}; typically missing"
        low, high = (_show_numbers(ends[attributes], column.unit) for ends in self.typical)
        return f"{cell}; typical {low}" + ("" if low == high else f" to {high}")

    def _with_count(self, cell: str, count: int) -> str:
        if count == 0:
            return f"{cell}; never seen in training"
        rare = "rare, " if count <= max(_RARE_SHARE * self.summary.n_rows, 1) else ""
        return f"{cell}; {rare}in {count:,} of {self.summary.n_rows:,} rows"


def show_cell(table: Table, row: int, position: int, gap: str = "is missing") -> str:
    """Text such as "job = pilot" or "income is missing"."""
    schema = table.schema
    column = schema.columns[position]
    name = printable(column.name) if schema.named else f"column {column.name}"
    if column.kind == "categorical":
        code = table.stored_codes[int(np.searchsorted(schema.category_columns, position))][row]
        if code == MISSING_CODE:
            return f"{name} {gap}"
        text = column.categories[code - 1]
        # Quotes reveal a stray space, which may be the very fault.
        return f"{name} = {printable(text) if text and text == text.strip() else repr(text)}"
    values = table.numbers(slice(row, row + 1))[0, schema.number_columns == position]
    if np.isnan(values).any():
        return f"{name} {gap}"
    if column.categories:  # words in a column that was empty at fit
        return f"{name} has a value"
    return f"{name} = {_show_numbers(values, column.unit)}"


def _show_numbers(values: np.ndarray, unit: str) -> str:
    shown = [_show_number(float(value), unit) for value in values]
    return shown[0] if len(shown) == 1 else f"[{shown[0]}, {shown[1]}]"


def _show_number(value: float, unit: str) -> str:
    if unit == "duration":
        return "-" * (value < 0) + str(timedelta(seconds=abs(value)))
    if unit == "date":
        return str(np.datetime64(round(value), "s")).removesuffix("T00:00:00").replace("T", " ")
    if unit == "time":
        return f"{EPOCH + timedelta(seconds=value):%H:%M:%S}"
    if 10_000 <= abs(value) < 1e15:
        return f"{value:,.2f}".removesuffix(".00")
    return f"{value:.6g}"  # no separator, since four digits are often a year

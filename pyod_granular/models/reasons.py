"""Say why a cell is unusual, in the table's own names and units."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from math import isnan

import numpy as np

from ..saving import record
from ..table import MISSING_CODE, Column, Schema, Table
from ..table.display import show_number, show_text
from ..table.summary import Summary
from ..utils.text import printable

_TYPICAL_SHARES = np.array([0.05, 0.95])
RARE_SHARE = 0.05
_ENOUGH_VALUES = 50


@record("profile")
@dataclass(frozen=True)
class Profile:
    """What is usual in each training column."""

    summary: Summary
    typical: np.ndarray  # the 5th and 95th percentile of each numeric attribute

    @classmethod
    def of(cls, summary: Summary, sample: Table, table: Table) -> "Profile":
        typical = np.empty((2, sample.n_numbers))
        for attributes in sample.attribute_spans():
            block = sample.numbers(attributes=attributes)
            typical[:, attributes] = _typical(block)
            if table.n_rows > sample.n_rows:  # a sample may miss a column that is mostly gaps
                scarce = np.count_nonzero(~np.isnan(block), axis=0) <= _ENOUGH_VALUES
                for attribute in attributes.start + np.flatnonzero(scarce):
                    typical[:, [attribute]] = _typical(table.attribute(attribute)[:, None])
        return cls(summary, typical)

    def describe(self, table: Table, rows: np.ndarray, position: int) -> list[str]:
        """A column's cells beside what is usual, as in "amount = 48,200; typical 12 to 950"."""
        schema = table.schema
        if schema.columns[position].kind == "categorical":
            place = schema.places[position].start
            counts = np.append(self.summary.category_counts[place], 0)
            found = counts.take(table.stored_codes[place][rows], mode="clip")
            return list(map(self._with_count, show_cells(table, rows, position), found.tolist()))
        places, usual = schema.places[position], "typically missing"
        # A narrow column needs more digits to show how a value differs.
        least, greatest = self.typical[:, places]
        digits = 12 if np.allclose(least, greatest, rtol=1e-3, atol=0) else 6
        cells = show_cells(table, rows, position, digits=digits)
        if not np.isnan(self.typical[:, places]).any():
            column = schema.columns[position]
            low, high = (_show_numbers(column, ends.tolist(), digits) for ends in (least, greatest))
            usual = f"typical {low}" + ("" if low == high else f" to {high}")
        gaps = np.isnan(table.numbers(rows, places)).any(axis=1)
        n_missing = int(self.summary.ranges.n_missing[places].max())
        n_missing -= sum(self.summary.word_counts.get(position, {}).values())
        if position in table.words:
            gaps &= table.words[position].codes[rows] == 0
        return [
            self._with_count(cell, n_missing) if gap else f"{cell}; {usual}"
            for cell, gap in zip(cells, gaps, strict=True)
        ]

    def _with_count(self, cell: str, count: int) -> str:
        if count == 0:
            return f"{cell}; never seen in training"
        rare = "rare, " if count <= max(RARE_SHARE * self.summary.n_rows, 1) else ""
        return f"{cell}; {rare}in {count:,} of {self.summary.n_rows:,} rows"


def _typical(numbers: np.ndarray) -> np.ndarray:
    """From five values up, never the very first or last, which may be the outlier itself."""
    ordered = np.sort(numbers, axis=0)
    last = np.maximum(np.count_nonzero(~np.isnan(ordered), axis=0) - 1, 0)
    ranks = np.rint(_TYPICAL_SHARES[:, None] * last).astype(np.intp)
    return np.take_along_axis(ordered, ranks.clip(last >= 4, last - (last >= 4)), axis=0)


def show_cells(
    table: Table, rows: np.ndarray, position: int, gap: str = "is missing", digits: int = 6
) -> list[str]:
    """Text such as "job = pilot" or "income is missing"."""
    column, places = table.schema.columns[position], table.schema.places[position]
    name = show_name(table.schema, column.name)

    def category(code: int) -> str:
        return gap if code == MISSING_CODE else "= " + show_text(column.categories[code - 1])

    def quantity(values: list[float]) -> str:
        if any(map(isnan, values)):
            return gap
        # Categories here are words in a column that was empty at fit.
        return "has a value" if column.categories else "= " + _show_numbers(column, values, digits)

    if column.kind == "categorical":
        return [
            f"{name} {category(code)}" for code in table.stored_codes[places.start][rows].tolist()
        ]
    cells = [f"{name} {quantity(values)}" for values in table.numbers(rows, places).tolist()]
    if words := table.words.get(position):
        codes = words.codes[rows]
        for place in np.flatnonzero(codes):
            cells[place] = f"{name} = {show_text(words.texts[codes[place] - 1])}"
    return cells


def show_name(schema: Schema, name: Hashable) -> str:
    return printable(name) if schema.named else f"column {name}"


def _show_numbers(column: Column, values: list[float], digits: int) -> str:
    shown = [show_number(column, value, digits) for value in values]
    return shown[0] if len(shown) == 1 else f"[{shown[0]}, {shown[1]}]"


def by_column(phrase: Callable[[np.ndarray, int], list[str]], positions: np.ndarray) -> np.ndarray:
    """For an array of rows by column positions, the phrase of each cell; None where it is -1."""
    phrases = np.full(positions.shape, None)
    for position in np.unique(positions[positions >= 0]):
        rows, slots = np.nonzero(positions == position)
        phrases[rows, slots] = phrase(rows, position)
    return phrases

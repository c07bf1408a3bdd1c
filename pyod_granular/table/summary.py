"""Counts and ranges of a table's columns, which merge across chunks and partitions."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..saving import record
from .dates import PlausibleDates, count_years, plausible_share
from .extremes import Extremes
from .ranges import Ranges
from .schema import MISSING_CODE, Column, Schema
from .table import Table
from .wild import stray_limits


@record("summary")
@dataclass(frozen=True)
class Summary:
    schema: Schema
    n_rows: int
    ranges: Ranges
    category_counts: list[np.ndarray]  # per categorical attribute, rows by code
    word_counts: dict[int, dict[str, int]] = field(default_factory=dict)  # by column position
    year_counts: dict[int, dict[int, int]] = field(default_factory=dict)  # the same, for dates

    @classmethod
    def of(cls, table: Table) -> "Summary":
        counts = [
            np.bincount(codes, minlength=len(column.categories) + 1)
            for codes, column in zip(table.stored_codes, table.schema.categorical, strict=True)
        ]
        words = {position: words.counts() for position, words in table.words.items()}
        years = {
            position: count_years(table.numbers(attributes=table.schema.places[position]))
            for position, column in enumerate(table.schema.columns)
            if column.unit == "date" and column.n_numbers
        }
        years = {position: found for position, found in years.items() if found}
        return cls(table.schema, table.n_rows, table.ranges, counts, words, years)

    @property
    def columns(self) -> "Summary":
        """Richer summaries hold a `Summary` under this name."""
        return self

    @cached_property
    def without_strays(self) -> Ranges:
        """The ranges that set scales."""
        return self.ranges.without_strays(self.n_rows)

    @cached_property
    def ordinary_extremes(self) -> Extremes:
        """The extremes that are not strays."""
        rest = self.without_strays
        return self.ranges.extremes.within(rest.low, rest.high, inclusive=True)

    @cached_property
    def n_strays(self) -> np.ndarray:
        return (self.ranges.extremes.counts - self.ordinary_extremes.counts).sum(axis=1)

    @cached_property
    def dates(self) -> PlausibleDates:
        return PlausibleDates.of(self.schema, self.year_counts)

    @property
    def stray_limits(self) -> np.ndarray:
        """By numeric attribute, the least and greatest value that is no stray, and plausible."""
        rest = self.without_strays
        limits = np.column_stack(stray_limits(rest.low, rest.high, rest.span))
        limits[self.dates.attributes] = self.dates.limits
        return limits

    @property
    def stray_shares(self) -> np.ndarray:
        """By numeric attribute, the share of the rows that lie beyond those limits."""
        shares = self.n_strays / self.n_rows
        for position, year_counts in self.year_counts.items():
            places = self.schema.places[position]
            present = 1 - self.ranges.n_missing[places] / self.n_rows
            shares[places] = present * (1 - plausible_share(year_counts))
        return shares

    def displaced_extremes(self, merged: "Summary") -> Extremes:
        """Those of the shared attributes that are no longer extremes once merged."""
        sources, targets = shared_numbers(self.schema, merged.schema)
        low, high = merged.ranges.extremes.take(targets).between
        return self.ranges.extremes.take(sources).within(low, high, inclusive=False)

    def merge(self, other: "Summary") -> "Summary":
        columns = list(map(_merged_column, self.schema.columns, other.schema.columns))
        schema, n_rows = replace(self.schema, columns=columns), self.n_rows + other.n_rows
        extremes = self.ranges.extremes.kept and other.ranges.extremes.kept
        ranges = Ranges.blank(len(schema.number_columns), n_rows, extremes)
        counts = [np.zeros(len(c.categories) + 1, dtype=np.int64) for c in schema.categorical]
        for part in (self, other):
            sources, targets = shared_numbers(part.schema, schema)
            ranges.absorb(part.ranges.take(sources), targets)
            ranges.n_missing[targets] -= part.n_rows
            for source, target, recode in shared_categories(part.schema, schema):
                counts[target][recode] += part.category_counts[source]
        for by_code in counts:
            by_code[MISSING_CODE] += n_rows - by_code.sum()
        words = _added(self.word_counts, other.word_counts)
        years = _added(self.year_counts, other.year_counts)
        return Summary(schema, n_rows, ranges, counts, words, years)


def _added(ours: dict[int, dict[Any, int]], theirs: dict[int, dict[Any, int]]) -> dict[int, Any]:
    return {
        position: dict(Counter(ours.get(position)) + Counter(theirs.get(position)))
        for position in sorted(ours | theirs)
    }


def _merged_column(ours: Column, theirs: Column) -> Column:
    """Categories are sorted, so that the codes are those of one table with all the rows."""
    if ours.empty and not (theirs.empty and ours.categories):
        ours, theirs = theirs, ours
    if ours.kind != "categorical":
        return ours if theirs.empty or theirs.constant is not None else ours.without_constant()
    categories = tuple(sorted(ours.with_categories(theirs.categories).categories))
    return ours if categories == ours.categories else replace(ours, categories=categories)


def shared_numbers(old: Schema, new: Schema) -> tuple[np.ndarray, np.ndarray]:
    """The numeric attributes that have values under `old`, and their places under `new`."""
    has_values = np.array([not column.empty for column in old.columns])
    return (
        np.flatnonzero(has_values[old.number_columns]),
        np.flatnonzero(has_values[new.number_columns]),
    )


def shared_categories(old: Schema, new: Schema) -> list[tuple[int, int, np.ndarray]]:
    """The same for categorical attributes, each with the new code of every old code."""
    shared = []
    for source, position in enumerate(old.category_columns):
        categories = old.columns[position].categories
        if categories and new.columns[position].kind == "categorical":
            codes = [MISSING_CODE, *map(new.columns[position].code_of.__getitem__, categories)]
            shared.append((source, new.places[position].start, np.array(codes)))
    return shared

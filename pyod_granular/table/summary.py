"""Counts and ranges of a table's columns, which merge across chunks and partitions."""

from dataclasses import dataclass, replace

import numpy as np

from ..saving import record
from .ranges import Ranges
from .schema import MISSING_CODE, Column, Schema
from .table import Table


@record("summary")
@dataclass(frozen=True)
class Summary:
    schema: Schema
    n_rows: int
    ranges: Ranges
    category_counts: list[np.ndarray]  # per categorical attribute, rows by code

    @classmethod
    def of(cls, table: Table) -> "Summary":
        counts = [
            np.bincount(codes, minlength=len(column.categories) + 1)
            for codes, column in zip(table.stored_codes, table.schema.categorical, strict=True)
        ]
        return cls(table.schema, table.n_rows, table.ranges, counts)

    @property
    def columns(self) -> "Summary":
        """Richer summaries hold a `Summary` under this name."""
        return self

    def merge(self, other: "Summary") -> "Summary":
        columns = list(map(_merged_column, self.schema.columns, other.schema.columns))
        schema, n_rows = replace(self.schema, columns=columns), self.n_rows + other.n_rows
        ranges = Ranges.blank(len(schema.number_columns), n_rows)
        counts = [np.zeros(len(c.categories) + 1, dtype=np.int64) for c in schema.categorical]
        for part in (self, other):
            sources, targets = shared_numbers(part.schema, schema)
            ranges.absorb(part.ranges.take(sources), targets)
            ranges.n_missing[targets] -= part.n_rows
            for source, target, recode in shared_categories(part.schema, schema):
                counts[target][recode] += part.category_counts[source]
        for by_code in counts:
            by_code[MISSING_CODE] += n_rows - by_code.sum()
        return Summary(schema, n_rows, ranges, counts)


def _merged_column(ours: Column, theirs: Column) -> Column:
    """Categories are sorted, so that the codes are those of one table with all the rows."""
    if ours.empty and not (theirs.empty and ours.categories):
        ours, theirs = theirs, ours
    if ours.kind != "categorical":
        return ours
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

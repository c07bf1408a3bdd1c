"""What MixedOD counts in every training row. The counts of a table's parts merge."""

from dataclasses import dataclass, replace

import numpy as np

from ...table import Table
from ...table.dates import packed_year_of
from ...table.summary import Summary, shared_categories
from ...utils.parallel import Workers
from .cells import by_attribute
from .levels import UNJUDGED, Levels
from .outline import Outline
from .relations import Relation, choose_relations

_FEW_VARIED = 50
_MOST_DENSE = 2**18  # combinations of levels that are counted without sorting


@dataclass(frozen=True)
class Plan:
    """What to count, as chosen from a sample."""

    levels: Levels
    relations: list[Relation]
    usual_values: dict[int, float]  # of the attributes that the sample hardly shows varying

    @classmethod
    def of(cls, sample: Table, workers: Workers) -> "Plan":
        numbers, codes = by_attribute(sample, slice(None))
        columns = rising_columns(numbers)
        latest = np.full(len(columns), np.inf)
        for attribute, values in enumerate(columns):
            if sample.schema.is_date[attribute] or packed_year_of(values):
                latest[attribute] = Outline.of(values).values.max(initial=-np.inf)
        usual_values = {}
        for attribute, values in enumerate(columns):
            median = values[len(values) // 2] if len(values) else np.nan
            if np.count_nonzero(values != median) < _FEW_VARIED:
                usual_values[attribute] = median
        levels = Levels.of(columns, latest)
        relations = choose_relations(sample, levels, numbers, codes, workers)
        return cls(levels, relations, usual_values)

    def count(self, table: Table, workers: Workers) -> "Counts":
        used = {attribute for relation in self.relations for attribute in relation.attributes}
        levels = self.levels.keeping(used)
        n_levels = levels.counts([len(column.categories) for column in table.schema.categorical])

        def of_rows(rows: slice) -> list[Tally]:
            found = levels.apply(table, rows, *by_attribute(table, rows))
            return [Tally.of(found, relation, n_levels) for relation in self.relations]

        parts = workers.map(of_rows, table.row_spans() if used else [], "Counting")
        tallies = [Tally.added(tallies) for tallies in zip(*parts, strict=True)]
        unusual = {}
        for attribute, usual in self.usual_values.items():
            values = table.numbers(attributes=slice(attribute, attribute + 1))[:, 0]
            unusual[attribute] = values[(values != usual) & ~np.isnan(values)]
        return Counts(Summary.of(table), self, tallies, unusual)


@dataclass(frozen=True)
class Tally:
    """The rows that have each combination of levels."""

    levels: np.ndarray  # a relation's attributes by combinations, in rising order
    counts: np.ndarray

    @classmethod
    def of(cls, levels: np.ndarray, relation: Relation, n_levels: np.ndarray) -> "Tally":
        shape = n_levels[relation.attributes]
        keys = np.zeros(levels.shape[1], dtype=np.int64)
        for attribute, size in zip(relation.attributes, shape, strict=True):
            keys *= size
            keys += levels[attribute]
        if shape.prod() <= min(_MOST_DENSE, 4 * len(keys)):
            counts = np.bincount(keys)
            keys = np.flatnonzero(counts)
            counts = counts[keys]
        else:
            keys, counts = np.unique(keys, return_counts=True)
        return cls(np.array(np.unravel_index(keys, shape)), counts)

    @classmethod
    def added(cls, tallies: "tuple[Tally, ...] | list[Tally]") -> "Tally":
        levels = np.hstack([tally.levels for tally in tallies])
        shape = levels.max(axis=1, initial=0) + 1
        keys, places = np.unique(np.ravel_multi_index(tuple(levels), shape), return_inverse=True)
        counts = np.bincount(places, np.concatenate([tally.counts for tally in tallies]))
        return cls(np.array(np.unravel_index(keys, shape)), counts.astype(np.int64))

    def judged(self, relation: Relation, n_numbers: int) -> "Tally":
        """Without the rows whose context is a word among numbers or a later date."""
        numeric = np.less(relation.context, n_numbers)
        kept = (self.levels[:-1][numeric] != UNJUDGED).all(axis=0)
        return Tally(self.levels[:, kept], self.counts[kept])


@dataclass(frozen=True)
class Counts:
    columns: Summary
    plan: Plan
    tallies: list[Tally]  # one for each relation
    unusual_values: dict[int, np.ndarray]  # all values that differ from the plan's usual ones

    def merge(self, other: "Counts") -> "Counts":
        columns = self.columns.merge(other.columns)
        pairs = zip(self._recoded(columns), other._recoded(columns), strict=True)
        unusual = {
            attribute: np.append(values, other.unusual_values[attribute])
            for attribute, values in self.unusual_values.items()
        }
        return Counts(columns, self.plan, [Tally.added(pair) for pair in pairs], unusual)

    def _recoded(self, merged: Summary) -> list[Tally]:
        n_numbers = len(merged.schema.number_columns)
        shared = shared_categories(self.columns.schema, merged.schema)
        new_codes = {n_numbers + attribute: codes for attribute, _, codes in shared}
        tallies = []
        for relation, tally in zip(self.plan.relations, self.tallies, strict=True):
            rows = zip(relation.attributes, tally.levels, strict=True)
            levels = [new_codes[a][row] if a in new_codes else row for a, row in rows]
            tallies.append(replace(tally, levels=np.array(levels)))
        return tallies

    def outlines(self, sample: Table) -> list[Outline]:
        """A column that the sample hardly shows varying is outlined from all its other values."""
        columns = rising_columns(by_attribute(sample, slice(None))[0])
        for attribute, unusual in self.unusual_values.items():
            values, usual = columns[attribute], self.plan.usual_values[attribute]
            columns[attribute] = np.sort(np.append(values[values == usual], unusual))
        return [Outline.of(values) for values in columns]


def rising_columns(numbers: np.ndarray) -> list[np.ndarray]:
    """Each attribute's values without its gaps."""
    n_present = np.count_nonzero(~np.isnan(numbers), axis=1)
    return [values[:n] for values, n in zip(np.sort(numbers, axis=1), n_present, strict=True)]

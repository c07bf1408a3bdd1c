"""A block of rows in the forms that the checks read."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from scipy.special import ndtri

from ...metric.robust import tamed
from ...saving import record
from ...table import Column, Schema, Table
from ...utils.parallel import spans
from .levels import UNJUDGED, Levels
from .outline import Outline

Value = TypeVar("Value")

_FARTHEST = 1e9  # units; products of several such numbers stay finite


@record("cell encoding")
@dataclass(frozen=True)
class Encoding:
    """How numbers are scaled, and which rows were trained on."""

    centre: np.ndarray
    unit: np.ndarray  # 0 for a constant
    step: np.ndarray  # the least difference between two values
    least: np.ndarray
    low_code: np.ndarray
    high_code: np.ndarray
    is_moment: np.ndarray
    levels: Levels
    n_categories: np.ndarray
    multipliers: np.ndarray  # of each attribute's bits, in a row's key
    row_keys: np.ndarray | None = None  # rising; None if the table was too long to remember
    normal_scores: np.ndarray | None = None  # of each numeric attribute's levels, end to end
    knee: float = 2.0  # beyond about this many units, points grow like a logarithm
    off_constant: float = 2.65  # a constant's other values: the point that one gets in training
    code_point: float = 3.0  # a code is set apart, but does not outweigh the rest of its row

    @classmethod
    def of(cls, schema: Schema, outlines: list[Outline], levels: Levels) -> "Encoding":
        fields = [
            [each.centre, each.unit, each.step, each.values[:1].sum(), *each.remote_spikes]
            for each in outlines
        ]
        n_categories = np.array([len(column.categories) for column in schema.categorical], int)
        centre, unit, step, least, low_code, high_code = np.reshape(fields, (-1, 6)).T.copy()
        rng, n_attributes = np.random.default_rng(0), len(schema.attribute_columns)
        multipliers = rng.integers(2**64, size=n_attributes, dtype=np.uint64) | np.uint64(1)
        described = centre, unit, step, least, low_code, high_code, schema.is_date
        return cls(*described, levels, n_categories, multipliers)

    def standardise(self, numbers: np.ndarray, attributes: Any) -> np.ndarray:
        """Distances from the centre in units. A constant's other values are infinitely far."""
        standard = numbers - self.centre[attributes]
        with np.errstate(over="ignore"):
            standard /= np.maximum(self.unit[attributes], 5e-324)
        return standard.clip(-_FARTHEST, _FARTHEST, out=standard)

    @cached_property
    def n_levels(self) -> np.ndarray:
        return self.levels.counts(self.n_categories.tolist())


def by_attribute(table: Table, rows: slice) -> tuple[np.ndarray, np.ndarray]:
    """Numbers and codes, as attributes by rows."""
    block = table.numbers(rows)
    numbers = np.empty(block.shape[::-1])
    for part in spans(len(block), len(block) if block.flags.f_contiguous else 256):  # in cache
        numbers[:, part] = block[part].T
    return numbers, np.ascontiguousarray(table.codes(rows).T)


def leave_one_out(counts: np.ndarray) -> np.ndarray:
    """The other rows among these: for a fresh row, then for one that is in the counts.

    A table that is made from it is looked up with `Cells.counted` on its first axis.
    """
    return np.array([counts, np.maximum(counts - 1, 0)])


class lazy(cached_property[Value]):
    """In Python 3.11, all instances share one lock, so that threads would wait for each other."""

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        if instance is None:
            return self
        return vars(instance).setdefault(self.func.__name__, self.func(instance))


class Cells:
    """Arrays are attributes by rows. Numeric attributes come before categorical ones."""

    def __init__(self, encoding: Encoding, table: Table, rows: slice) -> None:
        self.encoding, self.table, self.rows = encoding, table, rows
        self.numbers, self.table_codes = by_attribute(table, rows)
        self.codes = np.minimum(
            self.table_codes, encoding.n_categories[:, None] + 1, dtype=np.int32
        )
        self.n_numbers, self.n_rows = self.numbers.shape
        self.n_attributes = self.n_numbers + len(self.codes)
        self.standard = encoding.standardise(self.numbers, np.s_[:, None])
        for attribute, _, is_spike in self._remote_spikes():
            self.standard[attribute, is_spike] = np.nan

    def _remote_spikes(self) -> Iterator[tuple[int, int, np.ndarray]]:
        """Each one's attribute, its side of the column, and its rows."""
        for spikes, side in ((self.encoding.low_code, -1), (self.encoding.high_code, 1)):
            for attribute in np.flatnonzero(~np.isnan(spikes)).tolist():
                yield attribute, side, self.numbers[attribute] == spikes[attribute]

    def column(self, attribute: int) -> Column:
        return self.table.schema.columns[self.table.schema.attribute_columns[attribute]]

    def take(self, rows: np.ndarray) -> "Cells":
        """Some of the rows, with the changes that were made to them."""
        taken = copy(self)
        arrays = {name: a for name, a in vars(self).items() if isinstance(a, np.ndarray)}
        vars(taken).update({name: array.take(rows, axis=-1) for name, array in arrays.items()})
        taken.table, taken.rows = self.table.take(self.rows.start + rows), slice(0, len(rows))
        taken.n_rows = len(rows)
        return taken

    def changed(self, attributes: np.ndarray, rows: np.ndarray, values: np.ndarray) -> "Cells":
        """With other numbers or category codes in some cells, for the checks that read a row.

        NaN makes a cell unknown, which unlike a gap says nothing about the rest of its row.
        """
        new, encoding, is_number = copy(self), self.encoding, attributes < self.n_numbers
        new.numbers, new.ordinary = self.numbers.copy(), self.ordinary.copy()
        new.levels, new.counted = self.levels.copy(), self.counted
        numbers = attributes[is_number], rows[is_number]
        new.numbers[numbers] = values[is_number]
        new.ordinary[numbers] = encoding.standardise(values[is_number], numbers[0])
        levels = np.where(is_number, UNJUDGED, encoding.n_levels[attributes] - 1)
        is_known = ~np.isnan(values)
        levels[is_known & ~is_number] = values[is_known & ~is_number]
        for attribute in np.unique(attributes[is_known & is_number]).tolist():
            own = is_known & (attributes == attribute)
            levels[own] = encoding.levels.of_values(attribute, values[own])
        new.levels[attributes, rows] = levels
        return new

    @lazy
    def points(self) -> np.ndarray:
        """The robust scale of the row checks. Time moves on, so dates do not count there."""
        encoding = self.encoding
        points, constant = tamed(self.standard, encoding.knee), encoding.unit == 0
        points[constant] = np.sign(points[constant]) * encoding.off_constant
        points[encoding.is_moment] *= 0
        for attribute, side, is_spike in self._remote_spikes():
            points[attribute, is_spike] = side * encoding.code_point
        return points

    @lazy
    def filled_points(self) -> np.ndarray:
        """With each gap at its column's centre."""
        return np.where(self.gaps, 0, self.points) if self.n_gaps.any() else self.points

    @lazy
    def normal_scores(self) -> np.ndarray:
        """Those of the numbers' levels. They spread a crowded stretch out."""
        n_levels = self.encoding.n_levels[: self.n_numbers, None]
        places = self.levels[: self.n_numbers] + (n_levels.cumsum(axis=0) - n_levels)
        return np.take(self.encoding.normal_scores, places)  # type: ignore[arg-type]

    def scores_by_level(self) -> np.ndarray:
        """The normal score of each level's mid-rank in these rows. Gaps and dates get 0."""
        found, sizes = [np.empty(0)], self.encoding.n_levels
        for attribute, is_date in enumerate(self.encoding.is_moment):
            counts = np.bincount(self.levels[attribute], minlength=sizes[attribute])[UNJUDGED + 1 :]
            shares = (counts.cumsum() - counts / 2 + 0.5) / (counts.sum() + 1)
            found += [np.zeros(UNJUDGED + 1), ndtri(shares) * (not is_date)]
        return np.concatenate(found)

    @lazy
    def gaps(self) -> np.ndarray:
        return np.isnan(self.numbers)

    @lazy
    def n_gaps(self) -> np.ndarray:
        """Each row's missing numbers."""
        return self.gaps.sum(axis=0) if self.gaps.any() else np.zeros(self.n_rows, dtype=int)

    @lazy
    def ordinary(self) -> np.ndarray:
        """`standard` without the dates after the training period, of which nothing is known."""
        if not (self.encoding.levels.latest < np.inf).any():
            return self.standard
        return np.where(self.numbers > self.encoding.levels.latest[:, None], np.nan, self.standard)

    @lazy
    def levels(self) -> np.ndarray:
        return self.encoding.levels.apply(self.table, self.rows, self.numbers, self.codes)

    @lazy
    def keys(self) -> np.ndarray:
        """In single precision, so that a row is recognised after a trip through a text file."""
        numbers = self.standard.astype(np.float32, order="C") + np.float32(0)  # one zero
        numbers[np.isnan(numbers)] = np.inf
        bits = np.vstack([numbers.view(np.uint32), self.codes.view(np.uint32)])
        return np.einsum("a,ar", self.encoding.multipliers, bits, dtype=np.uint64)

    @lazy
    def places(self) -> np.ndarray:
        """Each row's place among the remembered rows, or -1."""
        known = self.encoding.row_keys
        if known is None:
            return np.full(self.n_rows, -1)
        places = known[:-1].searchsorted(self.keys)
        return np.where(known[places] == self.keys, places, -1)

    @lazy
    def counted(self) -> np.ndarray:
        """1 for a row that is in the training counts, and so must be taken out of them.

        In a table too long to remember, one row changes little, and every row is taken out.
        """
        return ((self.places >= 0) | (self.encoding.row_keys is None)).astype(np.intp)

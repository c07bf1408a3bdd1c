"""The least value, greatest value, extremes and number of gaps in each numeric attribute."""

from dataclasses import dataclass
from functools import cached_property
from math import isnan

import numpy as np

from ..saving import record
from ..utils.jit import kernel
from .extremes import Extremes
from .precision import rounding_noise
from .tiles import ROW_TILE, copy_column
from .wild import range_without_strays

SMALLEST_SPAN = 1e-290  # one over anything less could overflow


@record("ranges")
@dataclass(frozen=True)
class Ranges:
    """An attribute with no values has `low` = inf and `high` = -inf."""

    low: np.ndarray
    high: np.ndarray
    n_missing: np.ndarray
    extremes: Extremes

    @classmethod
    def blank(cls, n_attributes: int, n_rows: int = 0, extremes: bool = True) -> "Ranges":
        low, n_missing = np.full(n_attributes, np.inf), np.full(n_attributes, n_rows, np.int64)
        return cls(low, -low, n_missing, Extremes.blank(n_attributes, extremes))

    @classmethod
    def of(cls, numbers: np.ndarray, extremes: bool = True) -> "Ranges":
        ranges = cls.blank(numbers.shape[1], extremes=extremes)
        if not extremes:
            _scan(numbers, ranges.low, ranges.high, ranges.n_missing)
            return ranges
        ranges.n_missing[:] = ranges.extremes.count(numbers)
        np.fmin.reduce(ranges.extremes.values, axis=1, initial=np.inf, out=ranges.low)
        np.fmax.reduce(ranges.extremes.values, axis=1, initial=-np.inf, out=ranges.high)
        return ranges

    @property
    def span(self) -> np.ndarray:
        """0 for an attribute that is constant or has no values."""
        span = self.high - self.low
        span[span <= SMALLEST_SPAN] = 0
        return span

    @cached_property
    def inner(self) -> "Ranges":
        """Those that cover the values which are not among the extremes. They only ever widen."""
        low, high = self.extremes.between
        return self._narrowed(np.maximum(low, self.low), np.minimum(high, self.high))

    def without_strays(self, n_rows: int) -> "Ranges":
        """Those that set the scales of a table with this many rows."""
        if not self.extremes.kept:
            return self
        attributes, least, greatest = range_without_strays(self.extremes, n_rows - self.n_missing)
        low, high = self.low.copy(), self.high.copy()
        if len(attributes):
            noise = np.maximum(rounding_noise(np.abs(greatest)), SMALLEST_SPAN)
            varied = greatest - least > noise
            low[attributes[varied]], high[attributes[varied]] = least[varied], greatest[varied]
        return self._narrowed(low, high)

    def _narrowed(self, low: np.ndarray, high: np.ndarray) -> "Ranges":
        return Ranges(low, high, self.n_missing, self.extremes.without_slots())

    def take(self, attributes: slice | np.ndarray) -> "Ranges":
        ends = self.low[attributes], self.high[attributes]
        return Ranges(*ends, self.n_missing[attributes], self.extremes.take(attributes))

    def absorb(self, other: "Ranges", attributes: slice | np.ndarray) -> None:
        """Count more rows of some attributes, in place."""
        self.low[attributes] = np.minimum(self.low[attributes], other.low)
        self.high[attributes] = np.maximum(self.high[attributes], other.high)
        self.n_missing[attributes] += other.n_missing
        if self.extremes.kept:
            self.extremes.absorb(other.extremes, attributes)


@kernel
def _scan(numbers: np.ndarray, low: np.ndarray, high: np.ndarray, n_missing: np.ndarray) -> None:
    values = np.empty(ROW_TILE)
    for first in range(0, len(numbers), ROW_TILE):
        tile = numbers[first : first + ROW_TILE]
        for attribute in range(tile.shape[1]):
            copy_column(tile, attribute, values)
            least, greatest, gaps, n_beyond = low[attribute], high[attribute], 0, 0
            for row in range(len(tile)):  # this vectorises, and a running minimum does not
                n_beyond += (values[row] < least) | (values[row] > greatest)
                gaps += isnan(values[row])
            for row in range(len(tile) if n_beyond else 0):
                least = values[row] if values[row] < least else least
                greatest = values[row] if values[row] > greatest else greatest
            low[attribute], high[attribute] = least, greatest
            n_missing[attribute] += gaps

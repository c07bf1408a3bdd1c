"""The least value, greatest value and number of gaps in each numeric attribute."""

from dataclasses import dataclass

import numpy as np

from ..saving import record
from ..utils.jit import kernel

ROW_TILE = 256  # rows that stay in cache while a loop walks their columns, in any memory order
SMALLEST_SPAN = 1e-290  # one over anything less could overflow


@record("ranges")
@dataclass(frozen=True)
class Ranges:
    """An attribute with no values has `low` = inf and `high` = -inf."""

    low: np.ndarray
    high: np.ndarray
    n_missing: np.ndarray

    @classmethod
    def blank(cls, n_attributes: int, n_rows: int = 0) -> "Ranges":
        low = np.full(n_attributes, np.inf)
        return cls(low, -low, np.full(n_attributes, n_rows, dtype=np.int64))

    @classmethod
    def of(cls, numbers: np.ndarray) -> "Ranges":
        ranges = cls.blank(numbers.shape[1])
        _scan(numbers, ranges.low, ranges.high, ranges.n_missing)
        return ranges

    @property
    def span(self) -> np.ndarray:
        """0 for an attribute that is constant or has no values."""
        span = self.high - self.low
        return np.where(span > SMALLEST_SPAN, span, 0.0)

    def take(self, attributes: slice | np.ndarray) -> "Ranges":
        return Ranges(self.low[attributes], self.high[attributes], self.n_missing[attributes])

    def absorb(self, other: "Ranges", attributes: slice | np.ndarray) -> None:
        """Count more rows of some attributes, in place."""
        self.low[attributes] = np.minimum(self.low[attributes], other.low)
        self.high[attributes] = np.maximum(self.high[attributes], other.high)
        self.n_missing[attributes] += other.n_missing


@kernel
def _scan(numbers: np.ndarray, low: np.ndarray, high: np.ndarray, n_missing: np.ndarray) -> None:
    for first in range(0, len(numbers), ROW_TILE):
        tile = numbers[first : first + ROW_TILE]
        for attribute in range(tile.shape[1]):
            least, greatest, gaps = low[attribute], high[attribute], 0
            for row in range(len(tile)):
                value = tile[row, attribute]
                least = value if value < least else least
                greatest = value if value > greatest else greatest
                gaps += value != value
            low[attribute], high[attribute] = least, greatest
            n_missing[attribute] += gaps

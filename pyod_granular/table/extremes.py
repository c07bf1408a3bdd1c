"""Each numeric attribute's least and greatest distinct values."""

from dataclasses import dataclass
from math import isnan

import numpy as np

from ..saving import record
from ..utils.jit import kernel
from .tiles import ROW_TILE, copy_column

_PER_END = 16
_HASH_BITS = 10


@record("extremes")
@dataclass(frozen=True)
class Extremes:
    """Attributes by their 16 least and 16 greatest distinct values, rising, with their rows.

    An attribute with fewer values has them all, followed by NaN. Where nobody needs them, or an old
    model never kept them, there are no slots at all.
    """

    values: np.ndarray
    counts: np.ndarray

    @classmethod
    def blank(cls, n_attributes: int, kept: bool) -> "Extremes":
        shape = n_attributes, 2 * _PER_END * kept
        return cls(np.full(shape, np.nan), np.zeros(shape, dtype=np.int64))

    @property
    def kept(self) -> bool:
        return self.values.shape[1] > 0

    @property
    def between(self) -> tuple[np.ndarray, np.ndarray]:
        """The values that are not held here lie strictly between these two."""
        if not self.kept:
            return np.full(len(self.values), -np.inf), np.full(len(self.values), np.inf)
        full = self.counts[:, -1] > 0
        low, high = self.values[:, _PER_END - 1], self.values[:, _PER_END]
        return np.where(full, low, np.inf), np.where(full, high, -np.inf)

    def without_slots(self) -> "Extremes":
        return Extremes(self.values[:, :0], self.counts[:, :0])

    def take(self, attributes: slice | np.ndarray) -> "Extremes":
        return Extremes(self.values[attributes], self.counts[attributes])

    def within(self, low: np.ndarray, high: np.ndarray, inclusive: bool) -> "Extremes":
        """With a count of 0 for the values beyond each attribute's `low` and `high`."""
        below = np.less_equal if inclusive else np.less
        inside = below(low[:, None], self.values) & below(self.values, high[:, None])
        return Extremes(self.values, self.counts * inside)

    def count(self, numbers: np.ndarray) -> np.ndarray:
        """Take in rows by attributes, in place. Returns each attribute's number of gaps."""
        # Allocating here takes a good part off the kernel's compile time.
        n_missing, outer = np.zeros(len(self.values), np.int64), np.empty(ROW_TILE)
        guesses = np.zeros((len(self.values), 2**_HASH_BITS), np.uint8)
        _count(numbers, self.values, self.counts, n_missing, guesses, outer, outer.view(np.uint64))
        return n_missing

    def absorb(self, other: "Extremes", attributes: slice | np.ndarray) -> None:
        """Take in those of more rows, in place."""
        ours = self.take(attributes)
        if ours.counts.any():
            _absorb(ours.values, ours.counts, other.values.copy(), other.counts.copy())
        else:
            ours = other
        self.values[attributes], self.counts[attributes] = ours.values, ours.counts


@kernel
def _insert(values: np.ndarray, counts: np.ndarray, value: float, count: np.int64) -> int:
    """Count a value in one attribute's slots, unless it lies between the ends. Returns its slot."""
    slot = 0
    for held in values:
        slot += held < value
    if slot < len(values) and values[slot] == value:
        counts[slot] += count
        return slot
    full = counts[-1] > 0
    if full and slot == _PER_END:
        return 0
    if full and slot > _PER_END:  # the least of the high end gives way
        slot -= 1
        for place in range(_PER_END, slot):
            values[place], counts[place] = values[place + 1], counts[place + 1]
    else:
        for place in range(_PER_END - 1 if full else len(values) - 1, slot, -1):
            values[place], counts[place] = values[place - 1], counts[place - 1]
    values[slot], counts[slot] = value, count
    return slot


@kernel
def _absorb(
    values: np.ndarray, counts: np.ndarray, more_values: np.ndarray, more_counts: np.ndarray
) -> None:
    for attribute in range(len(values)):
        for slot in range(values.shape[1]):
            count = more_counts[attribute, slot]
            if count > 0:
                _insert(values[attribute], counts[attribute], more_values[attribute, slot], count)


@kernel
def _count(
    numbers: np.ndarray,
    values: np.ndarray,
    counts: np.ndarray,
    n_missing: np.ndarray,
    guesses: np.ndarray,
    outer: np.ndarray,
    bits: np.ndarray,
) -> None:
    """`outer` holds a tile's candidates, and `bits` is the same memory as integers.

    `guesses` has the slot where each hash was last found, so a repeated value needs no search.
    """
    n_tiles = -(-len(numbers) // ROW_TILE)
    for step in range(n_tiles):
        first = (step - 1) % n_tiles * ROW_TILE  # the last first, which settles a sorted column
        tile = numbers[first : first + ROW_TILE]
        for attribute in range(tile.shape[1]):
            held, rows, guess = values[attribute], counts[attribute], guesses[attribute]
            low, high = (held[_PER_END - 1], held[_PER_END]) if rows[-1] else (np.inf, -np.inf)
            copy_column(tile, attribute, outer)
            n_outer, gaps = 0, 0
            for row in range(len(tile)):
                n_outer += (outer[row] <= low) | (outer[row] >= high)
                gaps += isnan(outer[row])
            n_missing[attribute] += gaps
            if 0 < n_outer < len(tile):
                n_kept = np.uint64(0)
                for row in range(len(tile)):  # without branches
                    value = outer[n_kept] = outer[row]
                    n_kept += np.uint64((value <= low) | (value >= high))
            for place in range(n_outer):
                value = outer[place]
                key = (bits[place] * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(64 - _HASH_BITS)
                if held[guess[key]] == value:
                    rows[guess[key]] += 1
                elif not (rows[-1] and held[_PER_END - 1] < value < held[_PER_END]):
                    guess[key] = _insert(held, rows, value, np.int64(1))

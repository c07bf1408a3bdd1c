"""Number every attribute's values, so that rows can be grouped by any of them."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import isnan

import numpy as np

from ...saving import record
from ...table import Table
from ...utils.jit import kernel

GAP, UNJUDGED, _FIRST = 0, 1, 2  # a number's levels; a word or a later date is unjudged
_N_BINS = 32
_MOST_EXACT, _ROWS_PER_EXACT = 1024, 5


@record("levels")
@dataclass(frozen=True)
class Levels:
    """A category's level is its code. A number's is its bin, and a common value has its own."""

    edges: list[np.ndarray]  # per numeric attribute; none where its levels are not needed
    starts: list[np.ndarray]  # the value that each edge is just below; NaN if it is just above one
    discrete: np.ndarray  # whether each of the sample's values has its own level
    latest: np.ndarray

    @classmethod
    def of(cls, columns: list[np.ndarray], latest: np.ndarray) -> "Levels":
        """From each numeric attribute's rising values."""
        bins = [_bins(values) for values in columns]
        edges, starts, discrete = zip(*bins, strict=True) if bins else ((), (), ())
        return cls(list(edges), list(starts), np.array(discrete, dtype=bool), latest)

    def keeping(self, attributes: set[int]) -> "Levels":
        def kept(arrays: list[np.ndarray]) -> list[np.ndarray]:
            return [array if a in attributes else np.empty(0) for a, array in enumerate(arrays)]

        return replace(self, edges=kept(self.edges), starts=kept(self.starts))

    def counts(self, n_categories: list[int]) -> np.ndarray:
        """How many levels each attribute has. All unknown categories share the last."""
        numeric = [len(edges) + 1 + _FIRST for edges in self.edges]
        return np.array(numeric + [count + 2 for count in n_categories], dtype=np.int64)

    def apply(
        self, table: Table, rows: slice, numbers: np.ndarray, codes: np.ndarray
    ) -> np.ndarray:
        """Attributes by rows, from `numbers` and `codes` of that shape."""
        levels = np.zeros((len(numbers) + len(codes), numbers.shape[1]), dtype=np.int32)
        levels[len(numbers) :] = codes
        edges, bounds = self._joined
        if len(edges):
            _fill_levels(numbers, edges, bounds, np.array(self.latest), levels)
        for position, words in table.words.items():
            levels[table.schema.places[position], words.codes[rows] > 0] = UNJUDGED
        return levels

    def of_values(self, attribute: int, values: np.ndarray) -> np.ndarray:
        return _FIRST + self.edges[attribute].searchsorted(values, side="right")

    def values(self, attribute: int, levels: np.ndarray) -> np.ndarray:
        """The value of each level that has only one, and NaN for the others."""
        starts = np.r_[np.full(_FIRST + 1, np.nan), self.starts[attribute]]
        return np.where(self.is_range(attribute, levels), np.nan, starts[levels])

    def is_range(self, attribute: int, levels: np.ndarray) -> np.ndarray:
        """Whether these levels of a numeric attribute may hold several values."""
        ends_a_value = np.r_[True, True, np.isnan(self.starts[attribute]), False]
        return ~ends_a_value[levels]

    def span(self, attribute: int, first: int, last: int) -> "Span":
        """The values of a run of levels."""
        starts = np.r_[-np.inf, self.starts[attribute], np.inf]
        first, after = first - _FIRST, last - _FIRST + 1
        above, through = bool(np.isnan(starts[first])), bool(np.isnan(starts[after]))
        low, high = starts[first - above], starts[after - through]
        if high == np.inf:
            high, through = self.latest[attribute], True
        return Span(float(low), not above, float(high), through)

    @cached_property
    def _joined(self) -> tuple[np.ndarray, np.ndarray]:
        return np.concatenate([[], *self.edges]), np.cumsum([0, *map(len, self.edges)])


@dataclass(frozen=True)
class Span:
    low: float
    includes_low: bool
    high: float
    includes_high: bool


def _bins(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, bool]:
    distinct = values[np.diff(values, prepend=-np.inf) > 0]
    if len(distinct) < 2:
        return np.empty(0), np.empty(0), False
    discrete = len(distinct) <= min(len(values) / _ROWS_PER_EXACT, _MOST_EXACT)
    starts = exact = distinct
    if not discrete:
        n_bins = min(_N_BINS, len(values) // 8 + 2)
        quantiles = values[np.arange(1, n_bins) * len(values) // n_bins]
        starts, repeats = np.unique(quantiles, return_counts=True)
        exact = starts[repeats > 1]
    slack = np.diff(distinct).min() * 1e-4  # lets a value be written with a rounding error
    edges = np.append(starts - slack, np.maximum(exact + slack, np.nextafter(exact, np.inf)))
    order = np.argsort(edges, kind="stable")
    return edges[order], np.append(starts, exact * np.nan)[order], discrete


@kernel
def _fill_levels(
    numbers: np.ndarray, edges: np.ndarray, bounds: np.ndarray, latest: np.ndarray, out: np.ndarray
) -> None:
    for attribute in range(len(numbers)):
        own, values = edges[bounds[attribute] : bounds[attribute + 1]], numbers[attribute]
        levels, remaining = out[attribute], len(own)
        if not remaining:
            continue
        while remaining > 1:  # all rows bisect in step, without branches
            half = remaining // 2
            for row in range(len(values)):
                levels[row] += half * (own[np.uint32(levels[row] + half)] <= values[row])
            remaining -= half
        for row in range(len(values)):
            level = levels[row] + _FIRST + (own[np.uint32(levels[row])] <= values[row])
            level = UNJUDGED if values[row] > latest[attribute] else level
            levels[row] = GAP if isnan(values[row]) else level

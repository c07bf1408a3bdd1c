"""What a search finds."""

from typing import NamedTuple

import numpy as np

TIE = 1e-10  # distances this close are equal


class Pairs(NamedTuple):
    """Pairs of a query and a distinct training point, by query, then by distance."""

    queries: np.ndarray
    points: np.ndarray
    distances: np.ndarray
    counts: np.ndarray  # the training rows at each point

    def starts(self) -> np.ndarray:
        """The place of each query's first pair."""
        return np.flatnonzero(np.diff(self.queries, prepend=-1))

    def kth_distance(self, k: int) -> np.ndarray:
        """Each query's distance to its k-th row, or to its last if it has fewer."""
        running, starts = np.cumsum(self.counts), self.starts()
        places = np.searchsorted(running, running[starts] - self.counts[starts] + k)
        return self.distances[np.minimum(places, np.append(starts[1:], len(running)) - 1)]

    def take(self, chosen: np.ndarray) -> "Pairs":
        return Pairs(*(array[chosen] for array in self))

    def without_one_row_of(self, own_points: np.ndarray) -> "Pairs":
        """For leave-one-out: each query gives up one row of its own point."""
        counts = self.counts - (self.points == own_points[self.queries])
        return self._replace(counts=counts).take(counts > 0)

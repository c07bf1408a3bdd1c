"""What a search finds."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

TIE = 1e-10  # distances this close are equal


class Pairs(NamedTuple):
    """Pairs of a query and a training point or a pool of them, by query, then by distance.

    A negative count takes a point back out of its pool, because it is nearer than the pool and
    has a pair of its own. At one distance, negative counts come first.
    """

    queries: np.ndarray
    points: np.ndarray
    distances: np.ndarray
    counts: np.ndarray  # how many neighbours each stands for

    def edges(self) -> np.ndarray:
        """The place of each query's first pair, then the number of pairs."""
        return np.searchsorted(self.queries, np.arange(self.queries[-1] + 2))

    def take(self, chosen: np.ndarray) -> "Pairs":
        return Pairs(*(array[chosen] for array in self))

    def in_order(self) -> "Pairs":
        signed_points = np.where(self.counts > 0, self.points, ~self.points)
        # A batch has few queries, and so narrow a type sorts faster.
        return self.take(
            np.lexsort([signed_points, self.distances, self.queries.astype(np.uint16)])
        )

    def without_matches(self) -> "Pairs":
        """With a count of 0 for the points that equal their query."""
        return self._replace(counts=np.where(self.distances > TIE, self.counts, 0))

    def kth_distance(self, k: int) -> np.ndarray:
        """For each pair, its query's distance to the k-th neighbour, or to the last of fewer."""
        edges = self.edges()
        running = np.maximum.accumulate(np.cumsum(self.counts))
        before = np.append(0, running[edges[1:] - 1])
        places = np.searchsorted(running, np.minimum(before[:-1] + k, before[1:]))
        return self.distances[np.maximum(places, edges[:-1])][self.queries]

    def closeness(self, k: int) -> np.ndarray:
        """1 at the nearest neighbour, falling as a square to 0 at the (k + 1)-th."""
        nearest, edge = self.kth_distance(1), self.kth_distance(k + 1)
        falling = (edge - self.distances.clip(nearest, edge)) / np.maximum(edge - nearest, TIE)
        return np.where(edge - nearest > TIE, falling**2, self.distances <= edge + TIE)

    def weighted_sums(self, weights: np.ndarray, by_point: np.ndarray | csr_array) -> np.ndarray:
        """For each query, the sum over its pairs of weight times the point's row of `by_point`.

        `by_point` holds nothing negative, and has been through `Neighbours.with_pools`.
        """
        edges = self.edges()
        signed = weights * np.sign(self.counts).astype(float)
        sums = csr_array((signed, self.points, edges), (len(edges) - 1, by_point.shape[0]))
        return np.maximum(as_dense(sums @ by_point), 0)


def as_dense(matrix: np.ndarray | csr_array) -> np.ndarray:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()

"""Measure every pair. For a small job that is quicker than building a tree, or compiling one."""

import numpy as np

from ..metric.distance import Metric, fill_distances
from ..utils.jit import kernel
from .descent import replace_largest
from .pairs import TIE, Pairs


def scan(
    queries: np.ndarray, points: np.ndarray, counts: np.ndarray, metric: Metric, k: int
) -> Pairs:
    """The pairs up to each query's k-th row and its ties, not yet by distance."""
    distances, heaps = np.empty((len(queries), len(points))), np.full((len(queries), k), np.inf)
    fill_distances(np.array(queries, order="C"), np.array(points.T, order="C"), metric, distances)
    _keep_least(distances, counts, heaps)
    near = np.flatnonzero(distances <= heaps[:, :1] + TIE)
    owners, found = np.divmod(near, len(points))
    return Pairs(owners, found, distances.take(near), counts[found])


@kernel
def _keep_least(distances: np.ndarray, counts: np.ndarray, heaps: np.ndarray) -> None:
    for query in range(len(distances)):
        largest = heaps[query, 0]
        for point in range(len(counts)):
            if distances[query, point] < largest:
                replace_largest(heaps, query, distances[query, point], counts[point])
                largest = heaps[query, 0]

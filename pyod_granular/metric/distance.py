"""The per-attribute difference, and the distances between rows that are built from it."""

from math import isnan
from typing import NamedTuple

import numpy as np

from ..utils.jit import inlined, kernel

_ROWS, _WIDTH = 8, 256  # a block of distances that stays in the first-level cache


class Metric(NamedTuple):
    """A distance: the sum, over groups of attributes, of a norm of weighted differences."""

    weights: np.ndarray
    by_equality: np.ndarray  # as categories are; otherwise by the absolute difference
    group_edges: np.ndarray  # where each group begins, then where the last one ends
    euclidean: np.ndarray  # for each group; otherwise its norm is the plain sum

    def group(self, number: int) -> "Metric":
        one = slice(number, number + 1)
        return self._replace(
            group_edges=self.group_edges[number : number + 2], euclidean=self.euclidean[one]
        )


@kernel
def difference(a: float, b: float, by_equality: bool) -> float:
    """d_a of two scaled values or codes. NaN is 0 from NaN and 1 from anything else."""
    if isnan(a) | isnan(b):
        return 0.0 if isnan(a) & isnan(b) else 1.0
    return _present_difference(a, b, by_equality)


@kernel
def _present_difference(a: float, b: float, by_equality: bool) -> float:
    return (1.0 if a != b else 0.0) if by_equality else abs(a - b)


@inlined
def distance(
    queries: np.ndarray, query: int, points: np.ndarray, point: int, metric: Metric
) -> float:
    """Between two rows. They are given by position, since slicing one costs as much as the sum."""
    total = 0.0
    for group in range(len(metric.euclidean)):
        norm, euclidean = 0.0, metric.euclidean[group]
        start, stop = metric.group_edges[group], metric.group_edges[group + 1]
        for attribute in range(np.uint64(start), np.uint64(stop)):
            a, b = queries[query, attribute], points[point, attribute]
            term = metric.weights[attribute] * difference(a, b, metric.by_equality[attribute])
            norm += term * term if euclidean else term
        total += np.sqrt(norm) if euclidean else norm
    return total


@kernel
def fill_distances(
    points: np.ndarray, columns: np.ndarray, metric: Metric, out: np.ndarray
) -> None:
    """`distance` from each point to each column, with the loops turned so that they vectorise."""
    norms = np.empty((_ROWS, _WIDTH))
    for first in range(0, columns.shape[1], _WIDTH):
        width = min(_WIDTH, columns.shape[1] - first)
        for top in range(0, len(points), _ROWS):
            n_rows = min(_ROWS, len(points) - top)
            for group in range(len(metric.euclidean)):
                norms[:], euclidean = 0, metric.euclidean[group]
                for attribute in range(metric.group_edges[group], metric.group_edges[group + 1]):
                    weight, by_equality = metric.weights[attribute], metric.by_equality[attribute]
                    others, any_missing = columns[attribute, first:], False
                    for other in range(width):
                        any_missing |= isnan(others[other])
                    for row in range(n_rows):
                        value = points[top + row, attribute]
                        if any_missing or isnan(value):
                            for other in range(width):
                                term = weight * difference(value, others[other], by_equality)
                                norms[row, other] += term * term if euclidean else term
                            continue
                        for other in range(width):
                            term = weight * _present_difference(value, others[other], by_equality)
                            norms[row, other] += term * term if euclidean else term
                for row in range(n_rows):
                    totals = out[top + row, first:]
                    for other in range(width):
                        norm = np.sqrt(norms[row, other]) if euclidean else norms[row, other]
                        totals[other] = totals[other] + norm if group else norm

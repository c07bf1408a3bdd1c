"""Say which attributes put a row nearer to one class than to another.

These are the nearest hits and misses of the feature weighting ReliefF, for one row at a time.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ...metric.distance import Metric, difference
from ...neighbours import Neighbours, Pairs
from ...utils.jit import kernel
from ...utils.parallel import Workers
from ..voters import Voters


class Choice(NamedTuple):
    """Each row's class and the one that it is preferred to, as positions in `classes_`."""

    classes: np.ndarray
    rivals: np.ndarray
    log_odds: np.ndarray

    @classmethod
    def of(cls, probabilities: np.ndarray, classes: np.ndarray, rivals: np.ndarray) -> "Choice":
        logs, rows = np.log(probabilities.clip(1e-300)), np.arange(len(classes))
        return cls(classes, rivals, logs[rows, classes] - logs[rows, rivals])


@dataclass(frozen=True)
class Margins:
    """How much farther a row is from the k nearest rows of a rival class than from its own's."""

    voters: Voters
    k: int
    _by_class: dict[int, "_ClassRows"] = field(default_factory=dict)  # each made when first needed

    def parts(self, queries: np.ndarray, choice: Choice, workers: Workers) -> np.ndarray:
        """Queries by coordinates. Every class that is named must have voters."""
        margins, (classes, rivals, _) = np.zeros(queries.shape), choice
        for label in np.union1d(classes, rivals):
            signs = (rivals == label).astype(float) - (classes == label)
            if len(rows := np.flatnonzero(signs)):
                if label not in self._by_class:
                    self._by_class[label] = _ClassRows.of(self.voters, label)
                parts = self._by_class[label].distance_parts(queries[rows], self.k, workers)
                margins[rows] += signs[rows, None] * parts
        return margins


@dataclass(frozen=True)
class _ClassRows:
    """The points of one class, to search by themselves."""

    neighbours: Neighbours
    weights: np.ndarray  # of the points and the pools

    @classmethod
    def of(cls, voters: Voters, label: int) -> "_ClassRows":
        members = np.flatnonzero(voters.labels == label)
        neighbours = voters.neighbours.take(voters.points[members])
        return cls(neighbours, neighbours.with_pools(voters.weights[members]))

    def distance_parts(self, queries: np.ndarray, k: int, workers: Workers) -> np.ndarray:
        """Each coordinate's part in the mean distance to the k nearest that differ from a query."""
        metric = self.neighbours.space.metric

        def parts(pairs: Pairs, batch: np.ndarray) -> np.ndarray:
            pairs = pairs.without_matches()
            weights = pairs.closeness(k) * self.weights[pairs.points] * np.sign(pairs.counts)
            totals = np.bincount(pairs.queries, weights)[pairs.queries]
            shares = weights / np.where(totals > 0, totals, 1)
            points, places = self.neighbours.measured_points(pairs)
            return _summed_parts(batch, pairs.queries, points, places, shares, metric)

        return self.neighbours.search(queries, k + 2, parts, workers)


@kernel
def _summed_parts(
    queries: np.ndarray,
    owners: np.ndarray,
    points: np.ndarray,
    places: np.ndarray,
    shares: np.ndarray,
    metric: Metric,
) -> np.ndarray:
    """A Euclidean norm is shared out in proportion to the squares."""
    parts, terms = np.zeros(queries.shape), np.empty(queries.shape[1])
    for pair in range(len(owners)):
        query, point = owners[pair], places[pair]
        for group in range(len(metric.euclidean)):
            start, stop, squares = metric.group_edges[group], metric.group_edges[group + 1], 0.0
            for j in range(start, stop):
                gap = difference(queries[query, j], points[point, j], metric.by_equality[j])
                terms[j] = metric.weights[j] * gap
                squares += terms[j] * terms[j]
            norm = np.sqrt(squares)
            for j in range(start, stop if norm else start):
                part = terms[j] * terms[j] / norm if metric.euclidean[group] else terms[j]
                parts[query, j] += shares[pair] * part
    return parts

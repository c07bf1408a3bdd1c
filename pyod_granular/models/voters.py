"""A classifier's training rows: the points to search, and each class's weight at each."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from ..neighbours import TIE, Neighbours, Pairs
from ..saving import record

_NUDGE = 1e-10
_MOST_DENSE = 2**16  # points times classes


@record("voters")
@dataclass(frozen=True)
class Voters:
    """A voter stands for the rows of one class at one point."""

    neighbours: Neighbours
    points: np.ndarray  # as positions in `neighbours.points`
    labels: np.ndarray
    weights: np.ndarray
    n_classes: int

    @classmethod
    def of(
        cls, neighbours: Neighbours, labels: np.ndarray, weights: np.ndarray, n_classes: int
    ) -> "Voters":
        keys, voters = np.unique(neighbours.point_of_row * n_classes + labels, return_inverse=True)
        points, labels = np.divmod(keys, n_classes)
        return cls(neighbours, points, labels, np.bincount(voters, weights), n_classes)

    def by_point(self, weights: np.ndarray) -> np.ndarray | csr_array:
        """A number for each voter, as a matrix of points and pools by classes. Sparse if large."""
        shape = len(self.neighbours.points), self.n_classes
        if shape[0] * shape[1] > _MOST_DENSE:
            return self.neighbours.with_pools(
                csr_array((weights, (self.points, self.labels)), shape)
            )
        matrix = np.zeros(shape)
        matrix[self.points, self.labels] = weights
        return self.neighbours.with_pools(matrix)

    @cached_property
    def class_weights(self) -> np.ndarray | csr_array:
        return self.by_point(self.weights)

    def shares(self, pairs: Pairs, strengths: np.ndarray) -> np.ndarray:
        """Queries by classes. A tie goes to the class with the nearest row, then to the first."""
        shares = pairs.weighted_sums(strengths, self.class_weights)
        shares /= shares.sum(axis=1, keepdims=True)
        leading = shares >= shares.max(axis=1, keepdims=True) - _NUDGE / 10
        tied = leading.sum(axis=1) > 1
        if tied.any():
            nearest = np.full(shares.shape, np.inf)
            places, labels = self.class_weights[pairs.points].nonzero()
            np.minimum.at(nearest, (pairs.queries[places], labels), pairs.distances[places])
            nearest[~leading] = np.inf
            winners = (nearest <= nearest.min(axis=1, keepdims=True) + TIE).argmax(axis=1)
            # Nudged, so that the winner is the argmax and the shares still add up to 1.
            shares[tied] *= 1 - _NUDGE
            shares[tied, winners[tied]] += _NUDGE
        return shares


def exp_shares(logits: np.ndarray, axis: int) -> np.ndarray:
    """The softmax, in place. With many classes, SciPy's copies take longer than its arithmetic."""
    logits -= logits.max(axis, keepdims=True)
    np.exp(logits, out=logits)
    logits /= logits.sum(axis, keepdims=True)
    return logits


def as_shares(totals: np.ndarray) -> np.ndarray:
    """Rows that add up to 1, or to 0 where they did."""
    sums = totals.sum(axis=1, keepdims=True)
    return totals / np.where(sums > 0, sums, 1)

"""How alike a row is to each reviewed row."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...metric.robust import RobustSpace
from ...saving import record
from ...table import Table
from ...table.summary import Summary
from ...utils.jit import loose_kernel
from ...utils.parallel import spans

_N_QUANTILES = 16
_CELLS_AT_ONCE = 2**16


@record("likeness")
@dataclass(frozen=True)
class Likeness:
    """(1 + decay * d / 16) ** -16, which is nearly exp(-decay * d) and much faster.

    d is two rows' distance over their mean distance from all rows, so remote rows are alike if
    they are remote in the same way.
    """

    space: RobustSpace
    reviewed: np.ndarray  # points
    # An L1 distance adds up over attributes, so each one's own quantiles can stand for all rows.
    quantiles: np.ndarray
    decay: float = 1.5

    @classmethod
    def fit(cls, summary: Summary, sample: Table, reviewed: Table) -> "Likeness":
        space = RobustSpace.fit(summary, sample)
        ranks = ((np.arange(_N_QUANTILES) + 0.5) / _N_QUANTILES * sample.n_rows).astype(np.intp)
        return cls(space, space.points(reviewed), np.sort(space.points(sample), axis=0)[ranks])

    def of(self, table: Table) -> np.ndarray:
        """Rows by reviewed rows, from 0 to 1."""
        points = self.space.points(table)
        distances = self.space.distances(points, self._landmarks)
        _weigh(distances, self._remoteness, self.decay, np.ones(len(self.reviewed)))
        return distances[:, : len(self.reviewed)]

    def weighted_sums(self, table: Table, weights: np.ndarray) -> np.ndarray:
        """`of` times `weights`, without BLAS, whose rounding depends on the batch."""
        points, sums = self.space.points(table), np.empty(table.n_rows)
        for rows in spans(table.n_rows, _CELLS_AT_ONCE // len(self._landmarks)):
            distances = self.space.distances(points[rows], self._landmarks)
            sums[rows] = _weigh(distances, self._remoteness, self.decay, weights)
        return sums

    def in_common(self, table: Table, partners: np.ndarray) -> np.ndarray:
        """Attributes by rows: how much nearer each cell is to its reviewed partner's than usual."""
        points, theirs = self.space.points(table), self.reviewed[partners]
        usual = sum(self.space.differences(each, theirs) for each in self.quantiles)
        return (usual / len(self.quantiles) - self.space.differences(points, theirs)).T

    @cached_property
    def _remoteness(self) -> np.ndarray:
        return self.space.distances(np.array(self.reviewed), self.quantiles).mean(axis=1)

    @cached_property
    def _landmarks(self) -> np.ndarray:
        return np.asfortranarray(np.vstack([self.reviewed, self.quantiles]))


@loose_kernel
def _weigh(
    distances: np.ndarray, remoteness: np.ndarray, decay: float, weights: np.ndarray
) -> np.ndarray:
    """Turn the distances to the reviewed rows into likeness, and return its weighted sums.

    The distances to the quantiles follow them in each row.
    """
    n_reviewed, sums = len(weights), np.empty(len(distances))
    for row in range(len(distances)):
        own, total = 1e-9, 0.0
        for other in range(np.uint64(n_reviewed), np.uint64(distances.shape[1])):
            own += distances[row, other]
        own /= distances.shape[1] - n_reviewed
        for other in range(n_reviewed):
            scale = own + remoteness[other]
            likeness = (scale / (scale + decay / 8 * distances[row, other])) ** 16
            distances[row, other] = likeness
            total += weights[other] * likeness
        sums[row] = total
    return sums

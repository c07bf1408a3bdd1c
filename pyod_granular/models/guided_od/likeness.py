"""How alike a row is to each reviewed row."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...metric.distance import fill_distances
from ...metric.scaling import Scaling
from ...metric.space import Space
from ...saving import record
from ...table import Table
from ...table.moments import PlausibleMoments
from ...table.summary import Summary
from ...utils.jit import loose_kernel
from ...utils.parallel import spans

_CATEGORY_WEIGHT = 1.5
_N_QUANTILES = 16
_CELLS_AT_ONCE = 2**16
_TAME_SHARE = 0.95  # of a column's deviations; the others count as the largest of these
_TO_STANDARD = 1.3  # from that mean deviation to a normal column's standard deviation


@record("robust space")
@dataclass(frozen=True)
class RobustSpace:
    """The L1 distance on a scale that wild values neither set nor swamp."""

    space: Space
    moments: PlausibleMoments
    knee: float = 2.0  # beyond about this many units, a coordinate grows like a logarithm

    @classmethod
    def fit(cls, summary: Summary, sample: Table) -> "RobustSpace":
        centres, units = np.zeros(sample.n_numbers), summary.ranges.span / 4
        for attribute, column in enumerate(sample.numbers().T):
            if len(values := column[column == column]):
                centres[attribute] = np.median(values)
                deviations = np.abs(values - centres[attribute])
                if deviations.any():
                    most = np.quantile(deviations[deviations > 0], _TAME_SHARE, method="lower")
                    units[attribute] = _TO_STANDARD * (deviations.clip(0, most) / len(values)).sum()
        moments = PlausibleMoments.of(summary.schema, summary.year_counts)
        scaling = Scaling.of(summary.ranges, centres, units).matching(moments.attributes)
        weights = np.where(np.arange(sample.n_attributes) < sample.n_numbers, 1, _CATEGORY_WEIGHT)
        return cls(Space.weighted_sum(scaling, weights), moments)

    def points(self, table: Table) -> np.ndarray:
        """Time moves on, so all that counts of a moment is whether it is plausible."""
        points = self.space.points(table.with_numbers(self.moments.flags(table)))
        numbers = points[:, : table.n_numbers]
        tamed = self.knee * np.arcsinh(numbers / self.knee)
        np.copyto(numbers, tamed, where=~self.space.scaling.constant)
        return points

    def distances(self, points: np.ndarray, others: np.ndarray) -> np.ndarray:
        distances = np.empty((len(points), len(others)))
        fill_distances(
            points, np.require(others.T, requirements=["C", "W"]), self.space.metric, distances
        )
        return distances

    def differences(self, points: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Each attribute's part of the distance, for arrays that broadcast."""
        metric = self.space.metric
        gaps, other_gaps = np.isnan(points), np.isnan(others)
        present = np.where(metric.by_equality, points != others, np.abs(points - others))
        return metric.weights * np.where(gaps | other_gaps, gaps != other_gaps, present)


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

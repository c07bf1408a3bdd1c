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

_CATEGORY_WEIGHT = 1.5
_N_QUANTILES = 24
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
        scaled = np.flatnonzero(~self.space.scaling.constant)
        points[:, scaled] = self.knee * np.arcsinh(points[:, scaled] / self.knee)
        return points

    def distances(self, points: np.ndarray, others: np.ndarray) -> np.ndarray:
        distances = np.empty((len(points), len(others)))
        fill_distances(points, others.T.copy(), self.space.metric, distances)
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
    """exp(-decay * d), where d is the distance over the two rows' mean distance from all rows.

    So two remote rows are alike if they are remote in the same way.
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
        distances = self.space.distances(points, self.reviewed)
        distances /= self._remoteness(points)[:, None] + self._reviewed_remoteness
        distances *= -2 * self.decay
        return np.exp(distances, out=distances)

    def in_common(self, table: Table, partners: np.ndarray) -> np.ndarray:
        """Attributes by rows: how much nearer each cell is to its reviewed partner's than usual."""
        points, theirs = self.space.points(table), self.reviewed[partners]
        usual = sum(self.space.differences(each, theirs) for each in self.quantiles)
        return (usual / len(self.quantiles) - self.space.differences(points, theirs)).T

    def _remoteness(self, points: np.ndarray) -> np.ndarray:
        return self.space.distances(points, self.quantiles).mean(axis=1) + 1e-9

    @cached_property
    def _reviewed_remoteness(self) -> np.ndarray:
        return self._remoteness(np.array(self.reviewed))

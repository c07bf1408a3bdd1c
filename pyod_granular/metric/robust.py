"""A scale that a column's far values neither set nor swamp."""

from dataclasses import dataclass

import numpy as np

from ..saving import record
from ..table import Table
from ..table.summary import Summary
from .distance import fill_distances
from .scaling import Scaling
from .space import Space

_CATEGORY_WEIGHT = 1.5
_TAME_SHARE = 0.95  # of a column's deviations; the others count as the largest of these
_TO_STANDARD = 1.3  # from that mean deviation to a normal column's standard deviation


def tamed(standard: np.ndarray, knee: float) -> np.ndarray:
    """Nearly the same up to about `knee`, and growing like a logarithm beyond it."""
    values = standard / knee
    np.arcsinh(values, out=values)
    values *= knee
    return values


@record("robust space")
@dataclass(frozen=True)
class RobustSpace:
    """The L1 distance from the medians, in units of the winsorised mean deviation."""

    space: Space
    knee: float = 2.0  # beyond about this many units, a coordinate grows like a logarithm

    @classmethod
    def fit(cls, summary: Summary, sample: Table) -> "RobustSpace":
        centres, units = np.zeros(sample.n_numbers), summary.ranges.span / 4
        for attribute, column in enumerate(sample.numbers().T):
            if len(values := column[~np.isnan(column)]):
                centres[attribute] = np.median(values)
                deviations = np.abs(values - centres[attribute])
                if deviations.any():
                    most = np.quantile(deviations[deviations > 0], _TAME_SHARE, method="lower")
                    units[attribute] = _TO_STANDARD * (deviations.clip(0, most) / len(values)).sum()
        scaling = Scaling.of(summary.ranges, centres, units).timeless(summary.dates)
        weights = np.where(np.arange(sample.n_attributes) < sample.n_numbers, 1, _CATEGORY_WEIGHT)
        return cls(Space.weighted_sum(scaling, weights))

    def points(self, table: Table) -> np.ndarray:
        points = self.space.points(table)
        numbers = points[:, : table.n_numbers]
        np.copyto(numbers, tamed(numbers, self.knee), where=~self.space.scaling.constant)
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

"""The voters as examples to learn from: weighted, ordered, sampled and dealt into folds.

Everything is learned with a point's equal rows held out together. So it holds for new rows,
and copies of a row, or the weights that stand for them, cannot vouch for each other.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...metric.duplicates import line_order
from ..voters import Voters

N_FOLDS = 5
_HEAVIEST = 10  # times the mean of its class, so that one much repeated row cannot steer it all
_FEW_VOTERS = 10


class Sample(NamedTuple):
    points: np.ndarray  # as positions in `Neighbours.points`
    labels: np.ndarray
    weights: np.ndarray  # with a mean of 1


@dataclass(frozen=True)
class Examples:
    voters: Voters
    weights: np.ndarray  # of the voters: capped, and with a mean of 1 for each point
    order: np.ndarray  # of the voters: by class, then along a line, so row order cannot matter
    fold_of_point: np.ndarray

    @classmethod
    def of(cls, voters: Voters) -> "Examples":
        points, labels = voters.points, voters.labels
        class_means = np.bincount(labels, voters.weights)[labels] / np.bincount(labels)[labels]
        heaviness = np.bincount(points, voters.weights / class_means)
        weights = voters.weights * np.minimum(1, _HEAVIEST / heaviness)[points]
        order = line_order(_without_unused_codes(voters)[points], labels)
        order = order[np.argsort(labels[order], kind="stable")]
        folds = np.unique(points[order], return_index=True)[1].argsort().argsort() % N_FOLDS
        return cls(voters, weights * len(heaviness) / weights.sum(), order, folds)

    @property
    def class_shares(self) -> np.ndarray:
        """With half a point added to each class, so that none is 0."""
        totals = np.bincount(self.voters.labels, self.weights, self.voters.n_classes) + 0.5
        return totals / totals.sum()

    @property
    def ranking(self) -> np.ndarray:
        """The coordinates, from the one with the most weight in the distance."""
        return np.argsort(-self.voters.neighbours.space.weights.round(9), kind="stable")

    def sample(self, most: int) -> Sample:
        """About `most` voters, evenly spread. Rare classes get more places, at a lower weight."""
        chosen, weights = self.order, self.weights[self.order]
        if len(chosen) > most:
            chances = weights / np.sqrt(self.class_shares[self.voters.labels[chosen]])
            chances = np.minimum(chances * most / chances.sum(), 1)
            # An odd start keeps round sums away from the steps.
            drawn = np.diff(np.floor(np.cumsum(chances) + np.euler_gamma), prepend=0) > 0
            chosen, weights = chosen[drawn], weights[drawn] / chances[drawn]
        voters = self.voters
        return Sample(voters.points[chosen], voters.labels[chosen], weights / weights.mean())

    def with_attribute_weights(self, weights: np.ndarray) -> "Examples":
        neighbours = self.voters.neighbours
        neighbours = replace(neighbours, space=replace(neighbours.space, weights=weights))
        return replace(self, voters=replace(self.voters, neighbours=neighbours))


def row_weights(voters: Voters) -> np.ndarray:
    """For each class, the weight that stands for one observed row.

    That is 1, unless the weights are smaller, or most of a class's voters have its least weight.
    Then the whole class was weighted or copied, which is better applied after learning.
    """
    units = np.zeros(voters.n_classes)
    order = np.lexsort([voters.weights, voters.labels])
    labels, starts = np.unique(voters.labels[order], return_index=True)
    for label, weights in zip(labels, np.split(voters.weights[order], starts[1:]), strict=True):
        uniform = len(weights) >= _FEW_VOTERS and weights[0] == weights[len(weights) // 2]
        units[label] = weights[0] if uniform else min(weights.mean(), 1)
    return units


def _without_unused_codes(voters: Voters) -> np.ndarray:
    """The points, as if the categories of rows of weight 0 had never been given a code."""
    space, points = voters.neighbours.space, voters.neighbours.points.copy()
    for codes in points.T[space.n_numbers :]:
        whole = codes.astype(np.intp)
        codes[:] = np.cumsum(np.bincount(whole) > 0)[whole]
    return points

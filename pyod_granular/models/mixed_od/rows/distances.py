"""A row is odd if it is far from the bulk of the rows, or even from its nearest ones."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from ....saving import record
from ..cells import Cells
from .search import STEPS_PER_UNIT, Groups, coordinates, whole_groups


@record("distance check")
@dataclass(frozen=True)
class Distances:
    """A mean of the least distances to several `Groups` of rows, on the robust scale.

    A row equal to a member is taken to be that member, so training rows get no discount.
    """

    members: np.ndarray
    sources: np.ndarray
    n_groups: int
    n_nearest: int  # of the groups count
    n_numbers: int
    steps_per_unit: int = STEPS_PER_UNIT

    least_spread: ClassVar[float] = 0.02

    @classmethod
    def remoteness(cls, cells: Cells, eligible: np.ndarray, seed: int) -> "Distances":
        """Groups of 16: small, so that a tight cluster of outliers is seldom in one."""
        rng, size = np.random.default_rng(seed), 512
        rounds = [rng.permutation(eligible) for _ in range(-(-size // len(eligible)))]
        sources = np.concatenate(rounds)[:size].reshape(-1, 16).T.ravel()
        return cls._among(cells, sources, size // 16, size // 16)

    @classmethod
    def neighbours(cls, cells: Cells, eligible: np.ndarray, k: int) -> "Distances":
        """Nearly the mean distance to the k nearest."""
        k = max(min(k, len(eligible) // 8), 1)
        return cls._among(cells, whole_groups(eligible, 64), 64, k)

    @classmethod
    def _among(cls, cells: Cells, sources: np.ndarray, n_groups: int, k: int) -> "Distances":
        members = coordinates(
            cells.filled_points[:, sources], cells.codes[:, sources], STEPS_PER_UNIT
        )
        return cls(members, sources, n_groups, k, cells.n_numbers)

    def measure(self, cells: Cells, terms: np.ndarray | None = None) -> np.ndarray:
        queries = coordinates(cells.filled_points, cells.codes, self.steps_per_unit)
        nearest = self._groups.nearest(queries, self.n_nearest)
        share = 1 / (self.n_nearest * self.steps_per_unit)
        if terms is not None:
            terms += share * self._groups.by_attribute(queries, nearest.members, len(cells.codes))
        return share * nearest.steps.sum(axis=1)

    @cached_property
    def _groups(self) -> Groups:
        return Groups(
            self.members, self.sources, self.n_groups, self.n_numbers, self.steps_per_unit
        )

"""A row is odd if it is far from the bulk of the rows, or even from its nearest ones."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ....models.mixed_od.cells import Cells
from ....models.mixed_od.rows.search import Groups, coordinates
from ....saving import record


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
    steps_per_unit: int

    def measure(self, cells: Cells, terms: np.ndarray | None = None) -> np.ndarray:
        queries = coordinates(cells.filled_points, cells.codes, self.steps_per_unit)
        own = np.array([self._source_of.get(query.tobytes(), -1) for query in queries.T])
        nearest = self._groups.in_order(queries, own).first(self.n_nearest)
        share = 1 / (self.n_nearest * self.steps_per_unit)
        if terms is not None:
            terms += share * self._groups.by_attribute(queries, nearest.members, len(cells.codes))
        return share * nearest.steps.sum(axis=1)

    @cached_property
    def _source_of(self) -> dict[bytes, int]:
        """By coordinates, the last source that has them."""
        return {self.members[:, at].tobytes(): self.sources[at] for at in self.sources.argsort()}

    @cached_property
    def _groups(self) -> Groups:
        return Groups(
            self.members, self.sources, self.n_groups, self.n_numbers, self.steps_per_unit
        )

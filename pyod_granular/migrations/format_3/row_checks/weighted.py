"""A row check, and its place on the common scale."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ....models.mixed_od.cells import Cells
from ....saving import record


class RowCheck(Protocol):
    """One measure of how odd a row is as a whole."""

    def measure(self, cells: Cells, terms: np.ndarray | None = None) -> np.ndarray:
        """One value per row. Each attribute's part of it is added to `terms`, if given."""


@record("weighted row check")
@dataclass(frozen=True)
class Weighted:
    check: RowCheck
    mean: float  # over the training rows
    factor: float  # its weight, over its standard deviation there
    per_gap: float  # a missing number adds nothing to a measure; this is what a value adds

    def oddness(self, cells: Cells, terms: np.ndarray | None) -> np.ndarray:
        own = None if terms is None else np.zeros_like(terms)
        values = self.check.measure(cells, own) + self.per_gap * cells.n_gaps
        if own is not None:
            own[: cells.n_numbers] += self.per_gap * cells.gaps
            terms += self.factor * own
        return self.factor * (values - self.mean)

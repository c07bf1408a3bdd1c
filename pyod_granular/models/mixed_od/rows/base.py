"""What a row check is, and its place on the common scale."""

from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np

from ....saving import record
from ..cells import Cells


class RowScore(Protocol):
    """A part of a row's oddness, which is in standard deviations of the training rows."""

    def oddness(self, cells: Cells, terms: np.ndarray | None) -> np.ndarray:
        """One value per row. Each attribute's part of it is added to `terms`, if given."""


class RowCheck(Protocol):
    """One measure of how odd a row is as a whole."""

    least_spread: ClassVar[float]  # a measure that varies less in training is not blown up

    def measure(self, cells: Cells, terms: np.ndarray | None = None) -> np.ndarray:
        """One value per row. Each attribute's part of it is added to `terms`, if given."""


@record("weighted row check")
@dataclass(frozen=True)
class Weighted:
    check: RowCheck
    mean: float  # over the training rows
    factor: float  # its weight, over its standard deviation there
    per_gap: float  # a missing number adds nothing to a measure; this is what a value adds

    @classmethod
    def fit(cls, check: RowCheck, cells: Cells, weight: float) -> "Weighted":
        values, gaps = check.measure(cells), cells.n_gaps - cells.n_gaps.mean()
        per_gap = max(-float(gaps @ values) / (gaps @ gaps + 1), 0)
        values = values + per_gap * cells.n_gaps
        spread = max(float(values.std()), check.least_spread)
        return cls(check, float(values.mean()), weight / spread, per_gap)

    def oddness(self, cells: Cells, terms: np.ndarray | None) -> np.ndarray:
        own = None if terms is None else np.zeros_like(terms)
        values = self.check.measure(cells, own) + self.per_gap * cells.n_gaps
        if own is not None:
            own[: cells.n_numbers] += self.per_gap * cells.gaps
            terms += self.factor * own
        return self.factor * (values - self.mean)


def share_of_numbers(cells: Cells) -> float:
    """The weight of a measure that sees numbers only. Dates do not count."""
    return np.count_nonzero(~cells.encoding.is_moment) / cells.n_attributes

"""A row is odd if its numbers go against the way that they move together."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ....saving import record
from ..cells import Cells
from .arithmetic import product, total

MOST_CORRELATED = 256  # numeric attributes; the cost is quadratic in them
_RIDGE = 0.02  # of the mean variance, so that an exact relation does not drown all others


@record("correlation check")
@dataclass(frozen=True)
class Correlation:
    """The Mahalanobis distance from the reference rows, on the blended scale."""

    mean: np.ndarray
    precision: np.ndarray
    leverage: np.ndarray  # by a remembered row's place: 1 / the number of reference rows, or 0
    least_remainder: float = 0.1  # of a reference row's pull, when it is undone

    least_spread: ClassVar[float] = 0.1

    @classmethod
    def fit(cls, cells: Cells, eligible: np.ndarray) -> "Correlation":
        points = cells.blended[:, eligible]
        known = cells.encoding.row_keys
        leverage = np.zeros(1 if known is None else len(known) + 1)
        leverage[cells.places[eligible]], leverage[-1] = 1 / len(eligible), 0
        return cls(points.mean(axis=1), np.linalg.inv(covariance_of(points)), leverage)

    def measure(self, cells: Cells, terms: np.ndarray | None = None) -> np.ndarray:
        deviations = cells.blended - self.mean[:, None]
        parts = product(self.precision, deviations)
        parts *= deviations
        squares = total(parts)
        # A reference row pulled the covariance its way. This undoes that.
        remainder = np.maximum(1 - squares * self.leverage[cells.places], self.least_remainder)
        distances = np.sqrt(np.maximum(squares, 0) / remainder)
        if terms is not None:
            terms[: cells.n_numbers] += parts * (distances / np.maximum(squares, 1e-300))
        return distances


def covariance_of(points: np.ndarray) -> np.ndarray:
    """With a ridge, which is greater where the rows are few for the columns."""
    (width, n_rows), deviations = points.shape, points - points.mean(axis=1, keepdims=True)
    covariance = deviations @ deviations.T / n_rows
    ridge = max(np.trace(covariance) / width, 1e-3) * (_RIDGE + width / n_rows)
    return covariance + ridge * np.eye(width)

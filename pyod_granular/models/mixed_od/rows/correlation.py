"""A row is odd if its numbers go against the way that they move together."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ....saving import record
from ....utils.jit import kernel
from ..cells import Cells

_RIDGE = 0.02  # of the mean variance, so that an exact relation does not drown all others


@record("correlation check")
@dataclass(frozen=True)
class Correlation:
    """The Mahalanobis distance from the reference rows, on the robust scale."""

    mean: np.ndarray
    precision: np.ndarray
    leverage: np.ndarray  # by a remembered row's place: 1 / the number of reference rows, or 0
    least_remainder: float = 0.1  # of a reference row's pull, when it is undone

    least_spread: ClassVar[float] = 0.1

    @classmethod
    def fit(cls, cells: Cells, eligible: np.ndarray) -> "Correlation":
        points = cells.filled_points[:, eligible]
        mean, (width, n_rows) = points.mean(axis=1), points.shape
        points -= mean[:, None]
        covariance = points @ points.T / n_rows
        ridge = max(np.trace(covariance) / width, 1e-3) * (_RIDGE + width / n_rows)
        known = cells.encoding.row_keys
        leverage = np.zeros(1 if known is None else len(known) + 1)
        leverage[cells.places[eligible]], leverage[-1] = 1 / n_rows, 0
        return cls(mean, np.linalg.inv(covariance + ridge * np.eye(width)), leverage)

    def measure(self, cells: Cells, terms: np.ndarray | None = None) -> np.ndarray:
        deviations = cells.filled_points - self.mean[:, None]
        parts, squares = _quadratic_form(deviations, np.array(self.precision))
        # A reference row pulled the covariance its way. This undoes that.
        remainder = np.maximum(1 - squares * self.leverage[cells.places], self.least_remainder)
        distances = np.sqrt(np.maximum(squares, 0) / remainder)
        if terms is not None:
            terms[: cells.n_numbers] += parts * (distances / np.maximum(squares, 1e-300))
        return distances


@kernel
def _quadratic_form(deviations: np.ndarray, matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Its terms by attribute, and their sum. With BLAS the last bits would depend on the batch."""
    parts, totals = np.zeros(deviations.shape), np.zeros(deviations.shape[1])
    for first in range(0, len(totals), 128):
        for a in range(len(matrix)):
            part = parts[a, first : first + 128]
            for b in range(len(matrix)):
                weight, other = matrix[a, b], deviations[b, first:]
                for row in range(len(part)):
                    part[row] += weight * other[row]
            own, total = deviations[a, first:], totals[first:]
            for row in range(len(part)):
                part[row] *= own[row]
                total[row] += part[row]
    return parts, totals

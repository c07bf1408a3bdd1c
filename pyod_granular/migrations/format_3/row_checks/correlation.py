"""A row is odd if its numbers go against the way that they move together."""

from dataclasses import dataclass

import numpy as np

from ....models.mixed_od.cells import Cells
from ....models.mixed_od.rows.arithmetic import product, total
from ....saving import record


@record("correlation check")
@dataclass(frozen=True)
class Correlation:
    """The Mahalanobis distance from the reference rows, on the blended scale."""

    mean: np.ndarray
    precision: np.ndarray
    leverage: np.ndarray  # by a remembered row's place: 1 / the number of reference rows, or 0
    least_remainder: float = 0.1  # of a reference row's pull, when it is undone

    def measure(self, cells: Cells, terms: np.ndarray | None = None) -> np.ndarray:
        deviations = _blended(cells) - self.mean[:, None]
        parts = product(self.precision, deviations)
        parts *= deviations
        squares = total(parts)
        # A reference row pulled the covariance its way. This undoes that.
        remainder = np.maximum(1 - squares * self.leverage[cells.places], self.least_remainder)
        distances = np.sqrt(np.maximum(squares, 0) / remainder)
        if terms is not None:
            terms[: cells.n_numbers] += parts * (distances / np.maximum(squares, 1e-300))
        return distances


def _blended(cells: Cells) -> np.ndarray:
    if cells.encoding.normal_scores is None:
        return cells.filled_points
    return (cells.normal_scores + cells.filled_points) / 2

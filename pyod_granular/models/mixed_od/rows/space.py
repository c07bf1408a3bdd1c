"""The space in which rows are compared: skewed numbers in logarithms, and then decorrelated."""

from dataclasses import dataclass

import numpy as np

from ....saving import record
from ..cells import Cells
from ..outline import BULK_WIDTH, Outline
from .arithmetic import product

_MOST_CORRELATED = 256  # numeric attributes; the cost is quadratic in them
_RIDGE = 0.02  # of the mean variance, so that an exact relation does not drown all others
_LINEAR_SHARE = 0.05  # of the values lie too near the least one for a logarithm


@record("unskewing")
@dataclass(frozen=True)
class Unskewing:
    """Logarithms are of the distance from the column's least value, so an offset cannot matter."""

    attributes: np.ndarray  # the skewed ones
    curves: np.ndarray  # four by those by 1: an origin and a unit before asinh, and after it
    strength: float  # the logarithm's share beside the robust scale
    rank_share: float = 1 / 3  # of a coordinate is the normal score

    @classmethod
    def fit(cls, cells: Cells, outlines: list[Outline], strength: float) -> "Unskewing":
        attributes, curves = [], []
        for attribute, outline in enumerate(outlines):
            if outline.is_skewed and not cells.encoding.is_moment[attribute]:
                values = outline.values
                above = values[values.searchsorted(values[0], "right") :]
                chosen = np.r_[values[0], above[int(_LINEAR_SHARE * len(above))], outline.bulk]
                origin, knee, *bulk = cells.encoding.standardise(chosen, attribute)
                unit = max((knee - origin) / 2, 1e-9)
                low, median, high = np.arcsinh((bulk - origin) / unit)
                attributes.append(attribute)
                curves.append([origin, unit, median, (high - low) / BULK_WIDTH])
        return cls(
            np.array(attributes, dtype=int), np.reshape(curves, (-1, 4, 1)).swapaxes(0, 1), strength
        )

    def apply(self, cells: Cells, normal_scores: np.ndarray) -> np.ndarray:
        points, (origin, unit, median, spread) = cells.filled_points.copy(), self.curves
        logs = (np.arcsinh((cells.standard[self.attributes] - origin) / unit) - median) / spread
        points[self.attributes] += self.strength * np.nan_to_num(logs - points[self.attributes])
        points += self.rank_share * (normal_scores - points)
        return points


@record("decorrelation")
@dataclass(frozen=True)
class Whitening:
    """The symmetric one, after which each coordinate still stands for its column."""

    mean: np.ndarray
    matrix: np.ndarray | None  # None for no numbers, or too many
    n_fitted: int

    @classmethod
    def fit(cls, numbers: np.ndarray) -> "Whitening":
        """The ridge is greater where the rows are few for the columns."""
        (width, n_rows), mean, matrix = numbers.shape, numbers.mean(axis=1, keepdims=True), None
        if 0 < width <= _MOST_CORRELATED:
            deviations = numbers - mean
            variances, axes = np.linalg.eigh(deviations @ deviations.T / n_rows)
            variances += max(variances.mean(), 1e-3) * (_RIDGE + width / n_rows)
            matrix = axes / np.sqrt(variances) @ axes.T
        return cls(mean, matrix, n_rows)

    def apply(self, numbers: np.ndarray) -> np.ndarray:
        points = numbers - self.mean
        return points if self.matrix is None else product(self.matrix, points)

    def stretch(self, rows: np.ndarray, others: np.ndarray, unit: int) -> np.ndarray:
        """How much farther each row would be from its other row, had it not shaped the whitening.

        Without a row w, a squared length d.d grows by (d.w)^2 / (n - w.w), by the Sherman-Morrison
        formula. Coordinates are whole numbers of steps, `unit` to a unit, so the sums are exact.
        """
        own = rows[: 0 if self.matrix is None else len(self.matrix)].astype(float)
        apart = own - others[: len(own)]
        pairs = (apart, own), (apart, apart), (own, own)
        along, length, leverage = (np.einsum("ar,ar->r", *pair) for pair in pairs)
        remainder = np.maximum(self.n_fitted * unit**2 - leverage, unit**2)
        return np.sqrt(1 + along**2 / remainder / np.maximum(length, 1))

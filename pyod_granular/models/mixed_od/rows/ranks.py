"""Where each number lies among the reference rows' values of its column."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ....saving import record


@record("column ranks")
@dataclass(frozen=True)
class Ranks:
    rising: np.ndarray  # attributes by points, from -inf to inf; a gap is one more inf
    tolerance: float = 1e-6  # units; points that differ by a rounding error are equal

    @classmethod
    def of(cls, points: np.ndarray) -> "Ranks":
        rising = np.full((len(points), points.shape[1] + 2), np.inf)
        np.fmin(points, np.inf, out=rising[:, 1:-1])
        rising[:, 0] = -np.inf
        rising.sort()
        return cls(rising)

    def locate(self, points: np.ndarray, is_own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each point's mid-rank as a share, and the log of its distance from the nearest value.

        The rows that are among the values are left out of them. A gap gets 0.5 and NaN, and the
        distance is NaN too where the column has no other value.
        """
        shares, spacings = np.empty((2, *points.shape))
        for values, rising, ends, share, spacing in zip(
            points, self.rising, self._ends, shares, spacings, strict=True
        ):
            first = rising[:-1].searchsorted(values - self.tolerance)
            after = np.where(rising[first] <= values + self.tolerance, ends[first], first)
            n_equal = np.maximum(after - first - is_own, 0)
            np.divide(first + n_equal / 2 - 0.5, np.maximum(ends[-1] - is_own, first), out=share)
            np.minimum(values - rising[first - 1], rising[after] - values, out=spacing)
            spacing[n_equal > 0] = 0
        shares[np.isnan(points)] = 0.5
        spacings[np.isinf(spacings)] = np.nan
        return shares, np.log(spacings + self.tolerance, out=spacings)

    @cached_property
    def _ends(self) -> list[np.ndarray]:
        """For each place, the first that holds a greater value, or else the first inf."""
        return [
            rising.searchsorted(rising + self.tolerance).astype(np.int32) for rising in self.rising
        ]

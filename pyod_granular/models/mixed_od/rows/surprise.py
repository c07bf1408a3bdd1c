"""A row is odd if its cells lie where their columns are sparse."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ....saving import record
from ....table.summary import Summary
from ....utils.jit import kernel
from ..cells import Cells

_GRID_SIZE, _STEPS_PER_BANDWIDTH = 257, 8
_FREE_GAP = 4.0  # nats; a gap that is commoner than this is as ordinary as a value


@record("surprise check")
@dataclass(frozen=True)
class Surprise:
    """The sum over cells of -log of the share of other rows that are like them.

    Each array's first axis is for a fresh row, then for one that is in the counts.
    """

    by_point: np.ndarray  # per numeric attribute, on a grid over the robust scale
    of_gap: np.ndarray
    by_code: list[np.ndarray]
    steps_per_unit: float

    @classmethod
    def fit(cls, summary: Summary, sample: Cells) -> "Surprise":
        own, n_rows = np.array([0, 1])[:, None], summary.n_rows
        by_code = []
        for counts in summary.category_counts:
            others = np.maximum(np.append(counts, 0) - own, 0)
            # Where one-off values are common, one more is no surprise.
            others = np.maximum(others + 0.5, (counts == 1).sum() - own)
            by_code.append(np.log(n_rows / np.maximum(others, 0.5)))

        counts = _grid_counts(sample.points)
        sigma = _STEPS_PER_BANDWIDTH
        near = gaussian_filter1d(counts, sigma, mode="constant", truncate=5)
        near *= sigma * np.sqrt(2 * np.pi)  # so that a value counts itself as 1
        n_present = np.maximum(counts.sum(axis=1, keepdims=True), 1)
        by_point = np.log(n_present / (np.maximum(near - own[:, None], 0) + 0.5))
        by_point -= (by_point[1] * counts / n_present).sum(axis=1, keepdims=True)
        other_gaps = np.maximum(summary.ranges.n_missing - own, 0)
        free = min(_FREE_GAP, np.log(n_rows))
        of_gap = np.maximum(np.log(n_rows / (other_gaps + 0.5)) - free, 0)
        return cls(by_point, of_gap, by_code, float(_STEPS_PER_BANDWIDTH))

    def measure(self, cells: Cells, terms: np.ndarray | None = None) -> np.ndarray:
        terms = np.empty((0, 0)) if terms is None else terms
        arrays = cells.points, cells.codes, cells.counted
        return _add_up(*arrays, self.steps_per_unit, terms, *self._tables)

    @cached_property
    def _tables(self) -> tuple[np.ndarray, ...]:
        starts = np.cumsum([0, *(table.shape[1] for table in self.by_code)])
        by_code = np.hstack([np.empty((2, 0)), *self.by_code])
        return np.array(self.by_point), np.array(self.of_gap), by_code, starts


def _grid_counts(points: np.ndarray) -> np.ndarray:
    """Each value is shared between the two grid points around it."""
    counts = np.zeros((len(points), _GRID_SIZE))
    for values, out in zip(points, counts, strict=True):
        positions = values[~np.isnan(values)] * _STEPS_PER_BANDWIDTH + _GRID_SIZE // 2
        below = positions.clip(0, _GRID_SIZE - 2, out=positions).astype(np.intp)
        passed_on = np.bincount(below, positions - below, _GRID_SIZE)
        out += np.bincount(below, minlength=_GRID_SIZE) - passed_on
        out[1:] += passed_on[:-1]
    return counts


@kernel
def _add_up(
    points: np.ndarray,
    codes: np.ndarray,
    counted: np.ndarray,
    steps_per_unit: float,
    terms: np.ndarray,
    by_point: np.ndarray,
    of_gap: np.ndarray,
    by_code: np.ndarray,
    code_starts: np.ndarray,
) -> np.ndarray:
    totals, size = np.zeros(len(counted)), by_point.shape[2]
    for a in range(len(points) + len(codes)):
        for row in range(len(counted)):
            own = np.uint32(counted[row])
            if a >= len(points):
                place = code_starts[a - len(points)] + codes[a - len(points), row]
                term = by_code[own, np.uint64(place)]
            elif np.isnan(points[a, row]):
                term = of_gap[own, a]
            else:
                position = min(max(points[a, row] * steps_per_unit + size // 2, 0.0), size - 2.0)
                below = np.uint32(position)
                term = by_point[own, a, below]
                term += (position - below) * (by_point[own, a, below + 1] - term)
            totals[row] += term
            if len(terms):
                terms[a, row] += term
    return totals

"""A cheap float32 copy of a space, whose distances are lower bounds on the true ones."""

from typing import NamedTuple

import numpy as np

from ..metric.distance import Metric
from ..utils.jit import kernel

LANES = 4  # coordinates per sweep of a tile; runs are padded to a multiple of it
COMPLETE, WITH_MISSING, BY_EQUALITY = 0, 1, 2  # how a run's coordinates compare

# Clipping can only shrink a difference. A missing cell lies far beyond the clip, so any difference
# above MISSING_THRESHOLD is one between a missing cell and a value. Its lowest byte is 0.
_CLIP, MISSING_THRESHOLD, _MISSING = 1e15, 1e16, 1e17
_LONGEST_RUN = 252  # a run's mismatches are added up in one byte
_PADDING = -1

# Consecutive coordinates that compare alike and belong to one group of the metric.
_RUN = np.dtype(
    [
        ("start", np.int64),
        ("stop", np.int64),
        ("comparison", np.int64),
        ("cost_unit", np.float32),  # what 1 in `Layout.byte_costs` stands for
        ("euclidean", np.bool_),
        ("opens_group", np.bool_),
        ("closes_group", np.bool_),
    ],
    align=True,
)


class Layout(NamedTuple):
    """Coordinates are weighted, centred, and arranged in runs."""

    sources: np.ndarray  # the float64 coordinate behind each, or _PADDING
    centre: np.ndarray
    factor: np.ndarray
    by_equality: np.ndarray
    mismatch: np.ndarray  # the difference that unequal categories or a missing cell count as
    byte_costs: np.ndarray  # that difference's term in the norm, rounded down to whole cost units
    runs: np.ndarray
    is_euclidean: bool  # as a whole, so that squares can be compared

    @classmethod
    def of(cls, points: np.ndarray, metric: Metric) -> "Layout":
        comparisons = np.where(np.isnan(points).any(axis=0), WITH_MISSING, COMPLETE)
        comparisons[metric.by_equality] = BY_EQUALITY
        weights = np.append(metric.weights, 0)  # the last is the padding's
        sources: list[int] = []
        runs, byte_costs = [], []
        for group, euclidean in enumerate(metric.euclidean):
            members = np.arange(metric.group_edges[group], metric.group_edges[group + 1])
            parts = _split_into_runs(members, comparisons)
            for part in parts:
                start = len(sources)
                sources += part + [_PADDING] * (-len(part) % LANES)
                terms = weights[sources[start:]] ** (2 if euclidean else 1)
                unit = terms.max() / int(255 * terms.max() / terms.sum())
                byte_costs.append((terms / unit + 1e-9).astype(np.uint8))
                opens, closes = part is parts[0], part is parts[-1]
                runs.append(
                    (start, len(sources), comparisons[part[0]], unit, euclidean, opens, closes)
                )
        by_equality = metric.by_equality[sources]
        return cls(
            sources=np.array(sources),
            # Less 1 for codes, so that the commonest byte is not a missing cell's.
            centre=_rough_medians(points)[sources] - by_equality,
            factor=np.where(by_equality, 1, weights[sources]),
            by_equality=by_equality,
            mismatch=weights[sources].astype(np.float32),
            byte_costs=np.concatenate(byte_costs),
            runs=np.array(runs, dtype=_RUN),
            is_euclidean=metric.euclidean.tolist() == [True],
        )

    def coordinates(self, points: np.ndarray) -> np.ndarray:
        return _coordinates(points, self.sources, self.centre, self.factor)


def _split_into_runs(members: np.ndarray, comparisons: np.ndarray) -> list[list[int]]:
    alike = [members[comparisons[members] == way] for way in np.unique(comparisons[members])]
    return [
        part[first : first + _LONGEST_RUN].tolist()
        for part in alike
        for first in range(0, len(part), _LONGEST_RUN)
    ]


def _rough_medians(points: np.ndarray) -> np.ndarray:
    """Centring on these keeps float32 precise whatever the offset."""
    sample = np.sort(points[:: len(points) // 64 + 1], axis=0)  # NaN sorts last
    return np.nan_to_num(sample[(~np.isnan(sample)).sum(axis=0) // 2, np.arange(sample.shape[1])])


@kernel
def _coordinates(
    points: np.ndarray, sources: np.ndarray, centre: np.ndarray, factor: np.ndarray
) -> np.ndarray:
    coordinates = np.empty((len(points), len(sources)), dtype=np.float32)
    for row in range(len(points)):
        for j, source in enumerate(sources):
            value = 0.0 if source == _PADDING else (points[row, source] - centre[j]) * factor[j]
            coordinates[row, j] = _MISSING if np.isnan(value) else min(max(value, -_CLIP), _CLIP)
    return coordinates

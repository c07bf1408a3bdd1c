"""A cheap float32 copy of a space, whose distances are lower bounds on the true ones."""

from typing import NamedTuple

import numpy as np

from ..metric.distance import Rule
from ..utils.jit import kernel

LANES = 4  # coordinates per sweep of a tile; runs are padded to a multiple of it
PLAIN, GAPPY, MATCHED = 0, 1, 2  # how a run's coordinates compare

# Clipping can only shrink a difference. A missing cell lies far beyond the clip, so any
# difference above FAR is one between a missing cell and a value. Its lowest byte is 0.
_CLIP, FAR, _MISSING = 1e15, 1e16, 1e17
_LONGEST_RUN = 252  # a run's mismatches are counted in one byte


class Layout(NamedTuple):
    """Coordinates are weighted, centred, and arranged in runs of one style."""

    sources: np.ndarray  # the float64 coordinate behind each; -1 for padding
    centre: np.ndarray
    factor: np.ndarray
    matched: np.ndarray
    mismatch: np.ndarray  # the difference that a mismatch or a gap counts as
    ticks: np.ndarray  # its term in the norm, rounded down to whole ticks
    tick_sizes: np.ndarray  # of each run
    runs: np.ndarray  # start, stop, style, is Euclidean, ends its group
    is_euclidean: bool  # as a whole, so that squares can be compared

    @classmethod
    def of(cls, points: np.ndarray, rule: Rule) -> "Layout":
        styles = np.where(np.isnan(points).any(axis=0), GAPPY, PLAIN)
        styles[rule.matched] = MATCHED
        weights = np.append(rule.weights, 0)
        sources: list[int] = []
        runs, ticks, tick_sizes = [], [], []
        for start, stop, euclidean in zip(rule.edges, rule.edges[1:], rule.euclidean, strict=False):
            for style in np.unique(styles[start:stop]):
                members = start + np.flatnonzero(styles[start:stop] == style)
                for first in range(0, len(members), _LONGEST_RUN):
                    run = members[first : first + _LONGEST_RUN].tolist()
                    run += [-1] * (-len(run) % LANES)
                    runs.append([len(sources), len(sources) + len(run), style, euclidean, False])
                    sources += run
                    terms = weights[run] ** (2 if euclidean else 1)
                    tick_sizes.append(terms.max() / int(255 * terms.max() / terms.sum()))
                    ticks.append((terms / tick_sizes[-1] + 1e-9).astype(np.uint8))
            runs[-1][-1] = True
        # Centring keeps float32 precise whatever the offset. NaN sorts last.
        sample = np.sort(points[:: len(points) // 64 + 1], axis=0)
        middle = sample[(sample == sample).sum(axis=0) // 2, np.arange(sample.shape[1])]
        matched = rule.matched[sources]
        return cls(
            np.array(sources),
            np.nan_to_num(middle)[sources] - matched,  # so that the commonest byte is not a gap's
            np.where(matched, 1, weights[sources]),
            matched,
            weights[sources].astype(np.float32),
            np.concatenate(ticks),
            np.array(tick_sizes, dtype=np.float32),
            np.array(runs, dtype=np.int64),
            rule.euclidean.tolist() == [True],
        )

    def coordinates(self, points: np.ndarray) -> np.ndarray:
        return _coordinates(points, self.sources, self.centre, self.factor)


@kernel
def _coordinates(
    points: np.ndarray, sources: np.ndarray, centre: np.ndarray, factor: np.ndarray
) -> np.ndarray:
    coordinates = np.empty((len(points), len(sources)), dtype=np.float32)
    for row in range(len(points)):
        for j in range(len(sources)):
            value = (points[row, sources[j]] - centre[j]) * factor[j] if sources[j] >= 0 else 0.0
            coordinates[row, j] = min(max(value, -_CLIP), _CLIP) if value == value else _MISSING
    return coordinates

"""What the sets of a chain add to the total when a new row is near their owners.

A set grows if the row is near all of its owners, and splits if it is near only some. Its first
owner stands for the first case and its second owner for the other, so the changes are a plain sum.
"""

from typing import NamedTuple

import numpy as np

from ...utils.simd.lanes import LANES
from .entropy import Growth


class Joining(NamedTuple):
    changes: np.ndarray  # levels by tiles by lanes, in whole units
    followers: np.ndarray  # three rows: each later owner of a set, and its first and second
    edges: np.ndarray  # levels by tiles + 1: where each tile's followers begin
    totals: np.ndarray  # see `Growth.totals`

    @classmethod
    def of(cls, sizes: np.ndarray, owners: np.ndarray, levels: range, growth: Growth) -> "Joining":
        """`owners` names any one owner of each point's set, by level."""
        (n_levels, n_points), n_tiles = sizes.shape, -(-sizes.shape[1] // LANES)
        sizes, offsets = sizes[levels.start :].ravel(), n_points * np.arange(len(levels) + 1)
        sets, points = (owners[levels.start :] + offsets[:-1, None]).ravel(), np.arange(len(sizes))
        firsts = _earliest(points, sets, len(sizes))
        is_first = firsts == points
        later = (~is_first).nonzero()[0]
        seconds = _earliest(later, sets[later], len(sizes))
        by_point = growth.grown.take(sizes) * is_first
        by_point[seconds] = growth.added.take(sizes[seconds])
        changes = np.zeros((n_levels, n_tiles * LANES), np.int64)
        changes[levels.start :, :n_points] = by_point.reshape(-1, n_points)
        followers = np.array([later, firsts[later], seconds]) - later // n_points * n_points

        edges = np.zeros((n_levels, n_tiles + 1), np.int64)
        tile_starts = np.minimum(np.arange(n_tiles + 1) * LANES, n_points)
        edges[levels.start :] = later.searchsorted(offsets[:-1, None] + tile_starts)
        totals = growth.totals(sizes[is_first], offsets - later.searchsorted(offsets))
        tiled = changes.view(np.uint64).reshape(n_levels, n_tiles, LANES)
        return cls(tiled, followers.astype(np.uint32), edges, totals)


def _earliest(rising: np.ndarray, sets: np.ndarray, n_sets: int) -> np.ndarray:
    """For each of these points, the first of them that owns the same set."""
    earliest = np.empty(n_sets, np.intp)
    earliest[sets[::-1]] = rising[::-1]  # of repeated assignments, the last one stays
    return earliest[sets]

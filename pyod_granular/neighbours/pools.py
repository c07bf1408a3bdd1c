"""Search points that differ only in rare categories as one.

In a column of many categories, nearly every point is equally far from a query, and listing those
ties would take time quadratic in the rows. A pool stands for them all, with a code that no query
has. Only its few members that share a rare category with the query are nearer than the pool.
"""

from dataclasses import dataclass
from functools import cached_property
from math import isqrt
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array, issparse, vstack

from ..metric.distance import Metric, distance
from ..metric.duplicates import distinct_rows
from ..utils.jit import kernel
from ..utils.ragged import concatenated_ranges
from .pairs import Pairs

_FEW_CATEGORIES = 64  # their ties are cheap to list
_SMALLEST_POOL = 64
_NO_CODE = -1


class _RareCodes(NamedTuple):
    """The pooled points that have a rare code in one coordinate, by rising code."""

    coordinate: int
    codes: np.ndarray
    points: np.ndarray


@dataclass(frozen=True)
class Pools:
    """Pools are numbered after the points."""

    coordinates: np.ndarray  # of all points, then of the pools
    numbers: np.ndarray  # of those that are searched: the points in no pool, then the pools
    place_of_point: np.ndarray  # in `searched`: its own, or its pool's
    members: csr_array  # pools by points
    rare_codes: list[_RareCodes]

    @classmethod
    def of(cls, points: np.ndarray, n_numbers: int) -> "Pools | None":
        """None if there is nothing to pool. Category codes follow the first `n_numbers`."""
        n_points, rare = len(points), _rare_cells(points, n_numbers)
        if not rare:
            return None
        masked = points.copy()
        for coordinate, is_rare in rare.items():
            masked[is_rare, coordinate] = _NO_CODE
        examples, groups = distinct_rows(masked)
        is_pool = np.bincount(groups) >= _SMALLEST_POOL
        is_pool &= np.any([is_rare[examples] for is_rare in rare.values()], axis=0)
        if not is_pool.any():
            return None
        is_pooled, n_pools = is_pool[groups], is_pool.sum()
        single, pooled = np.flatnonzero(~is_pooled), np.flatnonzero(is_pooled)
        pool_of_point = (np.cumsum(is_pool) - 1)[groups]
        ones = np.ones(len(pooled), dtype=np.int64)
        rare_codes = []
        for coordinate, is_rare in rare.items():
            holders = np.flatnonzero(is_rare & is_pooled)
            holders = holders[np.argsort(points[holders, coordinate])]
            rare_codes.append(_RareCodes(coordinate, points[holders, coordinate], holders))
        return cls(
            np.vstack([points, masked[examples[is_pool]]]),
            np.append(single, n_points + np.arange(n_pools)),
            np.where(is_pooled, len(single) + pool_of_point, np.cumsum(~is_pooled) - 1),
            csr_array((ones, (pool_of_point[pooled], pooled)), (n_pools, n_points)),
            rare_codes,
        )

    @cached_property
    def searched(self) -> np.ndarray:
        return self.coordinates[self.numbers]

    def append_totals(self, by_point: Any) -> Any:
        parts = [by_point, self.members @ by_point]
        return csr_array(vstack(parts)) if issparse(by_point) else np.concatenate(parts)

    def corrections(
        self, queries: np.ndarray, points: np.ndarray, counts: np.ndarray, metric: Metric
    ) -> list[Pairs]:
        """The members that are nearer than their pool: as they are, and taken out of the pool."""
        keys = []
        for rare in self.rare_codes:
            codes = queries[:, rare.coordinate]
            first, end = (np.searchsorted(rare.codes, codes, side) for side in ("left", "right"))
            owners, places = concatenated_ranges(first, end - first)
            keys.append(owners * len(points) + rare.points[places])
        owners, members = np.divmod(np.unique(np.concatenate(keys)), len(points))
        own = _distances(queries, owners, points, members, metric)
        pooled = _distances(queries, owners, self.searched, self.place_of_point[members], metric)
        return [
            Pairs(owners, members, own, counts[members]),
            Pairs(owners, members, pooled, -counts[members]),
        ]


def _rare_cells(points: np.ndarray, n_numbers: int) -> dict[int, np.ndarray]:
    """For each coordinate of many categories, which points have a rare one.

    A limit of the square root balances the ties among common codes against the corrections.
    """
    rare = {}
    is_many = points[:, n_numbers:].max(axis=0) > _FEW_CATEGORIES
    for coordinate in (n_numbers + np.flatnonzero(is_many)).tolist():
        codes = points[:, coordinate].astype(np.intp)
        rare[coordinate] = np.bincount(codes)[codes] <= isqrt(len(points))
    return rare


@kernel
def _distances(
    queries: np.ndarray, owners: np.ndarray, points: np.ndarray, chosen: np.ndarray, metric: Metric
) -> np.ndarray:
    distances = np.empty(len(owners))
    for pair in range(len(owners)):
        distances[pair] = distance(queries, owners[pair], points, chosen[pair], metric)
    return distances

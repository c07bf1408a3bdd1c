"""Neighbourhood entropy of one attribute set, and how it moves when a row leaves or joins.

A neighbourhood is known by its size and by the sum of its members' hashes. Equal rows are one
point with a count. `total` is n * NE in nats: the sum of log(n / size) over the distinct sets.
"""

from dataclasses import dataclass
from functools import cached_property
from math import log
from typing import NamedTuple

import numpy as np

from ...metric.duplicates import group_by_key, mix
from ...utils.jit import kernel

Terms = tuple[np.ndarray, np.ndarray]  # RE and w

_ZERO_TOTAL = 1e-9  # a total above zero is at least 1 / n


@kernel
def point_hashes(n_points: int) -> np.ndarray:
    """Random high bits over the point's own number, so that a lone hash names its point."""
    hashes, mask = np.empty(n_points, dtype=np.uint64), _number_mask(n_points)
    for point in range(n_points):
        hashes[point] = mix(np.uint64(point)) & ~mask | np.uint64(point)
    return hashes


@kernel
def _number_mask(n_points: int) -> np.uint64:
    size = 1
    while size < n_points:
        size *= 2
    return np.uint64(size - 1)


def fixed_point(values: np.ndarray) -> tuple[np.ndarray, float]:
    """Integers and their unit. Sums of them are exact, so the order of adding cannot matter."""
    unit = (values.sum() + 1) / 2**62
    return np.rint(values / unit).astype(np.uint64), unit


class DistinctSets(NamedTuple):
    hashes: np.ndarray  # rising
    owners: np.ndarray  # for each set, a point whose neighbourhood it is
    of_point: np.ndarray


@dataclass(frozen=True)
class Neighbourhoods:
    """Each point's neighbourhood."""

    counts: np.ndarray
    sizes: np.ndarray
    hashes: np.ndarray

    @cached_property
    def n_rows(self) -> int:
        return int(self.counts.sum())

    @cached_property
    def distinct(self) -> DistinctSets:
        return DistinctSets(*group_by_key(self.hashes))

    @cached_property
    def total(self) -> float:
        return float(np.log(self.n_rows / self.sizes[self.distinct.owners]).sum())

    def leaving_gains(self) -> np.ndarray:
        """What a set adds to the total by losing a row, split among the points that have it."""
        sets = self.distinct.of_point
        return (
            np.log1p(1 / np.maximum(self.sizes - 1, 1)) * (self.sizes > 1) / np.bincount(sets)[sets]
        )

    def terms(self, gains: np.ndarray, blocks: np.ndarray | None) -> Terms:
        """RE and w of each point, given the sum of `leaving_gains` over its neighbours.

        Sets of different `blocks` share no row. None says that no two sets do.
        """
        n, (hashes, owners, sets) = self.n_rows, self.distinct
        weights = np.cbrt(self.sizes / n)
        if self.total < _ZERO_TOTAL:
            return np.ones(len(sets)), weights
        shrunk_terms = np.log((n - 1) / np.maximum(self.sizes - 1, 1))
        sole_owner = np.bincount(sets, self.counts)[sets] == 1
        totals = self.total + len(hashes) * log((n - 1) / n) + gains - sole_owner * shrunk_terms
        if blocks is not None:
            places = blocks[owners].astype(np.int64) * (n + 2) + self.sizes[owners]
            order = np.argsort(places)
            _drop_merged(
                places[order], owners[order], self.hashes, shrunk_terms, sole_owner, totals
            )
        return np.clip(totals / (n - 1) / (self.total / n), 0, 1), weights

    def joining_losses(self) -> np.ndarray:
        """What each point's set takes from the total by gaining a row."""
        return np.log1p(1 / self.sizes)

    def terms_of_new(self, sizes: np.ndarray, hashes: np.ndarray, changes: np.ndarray) -> Terms:
        """RE and w of new rows, each in a table of its own.

        `sizes` and `hashes` cover a row's training neighbours. `changes` is what the existing
        sets add to the total by growing or splitting.
        """
        n, known = self.n_rows, self.distinct.hashes
        is_new_set = known[np.searchsorted(known[:-1], hashes)] != hashes
        totals = self.total + len(known) * log((n + 1) / n) + changes
        totals += (is_new_set | (sizes == 0)) * np.log((n + 1) / (sizes + 1))
        ratios = self.total / n / (np.maximum(totals, _ZERO_TOTAL) / (n + 1))
        entropies = np.where(totals < _ZERO_TOTAL, 1, np.minimum(ratios, 1))
        return entropies, np.cbrt((sizes + 1) / (n + 1))


@kernel
def _drop_merged(
    places: np.ndarray,
    owners: np.ndarray,
    hashes: np.ndarray,
    shrunk_terms: np.ndarray,
    sole_owner: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Two sets that differ by x alone become one without x. Such sets have adjacent places."""
    n_points = len(hashes)
    of_point, mask, set_hashes = point_hashes(n_points), _number_mask(n_points), hashes[owners]
    first = 0
    for larger in range(len(places)):
        while places[first] < places[larger] - 1:
            first += 1
        smaller, owner = first, owners[larger]
        while places[smaller] < places[larger]:
            difference = set_hashes[larger] - set_hashes[smaller]
            x = np.int64(difference & mask)
            if x < n_points and of_point[x] == difference and not (x == owner and sole_owner[x]):
                totals[x] -= shrunk_terms[owner]
            smaller += 1

"""A row is odd if it is far from the bulk of the rows, or even from its nearest ones."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from ....saving import record
from ....utils.jit import kernel
from ..cells import Cells

# Coordinates are 16-bit integers. Their sums are exact, and 32 of them fit one instruction.
_STEPS_PER_UNIT = 128
_LANES, _SPILL = 4, 16  # attributes in one sweep, and in one 16-bit sum
_LARGEST = 2**15 // _SPILL - 1
_SLOT_BITS, _ABSENT = 6, 2**24
_ROWS_AT_ONCE = 8


@record("distance check")
@dataclass(frozen=True)
class Distances:
    """Reference rows are dealt into groups. The measure is a mean of the groups' least distances.

    The distance is the sum of differences on the robust scale, with 1 for unequal categories.
    """

    members: np.ndarray  # coordinates by reference rows; row i is in group i % n_groups
    sources: np.ndarray  # a short table's rows serve several times; -1 for an empty place
    n_groups: int
    n_nearest: int  # of the groups count
    steps_per_unit: int = _STEPS_PER_UNIT

    least_spread: ClassVar[float] = 0.02

    @classmethod
    def remoteness(cls, cells: Cells, eligible: np.ndarray, seed: int) -> "Distances":
        """Groups of 16: small, so that a tight cluster of outliers is seldom in one."""
        rng, size = np.random.default_rng(seed), 512
        rounds = [rng.permutation(eligible) for _ in range(-(-size // len(eligible)))]
        sources = np.concatenate(rounds)[:size].reshape(-1, 16).T.ravel()
        return cls(_coordinates(cells).take(sources, axis=1), sources, size // 16, size // 16)

    @classmethod
    def neighbours(cls, cells: Cells, eligible: np.ndarray, k: int) -> "Distances":
        """Two of a row's k nearest seldom share one of 64 groups, so this is nearly their mean."""
        sources = np.append(eligible, np.full(-len(eligible) % 64, -1))
        k = max(min(k, len(eligible) // 8), 1)
        return cls(_coordinates(cells).take(sources, axis=1), sources, 64, k)

    def measure(self, cells: Cells, terms: np.ndarray | None = None) -> np.ndarray:
        queries = _coordinates(cells, self.steps_per_unit)
        members, by_member, sources = self._arrays
        n_numeric = _padded(cells.n_numbers)
        parts = np.zeros((0 if terms is None else cells.n_rows, len(queries)), dtype=np.int32)
        shape = n_numeric, self.n_groups, self.n_nearest, np.uint16(self.steps_per_unit)
        totals = _add_up_nearest(queries, members, by_member, sources, *shape, parts)
        share = 1 / (self.n_nearest * self.steps_per_unit)
        if terms is not None:
            terms[: cells.n_numbers] += share * parts.T[: cells.n_numbers]
            terms[cells.n_numbers :] += share * parts.T[n_numeric:][: len(cells.codes)]
        return share * totals

    @cached_property
    def _arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Copies: one compiled version, even for a model that was loaded read-only."""
        return np.array(self.members), self.members.T.copy(), self.sources.astype(np.int32)


def _padded(n_attributes: int) -> int:
    return n_attributes + -n_attributes % _LANES


def _coordinates(cells: Cells, steps_per_unit: int = _STEPS_PER_UNIT) -> np.ndarray:
    """Numbers, then codes, each padded to whole sweeps. A gap is at the column's centre."""
    n_numeric = _padded(cells.n_numbers)
    coordinates = np.zeros((n_numeric + _padded(len(cells.codes)), cells.n_rows), dtype=np.int16)
    steps = cells.filled_points * steps_per_unit
    coordinates[: cells.n_numbers] = np.rint(steps.clip(-_LARGEST, _LARGEST, out=steps), out=steps)
    coordinates[n_numeric:][: len(cells.codes)] = cells.codes
    return coordinates


@kernel
def _difference(a: np.int16, b: np.int16, mismatch: np.uint16) -> np.uint16:
    """Categories have a `mismatch`, and numbers have 0."""
    if mismatch:
        return mismatch if a != b else np.uint16(0)
    return np.uint16(max(a, b) - min(a, b))


@kernel
def _add_sweep(
    query: np.ndarray, members: np.ndarray, first: int, mismatch: np.uint16, sums: np.ndarray
) -> None:
    a, b, c, d = query[first], query[first + 1], query[first + 2], query[first + 3]
    for member in range(len(sums)):
        sums[member] += (
            _difference(a, members[first, member], mismatch)
            + _difference(b, members[first + 1, member], mismatch)
            + _difference(c, members[first + 2, member], mismatch)
            + _difference(d, members[first + 3, member], mismatch)
        )


@kernel
def _add_up_nearest(
    queries: np.ndarray,
    members: np.ndarray,
    by_member: np.ndarray,
    sources: np.ndarray,
    n_numeric: int,
    n_groups: int,
    n_nearest: int,
    unit: np.uint16,
    parts: np.ndarray,
) -> np.ndarray:
    """Each query's total in steps. `parts`, unless empty, gets it by coordinate."""
    (width, n_rows), size = queries.shape, len(sources)
    totals, sums = np.zeros(n_rows), np.zeros(size, np.uint16)
    block = np.empty((_ROWS_AT_ONCE, size), np.int32)
    least = np.empty(n_groups, np.int32)  # a distance, then its member's slot in the group
    for top in range(0, n_rows, _ROWS_AT_ONCE):
        n_taken = min(_ROWS_AT_ONCE, n_rows - top)
        for start in range(0, width, _SPILL):
            for row in range(n_taken):
                for first in range(start, min(start + _SPILL, width), _LANES):
                    mismatch = unit if first >= n_numeric else np.uint16(0)
                    _add_sweep(queries[:, top + row], members, first, mismatch, sums)
                for member in range(size):
                    empty = _ABSENT if sources[member] < 0 else 0
                    block[row, member] = (block[row, member] if start else empty) + sums[member]
                    sums[member] = 0
        for row in range(n_taken):
            distances = block[row]
            _leave_out_itself(distances, sources)
            for group in range(n_groups):
                least[group] = _ABSENT << _SLOT_BITS
            for slot in range(size // n_groups):
                of_slot = distances[slot * n_groups :]
                for group in range(n_groups):
                    key = np.int32(min(of_slot[group], np.int32(_ABSENT)) << _SLOT_BITS | slot)
                    least[group] = min(least[group], key)
            for rank in range(n_nearest):
                group = rank if n_nearest == n_groups else _place_of_least(least)
                distance, slot = divmod(least[group], 1 << _SLOT_BITS)
                least[group] = _ABSENT << _SLOT_BITS
                if distance < _ABSENT:
                    totals[top + row] += distance
                    for a in range(width if len(parts) else 0):
                        other = by_member[slot * n_groups + group, a]
                        gap = _difference(
                            queries[a, top + row], other, unit if a >= n_numeric else np.uint16(0)
                        )
                        parts[top + row, a] += gap
    return totals


@kernel
def _place_of_least(keys: np.ndarray) -> int:
    least = np.int64(1) << 62
    for place in range(len(keys)):
        least = min(least, np.int64(keys[place]) << 16 | place)
    return int(least & 0xFFFF)


@kernel
def _leave_out_itself(distances: np.ndarray, sources: np.ndarray) -> None:
    """A row equal to a member is taken to be that member, so training rows get no discount."""
    itself = np.int32(-1)
    for member in range(len(sources)):
        itself = max(itself, sources[member] if distances[member] == 0 else np.int32(-1))
    for member in range(len(sources) if itself >= 0 else 0):
        distances[member] = _ABSENT if sources[member] == itself else distances[member]

"""Each row's nearest reference row in each of several groups, by brute force in short integers.

Two of a row's few nearest seldom share a group, so the groups' nearest stand in for them. Unlike a
tree, this takes the same time on every table of a given shape.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ....saving import record
from ....utils.jit import kernel
from ....utils.parallel import SERIAL, Workers, spans

_STEPS_PER_UNIT = 128
_STEPS_PER_TASK = 2**26  # of one coordinate

# Coordinates are 16-bit integers. Their sums are exact, and 32 of them fit one instruction.
_LANES, _SPILL = 4, 16  # attributes in one sweep, and in one 16-bit sum
_LARGEST = 2**15 // _SPILL - 1
_KEY_BITS, _MEMBER_BITS = 30, 16
_ROWS_AT_ONCE = 8


def coordinates(points: np.ndarray, codes: np.ndarray, steps_per_unit: int) -> np.ndarray:
    """Numbers in whole steps, then codes, each padded to whole sweeps."""
    n_numeric = _padded(len(points))
    found = np.zeros((n_numeric + _padded(len(codes)), points.shape[1]), dtype=np.int16)
    steps = points * steps_per_unit
    found[: len(points)] = np.rint(steps.clip(-_LARGEST, _LARGEST, out=steps), out=steps)
    found[n_numeric:][: len(codes)] = codes
    return found


def whole_groups(rows: np.ndarray, n_groups: int) -> np.ndarray:
    """These rows, and -1 for each place that they leave empty."""
    return np.append(rows, np.full(-len(rows) % n_groups, -1))


class Nearest(NamedTuple):
    """Rows by neighbours. A group with no other row gives member -1, at no distance."""

    packed: np.ndarray

    def first(self, k: int | None) -> "Nearest":
        return Nearest(self.packed[:, :k])

    @property
    def steps(self) -> np.ndarray:
        return self.packed >> _MEMBER_BITS

    @property
    def members(self) -> np.ndarray:
        return (self.packed & (2**_MEMBER_BITS - 1)) - 1


@record("row groups")
@dataclass(frozen=True)
class Groups:
    """The distance is the sum of the numbers' differences, with one unit for unequal categories."""

    members: np.ndarray  # coordinates by members; member i is in group i % n_groups
    sources: np.ndarray  # each member's row, which may serve several times; -1 for an empty place
    n_groups: int
    n_numbers: int
    steps_per_unit: int

    @classmethod
    def of(cls, points: np.ndarray, codes: np.ndarray, rows: np.ndarray, most: int) -> "Groups":
        """At most so many groups, and so few that no row is alone in its own."""
        n_groups = max(min(most, len(rows) // 2), 1)
        places = whole_groups(np.arange(len(rows)), n_groups)
        members = coordinates(points, codes, _STEPS_PER_UNIT).take(places, axis=1)
        return cls(members, whole_groups(rows, n_groups), n_groups, len(points), _STEPS_PER_UNIT)

    def in_order(self, queries: np.ndarray, own: np.ndarray, workers: Workers = SERIAL) -> Nearest:
        """Each group's nearest member. A query leaves out the source that `own` names."""
        members, _, sources = self._arrays
        layout = self.n_groups, (len(sources) // self.n_groups - 1).bit_length(), *self._metric
        found = np.zeros((len(own), self.n_groups), np.int64)

        def of_rows(rows: slice) -> None:
            part, itself = queries[:, rows].copy(), own[rows].astype(np.int32)
            _search(part, members, sources, itself, *layout, found[rows])
            found[rows].sort()

        workers.run(of_rows, spans(len(own), _STEPS_PER_TASK // self.members.size + 1))
        return Nearest(found)

    def by_attribute(self, queries: np.ndarray, members: np.ndarray, n_codes: int) -> np.ndarray:
        """Attributes by rows: the steps from each query to all of its `members` together."""
        members = np.ascontiguousarray(members)
        parts = _add_differences(queries.T.copy(), self._arrays[1], members, *self._metric).T
        return np.vstack([parts[: self.n_numbers], parts[_padded(self.n_numbers) :][:n_codes]])

    @property
    def _metric(self) -> tuple[int, np.uint16]:
        return _padded(self.n_numbers), np.uint16(self.steps_per_unit)

    @cached_property
    def _arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Copies: one compiled version, even for a model that was loaded read-only."""
        return self.members.copy(), self.members.T.copy(), self.sources.astype(np.int32)


def _padded(n_attributes: int) -> int:
    return n_attributes + -n_attributes % _LANES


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
def _search(
    queries: np.ndarray,
    members: np.ndarray,
    sources: np.ndarray,
    own: np.ndarray,
    n_groups: int,
    slot_bits: int,
    n_numeric: int,
    unit: np.uint16,
    found: np.ndarray,
) -> None:
    """Fills rows by groups: a distance, then 1 + its member in the low bits."""
    (width, n_rows), size = queries.shape, len(sources)
    sums, block = np.zeros(size, np.uint16), np.empty((_ROWS_AT_ONCE, size), np.int32)
    least = np.empty(n_groups, np.int32)  # a distance, then its member's slot in the group
    absent = np.int32(1 << _KEY_BITS - slot_bits)
    for top in range(0, n_rows, _ROWS_AT_ONCE):
        n_taken = min(_ROWS_AT_ONCE, n_rows - top)
        for start in range(0, width, _SPILL):
            for row in range(n_taken):
                for first in range(start, min(start + _SPILL, width), _LANES):
                    mismatch = unit if first >= n_numeric else np.uint16(0)
                    _add_sweep(queries[:, top + row], members, first, mismatch, sums)
                for member in range(size):
                    empty = absent if sources[member] < 0 else 0
                    block[row, member] = (block[row, member] if start else empty) + sums[member]
                    sums[member] = 0
        for row in range(n_taken):
            distances = block[row]
            itself = own[top + row]
            for member in range(size if itself >= 0 else 0):
                distances[member] = absent if sources[member] == itself else distances[member]
            for group in range(n_groups):
                least[group] = 1 << _KEY_BITS
            for slot in range(size // n_groups):
                of_slot = distances[slot * n_groups :]
                for group in range(n_groups):
                    key = np.int32(min(of_slot[group], absent) << slot_bits | slot)
                    least[group] = min(least[group], key)
            for group in range(n_groups):
                distance, slot = least[group] >> slot_bits, least[group] & (1 << slot_bits) - 1
                if distance < absent:
                    found[top + row, group] = distance << _MEMBER_BITS | slot * n_groups + group + 1


@kernel
def _add_differences(
    queries: np.ndarray, members: np.ndarray, chosen: np.ndarray, n_numeric: int, unit: np.uint16
) -> np.ndarray:
    """All arrays have a line for each row or member."""
    parts = np.zeros(queries.shape, np.int32)
    for row in range(len(queries)):
        for member in chosen[row]:
            for a in range(queries.shape[1] if member >= 0 else 0):
                mismatch = unit if a >= n_numeric else np.uint16(0)
                parts[row, a] += _difference(queries[row, a], members[member, a], mismatch)
    return parts

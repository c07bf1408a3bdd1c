"""A neighbourhood is known by its size and by the sum of its members' 64-bit hashes.

Each group of 16 points has a random multiplier, and a point's hash is that times its bit, plus 1.
So a whole word takes four multiplications. The 1 keeps two hashes from adding up to a third.
"""

import numpy as np

from ...utils.jit import kernel
from ...utils.simd.lanes import LANES, count_bits, lowest_bit

_GROUP = 16
_GROUPS_PER_TILE = LANES // _GROUP
_ONE = np.uint64(1)


def draw_multipliers(n_points: int) -> np.ndarray:
    """Random high bits, then the group's number, then a set bit: so a lone hash names its point."""
    n_groups = -(-n_points // LANES) * _GROUPS_PER_TILE
    random = np.random.default_rng(0).integers(2**64, size=n_groups, dtype=np.uint64)
    numbers = np.arange(n_groups, dtype=np.uint64)
    return (random << np.uint64(n_groups.bit_length()) | numbers) << _ONE | _ONE


@kernel
def hash_of_word(word: np.uint64, multipliers: np.ndarray, tile: int) -> np.uint64:
    total = np.uint64(count_bits(word))
    for group in range(_GROUPS_PER_TILE):
        bits = word >> np.uint64(group * _GROUP) & np.uint64(2**_GROUP - 1)
        total += bits * multipliers[tile * _GROUPS_PER_TILE + group]
    return total


@kernel
def drop_merged(
    sizes: np.ndarray,
    hashes: np.ndarray,
    owners: np.ndarray,
    multipliers: np.ndarray,
    shrunk: np.ndarray,
    changes: np.ndarray,
) -> None:
    """Two sets that differ by x alone become one without x, which lowers `changes[x]`."""
    # A counting sort of the distinct sets. It leaves those of size s from edges[s] to edges[s + 1].
    edges, by_size = np.zeros(len(shrunk) + 2, np.uint32), np.empty(len(sizes), np.uint64)
    for point in range(len(sizes)):
        edges[sizes[point] + 2] += owners[point] == point
    for size in range(1, len(edges)):
        edges[size] += edges[size - 1]
    for point in range(len(sizes)):
        if owners[point] == point:
            by_size[edges[sizes[point] + 1]] = hashes[point]
            edges[sizes[point] + 1] += 1

    group_mask = _ONE
    while group_mask < len(multipliers):
        group_mask |= group_mask << _ONE
    for size in range(3, len(shrunk)):  # a set of one row is part of no other
        for larger in range(edges[size], edges[size + 1]):
            for smaller in range(edges[size - 1], edges[size]):
                product = by_size[larger] - by_size[smaller] - _ONE
                bit = np.uint64(lowest_bit(product) % _GROUP)
                group = min(product >> bit >> _ONE & group_mask, np.uint64(len(multipliers) - 1))
                if multipliers[group] << bit == product:
                    changes[group * np.uint64(_GROUP) + bit] -= shrunk[size]

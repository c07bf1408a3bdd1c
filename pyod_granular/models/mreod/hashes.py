"""A neighbourhood is known by its size and by the sum of its members' 64-bit hashes.

Each group of 16 points has a random multiplier, and a point's hash is that times its bit, plus 1.
So a whole word takes four multiplications. The 1 keeps two hashes from adding up to a third.
"""

import numpy as np

from ...metric.duplicates import row_keys
from ...utils.jit import kernel
from ...utils.simd.lanes import LANES, count_bits, lowest_bit

_GROUP = 16
_GROUPS_PER_TILE = LANES // _GROUP
_ONE = np.uint64(1)


def draw_multipliers(n_points: int) -> np.ndarray:
    """Random high bits, then the group's number, then a set bit: so a lone hash names its point."""
    n_groups = -(-n_points // LANES) * _GROUPS_PER_TILE
    random = row_keys(np.arange(float(n_groups))[:, None])
    numbers = np.arange(n_groups, dtype=np.uint64)
    return (random << np.uint64(n_groups.bit_length()) | numbers) << _ONE | _ONE


@kernel
def add_members(
    words: np.ndarray,
    level: int,
    tiles: tuple[int, int],
    multipliers: np.ndarray,
    n_members: np.ndarray,
    hashes: np.ndarray,
) -> None:
    """Count and hash the points in each query's words."""
    n_queries, group, bits = len(hashes), np.uint64(_GROUP), np.uint64(2**_GROUP - 1)
    for tile in range(*tiles):
        at = tile * _GROUPS_PER_TILE  # read here, so that the loop below vectorises
        a, b, c, d = multipliers[at], multipliers[at + 1], multipliers[at + 2], multipliers[at + 3]
        for query in range(n_queries):
            word = words[level, tile, query]
            n_members[query] += count_bits(word)
            high = word >> group >> group
            low_part = (word & bits) * a + (word >> group & bits) * b
            hashes[query] += low_part + (high & bits) * c + (high >> group) * d
    for query in range(n_queries):
        hashes[query] += np.uint64(n_members[query])


@kernel
def drop_merged(
    sizes: np.ndarray,
    hashes: np.ndarray,
    owners: np.ndarray,
    multipliers: np.ndarray,
    shrunk: np.ndarray,
    changes: np.ndarray,
) -> None:
    """Two sets that differ by x alone become one without x, which lowers `changes[level, x]`."""
    n_points, group_mask = sizes.shape[1], _ONE
    while group_mask < len(multipliers):
        group_mask |= group_mask << _ONE
    by_size = np.empty(n_points, np.uint64)
    for level in range(len(sizes)):
        # A counting sort of the distinct sets. Those of size s lie from edges[s] to edges[s + 1].
        edges = np.zeros(len(shrunk) + 2, np.uint32)
        for point in range(n_points):
            edges[sizes[level, point] + 2] += owners[level, point] == point
        for size in range(1, len(edges)):
            edges[size] += edges[size - 1]
        for point in range(n_points):
            if owners[level, point] == point:
                by_size[edges[sizes[level, point] + 1]] = hashes[level, point]
                edges[sizes[level, point] + 1] += 1

        for size in range(3, len(shrunk)):  # a set of one row is part of no other
            for larger in range(edges[size], edges[size + 1]):
                for smaller in range(edges[size - 1], edges[size]):
                    product = by_size[larger] - by_size[smaller] - _ONE
                    bit = np.uint64(lowest_bit(product) % _GROUP)
                    group = product >> bit >> _ONE & group_mask
                    group = min(group, np.uint64(len(multipliers) - 1))
                    if multipliers[group] << bit == product:
                        changes[level, group * np.uint64(_GROUP) + bit] -= shrunk[size]

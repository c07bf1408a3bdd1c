"""Sums over neighbours for a chain of nested attribute sets, with one running distance.

`columns` is levels by points. Level k is the set of the first k + 1 attributes. Points are sorted
so that those which agree on a level's categories and gaps form one range, a block.
"""

from typing import NamedTuple

import numpy as np

from ...utils.jit import kernel

_TILE = 1024  # points whose distances and hashes stay in the first-level cache


class Blocks(NamedTuple):
    """The range of points in each query's block, as queries by levels."""

    starts: np.ndarray
    stops: np.ndarray


class SharedSets(NamedTuple):
    """The neighbourhoods that have several owners, by level and position."""

    places: np.ndarray  # level * n_points + the first owner
    edges: np.ndarray  # of each set's part of `owners`
    owners: np.ndarray
    changes: np.ndarray  # to the total, if none, some or all of the owners are in reach


@kernel
def block_key(value: float, matched: bool) -> float:
    if value != value:
        return np.inf
    return value if matched else 0.0


@kernel
def find_blocks(queries: np.ndarray, columns: np.ndarray, matched: np.ndarray) -> Blocks:
    starts = np.empty((len(queries), len(columns)), dtype=np.int32)
    stops = np.empty_like(starts)
    for query in range(len(queries)):
        start, stop = 0, columns.shape[1]
        for level in range(len(columns)):
            key = block_key(queries[query, level], matched[level])
            start = _bisect(columns, level, matched[level], key, start, stop, False)
            stop = _bisect(columns, level, matched[level], key, start, stop, True)
            starts[query, level], stops[query, level] = start, stop
    return Blocks(starts, stops)


@kernel
def _bisect(
    columns: np.ndarray, level: int, matched: bool, key: float, low: int, high: int, past: bool
) -> int:
    if low < high and block_key(columns[level, high - 1 if past else low], matched) == key:
        return high if past else low
    while low < high:
        middle = (low + high) // 2
        found = block_key(columns[level, middle], matched)
        if found < key or (past and found == key):
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def _step(
    value: float,
    columns: np.ndarray,
    level: int,
    block: tuple[int, int],
    distances: np.ndarray,
    radius: float,
    counts: np.ndarray | None,
    hashes: np.ndarray | None,
    gains: np.ndarray | None,
) -> tuple[np.uint64, np.uint64, np.uint64]:
    """Add one attribute to the distances (NaN adds nothing), and sum over the points in reach."""
    size = set_hash = gain = zero = np.uint64(0)
    for point in range(np.uint64(block[0]), np.uint64(block[1])):
        distance = distances[point]
        if value == value:
            distance += abs(value - columns[level, point])
            distances[point] = distance
        mask = zero - np.uint64(distance <= radius)
        if counts is not None:
            size += mask & counts[point]
        if hashes is not None:
            set_hash += mask & hashes[point]
        if gains is not None:
            gain += mask & gains[level, point]
    return size, set_hash, gain


@kernel
def neighbour_sums(
    queries: np.ndarray,
    blocks: Blocks,
    columns: np.ndarray,
    matched: np.ndarray,
    radii: np.ndarray,
    counts: np.ndarray | None,
    hashes: np.ndarray | None,
    gains: np.ndarray | None,
    shared_sets: SharedSets | None,
) -> tuple[np.ndarray, np.ndarray]:
    """The sums of counts, hashes and gains by level and query, and what `shared_sets` add.

    Levels before the first numeric attribute are skipped, and so is level 0: an `Axis` does those.
    Passing None compiles a loop without that part.
    """
    n_levels, n_points = columns.shape
    sums = np.zeros((len(queries), n_levels, 3), dtype=np.uint64)
    changes = np.zeros((len(queries), n_levels))
    distances, first_level = np.empty(n_points), 0
    while matched[first_level]:
        first_level += 1
    tile = _TILE if shared_sets is None else n_points  # the owners of a set may lie in any tile
    for tile_start in range(0, n_points, tile):
        for query in range(len(queries)):
            for level in range(first_level, n_levels):
                start = max(blocks.starts[query, level], tile_start)
                stop = min(blocks.stops[query, level], tile_start + tile)
                if start >= stop:
                    break
                value = np.nan if matched[level] else queries[query, level]
                if level == first_level:
                    distances[start:stop] = 0
                block, radius = (start, stop), radii[level]
                if level == 0:
                    _step(value, columns, level, block, distances, radius, None, None, None)
                    continue
                found = _step(
                    value, columns, level, block, distances, radius, counts, hashes, gains
                )
                for part in range(3):
                    sums[query, level, part] += found[part]
                if shared_sets is not None and found[0]:
                    offset = level * n_points
                    changes[query, level] = _shared_set_changes(
                        offset + start, offset + stop, distances, radius, shared_sets
                    )
    return sums, changes


@kernel
def _shared_set_changes(
    start: int,
    stop: int,
    distances: np.ndarray,
    radius: float,
    shared_sets: SharedSets,
) -> float:
    """A set with several owners grows if all of them are in reach, and splits if only some are."""
    places, edges, owners, changes = shared_sets
    change = 0.0
    for shared in range(_count_below(places, start), _count_below(places, stop)):
        in_reach = 0
        for member in range(edges[shared], edges[shared + 1]):
            in_reach += distances[owners[member]] <= radius
        change += changes[shared, (in_reach > 0) + (in_reach == edges[shared + 1] - edges[shared])]
    return change


@kernel
def _count_below(rising: np.ndarray, value: int) -> int:
    return int(np.searchsorted(rising, value))

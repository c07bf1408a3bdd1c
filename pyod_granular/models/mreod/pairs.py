"""Which points are a query's neighbours at each level, as one bit for each pair.

The levels share one running distance. Rounded, it settles nearly every pair; the few that it leaves
in doubt are measured exactly.
"""

from typing import NamedTuple

import numpy as np

from ...utils.jit import kernel, loose_kernel
from ...utils.simd.lanes import (
    ALL_LANES,
    FIRST_LANE,
    LANES,
    NO_LANES,
    add_difference,
    lanes_below,
    load,
    lowest_bit,
    repeat,
    store,
)
from .blocks import Blocks
from .tiles import Tiles, in_tiles


class Candidates(NamedTuple):
    """The points that may be neighbours of the queries. A batch is a tile of queries."""

    starts: np.ndarray  # of each query's block, as levels by batches by lanes
    stops: np.ndarray
    first_tiles: np.ndarray  # of all the blocks of a batch, as levels by batches
    stop_tiles: np.ndarray
    common_starts: np.ndarray  # of the points that are in every block of a batch
    common_stops: np.ndarray

    @classmethod
    def of(cls, blocks: Blocks) -> "Candidates":
        starts, stops = in_tiles(blocks.starts), in_tiles(blocks.stops)
        tiles = starts.min(axis=2) // LANES, -(-stops.max(axis=2) // LANES)
        return cls(starts, stops, *tiles, starts.max(axis=2), stops.min(axis=2))

    @classmethod
    def all(cls, queries: Tiles, n_points: int) -> "Candidates":
        starts = np.zeros(queries.steps.shape, np.int32)
        zeros = np.zeros(starts.shape[:2], np.int32)
        n_tiles = -(-n_points // LANES)
        return cls(starts, starts + n_points, zeros, zeros + n_tiles, zeros, zeros + n_points)


@kernel
def find_neighbours(
    queries: Tiles, candidates: Candidates, batch: int, points: Tiles, words: np.ndarray
) -> None:
    """Fill `words`, which is levels by tiles by the batch's queries, for the candidates' tiles."""
    starts, stops, first_tiles, stop_tiles, common_starts, common_stops = candidates
    first_level, radii = points.first_level, points.radii
    n_queries = min(len(queries.exact) - batch * LANES, LANES)
    distances, doubts = np.empty((LANES, LANES), points.steps.dtype), np.zeros(LANES, np.uint64)
    for tile in range(first_tiles[first_level, batch], stop_tiles[first_level, batch]):
        first_point, steps = tile * LANES, load(points.steps, (0, tile))
        origin = repeat(distances.dtype.type(points.origin))
        for query in range(n_queries):
            distance = add_difference(origin, steps, queries.steps[0, batch, query])
            store(distances, (query,), distance)
        for level in range(first_level, len(words)):
            if not first_tiles[level, batch] <= tile < stop_tiles[level, batch]:
                break
            steps, off_grid = load(points.steps, (level, tile)), points.off_grid[level, tile]
            for query in range(n_queries):
                at = level, batch, query
                distance = add_difference(load(distances, (query,)), steps, queries.steps[at])
                store(distances, (query,), distance)
                sure = lanes_below(distance, queries.surely_below[at])
                maybe = lanes_below(distance, queries.maybe_below[at])
                words[level, tile, query], doubts[query] = sure, maybe ^ sure

            # Keep to each query's block. A point off the grid may be farther than it seems, and if
            # the query is off it too, nearer.
            starts_late = common_starts[level, batch] > first_point
            stops_early = common_stops[level, batch] < first_point + LANES
            if starts_late or stops_early or off_grid:
                for query in range(n_queries):
                    block = _lanes_before(stops[level, batch, query] - first_point)
                    block &= ~_lanes_before(starts[level, batch, query] - first_point)
                    is_off_grid = queries.off_grid[level, batch] >> np.uint64(query) & FIRST_LANE
                    sure = words[level, tile, query]
                    doubts[query] = (
                        doubts[query] | off_grid & sure | off_grid * is_off_grid
                    ) & block
                    words[level, tile, query] = sure & block & ~off_grid

            # Measure the pairs that may be neighbours, but not surely.
            doubters = ~lanes_below(load(doubts, ()), FIRST_LANE)
            while doubters:
                query = lowest_bit(doubters)
                lane = lowest_bit(doubts[query])
                row, point = batch * LANES + query, first_point + lane
                near = _distance(queries.exact, row, points.exact, point, level) <= radii[level]
                words[level, tile, query] |= np.uint64(near) << np.uint64(lane)
                doubts[query] &= doubts[query] - FIRST_LANE
                doubters &= doubters - np.uint64(doubts[query] == NO_LANES)


@kernel
def _lanes_before(lane: int) -> np.uint64:
    return ALL_LANES if lane >= LANES else ~(ALL_LANES << np.uint64(max(lane, 0)))


@loose_kernel
def _distance(queries: np.ndarray, query: int, points: np.ndarray, point: int, level: int) -> float:
    distance = 0.0
    for attribute in range(level + 1):
        distance += abs(queries[query, attribute] - points[point, attribute])
    return distance

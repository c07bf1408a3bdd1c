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

    @classmethod
    def of(cls, blocks: Blocks) -> "Candidates":
        starts, stops = in_tiles(blocks.starts), in_tiles(blocks.stops)
        return cls(starts, stops, starts.min(axis=2) // LANES, -(-stops.max(axis=2) // LANES))


@kernel
def find_neighbours(
    queries: Tiles, candidates: Candidates, batch: int, points: Tiles, words: np.ndarray
) -> None:
    """Fill `words`, which is levels by tiles by the batch's queries, for the candidates' tiles."""
    starts, stops, first_tiles, stop_tiles = candidates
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
            steps, strays = load(points.steps, (level, tile)), points.strays[level, tile]
            for query in range(n_queries):
                at = level, batch, query
                distance = add_difference(load(distances, (query,)), steps, queries.steps[at])
                store(distances, (query,), distance)
                sure = lanes_below(distance, queries.surely_below[at])
                maybe = lanes_below(distance, queries.maybe_below[at])
                words[level, tile, query], doubts[query] = sure, maybe

            # Keep to each query's block. A stray point may be farther than it seems, and if the
            # query strays too, nearer.
            starts_late = ~lanes_below(load(starts, (level, batch)), first_point + 1)
            stops_early = lanes_below(load(stops, (level, batch)), first_point + LANES)
            if starts_late | stops_early | strays:
                for query in range(n_queries):
                    block = _lanes_before(stops[level, batch, query] - first_point)
                    block &= ~_lanes_before(starts[level, batch, query] - first_point)
                    strays_too = queries.strays[level, batch] >> np.uint64(query) & FIRST_LANE
                    words[level, tile, query] &= block & ~strays
                    doubts[query] = (doubts[query] | strays * strays_too) & block

            # Measure the pairs that may be neighbours, but not surely.
            for query in range(n_queries):
                doubts[query] ^= words[level, tile, query]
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

"""Sums over neighbourhoods, from the words of `pairs`."""

from typing import NamedTuple

import numpy as np

from ...utils.jit import kernel
from ...utils.simd.access import compare_and_swap
from ...utils.simd.lanes import (
    ALL_LANES,
    FIRST_LANE,
    LANES,
    NO_LANES,
    add_each_where,
    add_where,
    count_bits,
    lanes_below,
    load,
    repeat,
    store,
    sum_lanes,
)
from .hashes import hash_of_word
from .joining import Joining
from .pairs import Candidates, find_neighbours
from .tiles import Tiles, as_words, in_tiles

FREE = -1  # a slot of a hash table that holds no point

_SLOT_SHIFT = np.uint64(32)  # a hash is random from here up


class Weights(NamedTuple):
    """What each point adds to a size and to a hash."""

    repeats: np.ndarray  # binary digits by tiles: the points that have that digit in count - 1
    multipliers: np.ndarray

    @classmethod
    def of(cls, counts: np.ndarray, multipliers: np.ndarray) -> "Weights":
        digits = np.arange(int(counts.max()).bit_length())[:, None]
        return cls(as_words(in_tiles((counts - 1) >> digits & 1)), multipliers)


class Sets(NamedTuple):
    """Neighbourhoods, as levels by queries."""

    sizes: np.ndarray
    hashes: np.ndarray

    @classmethod
    def empty(cls, shape: tuple[int, ...]) -> "Sets":
        return cls(np.zeros(shape, np.int32), np.zeros(shape, np.uint64))


@kernel
def member_sums(
    points: Tiles,
    candidates: Candidates,
    batches: tuple[int, int],
    weights: Weights,
    gain_of_size: np.ndarray,
    slots: np.ndarray,
    sets: Sets,
    owners: np.ndarray,
) -> np.ndarray:
    """Fill in the sets of a range of batches, and for each an owner that stands for all.

    Returns, in tiles, each point's gains from the sets that were first found here. Threads share
    `slots`, a hash table for each level, so each distinct set adds its gain once.
    """
    words, gains = np.empty(points.steps.shape, np.uint64), np.zeros(points.steps.shape, np.uint64)
    set_gains = np.zeros(LANES, np.uint64)
    for batch in range(*batches):
        find_neighbours(points, candidates, batch, points, words)
        for level in range(points.first_level, len(words)):
            tiles = candidates.first_tiles[level, batch], candidates.stop_tiles[level, batch]
            n_queries = _measure(words, level, tiles, batch, weights, sets)
            _claim(slots, sets.hashes, level, batch * LANES, n_queries, owners)
            first_found = NO_LANES
            for query in range(n_queries):
                point = batch * LANES + query
                first_found |= np.uint64(owners[level, point] == point) << np.uint64(query)
                set_gains[query] = gain_of_size[sets.sizes[level, point]]
            for tile in range(*tiles):
                tile_words, totals = load(words, (level, tile)), load(gains, (level, tile))
                whole = first_found & ~lanes_below(tile_words, ALL_LANES)
                partial = first_found & ~whole & ~lanes_below(tile_words, FIRST_LANE)
                if whole:  # the sets that hold all of the tile are added as one
                    gain = sum_lanes(add_where(repeat(NO_LANES), whole, load(set_gains, ())))
                    totals = add_where(totals, ALL_LANES, repeat(gain))
                totals = add_each_where(words, (level, tile), set_gains, partial, totals)
                store(gains, (level, tile), totals)
    return gains


@kernel
def new_sums(
    queries: Tiles,
    candidates: Candidates,
    points: Tiles,
    weights: Weights,
    joining: Joining,
    sets: Sets,
) -> np.ndarray:
    """Fill in each new row's training neighbours. Returns what their sets add to the total."""
    words, changes = np.empty(points.steps.shape, np.uint64), np.zeros(sets.sizes.shape)
    for batch in range(queries.steps.shape[1]):
        find_neighbours(queries, candidates, batch, points, words)
        for level in range(points.first_level, len(words)):
            tiles = candidates.first_tiles[level, batch], candidates.stop_tiles[level, batch]
            out = changes[level, batch * LANES : (batch + 1) * LANES]
            for query in range(_measure(words, level, tiles, batch, weights, sets)):
                lost = repeat(NO_LANES)
                for tile in range(*tiles):
                    losses = load(joining.losses, (level, tile))
                    lost = add_where(lost, words[level, tile, query], losses)
                out[query] = -joining.unit * sum_lanes(lost)
            _add_shared(words, level, tiles, joining, out)
    return changes


@kernel
def _measure(
    words: np.ndarray, level: int, tiles: tuple[int, int], batch: int, weights: Weights, out: Sets
) -> int:
    """Fill in a batch's sets at one level, and return their number."""
    queries = slice(batch * LANES, (batch + 1) * LANES)
    sizes, hashes = out.sizes[level, queries], out.hashes[level, queries]
    for tile in range(*tiles):
        for query in range(len(sizes)):
            word = words[level, tile, query]
            hashes[query] += hash_of_word(word, weights.multipliers, tile)
            sizes[query] += count_bits(word)
        for digit in range(len(weights.repeats)):
            repeated = weights.repeats[digit, tile]
            for query in range(len(sizes) if repeated else 0):
                sizes[query] += count_bits(words[level, tile, query] & repeated) << digit
    return len(sizes)


@kernel
def _claim(
    slots: np.ndarray, hashes: np.ndarray, level: int, first: int, n_points: int, owners: np.ndarray
) -> None:
    """A set's owner is the first point to come with its hash."""
    last = slots.shape[1] - 1
    for point in range(first, first + n_points):  # plain reads wait for memory all at once
        owners[level, point] = slots[level, np.int64(hashes[level, point] >> _SLOT_SHIFT) & last]
    for point in range(first, first + n_points):
        slot, owner = np.int64(hashes[level, point] >> _SLOT_SHIFT), owners[level, point]
        while owner == FREE or hashes[level, owner] != hashes[level, point]:
            holder = compare_and_swap(slots, (level, slot & last), FREE, point)
            slot, owner = slot + 1, point if holder == FREE else holder
        owners[level, point] = owner


@kernel
def _add_shared(
    words: np.ndarray, level: int, tiles: tuple[int, int], joining: Joining, changes: np.ndarray
) -> None:
    """A set with several owners grows if all of them are in reach, and splits if only some are."""
    owners, n_near = joining.owners, np.zeros(len(changes), np.uint64)
    for shared in range(joining.level_edges[level], joining.level_edges[level + 1]):
        first, stop = joining.edges[shared], joining.edges[shared + 1]
        # The owners are in one block. If it reaches beyond these tiles, it is no query's.
        if owners[first] // LANES < tiles[0] or owners[stop - 1] // LANES >= tiles[1]:
            continue
        for owner in range(first, stop):
            tile, lane = owners[owner] // LANES, np.uint64(owners[owner] % LANES)
            for query in range(len(changes)):
                n_near[query] += words[level, tile, query] >> lane & FIRST_LANE
        if_split, if_grown = joining.if_split[shared], joining.if_grown[shared]
        for query in range(len(changes)):
            change = if_grown if n_near[query] == np.uint64(stop - first) else if_split
            changes[query] += change if n_near[query] else 0.0
            n_near[query] = 0

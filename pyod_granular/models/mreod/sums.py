"""Sums over neighbourhoods, from the words of `pairs`."""

from typing import NamedTuple

import numpy as np

from ...utils.jit import inlined, kernel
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
    transposed,
)
from .hashes import add_members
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
            claim(slots, sets.hashes, level, batch * LANES, n_queries, owners)
            first_found = NO_LANES
            for query in range(n_queries):
                point = batch * LANES + query
                first_found |= np.uint64(owners[level, point] == point) << np.uint64(query)
                set_gains[query] = gain_of_size[sets.sizes[level, point]]
            for tile in range(*tiles):
                _add_words(
                    words, (level, tile), set_gains, first_found, ALL_LANES, gains, (level, tile)
                )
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
    """Fill in each new row's training neighbours. Returns, in tiles, what their sets change."""
    words, changes = (
        np.empty(points.steps.shape, np.uint64),
        np.zeros(queries.steps.shape, np.uint64),
    )
    followers = joining.followers
    for batch in range(queries.steps.shape[1]):
        find_neighbours(queries, candidates, batch, points, words)
        for level in range(points.first_level, len(words)):
            tiles = candidates.first_tiles[level, batch], candidates.stop_tiles[level, batch]
            n_queries = _measure(words, level, tiles, batch, weights, sets)
            everyone = ALL_LANES >> np.uint64(LANES - n_queries)
            by_point = words[level].reshape(-1)
            for tile in range(*tiles):
                for spare in range(n_queries, LANES):
                    words[level, tile, spare] = NO_LANES
                store(words, (level, tile), transposed(load(words, (level, tile))))
            for at in range(joining.edges[level, tiles[0]], joining.edges[level, tiles[1]]):
                later, first, second = followers[0, at], followers[1, at], followers[2, at]
                if first >= tiles[0] * LANES:  # or else their block is no query's
                    near_any = by_point[first] | by_point[second] | by_point[later]
                    by_point[first] &= by_point[later]
                    by_point[second] = near_any & ~by_point[first]
            for tile in range(*tiles):
                values = joining.changes[level, tile]
                counting = ~lanes_below(load(values, ()), FIRST_LANE)
                _add_words(
                    words, (level, tile), values, counting, everyone, changes, (level, batch)
                )
    return changes


@inlined
def _add_words(
    words: np.ndarray,
    at: tuple[int, int],
    values: np.ndarray,
    chosen: np.uint64,
    full: np.uint64,
    sums: np.ndarray,
    to: tuple[int, int],
) -> None:
    """For each chosen k, add `values[k]` to the lanes of `sums[to]` that `words[at][k]` has."""
    tile_words, totals = load(words, at), load(sums, to)
    whole = chosen & ~lanes_below(tile_words, full)
    partial = chosen & ~whole & ~lanes_below(tile_words, FIRST_LANE)
    if whole:  # the words that have every lane are added as one
        value = sum_lanes(add_where(repeat(NO_LANES), whole, load(values, ())))
        totals = add_where(totals, ALL_LANES, repeat(value))
    store(sums, to, add_each_where(words, at, values, partial, totals))


@kernel
def _measure(
    words: np.ndarray, level: int, tiles: tuple[int, int], batch: int, weights: Weights, out: Sets
) -> int:
    """Fill in a batch's sets at one level, and return their number."""
    queries = slice(batch * LANES, (batch + 1) * LANES)
    sizes, hashes = out.sizes[level, queries], out.hashes[level, queries]
    add_members(words, level, tiles, weights.multipliers, sizes, hashes)
    for tile in range(*tiles):
        for digit in range(len(weights.repeats)):
            repeated = weights.repeats[digit, tile]
            for query in range(len(sizes) if repeated else 0):
                sizes[query] += count_bits(words[level, tile, query] & repeated) << digit
    return len(sizes)


@kernel
def claim(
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
def are_known(slots: np.ndarray, known: np.ndarray, hashes: np.ndarray, out: np.ndarray) -> None:
    """Whether each hash is in the table that `claim` made of its level's known ones."""
    last = slots.shape[1] - 1
    for level in range(len(hashes)):
        for row in range(hashes.shape[1]):
            slot = np.int64(hashes[level, row] >> _SLOT_SHIFT)
            owner = slots[level, slot & last]
            while owner != FREE and known[level, owner] != hashes[level, row]:
                slot += 1
                owner = slots[level, slot & last]
            out[level, row] = owner != FREE

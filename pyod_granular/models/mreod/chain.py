"""RE and w for nested attribute sets: the first attribute, the first two, and so on.

`blocks` narrows a row's neighbours down by its categories and gaps, `pairs` finds them on the
rounded values of `tiles`, `sums` adds up over them, and `entropy` turns the sums into RE and w.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from threading import Lock

import numpy as np

from ...saving import record
from ...utils.parallel import Workers, spans
from ...utils.simd.lanes import LANES
from .axis import CELLS_PER_TASK, RADIUS_SLACK, Axes, axis_terms
from .blocks import Blocks, block_keys, block_order, find_blocks, has_blocks, inverse
from .entropy import BySize, Growth, member_terms
from .hashes import drop_merged
from .joining import Joining
from .pairs import Candidates
from .sums import FREE, Sets, Weights, are_known, claim, member_sums, new_sums
from .tiles import Tiles

STEPS_PER_TASK = 2_000_000_000  # pairs times levels: about a tenth of a second
_MOST_CELLS_KEPT_READY = 2**19  # a larger chain frees what only new rows would need again


@record("chain")
@dataclass(frozen=True)
class Chain:
    """The levels from 1 up; level 0 is a single attribute, which the caller has anyway."""

    columns: np.ndarray  # levels by points, in block order
    counts: np.ndarray
    matched: np.ndarray
    radii: np.ndarray  # of each attribute
    multipliers: np.ndarray  # of the hashes
    sizes: np.ndarray  # of each point's neighbourhood, by level; 0 where `Axes` serves
    hashes: np.ndarray

    @classmethod
    def fit(
        cls,
        columns: np.ndarray,
        counts: np.ndarray,
        matched: np.ndarray,
        radii: np.ndarray,
        multipliers: np.ndarray,
        by_size: BySize,
        workers: Workers,
    ) -> tuple["Chain", np.ndarray]:
        """The chain, and its points' terms as an array of levels by (RE, w) by points."""
        order = np.arange(len(counts))
        if has_blocks(columns, matched):
            order = block_order(block_keys(columns, matched))
        columns, counts = columns.take(order, axis=1), counts[order]
        sets = Sets.empty((0, 0) if matched.all() else columns.shape)
        chain = cls(columns, counts, matched, radii, multipliers, *sets)
        terms = np.zeros((len(matched), 2, len(counts)))
        if levels := chain._block_levels:
            numbers = chain._block_numbers()
            found = axis_terms(numbers, counts, np.zeros(len(levels)), by_size, workers)
            terms[levels] = found.take(inverse(order), axis=2)
        if levels := chain._pair_levels:
            owners, gains = chain._find_sets(by_size, workers)

            def finish(some: slice) -> None:
                part = slice(levels.start + some.start, levels.start + some.stop)
                sizes, hashes, owner = sets.sizes[part], sets.hashes[part], owners[part]
                changes = gains[part].reshape(len(sizes), -1) * by_size.unit
                drop_merged(sizes, hashes, owner, multipliers, by_size.shrunk, changes)
                member_terms(counts, sizes, owner, changes, by_size, order, terms[part])

            workers.run(finish, spans(len(levels), CELLS_PER_TASK // len(counts)))
        if columns.size > _MOST_CELLS_KEPT_READY:
            chain = replace(chain)
        return chain, terms

    def of_new(self, columns: np.ndarray) -> np.ndarray:
        """The same array for rows that each join the table."""
        if not (self._has_blocks or has_blocks(columns, self.matched)):
            return self._terms_of_new(columns, None)
        keys = block_keys(columns, self.matched)
        order = block_order(keys)  # so that the rows of a batch have the same few candidates
        blocks = find_blocks(keys.take(order, axis=1), self._keys)
        return self._terms_of_new(columns.take(order, axis=1), blocks).take(inverse(order), axis=2)

    def _terms_of_new(self, columns: np.ndarray, blocks: Blocks | None) -> np.ndarray:
        n_levels, n_rows = columns.shape
        terms = np.zeros((n_levels, 2, n_rows))
        if blocks and (levels := self._block_levels):
            starts, stops = blocks.starts[levels], blocks.stops[levels]
            terms[levels] = self._axes.of_new(np.where(starts < stops, starts, -1))
        if levels := self._pair_levels:
            queries, sets = self._in_tiles(columns, self._tiles), Sets.empty(columns.shape)
            candidates = self._candidates(queries, blocks)
            changes = new_sums(queries, candidates, self._tiles, self._weights, self._joining, sets)
            paired, (slots, _) = slice(levels.start, None), self._index
            sizes = sets.sizes[paired]
            is_known = np.empty(sizes.shape, dtype=bool)
            are_known(slots[paired], self.hashes[paired], sets.hashes[paired], is_known)
            changes = changes.view(np.int64).reshape(n_levels, -1)[paired, :n_rows]
            terms[paired] = self.growth.terms(self._joining.totals, sizes, is_known, changes)
        return terms

    def _candidates(self, queries: Tiles, blocks: Blocks | None) -> Candidates:
        return Candidates.of(blocks) if blocks else Candidates.all(queries, len(self.counts))

    def _find_sets(self, by_size: BySize, workers: Workers) -> tuple[np.ndarray, np.ndarray]:
        """Fill in `sizes` and `hashes`. Returns the owners and the gains of `member_sums`."""
        points, sets = self._tiles, Sets(self.sizes, self.hashes)
        blocks = find_blocks(self._keys, self._keys) if self._has_blocks else None
        candidates, weights = self._candidates(points, blocks), self._weights
        slots, owners = vars(self)["_index"] = self._empty_index()
        gains, lock = np.zeros(points.steps.shape, np.uint64), Lock()

        def add_up(some: slice) -> None:
            batches = some.start, some.stop
            part = member_sums(
                points, candidates, batches, weights, by_size.gain, slots, sets, owners
            )
            with lock:
                np.add(gains, part, out=gains)

        n_batches = points.steps.shape[1]
        step = min(STEPS_PER_TASK // (self.columns.size * LANES), -(-n_batches // workers.count))
        workers.run(add_up, spans(n_batches, step), "Neighbourhoods")
        return owners, gains

    def _empty_index(self) -> tuple[np.ndarray, np.ndarray]:
        n_levels, n_points = self.columns.shape
        slots = np.full((n_levels, 1 << (3 * n_points // 2).bit_length()), FREE, np.int32)
        return slots, np.empty((n_levels, n_points), np.int32)

    def _in_tiles(self, columns: np.ndarray, points: Tiles | None = None) -> Tiles:
        return Tiles.of(columns, self.matched, self.radii.cumsum() + RADIUS_SLACK, points)

    def _block_numbers(self) -> np.ndarray:
        leading = slice(self._block_levels.stop)
        keys = block_keys(self.columns[leading], self.matched[leading])
        return find_blocks(keys, keys).starts[1:].astype(float)

    @cached_property
    def _has_blocks(self) -> bool:
        return has_blocks(self.columns, self.matched)

    @cached_property
    def _block_levels(self) -> range:
        """With only categories so far, a neighbourhood is a whole block."""
        return range(1, self._pair_levels.start)

    @cached_property
    def _pair_levels(self) -> range:
        n_leading_categories = [*self.matched.tolist(), False].index(False)
        return range(max(n_leading_categories, 1), len(self.matched))

    @cached_property
    def _weights(self) -> Weights:
        return Weights.of(self.counts, self.multipliers)

    @cached_property
    def _keys(self) -> np.ndarray:
        return block_keys(self.columns, self.matched)

    @cached_property
    def _tiles(self) -> Tiles:
        return self._in_tiles(self.columns)

    @cached_property
    def _index(self) -> tuple[np.ndarray, np.ndarray]:
        """A hash table of each level's sets, and an owner of each point's set."""
        (slots, owners), hashes = self._empty_index(), np.array(self.hashes)
        for level in self._pair_levels:
            claim(slots, hashes, level, 0, len(self.counts), owners)
        return slots, owners

    # The rest is built when the first new row comes.

    @cached_property
    def growth(self) -> Growth:
        return Growth.of(self.counts)

    @cached_property
    def _axes(self) -> Axes:
        numbers = self._block_numbers()
        return Axes(numbers, self.counts, np.zeros(len(numbers)), self.growth)

    @cached_property
    def _joining(self) -> Joining:
        return Joining.of(self.sizes, self._index[1], self._pair_levels, self.growth)

"""RE and w for nested attribute sets: the first attribute, the first two, and so on.

`blocks` narrows a row's neighbours down by its categories and gaps, `pairs` finds them on the
rounded values of `tiles`, `sums` adds up over them, and `entropy` turns the sums into RE and w.
"""

from dataclasses import dataclass
from functools import cached_property
from threading import Lock

import numpy as np

from ...saving import record
from ...utils.parallel import Workers, spans
from ...utils.simd.lanes import LANES
from .axis import CELLS_PER_TASK, RADIUS_SLACK, Axis, axis_terms
from .blocks import block_keys, block_order, find_blocks
from .entropy import BySize, Neighbourhoods, member_terms
from .hashes import draw_multipliers, drop_merged
from .joining import Joining
from .pairs import Candidates
from .sums import FREE, Sets, Weights, member_sums, new_sums
from .tiles import Tiles

STEPS_PER_TASK = 2_000_000_000  # pairs times levels: about a tenth of a second


@record("chain")
@dataclass(frozen=True)
class Chain:
    """The levels from 1 up; level 0 is a single attribute, which the caller has anyway."""

    columns: np.ndarray  # levels by points, in block order
    counts: np.ndarray
    matched: np.ndarray
    radii: np.ndarray  # of each attribute
    multipliers: np.ndarray  # of the hashes
    sizes: np.ndarray  # of each point's neighbourhood, by level; 0 where an Axis serves
    hashes: np.ndarray

    @classmethod
    def fit(
        cls,
        columns: np.ndarray,
        counts: np.ndarray,
        matched: np.ndarray,
        radii: np.ndarray,
        by_size: BySize,
        workers: Workers,
    ) -> tuple["Chain", np.ndarray]:
        """The chain, and its points' terms as an array of levels by (RE, w) by points."""
        order = block_order(block_keys(columns, matched))
        columns, counts = columns.take(order, axis=1), counts[order]
        multipliers = draw_multipliers(len(counts))
        sets = Sets.empty((0, 0) if matched.all() else columns.shape)
        chain = cls(columns, counts, matched, radii, multipliers, *sets)
        terms = np.zeros((len(matched), 2, len(counts)))
        if levels := chain._block_levels:
            numbers = chain._block_numbers()
            found = axis_terms(numbers, counts, np.zeros(len(levels)), by_size, workers)
            terms[levels] = found.take(np.argsort(order), axis=2)
        if levels := chain._pair_levels:
            owners, gains = chain._find_sets(by_size, workers)

            def finish(some: slice) -> None:
                for level in levels[some]:
                    sizes, hashes, owner = sets.sizes[level], sets.hashes[level], owners[level]
                    changes = gains[level].ravel() * by_size.unit
                    drop_merged(sizes, hashes, owner, multipliers, by_size.shrunk, changes)
                    member_terms(counts, sizes, owner, changes, by_size, order, terms[level])

            workers.run(finish, spans(len(levels), CELLS_PER_TASK // len(counts)))
        return chain, terms

    def of_new(self, columns: np.ndarray) -> np.ndarray:
        """The same array for rows that each join the table."""
        keys = block_keys(columns, self.matched)
        order = block_order(keys)  # so that the rows of a batch have the same few candidates
        blocks = find_blocks(keys.take(order, axis=1), self._keys)
        terms = np.zeros((len(columns), 2, len(order)))
        for level, axis in self._axes.items():
            start, stop = blocks.starts[level], blocks.stops[level]
            terms[level] = axis.of_new(np.where(start < stop, start, -1))
        if self._pair_levels:
            queries = self._in_tiles(columns.take(order, axis=1), self._tiles)
            candidates, sets = Candidates.of(blocks), Sets.empty(columns.shape)
            changes = new_sums(queries, candidates, self._tiles, self._weights, self._joining, sets)
            for level, known in self._neighbourhoods.items():
                sizes, hashes = sets.sizes[level], sets.hashes[level]
                terms[level] = known.terms_of_new(sizes, hashes, changes[level])
        return terms.take(np.argsort(order), axis=2)

    def _find_sets(self, by_size: BySize, workers: Workers) -> tuple[np.ndarray, np.ndarray]:
        """Fill in `sizes` and `hashes`. Returns the owners and the gains of `member_sums`."""
        n_levels, n_points = self.columns.shape
        points, keys = self._in_tiles(self.columns), block_keys(self.columns, self.matched)
        candidates, weights = Candidates.of(find_blocks(keys, keys)), self._weights
        sets, owners = Sets(self.sizes, self.hashes), np.empty_like(self.sizes)
        slots = np.full((n_levels, 1 << (3 * n_points // 2).bit_length()), FREE, np.int32)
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

    def _in_tiles(self, columns: np.ndarray, points: Tiles | None = None) -> Tiles:
        return Tiles.of(columns, self.matched, np.cumsum(self.radii) + RADIUS_SLACK, points)

    def _block_numbers(self) -> np.ndarray:
        leading = slice(self._block_levels.stop)
        keys = block_keys(self.columns[leading], self.matched[leading])
        return find_blocks(keys, keys).starts[1:].astype(float)

    @cached_property
    def _block_levels(self) -> range:
        """With only categories so far, a neighbourhood is a whole block."""
        return range(1, self._pair_levels.start)

    @cached_property
    def _pair_levels(self) -> range:
        n_leading_categories = int(np.append(self.matched, False).argmin())
        return range(max(n_leading_categories, 1), len(self.matched))

    @cached_property
    def _weights(self) -> Weights:
        return Weights.of(self.counts, self.multipliers)

    # The rest is built when the first new row comes.

    @cached_property
    def _keys(self) -> np.ndarray:
        return block_keys(self.columns, self.matched)

    @cached_property
    def _tiles(self) -> Tiles:
        return self._in_tiles(self.columns)

    @cached_property
    def _axes(self) -> dict[int, Axis]:
        numbered = zip(self._block_levels, self._block_numbers(), strict=True)
        return {level: Axis(numbers, self.counts, 0) for level, numbers in numbered}

    @cached_property
    def _neighbourhoods(self) -> dict[int, Neighbourhoods]:
        n_rows = self.counts.sum()
        return {
            level: Neighbourhoods.of(n_rows, self.sizes[level], self.hashes[level])
            for level in self._pair_levels
        }

    @cached_property
    def _joining(self) -> Joining:
        n_rows = self.counts.sum()
        return Joining.of(self.columns, self.sizes, self.hashes, self._pair_levels, n_rows)

"""RE and w for nested attribute sets: the first attribute, the first two, and so on."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...saving import record
from ...utils.parallel import Workers, spans
from .axis import RADIUS_SLACK, Axis
from .entropy import Neighbourhoods, Terms, fixed_point, point_hashes
from .pairs import Blocks, SharedSets, find_blocks, neighbour_sums

STEPS_PER_TASK = 300_000_000  # pairs times levels: about a tenth of a second


class _Joining(NamedTuple):
    """What new rows need. A set with one owner can only grow, so its loss is a plain sum."""

    losses: np.ndarray  # levels by points, in fixed point
    units: np.ndarray
    shared_sets: SharedSets


@record("chain")
@dataclass(frozen=True)
class Chain:
    """The levels from 1 up; level 0 is a single attribute, which the caller has anyway."""

    columns: np.ndarray  # levels by points, sorted into blocks
    counts: np.ndarray
    matched: np.ndarray
    radii: np.ndarray  # of each attribute
    sizes: np.ndarray  # of each point's neighbourhood, by level; unset where an Axis serves
    hashes: np.ndarray

    @classmethod
    def fit(
        cls,
        points: np.ndarray,
        counts: np.ndarray,
        matched: np.ndarray,
        radii: np.ndarray,
        workers: Workers,
    ) -> tuple["Chain", np.ndarray]:
        """The chain, and its points' terms as an array of levels by (RE, w) by points."""
        keys = [
            column if by_value else np.isnan(column)
            for column, by_value in zip(points.T, matched, strict=True)
        ]
        order = np.lexsort(keys[::-1])
        unset = np.empty((0, 0))
        chain = cls(
            np.ascontiguousarray(points[order].T), counts[order], matched, radii, unset, unset
        )
        terms = np.zeros((len(matched), 2, len(points)))
        for level, axis in chain._axes.items():
            terms[level][:, order] = axis.of_members(chain._blocks.starts[:, level])
        if levels := chain._pair_levels:
            sizes, hashes = chain._own_sums(workers, *chain._members, None)
            chain = replace(chain, sizes=sizes.astype(np.int32), hashes=hashes)
            for level, level_terms in zip(levels, chain._pair_terms(workers), strict=True):
                terms[level][:, order] = level_terms
        return chain, terms

    def of_new(self, queries: np.ndarray) -> np.ndarray:
        """The same array for rows that each join the table."""
        queries = np.ascontiguousarray(queries)
        blocks = find_blocks(queries, self.columns, self.matched)
        terms = np.zeros((len(self.matched), 2, len(queries)))
        for level, axis in self._axes.items():
            start, stop = blocks.starts[:, level], blocks.stops[:, level]
            terms[level] = axis.of_new(np.where(start < stop, start, -1))
        if self._pair_levels:
            losses, units, shared_sets = self._joining
            sums, changes = neighbour_sums(
                queries, blocks, *self._layout, *self._members, losses, shared_sets
            )
            for level, neighbourhoods in self._neighbourhoods.items():
                sizes, hashes, lost = sums[:, level].T
                change = changes[:, level] - lost * units[level]
                terms[level] = neighbourhoods.terms_of_new(sizes, hashes, change)
        return terms

    @cached_property
    def _pair_levels(self) -> range:
        n_leading_categories = int(np.append(self.matched, False).argmin())
        return range(max(n_leading_categories, 1), len(self.matched))

    @cached_property
    def _layout(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.columns, self.matched, np.cumsum(self.radii) + RADIUS_SLACK

    @cached_property
    def _members(self) -> tuple[np.ndarray, np.ndarray]:
        return self.counts.astype(np.uint64), point_hashes(len(self.counts))

    @cached_property
    def _blocks(self) -> Blocks:
        return find_blocks(np.ascontiguousarray(self.columns.T), self.columns, self.matched)

    @cached_property
    def _axes(self) -> dict[int, Axis]:
        """With only categories so far, a neighbourhood is a whole block."""
        levels = range(1, self._pair_levels.start)
        return {level: Axis.of(self._blocks.starts[:, level], self.counts, 0) for level in levels}

    @cached_property
    def _neighbourhoods(self) -> dict[int, Neighbourhoods]:
        return {level: self._at(level) for level in self._pair_levels}

    def _at(self, level: int) -> Neighbourhoods:
        return Neighbourhoods(self.counts, self.sizes[level], self.hashes[level])

    def _own_sums(self, workers: Workers, *weights: np.ndarray | None) -> np.ndarray:
        """Each given weight's sums over the points' neighbours, by level and point."""
        given = [place for place, weight in enumerate(weights) if weight is not None]
        sums, blocks = np.empty((len(given), *self.columns.shape), dtype=np.uint64), self._blocks

        def add_up(rows: slice) -> None:
            queries = np.ascontiguousarray(self.columns[:, rows].T)
            counts, hashes, gains = weights
            own = Blocks(blocks.starts[rows], blocks.stops[rows])
            found, _ = neighbour_sums(queries, own, *self._layout, counts, hashes, gains, None)
            sums[:, :, rows] = found.T[given]

        step = np.clip(STEPS_PER_TASK // self.columns.size, 16, 256)
        workers.run(add_up, spans(len(self.counts), step), "Neighbourhoods")
        return sums

    def _pair_terms(self, workers: Workers) -> Iterator[Terms]:
        levels = self._pair_levels
        gains, units = np.zeros(self.columns.shape, dtype=np.uint64), np.zeros(len(self.columns))
        neighbourhoods = {level: self._at(level) for level in levels}

        def prepare(level: int) -> None:
            gains[level], units[level] = fixed_point(neighbourhoods[level].leaving_gains())

        workers.run(prepare, levels)
        (gained,), blocks = self._own_sums(workers, None, None, gains), self._blocks

        def finish(level: int) -> Terms:
            return neighbourhoods.pop(level).terms(
                gained[level] * units[level], blocks.starts[:, level]
            )

        return workers.map(finish, levels)

    @cached_property
    def _joining(self) -> _Joining:
        """Points that are equal at a level count as one owner."""
        n_levels, n_points = self.columns.shape
        losses, units = np.zeros((n_levels, n_points), dtype=np.uint64), np.zeros(n_levels)
        places, n_owners, owners, terms = [], [], [], []
        equal = np.zeros(n_points, dtype=np.int64)
        for level, column in enumerate(self.columns):
            equal = pd.factorize(equal * (n_points + 1) + pd.factorize(column)[0] + 1)[0]
            if level not in self._pair_levels:
                continue
            neighbourhoods = self._neighbourhoods[level]
            points = np.unique(equal, return_index=True)[1]
            sets = neighbourhoods.distinct.of_point[points]
            alone, loss = np.bincount(sets)[sets] == 1, neighbourhoods.joining_losses()
            losses[level, points[alone]], units[level] = fixed_point(loss[points[alone]])
            points, shared = points[~alone], pd.factorize(sets[~alone])[0]
            leaders = points[np.unique(shared, return_index=True)[1]]
            split = np.log((neighbourhoods.n_rows + 1) / (neighbourhoods.sizes[leaders] + 1))
            places.append(level * n_points + leaders)
            n_owners.append(np.bincount(shared))
            owners.append(points[np.argsort(shared, kind="stable")].astype(np.uint32))
            terms.append(np.column_stack([np.zeros(len(leaders)), split, -loss[leaders]]))
        edges = np.cumsum(np.concatenate([[0], *n_owners])).astype(np.uint64)
        shared_sets = SharedSets(
            np.concatenate(places), edges, np.concatenate(owners), np.vstack(terms)
        )
        return _Joining(losses, units, shared_sets)

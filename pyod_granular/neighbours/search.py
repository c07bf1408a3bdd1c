"""Exact nearest neighbours, with every tie."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ..metric.duplicates import distinct_rows
from ..metric.space import Space
from ..saving import record
from ..table import Table
from ..utils.parallel import Workers, spans
from ..utils.ragged import concatenated_ranges
from .descent import Batch, collect, home_leaves
from .layout import Layout
from .pairs import TIE, Pairs
from .pools import Pools
from .scan import scan
from .tree import Tree, build_tree

_STEPS_PER_TASK = 2_000_000_000  # queries times points times coordinates
_MOST_PAIRS = 2**21  # per task, unless one query alone has more ties
_MOST_SCANNED = 2**23  # steps, up to which every pair is measured
_PAIR_STEPS = 8  # what a pair costs there, beside its coordinates
_FEW_POINTS = 2000
_CELLS_AT_ONCE = 2**22
_NEAREST_ROW = np.dtype([("distance", float), ("row", np.intp)])

# From a batch's pairs and its queries' coordinates to one row of results per query.
Reducer = Callable[[Pairs, np.ndarray], np.ndarray]


class _Index(NamedTuple):
    searched: np.ndarray
    layout: Layout
    tree: Tree


class _Counts(NamedTuple):
    by_point: np.ndarray
    searched: np.ndarray
    total: int


@record("neighbours")
@dataclass(frozen=True)
class Neighbours:
    """The training rows of a space. Equal rows are searched as one point."""

    space: Space
    points: np.ndarray
    point_of_row: np.ndarray
    counts: np.ndarray  # how many of a search's k neighbours each point stands for

    @classmethod
    def of(cls, space: Space, table: Table, copies: np.ndarray | None = None) -> "Neighbours":
        """Each row counts as one neighbour, or as its number of `copies`."""
        points = np.empty((table.n_rows, len(space.attributes)))
        for rows in table.row_spans():
            points[rows] = space.points(table, rows)
        examples, point_of_row = distinct_rows(points)
        counts = np.bincount(point_of_row, copies).astype(np.int64)
        return cls(space, points[examples], point_of_row, counts)

    @cached_property
    def pools(self) -> Pools | None:
        return Pools.of(self.points, self.space.n_numbers)

    @cached_property
    def index(self) -> _Index:
        """Not saved with a model, so that the search can change between releases."""
        searched = self.pools.searched if self.pools else self.points
        layout = Layout.of(searched, self.space.metric)
        return _Index(searched, layout, build_tree(layout.coordinates(searched), layout))

    def prepare(self) -> None:
        """Build the index now, unless it is so small that a first search will not notice."""
        if len(self.points) > _FEW_POINTS:
            _ = self.index

    def with_pools(self, by_point: Any) -> Any:
        """A dense or sparse array by point, with a row added for each pool: its members' total."""
        return self.pools.append_totals(by_point) if self.pools else by_point

    def take(self, points: np.ndarray) -> "Neighbours":
        """Some of the points, as one row each."""
        ones = np.ones(len(points), dtype=np.int64)
        return Neighbours(self.space, self.points[points], np.arange(len(points)), ones)

    def measured_points(self, pairs: Pairs) -> tuple[np.ndarray, np.ndarray]:
        """Coordinates, and for each pair the place among them that its distance is measured to."""
        pools = self.pools
        if not pools:
            return self.points, pairs.points
        places, removed = pairs.points.copy(), pairs.counts < 0
        places[removed] = pools.numbers[pools.place_of_point[places[removed]]]
        return pools.coordinates, places

    def search(
        self, queries: Table | np.ndarray, k: int, reduce: Reducer, workers: Workers
    ) -> np.ndarray:
        """One row of `reduce` for each query, given at least its k nearest and their ties."""
        return self._search(queries, k, self._given_counts, reduce, workers)

    def nearest_rows(
        self, queries: Table | None, k: int, workers: Workers
    ) -> tuple[np.ndarray, np.ndarray]:
        """Distances and positions of the k nearest rows, ties by position.

        With no queries, the training rows' own neighbours, each row leaving itself out.
        """
        n_wanted, rows_at = k + (queries is None), self._rows_by_point

        def list_rows(pairs: Pairs, _: np.ndarray) -> np.ndarray:
            lengths = np.clip(pairs.counts, 0, n_wanted)
            owners, places = concatenated_ranges(rows_at.indptr[pairs.points], lengths)
            pairs = pairs.take(owners)._replace(points=rows_at.indices[places])
            if self.pools:  # a row may come by itself, and then again with its pool
                keys = pairs.queries * len(self.point_of_row) + pairs.points
                pairs = pairs.take(np.unique(keys, return_index=True)[1])
            order = np.lexsort([pairs.points, pairs.distances, pairs.queries])
            nearest = pairs.take(order[pairs.edges()[:-1, None] + np.arange(n_wanted)])
            return np.rec.fromarrays([nearest.distances, nearest.points], _NEAREST_ROW)

        searched_for = self.points if queries is None else queries
        found = self._search(searched_for, n_wanted, self._row_counts, list_rows, workers)
        if queries is None:
            found = found[self.point_of_row]
            is_self = found["row"] == np.arange(len(found))[:, None]
            others = np.argsort(is_self, axis=1, kind="stable")[:, :k]
            found = np.take_along_axis(found, others, axis=1)
        return np.array(found["distance"]), np.array(found["row"])

    @cached_property
    def _rows_by_point(self) -> csr_array:
        rows = np.arange(len(self.point_of_row))
        matrix = csr_array((np.ones(len(rows)), (self.point_of_row, rows)))
        return self.with_pools(matrix).sorted_indices()

    @cached_property
    def _given_counts(self) -> _Counts:
        return self._for_search(np.array(self.counts))  # one compiled type even if read-only

    @cached_property
    def _row_counts(self) -> _Counts:
        return self._for_search(np.bincount(self.point_of_row))

    def _for_search(self, counts: np.ndarray) -> _Counts:
        pools = self.pools
        searched = pools.append_totals(counts)[pools.numbers] if pools else counts
        return _Counts(counts, searched, int(counts.sum()))

    def _search(
        self,
        queries: Table | np.ndarray,
        k: int,
        counts: _Counts,
        reduce: Reducer,
        workers: Workers,
    ) -> np.ndarray:
        n_queries = queries.n_rows if isinstance(queries, Table) else len(queries)
        k, results = min(k, counts.total), []
        for rows in spans(n_queries, _CELLS_AT_ONCE // self.points.shape[1]):
            block = (
                self.space.points(queries, rows) if isinstance(queries, Table) else queries[rows]
            )
            results.append(self._search_block(block, k, counts, reduce, workers))
        return np.concatenate(results)

    def _search_block(
        self, queries: np.ndarray, k: int, counts: _Counts, reduce: Reducer, workers: Workers
    ) -> np.ndarray:
        step = max(min(_STEPS_PER_TASK // self.points.size, 2**15 // k, 1024), 8)
        n_steps = len(queries) * len(self.points) * (self.points.shape[1] + _PAIR_STEPS)
        if n_steps <= _MOST_SCANNED and not self.pools:

            def scan_batch(rows: slice) -> np.ndarray:
                pairs = scan(queries[rows], self.points, counts.searched, self.space.metric, k)
                return reduce(pairs.in_order(), queries[rows])

            parts = workers.map(scan_batch, spans(len(queries), step), "Searching")
            return np.concatenate(list(parts))

        layout, tree = self.index.layout, self.index.tree
        coordinates = layout.coordinates(queries)
        order = np.argsort(home_leaves(coordinates, tree))  # so that a batch shares its tiles
        if len(queries) * self.points.size > _STEPS_PER_TASK // 200:
            step = min(step, -(-len(queries) // workers.count))

        def search_batch(rows: np.ndarray, room: int = 0) -> np.ndarray:
            room = room or len(rows) * (12 * k + 100)
            batch = Batch.of(queries[rows], coordinates[rows], layout)
            pairs = self._find(batch, k, counts, room)
            if pairs is not None:
                return reduce(pairs, batch.points)
            if room < _MOST_PAIRS or len(rows) == 1:
                return search_batch(rows, 4 * room)
            return np.concatenate([search_batch(half, room) for half in np.array_split(rows, 2)])

        batches = [order[rows] for rows in spans(len(queries), step)]
        results = np.concatenate(list(workers.map(search_batch, batches, "Searching")))
        return results[np.argsort(order)]

    def _find(self, batch: Batch, k: int, counts: _Counts, room: int) -> Pairs | None:
        """None if the search needs room for more pairs."""
        (searched, layout, tree), pools, metric = self.index, self.pools, self.space.metric
        heaps = np.full((len(batch.points), k), np.inf)
        queries, points, pair_counts = np.empty((3, room), dtype=np.int64)
        pairs = Pairs(queries, points, np.empty(room), pair_counts)
        n_found = collect(batch, searched, counts.searched, metric, layout, tree, heaps, pairs)
        if n_found < 0:
            return None
        pairs = Pairs(*(array[:n_found] for array in pairs))
        if pools:
            pairs = pairs._replace(points=pools.numbers[pairs.points])
            parts = pairs, *pools.corrections(batch.points, self.points, counts.by_point, metric)
            pairs = Pairs(*map(np.concatenate, zip(*parts, strict=True)))
        return pairs.take(
            np.flatnonzero(pairs.distances <= heaps[pairs.queries, 0] + TIE)
        ).in_order()

"""Exact nearest neighbours, with every tie."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..metric.duplicates import distinct_rows
from ..metric.space import Space
from ..saving import record
from ..table import Table
from ..utils.parallel import Workers, spans
from .descent import TIE, collect, home_leaves
from .layout import FAR, Layout
from .tree import Tree, build_tree

_STEPS_PER_TASK = 2_000_000_000  # queries times points times coordinates
_MOST_PAIRS = 2**22  # per task, unless one query alone has more ties
_CELLS_AT_ONCE = 2**22


class Found(NamedTuple):
    """Pairs of a query and a distinct training point, by query, then by distance."""

    queries: np.ndarray
    points: np.ndarray
    distances: np.ndarray
    counts: np.ndarray  # the training rows at each point

    def starts(self) -> np.ndarray:
        """The place of each query's first pair."""
        return np.flatnonzero(np.diff(self.queries, prepend=-1))

    def kth_distance(self, k: int) -> np.ndarray:
        """Each query's distance to its k-th row, or to its last if it has fewer."""
        running, starts = np.cumsum(self.counts), self.starts()
        places = np.searchsorted(running, running[starts] - self.counts[starts] + k)
        return self.distances[np.minimum(places, np.append(starts[1:], len(running)) - 1)]

    def where(self, chosen: np.ndarray) -> "Found":
        return Found(*(array[chosen] for array in self))

    def without_one_row_of(self, own_points: np.ndarray) -> "Found":
        """For leave-one-out: each query gives up one row of its own point."""
        counts = self.counts - (self.points == own_points[self.queries])
        return self._replace(counts=counts).where(counts > 0)


# From a batch's pairs and its queries' positions to one row of results per query.
Reducer = Callable[[Found, np.ndarray], np.ndarray]


@record("neighbours")
@dataclass(frozen=True)
class Neighbours:
    """The training rows of a space. Equal rows with equal labels are searched as one point."""

    space: Space
    points: np.ndarray
    labels: np.ndarray  # of each point
    point_of_row: np.ndarray

    @classmethod
    def of(cls, space: Space, table: Table, labels: np.ndarray | None = None) -> "Neighbours":
        labels = np.zeros(table.n_rows, dtype=np.intp) if labels is None else labels
        points = np.empty((table.n_rows, len(space.attributes)))
        for rows in table.row_spans():
            points[rows] = space.points(table, rows)
        examples, groups = distinct_rows(points, labels)
        return cls(space, points[examples], labels[examples], groups)

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.point_of_row)

    @cached_property
    def index(self) -> tuple[Layout, Tree, np.ndarray]:
        """Not saved with a model, so that the search can change between releases."""
        layout = Layout.of(self.points, self.space.rule)
        return layout, *build_tree(layout.coordinates(self.points), layout)

    def search(
        self,
        queries: Table | np.ndarray,
        k: int,
        reduce: Reducer,
        workers: Workers,
    ) -> np.ndarray:
        """One row of `reduce` for each query, given at least its k nearest rows and their ties."""
        n_queries = queries.n_rows if isinstance(queries, Table) else len(queries)
        results = []
        for rows in spans(n_queries, _CELLS_AT_ONCE // self.points.shape[1]):
            block = (
                self.space.points(queries, rows) if isinstance(queries, Table) else queries[rows]
            )
            results.append(
                self._search_block(block, rows.start, min(k, len(self.points)), reduce, workers)
            )
        return np.concatenate(results)

    def _search_block(
        self, queries: np.ndarray, first: int, k: int, reduce: Reducer, workers: Workers
    ) -> np.ndarray:
        layout, tree, _ = self.index
        coordinates = layout.coordinates(queries)
        order = np.argsort(home_leaves(coordinates, tree))  # so that a batch shares its tiles
        step = np.clip(_STEPS_PER_TASK // self.points.size, 8, max(min(2**15 // k, 1024), 8))
        if len(queries) * self.points.size > _STEPS_PER_TASK // 200:
            step = min(step, -(-len(queries) // workers.count))

        def search_batch(rows: np.ndarray, room: int = 0) -> np.ndarray:
            room = room or len(rows) * (12 * k + 100)
            found = self._find(queries[rows], coordinates[rows], k, room)
            if found is not None:
                return reduce(found, first + rows)
            if room < _MOST_PAIRS or len(rows) == 1:
                return search_batch(rows, 4 * room)
            return np.concatenate([search_batch(half, room) for half in np.array_split(rows, 2)])

        batches = [order[rows] for rows in spans(len(queries), step)]
        results = np.concatenate(list(workers.map(search_batch, batches, "Searching")))
        return results[np.argsort(order)]

    def _find(
        self, queries: np.ndarray, coordinates: np.ndarray, k: int, room: int
    ) -> Found | None:
        layout, tree, order = self.index
        missing = coordinates > FAR
        # How far rounding the coordinates to float32 can move a distance.
        slack = 2.4e-7 * (np.abs(coordinates) * ~(layout.matched | missing)).sum(
            axis=1, dtype=float
        )
        heaps = np.full((len(queries), k), np.inf)
        pairs, distances = np.empty((2, room), dtype=np.int64), np.empty(room)
        prepared = queries, coordinates, np.asarray(missing.any(axis=1)), slack
        n_found = collect(
            *prepared, self.points, order, self.space.rule, layout, tree, heaps, pairs, distances
        )
        if n_found < 0:
            return None
        kept = np.flatnonzero(distances[:n_found] <= heaps[pairs[0, :n_found], 0] + TIE)
        kept = kept[np.lexsort([pairs[1, kept], distances[kept], pairs[0, kept].astype(np.uint16)])]
        return Found(pairs[0, kept], pairs[1, kept], distances[kept], self.counts[pairs[1, kept]])

    def nearest_rows(
        self, queries: Table | None, k: int, workers: Workers
    ) -> tuple[np.ndarray, np.ndarray]:
        """Distances and positions of the k nearest rows, ties by position.

        With no queries, the training rows' own neighbours, each row leaving itself out.
        """
        n_wanted = k + (queries is None)
        by_point, first_of_point = self._rows_by_point

        def expand(found: Found, _: np.ndarray) -> np.ndarray:
            copies = np.minimum(found.counts, n_wanted)
            pairs = found.where(np.repeat(np.arange(len(copies)), copies))
            copy = np.arange(copies.sum()) - np.repeat(np.cumsum(copies) - copies, copies)
            rows = by_point[first_of_point[pairs.points] + copy]
            order = np.lexsort([rows, pairs.distances, pairs.queries])
            chosen = order[pairs.starts()[:, None] + np.arange(n_wanted)]
            return np.stack([pairs.distances[chosen], rows[chosen]], axis=1)

        found = self.search(self.points if queries is None else queries, n_wanted, expand, workers)
        if queries is None:
            found = found[self.point_of_row]
            is_self = found[:, 1] == np.arange(len(found))[:, None]
            others = np.argsort(is_self, axis=1, kind="stable")[:, None, :k]
            found = np.take_along_axis(found, others, axis=2)
        return found[:, 0].copy(), found[:, 1].astype(np.intp)

    @cached_property
    def _rows_by_point(self) -> tuple[np.ndarray, np.ndarray]:
        return np.argsort(self.point_of_row, kind="stable"), np.cumsum(self.counts) - self.counts

"""Exact nearest neighbours, with every tie."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..metric.duplicates import distinct_rows
from ..metric.space import Space
from ..saving import record
from ..table import Table
from ..utils.parallel import Workers, spans
from ..utils.ragged import concatenated_ranges
from .descent import Batch, collect, home_leaves
from .layout import Layout
from .pairs import TIE, Pairs
from .tree import Tree, build_tree

_STEPS_PER_TASK = 2_000_000_000  # queries times points times coordinates
_MOST_PAIRS = 2**22  # per task, unless one query alone has more ties
_CELLS_AT_ONCE = 2**22

# From a batch's pairs and its queries' positions to one row of results per query.
Reducer = Callable[[Pairs, np.ndarray], np.ndarray]


@record("neighbours")
@dataclass(frozen=True)
class Neighbours:
    """The training rows of a space. Equal rows are searched as one point."""

    space: Space
    points: np.ndarray
    point_of_row: np.ndarray

    @classmethod
    def of(cls, space: Space, table: Table) -> "Neighbours":
        points = np.empty((table.n_rows, len(space.attributes)))
        for rows in table.row_spans():
            points[rows] = space.points(table, rows)
        examples, point_of_row = distinct_rows(points)
        return cls(space, points[examples], point_of_row)

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.point_of_row)

    @cached_property
    def index(self) -> tuple[Layout, Tree]:
        """Not saved with a model, so that the search can change between releases."""
        layout = Layout.of(self.points, self.space.metric)
        return layout, build_tree(layout.coordinates(self.points), layout)

    def search(
        self, queries: Table | np.ndarray, k: int, reduce: Reducer, workers: Workers
    ) -> np.ndarray:
        """One row of `reduce` for each query, given its k nearest rows and their ties."""
        n_queries = queries.n_rows if isinstance(queries, Table) else len(queries)
        k, results = min(k, len(self.point_of_row)), []
        for rows in spans(n_queries, _CELLS_AT_ONCE // self.points.shape[1]):
            block = (
                self.space.points(queries, rows) if isinstance(queries, Table) else queries[rows]
            )
            results.append(self._search_block(block, rows.start, k, reduce, workers))
        return np.concatenate(results)

    def _search_block(
        self, queries: np.ndarray, first: int, k: int, reduce: Reducer, workers: Workers
    ) -> np.ndarray:
        layout, tree = self.index
        coordinates = layout.coordinates(queries)
        order = np.argsort(home_leaves(coordinates, tree))  # so that a batch shares its tiles
        step = np.clip(_STEPS_PER_TASK // self.points.size, 8, max(min(2**15 // k, 1024), 8))
        if len(queries) * self.points.size > _STEPS_PER_TASK // 200:
            step = min(step, -(-len(queries) // workers.count))

        def search_batch(rows: np.ndarray, room: int = 0) -> np.ndarray:
            room = room or len(rows) * (12 * k + 100)
            pairs = self._find(Batch.of(queries[rows], coordinates[rows], layout), k, room)
            if pairs is not None:
                return reduce(pairs, first + rows)
            if room < _MOST_PAIRS or len(rows) == 1:
                return search_batch(rows, 4 * room)
            return np.concatenate([search_batch(half, room) for half in np.array_split(rows, 2)])

        batches = [order[rows] for rows in spans(len(queries), step)]
        results = np.concatenate(list(workers.map(search_batch, batches, "Searching")))
        return results[np.argsort(order)]

    def _find(self, batch: Batch, k: int, room: int) -> Pairs | None:
        """None if the search needs room for more pairs."""
        heaps = np.full((len(batch.points), k), np.inf)
        queries, points, counts = np.empty((3, room), dtype=np.int64)
        found = Pairs(queries, points, np.empty(room), counts)
        n_found = collect(
            batch, self.points, self.counts, self.space.metric, *self.index, heaps, found
        )
        if n_found < 0:
            return None
        found = found.take(
            np.flatnonzero(found.distances[:n_found] <= heaps[queries[:n_found], 0] + TIE)
        )
        return found.take(
            np.lexsort([found.points, found.distances, found.queries.astype(np.uint16)])
        )

    def nearest_rows(
        self, queries: Table | None, k: int, workers: Workers
    ) -> tuple[np.ndarray, np.ndarray]:
        """Distances and positions of the k nearest rows, ties by position.

        With no queries, the training rows' own neighbours, each row leaving itself out.
        """
        n_wanted = k + (queries is None)
        by_point, first_of_point = self._rows_by_point

        def list_rows(pairs: Pairs, _: np.ndarray) -> np.ndarray:
            owners, places = concatenated_ranges(
                first_of_point[pairs.points], np.minimum(pairs.counts, n_wanted)
            )
            pairs, rows = pairs.take(owners), by_point[places]
            order = np.lexsort([rows, pairs.distances, pairs.queries])
            chosen = order[pairs.starts()[:, None] + np.arange(n_wanted)]
            return np.rec.fromarrays([pairs.distances[chosen], rows[chosen]], names="distance,row")

        found = self.search(
            self.points if queries is None else queries, n_wanted, list_rows, workers
        )
        if queries is None:
            found = found[self.point_of_row]
            is_self = found["row"] == np.arange(len(found))[:, None]
            others = np.argsort(is_self, axis=1, kind="stable")[:, :k]
            found = np.take_along_axis(found, others, axis=1)
        return np.array(found["distance"]), np.array(found["row"])

    @cached_property
    def _rows_by_point(self) -> tuple[np.ndarray, np.ndarray]:
        return np.argsort(self.point_of_row, kind="stable"), np.cumsum(self.counts) - self.counts

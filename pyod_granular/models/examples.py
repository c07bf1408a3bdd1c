"""A classifier's training rows: the points to search, and the classes found at each."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..neighbours import Neighbours, Pairs, Reducer
from ..saving import record
from ..table import Table
from ..utils.parallel import Workers
from ..utils.ragged import concatenated_ranges


@record("examples")
@dataclass(frozen=True)
class Examples:
    """An example stands for the rows of one class at one point. They rise by point."""

    neighbours: Neighbours
    points: np.ndarray  # as positions in `neighbours.points`
    labels: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, neighbours: Neighbours, labels: np.ndarray) -> "Examples":
        n_classes = labels.max() + 1
        keys, counts = np.unique(neighbours.point_of_row * n_classes + labels, return_counts=True)
        return cls(neighbours, keys // n_classes, keys % n_classes, counts)

    @cached_property
    def _edges(self) -> np.ndarray:
        return np.searchsorted(self.points, np.arange(self.points[-1] + 2))

    def search(
        self, queries: Table | np.ndarray, k: int, reduce: Reducer, workers: Workers
    ) -> np.ndarray:
        """As `Neighbours.search`, with examples in place of the pairs' points."""

        def by_example(pairs: Pairs, positions: np.ndarray) -> np.ndarray:
            first = self._edges[pairs.points]
            owners, examples = concatenated_ranges(first, self._edges[pairs.points + 1] - first)
            pairs = pairs.take(owners)._replace(points=examples, counts=self.counts[examples])
            return reduce(pairs, positions)

        return self.neighbours.search(queries, k, by_example, workers)

"""How verdicts move the scores of similar rows."""

from dataclasses import dataclass

import numpy as np

from ...metric.distance import fill_distances
from ...metric.scaling import Scaling
from ...metric.space import Space
from ...saving import record
from ...table import Table
from ...utils.parallel import Workers


@record("guidance")
@dataclass(frozen=True)
class Guidance:
    space: Space
    reviewed: np.ndarray
    pulls: np.ndarray

    @classmethod
    def fit(cls, table: Table, rows: np.ndarray, is_outlier: np.ndarray, unit: float) -> "Guidance":
        space = Space.weighted_sum(Scaling.minmax(table.ranges), np.ones(table.n_attributes))
        reviewed = np.ascontiguousarray(space.points(table, rows).T)
        kernel = _kernel(space, space.points(table, rows), reviewed)
        pulls = np.linalg.solve(kernel + 0.1 * np.eye(len(rows)), 8 * is_outlier - 4.0)
        return cls(space, reviewed, pulls * unit)

    def corrections(self, table: Table, workers: Workers) -> np.ndarray:
        def of_rows(rows: slice) -> np.ndarray:
            kernel = _kernel(self.space, self.space.points(table, rows), np.array(self.reviewed))
            return (kernel * self.pulls).sum(axis=1)

        return np.concatenate(list(workers.map(of_rows, table.row_spans(2048))))


def _kernel(space: Space, points: np.ndarray, columns: np.ndarray) -> np.ndarray:
    distances = np.empty((len(points), columns.shape[1]))
    fill_distances(points, columns, space.metric, distances)
    return np.exp(-8 * distances / len(columns))

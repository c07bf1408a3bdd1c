"""What `HybridMetric` and the classifiers share: `kneighbors`."""

from typing import Any

import numpy as np

from ..metric.scaling import SCALINGS, Scaling
from ..metric.space import INTERVAL_METRICS, Space
from ..neighbours import Neighbours
from ..table import Table
from ..utils.checks import COUNT, one_of, require
from ..utils.parallel import Workers
from .base import TableEstimator

SPACE_CONSTRAINTS = {"scaling": one_of(SCALINGS), "interval_metric": one_of(INTERVAL_METRICS)}


class NeighbourEstimator(TableEstimator):
    _neighbours: Neighbours
    _n_neighbors = 5

    def kneighbors(
        self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> np.ndarray | tuple[np.ndarray, np.ndarray]:
        """The exact nearest training rows, nearest first and ties by position.

        Parameters
        ----------
        X : table, default=None
            The queries. None asks for the training rows' neighbours, each leaving itself out.
        n_neighbors : int, default=None
            A classifier's own number if None; 5 for `HybridMetric`.
        return_distance : bool, default=True

        Returns
        -------
        distances, positions : ndarray of shape (n_queries, n_neighbors)
            Only the positions if `return_distance` is false.
        """
        self.fitted_schema()
        k = self._n_neighbors if n_neighbors is None else n_neighbors
        COUNT.check("n_neighbors", k)
        n_rows = len(self._neighbours.point_of_row) - (X is None)
        require(k <= n_rows, "n_neighbors", f"at most the {n_rows} rows to choose from", k)
        queries = None if X is None else self.read(X)
        distances, rows = self._nearest_rows(queries, int(k))
        return (distances, rows) if return_distance else rows

    def _nearest_rows(self, queries: Table | None, k: int) -> tuple[np.ndarray, np.ndarray]:
        return self._neighbours.nearest_rows(queries, k, self._workers)


def named_space(
    metric: str, scaling: str | None, interval_metric: str, table: Table, workers: Workers
) -> Space:
    return Space.named(
        metric, table.schema, Scaling.named(scaling, table, workers), interval_metric
    )

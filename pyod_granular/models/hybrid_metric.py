"""Distances and fuzzy similarities between the rows of mixed tables."""

from collections.abc import Callable
from functools import reduce
from typing import Any, ClassVar, Self

import numpy as np

from ..metric.distance import Metric, fill_distances
from ..metric.space import METRICS
from ..neighbours import Neighbours
from ..table import read_new
from ..utils.checks import POSITIVE, Constraint, one_of
from ..utils.parallel import spans
from .neighbour_estimator import SPACE_CONSTRAINTS, NeighbourEstimator, named_space

_T_NORMS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "product": np.multiply,
    "min": np.minimum,
    "lukasiewicz": lambda a, b: np.maximum(a + b - 1, 0),
    "cosine": lambda a, b: np.maximum(a * b - np.sqrt((1 - a * a) * (1 - b * b)), 0),
}


class HybridMetric(NeighbourEstimator):
    """A distance between rows, on scales that `fit` fixes once.

    Parameters
    ----------
    metric : {"hfsc", "hybrid", "hmom", "heom"}, default="hfsc"
        "hfsc" adds a numeric, an interval and a categorical distance. "hybrid" is the number of
        mismatches plus the Euclidean distance. "hmom" and "heom" are the sum and the Euclidean
        norm of all per-attribute differences.
    {metric parameters}
    {table parameters}

    References
    ----------
    For "hfsc": "k-NN Classifier Based on Hybrid-Attribute Fuzzy Similarity" (in Chinese).

    For "hybrid": "Anomaly Detection Based on Hybrid Kernelized Fuzzy Density".

    Examples
    --------
    >>> from pyod_granular import HybridMetric
    >>> metric = HybridMetric("hmom").fit([[20, "clerk"], [60, "nurse"]])
    >>> metric.pairwise([[30, "clerk"]], [[20, "clerk"], [60, "nurse"]])
    array([[0.25, 1.75]])
    """

    _constraints: ClassVar[dict[str, Constraint]] = {"metric": one_of(METRICS), **SPACE_CONSTRAINTS}

    def __init__(
        self,
        metric: str = "hfsc",
        scaling: str | None = "minmax",
        interval_metric: str = "aligned",
        *,
        categorical_features: Any = "auto",
        interval_features: Any = None,
        ignore_features: Any = None,
        n_jobs: int | None = -1,
        verbose: bool = False,
    ) -> None:
        self.metric = metric
        self.scaling = scaling
        self.interval_metric = interval_metric
        self.categorical_features = categorical_features
        self.interval_features = interval_features
        self.ignore_features = ignore_features
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None) -> Self:
        """Settle the kinds and scales, and keep the rows for `kneighbors`."""
        table = self.read_training(X)
        with self._draft(table.schema) as draft:
            space = named_space(
                self.metric, self.scaling, self.interval_metric, table, self._workers
            )
            draft._metric, draft._neighbours = self.metric, Neighbours.of(space, table)
        return self

    def pairwise(self, A: Any, B: Any = None) -> np.ndarray:
        """Distances from the rows of A to those of B, or of A itself.

        The result serves as ``metric="precomputed"`` in scikit-learn.
        """
        return self._matrix(A, B, None)

    def similarity(
        self, A: Any, B: Any = None, *, p: float = 1.0, t_norm: str = "product", delta: float = 0.04
    ) -> np.ndarray:
        """Fuzzy similarities in [0, 1] from the rows of A to those of B, or of A itself.

        Under "hybrid" this is HKFD's kernel relation, exp(-d**2 / delta). Under "hfsc" it joins
        exp(-p * d) of the numeric, interval and categorical distances by `t_norm`: "product",
        "min", "lukasiewicz" or "cosine". Under the others it is exp(-p * d).
        """
        POSITIVE.check("p", p)
        POSITIVE.check("delta", delta)
        one_of(_T_NORMS).check("t_norm", t_norm)

        def convert(measure: Callable[[Metric], np.ndarray], metric: Metric) -> np.ndarray:
            if self._metric == "hybrid":
                return np.exp(-(measure(metric) ** 2) / delta)
            parts = map(metric.group, range(len(metric.euclidean)))
            return reduce(_T_NORMS[t_norm], (np.exp(-p * measure(part)) for part in parts))

        return self._matrix(A, B, convert)

    def _matrix(self, A: Any, B: Any, convert: Callable[..., np.ndarray] | None) -> np.ndarray:
        first = second = self.read(A)
        if B is not None:  # under A's schema, so that both give an unknown category one code
            second = read_new(B, first.schema, type(self).__name__, self._workers)
        space = self._neighbours.space
        columns = np.ascontiguousarray(space.points(second).T)
        matrix = np.empty((first.n_rows, second.n_rows))

        def fill(rows: slice) -> None:
            points = space.points(first, rows)

            def measure(metric: Metric) -> np.ndarray:
                fill_distances(points, columns, metric, matrix[rows])
                return matrix[rows]

            if convert:
                matrix[rows] = convert(measure, space.metric)
            else:
                measure(space.metric)

        blocks = spans(first.n_rows, max(2**23 // columns.size, 4))
        self._workers.run(fill, blocks, "Measuring")
        return matrix

"""HFSC: the k-nearest-neighbour classifier on hybrid-attribute fuzzy similarity."""

from typing import Any, ClassVar

import numpy as np

from ..neighbours import TIE, Neighbours, Pairs
from ..table import Table
from ..utils.checks import COUNT, POSITIVE, Constraint, one_of
from .classifier import NeighbourClassifier
from .examples import Examples
from .neighbour_estimator import SPACE_CONSTRAINTS, named_space


class HFSC(NeighbourClassifier):
    """The k most similar training rows vote, with similarity exp(-p * (d_n + d_i + d_c)).

    d_n, d_i and d_c are the distances over the numeric, interval and categorical columns. Rows
    tied at the k-th distance share the remaining votes, so the order of the rows cannot matter.
    `AdaptiveHFSC` is usually more accurate.

    Parameters
    ----------
    n_neighbors : int, default=5
        The number of votes. With fewer training rows than this, all of them vote.
    p : float, default=1.0
        How fast similarity falls with distance. It matters only with ``weights="similarity"``.
    weights : {"uniform", "similarity"}, default="uniform"
        Whether votes are equal or count by similarity.
    {metric parameters}
    {table parameters}

    Attributes
    ----------
    classes_ : ndarray
        The class labels, sorted.
    {table attributes}

    Examples
    --------
    >>> from pyod_granular import HFSC
    >>> rows = [[30, "[35, 40]"], [34, "[36, 40]"], [61, "[5, 20]"], [66, "[0, 10]"]]
    >>> HFSC(n_neighbors=3).fit(rows, ["full", "full", "part", "part"]).predict([[58, "[8, 16]"]])
    array(['part'], dtype='<U4')
    """

    _constraints: ClassVar[dict[str, Constraint]] = {
        "n_neighbors": COUNT,
        "p": POSITIVE,
        "weights": one_of(("uniform", "similarity")),
        **SPACE_CONSTRAINTS,
    }

    def __init__(
        self,
        n_neighbors: int = 5,
        p: float = 1.0,
        weights: str = "uniform",
        scaling: str | None = "minmax",
        interval_metric: str = "aligned",
        *,
        categorical_features: Any = "auto",
        interval_features: Any = None,
        ignore_features: Any = None,
        n_jobs: int | None = -1,
        verbose: bool = False,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.p = p
        self.weights = weights
        self.scaling = scaling
        self.interval_metric = interval_metric
        self.categorical_features = categorical_features
        self.interval_features = interval_features
        self.ignore_features = ignore_features
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _learn(self, table: Table, labels: np.ndarray) -> None:
        space = named_space("hfsc", self.scaling, self.interval_metric, table, self._workers)
        self._examples = Examples.of(Neighbours.of(space, table), labels)
        self._n_neighbors = min(int(self.n_neighbors), table.n_rows)
        self._decay = float(self.p) if self.weights == "similarity" else 0.0

    def _votes(self, pairs: Pairs) -> np.ndarray:
        # Measured from the nearest row, since the similarity itself underflows.
        excess = pairs.distances - pairs.kth_distance(1)[pairs.queries]
        return _vote_counts(pairs, self._n_neighbors) * np.exp(-self._decay * excess)


def _vote_counts(pairs: Pairs, k: int) -> np.ndarray:
    """Each pair's part of k votes. Rows tied at the k-th distance share those that remain."""
    beyond = pairs.distances - pairs.kth_distance(k)[pairs.queries]
    inside, tied = pairs.counts * (beyond < -TIE), pairs.counts * (np.abs(beyond) <= TIE)
    share = (k - np.bincount(pairs.queries, inside)) / np.bincount(pairs.queries, tied)
    return inside + tied * np.minimum(share, 1)[pairs.queries]

"""HFSC: the k-nearest-neighbour classifier on hybrid-attribute fuzzy similarity."""

from typing import Any, ClassVar

import numpy as np

from ..neighbours import TIE, Neighbours, Pairs
from ..table import Table
from ..utils.checks import COUNT, POSITIVE, Constraint, one_of
from .classifier import NeighbourClassifier
from .neighbour_estimator import SPACE_CONSTRAINTS, named_space
from .voters import Voters

_MOST_COPIES = 2**31  # of one row, so that counts cannot overflow


class HFSC(NeighbourClassifier):
    """The k most similar training rows vote, with similarity exp(-p * (d_n + d_i + d_c)).

    d_n, d_i and d_c are the distances over the numeric, interval and categorical columns. Rows
    tied at the k-th distance share the remaining votes, so the order of the rows cannot matter.
    A tied vote goes to the class with the nearest row, then to the first class.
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
    class_weight : dict or "balanced", default=None
        A factor on the sample weights of each class; a row of weight 3 has three of the k votes.
        "balanced" finds rare classes, by giving all classes the same total weight.
    {table parameters}

    Attributes
    ----------
    classes_ : ndarray
        The class labels, sorted.
    {table attributes}

    References
    ----------
    "k-NN Classifier Based on Hybrid-Attribute Fuzzy Similarity" (in Chinese).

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
        class_weight: Any = None,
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
        self.class_weight = class_weight
        self.categorical_features = categorical_features
        self.interval_features = interval_features
        self.ignore_features = ignore_features
        self.n_jobs = n_jobs
        self.verbose = verbose

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's share of the votes, in the order of `classes_`."""
        table, k = self.read(X), self._n_neighbors

        def shares(pairs: Pairs, _: np.ndarray) -> np.ndarray:
            strengths = _part_among_nearest(pairs, k)
            if self._decay:  # measured from the nearest row, since the similarity itself underflows
                strengths *= np.exp(-self._decay * (pairs.distances - pairs.kth_distance(1)))
            return self._voters.shares(pairs, strengths)

        return self._neighbours.search(table, k, shares, self._workers)

    def _learn(
        self, table: Table, labels: np.ndarray, weights: np.ndarray, class_factors: np.ndarray
    ) -> None:
        copies = _places(weights, class_factors[labels])
        copied = _with_copies(table, copies)
        space = named_space("hfsc", self.scaling, self.interval_metric, copied, self._workers)
        neighbours = Neighbours.of(space, table, copies)
        self._voters = Voters.of(
            neighbours, labels, weights * class_factors[labels], len(self.classes_)
        )
        self._n_neighbors = int(min(self.n_neighbors, copies.sum()))
        self._decay = float(self.p) if self.weights == "similarity" else 0.0


def _places(weights: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """How many of the k places each row takes. A whole weight is so many copies, each rounded.

    A light row still takes a whole place, or small weights would make every row a neighbour.
    """
    n_copies = np.where(weights % 1 == 0, weights, 1)
    each = np.maximum((weights / n_copies * factors).round(), 1)
    return np.minimum(n_copies * each, _MOST_COPIES)


def _with_copies(table: Table, copies: np.ndarray) -> Table:
    """The rows that set the scales. Beyond a few times the table's size, copies are thinned."""
    if copies.max() == 1:
        return table
    thinning = min(max(4 * table.n_rows, 100_000) / copies.sum(), 1)
    return table.take(np.repeat(np.arange(table.n_rows), np.ceil(copies * thinning).astype(int)))


def _part_among_nearest(pairs: Pairs, k: int) -> np.ndarray:
    """1 within the k-th distance and 0 beyond it. Rows tied at it share the places that remain."""
    beyond = pairs.distances - pairs.kth_distance(k)
    inside, tied = beyond < -TIE, np.abs(beyond) <= TIE
    n_inside, n_tied = (np.bincount(pairs.queries, pairs.counts * each) for each in (inside, tied))
    return inside + tied * np.minimum((k - n_inside) / n_tied, 1)[pairs.queries]

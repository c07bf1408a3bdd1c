"""AdaptiveHFSC: a nearest-neighbour classifier that learns its distance and its k."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...metric.duplicates import distinct_rows
from ...metric.space import Space
from ...neighbours import Neighbours
from ...table import Table
from ...utils.blas import one_blas_thread
from ..classifier import NeighbourClassifier
from ..explainer import Calibrated
from ..voters import Voters
from .examples import Examples, row_weights
from .ranks import RankBlend
from .relevance import mutual_information, refined_weights
from .votes import CalibratedVotes

_BASE_WEIGHT = 0.2  # every attribute's, beside a mean of 1, since some only matter together
_MISMATCH = 1.5  # two categories differ by about as much as two unequal z-scores


class AdaptiveHFSC(NeighbourClassifier):
    """The classifier to try first: nothing to tune, everything learned in `fit`.

    The distance is a weighted sum of per-attribute differences, with numbers on a scale half-way
    between z-scores and ranks. Weights start from each attribute's mutual information with the
    class and are refined on the training rows' neighbourhoods. A vote fades to 0 at the query's
    (k + 1)-th neighbour. The votes are shrunk toward a logistic model with a curve for each
    number and a few pairwise rules, which makes the probabilities calibrated and never 0.
    A row far from all others leans to the classes whose own rows are scattered.
    Leave-one-out votes choose k and the amount of shrinking.

    Parameters
    ----------
    class_weight : dict or "balanced", default=None
        A factor on the weight of each class, and so on its odds. "balanced" finds rare classes, by
        giving the probabilities that would hold if all classes were equally common.
    {table parameters}

    Attributes
    ----------
    feature_weights_ : ndarray of shape (n_features_in_,)
        Each input column's weight in the distance, adding up to 1.
    n_neighbors_ : int
        The chosen k. Equal training rows count as one neighbour, with the weight of them all.
    classes_ : ndarray
        The class labels, sorted.
    {table attributes}

    Examples
    --------
    >>> import numpy as np
    >>> from pyod_granular import AdaptiveHFSC
    >>> X = np.random.default_rng(0).normal(size=(200, 4))
    >>> int(AdaptiveHFSC().fit(X, X[:, 2] > 0).feature_weights_.argmax())
    2
    """

    def __init__(
        self,
        *,
        class_weight: Any = None,
        categorical_features: Any = "auto",
        interval_features: Any = None,
        ignore_features: Any = None,
        n_jobs: int | None = -1,
        verbose: bool = False,
    ) -> None:
        self.class_weight = class_weight
        self.categorical_features = categorical_features
        self.interval_features = interval_features
        self.ignore_features = ignore_features
        self.n_jobs = n_jobs
        self.verbose = verbose

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's probability, in the order of `classes_`."""
        table = self.read(X)
        return self._votes.probabilities(table, self._workers)

    @property
    def _voters(self) -> Voters:  # type: ignore[override]
        return self._votes.voters

    @property
    def _calibrated(self) -> Calibrated | None:  # type: ignore[override]
        return self._votes if isinstance(self._votes, CalibratedVotes) else None  # not in 0.1.0

    def _learn(
        self, table: Table, labels: np.ndarray, weights: np.ndarray, class_factors: np.ndarray
    ) -> None:
        voters = Voters.of(self._unweighted_neighbours(table), labels, weights, len(self.classes_))
        units = row_weights(voters)
        examples = Examples.of(replace(voters, weights=voters.weights / units[voters.labels]))

        space = voters.neighbours.space
        relevance = np.sqrt(mutual_information(examples))
        start = relevance / (relevance.mean() or 1) + _BASE_WEIGHT
        start[space.n_numbers :] *= _MISMATCH
        with one_blas_thread():
            refined = refined_weights(examples.with_attribute_weights(start), self._workers)
            refined = refined / refined.sum()
            examples = examples.with_attribute_weights(refined)
            self._votes = CalibratedVotes.fit(examples, class_factors * units, self._workers)
        self.n_neighbors_ = self._n_neighbors = self._votes.k
        by_attribute = np.bincount(space.attributes, refined, table.n_attributes)
        self.feature_weights_ = table.schema.sum_by_column(by_attribute)

    def _unweighted_neighbours(self, table: Table) -> Neighbours:
        """Equal rows count once, in the scales and among the k neighbours."""
        rows, distinct_of_row = distinct_rows(np.hstack([table.numbers(), table.codes()]))
        distinct = table.take(rows)
        varies = _varies(distinct)
        scaling = RankBlend.fit(distinct, self._workers)
        space = Space.weighted_sum(scaling, (varies | ~varies.any()).astype(float))
        neighbours = Neighbours.of(space, distinct)
        point_of_row = neighbours.point_of_row[distinct_of_row]
        return replace(neighbours, point_of_row=point_of_row, counts=neighbours.counts.clip(max=1))


def _varies(table: Table) -> np.ndarray:
    ranges = table.ranges
    numeric = (ranges.span > 0) | (ranges.n_missing % table.n_rows > 0)
    return np.array([*numeric, *(codes.min() < codes.max() for codes in table.stored_codes)])

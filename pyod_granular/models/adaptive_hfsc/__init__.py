"""AdaptiveHFSC: a nearest-neighbour classifier that learns its distance and its k."""

from typing import Any

import numpy as np

from ...metric.space import Space
from ...neighbours import TIE, Neighbours, Pairs
from ...table import Table
from ..classifier import NeighbourClassifier
from ..examples import Examples
from .ranks import RankBlend
from .relevance import anchors, mutual_information, refined_weights

_SIZES = (1, 2, 3, 5, 7, 10, 14, 20, 28, 40, 56)
_BASE_WEIGHT = 0.2  # every attribute's, beside a mean of 1, since some only matter together
_MISMATCH = 1.5  # two categories differ by about as much as two unequal z-scores


class AdaptiveHFSC(NeighbourClassifier):
    """The classifier to try first: nothing to tune, everything learned in `fit`.

    The distance is a weighted sum of per-attribute differences, with numbers on a scale half-way
    between z-scores and ranks. Weights start from each attribute's mutual information with the
    class and are refined on the training rows' neighbourhoods. A vote fades to 0 at the query's
    (k + 1)-th neighbour, and k has the best leave-one-out Brier score.

    Parameters
    ----------
    {table parameters}

    Attributes
    ----------
    feature_weights_ : ndarray of shape (n_features_in_,)
        Each input column's weight in the distance, adding up to 1.
    n_neighbors_ : int
        The chosen k.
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

    _extra_neighbours = 1

    def __init__(
        self,
        *,
        categorical_features: Any = "auto",
        interval_features: Any = None,
        ignore_features: Any = None,
        n_jobs: int | None = -1,
        verbose: bool = False,
    ) -> None:
        self.categorical_features = categorical_features
        self.interval_features = interval_features
        self.ignore_features = ignore_features
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _learn(self, table: Table, labels: np.ndarray) -> None:
        scaling = RankBlend.fit(table, self._workers)
        relevance = np.sqrt(mutual_information(table, labels))
        weights = relevance / (relevance.mean() or 1) + _BASE_WEIGHT
        weights[table.n_numbers :] *= _MISMATCH
        varies = _varies(table)
        weights *= varies if varies.any() else 1
        if table.n_rows > 2:
            first = Examples.of(Neighbours.of(Space.weighted_sum(scaling, weights), table), labels)
            weights[first.neighbours.space.attributes] = refined_weights(first, self._workers)
        weights /= weights.sum()
        self._examples = Examples.of(
            Neighbours.of(Space.weighted_sum(scaling, weights), table), labels
        )
        self.feature_weights_ = table.schema.sum_by_column(weights)
        self.n_neighbors_ = self._n_neighbors = self._best_size(table.n_rows)

    def _best_size(self, n_rows: int) -> int:
        sizes, examples = [k for k in _SIZES if k < n_rows - 1], self._examples
        if not sizes:
            return 1
        chosen = anchors(examples)

        def brier_scores(pairs: Pairs, batch: np.ndarray) -> np.ndarray:
            pairs, scores = pairs.without_one_row_of(chosen[batch]), []
            for k in sizes:
                errors = self._tally(pairs, _fading_votes(pairs, k))
                errors[np.arange(len(batch)), examples.labels[chosen[batch]]] -= 1
                scores.append((errors**2).sum(axis=1))
            return np.column_stack(scores)

        scores = examples.search(
            examples.neighbours.points[examples.points[chosen]],
            sizes[-1] + 2,
            brier_scores,
            self._workers,
        )
        return sizes[scores.mean(axis=0).round(9).argmin()]

    def _votes(self, pairs: Pairs) -> np.ndarray:
        return _fading_votes(pairs, self._n_neighbors)


def _fading_votes(pairs: Pairs, k: int) -> np.ndarray:
    """1 at the nearest row, falling as a square to 0 at the (k + 1)-th. Ties vote alike."""
    nearest, edge = (pairs.kth_distance(rank)[pairs.queries] for rank in (1, k + 1))
    closeness = np.maximum(edge - pairs.distances, 0) / np.maximum(edge - nearest, TIE)
    return pairs.counts * np.where(
        edge - nearest > TIE, closeness**2, pairs.distances <= edge + TIE
    )


def _varies(table: Table) -> np.ndarray:
    ranges = table.ranges
    numeric = (ranges.span > 0) | (ranges.n_missing % table.n_rows > 0)
    return np.array([*numeric, *(codes.min() < codes.max() for codes in table.stored_codes)])

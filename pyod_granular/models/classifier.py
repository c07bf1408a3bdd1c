"""The base of the classifiers: labels and weights in, probabilities out."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import ClassifierMixin

from ..table import Table
from ..utils.checks import Constraint
from .labels import CLASS_WEIGHT, encode_labels, read_class_weight, read_sample_weight
from .neighbour_estimator import NeighbourEstimator


class NeighbourClassifier(ClassifierMixin, NeighbourEstimator, ABC):
    """A subclass supplies `_learn`, `_neighbours` and `predict_proba`."""

    class_weight: Any
    _constraints: ClassVar[dict[str, Constraint]] = {"class_weight": CLASS_WEIGHT}
    _kept_rows: np.ndarray | None  # the rows of a weight above 0, unless that is all of them

    @abstractmethod
    def _learn(
        self, table: Table, labels: np.ndarray, weights: np.ndarray, class_factors: np.ndarray
    ) -> None:
        """Labels are positions in `classes_`. A row counts its weight times its class's factor."""

    @abstractmethod
    def predict_proba(self, X: Any) -> np.ndarray:
        """Rows by classes, in the order of `classes_`."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit on a table and its class labels, which may be of any type.

        A `sample_weight` of 3 counts as three copies of the row, and 0 leaves the row out.
        """
        table = self.read_training(X)
        classes, labels = encode_labels(y, table.n_rows)
        weights = read_sample_weight(sample_weight, table.n_rows)
        factors = read_class_weight(self.class_weight, classes, np.bincount(labels, weights))
        kept = np.flatnonzero(weights * factors[labels])
        if not len(kept):
            raise ValueError("Every row's weight is zero. Check sample_weight and class_weight.")
        with self._draft(table.schema) as draft:
            draft.classes_, draft._kept_rows = classes, None
            if len(kept) < table.n_rows:
                table, draft._kept_rows = table.take(kept), kept
            draft._learn(table, labels[kept], weights[kept], factors)
            _ = draft._neighbours.index  # built now, so that the first prediction is not slow
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The class with the highest value in `predict_proba`."""
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]

    def _nearest_rows(self, queries: Table | None, k: int) -> tuple[np.ndarray, np.ndarray]:
        if self._kept_rows is None:
            return super()._nearest_rows(queries, k)
        if queries is None:
            raise ValueError("kneighbors needs X, since the model left out the rows of weight 0.")
        distances, rows = super()._nearest_rows(queries, k)
        return distances, self._kept_rows[rows]

"""The base of the classifiers: labels and weights in; probabilities and their reasons out."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin

from ..neighbours import Neighbours
from ..table import Table
from ..utils.checks import Constraint
from .explainer import Calibrated, Explainer, Settings, TrainingRows
from .labels import CLASS_WEIGHT, encode_labels, find_labels, read_class_weight, read_sample_weight
from .neighbour_estimator import NeighbourEstimator
from .voters import Voters


class NeighbourClassifier(ClassifierMixin, NeighbourEstimator, ABC):
    """A subclass supplies `_learn`, `_voters` and `predict_proba`, and may have a `_calibrated`."""

    class_weight: Any
    _constraints: ClassVar[dict[str, Constraint]] = {"class_weight": CLASS_WEIGHT}
    _kept_rows: np.ndarray | None  # the rows of a weight above 0, unless that is all of them
    _voters: Voters
    _calibrated: Calibrated | None = None
    _rows: TrainingRows
    _class_factors: np.ndarray
    _settings: Settings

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
            draft.classes_, draft._kept_rows, index = classes, None, table.row_labels()
            if len(kept) < table.n_rows:
                table, draft._kept_rows, index = table.take(kept), kept, index[kept]
            draft._rows = TrainingRows.of(index, labels[kept])
            draft._class_factors, draft._settings = factors, Settings()
            draft._learn(table, labels[kept], weights[kept], factors)
            draft._neighbours.prepare()
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The class with the highest value in `predict_proba`."""
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]

    def explain(self, X: Any) -> pd.DataFrame:
        """Each cell's part in its row's predicted class, against the runner-up.

        Returns
        -------
        DataFrame
            X's rows by the input columns. A positive value speaks for the predicted class, and
            ignored columns are 0. `AdaptiveHFSC` gives log odds. `HFSC` gives how much nearer the
            cell puts the row to the nearest rows of its class than to those of the runner-up.
        """
        table = self.read(X)
        parts = self._explainer.parts(table, self.predict_proba(table), self._workers)
        return pd.DataFrame(parts.T, table.row_labels(), self._schema.names, copy=False)

    def reasons(self, X: Any) -> pd.Series:
        """Why each row gets its predicted class, in the table's own names and units.

        Returns
        -------
        Series
            On X's index. A reason names the cells with the largest parts in `explain`, the three
            nearest training rows by their index labels, and what those have in common with the row.
        """
        table = self.read(X)
        reasons = self._explainer.reasons(table, self.predict_proba(table), self._workers)
        return pd.Series(reasons, table.row_labels(), name="reason")

    def suspect_labels(self, X: Any, y: Any) -> pd.DataFrame:
        """The labels that are probably wrong, worst first.

        X and y may be the training rows, none of which vouches for itself, or new ones. A label is
        not listed only because its class is hard to predict. One that is not in `classes_` is
        listed, with a score of 1.

        Returns
        -------
        DataFrame
            `row` is X's index label, `label` is y's value, and `expected` is the likeliest other
            class. `score` is roughly the chance that the label is wrong, and is above 0.5. `reason`
            is as in `reasons`.
        """
        table = self.read(X)
        given, labels = find_labels(y, table.n_rows, self.classes_)
        return self._explainer.suspects(table, given, labels, self._workers)

    @property
    def _neighbours(self) -> Neighbours:  # type: ignore[override]
        return self._voters.neighbours

    @cached_property
    def _explainer(self) -> Explainer:
        fitted = self._voters, self._rows, self.classes_, self._class_factors
        return Explainer(*fitted, self._settings, self._calibrated)

    def _nearest_rows(self, queries: Table | None, k: int) -> tuple[np.ndarray, np.ndarray]:
        if self._kept_rows is None:
            return super()._nearest_rows(queries, k)
        if queries is None:
            raise ValueError("kneighbors needs X, since the model left out the rows of weight 0.")
        distances, rows = super()._nearest_rows(queries, k)
        return distances, self._kept_rows[rows]

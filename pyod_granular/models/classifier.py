"""The base of the classifiers: labels in, votes out."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from ..neighbours import TIE, Neighbours, Pairs, Reducer
from ..table import Table
from .examples import Examples
from .neighbour_estimator import NeighbourEstimator

_NUDGE = 1e-10


class NeighbourClassifier(ClassifierMixin, NeighbourEstimator, ABC):
    """A subclass supplies `_learn` and `_votes`."""

    _extra_neighbours = 0  # how many beyond the k-th `_votes` looks at
    _examples: Examples

    @property
    def _neighbours(self) -> Neighbours:  # type: ignore[override]
        return self._examples.neighbours

    @abstractmethod
    def _learn(self, table: Table, labels: np.ndarray) -> None:
        """Set `_examples` and `_n_neighbors`. Labels are positions in `classes_`."""

    @abstractmethod
    def _votes(self, pairs: Pairs) -> np.ndarray:
        """The weight of each pair's vote."""

    def fit(self, X: Any, y: Any) -> Self:
        """Fit on a table and its class labels, which may be of any type."""
        table = self.read_training(X)
        with self._draft(table.schema) as draft:
            draft.classes_, labels = _encode_labels(y, table.n_rows)
            draft._learn(table, labels)
            _ = draft._neighbours.index  # built now, so that the first prediction is not slow
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's share of the votes, in the order of `classes_`."""
        return self._search(X, lambda pairs, _: self._shares(pairs))

    def predict(self, X: Any) -> np.ndarray:
        """The class with the most votes. A tie goes to the nearest row, then the first class."""
        winners = self._search(X, lambda pairs, _: self._shares(pairs).argmax(axis=1))
        return self.classes_[winners]

    def _search(self, X: Any, reduce: Reducer) -> np.ndarray:
        table, k = self.read(X), self._n_neighbors + self._extra_neighbours
        return self._examples.search(table, k, reduce, self._workers)

    def _tally(self, pairs: Pairs, votes: np.ndarray) -> np.ndarray:
        """Vote shares, as queries by classes."""
        shape = pairs.queries[-1] + 1, len(self.classes_)
        cells = pairs.queries * shape[1] + self._examples.labels[pairs.points]
        totals = np.bincount(cells, votes, minlength=shape[0] * shape[1]).reshape(shape)
        return totals / totals.sum(axis=1, keepdims=True)

    def _shares(self, pairs: Pairs) -> np.ndarray:
        shares = self._tally(pairs, self._votes(pairs))
        leading = shares >= shares.max(axis=1, keepdims=True) - _NUDGE / 10
        tied = leading.sum(axis=1) > 1
        if tied.any():
            nearest = np.full(shares.shape, np.inf)
            np.minimum.at(
                nearest, (pairs.queries, self._examples.labels[pairs.points]), pairs.distances
            )
            nearest[~leading] = np.inf
            winners = (nearest <= nearest.min(axis=1, keepdims=True) + TIE).argmax(axis=1)
            # Nudged, so that the winner is the argmax and the shares still add up to 1.
            shares[tied] *= 1 - _NUDGE
            shares[tied, winners[tied]] += _NUDGE
        return shares


def _encode_labels(y: Any, n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None.")
    if isinstance(y, list | tuple) and len(set(map(type, y))) > 1:
        y = pd.Series(y)  # NumPy would turn 1 and NaN among words into text
    y = column_or_1d(np.asarray(y), warn=True)
    if len(y) != n_rows:
        raise ValueError(f"X has {n_rows} rows but y has {len(y)} labels. Give one label per row.")
    labels, classes = pd.factorize(y.astype(object) if y.dtype.kind in "US" else y)
    if (labels < 0).any():
        raise ValueError(
            f"y has a missing label (NaN) at position {labels.argmin()}. Drop the rows without one."
        )
    classes = classes.astype(y.dtype)
    if y.dtype == object and pd.api.types.infer_dtype(classes) in (
        "integer",
        "floating",
        "boolean",
    ):
        classes = np.array(classes.tolist())
    if classes.dtype.kind in "fc":
        check_classification_targets(np.repeat(classes, 3))  # refuses continuous values
    try:
        order = np.argsort(classes)
    except TypeError:  # labels of several types
        order = np.argsort([repr(label) for label in classes])
    return classes[order], np.argsort(order)[labels]

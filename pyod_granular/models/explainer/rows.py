"""A classifier's training rows one by one: their index labels and their classes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...saving import record
from ...utils.text import printable


@record("training rows")
@dataclass(frozen=True)
class TrainingRows:
    """In the order of `Neighbours.point_of_row`."""

    names: np.ndarray | None  # None in a model that was saved without them
    labels: np.ndarray  # as positions in `classes_`

    @classmethod
    def of(cls, index: pd.Index, labels: np.ndarray) -> "TrainingRows":
        return cls(_plain(index), labels)

    def are_named(self, rows: np.ndarray, index: pd.Index) -> np.ndarray:
        """Whether each of some rows for each label of the index has that label."""
        names = _plain(index)
        if self.names is None or self.names.dtype.kind != names.dtype.kind:
            return np.zeros(rows.shape, dtype=bool)
        return self.names[rows] == names[:, None]

    def shown(self, rows: np.ndarray) -> np.ndarray | None:
        """The index labels of an array of rows, as text."""
        if self.names is None:
            return None
        distinct, places = np.unique(rows, return_inverse=True)
        texts = [printable(name) for name in pd.Index(self.names[distinct]).astype(str).tolist()]
        return np.array(texts, dtype=object)[places.reshape(rows.shape)]


def _plain(index: pd.Index) -> np.ndarray:
    """Labels other than numbers and dates become text, so that a saved model needs no pandas."""
    if isinstance(index.dtype, np.dtype) and index.dtype.kind in "iufM":
        return np.array(index)
    return np.array([str(label) for label in index.tolist()], dtype=object)

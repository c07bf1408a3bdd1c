"""Read a classifier's labels and weights."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from ..utils.checks import Constraint, is_number, require

CLASS_WEIGHT = Constraint(
    'None, "balanced" or a dict from classes to numbers of at least 0',
    lambda value: (
        all(is_number(weight) and weight >= 0 for weight in value.values())
        if isinstance(value, Mapping)
        else value is None or (isinstance(value, str) and value == "balanced")
    ),
)


def encode_labels(y: Any, n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, and the position of each row's among them."""
    if y is None:
        raise ValueError("The classifier requires y to be passed, but the target y is None.")
    if isinstance(y, list | tuple) and len(set(map(type, y))) > 1:
        y = pd.Series(y)  # NumPy would turn 1 and NaN among words into text
    y = np.asarray(y)
    if y.ndim != 1 or y.dtype.kind == "c":  # asking costs as much as the rest, on a small table
        y = column_or_1d(y, warn=True)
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


def find_labels(y: Any, n_rows: int, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's label, and its position among a fitted model's classes, or -1."""
    given, labels = encode_labels(y, n_rows)
    position_of = {label: position for position, label in enumerate(classes)}
    positions = np.array([position_of.get(label, -1) for label in given])
    if positions.max() < 0:
        raise ValueError(
            f"y holds {given[:10].tolist()}, but the classes are {classes[:10].tolist()}."
        )
    return given[labels], positions[labels]


def read_sample_weight(sample_weight: Any, n_rows: int) -> np.ndarray:
    try:
        weights = np.asarray(1 if sample_weight is None else sample_weight, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"sample_weight must hold numbers: {error}") from None
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    expected = f"one number for each of the {n_rows} rows, of shape ({n_rows},)"
    require(weights.shape == (n_rows,), "sample_weight", expected, weights.shape)
    valid = np.isfinite(weights) & (weights >= 0)
    if not valid.all():
        raise ValueError(
            f"sample_weight has {weights[valid.argmin()]} at position {valid.argmin()}. Weights "
            "must be finite and not negative."
        )
    return weights


def read_class_weight(class_weight: Any, classes: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Each class's factor, given the total sample weight of each."""
    if isinstance(class_weight, str):
        present = totals > 0
        return np.divide(totals.sum(), present.sum() * totals, np.zeros(len(totals)), where=present)
    given = class_weight or {}
    unknown = set(given).difference(classes)
    # As in scikit-learn, a class too many is no mistake, since a fold may lack one.
    if unknown and any(label not in given for label in classes):
        raise ValueError(
            f"class_weight names {sorted(unknown, key=repr)[:10]}, but the classes are "
            f"{classes[:10].tolist()}."
        )
    return np.array([given.get(label, 1) for label in classes], dtype=float)

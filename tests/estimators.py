"""The estimators that the common suite covers. A new one joins with a line in `ESTIMATORS`."""

import numpy as np
import pytest
from pyod.models.base import BaseDetector
from sklearn.base import clone

import pyod_granular as pg

ESTIMATORS = [
    pg.HKFD(),
    pg.MREOD(),
    pg.MixedOD(),
    pg.MixedEnsemble([pg.HKFD(), pg.MixedOD()]),
    pg.GuidedOD(),
    pg.MixedEncoder(),
    pg.HybridMetric(),
    pg.HFSC(),
    pg.AdaptiveHFSC(),
]
DETECTORS = [estimator for estimator in ESTIMATORS if isinstance(estimator, BaseDetector)]


def name_of(estimator):
    return type(estimator).__name__


every_estimator = pytest.mark.parametrize("estimator", ESTIMATORS, ids=name_of)
every_detector = pytest.mark.parametrize("detector", DETECTORS, ids=name_of)


def targets(estimator, X):
    """Three classes in turn, or for GuidedOD a verdict of each kind."""
    rows = np.arange(X.shape[0] if hasattr(X, "shape") else len(X))
    return np.where(rows < 2, rows, -1) if isinstance(estimator, pg.GuidedOD) else rows % 3


def fit(estimator, X, y=None, **parameters):
    """A fitted clone."""
    y = targets(estimator, X) if y is None else y
    return clone(estimator).set_params(**parameters).fit(X, y)


def output(model, X):
    """The model's main numeric result, one row per row of X."""
    for method in ("decision_function", "predict_proba", "transform"):
        if hasattr(model, method):
            return getattr(model, method)(X)
    return model.kneighbors(X, n_neighbors=2)[0]

"""Our detectors inside PyOD's own ensembles and other people's harnesses."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from pyod.models import combination
from pyod.models.feature_bagging import FeatureBagging
from pyod.models.lscp import LSCP
from pyod.models.suod import SUOD
from pyod.utils import generate_data, standardizer
from sklearn.base import clone
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold

from pyod_granular import HKFD, MREOD, MixedOD
from pyod_granular.adbench import adbench_model

from .estimators import DETECTORS, every_detector
from .tables import people

TRAIN, TEST, _, TRUTH = generate_data(200, 60, n_features=6, random_state=42)


@pytest.mark.parametrize(
    "ensemble",
    [
        lambda: LSCP([HKFD(), MREOD(), MixedOD()], n_bins=2, random_state=0),
        lambda: SUOD([HKFD(), MREOD(), MixedOD()], n_jobs=1),
        lambda: SUOD([HKFD(), MREOD(), MixedOD()], n_jobs=2, bps_flag=False),
        *(lambda d=d: FeatureBagging(d, n_estimators=3, random_state=0) for d in DETECTORS),
    ],
    ids=["LSCP", "SUOD", "SUOD in processes", *(f"bagged {type(d).__name__}" for d in DETECTORS)],
)
def test_pyods_ensembles(ensemble):
    assert roc_auc_score(TRUTH, ensemble().fit(TRAIN).decision_function(TEST)) > 0.95


@pytest.mark.parametrize("name", ["average", "maximization", "median", "aom", "moa"])
def test_pyods_combination_functions(name):
    scores = standardizer(
        np.column_stack([clone(d).fit(TRAIN).decision_function(TEST) for d in DETECTORS[:4]])
    )
    options = {"n_buckets": 2, "random_state": 0} if name in ("aom", "moa") else {}
    assert roc_auc_score(TRUTH, getattr(combination, name)(scores, **options)) > 0.95


@every_detector
def test_grid_search_on_a_mixed_table(detector):
    X, y = people(), (np.arange(200) % 20 == 0).astype(int)
    X.loc[y == 1, "age"] += np.arange(60, 160, 10)
    grid = {"categorical_features": ["auto", ["age"]]}
    search = GridSearchCV(detector, grid, scoring="roc_auc", cv=StratifiedKFold(2)).fit(X, y)
    assert search.best_params_ == {"categorical_features": "auto"}
    assert search.best_score_ > 0.6


def test_adbench_adapter():
    model = adbench_model(MixedOD())(seed=3, model_name="Customized")
    scores = model.fit(X_train=TRAIN, y_train=np.ones(200)).predict_score(TEST)
    assert_array_equal(scores, MixedOD(random_state=3).fit(TRAIN).decision_function(TEST))

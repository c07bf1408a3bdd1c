"""What scripts that were written for PyOD's own detectors use."""

import pickle
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pyod.models.knn import KNN
from scipy import sparse
from sklearn.base import clone

from pyod_granular import HFSC, HKFD, MREOD, AdaptiveHFSC, GuidedOD, MixedEnsemble, MixedOD

SEED = 0
DETECTORS = [MixedOD(), HKFD(), MREOD(), GuidedOD(), MixedEnsemble([HKFD(), KNN()])]
every_detector = pytest.mark.parametrize("detector", DETECTORS, ids=lambda d: type(d).__name__)

pytestmark = pytest.mark.filterwarnings("ignore:.*non-interactive")


def noise(n_rows=1500, n_columns=5):
    values = np.random.default_rng(SEED).normal(size=(n_rows, n_columns))
    return pd.DataFrame(values).add_prefix("x")


@every_detector
def test_importances_name_the_column_with_the_outliers(detector):
    X = noise()
    X.loc[:39, "x3"] += 12
    model = clone(detector).set_params(ignore_features=["x0"]).fit(X)
    X.loc[:, :] = 0.0  # the model has its own copy of what it needs
    importances = pickle.loads(pickle.dumps(model)).feature_importances_
    assert_array_equal(importances, model.feature_importances_)
    assert (importances.argmax(), importances[0]) == (3, 0)
    assert importances.sum() == pytest.approx(1)


def test_importances_where_nothing_varies_and_before_a_fit():
    assert HKFD().fit(np.ones((9, 2))).feature_importances_.tolist() == [0.5, 0.5]
    assert not hasattr(HKFD(), "feature_importances_")


def test_an_older_model_says_why_it_has_no_importances():
    saved = Path(__file__).parent / "saved/format-3/orders/MixedOD.pickle"
    with pytest.raises(AttributeError, match="Fit it again"):
        _ = pickle.loads(saved.read_bytes())["model"].feature_importances_


@every_detector
def test_explain_outlier_draws_the_rows_explanation(detector, tmp_path):
    X = noise(300)
    X.loc[7] += 9
    model = clone(detector).fit(X)
    plt.close("all")
    ax = model.explain_outlier(7, [1, "x4"], [0.5], ["a", "$b$"], str(tmp_path / "row"), "svg")
    explained = model.explain(X)[["x1", "x4"]]
    assert_allclose(ax.collections[0].get_offsets()[:, 1], explained.loc[7])
    assert_allclose(ax.lines[0].get_ydata(), explained.median())
    assert ax.get_title() == "Row 7 (outlier)"
    assert (tmp_path / "row.svg").exists()
    plt.close("all")


def test_explain_outlier_refuses_what_it_cannot_draw():
    model = HKFD().fit(X := noise(50))
    for name, wrong in {
        "ind": 50,
        "columns": ["y"],
        "cutoffs": [95],
        "feature_names": ["a"],
    }.items():
        with pytest.raises(ValueError, match=name):
            model.explain_outlier(**{"ind": 0, name: wrong})
    loaded = pickle.loads(pickle.dumps(model))
    with pytest.raises(ValueError, match="Pass it as X"):
        loaded.explain_outlier(0)
    assert len(loaded.explain_outlier(0, X=X).lines) == 2
    plt.close("all")


@pytest.mark.parametrize(
    "estimator", [*DETECTORS, HFSC(), AdaptiveHFSC()], ids=lambda e: type(e).__name__
)
def test_shap(estimator):
    shap = pytest.importorskip("shap")
    X = noise(300, 3)
    X.loc[0] = 0, 9, 0
    is_detector = hasattr(estimator, "contamination")
    model = clone(estimator).fit(X, None if is_detector else X.x1 > 0)
    method = model.decision_function if is_detector else model.predict_proba
    for explainer in (shap.KernelExplainer(method, X[1:21]), shap.Explainer(method, X[1:21])):
        assert np.abs(explainer(X[:1]).values[0]).reshape(3, -1)[:, 0].argmax() == 1
    assert model.feature_names_in_.tolist() == ["x0", "x1", "x2"]


def test_cleared_names_let_columns_come_by_position():
    model = HKFD().fit(X := noise(50))
    model.feature_names_in_ = None
    assert not hasattr(model, "feature_names_in_")
    assert_array_equal(model.decision_function(X.to_numpy()), model.decision_scores_)
    with pytest.raises(AttributeError, match="set by fit"):
        model.feature_names_in_ = ["a"]


@every_detector
@pytest.mark.parametrize("n_outliers", [0, 15, 150])
def test_auto_flags_the_outliers_and_little_else(detector, n_outliers):
    X = noise()
    X[:n_outliers] += np.random.default_rng(SEED + 1).choice([-9, 9], (n_outliers, 5))
    model = clone(detector).set_params(contamination="auto").fit(X)
    assert model.labels_[:n_outliers].all()
    assert model.labels_[n_outliers:].mean() < 0.01
    assert_array_equal(model.predict(X), model.labels_)
    assert np.isfinite(model.predict_confidence(X[:20])).all()
    assert set(model.predict_with_rejection(X[:20])) <= {-2, 0, 1}


def test_auto_spares_the_tails_of_a_lone_number():
    X = noise(3000, 1)
    X[:30] += 9
    labels = MixedOD("auto").fit(X).labels_
    assert labels[:30].all()
    assert labels[30:].mean() < 0.01


@pytest.mark.parametrize("n_rows", [1, 6, 50])
def test_auto_flags_none_of_equal_rows(n_rows):
    assert not HKFD(contamination="auto").fit(np.ones((n_rows, 2))).labels_.any()


@every_detector
@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.coo_array])
def test_sparse_input_is_read_as_dense(detector, kind):
    X = noise(200).clip(lower=1).to_numpy() - 1
    model = clone(detector).fit(kind(X))
    assert_array_equal(model.decision_scores_, clone(detector).fit(X).decision_scores_)
    assert_array_equal(model.decision_function(kind(X[:9])), model.decision_function(X[:9]))

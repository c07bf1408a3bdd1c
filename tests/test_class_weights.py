"""`sample_weight` and `class_weight`, with scikit-learn's meaning."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics import balanced_accuracy_score, log_loss
from sklearn.model_selection import TunedThresholdClassifierCV
from sklearn.utils.class_weight import compute_sample_weight

from pyod_granular import HFSC, AdaptiveHFSC

from .tables import people

pytestmark = pytest.mark.parametrize("classifier", [HFSC, AdaptiveHFSC])

TRAIN, NEW = people(300), people(60, seed=1)
LABELS = np.where(TRAIN.age + np.random.default_rng(0).normal(0, 8, 300) > 50, "old", "young")
QUERIES = pd.concat([NEW, TRAIN[:20]])


def loans(n_rows, seed):
    """About one in twenty is bad, and hardly any is more likely bad than good."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"rate": rng.normal(size=n_rows), "use": rng.choice(["car", "home"], n_rows)})
    return X, np.where(X.rate + rng.logistic(size=n_rows) > 3.3, "bad", "good")


def test_whole_weights_are_copies(classifier):
    weights = np.random.default_rng(0).integers(0, 4, 300) * (TRAIN.job != TRAIN.job[0]).to_numpy()
    rows, options = np.repeat(np.arange(300), weights), {}
    if classifier is HFSC:
        options = {"scaling": "standard"}
    weighted = classifier(**options).fit(TRAIN, LABELS, weights)
    copied = classifier(**options).fit(TRAIN.iloc[rows], LABELS[rows])
    assert_allclose(weighted.predict_proba(QUERIES), copied.predict_proba(QUERIES), atol=1e-8)


@pytest.mark.parametrize("class_weight", ["balanced", {"old": 4}, {"old": 0.5, "young": 2}])
def test_class_weights_are_sample_weights(classifier, class_weight):
    by_row = classifier().fit(TRAIN, LABELS, compute_sample_weight(class_weight, LABELS))
    by_class = classifier(class_weight=class_weight).fit(TRAIN, LABELS)
    assert_allclose(by_class.predict_proba(QUERIES), by_row.predict_proba(QUERIES), atol=1e-8)


def test_balanced_counts_the_sample_weights(classifier):
    weights = np.where(LABELS == "old", 7, 1)
    model = classifier(class_weight="balanced")
    expected = model.fit(TRAIN, LABELS).predict_proba(NEW)
    scaled = weights * 300 / weights.sum()
    assert_allclose(model.fit(TRAIN, LABELS, scaled).predict_proba(NEW), expected, atol=1e-8)


def test_weights_that_add_up_to_1_change_nothing(classifier):
    found = classifier().fit(TRAIN, LABELS, np.full(300, 1 / 300)).predict_proba(QUERIES)
    assert_allclose(found, classifier().fit(TRAIN, LABELS).predict_proba(QUERIES), atol=1e-8)


def test_light_rows_hardly_count(classifier):
    X = np.random.default_rng(0).normal(size=(900, 2))
    y, wrong = X[:, 0] > 0, np.arange(600) % 2 == 0
    model = classifier().fit(X[:600], y[:600] ^ wrong, np.where(wrong, 1e-3, 1.5))
    assert model.score(X[600:], y[600:]) > 0.9


def test_kneighbors_skips_rows_of_weight_0_and_keeps_positions(classifier):
    model = classifier().fit([[0], [1], [2], [4], [9]], [0, 0, 1, 1, 1], [1, 0, 0, 5, 1])
    assert model.kneighbors([[1.5]], 3)[1].tolist() == [[0, 3, 4]]
    with pytest.raises(ValueError, match="weight 0"):
        model.kneighbors(n_neighbors=1)


def test_a_class_of_weight_0_is_listed_and_never_predicted(classifier):
    y = np.where(np.arange(300) % 3, LABELS, "other")
    model = classifier(class_weight={"other": 0}).fit(TRAIN, y)
    assert model.classes_.tolist() == ["old", "other", "young"]
    assert_array_equal(model.predict_proba(QUERIES)[:, 1], 0)


def test_balanced_finds_a_rare_class(classifier):
    (X, y), (new, truth) = loans(3000, 0), loans(3000, 1)
    plain, balanced = (
        balanced_accuracy_score(truth, classifier(class_weight=weight).fit(X, y).predict(new))
        for weight in (None, "balanced")
    )
    assert balanced > plain + (0.05 if classifier is HFSC else 0.15)


def test_calibrating_and_tuning_the_threshold(classifier):
    (X, y), (new, truth) = loans(1500, 0), loans(3000, 1)
    calibrated = CalibratedClassifierCV(classifier(), cv=3).fit(X, y, sample_weight=np.ones(1500))
    assert log_loss(truth, calibrated.predict_proba(new)) < 0.22
    tuned = TunedThresholdClassifierCV(classifier(), cv=3).fit(X, y)
    assert balanced_accuracy_score(truth, tuned.predict(new)) > 0.55


@pytest.mark.parametrize(
    ("class_weight", "sample_weight", "message"),
    [
        ("even", None, "class_weight must be"),
        ({"a": -1}, None, "class_weight must be"),
        ({"A": 2}, None, r"class_weight names \['A'\], but the classes are \['a', 'b'\]"),
        ({"a": 0}, [1, 0], "weight is zero"),
        ("balanced", [0, 0], "weight is zero"),
        (None, [1], "one number for each of the 2 rows"),
        (None, [1, -1], "-1.0 at position 1"),
        (None, [np.nan, 1], "nan at position 0"),
        (None, ["x", 1], "sample_weight must hold numbers"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_bad_weights(classifier, class_weight, sample_weight, message):
    with pytest.raises(ValueError, match=message):
        classifier(class_weight=class_weight).fit([[0], [1]], ["a", "b"], sample_weight)


@pytest.mark.parametrize("class_weight", ["balanced", {"old": 1.4, "young": 0.3}])
def test_whole_weights_are_copies_beside_class_weights(classifier, class_weight):
    weights = np.random.default_rng(0).integers(0, 4, 300)
    rows, model = np.repeat(np.arange(300), weights), classifier(class_weight=class_weight)
    copied = model.fit(TRAIN.iloc[rows], LABELS[rows]).predict_proba(QUERIES)
    assert_allclose(model.fit(TRAIN, LABELS, weights).predict_proba(QUERIES), copied, atol=1e-8)

"""PyOD's interface and the faults reported against other libraries, for every detector."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pyod.models.base import BaseDetector
from pythresh.thresholds.iqr import IQR
from pythresh.thresholds.ocsvm import OCSVM
from sklearn.base import clone

from pyod_granular import GuidedOD
from pyod_granular.models.threshold import find_threshold

from .estimators import DETECTORS, every_detector, name_of
from .tables import people

TRAIN, NEW = people(), people(30, seed=1)


def fit(detector, X, y=None, **parameters):
    return clone(detector).set_params(**parameters).fit(X, y)


@every_detector
def test_training_rows_score_as_at_fit(detector):
    model = fit(detector, TRAIN)
    assert_array_equal(model.decision_function(TRAIN), model.decision_scores_)
    assert_array_equal(model.predict(TRAIN), model.labels_)
    assert_array_equal(clone(detector).fit_predict(TRAIN), model.labels_)


@every_detector
def test_scores_are_rounded_so_that_ties_hold(detector):
    model = fit(detector, TRAIN)
    for scores in (model.decision_scores_, model.decision_function(NEW)):
        assert_array_equal(scores, scores.round(12))


@pytest.mark.parametrize("n_rows", [2, 7, 100, 383])
def test_distinct_scores_get_pyods_threshold(n_rows):
    scores = np.random.default_rng(n_rows).random(n_rows)
    for expected in range(1, n_rows // 2 + 1):
        threshold = find_threshold(scores, expected / n_rows)
        assert threshold == np.percentile(scores, 100 * (1 - expected / n_rows))
        assert (scores > threshold).sum() == expected


@pytest.mark.parametrize(
    ("groups", "flagged"),
    [
        ([85, 7, 8], 8),
        ([89, 6, 5], 11),
        ([88, 4, 8], 8),  # equally near: the fewer
        ([80, 20], 20),  # some rather than none
        ([40, 60], 0),  # never more than half
        ([100], 0),
    ],
)
@pytest.mark.filterwarnings("error")
def test_the_cut_goes_between_tie_groups(groups, flagged):
    scores = np.repeat(np.arange(len(groups), dtype=float), groups)
    threshold = find_threshold(scores, 0.1)
    assert (scores > threshold).sum() == flagged
    assert threshold == scores[scores <= threshold].max()


@every_detector
def test_two_groups_of_identical_rows(detector):
    assert fit(detector, [[1, "a"]] * 80 + [[2, "b"]] * 20).labels_.tolist() == [0] * 80 + [1] * 20
    with pytest.warns(UserWarning, match="30 rows are flagged") as caught:
        fit(detector, [[1, "a"]] * 70 + [[2, "b"]] * 30)
    assert len(caught) == 1


@every_detector
def test_contamination(detector):
    X = np.random.default_rng(0).normal(size=(200, 5))
    assert fit(detector, X, contamination=7 / 200).labels_.sum() == 7
    assert fit(detector, X, contamination=np.float32(0.1)).predict(X).sum() == 20
    for bad in (0, 0.6, "automatic", None, np.nan, True, IQR):
        with pytest.raises(ValueError, match="contamination"):
            fit(detector, X, contamination=bad)


@pytest.mark.parametrize(
    "detector", [d for d in DETECTORS if not isinstance(d, GuidedOD)], ids=name_of
)
@pytest.mark.filterwarnings("error")
def test_y_is_ignored(detector):
    model = fit(detector, TRAIN, np.linspace(0, 1, len(TRAIN)))
    assert_array_equal(model.decision_scores_, clone(detector).fit(TRAIN).decision_scores_)
    assert fit(detector, TRAIN).predict_proba(NEW).shape == (len(NEW), 2)


@every_detector
def test_probabilities_and_confidence_are_pyods(detector):
    model = fit(detector, TRAIN)
    for method in ("linear", "unify"):
        expected = BaseDetector.predict_proba(model, NEW, method)
        assert_allclose(model.predict_proba(NEW, method), expected, atol=1e-12)
    for X in (TRAIN, NEW[:3]):
        expected = BaseDetector.predict_confidence(model, X)
        assert_allclose(model.predict_confidence(X), expected, atol=1e-12)
        assert_allclose(model.predict(X, return_confidence=True)[1], expected, atol=1e-12)
    assert set(model.predict_with_rejection(TRAIN, c_r=0.1)) >= {-2, 0}


@every_detector
def test_a_pythresh_object_that_cannot_be_cloned(detector):
    model = clone(detector).set_params(contamination=OCSVM()).fit(TRAIN)
    assert 0 < model.labels_.sum() <= OCSVM().eval(model.decision_scores_).sum()


@every_detector
def test_detectors_can_share_a_pythresh_object(detector):
    shared = IQR()
    first, second = (clone(detector).set_params(contamination=shared) for _ in range(2))
    X = pd.concat([TRAIN, NEW[:1].assign(age=900, income=-70, job="diver")])
    first.fit(X)
    second.fit(NEW)
    assert shared.thresh_ is None
    assert_array_equal(first.labels_, IQR().eval(first.decision_scores_))
    assert_array_equal(first.predict(X), first.decision_scores_ > first.threshold_)
    assert first.predict(X[-1:]) == [1]
    assert 0 <= first.predict_confidence(NEW[:1])[0] <= 1
    assert set(first.predict_with_rejection(X)) <= {-2, 0, 1}


@every_detector
@pytest.mark.filterwarnings("ignore:.*rows are flagged")
@pytest.mark.parametrize("n_x", [10, 15])
def test_unknown_and_missing_categories_score_highest(detector, n_x):
    model = fit(detector, pd.DataFrame({"c": ["x"] * n_x + ["y"] * (20 - n_x)}, dtype="string"))
    scores = model.decision_function(pd.DataFrame({"c": ["x", "y", "z", None]}))
    assert np.isfinite(scores).all()
    assert scores[2:].min() > scores[:2].max()


@every_detector
def test_values_beside_a_pile_of_duplicates_do_not_rank_first(detector):
    values = [0.1] * 10 + [0.1003, 0.1006, 0.0995] + [0.2, 0.3, 0.45, 0.6, 0.8, 1.0]
    scores = fit(detector, np.array(values)[:, None]).decision_scores_
    assert np.isfinite(scores).all()
    assert scores[10:13].max() < scores.max()


@every_detector
def test_integer_tables_are_numeric(detector):
    X = np.random.default_rng(0).integers([-2, 0], [1, 50], size=(60, 2))
    model = fit(detector, X)
    assert model.feature_kinds_ == {0: "numeric", 1: "numeric"}
    assert_array_equal(model.decision_scores_, fit(detector, X.astype(float)).decision_scores_)


@every_detector
@pytest.mark.parametrize(
    ("column", "value", "reason"),
    [
        ("age", 48_200, "age = 48,200; typical "),
        ("job", "diver", "job = diver; never seen in training"),
        ("job", "clerk ", "job = 'clerk '; "),
        ("job", "\x1b[2J\n.", r"job = \x1b[2J\n.; never seen"),
        ("age", np.nan, "age is missing; never seen"),
        ("hours", pd.Interval(90, 200), "hours = [90, 200]; typical ["),
    ],
)
def test_explanations_point_at_the_abnormal_cell(detector, column, value, reason):
    typical = {"age": 40, "job": "clerk", "income": 55, "owner": True, "hours": pd.Interval(30, 39)}
    X = pd.DataFrame([typical, typical | {column: value}], index=["fine", "odd"])
    model = fit(detector, TRAIN)
    assert model.explain(X).loc["odd"].idxmax() == column
    top = model.top_outliers(X)
    assert top.index.tolist() == ["odd", "fine"]
    assert top.reason.iloc[0].startswith(reason)


@every_detector
def test_top_outliers(detector):
    model = fit(detector, TRAIN)
    top = model.top_outliers(TRAIN.set_index(TRAIN.index + 1000), n=5)
    assert top.columns.tolist() == ["score", "reason"]
    assert_array_equal(top.score, np.sort(model.decision_scores_)[::-1][:5])
    assert_array_equal(top.score, model.decision_scores_[top.index - 1000])
    with pytest.raises(ValueError, match="n must be"):
        model.top_outliers(TRAIN, n=0)


@every_detector
def test_reasons_show_dates_and_durations(detector):
    days = pd.date_range("2020-01-01", periods=101)
    X = pd.DataFrame({"day": days, "wait": pd.to_timedelta(np.arange(101) % 7, unit="min")})
    odd = pd.DataFrame({"day": ["1920-02-03", "2020-02-20"], "wait": ["PT3M", "2 days 01:00:00"]})
    reasons = fit(detector, X).top_outliers(odd).reason
    assert reasons[0].startswith("day = 1920-02-03; typical 2020-01-06 to 2020-04-05")
    assert reasons[1].startswith("wait = 2 days, 1:00:00; typical 0:00:00 to 0:06:00")

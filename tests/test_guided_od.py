"""GuidedOD learns from verdicts."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pyod.models.iforest import IForest
from pyod.models.knn import KNN
from sklearn.base import clone

from benchmarks.review import n_found
from pyod_granular import HKFD, MREOD, GuidedOD, MixedEnsemble, MixedOD
from pyod_granular.models.guided_od import review

from .estimators import name_of
from .tables import people

TRAIN, NEW = people(), people(30, seed=1)


def verdicts(n_rows, outliers=(), normal=()):
    y = np.full(n_rows, -1)
    y[list(outliers)], y[list(normal)] = 1, 0
    return y


def payments(seed=0, start="2024-01-01"):
    """Rows 0 to 19 are one vendor's fraud. Rows 20 to 79 are odder, but in order."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "amount": rng.normal(100, 20, 1000),
            "weight": rng.normal(10, 2, 1000),
            "vendor": [f"v{n}" for n in rng.zipf(1.5, 1000)],
            "day": pd.Timestamp(start) + pd.to_timedelta(rng.integers(0, 90, 1000), unit="D"),
        }
    )
    X.loc[:19, "vendor"], X.loc[:19, "amount"] = "Acme", rng.normal(140, 4, 20)
    X.loc[20:79, "weight"] = rng.uniform(20, 60, 60)
    return X.rename(index="p{}".format)


@pytest.mark.parametrize(
    "detector",
    [MixedOD(random_state=3), HKFD(0.1), MREOD(), MixedEnsemble([HKFD(), IForest(10)])],
    ids=name_of,
)
def test_without_verdicts_it_is_its_detector(detector):
    plain, guided = clone(detector).fit(TRAIN), GuidedOD(detector).fit(TRAIN, [np.nan] * 200)
    pd.testing.assert_frame_equal(guided.top_outliers(NEW, 30), plain.top_outliers(NEW, 30))
    assert_array_equal(guided.p_values(NEW), plain.p_values(NEW))
    assert_array_equal(guided.labels_, plain.labels_)
    assert not hasattr(detector, "labels_")


def test_the_default_detector_and_a_stock_one():
    expected = MixedOD(random_state=5).fit(TRAIN).decision_scores_
    assert_array_equal(GuidedOD(random_state=5).fit(TRAIN).decision_scores_, expected)
    X = np.random.default_rng(0).normal(size=(100, 3))
    expected = KNN().fit((X - X.mean(axis=0)) / X.std(axis=0)).labels_
    assert_array_equal(GuidedOD(KNN()).fit(X).labels_, expected)


@pytest.mark.parametrize("detector", [None, HKFD(), MREOD(), IForest(30)], ids=name_of)
def test_a_confirmed_outlier_lifts_its_like_even_months_later(detector):
    X, later = payments(), payments(seed=1, start="2025-06-01")
    model = GuidedOD(detector).fit(X, verdicts(1000, [0, 1], range(20, 26)))
    assert (np.argsort(-model.detector_.decision_function(later))[:20] < 20).sum() <= 5
    assert (np.argsort(-model.decision_function(later))[:20] < 20).sum() >= 16
    assert_array_equal(model.decision_function(X), model.decision_scores_)
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), model.labels_)


def test_verdicts_of_one_kind():
    def mean_rank(rows, **given):
        scores = GuidedOD().fit(payments(), verdicts(1000, **given)).decision_scores_
        return pd.Series(-scores).rank()[rows].mean()

    assert mean_rank(range(1, 20), outliers=[0]) < mean_rank(range(1, 20)) / 3
    assert mean_rank(range(25, 80), normal=range(20, 25)) > mean_rank(range(25, 80)) * 3


def test_dismissals_do_not_hide_another_fault():
    X = payments()
    model = GuidedOD().fit(X, verdicts(1000, normal=range(20, 70)))
    assert model.predict(X[100:101].assign(amount=1e6)) == [1]


def test_confirmed_rows_come_first_and_last_whatever_contamination_is():
    order = np.argsort(MixedOD().fit(TRAIN).decision_scores_)
    y = verdicts(200, outliers=order[:8], normal=order[-5:])
    model = GuidedOD(contamination=0.01).fit(TRAIN, y)
    assert y[np.argsort(-model.decision_scores_)].tolist() == [1] * 8 + [-1] * 187 + [0] * 5
    assert_array_equal(model.predict(TRAIN), y == 1)
    assert_array_equal(GuidedOD().fit_predict(TRAIN, y == 1), y == 1)


def test_copies_share_a_verdict_unless_they_got_both():
    X = pd.concat([TRAIN, TRAIN[:2]], ignore_index=True)
    reasons = GuidedOD().fit(X, verdicts(202, [0, 1], [201])).top_outliers(X, 202).reason
    assert set(reasons.index[reasons.str.startswith("confirmed")]) == {0, 200}


def test_reasons():
    X = payments()
    reasons = GuidedOD().fit(X, verdicts(1000, [0], range(20, 26))).top_outliers(X, 1000).reason
    assert reasons["p0"].startswith("confirmed outlier")
    assert reasons["p20"].startswith("confirmed normal | ")
    assert reasons["p5"].startswith("like confirmed outlier p0 (")
    assert "vendor = Acme" in reasons["p5"]
    assert reasons[X.index[1:20]].str.startswith("like").all()
    assert not reasons[X.index[X.amount < 100]].str.startswith("like").any()


def test_a_review_finds_more_than_the_fixed_list():
    X = payments()
    truth = (X.amount < 65).to_numpy()
    fixed = MixedOD().fit(X).decision_scores_
    assert n_found(lambda y: GuidedOD().fit(X, y).decision_scores_, truth) >= 30
    assert n_found(lambda _: fixed, truth) <= 5


def test_more_verdicts_than_it_learns_from(monkeypatch):
    monkeypatch.setattr(review, "MOST_TEACHERS", 40)
    truth = np.arange(1000) < 20
    model = GuidedOD().fit(payments(), truth)
    assert_array_equal(model.labels_, truth)
    assert truth[np.argsort(-model.decision_function(payments(seed=1)))[:20]].sum() >= 18


@pytest.mark.parametrize(
    "y",
    [
        [1, 0] + [None] * 198,
        [True, False] + [pd.NA] * 198,
        [np.True_, 0.0, -1] + [np.nan] * 197,
        pd.Series([1, 0] + [None] * 198, dtype="Int8"),
        pd.Series([True, False] + [None] * 198, dtype="boolean"),
        pd.Series([1, 0] + [None] * 198, dtype="category"),
        pd.DataFrame({"verdict": [1, 0] + [np.nan] * 198}),
        pl.Series([True, False] + [None] * 198),
    ],
    ids=range(8),
)
def test_forms_of_verdicts(y):
    expected = GuidedOD(HKFD()).fit(TRAIN, verdicts(200, [0], [1])).decision_scores_
    assert_array_equal(GuidedOD(HKFD()).fit(TRAIN, y).decision_scores_, expected)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([1, 0], r"each of X's 200 rows.*shape \(2,\)"),
        ({3: 1}, "each of X's 200 rows.*a dict"),
        (np.zeros((200, 2)), r"shape \(200, 2\)"),
        ([2] + [0] * 199, "1 for a confirmed outlier.*Got 2"),
        ([0.5] * 200, "Got 0.5"),
        (pd.Series([1] + [0] * 199)[::-1], "another order"),
        (["yes"] + [0] * 199, "Got 'yes'"),
    ],
    ids=range(7),
)
def test_bad_verdicts(y, message):
    with pytest.raises(ValueError, match=message):
        GuidedOD().fit(TRAIN, y)


def test_parameters_reach_the_detector():
    detector = HKFD(categorical_features=["age"], ignore_features=["job"])
    model = GuidedOD(detector).set_params(detector__delta=0.5).fit(TRAIN, verdicts(200, [0]))
    assert (model.detector_.delta, detector.delta) == (0.5, 0.04)
    assert [model.feature_kinds_[name] for name in ("age", "job")] == ["categorical", "ignored"]
    assert GuidedOD().set_params(detector__assume_clean=True).fit(TRAIN).detector_.assume_clean
    with pytest.raises(ValueError, match="delta must be"):
        GuidedOD(HKFD(-1)).fit(TRAIN)
    with pytest.raises(ValueError, match="detector must be"):
        GuidedOD(HKFD).fit(TRAIN)


def test_as_a_member_with_some_of_the_columns():
    nested = MixedEnsemble([GuidedOD(HKFD(ignore_features=["job"])), HKFD()], max_features=2)
    plain = MixedEnsemble([HKFD(ignore_features=["job"]), HKFD()], max_features=2)
    assert_allclose(nested.fit(TRAIN).decision_scores_, plain.fit(TRAIN).decision_scores_)


def test_suspect_cells_are_the_detectors():
    X = TRAIN.assign(age=[48_200, *TRAIN.age[1:]])
    found = GuidedOD().fit(X, verdicts(200, [5])).suspect_cells(X)
    pd.testing.assert_frame_equal(found, MixedOD().fit(X).suspect_cells(X))
    assert len(found)
    assert not hasattr(GuidedOD(HKFD()), "suspect_cells")
    assert not hasattr(GuidedOD(IForest(5)).fit(X), "suspect_cells")


@pytest.mark.filterwarnings("ignore:.*never came near")
def test_a_reference_alone_trains_the_detector():
    old, new = people(400), people(60, seed=1).rename(index="n{}".format)
    new.loc[["n0", "n1"], "job"], new.loc["n2", "job"] = "pilot", "diver"
    new.loc[["n0", "n1"], "age"] = 41
    model = GuidedOD().fit(new, verdicts(60, [0], [2]), reference=old)
    assert_array_equal(model.detector_.decision_scores_, MixedOD().fit(old).decision_scores_)
    assert_array_equal(model.decision_function(old), model.decision_scores_)
    assert 0.05 < (model.p_values(people(1000, seed=2)) <= 0.1).mean() < 0.15

    reasons = model.top_outliers(new, 60).reason
    assert reasons.index[0] == "n0"
    assert reasons["n1"].startswith("like confirmed outlier n0 (")
    assert reasons.index[-1] == "n2"
    assert model.predict(new)[[0, 2]].tolist() == [1, 0]
    # Alone, "pilot" would be the first unknown category, as "diver" is in the whole table.
    alone = [model.decision_function(new[row : row + 1])[0] for row in range(3)]
    assert_array_equal(alone, model.decision_function(new)[:3])


def test_a_reference_without_verdicts_gives_the_detectors_scores():
    new = people(40, seed=1)
    expected = MixedOD().fit(TRAIN).decision_function(new)
    assert_array_equal(GuidedOD().fit(new, reference=TRAIN).decision_function(new), expected)

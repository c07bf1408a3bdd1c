import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pyod.models.hbos import HBOS
from pyod.models.iforest import IForest
from pyod.models.knn import KNN
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

from pyod_granular import HKFD, MREOD, MixedEncoder, MixedEnsemble

from .tables import people

TRAIN, NEW = people(), people(30, seed=1)
MEMBERS = [HKFD(), MREOD(), KNN(), IForest(n_estimators=10, random_state=1)]


@pytest.fixture(scope="module")
def standardised():
    """Each member fitted by hand: its scores for the training rows, then the new ones."""
    encoder, columns = MixedEncoder().fit(TRAIN), []
    for place, member in enumerate(map(clone, MEMBERS)):
        train, new = (X if place < 2 else encoder.transform(X) for X in (TRAIN, NEW))
        own = member.fit(train).decision_scores_
        columns.append((np.r_[own, member.decision_function(new)] - own.mean()) / own.std())
    return np.column_stack(columns)


def all_scores(**parameters):
    model = MixedEnsemble(MEMBERS, **parameters).fit(TRAIN)
    return np.r_[model.decision_scores_, model.decision_function(NEW)]


@pytest.mark.parametrize(
    ("name", "combine"), [("average", np.mean), ("maximum", np.max), ("median", np.median)]
)
def test_plain_combinations(name, combine, standardised):
    assert_allclose(all_scores(combination=name), combine(standardised, axis=1), atol=1e-9)


@pytest.mark.parametrize(
    ("name", "within", "across"), [("aom", np.max, np.mean), ("moa", np.mean, np.max)]
)
def test_bucket_combinations(name, within, across, standardised):
    pairings = [[[0, 1], [2, 3]], [[0, 2], [1, 3]], [[0, 3], [1, 2]]]
    possible = [across(within(standardised[:, pairs], axis=2), axis=1) for pairs in pairings]
    assert sum(np.allclose(all_scores(combination=name), scores) for scores in possible) == 1
    assert_allclose(
        all_scores(combination=name, n_buckets=1), within(standardised, axis=1), atol=1e-9
    )


def test_weights(standardised):
    expected = np.average(standardised, axis=1, weights=[3, 0, 1, 2])
    assert_allclose(all_scores(weights=[3, 0, 1, 2]), expected, atol=1e-9)
    assert_allclose(
        all_scores(weights=[0, 0, 5, 0], combination="maximum"), standardised[:, 2], atol=1e-9
    )


def test_bagging_keeps_each_columns_kind():
    X = np.random.default_rng(0).integers(0, 9, (80, 6)) + np.arange(6) * 10
    members = [HKFD(categorical_features=[4])] * 8 + [HBOS()]
    model = MixedEnsemble(members, max_features=0.6, interval_features={"span": (1, 2)}).fit(X)
    assert len(set(map(tuple, model.detector_features_))) > 3
    for member, columns in zip(model.detectors_[:-1], model.detector_features_, strict=False):
        assert member.feature_kinds_ == {name: model.feature_kinds_[name] for name in columns}
        assert (1 in columns) == (2 in columns)
        assert len(columns) == 3 + (1 in columns)
    assert model.feature_kinds_[4] == "categorical"
    assert_allclose(model.decision_function(X), model.decision_scores_, atol=1e-9)


def test_stock_members_are_cloned_seeded_and_explained():
    forest = IForest(n_estimators=20)
    first, second = (MixedEnsemble([forest, KNN()]).fit(TRAIN) for _ in range(2))
    assert not hasattr(forest, "decision_scores_")
    assert_array_equal(first.decision_scores_, second.decision_scores_)
    assert first.top_outliers(NEW.assign(income=9000), 1).reason.iloc[0].startswith("income = 9000")


@pytest.mark.parametrize(
    "bad",
    [
        {"detectors": []},
        {"detectors": [HKFD]},
        {"combination": "sum"},
        {"weights": [1]},
        {"weights": [1, -1, 1, 1]},
        {"n_buckets": 5},
        {"max_features": 1.5},
        {"max_features": 6},
    ],
    ids=str,
)
def test_bad_parameters(bad):
    with pytest.raises(ValueError, match=f"{next(iter(bad))} must be"):
        MixedEnsemble(MEMBERS).set_params(**bad).fit(TRAIN)


def test_nested_parameters():
    members = [HKFD(), KNN(), KNN()]
    model = MixedEnsemble(members).set_params(hkfd__delta=0.5, **{"knn-2__n_neighbors": 9})
    parameters = clone(model).get_params()
    keys = "hkfd__delta", "knn-1__n_neighbors", "knn-2__n_neighbors"
    assert [parameters[key] for key in keys] == [0.5, 5, 9]
    assert members[0].delta == 0.04
    assert model.set_params(hkfd=MREOD(), hkfd__max_samples=9).detectors[0].max_samples == 9
    assert model.set_params(detectors=[HBOS()], hbos__n_bins=4).detectors[0].n_bins == 4
    with pytest.raises(ValueError, match="Invalid parameter 'lof'"):
        model.set_params(lof__n_neighbors=3)


def test_a_grid_search_reaches_the_members():
    grid = {"hkfd__delta": [0.01, 1.0], "knn__n_neighbors": [2, 20]}

    def top_score(model, X, y=None):
        return model.decision_function(X).max()

    search = GridSearchCV(MixedEnsemble([HKFD(), KNN()]), grid, scoring=top_score, cv=2).fit(TRAIN)
    assert len(set(search.cv_results_["mean_test_score"])) == 4
    assert search.best_estimator_.detectors_[0].delta == search.best_params_["hkfd__delta"]

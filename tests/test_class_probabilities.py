"""AdaptiveHFSC's probabilities, and what heavy ties cost."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from pyod_granular import HFSC, AdaptiveHFSC, HybridMetric
from pyod_granular.models.adaptive_hfsc import additive, terms, votes
from pyod_granular.neighbours import pools

from . import literal
from .long_tails import long_tails
from .tables import people

both = pytest.mark.parametrize("classifier", [HFSC, AdaptiveHFSC])


def drawn(chances, seed=1):
    return np.random.default_rng(seed).random(len(chances)) < chances


@pytest.mark.parametrize(
    ("logit", "tolerance"),
    [
        (lambda X: 2 * np.sin(2 * X[:, 0]) + X[:, 1], 0.06),
        (lambda X: 2 * X[:, 0] * X[:, 1], 0.08),
        (lambda X: X[:, 0] - 4, 0.012),
        (lambda X: 0 * X[:, 0] - 1, 0.035),
    ],
    ids=["additive", "interaction", "rare", "noise"],
)
def test_probabilities_are_near_the_true_ones(logit, tolerance):
    X = np.random.default_rng(0).normal(size=(5000, 4))
    truth = expit(logit(X))
    found = AdaptiveHFSC().fit(X[:4000], drawn(truth)[:4000]).predict_proba(X[4000:])[:, 1]
    assert np.abs(found - truth[4000:]).mean() < tolerance


def test_a_sharp_rule_of_two_columns_is_found_and_noise_gives_none():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(3000, 6))).assign(plan=rng.choice(list("abcd"), 3000))
    rule = (X.plan == "b") ^ (X[2] > 0.5)
    model = AdaptiveHFSC().fit(X[:2000], drawn(0.05 + 0.9 * rule)[:2000])
    assert model.score(X[2000:], rule[2000:]) > 0.98
    assert model._votes.experts.additive.terms.interactions.coordinates[:2].tolist() == [2, 6]
    model.fit(X, drawn(expit(X[0] + X[1])))
    assert not model._votes.experts.additive.terms.interactions.coordinates.size


def test_no_probability_is_0_even_far_from_separable_classes():
    X = np.r_[0:50, 100:150][:, None]
    found = AdaptiveHFSC().fit(X, X[:, 0] > 70).predict_proba([[-1e12], [0], [20.5], [1e12]])
    assert 1e-4 < found.min() < found.min(axis=1).max() < 0.01
    assert_allclose(found.sum(axis=1), 1)


def test_probabilities_follow_from_kneighbors():
    X = np.random.default_rng(0).normal(size=(320, 3))
    y = (X[:300, 0] * X[:300, 1] > 0) + (X[:300, 2] > 1).astype(int)
    model = AdaptiveHFSC().fit(X[:300], y)
    learned, neighbours = model._votes, model._neighbours
    distances, rows = model.kneighbors(X[300:], model.n_neighbors_ + 1)
    weights = (distances[:, -1:] - distances)[..., None] ** 2
    weights /= weights.sum(axis=1, keepdims=True)
    observed = (weights * np.eye(3)[y[rows]]).sum(axis=1)
    expected = (weights * learned.experts.held_out[neighbours.point_of_row[rows]]).sum(axis=1)
    smooth = learned.experts.additive.probabilities(neighbours.space.points(model.read(X[300:])))
    (a, b, c), s = learned.shrinkage.powers, learned.shrinkage.smoothing
    odds = smooth**a * (observed + s) ** b * (expected + s) ** c
    scale = learned.remoteness
    remoteness = (
        np.log(distances[:, :1].clip(*scale.limits) + scale.offset) - scale.mean
    ) / scale.spread
    odds *= np.exp(learned.shrinkage.slopes * remoteness)
    assert_allclose(model.predict_proba(X[300:]), odds / odds.sum(axis=1)[:, None], atol=0.002)
    assert b > 0.5  # so the neighbours do count


def test_a_class_that_is_a_scatter_of_outliers():
    """Each column is spread alike in both classes, and outliers are no nearer to each other."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 12))[rng.integers(0, 60, 2000)] + rng.normal(0, 0.3, (2000, 12))
    y = rng.random(2000) < 0.05
    X[y] = rng.permuted(X, axis=0)[y]
    found = AdaptiveHFSC().fit(X[:1000], y[:1000]).predict_proba(X[1000:])
    assert roc_auc_score(y[1000:], found[:, 1]) > 0.93  # 0.65 by votes alone


def test_rows_that_repeat_get_their_own_frequencies():
    rng = np.random.default_rng(0)
    cells, chances = rng.integers(0, 8, 8000), np.array([0.9, 0.1, 0.2, 0.7, 0.0, 1.0, 0.5, 0.3])
    X = np.column_stack([cells // 4, cells // 2 % 2, cells % 2])
    found = AdaptiveHFSC().fit(X, drawn(chances[cells])).predict_proba(X)[:, 1]
    assert_allclose(found, chances[cells], atol=0.05)


def test_a_few_equal_rows_are_not_believed_where_labels_are_noise():
    rng = np.random.default_rng(0)
    X = rng.integers(0, 5, (1500, 4))
    assert AdaptiveHFSC().fit(X, rng.random(1500) < 0.5).predict_proba(X).max() < 0.7


def test_copied_rows_do_not_vouch_for_each_other():
    rng = np.random.default_rng(0)
    X, y, resampled = rng.normal(size=(900, 3)), rng.random(900) < 0.5, rng.integers(0, 600, 3000)
    model = AdaptiveHFSC().fit(X[resampled], y[resampled])
    assert log_loss(y[600:], model.predict_proba(X[600:])) < np.log(2) + 0.03


def test_dense_products_for_many_classes_change_nothing(monkeypatch):
    X = people(600)
    y = X.age.rank(method="first") // 12
    dense = AdaptiveHFSC().fit(X[::2], y[::2]).predict_proba(X[1::2])
    assert dense.shape[1] >= additive._MANY_CLASSES
    monkeypatch.setattr(additive, "_FEW_SHAPES", 0)
    assert_allclose(AdaptiveHFSC().fit(X[::2], y[::2]).predict_proba(X[1::2]), dense, atol=1e-8)


def test_many_classes_and_classes_of_one_row():
    rng = np.random.default_rng(0)
    centres, y = 3 * rng.normal(size=(65, 6)), np.r_[np.arange(600) % 60, 60:65]
    model = AdaptiveHFSC().fit(centres[y] + rng.normal(size=(len(y), 6)), y)
    found = model.predict_proba(centres)
    assert_array_equal(found.argmax(axis=1)[:60], np.arange(60))
    assert found.min() > 0
    assert np.median(found.diagonal()[60:]) > 0.2


@pytest.mark.parametrize(
    ("X", "y"),
    [
        ([[1]], [0]),
        ([[1], [1], [1]], [0, 1, 1]),
        ([[1], [2]], [0, 1]),
        ([["a"], ["b"], ["a"]], [0, 1, 0]),
        ([[1, np.nan], [2, np.nan], [np.nan, np.nan]], [0, 1, 2]),
        ([[5], [np.nan], [5], [np.nan]], [0, 1, 0, 1]),
    ],
)
def test_tiny_tables(X, y):
    model = AdaptiveHFSC().fit(X, y)
    found = model.predict_proba(X)
    assert found.min() > 0
    assert_allclose(found.sum(axis=1), 1)
    assert model.score(X, y) > 0.6


@pytest.mark.parametrize(("name", "most"), [("heart", 0.40), ("yeast", 1.06), ("wine", 0.09)])
def test_log_loss_on_real_tables(name, most, load):
    """A forest has 0.42, 1.42 and 0.14."""
    data, folds = load("classification", name), StratifiedKFold(5, shuffle=True, random_state=0)
    model = AdaptiveHFSC(categorical_features=data.categorical)
    found = cross_val_predict(model, data.X, data.y, cv=folds, method="predict_proba")
    assert log_loss(data.y, found) < most


def test_a_saved_model_reads_no_constant(monkeypatch):
    X, new = people(), people(30, seed=1)
    model = AdaptiveHFSC().fit(X, X.age > 40)
    expected = model.predict_proba(new)
    for module, name in [(votes, "_FLOOR"), (terms, "_KNOTS"), (terms, "_WIGGLE")]:
        monkeypatch.setattr(module, name, 2 * getattr(module, name))
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict_proba(new), expected)


@pytest.mark.parametrize("k", [1, 5, 60])
def test_votes_among_heavy_ties_match_the_formula(k):
    X, y = long_tails(1000), np.arange(900) % 3
    model = HFSC(k, weights="similarity").fit(X[:900], y)
    assert model._neighbours.pools
    matrix = HybridMetric().fit(X[:900]).pairwise(X[850:], X[:900])
    assert_allclose(model.predict_proba(X[850:]), literal.hfsc_shares(matrix, y, k, 1), atol=1e-9)


def test_pools_do_not_change_adaptive_probabilities(monkeypatch):
    X = long_tails(1500)
    y = drawn(0.2 + 0.6 * X.vendor.str.endswith(("1", "3")))
    pooled = AdaptiveHFSC().fit(X[:1200], y[:1200])
    assert pooled._neighbours.pools
    expected = pooled.predict_proba(X[1100:])
    monkeypatch.setattr(pools, "_FEW_CATEGORIES", np.inf)
    plain = AdaptiveHFSC().fit(X[:1200], y[:1200])
    assert_allclose(plain.predict_proba(X[1100:]), expected, atol=1e-7)


@both
def test_a_column_of_many_categories_is_cheap_and_is_used(classifier):
    codes = np.random.default_rng(0).integers(0, 10_000, 33_000)
    X, y = pd.DataFrame({"vendor": codes}), codes % 2
    model = classifier(categorical_features=["vendor"], n_jobs=1)
    model.fit(X[:3000], y[:3000])  # compiling takes memory too
    tracemalloc.start()
    accuracy = model.fit(X[:30_000], y[:30_000]).score(X[30_000:], y[30_000:])
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 40e6  # listing the ties takes several hundred megabytes
    assert accuracy > 0.95


def test_units_and_order_change_nothing_where_rows_are_sampled(load):
    data = load("classification", "adult")
    X, y, is_new = data.X, data.y, np.arange(len(data.y)) % 50 == 0
    expected = AdaptiveHFSC().fit(X[~is_new], y[~is_new]).predict_proba(X[is_new])
    X = X.assign(**(X.select_dtypes("number") * 1.8 + 32))
    order = np.random.default_rng(0).permutation(np.flatnonzero(~is_new))
    found = AdaptiveHFSC().fit(X.iloc[order], y[order]).predict_proba(X[is_new])
    assert_allclose(found, expected, atol=1e-8)

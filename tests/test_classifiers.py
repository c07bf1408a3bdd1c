import datetime as dt

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score

from benchmarks.classifiers import as_in_the_paper
from benchmarks.datasets import published
from pyod_granular import HFSC, AdaptiveHFSC
from pyod_granular.models import voters
from pyod_granular.neighbours import search

from . import literal
from .tables import EXPECTED, people, random_tables, small_table

both = pytest.mark.parametrize("classifier", [HFSC, AdaptiveHFSC])


@pytest.mark.parametrize("k", [2, 5])
def test_small_table(k):
    model = HFSC(k).fit(small_table("train"), EXPECTED["classes"])
    assert_allclose(
        model.predict_proba(small_table("new")), EXPECTED[f"hfsc_k{k}_proba"], atol=1e-9
    )


@given(random_tables(), st.integers(1, 7), st.sampled_from(["uniform", "similarity"]))
def test_votes_match_the_formula(tables, k, weights):
    train, new = tables
    labels, k = np.arange(len(train)) % 3, min(k, len(train))
    model = HFSC(k, p=2.5, weights=weights).fit(train, labels)
    matrix = literal.distances(train, new).sum(axis=0)
    expected = literal.hfsc_shares(matrix, labels, k, p=2.5 * (weights == "similarity"))
    assert_allclose(model.predict_proba(new), expected, atol=1e-9)
    assert_array_equal(model.predict(new), model.predict_proba(new).argmax(axis=1))


@both
@settings(max_examples=25)
@given(random_tables())
def test_the_ways_of_large_tables_give_the_same_answers(classifier, tables):
    train, new = tables
    rows = np.arange(len(train))
    expected = classifier().fit(train, rows % 3, 1 + rows % 2).predict_proba(new)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(search, "_MOST_SCANNED", 0)
        patch.setattr(voters, "_MOST_DENSE", 0)
        found = classifier().fit(train, rows % 3, 1 + rows % 2).predict_proba(new)
    assert_allclose(found, expected, atol=1e-9)


def test_a_tied_vote_goes_to_the_nearest_row_then_the_first_class():
    model = HFSC(2).fit([[0], [10]], ["b", "a"])
    assert model.predict([[4], [6], [5]]).tolist() == ["b", "a", "a"]
    assert_allclose(model.predict_proba([[4]]).sum(), 1, rtol=1e-15)


@pytest.mark.parametrize(
    "name", ["wine", "iris", "cancer", "sonar", "yeast", "pima", "wdbc", "ionosphere", "gallstone"]
)
def test_published_accuracy(name, load):
    data = as_in_the_paper(load("classification", name))
    model = HFSC(scaling=None, categorical_features=data.categorical)
    scores = cross_val_score(model, data.X, data.y, cv=KFold(10, shuffle=True, random_state=42))
    paper = published("hfsc_paper_accuracy")
    assert_allclose(
        [scores.mean(), scores.std()], paper.loc[name, ["HFSC", "HFSC_sd"]], atol=5.1e-5
    )


@both
@pytest.mark.parametrize("n_rows", [300, 5000])
def test_shuffling_rows_full_of_ties_changes_nothing(classifier, n_rows):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.choice(list("xob"), (n_rows + 200, 9))).assign(size=lambda f: f.index % 4)
    y, order = np.sort(rng.integers(0, 3, n_rows)), rng.permutation(n_rows)
    first, second = classifier().fit(X[:n_rows], y), classifier().fit(X.iloc[order], y[order])
    assert_allclose(first.predict_proba(X[n_rows:]), second.predict_proba(X[n_rows:]), atol=1e-9)
    assert_array_equal(first.predict(X[n_rows:]), second.predict(X[n_rows:]))


@both
@pytest.mark.parametrize(
    "pair",
    [(True, False), ("b", "a"), (2.0, -1.0), ("a", 1), (dt.date(2020, 1, 1), dt.date(2019, 1, 1))],
    ids=str,
)
@pytest.mark.parametrize("container", [list, pd.Series, lambda y: pd.Series(y, dtype="category")])
def test_label_types(classifier, pair, container):
    X, y = np.r_[0:6, 20:26][:, None], [pair[0]] * 6 + [pair[1]] * 6
    assert classifier().fit(X, container(y)).predict(X).tolist() == y


@both
@pytest.mark.parametrize(
    ("y", "message"),
    [
        (["a", None], "missing label"),
        (["a", np.nan], "missing label"),
        ([0], "2 rows but y has 1"),
        ([0.5, 1.7], "continuous"),
    ],
)
def test_bad_labels(classifier, y, message):
    with pytest.raises(ValueError, match=message):
        classifier().fit([[0], [1]], y)


@pytest.mark.parametrize(
    "bad",
    [
        {"n_neighbors": 0},
        {"p": 0},
        {"weights": "distance"},
        {"scaling": "robust"},
        {"interval_metric": None},
    ],
    ids=str,
)
def test_bad_parameters(bad):
    with pytest.raises(ValueError, match=f"{next(iter(bad))} must be"):
        HFSC(**bad).fit([[0], [1]], [0, 1])


def test_grid_search():
    X = people()
    search = GridSearchCV(HFSC(), {"n_neighbors": [3, 150]}, cv=4).fit(X, X.job)
    assert search.best_params_ == {"n_neighbors": 3}


def test_adaptive_weights_find_an_interval_column():
    X = people(400)
    model = AdaptiveHFSC().fit(X.assign(same=1), X.hours.array.left > 30)
    assert model.feature_weights_.sum() == pytest.approx(1)
    assert model.feature_weights_[4] > 0.7
    assert model.feature_weights_[5] == 0


def test_adaptive_finds_columns_that_only_matter_together():
    X = np.random.default_rng(0).normal(size=(900, 8))
    y = X[:, 0] * X[:, 1] > 0
    assert AdaptiveHFSC().fit(X[:600], y[:600]).score(X[600:], y[600:]) > 0.9


def test_adaptive_uses_more_neighbours_for_noisier_labels():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 2))
    clean = np.sin(3 * X[:, 0] + 3 * X[:, 1]) > 0
    sizes = [
        AdaptiveHFSC().fit(X, y).n_neighbors_ for y in (clean, clean ^ (rng.random(600) < 0.3))
    ]
    assert sizes[1] > sizes[0]

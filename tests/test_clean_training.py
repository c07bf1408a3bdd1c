"""MixedOD with assume_clean=True keeps every promise, and finds what kNN misses."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.metrics import roc_auc_score

from pyod_granular import MixedOD, distributed

from . import test_promises as promises
from .tables import people
from .test_p_values import false_alarm_rate, long_tails, nearly_constant

CLEAN = MixedOD(assume_clean=True)


def fit(X):
    return clone(CLEAN).fit(X)


@pytest.mark.filterwarnings("ignore:The cost of rejection", "ignore:Most of these rows")
@pytest.mark.parametrize(
    "promise",
    [
        promises.test_a_row_ignores_the_other_rows_in_the_call,
        promises.test_training_order_changes_nothing,
        promises.test_input_and_model_are_left_alone,
    ],
)
def test_common_promises(promise):
    promise(CLEAN)


@pytest.mark.parametrize("n_rows", [1, 2, 3, 40, 512])
def test_training_rows_keep_their_scores_and_explanations_add_up(n_rows):
    X = people(n_rows + 30)
    X = pd.concat([X[: n_rows // 4], X], ignore_index=True)  # copies
    model = clone(CLEAN).set_params(contamination=0.5).fit(X[:n_rows])
    scores = model.decision_function(X)
    assert_array_equal(scores[:n_rows], model.decision_scores_)
    surplus = scores - model.decision_scores_.mean()
    assert_allclose(model.explain(X).sum(axis=1), surplus, atol=1e-8)


@pytest.mark.parametrize(("factor", "offset"), [(1000, -5e4), (1e-9, 0), (1, 1e6)])
def test_units_and_threads_change_nothing(factor, offset):
    X = np.random.default_rng(0).lognormal(size=(7000, 12)).cumsum(axis=1).round(1)
    converted = X * factor + offset
    changed = clone(CLEAN).set_params(n_jobs=1).fit(converted[:6000]).decision_function(converted)
    assert_allclose(changed, fit(X[:6000]).decision_function(X), atol=1e-5)


def test_a_dask_fit_agrees_beyond_the_sample():
    X = people(12_000).drop(columns="hours")
    cluster = distributed.fit(clone(CLEAN), dd.from_pandas(X, 4))
    assert_allclose(cluster.decision_function(X), fit(X).decision_scores_, rtol=0, atol=1e-9)


def wide(rng, n_rows):
    return rng.normal(size=(n_rows, 80))


def counts_with_gaps(rng, n_rows):
    return np.where(
        rng.random((n_rows, 6)) < 0.1, np.nan, rng.negative_binomial(1, 0.1, (n_rows, 6))
    )


@pytest.mark.parametrize("draw", [long_tails, nearly_constant, wide, counts_with_gaps])
def test_p_values_hold(draw):
    assert 0.06 < false_alarm_rate(CLEAN, draw, 519, level=0.1, n_fits=4) < 0.14


def shop(n_rows, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.lognormal(size=(n_rows, 3)), columns=["weight", "distance", "stock"])
    X["price"] = rng.choice([4.99, 7.49, 9.99, 12.5, 14.99, 19.99], n_rows)
    X["postage"] = X.weight * rng.lognormal(0, 0.1, n_rows)
    return X.assign(paid=rng.choice(["card", "cash"], n_rows))


@pytest.mark.parametrize("share_of_gaps", [0, 0.1])
@pytest.mark.parametrize(
    ("changes", "columns"),
    [({"price": 10.4}, {"price"}), ({"weight": 0.5, "postage": 1.5}, {"weight", "postage"})],
)
def test_an_unseen_value_and_a_broken_relation_are_found_and_named(changes, columns, share_of_gaps):
    X = shop(2500, 0)
    X["stock"] = X.stock.mask(np.random.default_rng(1).random(2500) < share_of_gaps)
    new, y = pd.concat([X[2000:2450], X[2450:].assign(**changes)]), np.arange(500) >= 450
    model = fit(X[:2000])
    assert roc_auc_score(y, model.decision_function(new)) > 0.95
    assert model.explain(new[y]).idxmax(axis=1).isin(columns).mean() > 0.9


def test_a_wrong_cell_outranks_rows_that_are_merely_new():
    new = shop(500, 1)
    new.loc[7, "weight"] *= 1000
    new.loc[8, "paid"] = "crad"
    assert set(fit(shop(2000, 0)).top_outliers(new, 2).index) == {7, 8}

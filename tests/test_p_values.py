"""p_values hold for fresh rows."""

import pickle
from pathlib import Path

import dask.dataframe as dd
import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pyod.models.hbos import HBOS
from pyod.models.kde import KDE
from pyod.models.ocsvm import OCSVM
from sklearn.base import clone

from pyod_granular import HKFD, MREOD, GuidedOD, MixedEnsemble, MixedOD, distributed

from .estimators import every_detector, fit, name_of
from .saved.make import from_csv
from .tables import people

TRAIN, NEW = people(), people(30, seed=1)


def false_alarm_rate(detector, draw, n_rows, level, n_fits=12):
    """The mean share of fresh rows at or below `level`."""
    tables = (draw(np.random.default_rng(seed), n_rows + 400) for seed in range(n_fits))
    p_values = [clone(detector).fit(X[:n_rows]).p_values(X[n_rows:]) for X in tables]
    return np.mean(np.array(p_values) <= level)


def long_tails(rng, n_rows):
    names = pd.DataFrame(rng.zipf(1.4, (n_rows, 8))).map("v{}".format).add_prefix("name")
    return names.astype("category").assign(amount=rng.lognormal(size=n_rows))


def nearly_constant(rng, n_rows):
    return np.hstack([rng.normal(size=(n_rows, 3)), rng.random((n_rows, 40)) < 0.004])


def normal(rng, n_rows):
    return rng.normal(size=(n_rows, 12))


def test_the_formula():
    model = MixedOD().fit(TRAIN)
    n_as_high = (model.decision_scores_ >= model.decision_function(NEW)[:, None]).sum(axis=1)
    assert_allclose(model.p_values(NEW), (1 + n_as_high) / 201)


@every_detector
def test_a_value_ignores_the_batch_and_leaves_the_model_alone(detector):
    model = fit(detector, TRAIN)
    before, X = joblib.hash(model), pd.concat([NEW, NEW[:1].assign(age=1e6, job="diver")])
    together = model.p_values(X)
    assert_array_equal([model.p_values(X.iloc[[row]])[0] for row in (0, 7)], together[[0, 7]])
    assert (np.diff(together[np.argsort(model.decision_function(X))]) <= 0).all()
    assert together[-1] == together.min() >= 1 / 201
    assert joblib.hash(model) == before
    assert_array_equal(pickle.loads(pickle.dumps(model)).p_values(X), together)
    assert_array_equal(model.fit(NEW).p_values(X), clone(detector).fit(NEW).p_values(X))


@pytest.mark.parametrize("detector", [HKFD(), MREOD(), MixedOD()], ids=name_of)
@pytest.mark.parametrize("draw", [long_tails, nearly_constant])
def test_fresh_rows_after_a_small_fit(detector, draw):
    assert 0.04 < false_alarm_rate(detector, draw, 99, level=0.1) < 0.135


@pytest.mark.parametrize("detector", [HKFD(), MREOD()], ids=name_of)
def test_an_unknown_category_is_no_rarer_than_those_seen_once(detector):
    X = pd.DataFrame({"name": ["a"] * 50 + ["b"] * 30 + [f"once {n}" for n in range(19)]})
    assert clone(detector).fit(X).p_values(pd.DataFrame({"name": ["new"]})) == [0.2]


def test_hkfd_scores_a_category_as_if_its_row_were_left_out():
    X = pd.DataFrame({"name": [*"aaaaabbbccd"]})
    left_out = [HKFD().fit(X.drop(row)).decision_function(X.loc[[row]])[0] for row in X.index]
    assert_allclose(HKFD().fit(X).held_out_scores(), left_out)


@pytest.mark.parametrize(
    ("usual", "lone"),
    [(5.0, 6.0), (5.0, np.nan), (np.nan, 1.0), ("a", "b"), ("a", None)],
)
def test_hkfd_counts_the_lone_change_in_a_column_as_a_stray(usual, lone):
    X = TRAIN.assign(changed=[lone] + [usual] * 199)
    held_out = HKFD().fit(X).held_out_scores()
    assert np.flatnonzero(held_out > 1).tolist() == [0]
    assert HKFD().fit(X[1:]).decision_function(X[:1]) > 1


@pytest.mark.parametrize("member", [KDE(), HBOS(), OCSVM()], ids=name_of)
def test_stock_members_that_flatter_their_training_rows(member):
    assert 0.02 < false_alarm_rate(MixedEnsemble([member]), normal, 99, 0.1, n_fits=5) < 0.15


def test_rows_that_were_reviewed():
    rates = []
    for seed in range(12):
        X, verdicts = normal(np.random.default_rng(seed), 600), np.full(199, -1)
        listed = np.argsort(-MixedOD().fit(X[:199]).decision_scores_)[:30]
        verdicts[listed] = X[listed, 0] > 0.5
        rates.append(np.mean(GuidedOD().fit(X[:199], verdicts).p_values(X[199:]) <= 0.05))
    assert 0.03 < np.mean(rates) < 0.07


def test_a_stream_gives_the_values_of_one_fit():
    stream = HKFD().partial_fit(TRAIN[:50])
    stream.p_values(NEW)
    assert_allclose(stream.partial_fit(TRAIN[50:]).p_values(NEW), HKFD().fit(TRAIN).p_values(NEW))


@every_detector
def test_a_dask_fit_gives_the_values_of_a_local_one(detector):
    train, new = TRAIN.drop(columns="hours"), NEW.drop(columns="hours")
    model = distributed.fit(clone(detector), dd.from_pandas(train, npartitions=3))
    assert_allclose(model.p_values(new), clone(detector).fit(train).p_values(new))


@pytest.mark.parametrize("name", ["HKFD", "MREOD", "MixedOD", "MixedEnsemble"])
def test_format_1_models(name):
    path = Path(__file__).parent / "saved" / "format-1" / "orders" / f"{name}.pickle"
    saved = pickle.loads(path.read_bytes())
    p_values = saved["model"].p_values(from_csv(saved["train"]))
    assert p_values.min() >= 2 / (len(p_values) + 1)
    assert 0.45 < p_values.mean() < 0.6

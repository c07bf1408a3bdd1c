"""Stray values set no scale, and moments are not unusual for being later."""

import pickle
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from pyod.models.iforest import IForest
from pyod.models.knn import KNN
from pyod.models.pca import PCA
from scipy.stats import spearmanr
from sklearn.base import clone

from benchmarks.datasets import suite
from pyod_granular import (
    HFSC,
    HKFD,
    MREOD,
    AdaptiveHFSC,
    HybridMetric,
    MixedEncoder,
    MixedEnsemble,
    distributed,
)
from pyod_granular.metric.scaling import Spread
from pyod_granular.table import read_new, read_training
from pyod_granular.table.summary import Summary
from pyod_granular.utils.parallel import SERIAL

from . import literal
from .saved.make import from_csv

pytestmark = pytest.mark.filterwarnings("ignore:.*rows are flagged")

STOCK = MixedEnsemble([IForest(n_estimators=20), KNN(), PCA()])
detectors = pytest.mark.parametrize(
    "model", [HKFD(), MREOD(), STOCK], ids=["HKFD", "MREOD", "stock"]
)


def normal(n_rows=600, n_columns=3):
    values = np.random.default_rng(0).normal(100, 10, (n_rows, n_columns))
    return pd.DataFrame(values).add_prefix("x")


@st.composite
def columns_with_far_values(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    values = rng.normal(size=draw(st.sampled_from([12, 40, 120]))).round(draw(st.integers(0, 3)))
    far = rng.choice([-1e9, -200, -30, 45, 60, 1e3, 1e3 + 1, 1e6, np.nan], draw(st.integers(0, 8)))
    return rng.permutation(np.r_[values, far])


@pytest.mark.parametrize("n_distinct", [1, 31, 32, 33, 100, 10**9])
@pytest.mark.parametrize("order", [np.asarray, np.sort, lambda values: -np.sort(values)])
def test_extremes_are_the_outer_distinct_values(n_distinct, order):
    values = order(np.random.default_rng(0).integers(0, n_distinct, 70_000) / 7)
    values[::13] = np.nan
    table = read_training(values[:, None])
    halves = (Summary.of(table.take(rows)) for rows in np.split(np.arange(70_000), [300]))
    expected = np.array(np.unique(values[values == values], return_counts=True))
    expected = np.delete(expected, slice(16, -16), axis=1)
    for ranges in (table.ranges, Summary.merge(*halves).ranges):
        held = ranges.extremes.counts > 0
        assert_array_equal([ranges.extremes.values[held], ranges.extremes.counts[held]], expected)
        assert ranges.n_missing == np.isnan(values).sum()


@given(columns_with_far_values(), st.sampled_from([0.04, 30]), st.integers(1, 6))
def test_strays_match_the_rule_in_any_chunks(values, delta, n_chunks):
    X = pd.DataFrame({"x": values, "y": np.sin(np.arange(len(values)))})
    new, stream = pd.DataFrame({"x": [-1e4, -20, 0.5, 70, 1e3], "y": 0.0}), HKFD(delta)
    chunks = [X.iloc[rows] for rows in np.array_split(np.arange(len(X)), n_chunks)]
    for chunk in chunks:
        stream.partial_fit(chunk)
    terms, both = literal.hkfd(X, new, delta), pd.concat([X, new], ignore_index=True)
    for model in (HKFD(delta).fit(X), stream):
        assert_allclose(model.decision_function(both), terms.sum(axis=1), rtol=0, atol=1e-8)
        assert_allclose(model.explain(both), terms - terms[: len(X)].mean(), rtol=0, atol=1e-8)

    spread, *others = (
        Spread.of(read_new(chunk, stream.fitted_schema(), "model"), SERIAL) for chunk in chunks
    )
    for other in others:
        spread = spread.merge(other)
    rest = literal.without_strays(values[values == values].tolist())
    assert_allclose([spread.mean[0], spread.std[0]], [np.mean(rest), np.std(rest)], atol=1e-9)


@pytest.mark.parametrize(
    ("rest", "far", "n_strays"),
    [
        (range(10), [100], 1),
        (range(10), [99], 0),
        (range(9), [1e6], 0),
        (range(10), [-1e6, 1e3, 1e9], 3),
        (range(1000), [-99_999] * 50, 50),
        (range(1000), [-99_999] * 60, 0),
        (range(1000), range(10**6, 10**6 + 10), 10),
        (range(1000), range(10**6, 10**6 + 11), 0),
        (1 + np.arange(12) * 2.0**-52, [5], 0),
    ],
)
def test_which_values_are_strays(rest, far, n_strays):
    assert Summary.of(read_training(np.r_[rest, far][:, None])).n_strays == n_strays


@pytest.mark.parametrize("name", suite("outliers", "hkfd_paper", "mreod_paper"))
def test_the_papers_tables_have_no_strays(name, load):
    data = load("outliers", name)
    table = HKFD(categorical_features=data.categorical).read_training(data.X)
    assert not Summary.of(table).n_strays.any()


@detectors
def test_a_stray_ranks_first_and_leaves_the_other_rows_in_order(model):
    X = normal()
    X.loc[0, "x0"] = 1e6
    scores, clean = (clone(model).fit(rows).decision_scores_ for rows in (X, X[1:]))
    assert scores.argmax() == 0
    if not isinstance(model, MixedEnsemble):  # PCA scales the columns again by itself
        assert spearmanr(scores[1:], clean)[0] > 0.99


@pytest.mark.parametrize("classifier", [HFSC(), HFSC(scaling="standard"), AdaptiveHFSC()], ids=repr)
def test_a_stray_does_not_blind_a_classifier(classifier):
    X = normal(1000)
    y = X.x0 > 100
    X.loc[0, "x0"] = 999_999
    assert clone(classifier).fit(X[:600], y[:600]).score(X[600:], y[600:]) > 0.92


@pytest.mark.parametrize("scaling", ["minmax", "standard"])
def test_a_stray_sets_no_scale(scaling):
    X = normal(50)
    dirty = pd.concat([X, pd.DataFrame({"x0": [1e12], "x1": -1e6, "x2": 1e4})])
    encoded = [MixedEncoder(scaling).fit(train).transform(X) for train in (X, dirty)]
    distances = [HybridMetric(scaling=scaling).fit(train).kneighbors(X)[0] for train in (X, dirty)]
    assert_allclose(*encoded, atol=1e-12)
    assert_allclose(*distances, atol=1e-12)


@pytest.mark.parametrize(("usual", "changed"), [("ok", "bad"), ("ok", None), (5, 6), (5, np.nan)])
def test_a_change_in_a_constant_column_adds_one(usual, changed):
    X = normal().assign(status=usual)
    model = HKFD().fit(X)
    assert_allclose(model.decision_function(X.assign(status=changed)), model.decision_scores_ + 1)


@pytest.mark.parametrize("model", [HKFD(), MREOD()], ids=repr)
def test_dask_finds_the_same_strays_and_dates(model):
    X = normal().assign(day=pd.date_range("2024-01-01", periods=600, freq="h"))
    X.loc[[3, 400], "x0"], X.loc[500, "day"] = (1e6, -1e7), pd.Timestamp("1970-01-01")
    fitted = distributed.fit(clone(model), dd.from_pandas(X, npartitions=9))
    assert_allclose(fitted.decision_function(X), clone(model).fit(X).decision_scores_, atol=1e-9)


@detectors
@pytest.mark.parametrize("step", ["0s", "1s", "1h", "10D"])
@pytest.mark.parametrize("n_wrong", [0, 20])
def test_later_is_ordinary_and_another_century_is_not(model, step, n_wrong):
    X = normal().assign(at=pd.Timestamp("2008-03-01") + pd.Timedelta(step) * np.arange(600))
    X.loc[: n_wrong - 1, "at"] = pd.to_datetime(np.arange(n_wrong), unit="s")
    model, rows = clone(model).fit(X), X[100:200]
    later = rows.assign(at=X["at"].max() + pd.to_timedelta(np.arange(100) * 30, "D"))
    assert_allclose(model.decision_function(later), model.decision_function(rows), atol=1e-9)
    assert model.labels_[:n_wrong].all()
    for year in ("1970", "2204"):
        wrong = rows.assign(at=pd.Timestamp(year))
        assert model.predict(wrong).all()
        assert model.top_outliers(wrong, 1).reason.iloc[0].count(f"at = {year}") == 1


@detectors
def test_a_table_of_nothing_but_dates(model):
    X = pd.DataFrame({"at": pd.date_range("2024-01-01", periods=60)})
    new = pd.DataFrame({"at": pd.to_datetime(["2024-01-09", "2026-01-01", "2204-01-01"])})
    assert clone(model).fit(X).predict(new).tolist() == [0, 0, 1]


@pytest.mark.parametrize(("n_wrong", "is_flagged"), [(54, True), (66, False)])
def test_a_placeholder_date_in_up_to_a_tenth_of_the_rows_is_implausible(n_wrong, is_flagged):
    X = normal().assign(at=pd.date_range("2024-01-01", periods=600))
    X.loc[: n_wrong - 1, "at"] = pd.Timestamp("1900")
    assert ((HKFD().fit(X).decision_scores_[:n_wrong] > 1) == is_flagged).all()


def test_dates_in_a_stream_equal_one_fit():
    X = normal().assign(at=pd.date_range("2020-01-01", periods=600, freq="3D"))
    X.loc[0, "at"], X.loc[5:9, "at"] = pd.Timestamp("1970"), pd.NaT
    whole, stream = HKFD().fit(X), HKFD()
    for rows in np.split(np.arange(600), [1, 2, 40, 300]):
        stream.partial_fit(X.iloc[rows])
    assert_allclose(stream.decision_scores_, whole.decision_scores_, atol=1e-9)
    assert_allclose(stream.explain(X).mean(), 0, atol=1e-9)


def test_distances_keep_dates_as_numbers():
    X = pd.DataFrame({"at": pd.to_datetime(["2024-01-01", "2024-01-11"])})
    later = pd.DataFrame({"at": pd.to_datetime(["2024-01-31"])})
    assert_allclose(HybridMetric().fit(X).kneighbors(later, 2)[0], [[2, 3]])


def test_a_stream_saved_in_format_1_goes_on_with_later_dates():
    saved = pickle.loads((Path(__file__).parent / "saved/format-1/orders/HKFD.pickle").read_bytes())
    X = from_csv(saved["train"])
    later = X.assign(placed=X.placed + pd.Timedelta(days=400))
    expected = HKFD().fit(pd.concat([X, later])).decision_scores_
    assert_allclose(saved["model"].partial_fit(later).decision_scores_, expected, atol=1e-9)


@pytest.mark.filterwarnings("error")
def test_a_neighbourhood_among_the_largest_strays_does_not_overflow():
    X = np.random.default_rng(0).normal(size=(400, 2))
    y = X[:, 0] > 0
    X[:2, 0], X[2:4, 1] = (1e300, -1e300), (1e299, 9e299)
    assert np.isfinite(AdaptiveHFSC().fit(X, y).predict_proba(X)).all()

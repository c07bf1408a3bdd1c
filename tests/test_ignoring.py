"""`ignore_features`."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pyod.models.knn import KNN
from sklearn.base import clone

from pyod_granular import (
    HFSC,
    HKFD,
    MREOD,
    AdaptiveHFSC,
    HybridMetric,
    MixedEncoder,
    MixedEnsemble,
    MixedOD,
    distributed,
)

from .estimators import output
from .tables import people

X = people(80).drop(columns="hours")
Y = X.age > 40
WITH_NOTES = X.assign(notes=[{"any": "thing"}] * 80).iloc[:, [0, 4, 1, 2, 3]]
MODELS = [HKFD(), MREOD(), MixedOD(), HFSC(), AdaptiveHFSC(), HybridMetric(), MixedEncoder()]


@pytest.mark.parametrize("model", [*MODELS, MixedEnsemble([HKFD(), KNN()])], ids=repr)
def test_an_ignored_column_is_never_read_and_may_be_absent(model):
    expected = output(clone(model).fit(X, Y), X)
    model = clone(model).set_params(ignore_features=["notes"]).fit(WITH_NOTES, Y)
    assert model.feature_kinds_["notes"] == "ignored"
    for new in (WITH_NOTES, X, X.iloc[:, ::-1]):
        assert_allclose(output(model, new), expected, atol=1e-9)


@pytest.mark.parametrize("ignored", [[1], [-2], [False, True, False]], ids=str)
@pytest.mark.parametrize("make", [np.asarray, pd.DataFrame])
def test_numeric_tables_with_or_without_the_column(ignored, make):
    numbers = np.random.default_rng(0).normal(size=(30, 3))
    model, kept = HKFD(ignore_features=ignored).fit(make(numbers)), np.delete(numbers, 1, axis=1)
    for new in (make(numbers), kept):
        assert_array_equal(model.decision_function(new), HKFD().fit(kept).decision_scores_)
    assert model.partial_fit(kept).n_samples_seen_ == 60
    with pytest.raises(ValueError, match="expecting 3 features as input, or 2 without the ignored"):
        model.predict(numbers[:, :1])


def test_an_identifier_may_be_absent_too():
    with pytest.warns(UserWarning, match="Ignoring"):
        model = HKFD().fit(X.assign(id=range(80)))
    assert_array_equal(model.decision_function(X), model.decision_scores_)
    with pytest.raises(ValueError, match=r"lacks the columns \['age'\]\."):
        model.predict(X.drop(columns="age"))


def test_ignoring_wins_over_other_declarations():
    model = HKFD(
        categorical_features=["job"],
        interval_features={"span": ("age", "income")},
        ignore_features=["job", "income"],
    )
    kinds = list(model.fit(X).feature_kinds_.values())
    assert kinds == ["numeric", "ignored", "ignored", "categorical"]


@pytest.mark.parametrize(
    ("ignored", "message"),
    [
        (["pay"], "ignore_features names 'pay', which is not a column"),
        ("age", "ignore_features must be a list"),
        ([True], "The mask in ignore_features must be 4 long"),
        (list(X), "ignore_features names every column"),
    ],
)
def test_errors_name_the_cause(ignored, message):
    with pytest.raises(ValueError, match=message):
        HKFD(ignore_features=ignored).fit(X)


def test_a_members_ignored_columns_are_its_own():
    inner = MixedEnsemble([MREOD(ignore_features=[-1]), KNN()], ignore_features=[0])
    model = MixedEnsemble([HKFD(ignore_features=["job"]), KNN(), inner]).fit(X)
    assert "ignored" not in model.feature_kinds_.values()
    assert model.detector_features_ == [["age", "income", "owner"], list(X), list(X)[1:]]
    assert model.detectors_[2].detector_features_ == [["job", "income"], list(X)[1:]]
    alone = HKFD().fit(X.drop(columns="job"))
    assert_array_equal(model.detectors_[0].decision_scores_, alone.decision_scores_)
    assert_allclose(model.decision_function(X)[:5], model.decision_function(X[:5]))


def test_what_every_member_ignores_may_be_absent():
    members = [HKFD(ignore_features=["notes"]), MREOD(ignore_features=[1, 2])]
    model = MixedEnsemble(members).fit(WITH_NOTES)
    assert_allclose(model.decision_function(X), model.decision_scores_, atol=1e-9)


def test_dask():
    whole = dd.from_pandas(X.assign(notes=np.inf), npartitions=3)
    model = distributed.fit(HKFD(ignore_features=["notes"]), whole)
    scores = distributed.score(model, whole.drop(columns="notes")).score.compute()
    assert_allclose(scores, HKFD().fit(X).decision_scores_, atol=1e-9)

import pickle

import joblib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from pyod_granular import HKFD

from .tables import people, random_tables

pytestmark = pytest.mark.filterwarnings("ignore:.*rows are flagged")


def streamed(chunks, **parameters):
    model = HKFD(**parameters)
    for chunk in chunks:
        model.partial_fit(chunk)
    return model


@given(random_tables(), st.sampled_from([1e-4, 0.04, 3]), st.randoms(use_true_random=False))
def test_any_chunking_and_order_equals_one_fit(tables, delta, random):
    X = pd.concat(tables, ignore_index=True)
    order = random.sample(range(len(X)), len(X))
    cuts = sorted(random.sample(range(1, len(X)), random.randint(0, 8)))
    model = streamed((X.iloc[rows] for rows in np.split(order, cuts)), delta=delta)
    whole = HKFD(delta).fit(X)
    assert_allclose(model.decision_function(X), whole.decision_scores_, rtol=0, atol=1e-9)
    assert_allclose(model.decision_scores_, whole.decision_scores_[order], rtol=0, atol=1e-9)
    assert_allclose(model.explain(X), whole.explain(X), atol=1e-9)


@pytest.mark.parametrize("offset", [0, -1e15])
def test_a_range_that_widens_with_every_row(offset):
    X = offset + ((-3.0) ** np.arange(-20, 30))[:, None]
    model = streamed(X[:, None])
    assert_allclose(model.decision_function(X), HKFD().fit(X).decision_scores_, rtol=0, atol=1e-9)


def test_a_kind_is_fixed_by_the_first_chunk_with_values():
    X = people(60).assign(day=pd.date_range("2020-01-01", periods=60))
    first = pd.DataFrame({"age": X.age[:5]}).reindex(columns=X.columns).assign(income=None)
    model, whole = (
        streamed([first, X[5:]]),
        HKFD().fit(X.mask((X.index < 5)[:, None] & (X.columns != "age"))),
    )
    assert model.feature_kinds_ == whole.feature_kinds_
    assert_allclose(model.decision_scores_, whole.decision_scores_, atol=1e-9)
    assert streamed([[["a"]], [[1]], [[2.5]]]).feature_kinds_ == {0: "categorical"}


def test_a_stream_continues_after_fit_and_after_loading():
    X = people(900)
    model = pickle.loads(pickle.dumps(HKFD().fit(X[:300]).partial_fit(X[300:600])))
    model.partial_fit(X[600:])
    assert model.n_samples_seen_ == 900
    assert_array_equal(model.labels_, HKFD().fit(X).labels_)
    assert model.fit(X[:10]).n_samples_seen_ == 10


def test_the_sample_is_bounded_uniform_and_seeded():
    X = np.sort(np.random.default_rng(0).exponential(size=(120_000, 1)), axis=0)
    short, long, again = (streamed(np.split(X[:n], n // 4000)) for n in (20_000, 120_000, 120_000))
    assert len(pickle.dumps(long)) <= 1.01 * len(pickle.dumps(short))
    assert len(long.decision_scores_) == 10_000
    assert long.predict(X).mean() == pytest.approx(0.1, abs=0.01)
    assert long.threshold_ == again.threshold_


@pytest.mark.parametrize(
    "spoil",
    [
        lambda X: X.assign(job="new", income=np.inf),
        lambda X: X.assign(age=pd.Timestamp("2024-01-01")),
        lambda X: X.drop(columns="job"),
        lambda X: X[:0],
    ],
)
def test_a_bad_chunk_leaves_the_model_as_it_was(spoil):
    model = HKFD().partial_fit(people())
    before = joblib.hash(model)
    with pytest.raises(ValueError, match=r"Column|columns|no rows"):
        model.partial_fit(spoil(people(seed=1)))
    assert joblib.hash(model) == before


def test_delta_cannot_change_in_a_stream():
    with pytest.raises(ValueError, match=r"delta must be 0\.04"):
        HKFD().partial_fit(people()).set_params(delta=0.1).partial_fit(people())


@pytest.mark.parametrize("later", [["1", "?", "5", "7"], ["a", "?", "b", "b"]])
def test_words_for_missing_do_not_fix_a_kind(later):
    X = pd.DataFrame({"c": ["?", "?", None, *later]})
    model, whole = streamed([X[:2], pd.DataFrame({"c": [np.nan]}), X[3:]]), HKFD().fit(X)
    assert model.feature_kinds_ == whole.feature_kinds_
    assert_allclose(model.decision_scores_, whole.decision_scores_, atol=1e-9)


def test_chunks_are_matched_by_name():
    X = people(40)[["age", "income"]].mask(np.arange(40)[:, None] < [5, 5])
    model = streamed([X[:5], X[5:20].iloc[:, ::-1], X[20:]])
    assert_allclose(model.decision_scores_, HKFD().fit(X).decision_scores_, atol=1e-9)


@pytest.mark.parametrize("dtype", [np.int64, np.float32, np.float64])
def test_later_chunks_of_an_array_are_read_as_those_of_a_mixed_frame_are(dtype):
    X = np.random.default_rng(0).normal(0, 99, (90, 3)).astype(dtype)
    X[:30, 1] = 7 if dtype is np.int64 else np.nan
    chunks = np.split(X, 3)
    expected = streamed(pd.DataFrame(chunk).astype(object) for chunk in chunks)
    assert_allclose(streamed(chunks).decision_scores_, expected.decision_scores_, atol=1e-9)

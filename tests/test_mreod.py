import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import rankdata

from pyod_granular import MREOD
from pyod_granular.table.sampling import sample_rows

from . import literal
from .tables import EXPECTED, people, random_tables, small_table

pytestmark = pytest.mark.filterwarnings("ignore:.*rows are flagged")


@pytest.mark.parametrize("delta", [1, 0.5])
def test_small_table(delta):
    model, expected = MREOD(delta).fit(small_table("train")), EXPECTED[f"mreod_delta_{delta}"]
    assert_allclose(model.decision_scores_, expected["train"], atol=1e-10)
    assert_allclose(model.decision_function(small_table("new")), expected["new"], atol=1e-10)


@given(
    random_tables(most_rows=18),
    st.sampled_from([0.1, 0.5, 1, 2, 8]),
    st.sampled_from([None, None, 9]),
)
def test_scores_and_explanations_match_the_formula(tables, delta, max_samples):
    train, new = tables
    reference = max_samples and sample_rows(len(train), max_samples, seed=0)
    scores, singles = literal.mreod(train, new, delta, reference)
    model, both = MREOD(delta, max_samples).fit(train), pd.concat([train, new])
    assert_allclose(model.decision_function(both), scores, rtol=0, atol=1e-9)
    assert_allclose(model.explain(both), singles - singles[: len(train)].mean(axis=0), atol=1e-9)


def test_a_new_row_scores_as_if_it_had_been_added():
    """On a table of several tiles. The added row leaves mean, range and order as they were."""
    X = np.random.default_rng(0).integers([-20, -9, -4], [21, 10, 5], (1500, 3)).astype(float)
    X = np.vstack([X, -X])
    X = X[X.any(axis=1)]
    centre = np.zeros((1, 3))
    added = MREOD(delta=np.sqrt(len(X) / (len(X) + 1))).fit(np.vstack([X, centre]))
    assert_allclose(MREOD().fit(X).decision_function(centre), added.decision_scores_[-1], atol=1e-9)


@pytest.mark.parametrize(
    ("name", "delta", "rank"), [("mreod_credit", 0.4, 43), ("mreod_wbc", 0.5, 44)]
)
def test_published_ranks(name, delta, rank, load):
    data = load("outliers", name)
    scores = MREOD(delta, categorical_features=data.categorical).fit(data.X).decision_scores_
    assert rankdata(-scores, method="max")[data.y == 1].max() == rank


def test_order_and_radii():
    X = pd.DataFrame({"x": [0, 1, 5, 10], "c": list("aaab"), "same": 1, "span": ["[0, 1]"] * 4})
    model = MREOD(delta=2).fit(X)
    assert model.attribute_order_ == ["same", "span.left", "span.right", "c", "x"]
    assert model.radii_["x"] == pytest.approx(np.std([0, 0.1, 0.5, 1]) / 2)
    assert model.radii_["c"] == model.radii_["same"] == 0


def test_auto_samples_only_beyond_50_000_rows():
    X = np.random.default_rng(0).normal(size=(50_001, 1))
    for rows, same_as in ((X, 2048), (X[:-1], None)):
        expected = MREOD(max_samples=same_as).fit(rows).decision_scores_
        assert_array_equal(MREOD().fit(rows).decision_scores_, expected)


def test_a_sample_keeps_the_order_and_radii_of_all_rows():
    exact, sampled = (MREOD(max_samples=size).fit(people(600)) for size in (None, 50))
    assert (sampled.attribute_order_, sampled.radii_) == (exact.attribute_order_, exact.radii_)


@pytest.mark.parametrize(
    "bad", [{"delta": 0}, {"max_samples": 0.5}, {"max_samples": "all"}], ids=str
)
def test_bad_parameters(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        MREOD(**bad).fit([[0], [1]])

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import linear_sum_assignment
from sklearn.neighbors import KNeighborsClassifier

from pyod_granular import HybridMetric
from pyod_granular.neighbours import search

from . import literal
from .long_tails import long_tails
from .tables import EXPECTED, people, random_tables, small_table

METRICS = ["hybrid", "hmom", "heom", "hfsc"]
SCALINGS = ["minmax", "standard", None]


@pytest.mark.parametrize("name", [*METRICS, "hfsc_sliced"])
def test_small_table(name):
    metric, _, intervals = name.partition("_")
    train, new = small_table("train"), small_table("new")
    model = HybridMetric(metric, interval_metric=intervals or "aligned").fit(train)
    assert_allclose(model.pairwise(new, train), EXPECTED[f"distance_{name}"], atol=1e-10)


@given(random_tables(), st.sampled_from(METRICS), st.sampled_from(SCALINGS))
def test_distances_match_the_formula(tables, metric, scaling):
    train, new = tables
    expected = literal.distances(train, new, metric, scaling)
    expected = expected.sum(axis=0) if metric == "hfsc" else expected
    model = HybridMetric(metric, scaling).fit(train)
    assert_allclose(model.pairwise(new, train), expected, rtol=1e-9, atol=1e-9)
    assert_allclose(model.kneighbors(new, 2)[0], np.sort(expected)[:, :2], rtol=1e-9, atol=1e-9)


def test_similarities():
    train, new = small_table("train"), small_table("new")
    a, b, c = np.exp(-0.3 * literal.distances(train, new))
    angles = np.arccos(a) + np.arccos(b) + np.arccos(c)
    expected = {
        "product": a * b * c,
        "min": np.minimum.reduce([a, b, c]),
        "lukasiewicz": np.maximum(a + b + c - 2, 0),
        "cosine": np.cos(np.minimum(angles, np.pi / 2)),
    }
    for t_norm, values in expected.items():
        found = HybridMetric().fit(train).similarity(new, train, p=0.3, t_norm=t_norm)
        assert_allclose(found, values, atol=1e-7)
    kernel = np.exp(-np.square(EXPECTED["distance_hybrid"]) / 0.5)
    assert_allclose(HybridMetric("hybrid").fit(train).similarity(new, train, delta=0.5), kernel)


def test_sliced_distance_is_optimal_transport():
    rng = np.random.default_rng(0)
    left = rng.normal(size=(6, 4))
    right = left + rng.random((6, 4))
    X = pd.DataFrame(
        {a: pd.arrays.IntervalArray.from_arrays(left[:, a], right[:, a]) for a in range(4)}
    )

    def transport(source, target):
        costs = np.subtract.outer(source, target) ** 2
        return costs[linear_sum_assignment(costs)].mean()

    squared = [
        [(transport(left[i], left[j]) + transport(right[i], right[j])) / 2 for j in range(6)]
        for i in range(6)
    ]
    model = HybridMetric(scaling=None, interval_metric="sliced").fit(X)
    assert_allclose(model.pairwise(X), np.sqrt(squared), atol=1e-12)
    with pytest.raises(ValueError, match=r"Column 0 has missing intervals.*aligned"):
        model.pairwise(X.mask(np.eye(6, 4, dtype=bool)))


def test_unknown_categories_match_only_themselves():
    model = HybridMetric().fit([["a"], ["b"]])
    assert_array_equal(
        model.pairwise([["y"], ["z"]], [["z"], ["x"], [None]]), [[1, 1, 1], [0, 1, 1]]
    )


def test_precomputed_in_scikit_learn():
    train, new = people(), people(20, seed=1)
    model = HybridMetric().fit(train)
    stock = KNeighborsClassifier(metric="precomputed").fit(model.pairwise(train), train.owner)
    assert_array_equal(stock.kneighbors(model.pairwise(new, train))[1], model.kneighbors(new)[1])


def _large_tables():
    rng = np.random.default_rng(0)
    size = 2100
    gappy = np.where(rng.random((size, 6)) < 0.2, np.nan, rng.normal(size=(size, 6)) * 50)
    late_gaps = rng.normal(size=(size, 5))
    late_gaps[-100::3, 1] = np.nan
    return {
        "mixed": people(size),
        "gappy": gappy,
        "gaps only in queries": late_gaps,
        "wide": rng.normal(size=(size, 70)),
        "grid": rng.integers(0, 4, (size, 4)),
        "below float32 precision": 1e-7 * rng.normal(size=(size, 3))
        + rng.integers(0, 2, (size, 1)),
        "beyond float32 range": rng.normal(size=(size, 2)) * [1e60, 1e-60],
        "categories": rng.choice(list("abc"), (size, 300)),
        "long tails": long_tails(size),
        "many categories": rng.integers(0, 700, (size, 2)).astype(str).astype(object) + "c",
    }


@pytest.mark.parametrize("name", _large_tables())
@pytest.mark.parametrize(
    ("metric", "scaling"), [("hfsc", "minmax"), ("hmom", None), ("heom", None)]
)
@pytest.mark.parametrize("most_scanned", [0, 2**30], ids=["tree", "scan"])
def test_search_agrees_with_all_pairs(name, metric, scaling, most_scanned, monkeypatch):
    monkeypatch.setattr(search, "_MOST_SCANNED", most_scanned)
    X = _large_tables()[name]
    model = HybridMetric(metric, scaling).fit(X[:2000])
    matrix = model.pairwise(X[2000:], X[:2000])
    distances, rows = model.kneighbors(X[2000:], 7)
    assert_array_equal(rows, np.argsort(matrix, axis=1, kind="stable")[:, :7])
    assert_array_equal(distances, np.sort(matrix, axis=1)[:, :7])


def test_more_ties_than_a_task_has_room_for(monkeypatch):
    monkeypatch.setattr(search, "_MOST_PAIRS", 1000)
    monkeypatch.setattr(search, "_MOST_SCANNED", 0)
    X = np.column_stack(np.divmod(np.arange(3000), 60))
    model = HybridMetric(categorical_features=[0, 1]).fit(X)
    queries = np.array([[-1, -1], [0, 7], [-2, -2]])
    assert model.kneighbors(queries, 2)[1].tolist() == [[0, 1], [7, 0], [0, 1]]


def test_training_rows_leave_themselves_out():
    rows = (
        HybridMetric()
        .fit([[0], [0], [0], [0], [5]])
        .kneighbors(n_neighbors=2, return_distance=False)
    )
    assert rows.tolist() == [[1, 2], [0, 2], [0, 1], [0, 1], [0, 1]]
    with pytest.raises(ValueError, match="n_neighbors must be at most the 1 rows"):
        HybridMetric().fit([[0], [1]]).kneighbors(n_neighbors=2)

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.metrics import average_precision_score, roc_auc_score

from benchmarks.datasets import published, suite
from pyod_granular import HKFD

from . import literal
from .tables import EXPECTED, random_tables, small_table


@pytest.mark.parametrize("delta", [0.04, 0.5])
def test_small_table(delta):
    model, expected = HKFD(delta).fit(small_table("train")), EXPECTED[f"hkfd_delta_{delta}"]
    assert_allclose(model.decision_scores_, expected["train"], atol=1e-10)
    assert_allclose(model.decision_function(small_table("new")), expected["new"], atol=1e-10)


@pytest.mark.filterwarnings("ignore:.*rows are flagged")
@given(random_tables(most_rows=80), st.sampled_from([1e-4, 3e-3, 0.04, 0.3, 1, 25, 1e4]))
def test_scores_and_explanations_match_the_formula(tables, delta):
    train, new = tables
    model, terms = HKFD(delta).fit(train), literal.hkfd(train, new, delta)
    both = pd.concat([train, new], ignore_index=True)
    assert_allclose(model.decision_function(both), terms.sum(axis=1), rtol=0, atol=1e-8)
    assert_allclose(model.explain(both), terms - terms[: len(train)].mean(), rtol=0, atol=1e-8)


@pytest.mark.parametrize("shape", [(300, 700), (30_000, 20)])
def test_tables_of_many_tiles(shape):
    X = np.random.default_rng(0).integers(0, 30, shape) ** 2.0
    densities = np.empty(shape)
    for a, column in enumerate(X.T):
        values, rows, counts = np.unique(column, return_inverse=True, return_counts=True)
        kernel = np.exp(-((np.subtract.outer(values, values) / np.ptp(values)) ** 2) / 0.04)
        densities[:, a] = (kernel @ counts / len(X))[rows]
    weights = np.log2(densities).mean(axis=0) / np.log2(densities).mean(axis=0).sum()
    for table in (X, pd.DataFrame(X), X.astype(np.int16)):
        model = HKFD().fit(table)
        assert_allclose(model.feature_weights_, weights, atol=1e-10)
        assert_allclose(model.decision_scores_, (1 - densities) @ weights, rtol=0, atol=1e-9)


@pytest.mark.parametrize("delta", [9e-5, 0, -1, np.nan, np.inf, "0.04"])
def test_bad_delta(delta):
    with pytest.raises(ValueError, match="delta must be a number of at least 1e-4"):
        HKFD(delta).fit([[0], [1]])


@pytest.mark.filterwarnings("ignore:.*rows are flagged")
@pytest.mark.parametrize("name", suite("outliers", "hkfd_paper"))
def test_published_figures(name, load):
    data = load("outliers", name)
    scores = [
        HKFD(delta, categorical_features=data.categorical).fit(data.X).decision_scores_
        for delta in np.arange(1, 41) * 0.02
    ]
    best = max(scores, key=lambda score: roc_auc_score(data.y, score))
    auc, ap = (published(f"hkfd_paper_{measure}").HKFD[name] for measure in ("auc", "ap"))
    assert roc_auc_score(data.y, best) == pytest.approx(auc, abs=0.002)
    assert average_precision_score(data.y, best) == pytest.approx(ap, abs=0.005)


def test_adult_as_read_csv_returns_it(load):
    data = load("classification", "adult")
    model = HKFD().fit(data.X)
    assert [c for c, kind in model.feature_kinds_.items() if kind != "numeric"] == data.categorical
    surplus = model.decision_scores_ - model.decision_scores_.mean()
    assert_allclose(model.explain(data.X).sum(axis=1), surplus, atol=1e-9)


def test_works_where_numba_cannot_cache():
    script = (
        "from numba.core.caching import CacheImpl; CacheImpl._locator_classes = []\n"
        "from pyod_granular import HKFD; print(HKFD().fit([[0], [1], [9]]).labels_)"
    )
    environment = {k: v for k, v in os.environ.items() if not k.startswith("NUMBA")}
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, env=environment)
    assert result.stdout.strip() == b"[0 0 1]", result.stderr

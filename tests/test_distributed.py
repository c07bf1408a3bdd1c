import os

import dask
import dask.dataframe as dd
import joblib
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import spearmanr

from pyod_granular import HFSC, HKFD, MREOD, MixedEnsemble, MixedOD, distributed

from .tables import people


@pytest.fixture(scope="module")
def client():
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with LocalCluster(processes=True, **options) as cluster, Client(cluster) as connected:
        yield connected


def partitioned(X, cuts):
    """Partitions that may be empty, each with its own categories."""
    parts = [X.iloc[rows].astype({"job": "category"}) for rows in np.split(np.arange(len(X)), cuts)]
    meta = dd.utils.clear_known_categories(parts[0][:0])
    return dd.from_delayed([dask.delayed(part) for part in parts], meta=meta, verify_meta=False)


def table(n_rows):
    X = people(n_rows).sort_values("job").assign(late=None)
    X["job"] = X.job.map({"clerk": "1", "cook": "2", "nurse": "3"}).astype("category").astype(str)
    X["late"] = pd.array([None] * (n_rows - 1) + ["word"], dtype="string")
    return X


@pytest.mark.parametrize("detector", [HKFD(), MixedOD(), MREOD(max_samples=200)], ids=repr)
def test_a_cluster_gives_the_local_scores(detector, client):
    X = table(12_000)
    ddf = partitioned(X, [0, 1, 5000, 5000, *range(6000, 12_000, 600)])
    model = distributed.fit(detector, ddf)
    result = distributed.score(model, ddf)
    assert isinstance(result, dd.DataFrame)
    result, local = (
        result.compute(),
        type(detector)(**detector.get_params()).fit(X.astype({"job": "category"})),
    )
    assert model.feature_kinds_ == local.feature_kinds_
    assert result.index.equals(X.index)
    assert_allclose(result.score, local.decision_scores_, rtol=0, atol=1e-9)
    assert_array_equal(result.label, model.predict(X))
    assert result.label.mean() == pytest.approx(0.1, abs=0.01)


def test_mreod_beyond_its_sample_ranks_like_a_local_fit(client):
    X = people(70_000).drop(columns="hours")
    ddf = dd.from_pandas(X, npartitions=7)
    scores = distributed.score(distributed.fit(MREOD(), ddf), ddf).score.compute()
    assert spearmanr(scores, MREOD().fit(X).decision_scores_)[0] >= 0.97


def test_a_worker_lost_in_the_middle_changes_nothing(client, tmp_path):
    X = people(3000).drop(columns="hours")

    def dying(partition, partition_info=None):
        # The sixth partition's third read is in the summarising pass, its fifth in scoring.
        if partition_info and partition_info["number"] == 5:
            reads = len(list(tmp_path.iterdir())) + 1
            (tmp_path / str(reads)).touch()
            if reads in (3, 5):
                os._exit(1)
        return partition

    ddf = dd.from_pandas(X, npartitions=10)
    ddf = ddf.map_partitions(dying, meta=ddf._meta)
    result = distributed.score(distributed.fit(HKFD(), ddf), ddf).compute()
    assert (tmp_path / "6").exists()
    assert_allclose(result.score, HKFD().fit(X).decision_scores_, rtol=0, atol=1e-9)


def test_classifiers_predict_partition_by_partition(client):
    X = people(300)
    model = HFSC().fit(X, np.where(X.age > 40, "old", "young"))
    result = distributed.score(model, partitioned(X, [100, 100])).compute()
    assert result.label.tolist() == model.predict(X).tolist()
    assert_allclose(result.score, model.predict_proba(X).max(axis=1))


def test_an_ensemble_is_fitted_on_the_sample(client):
    X, ensemble = people(500), MixedEnsemble([HKFD(), MixedOD()])
    ddf = partitioned(X, [200])
    scores = distributed.score(distributed.fit(ensemble, ddf), ddf).score.compute()
    assert_allclose(scores, MixedEnsemble([HKFD(), MixedOD()]).fit(X).decision_scores_, atol=1e-9)


def test_bad_input(client):
    X = people(20_000)
    model = HKFD().fit(X)
    before = joblib.hash(model)
    X.loc[19_999, "age"] = np.inf
    with pytest.raises(ValueError, match="'age' contains infinity"):
        distributed.fit(model, partitioned(X, [500]))
    assert joblib.hash(model) == before
    with pytest.raises(ValueError, match="no rows"):
        distributed.fit(model, partitioned(X[:0], [0]))
    with pytest.raises(TypeError, match="Dask DataFrame"):
        distributed.score(model, X)
    with pytest.raises(TypeError, match="fit it locally"):
        distributed.fit(HFSC(), partitioned(X, [5]))


@pytest.mark.parametrize("rare", ["3+", "02139"])
def test_one_unsampled_word_or_code_settles_a_kind(rare, client):
    X = pd.DataFrame({"k": ["0", "1", "2", "1"] * 50_000})
    X.loc[100, "k"] = rare
    model = distributed.fit(HKFD(contamination=0.5), dd.from_pandas(X, npartitions=3))
    assert model.feature_kinds_ == {"k": "categorical"}


def test_selected_columns_of_many_parquet_files(tmp_path):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(800, 6))).add_prefix("x")
    dd.from_pandas(X, npartitions=8).to_parquet(tmp_path)
    ddf = dd.read_parquet(tmp_path)[["x0", "x1"]]
    scores = distributed.score(distributed.fit(HKFD(), ddf), ddf).score.compute()
    assert_allclose(scores, HKFD().fit(X[["x0", "x1"]]).decision_scores_, atol=1e-9)


def test_kinds_and_warnings_are_those_of_a_local_fit():
    rng, rows = np.random.default_rng(0), np.arange(24_000)
    prices = rng.normal(100, 10, len(rows)).round(1).astype(str)
    X = pd.DataFrame(
        {
            "customer": np.char.add("u", (rows % 20_000).astype(str)),  # a sample has few repeats
            "order": np.char.add("o", rows.astype(str)),
            "row": rows,
            "row_as_text": rows.astype(str),
            "one_repeat": rows % (len(rows) - 1),
            "serial": 2**60 + rows % 97,
            "price": np.where(rows < 4000, "pending", prices),
            "rare_date": np.where(rows == 77, "2024-01-01", "?"),
            "rate": prices.astype(float) * 0.19 / prices.astype(float),
        }
    )
    with pytest.warns(UserWarning, match="Ignoring|Words") as caught:
        model, local = distributed.fit(HKFD(), dd.from_pandas(X, npartitions=5)), HKFD().fit(X)
    messages = [str(warning.message) for warning in caught if warning.category is UserWarning]
    assert messages[:2] == messages[2:]
    assert model.feature_kinds_ == local.feature_kinds_
    ignored = [name for name, kind in model.feature_kinds_.items() if kind == "ignored"]
    assert ignored == ["order", "row", "row_as_text"]
    with pytest.warns(UserWarning, match="Words"):
        assert_allclose(model.decision_function(X), local.decision_scores_, rtol=0, atol=1e-9)

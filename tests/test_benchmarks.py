import hashlib
import sys
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pandas as pd
import pytest

from benchmarks import datasets
from benchmarks.__main__ import main
from benchmarks.planting import KINDS, plant, predictable_columns
from benchmarks.profilers import shows
from benchmarks.real_errors import rank_of
from pyod_granular import audit

from .ledgers import gauges
from .tables import people


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A catalogue with one data set, which is on a local server and not on disk."""
    X = np.random.default_rng(0).normal(size=(120, 3))
    X[:6] += 9
    np.savez(tmp_path / "toy.npz", X=X, y=np.arange(120) < 6)
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    entry = {
        "file": "outliers/toy.npz",
        "url": f"http://127.0.0.1:{server.server_port}/toy.npz",
        "sha256": hashlib.sha256((tmp_path / "toy.npz").read_bytes()).hexdigest(),
        "suites": ["numeric"],
    }
    monkeypatch.setitem(datasets.CATALOG, "outliers", {"toy": entry})
    monkeypatch.setenv("PYOD_GRANULAR_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield entry
    server.shutdown()
    server.server_close()


def test_a_missing_file_is_downloaded_or_reported_with_its_source(served, tmp_path, capsys):
    main(["quality", "--detector", "pyod.models.lof.LOF", "--out", str(tmp_path / "out")])
    assert (tmp_path / "data/outliers/toy.npz").exists()
    auc = pd.read_csv(tmp_path / "out/quality_auc.csv", index_col=0).numeric
    assert auc["MixedOD"] == auc["LOF"] == 1
    assert "Source: sklearn.datasets.load_wine" in capsys.readouterr().err


def test_a_wrong_checksum_is_refused(served, tmp_path):
    served["sha256"] = "0" * 64
    with pytest.raises(datasets.DataUnavailableError, match="SHA256"):
        datasets.load("outliers", "toy")
    assert not (tmp_path / "data/outliers/toy.npz").exists()


def test_the_classifiers_need_no_optional_peer(load, tmp_path, monkeypatch):
    load("classification", "credit_a")
    for peer in ("catboost", "cleanlab"):
        monkeypatch.setitem(sys.modules, peer, None)
    main(["labels", "explanations", "--only", "credit_a", "--seeds", "1", "--out", str(tmp_path)])
    found, falls = (
        pd.read_csv(tmp_path / f"{name}.csv", index_col="method")
        for name in ("labels", "explanations")
    )
    assert found.index.tolist() == ["AdaptiveHFSC", "HFSC"]
    assert found.f1["AdaptiveHFSC"] > 0.4
    assert (falls["largest part"] > 2 * falls["random cell"]).all()


def test_the_papers_by_one_command(load, tmp_path):
    for task, name in (
        ("outliers", "lymphography"),
        ("outliers", "mreod_wbc"),
        ("classification", "wine"),
    ):
        load(task, name)
    main(["papers", "--only", "lymphography", "mreod_wbc", "wine", "--out", str(tmp_path)])
    tables = {path.stem: pd.read_csv(path, index_col=0) for path in tmp_path.glob("*.csv")}
    assert tables["hkfd"].loc["lymphography", "auc tuned"] == pytest.approx(0.993, abs=5e-4)
    assert tables["mreod_wbc"].iloc[-1, 0] == 44
    assert tables["hfsc_accuracy"].loc["wine", "HFSC"] == pytest.approx(0.9719, abs=5e-5)
    assert {"hkfd_roc", "hkfd_delta", "mreod_wbc", "hfsc_k"} < {
        p.stem for p in tmp_path.glob("*.png")
    }


@pytest.mark.parametrize("kind", KINDS)
def test_planting_changes_exactly_the_cells_that_it_reports(kind):
    X = people(500)[["age", "job"]].assign(
        born=lambda X: 2020 - X.age, desk=lambda X: X.job.str[-1]
    )
    predictable = predictable_columns(X)
    assert {"age", "born", "desk"} <= set(predictable)
    dirty, columns = plant(X, kind, predictable, seed=0)
    changed = (dirty != X).stack()
    assert sorted(changed.index[changed]) == sorted(columns.items())
    assert len(columns) == 20


def test_a_real_error_counts_only_where_its_own_cell_is_listed():
    X = gauges()
    X.loc[101, "passed"] += 9
    result = audit(X)
    ranks = [
        rank_of({"kind": kind, "cells": [{"row": 101, "column": name}], "twin_rows": []}, result)
        for kind, name in (("date", "passed"), ("date", "day"), ("shifted cells", "day"))
    ]
    assert ranks == [1, None, 1]


@pytest.mark.parametrize(
    ("column", "wrong", "right", "is_shown"),
    [
        ("size", "28292", "18292", True),
        ("size", "28492", "18492", False),
        ("name", "Fujistu", "Fujitsu", True),
        ("name", "Mpa", "MPa", False),
        ("size", "Fujistu", "1", False),
        (None, None, None, False),
    ],
)
def test_a_profiler_shows_what_it_prints_under_the_column(column, wrong, right, is_shown):
    X = pd.DataFrame({"name": ["a", "a"], "size": [1, 1]})
    page = "<div><p><b>fujistu</b><b>mpa</b></p><p><b>2.83e+04</b></p></div>"
    error = {"cells": [{"row": 1, "column": column, "wrong": wrong, "right": right}]}
    assert shows(error, X, page, "//p") == is_shown

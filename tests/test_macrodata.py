"""The macrodata benchmark, on made-up tasks."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.__main__ import main
from benchmarks.macrodata import Task, summary


def task(n_train, n_outliers):
    rng, y = np.random.default_rng(0), np.arange(100) < n_outliers
    test = rng.normal(size=(100, 3))
    test[y] *= 20 / np.linalg.norm(test[y], axis=1, keepdims=True)
    return Task("toy", rng.normal(size=(n_train, 3)), test, y.astype(int))


@pytest.mark.parametrize(("n_train", "n_outliers", "n_rows"), [(500, 5, 100), (200, 40, 200)])
def test_a_twentieth_of_a_contaminated_table_are_outliers(n_train, n_outliers, n_rows):
    mixed = task(n_train, n_outliers).contaminated()
    assert (len(mixed.train), mixed.y.mean()) == (n_rows, 0.05)
    assert ((np.linalg.norm(mixed.train, axis=1) > 19) == mixed.y).all()


def test_ranks_and_wins():
    values = {"task": [*"aabb"], "method": [*"xyxy"], "AUC": [0.9, 0.5, 0.7, 0.7], "AP": 1.0}
    found = summary(pd.DataFrame(values).assign(seconds=[1, 1, 4, 1])).loc["x"]
    assert found[["AUC", "AUC rank", "AUC won", "seconds"]].tolist() == [0.8, 1.25, 0.75, 2]


def test_any_folder_and_any_detector(tmp_path, capsys):
    options = ["--tasks", str(tmp_path), "--out", str(tmp_path)]
    main(["macrodata", *options])
    assert "no tasks in" in capsys.readouterr().err
    _, train, test, y = task(150, 6)
    (tmp_path / "suite").mkdir()
    np.savez(tmp_path / "suite/toy.npz", train=train, test=test, test_labels=y)
    main(["macrodata", *options, "--detector", "pyod.models.hbos.HBOS"])
    for setting in ("clean", "contaminated"):
        auc = pd.read_csv(tmp_path / f"macrodata_{setting}.csv", index_col=0).AUC
        assert auc["MixedOD"] == auc["kNN"] == 1
        assert auc["HBOS"] > 0.5

"""The tasks of macrOData (Ding, Klüttermann, Wen, Chen and Akoglu, 2026), from any folder."""

import sys
import time
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from pyod.models.ecod import ECOD
from pyod.models.iforest import IForest
from pyod.models.knn import KNN
from pyod.models.lof import LOF
from sklearn.base import clone
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.preprocessing import StandardScaler
from tqdm import tqdm

from pyod_granular import HKFD, MREOD, MixedOD

from .datasets import data_folder
from .peers import GaussianMixtures, takes_tables
from .run import Run

_NORMAL_PER_OUTLIER = 19
_SOURCE = "benchmarks/ in https://github.com/psorus/Outformer"


class Task(NamedTuple):
    name: str
    train: np.ndarray
    test: np.ndarray | None  # None if the training rows are the ones to rank
    y: np.ndarray

    def contaminated(self) -> "Task":
        """One table with 5% outliers, as large as its normal rows and its outliers allow."""
        rng = np.random.default_rng(0)
        outliers = rng.permutation(self.test[self.y == 1])[: len(self.train) // _NORMAL_PER_OUTLIER]
        normal = rng.permutation(self.train)[: _NORMAL_PER_OUTLIER * len(outliers)]
        order = rng.permutation(len(normal) + len(outliers))
        return Task(self.name, np.vstack([normal, outliers])[order], None, order >= len(normal))


def tasks(run: Run) -> Iterator[Task]:
    """Each .npz file with `train`, `test` and `test_labels`, at any depth."""
    folder: Path = run.tasks or data_folder() / "macrodata"
    paths = sorted(folder.rglob("*.npz"))
    if not paths:
        print(f"Skipped macrodata: no tasks in {folder}. Source: {_SOURCE}", file=sys.stderr)
    for path in tqdm([path for path in paths if run.wants(path.stem)], leave=False, unit="task"):
        with np.load(path) as arrays:
            train, test = (arrays[part].astype(float) for part in ("train", "test"))
            name = path.relative_to(folder).with_suffix("").as_posix()
            yield Task(name, train, test, arrays["test_labels"].astype(int))


def is_set_aside(name: str) -> bool:
    """True for a third of all names. Nothing is to be tuned on those tasks."""
    return zlib.crc32(Path(name).name.encode()) % 3 == 0


def methods() -> dict:
    return {
        "MixedOD, assume_clean": MixedOD(assume_clean=True),
        "MixedOD": MixedOD(),
        "HKFD": HKFD(),
        "MREOD": MREOD(),
        "kNN": KNN(method="mean"),
        "LOF": LOF(),
        "IForest": IForest(random_state=0),
        "ECOD": ECOD(),
        "Gaussian mixtures": GaussianMixtures(),
    }


def measured(detector, task: Task) -> dict[str, float]:
    """Stock models get z-scores, which are not timed."""
    train, test = task.train, task.test
    if not takes_tables(detector):
        scaler = StandardScaler().fit(train)
        train, test = scaler.transform(train), None if test is None else scaler.transform(test)
    start = time.perf_counter()
    model = clone(detector).fit(train)
    scores = model.decision_scores_ if test is None else model.decision_function(test)
    seconds = time.perf_counter() - start
    auc, ap = roc_auc_score(task.y, scores), average_precision_score(task.y, scores)
    return {"AUC": auc, "AP": ap, "seconds": seconds}


def summary(results: pd.DataFrame) -> pd.DataFrame:
    """From one setting's results, a line for each method. Methods that tie share a win."""
    columns, aside = {}, results.task.map(is_set_aside)
    for measure in ("AUC", "AP"):
        by_task = results.pivot_table(measure, "task", "method", sort=False)
        best = by_task.eq(by_task.max(axis=1), axis=0)
        columns[measure] = by_task.mean()
        columns[f"{measure}, set aside"] = results[aside].groupby("method")[measure].mean()
        columns[f"{measure} rank"] = by_task.rank(axis=1, ascending=False).mean()
        columns[f"{measure} won"] = best.div(best.sum(axis=1), axis=0).mean()
    columns["seconds"] = np.exp(np.log(results.seconds).groupby(results.method).mean())
    return pd.DataFrame(columns, index=results.method.unique())


def both_settings(run: Run) -> None:
    """OddBench and OvRBench, with clean training rows and with 5% outliers among them."""
    detectors, rows = methods() | run.extra_detectors, []
    for clean in tasks(run):
        for setting, task in {"clean": clean, "contaminated": clean.contaminated()}.items():
            for method, detector in detectors.items():
                row = {"setting": setting, "task": task.name, "method": method}
                rows.append(row | measured(detector, task))
    if rows:
        results = pd.DataFrame(rows)
        run.table("macrodata_by_task", results.set_index(["setting", "task", "method"]), show=False)
        for setting, part in results.groupby("setting"):
            run.table(f"macrodata_{setting}", summary(part))

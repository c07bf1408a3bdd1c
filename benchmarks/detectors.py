"""Detectors with default settings, on labelled outliers."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from pyod.models.knn import KNN
from pyod.models.lof import LOF
from sklearn.metrics import average_precision_score, f1_score, roc_auc_score

from pyod_granular import HKFD, MREOD, MixedOD
from pyod_granular.evaluation import compare_methods
from pyod_granular.models.threshold import find_threshold

from .datasets import Dataset, suite
from .events import event_tables
from .peers import default_detectors, fitted, training_scores
from .run import Run

_MOST_ROWS = 5000
_SUITES = ("mixed", "nominal", "numeric")


def _methods(run: Run) -> dict:
    ours = {"MixedOD": MixedOD(), "HKFD": HKFD(), "MREOD": MREOD()}
    return ours | default_detectors() | run.extra_detectors


def _rare_classes(data: Dataset, seed: int) -> Dataset:
    """The largest class, with a twentieth as many rows of the other classes as outliers."""
    is_other = data.y != pd.Series(data.y).mode()[0]
    others = np.random.default_rng(seed).permutation(np.flatnonzero(is_other))
    rows = np.union1d(np.flatnonzero(~is_other), others[: max((~is_other).sum() // 20, 3)])
    return replace(data, X=data.X.iloc[rows].reset_index(drop=True), y=is_other[rows].astype(int))


def labelled_tasks(run: Run) -> Iterator[tuple[str, Dataset]]:
    for group in _SUITES:
        for data in run.datasets("outliers", suite("outliers", group)):
            yield group, data.sampled(_MOST_ROWS)
    for data in run.datasets("classification", suite("classification", "hfsc_paper", "mixed")):
        for seed in range(run.seeds):
            task = _rare_classes(data.sampled(_MOST_ROWS), seed)
            if len(task.y) > 60:  # KNN50 needs the rows
                yield "held out", task


def _compare(run: Run, name: str, methods: dict, scored: Callable) -> pd.DataFrame | None:
    """Write the mean AUC and AP by suite, and return those of each table in the three suites."""
    rows = []
    for group, data in labelled_tasks(run):
        for method, detector in methods.items():
            y, scores = scored(detector, data)
            measures = roc_auc_score(y, scores), average_precision_score(y, scores)
            rows.append((group, data.name, method, *measures))
    if not rows:
        return None
    results = pd.DataFrame(rows, columns=["suite", "table", "method", "AUC", "AP"])
    by_table = results.pivot_table(["AUC", "AP"], ["suite", "table"], "method", sort=False)
    run.table(f"{name}_by_table", by_table, show=False)
    in_suites = by_table.drop("held out", errors="ignore")
    means = by_table.groupby("suite", sort=False).mean()
    means.loc["three suites"] = in_suites.mean()
    for measure in ("AUC", "AP"):
        run.table(f"{name}_{measure.lower()}", means[measure].T)
    return in_suites


def quality(run: Run) -> None:
    """Mean AUC and AP with default settings, beside PyOD's detectors."""
    in_suites = _compare(
        run, "quality", _methods(run), lambda d, data: (data.y, training_scores(d, data))
    )
    if in_suites is not None and len(in_suites) > 1:
        with run.panels("quality_ranks", size=(8, 3)) as (ax,):
            compare_methods(in_suites.AUC).plot(ax)


def clean_training(run: Run) -> None:
    """The same, fitted on half of the normal rows and scored on all other rows."""
    methods = {"MixedOD, assume_clean": MixedOD(assume_clean=True), "LOF": LOF()} | _methods(run)

    def scored(detector, data: Dataset) -> tuple[np.ndarray, np.ndarray]:
        normal = np.random.default_rng(0).permutation(np.flatnonzero(data.y == 0))
        is_training = np.isin(np.arange(len(data.y)), normal[: len(normal) // 2])
        if is_training.sum() <= 50:  # too few for KNN50, which then takes them all
            detector = KNN(n_neighbors=is_training.sum() - 1) if _is_knn50(detector) else detector
        model, encode = fitted(detector, replace(data, X=data.X[is_training]))
        return data.y[~is_training], model.decision_function(encode(data.X[~is_training]))

    _compare(run, "clean", methods, scored)


def thresholds(run: Run) -> None:
    """F1 of contamination="auto" beside a fixed 10% and PyThresh, and what each flags in vain."""
    from pythresh.thresholds.filter import FILTER
    from pythresh.thresholds.iqr import IQR
    from pythresh.thresholds.karch import KARCH
    from pythresh.thresholds.zscore import ZSCORE

    rules = {"auto": "auto", "10%": 0.1} | {c.__name__: c() for c in (FILTER, IQR, KARCH, ZSCORE)}
    tasks = [("held out" if g == "held out" else "40 tables", d) for g, d in labelled_tasks(run)]
    tasks += [
        ("their normal rows, flagged", replace(data, X=data.X[data.y == 0], y=data.y[data.y == 0]))
        for group, data in tasks
        if group == "40 tables"
    ]
    tasks += [("events", data) for data in event_tables(run)]
    rows = []
    for group, data in tasks:
        for detector in (MixedOD(), HKFD(), MREOD()):
            scores, known = training_scores(detector, data), data.y >= 0
            for name, rule in rules.items():
                labels = (scores > find_threshold(scores, rule, warns=False))[known]
                figure = f1_score(data.y[known], labels) if data.y.any() else labels.mean()
                rows.append((type(detector).__name__, group, name, figure))
    if rows:
        results = pd.DataFrame(rows, columns=["detector", "suite", "rule", "F1"])
        run.table(
            "thresholds", results.pivot_table("F1", ["detector", "suite"], "rule", sort=False)
        )


def _is_knn50(detector) -> bool:
    return getattr(detector, "n_neighbors", 0) == 50

"""Detectors with default settings, on labelled outliers and on planted errors."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score, roc_auc_score

from pyod_granular import HKFD, MREOD, MixedOD
from pyod_granular.evaluation import compare_methods

from .datasets import Dataset, suite
from .peers import default_detectors, training_scores
from .planting import KINDS, plant
from .run import Run

_MOST_ROWS = 5000
_SUITES = ("mixed", "nominal", "numeric")
_DEVELOPED_ON = [*suite("classification", "mixed"), "gallstone", "ilpd"]


def _methods(run: Run) -> dict:
    ours = {"MixedOD": MixedOD(), "HKFD": HKFD(), "MREOD": MREOD()}
    return ours | default_detectors() | run.extra_detectors


def _rare_classes(data: Dataset, seed: int) -> Dataset:
    """The largest class, with a twentieth as many rows of the other classes as outliers."""
    is_other = data.y != pd.Series(data.y).mode()[0]
    others = np.random.default_rng(seed).permutation(np.flatnonzero(is_other))
    rows = np.union1d(np.flatnonzero(~is_other), others[: max((~is_other).sum() // 20, 3)])
    return replace(data, X=data.X.iloc[rows].reset_index(drop=True), y=is_other[rows].astype(int))


def _labelled(run: Run) -> Iterator[tuple[str, Dataset]]:
    for group in _SUITES:
        for data in run.datasets("outliers", suite("outliers", group)):
            yield group, data.sampled(_MOST_ROWS)
    for data in run.datasets("classification", suite("classification", "hfsc_paper", "mixed")):
        for seed in range(run.seeds):
            task = _rare_classes(data.sampled(_MOST_ROWS), seed)
            if len(task.y) > 60:  # KNN50 needs the rows
                yield "held out", task


def quality(run: Run) -> None:
    """Mean AUC and AP with default settings, beside PyOD's detectors."""
    rows = []
    for group, data in _labelled(run):
        for method, detector in _methods(run).items():
            scores = training_scores(detector, data)
            measures = roc_auc_score(data.y, scores), average_precision_score(data.y, scores)
            rows.append((group, data.name, method, *measures))
    if not rows:
        return
    results = pd.DataFrame(rows, columns=["suite", "table", "method", "AUC", "AP"])
    by_table = results.pivot_table(["AUC", "AP"], ["suite", "table"], "method", sort=False)
    run.table("quality_by_table", by_table, show=False)
    in_suites = by_table.drop("held out", errors="ignore")
    means = by_table.groupby("suite", sort=False).mean()
    means.loc["three suites"] = in_suites.mean()
    for measure in ("AUC", "AP"):
        run.table(f"quality_{measure.lower()}", means[measure].T)
    if len(in_suites) > 1:
        with run.panels("quality_ranks", size=(8, 3)) as (ax,):
            compare_methods(in_suites.AUC).plot(ax)


def _clean_tables(run: Run) -> Iterator[tuple[str, Dataset]]:
    for data in run.datasets("classification", _DEVELOPED_ON):
        yield "development", data.sampled(_MOST_ROWS)
    # The inliers of the mixed outlier tables, but for those that repeat a table above.
    repeats = ("adult", "creditA", "german", "heart")
    names = [name for name in suite("outliers", "mixed") if not name.startswith(repeats)]
    for data in run.datasets("outliers", names):
        inliers = data.X[data.y == 0].reset_index(drop=True)
        yield "further", replace(data, X=inliers, y=np.zeros(len(inliers))).sampled(_MOST_ROWS)


def planted(run: Run) -> None:
    """AP on errors planted in 1% of the rows, and how often explain names the cell."""
    rows, named = [], []
    for group, clean in _clean_tables(run):
        for kind in KINDS:
            for seed in range(100, 100 + run.seeds):
                data, columns = plant(clean, kind, seed)
                scores = {name: training_scores(d, data) for name, d in _methods(run).items()}
                scores["KNN5, categories scaled too"] = training_scores(
                    default_detectors()["KNN5"], data, scale_categories=True
                )
                rows += [
                    (group, kind, name, average_precision_score(data.y, s))
                    for name, s in scores.items()
                ]
                if kind != "splice":
                    model = MixedOD(categorical_features=data.categorical).fit(data.X)
                    leading = model.explain(data.X.loc[columns.index]).idxmax(axis=1)
                    named.append((group, kind, (leading == columns).mean()))
    if not rows:
        return
    for group, results in pd.DataFrame(rows, columns=["tables", "kind", "method", "AP"]).groupby(
        "tables"
    ):
        table = results.pivot_table("AP", "method", "kind", sort=False)
        run.table(f"planted_{group}", table.assign(mean=table.mean(axis=1)))
        with run.panels(f"planted_{group}", size=(8, 4.5)) as (ax,):
            table[::-1].plot.barh(
                ax=ax,
                xlabel="average precision",
                ylabel="",
                title=f"Planted errors, {group} tables",
            )
    shares = pd.DataFrame(named, columns=["tables", "kind", "named"])
    run.table("planted_explain", shares.pivot_table("named", "tables", "kind"))

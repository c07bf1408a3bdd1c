"""Fraud, intrusions and faults in raw mixed tables, with and without clean training rows."""

import sys
from collections.abc import Iterator

import numpy as np
import pandas as pd
from pyod.models.ecod import ECOD
from pyod.models.iforest import IForest
from pyod.models.knn import KNN
from sklearn.base import clone
from sklearn.metrics import average_precision_score, roc_auc_score

from pyod_granular import HKFD, MREOD, MixedOD

from .audits import for_stock_models
from .datasets import Dataset, data_folder
from .peers import fitted, takes_tables
from .run import Run, with_mean

_CONTEXTS = {"sales": ["Prod"], "shill_bidding": ["Auction_ID"]}  # the entities that repeat


def event_tables(run: Run) -> Iterator[Dataset]:
    """A label is 1 for an event, 0 for a normal row and -1 if unknown. The order may tell it."""
    folder = data_folder() / "events"
    if not (paths := sorted(folder.glob("*.parquet"))):
        print(f"Skipped events: no .parquet tables with a `label` in {folder}", file=sys.stderr)
    for path in paths:
        if run.wants(path.stem):
            X = pd.read_parquet(path).sample(frac=1, random_state=0, ignore_index=True)
            yield Dataset(path.stem, X.drop(columns="label"), X.label.to_numpy(), [])


def _scores(detector, data: Dataset, is_training: np.ndarray) -> np.ndarray:
    """Of the training rows if those are all, and else of the others."""
    if takes_tables(detector):
        X, model, encode = data.X, clone(detector).fit(data.X[is_training]), lambda X: X
    else:
        plain = for_stock_models(data.name, data.X)
        X = plain.X
        model, encode = fitted(
            detector, Dataset(data.name, X[is_training], data.y, plain.categorical)
        )
    if is_training.all():
        return model.decision_scores_
    return model.decision_function(encode(X[~is_training]))


def _measured(y: np.ndarray, scores: np.ndarray) -> dict[str, float]:
    y, scores = y[y >= 0], scores[y >= 0]
    return {
        "AUC": roc_auc_score(y, scores),
        "AP": average_precision_score(y, scores),
        "events in the top 50": y[np.argsort(-scores, kind="stable")[:50]].sum(),
    }


def rare_events(run: Run) -> None:
    """AUC and AP on tables of fraud, intrusions and faults, and with an entity as context."""
    methods = {"MixedOD": MixedOD(), "MixedOD, assume_clean": MixedOD(assume_clean=True)}
    methods |= {"HKFD": HKFD(), "MREOD": MREOD(), "IForest": IForest(random_state=0)}
    methods |= {"ECOD": ECOD(), "kNN": KNN(method="mean", n_jobs=-1)} | run.extra_detectors
    rows, in_context = [], {}
    for data in event_tables(run):
        everything, others = np.ones(len(data.y), dtype=bool), np.flatnonzero(data.y != 1)
        half = np.isin(np.arange(len(data.y)), others[: len(others) // 2])
        for setting, is_training, y in (
            ("raw", everything, data.y),
            ("clean", half, data.y[~half]),
        ):
            for method, detector in methods.items():
                row = {"setting": setting, "table": data.name, "method": method}
                rows.append(row | _measured(y, _scores(detector, data, is_training)))
        if context := _CONTEXTS.get(data.name):
            scores = _scores(MixedOD(context_features=context), data, everything)
            in_context[data.name] = _measured(data.y, scores)
    if not rows:
        return
    results = pd.DataFrame(rows)
    run.table("events_by_table", results.set_index(["setting", "table", "method"]), show=False)
    run.table(
        "events", results.drop(columns="table").groupby(["setting", "method"], sort=False).mean()
    )
    raw = results[results.setting == "raw"]
    run.table("events_ap", with_mean(raw.pivot_table("AP", "table", "method", sort=False)))
    run.table("events_in_context", pd.DataFrame(in_context).T)

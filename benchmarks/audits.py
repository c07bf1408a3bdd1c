"""MixedOD as an auditor of real tables: planted errors, a dirty table, and fresh rows."""

import numpy as np
import pandas as pd
from pyod.models.iforest import IForest
from pyod.models.knn import KNN
from sklearn.metrics import average_precision_score

from pyod_granular import MixedOD

from .datasets import Dataset, DataUnavailableError, locate
from .peers import training_scores
from .planting import (
    ALL_KINDS,
    KINDS,
    is_number,
    plant,
    plant_in,
    predictable_columns,
    suitable_columns,
)
from .real_tables import real_tables
from .run import Run, with_mean

_RAHA = "the Raha benchmark (Mahdavi et al., 2019), datasets/hospital"
_CURVE_ROWS = 2000
_SHARES = (1 / _CURVE_ROWS, 0.005, 0.01, 0.02, 0.04, 0.08)
_SIZES = (15, 25, 40, 60, 100, 250, 1000)


def for_stock_models(name: str, X: pd.DataFrame) -> Dataset:
    """Dates as numbers, no identifiers, and each column's rarest categories pooled."""
    columns = {}
    for label, cells in X.items():
        if is_number(cells):
            columns[label] = cells
        elif cells.dropna().astype(str).str.match(r"\d{4}-\d\d-\d\d").all():
            columns[label] = (pd.to_datetime(cells, utc=True) - pd.Timestamp(0, tz="UTC")).dt.days
        elif cells.nunique() <= 0.9 * cells.count():
            text = cells.astype(object).fillna("missing").map(str)
            columns[label] = text.where(text.isin(text.value_counts().index[:50]), "other")
    categorical = [label for label, cells in columns.items() if not is_number(cells)]
    return Dataset(name, pd.DataFrame(columns), np.zeros(len(X)), categorical)


def one_off_leaders(model: MixedOD, X: pd.DataFrame) -> int:
    """How many of the top 20 rows are led by a value that is one of many one-offs in its column."""
    top = model.top_outliers(X, 20).index
    leaders = model.explain(X.loc[top]).idxmax(axis=1)
    counts = {name: X[name].value_counts() for name in set(leaders) if not is_number(X[name])}
    return sum(
        counts[name].get(X.at[row, name]) == 1 and (counts[name] == 1).sum() >= 10
        for row, name in leaders.items()
        if name in counts and model.feature_kinds_[name] == "categorical"
    )


def planted(run: Run) -> None:
    """AP on 20 errors planted in each real table, and recall by their share and by the rows."""
    peers = {"KNN5": KNN(n_jobs=-1), "IForest": IForest(random_state=0)} | run.extra_detectors
    rows, clean, curves = [], {}, []
    for name, X in real_tables(run):
        model, predictable = MixedOD().fit(X), predictable_columns(X)
        clean[name] = {
            "rows listed": model.suspect_cells(X).row.nunique() / len(X),
            "one-offs in the top 20": one_off_leaders(model, X),
        }
        curves += recall_curves(X, predictable)
        training = X.sample(frac=0.5, random_state=0)
        new = X.drop(training.index).reset_index(drop=True)
        of_clean_rows = MixedOD(assume_clean=True).fit(training)
        for kind in KINDS:
            for seed in range(100, 100 + run.seeds):
                if not (task := plant(X, kind, predictable, seed)):
                    continue
                dirty, columns = task
                model, y = MixedOD().fit(dirty), dirty.index.isin(columns.index)
                found = model.suspect_cells(dirty)
                listed = dirty.index.isin(found.row)
                row = {"table": name, "kind": kind}
                row["MixedOD"] = average_precision_score(y, model.decision_scores_)
                if in_new := plant(new, kind, predictable, seed):
                    row["MixedOD, assume_clean, in new rows"] = average_precision_score(
                        new.index.isin(in_new[1].index), of_clean_rows.decision_function(in_new[0])
                    )
                for method, peer in peers.items() if seed == 100 else ():  # they are slow
                    scores = training_scores(peer, for_stock_models(name, dirty))
                    row[method] = average_precision_score(y, scores)
                row["planted rows listed"], row["other rows listed"] = (
                    listed[y].mean(),
                    listed[~y].mean(),
                )
                row["right cell blamed"] = (found.row.map(columns) == found.column).sum() / len(
                    columns
                )
                rows.append(row)
    if rows:
        results = pd.DataFrame(rows).groupby(["kind", "table"], sort=False).mean()
        run.table("planted_by_table", results, show=False)
        run.table("planted", with_mean(results.groupby("kind", sort=False).mean()).T)
        run.table("unplanted", with_mean(pd.DataFrame(clean).T))
        for title, points in pd.DataFrame(curves).groupby("by"):
            curve = points.pivot_table("recall", "kind", "at", sort=False).sort_index(axis=1)
            run.table(f"recall_by_{title}", with_mean(curve))


def recall_curves(X: pd.DataFrame, predictable: list[str]) -> list[dict]:
    """The share of the wrong rows that are listed, as a column gets worse or the table shorter."""
    points = []
    for kind in ALL_KINDS:
        rng = np.random.default_rng(0)
        whole = X.sample(_CURVE_ROWS, random_state=0, ignore_index=True)
        if not (names := suitable_columns(whole, kind, predictable, rng)):
            continue
        name = names[rng.integers(len(names))]
        tasks = [("share", share, whole, round(share * len(whole))) for share in _SHARES]
        for by, at, table, n_errors in tasks + [("rows", n, whole[:n], 1) for n in _SIZES]:
            if table[name].nunique() > 1:
                dirty, columns = plant_in(table, kind, [name], n_errors, rng)
                if len(columns):
                    listed = columns.index.isin(MixedOD().fit(dirty).suspect_cells(dirty).row)
                    points.append({"by": by, "at": at, "kind": kind, "recall": listed.mean()})
    return points


def hospital(download: bool = True) -> list[pd.DataFrame]:
    """The table with typing errors and without, as text."""
    entries = [
        {"file": f"dirty/hospital_{kind}.csv", "source": _RAHA} for kind in ("dirty", "clean")
    ]
    dirty, clean = (
        pd.read_csv(locate(e, download), dtype=str, keep_default_na=False) for e in entries
    )
    return [dirty, clean.set_axis(dirty.columns, axis=1)]


def cell_f1(found: pd.DataFrame, is_wrong: pd.DataFrame) -> float:
    n_right = sum(
        is_wrong.at[row, column] for row, column in zip(found.row, found.column, strict=True)
    )
    return 2 * n_right / (len(found) + is_wrong.sum().sum())


def dirty_table(run: Run) -> None:
    """suspect_cells on a published table with 2.5% of its cells mistyped."""
    try:
        dirty, clean = hospital()
    except DataUnavailableError as error:
        print(f"Skipped hospital: {error}")
        return
    found, is_wrong = MixedOD().fit(dirty).suspect_cells(dirty), dirty != clean
    truth = pd.Series([clean.at[cell.row, cell.column] for cell in found.itertuples()])
    was_wrong = truth != found.value.map(str)
    figures = {
        "F1": cell_f1(found, is_wrong),
        "precision": was_wrong.mean(),
        "recall": was_wrong.sum() / is_wrong.sum().sum(),
        "expected value right": (truth == found.expected.map(str))[was_wrong].mean(),
        "cells listed in the clean table": len(MixedOD().fit(clean).suspect_cells(clean)),
    }
    run.table("dirty", pd.DataFrame({"hospital": figures}))


def fresh_rows(run: Run) -> None:
    """The share of fresh rows that MixedOD flags, over `contamination`."""
    rows = []
    for name, X in real_tables(run):
        for seed in range(4 * run.seeds):
            shuffled = X.sample(frac=1, random_state=seed)
            for n_rows in (600, 2000):
                for share in (0.1, 0.02):
                    flagged = (
                        MixedOD(share).fit(shuffled[:n_rows]).predict(shuffled[n_rows:]).mean()
                    )
                    rows.append((name, f"{n_rows} rows, {share}", flagged / share))
    if rows:
        results = pd.DataFrame(rows, columns=["table", "fit", "ratio"])
        run.table("fresh", with_mean(results.pivot_table("ratio", "table", "fit", sort=False)))

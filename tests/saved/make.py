"""Save the installed release's models with their answers: `python -m tests.saved.make FOLDER`.

Run it once for each released format. The tables are stored as CSV text and the answers as arrays,
so that the files depend on no version of pandas.
"""

import io
import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import pyod_granular as pg


def orders(n_rows, seed):
    """Dates, gaps, an interval, a constant, and columns that follow from each other."""
    rng = np.random.default_rng(seed)
    city, weight = rng.integers(0, 6, n_rows), rng.lognormal(1, 0.4, n_rows).round(2)
    minutes = rng.integers(0, 200, n_rows) * 1440 + rng.integers(8 * 60, 18 * 60, n_rows)
    soonest = rng.integers(1, 9, n_rows)
    return pd.DataFrame(
        {
            "placed": pd.Timestamp("2024-01-01") + pd.to_timedelta(minutes, "min"),
            "city": np.array(["Lyon", "Paris", "Bonn", "Mainz", "Turin", "Milan"])[city],
            "country": np.array(["France", "Germany", "Italy"])[city // 2],
            "weight": weight,
            "postage": (2 + 1.5 * weight + rng.normal(0, 0.1, n_rows)).round(2),
            "rating": np.where(rng.random(n_rows) < 0.1, np.nan, rng.integers(1, 6, n_rows)),
            "paid": rng.choice(["card", "invoice", None], n_rows, p=[0.65, 0.3, 0.05]),
            "days": [f"[{low}, {low + rng.integers(0, 5)}]" for low in soonest],
            "tax": 0.19,
        }
    )


def training_orders():
    X = orders(400, seed=0)
    X.loc[:6, "postage"] = 900  # a stray that several rows share
    return X


def new_orders():
    X = orders(40, seed=1)
    X.loc[0, "weight"] = 4200
    X.loc[1, "paid"] = "crad"
    X.loc[2, ["city", "country"]] = "Lyon", "Italy"
    X.loc[3, ["weight", "postage"]] = 1.3, 11.5
    X.loc[4, "placed"] = pd.Timestamp("1970-01-01")
    X.loc[5, "placed"] = pd.Timestamp("2024-09-30 10:00")
    X.loc[6, "tax"] = 0.07
    X.loc[7, "weight"] = np.nan
    X.loc[8, "postage"] = 900
    X["rating"] = X.rating.astype(object).mask(X.index == 9, "good")
    X.loc[10, "placed"] = pd.Timestamp("2024-03-05 02:30")
    return pd.concat([X, training_orders()[7:10]])


def from_csv(text):
    return pd.read_csv(io.StringIO(text), parse_dates=["placed"])


def answers(model, X, with_cells=True):
    """Everything that the model says of these rows, by method."""
    methods = "decision_function", "predict", "predict_proba", "p_values", "explain", "transform"
    found = {name: np.asarray(getattr(model, name)(X)) for name in methods if hasattr(model, name)}
    if with_cells and hasattr(model, "suspect_cells"):
        cells = model.suspect_cells(X)
        found["cells"] = np.array([f"{cell.row} {cell.column}" for cell in cells.itertuples()])
        found["evidence"] = cells.score.to_numpy()
    if hasattr(model, "top_outliers"):
        found["reasons"] = np.array(model.top_outliers(X, len(X)).reason.sort_index().tolist())
    if hasattr(model, "suspect_labels"):
        found["reasons"] = np.array(model.reasons(X).tolist())
        labels = model.classes_[np.arange(len(X)) % 2]
        found["label scores"] = model.suspect_labels(X, labels).score.to_numpy()
    if hasattr(model, "kneighbors"):
        found["distances"], found["neighbours"] = model.kneighbors(X, 3)
    return found


def main(folder):
    train, new = (X.to_csv(index=False) for X in (training_orders(), new_orders()))
    models = {
        "HKFD": pg.HKFD(),
        "MREOD": pg.MREOD(),
        "MREOD-sampled": pg.MREOD(max_samples=150),
        "MixedOD": pg.MixedOD(),
        "MixedOD-clean": pg.MixedOD(assume_clean=True),
        "MixedOD-context": pg.MixedOD(context_features=["city"]),
        "MixedEnsemble": pg.MixedEnsemble([pg.HKFD(), pg.MixedOD()], "maximum", max_features=0.7),
        "GuidedOD": pg.GuidedOD(),
        "MixedEncoder": pg.MixedEncoder(max_categories=4),
        "HybridMetric": pg.HybridMetric(),
        "HFSC": pg.HFSC(weights="similarity"),
        "AdaptiveHFSC": pg.AdaptiveHFSC(),
    }
    X = from_csv(train)
    y = np.where(X.weight * (1 + (X.paid == "card")) > 5, "heavy", "light")
    verdicts = np.where(X.index < 30, X.weight > 4, -1)
    for name, model in models.items():
        model.fit(X, verdicts if name == "GuidedOD" else y)
        saved = {
            "model": model,
            "train": train,
            "new": new,
            "answers": answers(model, from_csv(new)),
        }
        with open(Path(folder, f"{name}.pickle"), "xb") as file:  # never over an old one
            pickle.dump(saved, file, protocol=4)


if __name__ == "__main__":
    main(sys.argv[1])

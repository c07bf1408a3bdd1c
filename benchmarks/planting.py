"""Plant known errors in real tables."""

from dataclasses import replace

import numpy as np
import pandas as pd

from .datasets import Dataset

KINDS = ("scale", "category", "splice")


def plant(data: Dataset, kind: str, seed: int, share: float = 0.01) -> tuple[Dataset, pd.Series]:
    """The table with errors in `share` of its rows, and each error's column (None for a splice).

    scale: one non-zero number times 10, 100 or 1,000. category: one value seen nowhere else.
    splice: half of the cells taken from another row.
    """
    rng = np.random.default_rng(seed)
    numeric = [name for name in data.X if name not in data.categorical]
    X = data.X.astype(dict.fromkeys(numeric, float) | dict.fromkeys(data.categorical, object))
    original, scalable = X.copy(), X[numeric].abs().to_numpy() > 0
    candidates = np.flatnonzero(scalable.any(axis=1)) if kind == "scale" else len(X)
    columns = {}
    for row in rng.choice(candidates, max(round(share * len(X)), 1), replace=False):
        if kind == "scale":
            columns[row] = numeric[rng.choice(np.flatnonzero(scalable[row]))]
            X.loc[row, columns[row]] *= rng.choice([10, 100, 1000])
        elif kind == "category":
            columns[row] = data.categorical[rng.integers(len(data.categorical))]
            X.loc[row, columns[row]] = f"misspelt {row}"
        else:
            half = rng.permutation(X.shape[1])[: X.shape[1] // 2]
            X.iloc[row, half] = original.iloc[(row + rng.integers(1, len(X))) % len(X), half]
            columns[row] = None
    if kind == "category":  # stock encoders want one type in a column
        X[data.categorical] = X[data.categorical].map(str, na_action="ignore")
    return replace(data, X=X, y=X.index.isin(list(columns)).astype(int)), pd.Series(columns)

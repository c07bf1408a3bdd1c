"""Whether `audit` tells a broken batch from a fair one."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from pyod_granular import audit

from .real_tables import real_tables
from .run import Run

BATCH_ROWS = (100, 500, 2500)
_COMMON = 0.1  # the least share of a category that is removed or renamed

Fault = Callable[[pd.DataFrame, str, np.random.Generator], pd.DataFrame]


def _common(cells: pd.Series, rng: np.random.Generator) -> str:
    shares = cells.value_counts() / len(cells)
    return rng.choice(shares.index[shares >= min(_COMMON, shares.iloc[0])])


def _replaced(change: Callable) -> Fault:
    return lambda X, name, rng: X.assign(**{name: change(X[name], rng)})


# Each with the columns that it can befall.
FAULTS: dict[str, tuple[str, Fault]] = {
    "absent": ("any", lambda X, name, _: X.drop(columns=name)),
    "empty": ("any", _replaced(lambda cells, _: np.nan)),
    "half empty": ("any", _replaced(lambda cells, rng: cells.mask(rng.random(len(cells)) < 0.5))),
    "stuck": ("varied", _replaced(lambda cells, rng: rng.choice(cells.dropna()))),
    "times 1.5": ("numbers", _replaced(lambda cells, _: cells * 1.5)),
    "times 100": ("numbers", _replaced(lambda cells, _: cells * 100)),
    "shifted by one deviation": ("numbers", _replaced(lambda cells, _: cells + cells.std())),
    "category gone": ("categories", lambda X, name, rng: X[X[name] != _common(X[name], rng)]),
    "category renamed": (
        "categories",
        _replaced(lambda cells, rng: cells.replace(_common(cells, rng), "renamed")),
    ),
}


def candidates(X: pd.DataFrame) -> dict[str, list[str]]:
    """A column must be mostly filled. To stick or scale visibly, it must not be nearly constant."""
    filled = [name for name in X if X[name].notna().mean() > 0.5]
    top = {name: X[name].value_counts(normalize=True).iloc[0] for name in filled}
    varied = [name for name in filled if top[name] < 0.8]
    numbers = [name for name in varied if X[name].dtype.kind in "iuf"]
    texts = [name for name in varied if X[name].dtype.kind == "O" and top[name] >= _COMMON]
    return {"any": filled, "varied": varied, "numbers": numbers, "categories": texts}


def split(X: pd.DataFrame, n_rows: int, rng: np.random.Generator) -> list[pd.DataFrame]:
    """A random batch and the rest. Half of the splits keep the table's order."""
    rows = np.split(rng.permutation(len(X)), [min(n_rows, len(X) // 2)])
    return [X.iloc[part] for part in (map(np.sort, rows) if rng.random() < 0.5 else rows)]


def changed_columns(batch: pd.DataFrame, reference: pd.DataFrame) -> set[str]:
    return set(audit(batch, reference).changes.column)


def broken_batches(run: Run) -> None:
    """Random splits: fair batches with no change, and broken ones whose column is named."""
    rows = []
    for table, X in real_tables(run):
        columns, rng = candidates(X), np.random.default_rng(0)
        for n_rows in BATCH_ROWS * run.seeds:
            batch, rest = split(X, n_rows, rng)
            rows.append((table, "fair", n_rows, not changed_columns(batch, rest)))
            for fault, (needs, spoil) in FAULTS.items():
                if columns[needs]:
                    name = str(rng.choice(columns[needs]))
                    named = changed_columns(spoil(batch, name, rng), rest)
                    rows.append((table, fault, n_rows, name in named))
    if rows:
        results = pd.DataFrame(rows, columns=["table", "batch", "rows", "right"])
        run.table("changes_by_table", results.pivot_table("right", "table", "batch"), show=False)
        run.table(
            "changes", results.pivot_table("right", "batch", "rows", margins=True, sort=False)
        )

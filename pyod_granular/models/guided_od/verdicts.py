"""Read a reviewer's verdicts."""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ...table.words import examples

OUTLIER, NORMAL, UNREVIEWED = 1, 0, -1

_MEANINGS = "1 for a confirmed outlier, 0 for a confirmed normal row, and -1 or NaN for the rest"


def read_verdicts(y: Any, row_labels: pd.Index) -> np.ndarray:
    """One of the three constants for each row."""
    n_rows = len(row_labels)
    if y is None:
        return np.full(n_rows, UNREVIEWED)
    cells = np.asarray(y, dtype=object if isinstance(y, list | tuple) else None)
    if cells.shape not in ((n_rows,), (n_rows, 1)):
        found = f"shape {cells.shape}" if cells.ndim else f"a {type(y).__name__}"
        raise ValueError(
            f"y must have one entry for each of X's {n_rows:,} rows, in their order: {_MEANINGS}. "
            f"Got {found}."
        )
    if isinstance(y, pd.Series | pd.DataFrame) and _is_reordered(y.index, row_labels):
        raise ValueError(
            "y has X's index in another order, so its verdicts could reach the wrong rows. Pass "
            "y.reindex(X.index) to match them by label, or y.to_numpy() to match them by position."
        )
    codes, values = pd.factorize(cells.ravel())  # every sort of gap gets the code -1
    wrong = [
        value
        for value in values.tolist()
        if not isinstance(value, Real | np.bool_) or value not in (OUTLIER, NORMAL, UNREVIEWED)
    ]
    if wrong:
        raise ValueError(f"y must hold {_MEANINGS}. Got {examples(wrong)}.")
    return np.append(values.astype(int), UNREVIEWED)[codes]


def _is_reordered(labels: pd.Index, others: pd.Index) -> bool:
    """`equals` alone would also tell dtypes apart."""
    return not labels.equals(others) and [*labels] != [*others] and {*labels} == {*others}

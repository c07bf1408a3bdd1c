"""The dimensional outlier graph that PyOD's ECOD and COPOD draw."""

from typing import Any

import numpy as np
import pandas as pd

from ..utils.checks import is_integer, is_number, require
from ..utils.text import printable


def draw_outlier(
    row: pd.DataFrame,
    usual: pd.DataFrame,
    columns: Any,
    cutoffs: Any,
    labels: Any,
    title: str,
    path: str | None,
) -> Any:
    """From `explain` of one row and of many. Like PyOD, it draws on the current axes, and shows."""
    import matplotlib.pyplot as plt  # slow to import

    names = list(row.columns)
    places = [
        _position(column, names) for column in (range(len(names)) if columns is None else columns)
    ]
    labels = [names[place] for place in places] if labels is None else list(labels)
    require(
        len(labels) == len(places),
        "feature_names",
        f"{len(places)} names, one for each column drawn",
        labels,
    )
    are_shares = all(is_number(cutoff) and 0 <= cutoff <= 1 for cutoff in cutoffs)
    require(are_shares, "cutoffs", "numbers from 0 to 1", cutoffs)

    ax, ticks = plt.gca(), np.arange(1, len(places) + 1)
    ax.scatter(ticks, row.iloc[0, places], marker="^", color="black", label="this row", zorder=3)
    for cutoff in cutoffs:
        ax.plot(ticks, usual.iloc[:, places].quantile(cutoff), "--", label=f"{cutoff:.3g} quantile")
    ax.set_xticks(ticks, map(printable, labels), rotation=45, ha="right", parse_math=False)
    ax.set(title=title, ylabel="contribution (higher is more unusual)")
    ax.legend()
    plt.tight_layout()
    if path:
        plt.savefig(path, dpi=300)
    plt.show()
    return ax


def _position(column: Any, names: list[Any]) -> int:
    if is_integer(column) and -len(names) <= column < len(names):
        return int(column)
    require(column in names, "Each of columns", "a column's position or name", column)
    return names.index(column)

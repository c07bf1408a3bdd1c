"""Apply `categorical_features` and `interval_features` to a table's column names."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..utils.checks import is_integer, require
from .schema import Column


class Declaration(NamedTuple):
    """An estimator's `categorical_features`, `interval_features` and `ignore_features`."""

    categorical: Any = "auto"
    intervals: Any = None
    ignored: Any = None


def declared_columns(names: list[Hashable], declarations: Iterable[Declaration]) -> list[Column]:
    """One `Column` per name, with a kind only where one was declared."""
    declared: dict[int, Column] = {}
    positions = {name: position for position, name in enumerate(names)}

    def declare(position: int, kind: str, pair: Hashable = None, end: int | None = None) -> None:
        column = Column(names[position], kind, declared=True, pair=pair, end=end)
        if declared.setdefault(position, column) != column:
            raise ValueError(
                f"Column {column.name!r} is declared twice. Name it once in either "
                "categorical_features or interval_features."
            )

    for categorical, intervals, ignored in (Declaration(*given) for given in declarations):
        for position in _locate("ignore_features", ignored, positions):
            declare(position, "ignored")
        if not (isinstance(categorical, str) and categorical == "auto"):
            for position in _locate("categorical_features", categorical, positions):
                declare(position, "categorical")
        if isinstance(intervals, Mapping):
            for pair, ends in intervals.items():
                if isinstance(ends, str):  # one column that holds whole intervals
                    declare(_locate("interval_features", [ends], positions)[0], "interval")
                    continue
                found = _locate("interval_features", ends, positions)
                require(len(found) == 2, f"interval_features[{pair!r}]", "two columns", ends)
                for end, position in enumerate(found):
                    declare(position, "interval", pair, end)
        else:
            for position in _locate("interval_features", intervals, positions):
                declare(position, "interval")
    return [declared.get(position) or Column(name) for position, name in enumerate(names)]


def _locate(parameter: str, keys: Any, positions: dict[Hashable, int]) -> list[int]:
    """Positions from names, positions or a mask. An integer that is a column's name is a name."""
    if keys is None:
        return []
    is_list = isinstance(keys, Iterable) and not isinstance(keys, str | bytes)
    require(is_list, parameter, "a list of column names or positions, or a mask", keys)
    if isinstance(keys, pd.Series) and keys.dtype == bool and set(keys.index) == set(positions):
        keys = keys.index[keys]
    keys, n_columns = list(keys), len(positions)
    if keys and all(isinstance(key, bool | np.bool_) for key in keys):
        require(len(keys) == n_columns, f"The mask in {parameter}", f"{n_columns} long", keys)
        return np.flatnonzero(keys).tolist()
    found = []
    for key in keys:
        if isinstance(key, Hashable) and key in positions:
            found.append(positions[key])
        elif is_integer(key) and -n_columns <= key < n_columns:
            found.append(int(key) % n_columns)
        else:
            raise ValueError(
                f"{parameter} names {key!r}, which is not a column of X. Use a position below "
                f"{n_columns} or one of the names {list(positions)[:20]}."
            )
    return found

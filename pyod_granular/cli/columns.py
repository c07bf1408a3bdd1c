"""The options that name columns."""

import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

import pandas as pd
from pandas.api.types import is_integer_dtype

from ..reading.options import split_names

_ROWS_WORTH_PROGRESS = 20_000


def model_input(table: pd.DataFrame, options: Namespace) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The columns that are not ignored, and the estimator's parameters for them."""
    table = table.drop(columns=named_columns("--ignore", options.ignore, table))
    if table.columns.empty:
        raise ValueError("No column is left to work on.")
    for name in named_columns("--numeric", options.numeric, table):
        if is_integer_dtype(table[name]):  # only integers can be taken for row numbers
            table[name] = table[name].astype(float)
    return table, declarations(table, options)


def declarations(table: pd.DataFrame, options: Namespace) -> dict[str, Any]:
    """An estimator's parameters for the table."""
    intervals: dict[str, Any] = {}
    for name in split_names(options.interval, table):
        ends = named_columns("--interval", [name] if name in table else name.split(":", 1), table)
        intervals[name] = ends if len(ends) == 2 else name
    return {
        "categorical_features": named_columns("--categorical", options.categorical, table),
        "interval_features": intervals,
        "verbose": len(table) >= _ROWS_WORTH_PROGRESS and sys.stderr.isatty(),
    }


def new_input(new: pd.DataFrame, path: Path, X: pd.DataFrame, kinds: dict) -> pd.DataFrame:
    """A second file's rows, with the columns of X. `kinds` is the model's `feature_kinds_`."""
    if absent := [name for name in kinds if kinds[name] != "ignored" and name not in new]:
        raise ValueError(f"{path} lacks the columns {absent}.")
    return new.reindex(columns=X.columns)


def named_columns(option: str, arguments: list[str], table: pd.DataFrame) -> list[str]:
    names = list(dict.fromkeys(split_names(arguments, table)))
    for name in names:
        require_column(option, name, table)
    return names


def require_column(option: str, name: str, table: pd.DataFrame) -> None:
    if name not in table:
        raise ValueError(
            f"{option} names {name!r}, which is not among {table.columns[:40].tolist()}."
        )

"""Read a table as the options describe it, and write results whole or not at all."""

import csv
import os
from argparse import Namespace
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from .checks import PARQUET, WORKBOOKS
from .dates import date_columns
from .grids import MISSING_WORDS, TEXT, read_text, read_workbook
from .header import table_in
from .numbers import Spelling, number_columns
from .terminal import note

_ROWS_WORTH_PROGRESS = 20_000
_FORMULA = r"^(?![+-]?[\d.]*$)\s*[=+@-]|^[\t\r]"


@dataclass
class Reader:
    """Reads a run's files. One that leaves its spelling open follows those before it."""

    options: Namespace
    spelling: Spelling = field(default_factory=Spelling)
    date_orders: set[str] = field(default_factory=set)

    def read(self, path: Path, left_as_text: Collection[str] = ()) -> pd.DataFrame:
        options = self.options
        if path.suffix.lower() in PARQUET:
            table = pd.read_parquet(path).rename(columns=str)
            if any(table.index.names):
                note(f"Left out the index of {path}: {list(table.index.names)}.")
            return table.reset_index(drop=True)
        read = read_workbook if path.suffix.lower() in WORKBOOKS else read_text
        grid, delimiter = read(path, options)
        table = table_in(grid, path, options.header_row)
        if table.columns.has_duplicates:
            repeated = table.columns[table.columns.duplicated()].tolist()
            raise ValueError(f"{path} repeats the column names {repeated}. Rename them.")

        columns = {name: _without_missing(cells) for name, cells in table.items()}
        untouched = {*left_as_text, *_split([*options.categorical, *options.ignore], table)}
        text = {name: _text(cells) for name, cells in columns.items() if name not in untouched}
        for name in set(_split(options.numeric, table)) & set(text):
            text[name] = text[name].str.replace(r"^0+(\d)", r"\1", regex=True)
        dates, self.date_orders = date_columns(text, options.dates, self.date_orders)
        numbers = number_columns(text, options.decimal, self.spelling, delimiter)
        for name, values in (dates | numbers).items():
            if columns[name].dtype == object:  # a workbook's own numbers and dates stay
                values = values.astype(object).where(text[name].notna(), columns[name])
            columns[name] = values
        return pd.DataFrame(columns)


def _without_missing(cells: pd.Series) -> pd.Series:
    return cells.mask((cells if cells.dtype == object else cells.str.strip()).isin(MISSING_WORDS))


def _text(cells: pd.Series) -> pd.Series:
    if cells.dtype == object:
        cells = cells.where([isinstance(cell, str) for cell in cells]).astype(TEXT)
    return cells.str.strip().replace("?", None)


def model_input(table: pd.DataFrame, options: Namespace) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The columns that are not ignored, and the estimator's parameters for them."""
    table = table.drop(columns=_known("--ignore", _split(options.ignore, table), table))
    if table.columns.empty:
        raise ValueError("No column is left to work on.")
    _known("--numeric", _split(options.numeric, table), table)
    intervals: dict[str, Any] = {}
    for name in _split(options.interval, table):
        ends = _known("--interval", [name] if name in table else name.split(":", 1), table)
        intervals[name] = ends if len(ends) == 2 else name
    return table, {
        "categorical_features": _known("--categorical", _split(options.categorical, table), table),
        "interval_features": intervals,
        "verbose": len(table) >= _ROWS_WORTH_PROGRESS,
    }


def _split(arguments: list[str], table: pd.DataFrame) -> list[str]:
    """A comma joins names, unless it is part of one."""
    groups = [[text] if text in table else text.split(",") for text in arguments]
    return [name if name in table else name.strip() for group in groups for name in group]


def _known(option: str, names: list[str], table: pd.DataFrame) -> list[str]:
    for name in names:
        require_column(option, name, table)
    return names


def require_column(option: str, name: str, table: pd.DataFrame) -> None:
    if name not in table:
        raise ValueError(
            f"{option} names {name!r}, which is not among {table.columns[:40].tolist()}."
        )


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` only once it is complete."""
    with TemporaryDirectory(dir=path.parent, prefix=".pyod-granular-") as folder:
        yield Path(folder, path.name)
        os.replace(Path(folder, path.name), path)


def write_results(results: pd.DataFrame, path: Path) -> None:
    """With rows numbered from 1."""
    results = results.set_axis(pd.RangeIndex(1, len(results) + 1, name="row")).reset_index()
    with replacing(path) as draft:
        if path.suffix.lower() in PARQUET:
            results.to_parquet(draft, index=False)
            return
        for name in results.select_dtypes(exclude=["number", "bool", "datetime"]):
            text = results[name].dropna().map(str).astype(object)
            # A leading apostrophe keeps a spreadsheet from running the cell.
            results[name] = text.mask(text.str.contains(_FORMULA), "'" + text)
        results.to_csv(draft, index=False, quoting=csv.QUOTE_NONNUMERIC)

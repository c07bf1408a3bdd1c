"""Write results whole or not at all."""

import csv
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from pandas.api.types import infer_dtype

from .checks import PARQUET

_FORMULA = r"^(?![+-]?[\d.,]*(?:\d[eE][+-]?\d+)?$)\s*[=+@-]|^[\t\r]"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to, which takes the place and permissions of `path` once it is complete."""
    target = path.resolve()  # a link stays a link
    with TemporaryDirectory(dir=target.parent, prefix=".pyod-granular-") as folder:
        draft = Path(folder, path.name)
        yield draft
        if target.exists():
            old = target.stat()
            for owner in ((-1, old.st_gid), (old.st_uid, -1)):
                with suppress(AttributeError, OSError):  # on Windows, or not ours to give
                    os.chown(draft, *owner)
            shutil.copymode(target, draft)
        os.replace(draft, target)


def write_results(results: pd.DataFrame, kept: pd.DataFrame, path: Path) -> None:
    """With rows numbered from 1, and the input's `kept` columns last."""
    results = results.set_axis(pd.RangeIndex(1, len(results) + 1, name="row")).reset_index()
    for name, cells in kept.items():
        while name in results:
            name = f"input_{name}"
        if cells.dtype == object:  # from a workbook, where a column may mix types
            cells = cells.mask(cells.isin([""]))
            is_mixed = infer_dtype(cells) in ("mixed", "mixed-integer")
            cells = cells.map(str, na_action="ignore") if is_mixed else cells.convert_dtypes()
        results[name] = cells
    with replacing(path) as draft:
        if path.suffix.lower() in PARQUET:
            results.to_parquet(draft, index=False)
            return
        for name in results.select_dtypes(exclude=["number", "bool", "datetime"]):
            results[name] = _inert(results[name].dropna())
        header = _inert(results.columns.to_series()).tolist()
        results.to_csv(draft, index=False, header=header, quoting=csv.QUOTE_NONNUMERIC)


def _inert(cells: pd.Series) -> pd.Series:
    """A leading apostrophe keeps a spreadsheet from running the cell."""
    text = cells.astype(object).map(str).astype(object)
    return text.mask(text.str.contains(_FORMULA), "'" + text)

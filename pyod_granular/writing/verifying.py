"""Read a corrected copy back: it must be its file with just the changes."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..reading import InputFile, Reader
from ..reading.formats import TYPED
from .changes import refused


def require_copy(
    original: bytes, copy: bytes, file: InputFile, wanted: Mapping[tuple[int, str], Any]
) -> None:
    """Titles and notes around the table are compared too."""
    origin = replace(file.origin, notes=[])
    settled = {"encoding": origin.encoding, "delimiter": origin.delimiter or None}
    reader = Reader(**vars(file.reader.options) | settled | {"sheet": origin.sheet})
    before, after = reader.grid(original, origin), reader.grid(copy, origin)
    rows = np.arange(len(before)) if file.lines is None else before.index.get_indexer(file.lines)
    if origin.format in TYPED:
        before, after = (each.reset_index(drop=each.index.name in each) for each in (before, after))
    else:  # an emptied cell may have been the last of its row or column
        n_rows, columns = max(len(before), len(after)), before.columns.union(after.columns)
        before, after = (
            each.reset_index(drop=True).reindex(range(n_rows)).reindex(columns=columns).fillna("")
            for each in (before, after)
        )
    skipped: dict[Any, list[int]] = defaultdict(list)
    for line, place in origin.unsaved:
        skipped[place].append(line - 1)
    for (row, column), value in wanted.items():
        skipped[name := origin.places.get(column, column)].append(rows[row])
        if not _holds(found := after[name].iloc[rows[row]], value):
            raise refused(file, row, column, str(value), f"it would be read back as {found}")
    require_same(before, after, file, skipped)


def require_same(before: pd.DataFrame, after: pd.DataFrame, file: InputFile, skipped: dict) -> None:
    """But for some rows of each column."""

    def is_same(name: Any) -> bool:
        old, new = (x[name].drop(skipped.get(name, []), errors="ignore") for x in (before, after))
        return old.equals(new) or repr(old.tolist()) == repr(new.tolist())  # NaN within a list

    if before.shape != after.shape or not all(map(is_same, before)):
        raise ValueError(
            f"The copy of {file.path} would differ in more than the corrections, so it was not "
            "written. A .csv file takes the table alone."
        )


def _holds(found: Any, value: Any) -> bool:
    if value is None or value == "":
        return pd.isna(found) is True or found == ""
    if found is pd.NA:
        return False
    if isinstance(found, np.floating) and type(value) is float:  # to the column's precision
        return bool(np.isfinite(found) and found == type(found)(value))
    return bool((found.item() if isinstance(found, np.number) else found) == value)

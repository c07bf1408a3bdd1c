"""From what the user passed to the tables that the checks see."""

import os
import warnings
from collections.abc import Hashable
from typing import Any, NamedTuple

import pandas as pd
from pandas.api.types import is_integer_dtype, is_list_like

from ..table.declarations import Declaration, declared_columns
from ..table.sources import as_frame
from ..table.values import LARGEST_EXACT
from .source import Source
from .subject import Subject


class Columns(NamedTuple):
    """What the user said of some columns."""

    ignore: list[Hashable]
    categorical: list[Hashable]
    numeric: list[Hashable]


def listed(names: Any) -> list[Hashable]:
    return [] if names is None else list(names) if is_list_like(names) else [names]


def open_sources(
    X: Any, reference: Any, columns: Columns, reading: dict[str, Any], is_strict: bool
) -> tuple[Source, Source | None]:
    """The reference is read first, so that X follows it wherever it could be read two ways."""
    if any(isinstance(each, str | os.PathLike) for each in (X, reference)):
        from ..reading import Reader

        reader = Reader(**reading, **columns._asdict())
    elif reading:
        raise TypeError(f"audit takes {list(reading)} only as options for reading a file.")

    def opened(table: Any) -> Source:
        if isinstance(table, str | os.PathLike):
            return Source.of_file(reader.read(table, strict=is_strict or reference is not None))
        source = table if isinstance(table, Source) else Source(as_frame(table))
        if source.frame.columns.has_duplicates:
            names = source.frame.columns[source.frame.columns.duplicated()].tolist()
            raise ValueError(f"The table repeats the column names {names}. Rename them.")
        return source

    old = None if reference is None else opened(reference)
    return opened(X), old


def quietly() -> warnings.catch_warnings:
    """Reading warns of what an estimator cannot use. The audit has its own notes on that."""
    return warnings.catch_warnings(action="ignore", category=UserWarning)


def subject_of(
    training: Source, columns: Columns, declared: Declaration, source: Source, **rest: Any
) -> Subject:
    """`declared` is a detector's, and is about the columns of `training`."""
    frame = source.frame.drop(columns=source.nested) if source.nested else source.frame
    if source.nested and frame.columns.empty:
        raise ValueError("Every column holds lists or structs. Flatten or explode them first.")
    whole = [name for name in columns.numeric if name in frame and is_integer_dtype(frame[name])]
    if whole := [name for name in whole if not (frame[name].abs() >= LARGEST_EXACT).any()]:
        frame = frame.astype(dict.fromkeys(whole, float))  # only integers number rows
    for name, cells in frame.items():
        if cells.dtype == object and not _is_encodable(cells):
            frame = frame.copy(deep=False)
            frame[name] = pd.Series(list(map(_spelled_out, cells)), cells.index, object)
    declaration = _declaration(frame.columns, training, columns, declared)
    subject = Subject(frame, declaration, source.file, **rest)
    with quietly():
        _ = subject.table, subject.pooled.table
    return subject


def _is_encodable(cells: pd.Series) -> bool:
    """pandas and Arrow take no text with half a character, as a cut emoji leaves."""
    text = "".join([cell for cell in cells.tolist() if type(cell) is str])
    return text.isascii() or _spelled_out(text) == text


def _spelled_out(cell: Any) -> Any:
    return cell.encode(errors="backslashreplace").decode() if type(cell) is str else cell


def _declaration(
    names: pd.Index, training: Source, columns: Columns, declared: Declaration
) -> Declaration:
    """By name, and only of those names, since a batch may lack a column or have another order."""
    training.named("categorical", columns.categorical)
    training.named("numeric", columns.numeric)
    training.named("ignore", [name for name in columns.ignore if name not in names])
    kinds: dict[str | None, list[Hashable]] = {
        "ignored": [name for name in columns.ignore if name in names],
        "categorical": [name for name in columns.categorical if name in names],
        "interval": [],
    }
    pairs: dict[Hashable, list[Hashable]] = {}
    for column in declared_columns(training.frame.columns.tolist(), declared):
        if column.end is not None:
            pairs.setdefault(column.pair, [None, None])[column.end] = column.name
        elif column.declared and column.name in names:
            kinds[column.kind].append(column.name)
    pairs = {pair: ends for pair, ends in pairs.items() if all(end in names for end in ends)}
    if set(kinds["ignored"]) == set(names) and len(names):
        raise ValueError("No column is left to work on.")
    intervals = [Declaration(intervals=pairs)]
    return Declaration(kinds["categorical"], kinds["interval"], kinds["ignored"], intervals)

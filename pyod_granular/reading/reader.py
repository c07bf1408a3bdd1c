"""From a path to cells, and from cells to values."""

import os
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from ..table.values import read_value
from ..utils.files import PARQUET
from ..utils.messages import Message
from .dates import DateSpelling
from .decoding import CODE_PAGES, read_text
from .header import table_in
from .memory import WORKBOOKS, require_memory
from .missing import MissingSpelling, without_markers
from .numbers import NumberSpelling, spread_sample
from .options import Options, split_names
from .text import TEXT, split_text
from .workbook import read_workbook

# Accents and Korean and Japanese signs that macOS stores after their letter, and others in it.
_COMBINING = "[\u0300-\u036f\u1160-\u11ff\u3099\u309a]"


@dataclass(frozen=True)
class InputFile:
    """One table in two forms. Both have the same rows, indexed from 0."""

    path: Path
    cells: pd.DataFrame  # as written, for showing and copying
    values: pd.DataFrame  # with numbers, dates and missing cells recognised, for the library
    notes: list[str] = field(default_factory=list)  # what was guessed or left out
    lines: np.ndarray | None = None  # each row's line or sheet row, from 1
    sheet: str | None = None
    unchecked: list[str] = field(default_factory=list)  # columns whose values could not be read
    ragged: list[int] = field(default_factory=list)  # rows with too many or too few cells


def read_table(path: str | os.PathLike[str], **options: Any) -> pd.DataFrame:
    """Read a table from a file. What had to be guessed is listed in `attrs["notes"]`."""
    file = Reader(**options).read(path)
    file.values.attrs["notes"] = list(map(str, file.notes))
    return file.values


class Reader:
    """Reads a run's files. A later one follows the earlier wherever it could be read two ways."""

    def __init__(self, **options: Any) -> None:
        self.options = Options(**options)
        self.code_pages: tuple[str, ...] = CODE_PAGES
        self.missing, self.numbers, self.dates = MissingSpelling(), NumberSpelling(), DateSpelling()
        self.word_columns: set[str] = set()

    def read(self, path: str | os.PathLike[str], left_as_text: Collection[str] = ()) -> InputFile:
        path = Path(path)
        require_memory(path)
        notes: list[str] = []
        lines = sheet = delimiter = None
        if path.suffix.lower() in PARQUET:
            cells = values = pd.read_parquet(path).rename(columns=str)
            if index := [name for name in cells.index.names if name and name not in cells]:
                notes.append(f"Left out the index of {path}: {index}.")
                cells = cells.reset_index(index)
            cells, values = cells.reset_index(drop=True), values.reset_index(drop=True)
        else:
            if path.suffix.lower() in WORKBOOKS:
                (grid, sheet), is_unicode = read_workbook(path, self.options, notes), True
            else:
                grid, delimiter, is_unicode = self._grid(path, notes)
            cells = table_in(grid, path, self.options.header_row, delimiter, notes)
            lines, cells = cells.index.to_numpy(), cells.reset_index(drop=True)
            values = self._values(cells, left_as_text, delimiter, is_unicode)
        if self.options.missing:
            values = values.apply(without_markers, markers=self.options.missing)
        self.word_columns |= {name for name, column in values.items() if _holds_words(column)}
        return InputFile(path, cells, values, notes, lines, sheet)

    def _grid(self, path: Path, notes: list[str]) -> tuple[pd.DataFrame, str, bool]:
        """The cells, the delimiter, and whether the file is in Unicode."""
        text, encoding = read_text(path, self.options.encoding, self.code_pages)
        if not self.options.encoding and encoding in CODE_PAGES and not text.isascii():
            advice = "if letters look wrong, use encoding=."
            notes.append(Message(f"Reading {path} as {encoding};", advice))
            self.code_pages = (encoding,)  # so that a later file spells its words and units alike
        return *split_text(text, path, self.options, notes), "utf" in encoding.lower()

    def _values(
        self,
        cells: pd.DataFrame,
        left_as_text: Collection[str],
        delimiter: str | None,
        is_unicode: bool,
    ) -> pd.DataFrame:
        options = self.options
        untouched = {*left_as_text, *split_names([*options.categorical, *options.ignore], cells)}
        columns, text = {}, {}
        for name, column in cells.items():
            stripped = _text_of(column).str.strip()
            is_missing = self.missing.find(name, stripped, options.missing)
            if is_missing.any():
                column, stripped = column.mask(is_missing), stripped.mask(is_missing)
            columns[name] = column
            if name not in untouched | self.word_columns:
                text[name] = stripped
        for name in set(split_names(options.numeric, cells)) & set(text):
            text[name] = text[name].str.replace(r"^([+-]?)0+(\d)", r"\1\2", regex=True)
        parsed = self.dates.parse(text, options.dates)
        parsed |= self.numbers.parse(text, options.decimal, delimiter, is_unicode)
        return pd.DataFrame({name: _merged(parsed.get(name), columns[name]) for name in columns})


def _text_of(cells: pd.Series) -> pd.Series:
    """Without a workbook's own numbers and dates."""
    if cells.dtype == object:
        return cells.where([isinstance(cell, str) for cell in cells]).astype(TEXT)
    return cells


def _merged(parsed: pd.Series | None, cells: pd.Series) -> pd.Series:
    """Stray words stay beside the parsed values, for the detector to report."""
    if parsed is not None and parsed.count() == cells.count():
        return parsed
    text = _text_of(cells)
    if text.drop_duplicates().str.contains(_COMBINING).any():
        cells = cells.mask(text.notna(), text.str.normalize("NFC"))
    if parsed is not None:
        cells = parsed.astype(object).where(parsed.notna(), cells.astype(object))
    return cells.convert_dtypes() if infer_dtype(cells) == "integer" else cells


def _holds_words(values: pd.Series) -> bool:
    some = spread_sample(values.dropna())
    return 2 * sum(isinstance(v, str) and read_value(v).form == "word" for v in some) > len(some)

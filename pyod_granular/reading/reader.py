"""From a path to cells, and from cells to values."""

import os
from collections import Counter
from collections.abc import Collection
from copy import deepcopy
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import infer_dtype

from ..table.cells import narrowest
from ..table.literals import could_be_float
from ..table.values import read_value
from ..utils.files import stamp_of
from ..utils.messages import Message
from ..utils.notation import Notation, notation_of
from ..utils.parallel import Workers
from . import plain
from .body import table_in
from .dates import DateSpelling, iso_dates
from .formats import JSON, TYPED, WORKBOOKS, unpack
from .missing import MissingSpelling, without_markers
from .numbers import NumberSpelling, plain_numbers, spread_sample, substituted
from .options import TEXT, Options, Origin, split_names
from .records import read_json
from .text import CODE_PAGES, decode, split_text
from .typed import read_typed

# Accents and Korean and Japanese signs that macOS stores after their letter, and others in it.
_COMBINING = "[\u0300-\u036f\u1160-\u11ff\u3099\u309a]"
_INFINITY = {
    sign + spell(word): float(sign + "inf")
    for sign in ("", "+", "-")
    for word in ("inf", "infinity", "∞")
    for spell in (str.lower, str.title, str.upper)
}
_ROWS_WORTH_THREADS = 200_000
_DTYPES = {"datetime": "M8[us]", "string": TEXT}


@dataclass(frozen=True)
class InputFile:
    """One table in two forms. Both have the same rows, indexed from 0."""

    path: Path
    cells: pd.DataFrame  # as written, for showing and copying
    values: pd.DataFrame  # with numbers, dates and missing cells recognised, for the library
    notes: list[str]  # what was guessed or left out
    lines: np.ndarray | None  # each row's line or sheet row, from 1
    sheet: str | None
    unchecked: list[str]  # the columns whose values could not be read
    ragged: list[int]  # the rows with too many or too few cells
    origin: Origin
    reader: "Reader"
    _notations: dict[str, Notation] = field(default_factory=dict, repr=False)

    def written(self, column: str, value: Any) -> str:
        """A number or date in the column's own notation. It is not rounded."""
        if column not in self._notations:
            values = spread_sample(self.values[column])
            self._notations[column] = notation_of(self.cells[column][values.index], values)
        return self._notations[column](value)

    def value_of(self, column: str, text: str) -> Any:
        """What the text would be read as in that column. Ambiguous text is a `ValueError`."""
        is_text = self.values[column].dtype.kind == "U" or column in self.unchecked
        origin = replace(self.origin, strict=True, notes=[], unchecked=[])
        cells = pd.DataFrame({column: [text]}, dtype=TEXT)
        values = deepcopy(self.reader).values_of(cells, [column] * is_text, origin)
        return values[column].tolist()[0]

    @cached_property
    def text_columns(self) -> set[str]:
        """Those whose cells are mostly stored as text."""
        samples = {name: spread_sample(cells).tolist() for name, cells in self.cells.items()}
        votes = {n: [type(c) is str for c in some if str(c)] for n, some in samples.items()}
        return {name for name, each in votes.items() if 2 * sum(each) > len(each)}


def read_table(path: str | os.PathLike[str], **options: Any) -> pd.DataFrame:
    """Read a table as people save it: with titles, decimal commas, units or local dates.

    It reads delimited text, workbooks (xlsx, xlsm, xlsb, xls, ods), Parquet, Feather, Stata and
    JSON records, each also within gzip or zip. Most options are needed only if a note asks.

    Parameters
    ----------
    path : str or path
    encoding : str, such as "cp1250"
    delimiter : str
        One character. A space stands for any run of blanks.
    quote : '"', "'" or "none"
    missing : list
        Further markers of a missing cell, such as -999.
    decimal : "." or ","
    dates : "dmy" or "mdy"
    header_row : int or list of int
        The line, or lines, with the column names, from 1; 0 if there is none.
    sheet : str
    categorical, numeric, ignore : list of str
        Columns to read as categories; as numbers, even with leading zeros; and to leave out.

    Returns
    -------
    DataFrame
        `attrs["notes"]` says what was guessed or left out. `attrs["unchecked"]` lists the columns
        whose values could not be read, and `attrs["ragged"]` the rows with too many or too few
        cells.
    """
    reader = Reader(**options)
    file = reader.read(path)
    named = {
        option: split_names(getattr(reader.options, option), file.values)
        for option in ("categorical", "numeric", "ignore")
    }
    for option, names in named.items():
        if absent := [name for name in names if name not in file.values]:
            raise ValueError(f"{option} names {absent}; {path} has {list(file.values)[:40]}.")
    table = file.values.copy(deep=False)
    for name in table.columns[table.dtypes == TEXT]:  # to the usual type of this pandas
        table[name] = pa.array(table[name]).to_pandas()
    table = table.astype(dict.fromkeys(named["categorical"], "category"))
    table = table.drop(columns=named["ignore"])
    notes, unchecked = list(map(str, file.notes)), [c for c in file.unchecked if c in table]
    table.attrs = {"notes": notes, "unchecked": unchecked, "ragged": file.ragged}
    return table


class Reader:
    """Reads a run's files. A later one follows the earlier wherever it could be read two ways."""

    def __init__(self, **options: Any) -> None:
        self.options = Options(**options)
        self.code_pages: tuple[str, ...] = CODE_PAGES
        self.missing, self.numbers, self.dates = MissingSpelling(), NumberSpelling(), DateSpelling()
        self.word_columns: set[str] = set()

    def read(
        self, path: str | os.PathLike[str], left_as_text: Collection[str] = (), strict: bool = False
    ) -> InputFile:
        """If `strict`, what is ambiguous is an error; otherwise it gets a note."""
        path = Path(path).expanduser()
        try:
            return self._read(Origin(path, strict, stamp_of(path)), left_as_text)
        except UnicodeEncodeError as error:  # JSON's escapes can spell what no encoding holds
            text = error.object[max(error.start - 30, 0) : error.end]
            raise ValueError(
                f"{path} has half a character, as a cut emoji leaves: {text!r}. Remove it."
            ) from None

    def _read(self, origin: Origin, left_as_text: Collection[str]) -> InputFile:
        content, origin.format = unpack(origin)
        cells = self.grid(content, origin)
        del content
        if origin.format in ("text", *WORKBOOKS):
            cells = table_in(cells, origin, self.options)
        if origin.format in TYPED:
            lines, values = None, cells.reset_index(drop=True)
            if index := [name for name in cells.index.names if name and name not in cells]:
                origin.notes.append(f"Left out the index of {origin.path}: {index}.")
            cells = cells.reset_index(index).reset_index(drop=True)
        else:
            lines = None if origin.format == "json" else cells.index.to_numpy()
            cells = cells.reset_index(drop=True)
            values = self.values_of(cells, left_as_text, origin)
        if self.options.missing:
            values = values.apply(without_markers, markers=self.options.missing)
        words = {name for name, column in values.items() if _holds_words(column)}
        self.word_columns |= words - set(origin.unchecked)
        found = origin.notes, lines, origin.sheet, origin.unchecked, origin.ragged
        return InputFile(origin.path, cells, values, *found, origin, self)

    def grid(self, content: bytes, origin: Origin) -> pd.DataFrame:
        """Every cell as it is stored, with any titles and notes around the table."""
        options = self.options
        if origin.format in TYPED:
            return read_typed(content, origin)
        if origin.format in WORKBOOKS:
            from .workbook import read_workbook  # its libraries are slow to import

            return read_workbook(content, origin, options.sheet)
        text = decode(content, origin, options, self.code_pages)
        if not options.encoding and origin.encoding in CODE_PAGES and not text.isascii():
            fact = f"Reading {origin.path} as {origin.encoding};"
            origin.notes.append(Message(fact, "if letters look wrong, use encoding=."))
            self.code_pages = (origin.encoding,)  # so that a later file spells its words alike
        if JSON.match(text):
            origin.format = "json"
            return read_json(text, origin)
        return split_text(text, origin, options)

    def values_of(
        self, cells: pd.DataFrame, left_as_text: Collection[str], origin: Origin
    ) -> pd.DataFrame:
        options = self.options
        untouched = {*left_as_text, *split_names([*options.categorical, *options.ignore], cells)}
        untouched |= self.word_columns
        columns, numeric = dict(cells.items()), split_names(options.numeric, cells)
        text, parsed, has_point = {}, {}, {}

        def read_column(name: str) -> None:
            """As far as that takes no guess, and no other column."""
            bare = plain.stripped(_text_of(columns[name]))
            if (is_missing := self.missing.find(name, bare, options.missing)).any():
                columns[name], bare = (plain.masked(x, is_missing) for x in (columns[name], bare))
            if name in untouched:
                return
            if (dates := iso_dates(bare)) is not None:
                parsed[name] = dates
                return
            if name in numeric:
                bare = substituted(bare, r"^([+-]?)0+(\d)", r"\1\2")
            if options.decimal != "," and (found := plain_numbers(bare)):
                parsed[name], has_point[name] = found
            else:
                text[name] = bare

        Workers(-1 if len(cells) >= _ROWS_WORTH_THREADS else 1).run(read_column, list(columns))
        text = {name: text[name] for name in columns if name in text}
        parsed |= self.dates.parse(text, options.dates, origin)
        parsed |= self.numbers.parse(text, has_point, options.decimal, origin)
        values = {name: _merged(parsed.get(name), columns[name]) for name in columns}
        for name in set(origin.unchecked) & set(text):
            if 2 * text[name].count() > columns[name].count():  # or 1.020 would pass for a number
                values[name] = values[name].map(str, na_action="ignore").astype("category")
        return pd.DataFrame(values, copy=False)


def _text_of(cells: pd.Series) -> pd.Series:
    """Without a workbook's own numbers and dates."""
    if cells.dtype != object:
        return cells
    if infer_dtype(cells) in ("integer", "floating", "mixed-integer-float"):
        return pd.Series(pa.nulls(len(cells), TEXT.pyarrow_dtype), dtype=TEXT)
    return pd.Series([c if type(c) is str else None for c in cells.tolist()], dtype=TEXT)


def _merged(parsed: pd.Series | None, cells: pd.Series) -> pd.Series:
    """Stray words stay beside the parsed values, for the detector to report."""
    if parsed is not None and parsed.count() == cells.count():
        return parsed
    text = _text_of(cells)
    if not plain.is_ascii(text) and text.drop_duplicates().str.contains(_COMBINING).any():
        cells = cells.mask(text.notna(), text.str.normalize("NFC"))
    if parsed is not None:
        cells = parsed.astype(object).where(parsed.notna(), cells.astype(object))
    if cells.dtype != object:
        return cells
    if infer_dtype(cells) != "string" and (bare := plain.stripped(text)).isin(_INFINITY).any():
        infinite = bare.astype(object).map(_INFINITY)
        cells = cells.mask(infinite.notna(), infinite)
    if (kind := infer_dtype(cells)) in _DTYPES:
        return pd.Series(cells.to_numpy(na_value=None).astype(object), dtype=_DTYPES[kind])
    if kind in ("decimal", "mixed", "mixed-integer"):
        long = cells[cells.map(type) == Decimal]
        if len(long) and all(map(could_be_float, long)):
            cells = cells.mask(cells.index.isin(long.index), long.map(float).astype(object))
    return narrowest(cells) if cells.count() else pd.Series(np.nan, cells.index)


def _holds_words(values: pd.Series) -> bool:
    some = spread_sample(values).to_numpy().tolist() if values.dtype.kind in "OU" else []
    counts = Counter(value for value in some if isinstance(value, str))
    return 2 * sum(n for text, n in counts.items() if read_value(text).form == "word") > len(some)

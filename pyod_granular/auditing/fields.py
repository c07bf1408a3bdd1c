"""One column of the audited table, in the forms that the checks read."""

import re
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..models.reasons import show_number, show_text
from ..rules.rounding import Rounding, rounding_of
from ..table import Column, Table
from ..table.cells import as_coded, unwrap
from ..table.dates import packed_year_of
from ..table.values import category_name
from ..utils.text import printable

if TYPE_CHECKING:
    from ..reading import InputFile

MISSING = -1  # the code of a missing cell
SEPARATOR = "\x1e"

FIRST_DATE, LAST_DATE = -62_135_596_800, 253_402_300_799  # seconds: the years 1 to 9999
_START, _MOST_CODES = re.compile(f"{SEPARATOR}([A-Za-z]+)(?=[-_/:.0-9])"), 200_000


class Field:
    """Rows are known by their positions. Identifiers are fields like any other."""

    def __init__(
        self,
        cells: pd.Series,
        table: Table | None,
        position: int,
        file: "InputFile | None" = None,
    ) -> None:
        """`table` is the encoded table, if it has a column that is no identifier."""
        self.name: Hashable = cells.name
        self.label = printable(self.name)
        self.cells, self.position = cells, position
        self._table, self._file = table, file
        self._column = table.schema.columns[position] if table else Column(self.name, "ignored")

    @cached_property
    def kind(self) -> str:
        """One of "number", "date", "time", "duration", "interval" or "text"."""
        if self.is_compact_date:
            return "date"
        if self._column.kind == "numeric" or self._column.numbers_rows:
            return self._column.unit
        return "interval" if self._column.kind == "interval" else "text"

    @cached_property
    def numbers(self) -> np.ndarray:
        """NaN where a cell is missing or is a word. Dates and times are in seconds."""
        return _compact_dates(self._stored) if self.is_compact_date else self._stored

    @cached_property
    def is_compact_date(self) -> bool:
        """Whether it holds dates written as one number, such as 20240131."""
        some = spread(self._stored[:100_000], 200)
        some = np.sort(some[~np.isnan(some)])
        return self._column.unit == "number" and packed_year_of(some) == 10_000

    @cached_property
    def is_whole(self) -> bool:
        """Whether it holds integers, but for a few slips."""
        return self.kind == "number" and self.rounding.step == 1

    @cached_property
    def is_long(self) -> bool:
        """Whether `numbers` may be equal where the cells are not. `codes` tell those apart."""
        is_exact = self.kind == "number" and self.cells.dtype.kind != "f"
        return is_exact and bool((np.abs(self.numbers) >= 2**53).any())

    @cached_property
    def rounding(self) -> Rounding:
        return rounding_of(self.numbers)

    @cached_property
    def _stored(self) -> np.ndarray:
        if self._table and self._column.kind == "numeric":
            return self._table.attribute(self._table.schema.places[self.position].start)
        if self._column.numbers_rows:
            return pd.to_numeric(self.cells, errors="coerce").to_numpy(float, na_value=np.nan)
        return np.full(len(self.cells), np.nan)

    @property
    def codes(self) -> np.ndarray:
        """Equal cells have equal codes, from 0 up. A missing one has `MISSING`."""
        return self._coded[0]

    @property
    def texts(self) -> list[str]:
        """A text field's values, by code."""
        return self._coded[1]

    @cached_property
    def counts(self) -> np.ndarray:
        """The number of rows with each code."""
        return np.bincount(self.codes + 1, minlength=len(self.texts) + 1)[1:]

    @cached_property
    def first_rows(self) -> np.ndarray:
        """The first row with each code."""
        rows = np.zeros(len(self.counts) + 1, np.intp)
        rows[self.codes[::-1]] = np.arange(len(self.codes))[::-1]
        return rows[:-1]

    def codes_of(self, rows: np.ndarray | slice) -> np.ndarray:
        """Codes that hold among these rows only, and spare a long column of numbers the work."""
        is_coded = self.kind in ("text", "interval") or self.is_long
        return self.codes[rows] if is_coded else pd.factorize(self.numbers[rows])[0]

    def rows_with(self, codes: Sequence[int] | np.ndarray) -> np.ndarray:
        """The rows that hold one of these `words`, in the order of the codes given."""
        of_rows, words = self.words
        ranks = np.full(len(words) + 1, len(codes))
        ranks[np.asarray(codes, np.intp)[::-1]] = np.arange(len(codes))[::-1]
        rows = np.flatnonzero(ranks[of_rows] < len(codes)) if len(codes) else np.empty(0, np.intp)
        return rows[np.argsort(ranks[of_rows[rows]], kind="stable")]

    @cached_property
    def gaps(self) -> np.ndarray:
        """Which cells are missing. A word among numbers is not."""
        if self.kind == "text":
            return self.codes == MISSING
        if self.kind == "interval":
            return self.cells.isna().to_numpy()
        return np.isnan(self._stored) & (self.words[0] == MISSING)

    @cached_property
    def words(self) -> tuple[np.ndarray, list[str]]:
        """Codes and texts of the cells that are text, in a field of any kind."""
        if self.kind == "text":
            return self._coded
        if self._table and (words := self._table.words.get(self.position)):
            return words.codes.astype(np.int32) - 1, list(words.texts)
        return np.broadcast_to(np.int32(MISSING), len(self.cells)), []

    @cached_property
    def joined(self) -> str:
        """All of those texts, each between two separators, to be searched in one pass."""
        texts = self.words[1]
        whole = SEPARATOR.join(["", *texts, ""])
        if whole.count(SEPARATOR) == len(texts) + 1:
            return whole
        return SEPARATOR.join(["", *(text.replace(SEPARATOR, "\x1f") for text in texts), ""])

    @cached_property
    def _coded(self) -> tuple[np.ndarray, list[str]]:
        if self._table and self._column.kind == "categorical":
            codes = self._table.stored_codes[self._table.schema.places[self.position].start]
            return codes.astype(np.int32) - 1, list(self._column.categories)
        if self.kind not in ("text", "interval"):
            return pd.factorize(self.cells if self.is_long else self.numbers)[0].astype(
                np.int32
            ), []
        coded = as_coded(unwrap(self.cells.array, self.name))
        texts = [text if type(text) is str else category_name(text) for text in coded.values]
        return coded.codes.astype(np.int32), texts

    def values_in(self, rows: np.ndarray, is_wanted: np.ndarray) -> list[Any]:
        """The cells of these rows, or None where one is not wanted."""
        pairs = zip(self.cells.iloc[rows].tolist(), is_wanted, strict=True)
        return [value if wanted else None for value, wanted in pairs]

    def value_of(self, number: float) -> Any:
        """One of `numbers` as a value that the column could hold, or None if there is none."""
        if not np.isfinite(number) or (
            self.kind != "number" and not FIRST_DATE <= number <= LAST_DATE
        ):
            return None
        if self.is_compact_date:
            return int(f"{pd.Timestamp(round(number), unit='s'):%Y%m%d}")
        value = self._column.value_of(number)
        zone = getattr(self.cells.dtype, "tz", None)
        return value.tz_localize("UTC").tz_convert(zone) if zone else value

    def show_number(self, number: float) -> str:
        """One of `numbers`, in the file's own notation where there is one."""
        if self.value_of(number) is None:
            return "no possible value"
        if self.is_compact_date:
            return str(self.value_of(number))
        if self._file:
            return printable(self._file.written(str(self.name), self.value_of(number)))
        if str(getattr(self.cells.dtype, "tz", None)) not in ("None", "UTC"):
            return str(self.value_of(number))
        return show_number(self._column, number, digits=12)

    def show(self, row: int) -> str:
        """One cell's value."""
        codes, words = self.words
        if codes[row] != MISSING:
            return show_text(words[codes[row]])
        if self.gaps[row]:
            return "missing"
        if self._file and row < len(self._file.cells):  # a reference's rows come after those
            written = self._file.cells[self.name].iat[row]
            if isinstance(written, str):
                return printable(written.strip())
        if self.is_compact_date:
            return f"{self._stored[row]:.0f}"
        if self.kind == "interval":
            return printable(self.cells.iat[row])
        return self.show_number(self.numbers[row])

    def state(self, row: int) -> str:
        """Such as "job = pilot" or "income is missing"."""
        return f"{self.label} is missing" if self.gaps[row] else f"{self.label} = {self.show(row)}"


class Start(Field):
    """The letters with which a column of codes begins, which often say what a row is."""

    @classmethod
    def of(cls, codes: Field) -> "Start | None":
        if codes.kind != "text" or not len(codes.cells) / 4 < len(codes.texts) <= _MOST_CODES:
            return None
        starts = _START.findall(codes.joined)
        if len(starts) != len(codes.texts) or not 1 < len(set(starts)) < len(starts) / 4:
            return None
        cells = pd.Series(np.array([*starts, None])[codes.codes], name=codes.name)
        start = cls(cells, None, codes.position)
        start.label = f"the start of {codes.label}"
        return start


def spread(items: Any, most: int) -> Any:
    """At most so many, evenly spaced."""
    return items[:: len(items) // most + 1]


def _compact_dates(numbers: np.ndarray) -> np.ndarray:
    parts = {"year": numbers // 10_000, "month": numbers // 100 % 100, "day": numbers % 100}
    whole = pd.DataFrame(parts).where(pd.Series((numbers > 1.7e7) & (numbers < 2.25e7)), 0, axis=0)
    dates = pd.to_datetime(whole, errors="coerce")
    return (dates - pd.Timestamp(0)).dt.total_seconds().to_numpy()

"""One column, in the forms that rules read."""

import re
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..table import Column, Table
from ..table.cells import as_coded, unwrap
from ..table.columns import encode_column
from ..table.dates import FIRST_DATE, LAST_DATE, packed_year_of, unpacked_days
from ..table.display import shortened, show_number, show_text, unpadded
from ..table.precision import Rounding, rounding_of
from ..table.values import LARGEST_EXACT, LARGEST_NUMBER, category_name
from ..utils.text import printable

MISSING = -1  # the code of a missing cell
SEPARATOR = "\x1e"

_KEY_NAME = re.compile(r"(?i:(^|[\W_])(id|key|no|nr|uuid|sku)$|^id[\W_]|code$)|[a-z]I[dD]$")
_PROBED_ROWS, _PROBED_TEXTS = 20_000, 200
_PROSE = 8  # words in the average text


class Field:
    """A view of one `Column` of a table. Identifiers are fields like any other."""

    def __init__(
        self,
        cells: pd.Series,
        table: Table | None = None,
        position: int = 0,
        written: pd.Series | None = None,
        notation: Callable[[Any], str] | None = None,
    ) -> None:
        """From a file, `written` has the cells before parsing, and `notation` writes a value."""
        self.name: Hashable = cells.name
        self.label = printable(self.name)
        self.cells, self.position, self.written = cells, position, written
        self._table, self._notation = table, notation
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
        return unpacked_days(self._stored) if self.is_compact_date else self._stored

    @cached_property
    def middles(self) -> np.ndarray:
        """The numbers, with an interval's middle for it."""
        if self.kind != "interval" or not self._table:
            return self.numbers
        return self._table.numbers(attributes=self._table.schema.places[self.position]).mean(axis=1)

    @cached_property
    def is_compact_date(self) -> bool:
        """Whether it holds dates written as one number, such as 20240131."""
        some = np.sort(present(spread(self._stored[:100_000], 200)))
        return self._column.unit == "number" and packed_year_of(some) == 10_000

    @cached_property
    def is_whole(self) -> bool:
        """Whether it holds integers, but for a few slips."""
        return self.kind == "number" and self.rounding.step >= 1

    @cached_property
    def is_label(self) -> bool:
        """Whether its values name things. Integers do if they run on, or are all of one length."""
        if not self.is_whole or self.is_named_as_key:
            return self.kind in ("text", "date", "time") or self.is_whole
        values = np.unique(present(self.numbers[:_PROBED_ROWS]))
        if len(values) < 2:
            return True
        low, high = np.quantile(values, [0.02, 0.98], method="nearest")
        is_one_length = low >= 1000 and len(f"{low:.0f}") == len(f"{high:.0f}")
        return is_one_length or bool(
            np.median(np.diff(values)) == 1 and high - low < 3 * len(values)
        )

    @property
    def is_named_as_key(self) -> bool:
        return bool(_KEY_NAME.search(str(self.name)))

    @cached_property
    def is_prose(self) -> bool:
        some = spread(self.texts, _PROBED_TEXTS) if self.kind == "text" else []
        return sum(len(text.split()) for text in some) > _PROSE * len(some)

    @cached_property
    def is_long(self) -> bool:
        """Whether `numbers` may be equal where the cells are not. `codes` tell those apart."""
        is_exact = self.kind == "number" and self.cells.dtype.kind != "f"
        return is_exact and bool((np.abs(self.numbers) >= LARGEST_EXACT).any())

    @cached_property
    def rounding(self) -> Rounding:
        return rounding_of(self.numbers)

    @property
    def attribute(self) -> int | None:
        """Its place among the table's numeric attributes, if `numbers` are those."""
        if self._table and self._column.kind == "numeric" and not self.is_compact_date:
            return self._table.schema.places[self.position].start
        return None

    @cached_property
    def _stored(self) -> np.ndarray:
        if self._table and self._column.kind == "numeric":
            return self._table.attribute(self._table.schema.places[self.position].start)
        if self._column.numbers_rows:
            return self._row_numbers.arrays[0].astype(float)
        return np.full(len(self.cells), np.nan)

    @cached_property
    def _row_numbers(self) -> Any:
        """The table leaves them out."""
        column = Column(self.name, "numeric", empty=False)
        return encode_column(self.cells.array, column, learning=False)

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

    @cached_property
    def values(self) -> np.ndarray:
        """By code: texts or numbers, which mean the same in another table."""
        if self.kind in ("text", "interval"):
            return np.array(self.texts, object)
        return self.numbers[self.first_rows]

    def rows_with(self, codes: Sequence[int] | np.ndarray) -> np.ndarray:
        """The rows that hold one of these `words`."""
        return np.flatnonzero(np.isin(self.words[0], codes) if len(codes) else [])

    @cached_property
    def n_present(self) -> int:
        return len(self.cells) - int(np.count_nonzero(self.gaps))

    @cached_property
    def gaps(self) -> np.ndarray:
        """Which cells are missing. A word among numbers is not."""
        if self.kind == "text":
            return self.codes == MISSING
        if self.kind == "interval":
            return self.cells.isna().to_numpy()
        gaps = np.isnan(self._stored) & (self.words[0] == MISSING)
        gaps[self.infinite] = False
        return gaps

    @cached_property
    def infinite(self) -> np.ndarray:
        return infinite_rows(self.cells)

    @cached_property
    def as_text(self) -> "Field":
        """Numbers and dates as their file has them."""
        if self.kind == "text":
            return self
        cells = self.cells if self.written is None else self.written.str.strip()
        return Field(cells.mask(self.gaps).rename(self.name))

    @cached_property
    def words(self) -> tuple[np.ndarray, list[str]]:
        """Codes and texts of the cells that are text, in a field of any kind."""
        if self.kind == "text":
            return self._coded
        words = self._table and self._table.words.get(self.position)
        if words := self._row_numbers.words if self._column.numbers_rows else words:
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
            values = self.cells if self.is_long else self.numbers
            return pd.factorize(values)[0].astype(np.int32), []
        coded = as_coded(unwrap(self.cells.array, self.name))
        texts = [text if type(text) is str else category_name(text) for text in coded.values]
        return coded.codes.astype(np.int32), texts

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
        if self._notation:
            return self.write(self.value_of(number))
        if str(getattr(self.cells.dtype, "tz", None)) not in ("None", "UTC"):
            return str(self.value_of(number))
        number = shortened(number, self._spread) if self.kind == "number" else number
        return show_number(self._column, number, digits=12)

    def write(self, value: Any) -> str:
        """A value in the file's notation, for a sentence. It may be too rounded for a cell."""
        value = shortened(value, self._spread) if isinstance(value, float) else value
        return printable(unpadded((self._notation or str)(value), value))

    @cached_property
    def _spread(self) -> float:
        some = present(spread(self.numbers, _PROBED_ROWS))
        return float(np.ptp(np.quantile(some, [0.25, 0.75]))) if len(some) else 0.0

    def show_value(self, value: Any) -> str:
        """One of `values`."""
        return show_text(value) if isinstance(value, str) else self.show_number(value)

    def show(self, row: int) -> str:
        """One cell's value."""
        codes, words = self.words
        if codes[row] != MISSING:
            return show_text(words[codes[row]])
        if self.gaps[row]:
            return "missing"
        if self.written is not None and isinstance(written := self.written.iat[row], str):
            return show_text(written)
        if self.is_compact_date:
            return f"{self._stored[row]:.0f}"
        if self.kind == "interval" or row in self.infinite:
            return printable(self.cells.iat[row])
        return self.show_number(self.numbers[row])

    def state(self, row: int) -> str:
        """Such as "job = pilot" or "income is missing"."""
        return f"{self.label} is missing" if self.gaps[row] else f"{self.label} = {self.show(row)}"


def spread(items: Any, most: int) -> Any:
    """At most so many, evenly spaced."""
    return items[:: len(items) // most + 1]


def present(numbers: np.ndarray) -> np.ndarray:
    return numbers[~np.isnan(numbers)]


def infinite_rows(cells: pd.Series) -> np.ndarray:
    """No estimator takes infinity, so a table is read without those cells."""
    if cells.dtype.kind == "f":
        return np.flatnonzero(np.abs(cells.to_numpy(float, na_value=0)) > LARGEST_NUMBER)
    if cells.dtype == object and pd.api.types.infer_dtype(cells) != "string":
        with suppress(TypeError):  # a cell of an unsupported type gets its own error later
            return np.flatnonzero(cells.isin([np.inf, -np.inf]))
    return np.empty(0, np.intp)

"""Numbers as spreadsheets and people write them: decimal commas, grouped digits, units."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..table.literals import could_be_float, exact_number
from ..utils.messages import refusal
from . import plain
from .options import TEXT, Origin

MOSTLY = 2 / 3  # of a column's cells; the others are stray words
_FLOAT_DIGITS = 15
_PROBES = 50  # of the longest numbers, and of the largest, show whether floats hold a column

_GROUPS = {".": ", '\u2019", ",": ". '\u2019"}  # what may mark thousands, by decimal mark
_NUMBER = {
    mark: (
        rf"^[+-]?(?:(?:0|[1-9]\d*|[1-9]\d{{0,2}}{lakhs}(?:[{_GROUPS[mark]}]\d{{3}})+)"
        rf"(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?$"
    )
    for mark, lakhs in ((".", r"(?:,\d\d)*"), (",", ""))
}
_CODE = r"^0\d+$|^\+\d+ "  # postcodes, phone numbers
_ADDRESS = r"^(?:(?:25[0-5]|2[0-4]\d|1?\d?\d)(?:\.|$)){4}$"
_LETTERED = r"^\pL+-?\d"  # in Unicode, a letter is no misread currency sign
# Anything beyond ASCII may be a symbol, since a lone £ or € does not show the file's encoding.
# The backslash is how Japanese Windows stores ¥.
_SYMBOL = r"(?:[A-Z]{0,2}\$|[%\\]|[^\x00-\x7f]{1,3})"
_UNIT = (  # a capitalised word is a name, as in "1 Main"; nor is "4th" a quantity
    rf"^[+(-]?(?P<before>{_SYMBOL}|(?:USD|EUR|GBP|CHF) )?[\d .,+(\-'\u2019]+"
    rf"(?P<after>{_SYMBOL}[^ \d)]*|(?<= )(?![A-Z][a-z][a-z])[a-zA-Z][^ )]*"
    r"|(?!st|nd|rd|th)[a-z]{2,3})?\)?$"
)


@dataclass
class NumberSpelling:
    """What a run's files have shown so far."""

    decimal_marks: set[str] = field(default_factory=set)
    units: dict[str, str] = field(default_factory=dict)  # of every column of numbers; "" for none

    def parse(
        self,
        text: dict[str, pd.Series],
        has_point: dict[str, bool],
        decimal: str | None,
        origin: Origin,
    ) -> dict[str, pd.Series]:
        """The columns that hold numbers, with gaps for their other cells.

        `has_point` is about the file's other columns, which hold `plain_numbers`.
        """
        numbers, spelled, file_marks = {}, {}, {"."} if any(has_point.values()) else set()
        self.units = dict.fromkeys(has_point, "") | self.units
        for name, cells in text.items():
            present = cells.dropna() if cells.hasnans else cells
            if not present[:1000].str.contains(r"\d").any():
                continue
            if name in self.units or _are_numbers(present, "utf" in origin.encoding.lower()):
                bare, unit = _bare(cells)
                self._settle_unit(name, unit)
                fits = {mark: bare.str.contains(_NUMBER[mark]).fillna(False) for mark in ".,"}
                lead = fits["."].sum() - fits[","].sum()
                shown = "." if lead > 0 else ","
                file_marks |= {shown} if lead else set()
                is_clear = 2 * abs(lead) > bare.str.contains("[.,]").sum()
                spelled[name] = bare, fits, shown if is_clear else None

        # A column that fits both marks, as 1,234 does, follows the file's other columns.
        self.decimal_marks = file_marks or self.decimal_marks
        for name, (bare, fits, own_mark) in spelled.items():
            mark = decimal or own_mark or "".join(self.decimal_marks)
            if len(mark) != 1:
                mark, doubtful = ".", _doubtful(bare[fits["."] | fits[","]], origin.delimiter)
                # Beside others like 4500, a rare 91,267 is a slip, which stays a word.
                is_rare = len(doubtful) < min(bare.str.fullmatch(r"\d{4,}").sum(), len(bare) / 20)
                if len(doubtful) and (origin.strict or not is_rare):
                    origin.doubt(
                        f"Column {name!r} has {doubtful.iloc[0]!r}, and the file does not show "
                        "whether that marks decimals or thousands.",
                        "It stays text, and is not checked.",
                        "Use decimal=',' or '.', or categorical=.",
                    )
                    origin.unchecked.append(name)
                    continue
                fits[mark][doubtful.index] = False
            if own_mark not in (None, mark):
                misfit = bare[fits[own_mark] & ~fits[mark]].iloc[0]
                raise refusal(f"Column {name!r} has {misfit!r},", f"against decimal={mark!r}.")
            digits = bare.where(fits[mark])
            for group in _GROUPS[mark]:
                digits = digits.str.replace(group, "")
            numbers[name] = _as_numbers(digits.str.replace(mark, "."))
        return numbers

    def _settle_unit(self, name: str, unit: str) -> None:
        known = self.units[name] = self.units.get(name) or unit
        if unit not in ("", known):
            raise ValueError(
                f"Column {name!r} is in {known!r} in one file and in {unit!r} in the other. "
                "Use one unit."
            )


def plain_numbers(cells: pd.Series) -> tuple[pd.Series, bool] | None:
    """If every cell is a number as programs write them: those, and whether some have a point."""
    try:
        pa.array(cells)[:100].cast(pa.float64())  # Arrow is slow to refuse a long column
        if not (cells.count() and plain.start_as_numbers(cells)):
            return None
        numbers = _as_numbers(cells)
    except pa.ArrowInvalid:
        return None
    if numbers.dtype.kind in "iu":
        return numbers, False
    for some in (cells[:1000], cells):
        with_point = some[some.str.contains(".", regex=False, na=False)][:1000]
        if not with_point.str.contains(_NUMBER[","]).all():  # or it may mark thousands
            return numbers, True
    return (numbers, False) if with_point.empty else None


def _doubtful(cells: pd.Series, delimiter: str) -> pd.Series:
    """The cells whose mark may stand for decimals or for thousands."""
    with_comma, with_point = (cells.str.contains(mark, regex=False) for mark in ",.")
    # If all cells have a point, both readings give the same scores.
    if not with_comma.any() and delimiter in (";", "\t") and not with_point.all():
        return cells[with_point]
    return cells[with_comma]


def spread_sample(cells: pd.Series) -> pd.Series:
    """At most 1,000 cells that are not missing."""
    n_present = np.count_nonzero(is_present := cells.notna().to_numpy())
    rows: slice | np.ndarray = slice(None)
    if n_present > 1000:
        rows = np.random.default_rng(0).choice(n_present, 1000, replace=False)
    return cells.iloc[rows if n_present == len(cells) else is_present.nonzero()[0][rows]]


def substituted(cells: pd.Series, pattern: str, new: str) -> pd.Series:
    """pandas 2.3 refuses groups in the new text."""
    return pd.Series(pc.replace_substring_regex(pa.array(cells), pattern, new), cells.index, TEXT)


def _are_numbers(present: pd.Series, is_unicode: bool) -> bool:
    sample = spread_sample(present)
    fits = _bare(sample)[0].str.contains("|".join(_NUMBER.values()))
    label = f"{_ADDRESS}|{_LETTERED}" if is_unicode else _ADDRESS
    are_labels = sample.str.count(label).mean() > MOSTLY
    return fits.mean() > MOSTLY and not are_labels and not present.str.contains(_CODE).any()


def _bare(cells: pd.Series) -> tuple[pd.Series, str]:
    """With ordinary spaces and minus signs, and without the unit that runs through them; and it."""
    if not plain.is_ascii(cells):
        for odd, usual in (("[\u00a0\u202f]", " "), ("[\u2212\u2013]", "-")):
            cells = cells.str.replace(odd, usual, regex=True)
    sample = spread_sample(cells).astype(object)
    units = sample.str.extract(_UNIT, re.ASCII).stack().dropna().str.strip()
    unit = "".join(units.mode()[:1])
    is_common = 2 * len(units) > sample.str.contains(r"\d").sum() or unit in "$€£¥"
    if unit and is_common and (units == unit).mean() > 0.9:
        cells = cells.str.replace(f" ?{re.escape(unit)} ?", "", n=1, regex=True)
    else:
        unit = ""
    if cells.str.startswith("(").any():
        cells = substituted(cells, r"^\((.*)\)$", r"-\1")
    return cells, unit


def _as_numbers(cells: pd.Series) -> pd.Series:
    """Floats only where they hold every digit, and else integers or decimals."""
    text = pa.array(cells)
    if not cells[:1000].str.contains(".", regex=False).any():
        has_plus = pc.any(pc.starts_with(text, "+")).as_py()
        for dtype in (pd.Int64Dtype(), pd.UInt64Dtype()):
            with suppress(pa.ArrowInvalid):  # a later fraction, an exponent, or too many digits
                whole = (pc.ascii_ltrim(text, "+") if has_plus else text).cast(dtype.name.lower())
                integers = pd.Series(dtype.__from_arrow__(whole))
                return integers if cells.hasnans else integers.astype(dtype.type)
    numbers = np.array(text.cast(pa.float64()))
    numbers[np.isinf(numbers)] = np.nan  # a slip such as 35e957 stays a word
    lengths = np.array(pc.binary_length(text))
    rows = np.flatnonzero((lengths > _FLOAT_DIGITS) & ~np.isnan(numbers))
    if len(rows) > _PROBES:  # a program that printed floats printed them all
        ranks = (np.argpartition(-abs(by[rows]), _PROBES) for by in (lengths, numbers))
        rows = rows[np.concatenate([each[:_PROBES] for each in ranks])]
    if all(could_be_float(exact_number(probe)) for probe in text.take(rows).to_pylist()):
        return pd.Series(numbers, copy=False)
    cells = cells.mask(np.isnan(numbers))
    exact = Decimal if cells.str.contains("[.eE]").any() else int
    return pd.Series([c and exact(c) for c in cells.to_numpy(object, na_value=None)], dtype=object)

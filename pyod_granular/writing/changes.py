"""What the writers share."""

import codecs
import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any

import pandas as pd

from ..reading import InputFile
from ..reading.sheet_xml import is_percentage
from ..table.literals import exact_number, literal
from .export import FORMULA

Changes = Mapping[tuple[int, str], str]  # new text, by row position and column
Copy = tuple[bytes, Mapping[tuple[int, str], Any]]  # with what the changed cells should read as
Edit = tuple[int, int, str]  # what replaces the characters from one position up to another

_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


def refused(file: InputFile, row: int, column: str, text: str, reason: str) -> ValueError:
    place = f"row {row + 1}" if file.lines is None else f"line {file.lines[row]}"
    return ValueError(f"Column {column!r}, {place} of {file.path} cannot take {text!r}: {reason}.")


def as_value(
    file: InputFile, row: int, column: str, text: str, form: str = "", is_duration: bool = False
) -> Any:
    """For a format whose cells have types. `form` is the cell's number format."""
    if column in file.text_columns:
        return text
    if is_duration and re.fullmatch(r"-?\d+(:[0-5]\d){1,2}", text):
        return pd.Timedelta(text + ":00" * (text.count(":") == 1))
    if FORMULA.match(text):
        raise refused(file, row, column, text, "it takes a value, not a formula")
    value = literal(text)
    if not isinstance(value, str) or not re.search(r"\d", text):
        return value
    value, unit = file.value_of(column, text), re.sub(r"[\d\s.,'\u2019()+\u2212-]", "", text)
    if isinstance(value, int | float | Decimal) and unit not in form:
        raise refused(file, row, column, text, f"its numbers are not in {unit}")
    if unit == "%" and is_percentage(form) and not isinstance(value, str):
        return exact_number(str(Decimal(str(value)) / 100))
    return value


class EncodedText:
    """A file's text, with its line ends as they are, and a way to edit the bytes behind it."""

    def __init__(self, content: bytes, file: InputFile) -> None:
        mark = next(filter(content.startswith, _MARKS), b"")
        self.codec = _MARKS.get(mark, file.origin.encoding.removesuffix("-sig"))
        self.content, self.n_skipped, self.path = content, len(mark), file.path
        self.text = content[len(mark) :].decode(self.codec)

    def edited(self, edits: Iterable[Edit]) -> bytes:
        """Other bytes are copied, since some code pages have two ways to store a letter."""
        pieces, n_characters, n_bytes = [self.content[: self.n_skipped]], 0, self.n_skipped
        for start, end, new in sorted(edits, key=lambda edit: edit[:2]):
            kept = len(self.text[n_characters:start].encode(self.codec))
            try:
                pieces += [self.content[n_bytes : n_bytes + kept], new.encode(self.codec)]
            except UnicodeEncodeError:
                raise ValueError(
                    f"{self.path} is in {self.codec}, which cannot hold {new!r}. Save it as UTF-8."
                ) from None
            n_bytes += kept + len(self.text[start:end].encode(self.codec))
            n_characters = end
        return b"".join([*pieces, self.content[n_bytes:]])

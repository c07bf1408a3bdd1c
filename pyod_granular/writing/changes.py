"""What the writers share."""

import codecs
from collections.abc import Iterable, Mapping
from datetime import datetime, time
from typing import Any

import pandas as pd

from ..reading import InputFile
from ..reading.numbers import spread_sample
from ..table.values import read_value

Changes = Mapping[tuple[int, str], str]  # new text, by row position and column
Edit = tuple[int, int, str]  # what replaces the characters from one position up to another

_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


def cell_name(file: InputFile, row: int, column: str) -> str:
    place = f"row {row + 1}" if file.lines is None else f"line {file.lines[row]}"
    return f"column {column!r}, {place} of {file.path}"


def holds_text(cells: pd.Series) -> bool:
    """Whether most cells are stored as text, in a format that also has numbers and dates."""
    some = [cell for cell in spread_sample(cells) if cell != ""]
    return 2 * sum(isinstance(cell, str) for cell in some) > len(some)


def as_value(text: str) -> Any:
    """The number, date, time or flag that the text stands for, or else the text."""
    reading, text = read_value(text), text.strip()
    if reading.form == "number" and abs(reading.low) < float("inf"):
        return int(text) if text.lstrip("+-").isdigit() else reading.low
    if reading.form == "date" and len(text) > len("2024-01"):
        return datetime.fromisoformat(text)
    if reading.form == "time":
        return time.fromisoformat("0" * (text[1] == ":") + text)
    return {"true": True, "false": False}.get(text.lower(), text)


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
            n_characters, n_bytes = (
                end,
                n_bytes + kept + len(self.text[start:end].encode(self.codec)),
            )
        return b"".join([*pieces, self.content[n_bytes:]])

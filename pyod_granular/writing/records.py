"""Change cells of JSON records."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from ..reading import InputFile
from ..reading.records import DECODER, json_records
from .changes import Changes, Copy, Edit, EncodedText, as_value, refused

_decode = DECODER.raw_decode
_BETWEEN = re.compile(r"[\s,:]*")


def corrected_json(content: bytes, file: InputFile, changes: Changes) -> Copy:
    source, values = EncodedText(content, file), {}
    for cell, new in changes.items():
        value = as_value(file, *cell, new) if new else None
        values[cell] = value if isinstance(value, int | float | Decimal | None) else new
    return source.edited(_edits(source.text, file, values)), values


def _edits(text: str, file: InputFile, values: dict[tuple[int, str], Any]) -> Iterator[Edit]:
    starts, is_ascii = list(_starts(text, json_records(text, file.origin))), text.isascii()
    for (row, column), value in values.items():
        written = str(value) if type(value) is Decimal else json.dumps(value, ensure_ascii=is_ascii)
        spans = dict(_members(text, starts[row]))
        if column in spans and text[spans[column][0]] != "[":
            yield *spans[column], written
        elif column in spans or "." in column or not spans:
            raise refused(file, row, column, written, "the cell is a list, or is absent")
        else:
            yield starts[row] + 1, starts[row] + 1, f"{json.dumps(column)}: {written}, "


def _starts(text: str, records: list[dict[str, Any]]) -> Iterator[int]:
    end = 0
    for record in records:
        while True:  # past any object around or before the records
            start = text.index("{", end)
            try:
                found, end = _decode(text, start)
            except json.JSONDecodeError:
                found = None
            if found == record:
                break
            end = start + 1
        yield start


def _members(text: str, start: int, prefix: str = "") -> Iterator[tuple[str, tuple[int, int]]]:
    """The columns of the object at `start`, and where each one's value stands."""
    end = start + 1
    while text[start := _next(text, end)] != "}":
        key, end = _decode(text, start)
        value, end = _decode(text, start := _next(text, end))
        if isinstance(value, dict):
            yield from _members(text, start, f"{prefix}{key}.")
        else:
            yield prefix + key, (start, end)


def _next(text: str, position: int) -> int:
    return next(_BETWEEN.finditer(text, position)).end()

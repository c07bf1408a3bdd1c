"""Change cells of JSON records."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ..reading import InputFile
from ..reading.formats import json_records
from .changes import Changes, Edit, EncodedText, as_value, cell_name, holds_text

_decode = json.JSONDecoder().raw_decode
_BETWEEN = re.compile(r"[\s,:]*")


def corrected_json(content: bytes, file: InputFile, changes: Changes) -> bytes:
    source = EncodedText(content, file)
    return source.edited(_edits(source.text, file, changes))


def _edits(text: str, file: InputFile, changes: Changes) -> Iterator[Edit]:
    starts = list(_starts(text, json_records(text, file.path)))
    is_text = {column: holds_text(file.cells[column]) for column in {c for _, c in changes}}
    for (row, column), new in changes.items():
        value = new if is_text[column] else as_value(new)
        written = json.dumps(value if new else None, ensure_ascii=text.isascii(), default=str)
        spans = dict(_members(text, starts[row]))
        if column in spans and text[spans[column][0]] != "[":
            yield *spans[column], written
        elif column in spans or "." in column or not spans:
            name = cell_name(file, row, column)
            raise ValueError(f"The cell in {name} is a list or is absent. Change it in the file.")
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

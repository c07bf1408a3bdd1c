"""What the writer and the reader of a review workbook agree on.

Each line of a report ends in a stamp. Its fingerprint is that of the table's row or of the issue,
so a verdict survives sorting and is never given to a row that it was not about. Its seal is a
digest of the line as it was written, which shows whether anything else was typed there.
"""

import json
import re
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from hashlib import blake2b
from numbers import Real
from typing import Any

import pandas as pd

from ..findings import Issue
from ..source import Source, cell_text

SUMMARY, ISSUES, REVIEW, EARLIER = "Summary", "Issues", "Review", "Earlier"
ROW, COLUMN, VALUE, EXPECTED, REASON = "row", "in column", "as written", "expected", "reason"
ISSUE, FINGERPRINT, ISSUE_FINGERPRINT = "issue id", "row fingerprint", "issue fingerprint"
VERDICT, CORRECTION, NOTE = TYPED = "verdict", "correction", "review note"
ACCEPT, EMPTY, WHOLE_ROW = "accept", "(empty)", "(whole row)"

# Release 0.2.0 had a line for each row, and no seals.
OWN_UNSEALED = (ROW, VERDICT, REASON, EXPECTED, "score", "p_value", NOTE, FINGERPRINT)
OWN = (*OWN_UNSEALED, CORRECTION, COLUMN, VALUE, ISSUE, ISSUE_FINGERPRINT, "file line", "sheet row")

STAMP = re.compile(r"r(\d+)-(\w+)(?:-(\w+))?|i(\w+)-(\w+)-(\w+)")
SUMMARY_SEAL = "Report "

Line = Mapping[str, Any]  # cells by their headings

_UNITS_OF_A_CELL = 2**15 - 1  # Excel's limit
_DIGITS = re.compile(r"-?(?!0\d)[\d.,]{1,15}")  # Excel keeps 15, and no leading zero
# Each spreadsheet program saves these in its own way.
_UNSTEADY = re.compile("_x[0-9A-Fa-f]{4}_|[\x00-\x1f\x7f\ud800-\udfff\ufffe\uffff]")


def fingerprints(cells: pd.DataFrame) -> Iterator[str]:
    names = sorted(cells.columns, key=str)
    of_names = blake2b(json.dumps(list(map(str, names))).encode(), digest_size=8)
    for row in zip(*(cells[name].tolist() for name in names), strict=True):
        digest = of_names.copy()
        digest.update(json.dumps(list(map(cell_text, row))).encode())
        yield digest.hexdigest()


def digest(content: Any, size: int = 6) -> str:
    return blake2b(json.dumps(content).encode(), digest_size=size).hexdigest()


def cells_digest(issue: Issue, source: Source) -> str:
    """Of what an issue's cells hold and should hold, wherever they are."""
    cells = []
    for name, part in issue.cells.groupby("column", sort=False):
        expected = (source.written(name, value) for value in part.expected)
        cells += [(str(name), *c) for c in zip(source.texts(part.row, name), expected, strict=True)]
    return digest(sorted(cells))


def seal(line: Line) -> str:
    """The first part is that of the line's row or issue alone."""
    stamps = (FINGERPRINT, ISSUE_FINGERPRINT)
    cells = [(name, plain(cell)) for name, cell in line.items() if name not in (*TYPED, *stamps)]
    written = sorted((plain(name).strip(), text) for name, text in cells if text)
    return seal_start(line) + digest(written, 4)


def seal_start(line: Line) -> str:
    return digest(plain(line.get(ROW if ROW in line else ISSUE, "")), 2)


def summary_seal(cells: Iterable[Any]) -> str:
    return SUMMARY_SEAL + digest([text for text in map(plain, cells) if text])


def plain(cell: Any) -> str:
    """A cell's content, in a form that no spreadsheet program changes by saving it."""
    if isinstance(cell, Real) and not isinstance(cell, bool):
        return f"{float(cell):.15g}"
    text = _UNSTEADY.sub("", fitted(cell_text(cell)).replace("_x005F_", "_"))
    return text if text.strip() else ""


def fitted(text: str) -> str:
    if 2 * len(text) <= _UNITS_OF_A_CELL:
        return text
    units = text.encode("utf-16-le", "replace")
    if len(units) <= 2 * _UNITS_OF_A_CELL:
        return text
    return units[: 2 * (_UNITS_OF_A_CELL - 3)].decode("utf-16-le", "ignore") + "..."


def headings(names: Collection[Hashable], own: Collection[str] = OWN) -> dict[Hashable, str]:
    """The table's column names, apart from the report's own."""
    taken, found = {*own, *map(str, names)}, dict[Hashable, str]()
    for name in names:
        heading = str(name).strip()
        if heading.lower() in own or heading in found.values() or not heading:
            while (heading := f"input_{heading}") in taken:
                pass
        taken.add(heading)
        found[name] = heading
    return found


def contents(source: Source, rows: Any, name: Hashable) -> list[Any]:
    """A number where the file has a plain one, so that it sorts; else the text as written."""
    cells = source.cells[name].iloc[rows].tolist()
    values = source.frame[name].iloc[rows].tolist() if name in source.frame else cells
    return list(map(_content, cells, values))


def _content(cell: Any, value: Any) -> Any:
    text = cell_text(cell)
    is_plain = _DIGITS.fullmatch(text) or (isinstance(cell, float) and abs(cell) < 1e15)
    is_number = is_plain and isinstance(value, Real) and not pd.isna(value)
    return float(f"{float(value):.15g}") if is_number else text

"""What the writer and the reader of a review workbook agree on.

Each line of a report ends in a stamp. Its fingerprint is that of the table's row or of the issue,
so a verdict survives sorting and is never given to a row that it was not about. Its seal is a
digest of the line as it was written, which shows whether anything else was typed there.
"""

import json
import re
from collections.abc import Collection, Hashable, Iterable, Mapping
from contextlib import suppress
from hashlib import blake2b
from math import isclose
from numbers import Integral, Real
from typing import Any

import pandas as pd

from ...table.values import MISSING_WORDS, read_value
from ..source import Source, cell_text
from .records import fingerprints

SUMMARY, ISSUES, REVIEW, EARLIER = "Summary", "Issues", "Review", "Earlier"
ROW, COLUMN, VALUE, EXPECTED, REASON = "row", "in column", "as written", "expected", "reason"
ISSUE, FINGERPRINT, ISSUE_FINGERPRINT = "issue id", "row fingerprint", "issue fingerprint"
CAUSES = "issue causes"
VERDICT, CORRECTION, NOTE = TYPED = "verdict", "correction", "review note"
ACCEPT, EMPTY, WHOLE_ROW = "accept", "(empty)", "(whole row)"

# Release 0.2.0 had a line for each row, and no seals.
OWN_UNSEALED = (ROW, VERDICT, REASON, EXPECTED, "score", "p_value", NOTE, FINGERPRINT)
OWN = (*OWN_UNSEALED, CORRECTION, COLUMN, VALUE, ISSUE, ISSUE_FINGERPRINT, "file line", "sheet row")

STAMP = re.compile(r"r(\d+)(?:x(\d+))?-(\w+)(?:-(\w+))?|i(\w+)-(\w+)-(\w+)")
SUMMARY_SEAL = "Report "
UNSAVED = "(a formula with no saved result)"

Line = Mapping[str, Any]  # cells by their headings

_UNITS_OF_A_CELL = 2**15 - 1  # Excel's limit
_MOST_CAUSES = _UNITS_OF_A_CELL // 9
_DIGITS = re.compile(r"-?(?!0\d)[\d.,]{1,15}")  # Excel keeps 15, and no leading zero
# Each spreadsheet program saves these in its own way.
_UNSTEADY = re.compile("_x[0-9A-Fa-f]{4}_|[\x00-\x1f\x7f\ud800-\udfff\ufffe\uffff]")


class Percentage(float):
    """A number that a workbook shows with a percent sign, as it does a typed 12%."""


def digest(content: Any, size: int = 6) -> str:
    return blake2b(json.dumps(content).encode(), digest_size=size).hexdigest()


def causes_text(causes: Iterable[str], level: str) -> str:
    """What a `no` silences: these causes, at this level or a milder one."""
    return " ".join(sorted({cause_digest(cause, level) for cause in causes})[:_MOST_CAUSES])


def cause_digest(cause: str, level: str) -> str:
    return digest([cause, level], 4)


def cells_digest(cells: pd.DataFrame, source: Source) -> str:
    """The number of an issue's cells, and a digest of their records, wherever those are."""
    prints = fingerprints(source.cells.iloc[cells.row])
    return f"{len(cells)}x{digest(sorted(zip(prints, map(str, cells.column), strict=True)))}"


def values_digest(cells: pd.DataFrame, source: Source) -> str:
    """What release 0.3.0 had in its place: of what the cells hold and should hold."""
    found = []
    for name, part in cells.groupby("column", sort=False):
        expected = (source.written(name, value) for value in part.expected)
        found += [(str(name), *c) for c in zip(source.texts(part.row, name), expected, strict=True)]
    return digest(sorted(found))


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


def is_same(cell: Any, content: Any) -> bool:
    """Some programs save 007 as 7, NA as nothing, or just 20 decimals. Nobody typed that."""
    if isinstance(cell, Integral) and isinstance(content, Integral):
        return cell == content
    texts = ["" if pd.isna(each) is True else plain(each) for each in (cell, content)]
    if texts[0] == texts[1] or (not texts[0] and texts[1].strip().lower() in MISSING_WORDS):
        return True
    if not all(texts) or (isinstance(cell, str) and isinstance(content, str)):
        return False
    with suppress(TypeError):  # a list
        if isclose(read_value(cell).low, read_value(content).low, rel_tol=0, abs_tol=1e-20):
            return True
    return texts[0].lower() == texts[1].lower()


def fitted(text: str) -> str:
    if 2 * len(text) <= _UNITS_OF_A_CELL:
        return text
    units = text.encode("utf-16-le", "replace")
    if len(units) <= 2 * _UNITS_OF_A_CELL:
        return text
    return units[: 2 * (_UNITS_OF_A_CELL - 3)].decode("utf-16-le", "ignore") + "..."


def headings(names: Collection[Hashable], own: Collection[str] = OWN) -> dict[Hashable, str]:
    """The table's column names, apart from the report's own."""
    taken, used, found = {*own, *map(str, names)}, set[str](), dict[Hashable, str]()
    for name in names:
        heading = str(name).strip()
        if heading.lower() in own or heading in used or not heading:
            while (heading := f"input_{heading}") in taken:
                pass
        taken.add(heading)
        used.add(heading)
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

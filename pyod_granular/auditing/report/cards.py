"""What the page shows of each issue: a table of its cells."""

import re
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from markupsafe import Markup

from ...utils.text import printable
from ..audited import Audited
from ..findings import Issue
from ..review import ALL_CELLS
from ..review.entries import Entry
from ..source import cell_text
from .markup import cell_html, sentence_html, with_excerpts
from .problems import Problem

_MOST_BLAMED = 3  # with more columns that have listed cells, each line names its own
_MOST_BESIDE, _MOST_PLACES = 6, 1000
# In letters: a text that is kept on one line, the longest line, and what a table may need.
SHORT, _LONG, _ROOM = 14, 40, 88
_GUESS = re.compile(r"; (about .+?)(?: \(| for )|; did you mean (.+) \(\d")
_SPELLING = re.compile(r"did you mean .+ \((\d[^(]*)\)\?")


class Cell(NamedTuple):
    html: Markup
    length: int
    role: str = ""  # "at", "marked", "expected", "guess", "why" or "more"


class Card(NamedTuple):
    review: str
    rows: list[int]  # of the lines
    columns: list[tuple[str, list[Cell]]]  # with their headings; the rows' labels are not there
    places: list[Any]  # each row's line, or else its label

    @property
    def width(self) -> int:
        """In letters, with which it reads well."""
        return 10 + sum(_width(*column, _LONG) for column in self.columns)


def card_of(result: Audited, problem: Problem, most: int, n_findings: Mapping[int, int]) -> Card:
    """With a line for each of the first so many cells. `n_findings` is by row."""
    issue, source = result.by_id[problem.id], result.source
    cells = issue.cells[:most]
    rows, blamed = cells.row.to_numpy(), list(dict.fromkeys(cells.column.dropna()))
    is_spread = len(blamed) > (_MOST_BLAMED if set(blamed) <= set(issue.related) else 1)
    texts = {name: source.texts(rows, name) for name in blamed}
    values = [texts[name][at] if name in texts else "" for at, name in enumerate(cells.column)]
    expected = list(map(source.written, cells.column, cells.expected))
    reasons = list(map(with_excerpts, cells.reason, values, expected))
    marked = [
        _cell(value, "" if name is None else "marked", right)
        for value, right, name in zip(values, expected, cells.column, strict=True)
    ]
    first, last = [], []
    if source.lines is not None:
        first.append((source.line_heading.capitalize(), _cells(source.lines[rows], "at")))
    if is_spread:
        names = ("" if name is None else name for name in cells.column)
        first += [("Column", _cells(names)), ("Value", marked)]
    for name in [] if is_spread else blamed:
        choices = zip(_cells(texts[name]), marked, cells.column, strict=True)
        first.append((printable(name), [b if own == name else a for a, b, own in choices]))
    first += _if_any("Expected", map(_expected, expected, values, reasons))
    whys = list(map(_why, reasons, cells.column, expected))
    if len(set(whys)) > 1:  # or else the summary says it
        last.append(("Why", list(map(_sentence, whys, expected))))
    said = (_said(result, row, name) for row, name in zip(rows, cells.column, strict=True))
    last += _if_any("Review", map(_sentence, said))
    last += _if_any("", (_others(n_findings[row] - 1) for row in rows))
    room = _ROOM - sum(_width(*column, SHORT) for column in (*first, *last))
    for place, name in enumerate(_beside(result, issue, rows, [] if is_spread else blamed)):
        column = printable(name), _cells(source.texts(rows, name))
        room -= _width(*column, SHORT)
        if room >= 0 or not place:  # the rest is a click away
            first.append(column)
    listed = np.sort(problem.rows[: max(most, _MOST_PLACES)])
    places = source.labels(listed) if source.lines is None else source.lines[listed].tolist()
    return Card(_words(result.review.entry_on(problem.id)), rows.tolist(), first + last, places)


def _cell(text: str, role: str = "", other: str = "") -> Cell:
    return Cell(Markup(cell_html(text, other)), len(printable(text)), role)


def _cells(contents: Iterable[Any], role: str = "") -> list[Cell]:
    return [_cell(str(each), role) for each in contents]


def _sentence(text: str, *values: str) -> Cell:
    return Cell(Markup(sentence_html(text, values)), len(text), "why")


def _others(count: int) -> Cell:
    return _cell(f"+{count:,} in row" if count else "", "more")


def _if_any(heading: str, cells: Iterable[Cell]) -> list[tuple[str, list[Cell]]]:
    listed = list(cells)
    return [(heading, listed)] if any(cell.length for cell in listed) else []


def _width(heading: str, cells: list[Cell], most: int) -> int:
    return min(max(len(heading), *(cell.length for cell in cells)), most) + 2


def _expected(expected: str, value: str, reason: str) -> Cell:
    """Where no value is sure enough to be written into the cell, the reason may have a guess."""
    if not expected and (guess := _GUESS.search(reason)):
        return _cell(guess[1] or f"perhaps {guess[2]}", "guess")
    return _cell(expected, "expected", value)


def _beside(
    result: Audited, issue: Issue, rows: np.ndarray, shown: list[Hashable]
) -> list[Hashable]:
    """The columns that the issue rests on, and those by which an owner knows a row."""
    subject, plot = result.subject, issue.plot
    related = [*(issue.columns if shown else ()), *issue.related]
    related += [plot.against, *plot.within] if plot else []
    if issue.kind == "repeated key":
        cells = result.source.cells.iloc[rows].map(cell_text)
        counts = cells.groupby([cells[name].to_numpy() for name in issue.related]).nunique()
        related += counts.columns[(counts > 1).any()].tolist()
    elif issue.cells.column.isna().all():
        related += list(subject.frame)
    elif not shown:  # each line names its own column
        related = [name for name in related if name not in set(issue.cells.column)]
    keys = [subject.key, *(rule.columns for rule in result.found.rules if rule.kind == "key")]
    columns = subject.table.schema.columns if subject.table else []
    keys += [
        (column.name,) for column in columns if column.kind == "ignored" and not column.declared
    ]
    names = dict.fromkeys([*related, *next(filter(None, keys), ())])
    return [name for name in names if name in subject.frame and name not in shown][:_MOST_BESIDE]


def _why(reason: str, name: Hashable, expected: str) -> str:
    """Without the value and the expected one, which the table has beside it."""
    start, is_parted, rest = reason.partition("; ")
    why = rest if is_parted and start.startswith(f"{printable(name)} = ") else reason
    if expected and (spelling := _SPELLING.fullmatch(why)):
        return f"the expected value is in {spelling[1]}"
    return why


def _said(result: Audited, row: int, name: Hashable) -> str:
    entries = (result.review.on_cells.get((row, each)) for each in (name, ALL_CELLS))
    return ". ".join(filter(None, map(_words, entries)))


def _words(entry: Entry | None) -> str:
    """What the reviewer typed."""
    if entry is None:
        return ""
    correction = "" if entry.correction is None else cell_text(entry.correction) or "empty"
    parts = {"Verdict": entry.verdict, "Correction": correction, "Note": entry.note}
    return ". ".join(f"{name}: {text}" for name, text in parts.items() if text)

"""What the page shows of each issue and of each unusual row."""

from collections.abc import Hashable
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
from .overview import Overview

MOST_COLUMNS = 200  # of an unusual row
_MOST_ROWS = 100
_COLUMNS_OF_AN_ISSUE = 5
_MOST_BLAMED = 3  # with more columns that have listed cells, each line names its own
_ROOM_BESIDE_A_PLOT = 60  # letters


class Cell(NamedTuple):
    heading: str
    html: Markup
    role: str = ""  # "at", "marked", "expected" or "why"


class Card(NamedTuple):
    issue: Issue
    summary: str
    review: str
    lines: list[list[Cell]]  # all have the same headings
    places: list[Any]  # each row's line, or else its label
    is_wide: bool


class Row(NamedTuple):
    label: str
    line: int | None
    reason: str
    cells: list[Cell]


def card_of(overview: Overview, issue_id: str, most: int) -> Card:
    """With a line for each of the first so many cells."""
    result = overview.result
    issue, source = result.by_id[issue_id], result.source
    cells = issue.cells[:most]
    rows, blamed = cells.row.to_numpy(), list(dict.fromkeys(cells.column.dropna()))
    is_spread = len(blamed) > (_MOST_BLAMED if set(blamed) <= set(issue.related) else 1)
    beside = _beside(result, issue, blamed, is_spread)
    texts = {name: source.texts(rows, name) for name in (*blamed, *beside)}
    values = [texts[name][at] if name in texts else "" for at, name in enumerate(cells.column)]
    expected = list(map(source.written, cells.column, cells.expected))
    reasons = list(map(with_excerpts, cells.reason, values, expected))
    summary = overview.summary(issue)
    said = [_said(result, row, name) for row, name in zip(rows, cells.column, strict=True)]

    def column(heading: Any, contents: Any, role: str = "") -> list[Cell]:
        return [Cell(printable(heading), Markup(html), role) for html in contents]

    marked = column("Value", map(cell_html, values, expected), "marked")
    labels = source.labels(rows)
    columns = [column("Row", map(sentence_html, labels), "at")]
    if source.lines is not None:
        columns.append(column(source.line_heading.capitalize(), source.lines[rows], "at"))
    if is_spread:
        names = ("" if name is None else sentence_html(str(name)) for name in cells.column)
        pairs = zip(marked, cells.column, strict=True)
        columns += [
            column("Column", names),
            [c._replace(role="") if n is None else c for c, n in pairs],
        ]
    for name in [] if is_spread else blamed:
        choices = zip(column(name, map(cell_html, texts[name])), marked, cells.column, strict=True)
        columns.append([b._replace(heading=a.heading) if n == name else a for a, b, n in choices])
    if any(expected):
        columns.append(column("Expected", map(cell_html, expected, values), "expected"))
    columns += [column(name, map(cell_html, texts[name])) for name in beside]
    if set(reasons) != {summary}:
        whys = map(_without_value, reasons, cells.column)
        columns.append(column("Why", map(sentence_html, whys), "why"))
    if any(said):
        columns.append(column("Review", map(sentence_html, said), "why"))
    shown = [values, expected, *(texts[name] for name in beside)]
    is_wide = sum(max(map(len, each)) for each in shown) > _ROOM_BESIDE_A_PLOT
    order = np.unique(rows, return_index=True)[1]
    places = [labels[at] if source.lines is None else source.lines[rows[at]] for at in order]
    review = _words(result.review.entry_on(issue_id))
    return Card(
        issue, summary, review, list(map(list, zip(*columns, strict=True))), places, is_wide
    )


def unusual_rows(overview: Overview, top: int | None) -> list[Row]:
    """The cells that a row's reason names come first."""
    source, found = overview.result.source, overview.unusual_rows(top, _MOST_ROWS)
    names, rows = list(map(printable, source.cells.columns)), []
    for row, reason in found.reason.items():
        phrases, cells = (
            reason.split(" | "),
            source.cells.iloc[[row]].astype(object).iloc[0].tolist(),
        )
        is_named = [any(p.startswith((f"{n} = ", f"{n} is ")) for p in phrases) for n in names]
        shown = [
            Cell(names[at], Markup(cell_html(cell_text(cells[at]))), "marked" * is_named[at])
            for at in np.argsort(np.logical_not(is_named), kind="stable")[:MOST_COLUMNS]
        ]
        line = None if source.lines is None else source.lines[row]
        rows.append(Row(source.labels([row])[0], line, with_excerpts(reason, "", ""), shown))
    return rows


def _beside(
    result: Audited, issue: Issue, blamed: list[Hashable], is_spread: bool
) -> list[Hashable]:
    """The columns that the issue rests on, and those by which an owner knows a row."""
    subject, plot = result.subject, issue.plot
    related = [*(() if is_spread else issue.columns), *issue.related]
    related += [plot.against, *plot.within] if plot else []
    if not (blamed or related):  # whole rows
        related = list(subject.frame)
    others = [name for name in dict.fromkeys(related) if name is not None and name not in blamed]
    keys = [subject.key, *(rule.columns for rule in result.found.rules if rule.kind == "key")]
    columns = subject.table.schema.columns if subject.table else []
    keys += [
        (column.name,) for column in columns if column.kind == "ignored" and not column.declared
    ]
    naming = [name for name in next(filter(None, keys), ()) if is_spread or name not in blamed]
    return list(dict.fromkeys([*others[: max(_COLUMNS_OF_AN_ISSUE - len(blamed), 1)], *naming]))


def _without_value(reason: str, name: Hashable) -> str:
    """The table has the value beside it."""
    start, is_parted, rest = reason.partition("; ")
    return rest if is_parted and start.startswith(f"{printable(name)} = ") else reason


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

"""A result as a workbook, in which a reviewer gives verdicts and corrections."""

from collections.abc import Hashable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from ...utils.text import counted, printable
from ..audited import Audited
from ..findings import HINT, Issue
from ..review import ALL_CELLS, layout
from ..review.entries import Entry
from ..review.layout import (
    ACCEPT,
    CAUSES,
    COLUMN,
    CORRECTION,
    EMPTY,
    EXPECTED,
    FINGERPRINT,
    ISSUE,
    ISSUE_FINGERPRINT,
    NOTE,
    REASON,
    ROW,
    VALUE,
    VERDICT,
    Line,
)
from ..review.records import n_alike, records_of
from ..source import cell_text
from .markup import anchored, with_excerpts
from .overview import WORST, Overview
from .problems import Problem
from .sheets import Look, Sheet

_MOST_LINES, _MOST_COLUMNS, _MOST_CELLS = 5000, 500, 250_000
_MOST_ISSUES, _FLAGGED_ROWS, _ROWS_NAMED = 1000, 1000, 5
_LINES_OF_A_SHEET = 2**20 - 1  # Excel's limit
_SUMMARY_WIDTH = 120
_COLUMN_TEXTS: dict[Hashable, str] = {None: layout.WHOLE_ROW, ALL_CELLS: ""}
_TYPED = {VERDICT: Look("typed", 10), CORRECTION: Look("typed", 14)}
_HOW_TO = [
    "The sheet Issues has a line for each cause, and the sheet Review a line for each cell, with "
    "its whole row. Fill in the blue columns of either.",
    "verdict: yes if it is really wrong, and no if it is fine. A no in Issues silences that cause, "
    "or accepts that change, in later batches too.",
    f"correction: {ACCEPT} to take the expected value, {EMPTY} to clear the cell, or the right "
    "value, written as in the table. In Review you may also type over the table's own cells. "
    f"Where expected is blank, a value in the reason is only a guess, and {ACCEPT} never takes it.",
    "Then save this workbook and return it to whoever ran the audit. Given to the next audit as "
    "its verdicts, it makes a corrected copy of the table.",
]


class Item(NamedTuple):
    """What one line of the sheet Review is about."""

    row: int
    column: Hashable
    reason: str = ""
    issue_id: str = ""
    expected: Any = None


def write_workbook(result: Audited, path: Path, top: int | None) -> None:
    overview, names = Overview(result, top), result.source.cells.columns
    problems = _problems(overview)
    items, n_omitted = _items(overview, problems)
    ids, listed = {each.id for each in problems}, {item.column for item in items}
    shown = names[
        np.sort(np.argsort([name not in listed for name in names], kind="stable")[:_MOST_COLUMNS])
    ]
    omitted = {
        "cell": n_omitted,
        "column": len(names) - len(shown),
        "issue": len(overview.problems) - _MOST_ISSUES,
        "hint": sum(each.level == HINT and each.id not in ids for each in overview.findings),
    }
    book = Workbook(path)
    _write_summary(Sheet(book, layout.SUMMARY), overview, omitted)
    _write_issues(Sheet(book, layout.ISSUES), overview, problems)
    _write_review(Sheet(book, layout.REVIEW), result, items, list(shown))
    if gone := list(result.review.gone.values()):
        headings = [ROW, *_TYPED, *(heading for line in gone for heading in line)]
        Sheet(book, layout.EARLIER).put_table(dict.fromkeys(headings, Look()) | _TYPED, gone)
    try:
        book.close()
    except FileCreateError as error:
        raise OSError(str(error)) from None


def _problems(overview: Overview) -> list[Problem]:
    """A hint that was reviewed keeps its line, however far down it comes."""
    shown = {each.id for each in (*overview.problems[:_MOST_ISSUES], *overview.hints)}
    said = overview.result.review.on_issues
    return [e for e in overview.findings if e.id in shown or layout.digest(e.id) in said]


def _items(overview: Overview, problems: list[Problem]) -> tuple[list[Item], int]:
    """What is still to review comes first. Also the number of listed cells that are left out."""
    result, reviewed = overview.result, overview.result.review.on_cells
    n_columns = min(result.source.cells.shape[1], _MOST_COLUMNS)
    room = max(min(_MOST_LINES, _MOST_CELLS // n_columns), overview.top or 0)
    allowed, items = overview.cells_to_list(problems, room), []
    reviewed_rows, known = [row for row, _ in reviewed], dict[Any, Item]()
    for issue_id, issue in result.outcome.unreviewed.items():
        cells = issue.cells[issue.cells.row.isin(reviewed_rows)]
        known |= {item[:2]: item for item in _items_of(issue_id, cells)}
    n_omitted = sum(len(result.by_id[issue_id].cells) for issue_id in allowed)
    for issue_id, most in allowed.items():
        of_issue = _items_of(issue_id, result.by_id[issue_id].cells[: most + len(reviewed)])
        fresh = [item for item in of_issue if item[:2] not in reviewed][:most]
        n_omitted -= len(fresh) + sum(item[:2] in reviewed for item in of_issue)
        items += fresh
    taken = {item.row for item in items} | set(reviewed_rows)
    unusual = overview.unusual_rows(_FLAGGED_ROWS).reason
    items += [
        Item(row, ALL_CELLS, f"Unusual row: {why}")
        for row, why in unusual.items()
        if row not in taken
    ]
    items = items[: _LINES_OF_A_SHEET - len(reviewed)]
    return items + [known.get(place, Item(*place)) for place in reviewed], n_omitted


def _items_of(issue_id: str, cells: pd.DataFrame) -> list[Item]:
    return [Item(c.row, c.column, c.reason, issue_id, c.expected) for c in cells.itertuples()]


def _write_summary(sheet: Sheet, overview: Overview, omitted: dict[str, int]) -> None:
    notes = overview.plain_notes
    if left_out := ", ".join(counted(n, noun) for noun, n in omitted.items() if n > 0):
        notes.append(f"Left out, to keep this short: {left_out}. A JSON report has every cell.")
    worst = [
        f"{each.level.capitalize()}, {each.size}: {each.summary}"
        for each in overview.problems[:WORST]
    ]
    by_column = [
        f"{'whole rows' if column.name is None else column.name}: "
        + "; ".join(f"{each.what} ({each.level})" for each in column.problems)
        for column in overview.by_column
    ]
    verdict, *rest = overview.headline
    sections = {
        verdict: [" ".join([f"{overview.size}.", *rest])],
        "The worst problems": worst,
        "Notes": notes,
        "How to review": _HOW_TO,
        "Problems by column": by_column,
        overview.about_rules: overview.rules,
        "How the columns were read": overview.kinds,
    }
    lines = [(overview.title, "title")]
    for title, paragraphs in sections.items():
        if paragraphs:
            lines += [(title, "strong"), *((text, "prose") for text in paragraphs), ("", "plain")]
    lines = [(anchored(printable(text)), style) for text, style in lines]
    lines.append((layout.summary_seal(text for text, _ in lines), "faint"))
    sheet.native.hide_gridlines(2)
    sheet.native.fit_to_pages(1, 0)
    sheet.native.set_column(0, 0, _SUMMARY_WIDTH)
    sheet.native.set_row(0, 22)
    for line, (text, style) in enumerate(lines):
        sheet.put(line, 0, text, style)
        sheet.make_room(line, (text, _SUMMARY_WIDTH))


def _write_issues(sheet: Sheet, overview: Overview, problems: list[Problem]) -> None:
    result, lines = overview.result, []
    carried = dict(result.review.on_issues)
    for number, each in enumerate(problems, 1):
        key, found = layout.digest(each.id), each.found
        if isinstance(found, Issue):
            causes = found.cells.cause
            of_cells = layout.cells_digest(result.outcome.unreviewed[each.id].cells, result.source)
        else:
            causes, of_cells = [found.cause], "0"
        line: dict[str, Any] = {
            "number": number,
            "level": each.level,
            "rows": len(each.rows) or "",
            "what is wrong": anchored(each.summary),
            "such as": overview.first_rows(each, _ROWS_NAMED),
            ISSUE: each.id,
            CAUSES: layout.causes_text(causes, each.level),
        }
        entry = carried.pop(key).entry if key in carried else None
        lines.append(_stamped(line, entry, ISSUE_FINGERPRINT, f"i{key}-{of_cells}"))
    for key, (entry, of_old_cells, old, _) in carried.items():
        line = {name: old[name] for name in ("what is wrong", ISSUE, CAUSES) if name in old}
        line["level"] = "not listed"
        lines.append(_stamped(line, entry, ISSUE_FINGERPRINT, f"i{key}-{of_old_cells or 0}"))
    looks = {
        "number": Look("centred", 10),
        **_TYPED,
        "level": Look("plain", 10),
        "rows": Look("centred", 8),
        "what is wrong": Look("prose", 70),
        "such as": Look("prose", 24),
        NOTE: Look("typed", 20),
        ISSUE: Look("faint"),
        CAUSES: Look("faint", 12),
        ISSUE_FINGERPRINT: Look("faint", 42),
    }
    sheet.put_table(looks, lines)
    sheet.offer(1, ["yes", "no"], "yes: these are really wrong\nno: do not list this cause again")
    prompt = f"{ACCEPT}: take every expected value\nOr type one value for all its cells."
    sheet.offer(2, [ACCEPT, EMPTY], prompt)


def _write_review(sheet: Sheet, result: Audited, items: list[Item], names: list[Hashable]) -> None:
    source, rows = result.source, np.array([item.row for item in items], int)
    headings = layout.headings(source.cells.columns)
    contents = {headings[name]: layout.contents(source, rows, name) for name in names}
    labels: list[Any] = source.labels(rows)
    if source.frame.index.dtype.kind in "iu":  # a workbook's numbers have 15 digits
        labels = [int(label) if 0 < len(label) <= 15 else label for label in labels]
    lines, records = [], records_of(source, rows, n_alike(source.cells))
    for at, (item, label, record) in enumerate(zip(items, labels, records, strict=True)):
        line = {heading: cells[at] for heading, cells in contents.items()}
        value = expected = ""
        if item.column in headings:
            value = cell_text(source.cells[item.column].iloc[item.row])
            expected = source.written(item.column, item.expected)
        line |= {
            ROW: label,
            COLUMN: _COLUMN_TEXTS.get(item.column, str(item.column)),
            VALUE: value,
            EXPECTED: expected,
            REASON: anchored(with_excerpts(item.reason, value, expected)),
            ISSUE: item.issue_id,
        }
        if source.lines is not None:
            line[source.line_heading] = int(source.lines[item.row])
        entry = result.review.on_cells.get(item[:2])
        copies = f"x{record.n_copies}" if record.n_copies > 1 else ""
        stamp = f"r{record.number}{copies}-{record.fingerprint}"
        lines.append(_stamped(line, entry, FINGERPRINT, stamp))
    looks = {ROW: Look("centred", 9), **_TYPED, COLUMN: Look(), VALUE: Look(), EXPECTED: Look()}
    looks |= {REASON: Look("prose", 60), NOTE: Look("typed", 14)}
    if source.lines is not None:
        looks[source.line_heading] = Look("centred", 11)
    looks |= dict.fromkeys(contents, Look())
    looks |= {ISSUE: Look("faint"), FINGERPRINT: Look("faint", 38)}
    marked = {
        (at, h)
        for at, item in enumerate(items)
        if item.issue_id and item.column in headings
        for h in (VALUE, headings[item.column])
    }
    sheet.put_table(looks, lines, marked)
    sheet.offer(1, ["yes", "no"], "yes: it is really wrong\nno: it is fine")
    sheet.offer(2, [ACCEPT, EMPTY], f"{ACCEPT}: take the expected value\nOr type the right one.")


def _stamped(line: dict[str, Any], entry: Entry | None, heading: str, stamp: str) -> Line:
    line[heading] = f"{stamp}-{layout.seal(line)}"
    if entry:
        line |= {VERDICT: entry.verdict, NOTE: entry.note}
        if entry.correction is not None:
            line[CORRECTION] = EMPTY if entry.correction == "" else entry.correction
    return line

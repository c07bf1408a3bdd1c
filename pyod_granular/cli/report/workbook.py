"""The findings as a workbook, with a column for the reviewer's verdicts."""

import re
from numbers import Real
from pathlib import Path
from typing import Any

import pandas as pd
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from ...utils.text import printable
from ..summary import kinds_of
from .findings import Findings, cell_text
from .verdicts import FINGERPRINT, NOTE, ROW, SUMMARY, VERDICT, headings, stamps

_MOST_ROWS, _MOST_CAUSES, _ROWS_NAMED = 1000, 1000, 5
_MOST_COLUMNS, _MOST_LINES = 500, 20
_ROWS_OF_A_SHEET, _UNITS_OF_A_CELL = 2**20 - 1, 2**15 - 1  # Excel's limits
_SUMMARY_WIDTHS, _REASON_WIDTH, _EXPECTED_WIDTH = (8, 24, 80, 36), 60, 28
_DIGITS = re.compile(r"-?(?!0\d)[\d.,]{1,15}")  # Excel keeps 15, and no leading zero
_HOW_TO = (
    "In the sheet Review, type yes as the verdict if a row is really wrong, and no if it is fine. "
    "Yellow cells are the suspect ones. Then run the same command with --verdicts and this "
    "workbook: the next list learns from your verdicts, and keeps them and your review notes. "
    "Other changes here are not carried over. Correct the table itself once the review is done."
)
_STYLES: dict[str, dict[str, Any]] = {
    "plain": {},
    "title": {"bold": True, "font_size": 14},
    "heading": {"bold": True, "bg_color": "#E7EBF0", "bottom": 1, "text_wrap": True},
    "prose": {"text_wrap": True},
    "suspect": {"bg_color": "#FFE28A", "bold": True},
    "typed": {"bg_color": "#EAF4FF", "border": 1, "border_color": "#C5D3E3", "num_format": "@"},
    "count": {"num_format": "#,##0", "align": "center"},
    "row": {"align": "center"},
    "score": {"num_format": "0.00", "align": "center"},
    "p_value": {"num_format": "0.0000##", "align": "center"},
    "faint": {"font_color": "#808080"},
}


class _Sheet:
    """A worksheet in which text is never taken for a formula, a link or markup."""

    def __init__(self, book: Workbook, name: str) -> None:
        self.native = book.add_worksheet(name)
        self.styles = {
            name: book.add_format({"valign": "top", **style}) for name, style in _STYLES.items()
        }

    def make_room(self, line: int, *texts: tuple[str, int]) -> None:
        """For wrapped texts and their widths. Not every spreadsheet program does it by itself."""
        n_lines = max(
            sum(len(part) // width + 1 for part in text.split("\n")) for text, width in texts
        )
        self.native.set_row(line, 15 * min(n_lines, _MOST_LINES))

    def put(self, line: int, place: int, value: Any, style: str = "plain") -> None:
        at, look = (line, place), self.styles[style]
        if not isinstance(value, str):
            self.native.write_number(*at, value, look)
        elif not value:
            self.native.write_blank(*at, None, look)
        elif (text := _fitted(value)).startswith("<r>"):  # XlsxWriter would write it unescaped
            self.native.write_rich_string(*at, text[0], text[1], text[2:], look)
        else:
            self.native.write_string(*at, text, look)


def write_workbook(findings: Findings, path: Path, n_asked: int) -> None:
    most = min(max(n_asked, _MOST_ROWS), _ROWS_OF_A_SHEET - len(findings.verdicts))
    rows, names = findings.to_review(most), findings.shown_columns(_MOST_COLUMNS)
    book = Workbook(path)
    omissions = findings.about_omissions(len(rows), len(names), _MOST_CAUSES)
    _write_summary(_Sheet(book, SUMMARY), findings, omissions)
    reviewed = findings.verdicts.index.difference(rows)
    _write_review(_Sheet(book, "Review"), findings, rows.append(reviewed), names)
    try:
        book.close()
    except FileCreateError as error:
        raise OSError(str(error)) from None


def _write_summary(sheet: _Sheet, findings: Findings, omissions: list[str]) -> None:
    sheet.native.hide_gridlines(2)
    sheet.native.fit_to_pages(1, 0)
    for place, width in enumerate(_SUMMARY_WIDTHS):
        sheet.native.set_column(place, place, width)
    sheet.put(0, 0, printable(findings.file.path.name), "title")
    kinds = kinds_of(findings.file, findings.detector.feature_kinds_)
    line = _write_prose(sheet, 1, [findings.about_cells(), *findings.about_rows(), *omissions])
    line = _write_prose(sheet, line, [_HOW_TO])
    if findings.causes:
        for place, heading in enumerate(("cells", "column", "cause", "rows")):
            sheet.put(line, place, heading, "heading")
        for cause in findings.causes[:_MOST_CAUSES]:
            line += 1
            sheet.put(line, 0, len(cause.cells), "count")
            texts = cause.worst.column, cause.line, cause.first_rows(_ROWS_NAMED)
            for place, text in enumerate(texts, 1):
                sheet.put(line, place, text, "prose")
            sheet.make_room(line, *zip(texts, _SUMMARY_WIDTHS[1:], strict=True))
        line += 2
    _write_prose(sheet, line, ["How the columns were read:", *map(printable, kinds)])


def _write_prose(sheet: _Sheet, first: int, paragraphs: list[str]) -> int:
    """Returns the line on which to go on."""
    for line, text in enumerate(paragraphs, first):
        sheet.native.merge_range(line, 0, line, 3, "")
        sheet.make_room(line, (text, sum(_SUMMARY_WIDTHS)))
        sheet.put(line, 0, text, "prose")
    return first + len(paragraphs) + 1


def _write_review(sheet: _Sheet, findings: Findings, rows: pd.Index, names: pd.Index) -> None:
    results, suspects = findings.explained(rows), findings.suspects_in(rows)
    typed = findings.verdicts[["verdict", "note"]].reindex(rows, fill_value="")
    cells, values = (form.iloc[rows - 1] for form in (findings.file.cells, findings.file.values))
    expected = [
        "\n".join(f"{name} = {value}" for name, value in found.items() if value)
        for found in suspects.values()
    ]
    columns: list[tuple[str, Any, list[str], int]] = []  # heading, content, styles, width

    def add(heading: str, content: Any, style: str, width: int) -> None:
        columns.append((heading, content, [style] * len(rows), width))

    add(ROW, rows, "row", 9)
    add(VERDICT, typed.verdict, "typed", 10)
    add("reason", results.reason, "prose", _REASON_WIDTH)
    if findings.checks_cells:
        add("expected", expected, "prose", _EXPECTED_WIDTH)
    for name in results.columns.intersection(["score", "p_value"]):
        add(name, results[name], name, 10)
    add(NOTE, typed.note, "typed", 14)
    heading_of = dict(zip(cells.columns, headings(cells.columns), strict=True))
    for name in names:
        content = list(map(_content, cells[name], values.get(name, cells[name])))
        styles = ["suspect" if name in found else "plain" for found in suspects.values()]
        width = max([len(heading_of[name]) + 2, *(len(str(cell)) for cell in content)])
        columns.append((heading_of[name], content, styles, min(width + 2, 36)))
    add(FINGERPRINT, stamps(rows, cells), "faint", 26)

    for place, (heading, content, styles, width) in enumerate(columns):
        sheet.native.set_column(place, place, width)
        sheet.put(0, place, heading, "heading")
        for line, (value, style) in enumerate(zip(content, styles, strict=True), 1):
            sheet.put(line, place, value, style)
    for line, (reason, wanted) in enumerate(zip(results.reason, expected, strict=True), 1):
        sheet.make_room(line, (reason, _REASON_WIDTH), (wanted, _EXPECTED_WIDTH))
    sheet.native.freeze_panes(1, 2)
    sheet.native.autofilter(0, 0, len(rows), len(columns) - 1)
    choices = {"validate": "list", "source": ["yes", "no"], "show_error": False}
    prompt = {"input_message": "yes: the row is really wrong\nno: it is fine"}
    sheet.native.data_validation(1, 1, max(len(rows), 1), 1, choices | prompt)


def _content(cell: Any, value: Any) -> Any:
    """A number where the file has a plain one, so that it sorts; else the text as written."""
    text = cell_text(cell)
    is_plain = _DIGITS.fullmatch(text) or (isinstance(cell, float) and abs(cell) < 1e15)
    return float(value) if is_plain and isinstance(value, Real) and value == value else text


def _fitted(text: str) -> str:
    units = text.encode("utf-16-le", "replace")
    if len(units) <= 2 * _UNITS_OF_A_CELL:
        return text
    return units[: 2 * (_UNITS_OF_A_CELL - 3)].decode("utf-16-le", "ignore") + "..."

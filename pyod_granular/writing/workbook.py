"""Change cells of an xlsx workbook, within its XML.

A library that loads and saves a workbook drops what it does not know, such as shapes and slicers,
and every formula's result. Here all other parts and elements stay as they are.
"""

import re
import warnings
from datetime import datetime, time, timedelta
from functools import cache
from io import BytesIO
from typing import Any
from zipfile import ZipFile

from lxml import etree
from openpyxl.styles.numbers import is_timedelta_format
from openpyxl.utils import get_column_letter
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, to_excel

from ..reading import InputFile
from ..reading.sheet_xml import (
    BOOK,
    Element,
    Package,
    cells_at,
    cells_in,
    cells_of,
    filled_by,
    numbered,
)
from .changes import Changes, Copy, as_value, refused
from .formulas import stale_results

_BEFORE_CALCULATION = ("sheets", "functionGroups", "externalReferences", "definedNames")


class _Sheet:
    def __init__(self, root: Element) -> None:
        self.root = root
        self.rows = {
            int(row.get("r")): row for row in numbered(root.iterfind("{*}sheetData/{*}row"))
        }

    def cell(self, line: int, place: int) -> Element:
        """An empty one is made if need be."""
        cells = cells_of(row := self.rows[line])
        if place not in cells:
            cells[place] = _child(row, "c", r=f"{get_column_letter(place + 1)}{line}")
            row.insert(sorted(cells).index(place), cells[place])
        return cells[place]


def corrected_workbook(content: bytes, file: InputFile, changes: Changes) -> Copy:
    assert file.lines is not None
    package, own = Package(content), str(file.sheet)
    book = package.parse(BOOK)
    sheets = {
        name: _Sheet(package.parse(part))
        for name, part in package.sheets.items()
        if name == own or package.may_have_formulas(part)
    }
    is_1904 = any(each.get("date1904") in ("1", "true") for each in book.iter("{*}workbookPr"))
    values = _change(sheets[own], package, file, changes, MAC_EPOCH if is_1904 else WINDOWS_EPOCH)
    changed = [(int(file.lines[row]), file.origin.places[column]) for row, column in changes]
    stale = stale_results({name: each.root for name, each in sheets.items()}, own, changed)
    for name, cells in stale:
        for line, place in cells_in(cells):
            if line in sheets[name].rows:
                _clear(sheets[name].cell(line, place))
    parts = {package.sheets[name]: sheets[name].root for name in {own, *dict(stale)}}
    if stale:
        parts[BOOK] = _calculated_on_opening(book)
        warnings.warn(
            f"{len(stale):,} formula(s) may depend on the corrected cells. They have no results "
            "until the corrected workbook is opened in a spreadsheet program and saved.",
            stacklevel=3,
        )
    with ZipFile(written := BytesIO(), "w") as copy:
        for member in package.archive.infolist():
            if (root := parts.get(member.filename.lower())) is None:
                copy.writestr(member, package.archive.read(member))
            else:
                copy.writestr(member, etree.tostring(root, encoding="UTF-8", standalone=True))
    return written.getvalue(), values


def _change(
    sheet: _Sheet, package: Package, file: InputFile, changes: Changes, epoch: datetime
) -> dict[tuple[int, str], Any]:
    """Gives the values that the cells now have."""
    assert file.lines is not None
    lines, places, values = file.lines.tolist(), file.origin.places, {}
    formulas = sheet.root.iterfind("{*}sheetData/{*}row/{*}c/{*}f")
    computed = cells_at(map(filled_by, formulas))
    text_at = {(lines[row], places[column]): text for (row, column), text in changes.items()}

    @cache
    def styles(column: str) -> dict[type, str]:
        """Of the column's first number, first date and so on."""
        first: dict[type, int] = {}
        for line, cell in zip(lines, file.cells[column].tolist(), strict=True):
            first.setdefault(_kind(cell), line)
        first.pop(str, None)
        return {
            kind: sheet.cell(line, places[column]).get("s", "0") for kind, line in first.items()
        }

    for (row, column), text in changes.items():
        line, place, old = lines[row], places[column], _kind(file.cells[column][row])
        if (line, place) in computed:
            reason = "it holds a formula. Correct that, or the cells that it uses"
            raise refused(file, row, column, text, reason)
        spans = (m for m in file.origin.merges if m[0] <= line <= m[1] and m[2] <= place <= m[3])
        top, low, left, _ = next(spans, (line, line, place, place))
        if any(text_at.get((each, left)) != text for each in range(top, low + 1)):
            reason = "it is merged with others. Change all its rows alike, or unmerge it"
            raise refused(file, row, column, text, reason)
        cell, known = sheet.cell(top, left), styles(column)
        style = next(iter(known.values())) if known and old is str else cell.get("s", "0")
        form = package.number_formats.get(style, "")
        value = as_value(file, row, column, text, form, is_timedelta_format(form))
        # A date is a number with a date's style, so the style must suit the new value.
        if (kind := _kind(value)) not in (old, str) and known:
            if kind not in known:
                raise refused(file, row, column, text, "the column has no value of that kind")
            cell.set("s", known[kind])
        elif kind not in (old, float, bool):
            value = text
        if isinstance(value, datetime) and (value.tzinfo or value.year < max(epoch.year, 1900)):
            raise refused(
                file, row, column, text, "a workbook has no zones, and no such early dates"
            )
        values[row, column] = value
        _store(cell, value, epoch)
    return values


def _kind(value: Any) -> type:
    return next((k for k in (str, bool, datetime, time, timedelta) if isinstance(value, k)), float)


def _child(parent: Element, name: str, **attributes: str) -> Element:
    return etree.SubElement(parent, etree.QName(etree.QName(parent).namespace, name), attributes)


def _clear(cell: Element) -> None:
    """Its style and any formula stay."""
    etree.strip_elements(cell, "{*}v", "{*}is")
    for name in ("t", "vm"):
        cell.attrib.pop(name, None)


def _store(cell: Element, value: Any, epoch: datetime) -> None:
    _clear(cell)
    if not isinstance(value, str):
        if isinstance(value, bool):
            cell.set("t", "b")
        is_timed = isinstance(value, datetime | time | timedelta)
        _child(cell, "v").text = str(to_excel(value, epoch) if is_timed else value + 0)
    elif value:
        cell.set("t", "inlineStr")
        text = _child(_child(cell, "is"), "t")
        text.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
        # The format's own escape, for what XML cannot hold and for text that looks like it.
        text.text = re.sub(
            r"[\0-\x08\x0b-\x1f]|_(?=x\w{4}_)", lambda c: f"_x{ord(c[0]):04X}_", value
        )


def _calculated_on_opening(book: Element) -> Element:
    if (settings := book.find("{*}calcPr")) is None:
        before = [each for name in _BEFORE_CALCULATION for each in book.iterfind("{*}" + name)]
        before[-1].addnext(settings := _child(book, "calcPr"))
    settings.set("fullCalcOnLoad", "1")
    return book

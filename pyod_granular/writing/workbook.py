"""Change cells of an xlsx workbook, within its XML.

A library that loads and saves a workbook drops what it does not know, such as shapes and slicers,
and every formula's result. Here all other bytes of each part stay as they are.
"""

import re
import warnings
from collections import defaultdict
from datetime import date, datetime, time, timedelta
from io import BytesIO
from typing import Any
from xml.sax.saxutils import escape
from zipfile import ZipFile

from xlsxwriter.utility import xl_col_to_name

from ..reading import InputFile
from ..reading.sheet_xml import place_of, sheet_parts
from .changes import Changes, as_value, cell_name, holds_text
from .formulas import CELL, array_ranges, without_stale_results

_ROW = re.compile(rb'(<row\b[^>]*\br="(\d+)"[^>]*(?<!/)>)(.*?)</row>', re.DOTALL)
_BOOK = "xl/workbook.xml"
_AFTER_CALCULATION = (  # the elements that the format puts after calcPr
    rb"<(?:oleSize|customWorkbookViews|pivotCaches|smartTag|webPublish|fileRecoveryPr|extLst"
    rb"|/workbook>)"
)


def corrected_workbook(content: bytes, file: InputFile, changes: Changes) -> bytes:
    archive = ZipFile(BytesIO(content))
    names = sheet_parts(archive)
    sheets = {sheet: archive.read(name) for sheet, name in names.items()}
    book, sheet = archive.read(_BOOK), str(file.sheet)
    is_1904 = re.search(rb'date1904="(1|true)"', book)
    epoch = datetime(1904, 1, 1) if is_1904 else datetime(1899, 12, 30)
    new_cells = _new_cells(sheets[sheet], file, changes, epoch)
    changed = [(line, place) for line, cells in new_cells.items() for place in cells]
    sheets[sheet] = _ROW.sub(lambda row: _changed_row(row, new_cells, file), sheets[sheet])
    if new_cells:
        raise ValueError(f"{file.path} is stored in an unusual way. Save it again in Excel first.")
    sheets, n_stale = without_stale_results(sheets, sheet, changed)
    parts = {names[sheet]: xml for sheet, xml in sheets.items()}
    if n_stale:
        parts[_BOOK] = _calculated_on_opening(book)
        warnings.warn(
            f"{n_stale:,} formula(s) may depend on the corrected cells. They have no results until "
            "the corrected workbook is opened in a spreadsheet program and saved.",
            stacklevel=3,
        )
    with ZipFile(written := BytesIO(), "w") as copy:
        for member in archive.infolist():
            copy.writestr(member, parts.get(member.filename) or archive.read(member))
    return written.getvalue()


def _new_cells(
    xml: bytes, file: InputFile, changes: Changes, epoch: datetime
) -> dict[int, dict[int, tuple[str, bytes | None]]]:
    """By line and place: the end of the cell's element, and a style if it needs another."""
    assert file.lines is not None
    places, arrays = file.origin.places, array_ranges(xml)
    text_at = {(int(file.lines[row]), places[name]): new for (row, name), new in changes.items()}
    is_text = {column: holds_text(file.cells[column]) for column in {c for _, c in changes}}
    styles: dict[tuple[str, type], bytes | None] = {}
    cells: dict[int, dict[int, tuple[str, bytes | None]]] = defaultdict(dict)
    for (row, column), text in changes.items():
        line, place = int(file.lines[row]), places[column]
        if any(top <= line <= low and left <= place <= right for top, low, left, right in arrays):
            raise _formula_error(file, row, column)
        for top, low, left, right in file.origin.merges:
            if top <= line <= low and left <= place <= right:
                if any(text_at.get((each, left)) != text for each in range(top, low + 1)):
                    raise ValueError(
                        f"The cell in {cell_name(file, row, column)} is merged with others, so it "
                        "cannot change alone. Change all its rows alike, or unmerge it."
                    )
                text = text if line == top else ""
        value, style = text if is_text[column] else as_value(text), None
        # A date is a number with a date's style, so the style must suit the new value.
        if not isinstance(value, str) and _kind(value) != _kind(file.cells[column][row]):
            if (key := (column, _kind(value))) not in styles:
                styles[key] = _style_for(*key, xml, file)
            if (style := styles[key]) is None and _kind(value) in (datetime, time):
                value = text
        cells[line][place] = _stored(value, epoch), style
    return cells


def _kind(value: Any) -> type:
    return float if type(value) is int else type(value)


def _style_for(column: str, kind: type, xml: bytes, file: InputFile) -> bytes | None:
    """That of the column's first cell of this kind."""
    assert file.lines is not None
    for line, cell in zip(file.lines, file.cells[column], strict=True):
        if _kind(cell) is kind:
            name = f"{xl_col_to_name(file.origin.places[column])}{line}".encode()
            found = re.search(rb'<c [^>]*\br="%s"[^>]*' % name, xml)
            return found and _style_in(found[0])
    return None


def _style_in(attributes: bytes) -> bytes:
    return b"".join(re.findall(rb' s="\d+"', attributes))


def _stored(value: Any, epoch: datetime) -> str:
    if isinstance(value, str):
        # The format's own escape, for what XML cannot hold and for text that looks like it.
        text = re.sub(r"[\0-\x08\x0b-\x1f]|_(?=x\w{4}_)", lambda c: f"_x{ord(c[0]):04X}_", value)
        inner = f'<is><t xml:space="preserve">{escape(text)}</t></is>'
        return f' t="inlineStr">{inner}</c>' if value else "/>"
    if isinstance(value, bool):
        return f' t="b"><v>{value:d}</v></c>'
    if isinstance(value, time):
        value = datetime.combine(epoch, value)
    if isinstance(value, datetime):
        is_early = date(1900, 1, 1) <= value.date() < date(1900, 3, 1)  # Excel has a 29 February
        value = (value.replace(tzinfo=None) - epoch) / timedelta(days=1) - is_early
    return f"><v>{value!r}</v></c>"


def _changed_row(row: re.Match[bytes], new_cells: dict[int, Any], file: InputFile) -> bytes:
    """Takes the row's cells out of `new_cells`."""
    line = int(row[2])
    if line not in new_cells or CELL.sub(b"", row[3]).strip():
        return row[0]
    cells = {place_of(cell["letters"]): cell for cell in CELL.finditer(row[3])}
    written = {place: cell[0] for place, cell in cells.items()}
    for place, (end, style) in new_cells.pop(line).items():
        if b"<f" in written.get(place, b""):
            column = next(name for name, at in file.origin.places.items() if at == place)
            raise _formula_error(file, list(file.lines).index(line), column)  # type: ignore[arg-type]
        if style is None:
            style = _style_in(cells[place]["attributes"]) if place in cells else b""
        written[place] = f'<c r="{xl_col_to_name(place)}{line}"'.encode() + style + end.encode()
    return row[1] + b"".join(written[place] for place in sorted(written)) + b"</row>"


def _formula_error(file: InputFile, row: int, column: str) -> ValueError:
    return ValueError(
        f"The cell in {cell_name(file, row, column)} holds a formula, which a value would destroy. "
        "Correct the formula or the cells that it uses."
    )


def _calculated_on_opening(book: bytes) -> bytes:
    if b"<calcPr" not in book:
        book = re.sub(_AFTER_CALCULATION, rb"<calcPr/>\g<0>", book, count=1)
    book = re.sub(rb' fullCalcOnLoad="\w+"', b"", book)
    return book.replace(b"<calcPr", b'<calcPr fullCalcOnLoad="1"')

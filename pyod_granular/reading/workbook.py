"""Read a sheet as a grid of cells, indexed by line. Empty cells are ""."""

import re
from datetime import date, datetime
from io import BytesIO
from typing import Any

import numpy as np
import pandas as pd
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from ..utils.messages import Message, refusal
from .options import Origin
from .sheet_xml import Package

_ABOUT = re.compile(
    r"(?i)(table of |front |explanatory |foot)?(cover|contents|notes?|read.?me|about|info(rmation)?"
    r"|meta.?data|index|definitions|glossary|sources?|inhalt|hinweise)([ _]?(sheet|page))?"
)
_LONGEST_NOTES = 500  # cells; a larger sheet is a table, whatever its name
_LEAD = 3  # the main table has so many times the cells of any other


def read_workbook(content: bytes, origin: Origin, wanted: str | None) -> pd.DataFrame:
    sheets = open_sheets(content, origin, wanted, hidden=False)
    origin.sheet = name = _main_sheet(sheets, origin) if wanted is None else str(wanted)
    cells = sheet_cells(sheets[name], origin)
    if origin.format == "xlsx":
        origin.unsaved = Package(content).unsaved_formulas(name)
    if origin.format != "ods":
        ranges = sheets[name].merged_cell_ranges
        origin.merges = [(top + 1, low + 1, left, right) for (top, left), (low, right) in ranges]
    elif b"-spanned=" in (package := Package(content)).read("content.xml"):
        spans = (span for sheet, span, _ in package.ods_cells() if sheet == name)
        origin.merges = [span for span in spans if span[0] < span[1] or span[2] < span[3]]
    for line, place in origin.unsaved:
        cells[line - 1 : line, place : place + 1] = ""
    for top, low, left, _ in origin.merges:
        cells[top:low, left : left + 1] = cells[top - 1 : top, left : left + 1]
    return pd.DataFrame(cells, pd.RangeIndex(1, len(cells) + 1), dtype=object)


def open_sheets(
    content: bytes, origin: Origin, wanted: str | None, hidden: bool
) -> dict[str, CalamineSheet]:
    """The one that is wanted, or else all sheets of cells."""
    path, merges = origin.path, origin.format != "ods"
    try:
        book = CalamineWorkbook.from_filelike(BytesIO(content))
        found = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        names = [each.name for each in found]
        if wanted is not None and str(wanted) not in names:
            raise refusal(f"{path} has the sheets {names}.", "Choose one with sheet=.")
        shown = [each.name for each in found if hidden or each.visible == SheetVisibleEnum.Visible]
        names = (shown or names) if wanted is None else [str(wanted)]
        return {name: book.get_sheet_by_name(name, load_merged_cells=merges) for name in names}
    except CalamineError as error:
        raise ValueError(
            f"{path} cannot be read as a workbook ({error}). It may be damaged, have a password "
            "or a stray cell far from the others, or be another kind of document."
        ) from None


def _main_sheet(sheets: dict[str, CalamineSheet], origin: Origin) -> str:
    sizes = {name: s.height * s.width for name, s in sheets.items() if s.height}
    tables = [name for name in sizes if min(sheets[name].height, sheets[name].width) > 1]
    tables = [
        name
        for name in tables
        if not _ABOUT.fullmatch(name.strip()) or sizes[name] > _LONGEST_NOTES
    ]
    if not sizes:
        raise ValueError(f"{origin.path} is empty.")
    main, *others = sorted(tables or sizes, key=sizes.__getitem__, reverse=True)
    if others and (origin.strict or sizes[main] < _LEAD * sizes[others[0]]):
        raise refusal(f"{origin.path} has the sheets {list(sizes)}.", "Choose one with sheet=.")
    if unread := [name for name in sizes if name != main]:
        fact = f"Reading the sheet {main!r} of {origin.path}, and not {unread};"
        origin.notes.append(Message(fact, "use sheet= for another."))
    return main


def sheet_cells(sheet: CalamineSheet, origin: Origin) -> np.ndarray:
    last_row, last_column = sheet.end or (0, 0)
    origin.require_size(last_row + 1, last_column + 1)
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True) or [[""]]
    return np.array([[c if type(c) is str else _plain(c) for c in row] for row in rows], object)


def _plain(cell: Any) -> Any:
    if type(cell) is float:
        return int(cell) if cell.is_integer() and abs(cell) < 2**63 else cell
    if type(cell) is date:
        return datetime(cell.year, cell.month, cell.day)
    return cell.value if type(cell) is CellError else cell

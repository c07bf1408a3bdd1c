"""Read a sheet as a grid of cells, indexed by line. Empty cells are ""."""

import re
from datetime import date, datetime
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZipFile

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
from .sheet_xml import ods_merges, unsaved_formulas

_ABOUT = re.compile(
    r"(?i)(table of |front |explanatory |foot)?(cover|contents|notes?|read.?me|about|info(rmation)?"
    r"|meta.?data|index|definitions|glossary|sources?|inhalt|hinweise)([ _]?(sheet|page))?"
)
_LONGEST_NOTES = 500  # cells; a larger sheet is a table, whatever its name
_LEAD = 3  # the main table has so many times the cells of any other


def read_sheets(path: Path) -> dict[str, pd.DataFrame]:
    sheets, _ = _open(path.read_bytes(), path, merges=False)
    return {name: _grid(sheet) for name, sheet in sheets.items()}


def read_workbook(content: bytes, origin: Origin, wanted: str | None) -> pd.DataFrame:
    sheets, visible = _open(content, origin.path, merges=origin.format != "ods")
    name = _main_sheet(visible or sheets, origin) if wanted is None else str(wanted)
    if name not in sheets:
        raise refusal(f"{origin.path} has the sheets {list(sheets)}.", "Choose one with sheet=.")
    origin.sheet, grid = name, _grid(sheets[name])
    if origin.format == "xlsx":
        origin.unsaved = unsaved_formulas(ZipFile(BytesIO(content)), name)
    if origin.format == "ods":
        origin.merges = ods_merges(ZipFile(BytesIO(content)), name)
    else:
        ranges = sheets[name].merged_cell_ranges
        origin.merges = [(top + 1, low + 1, left, right) for (top, left), (low, right) in ranges]
    cells = grid.to_numpy(copy=True)
    for line, place in origin.unsaved:
        cells[line - 1 : line, place : place + 1] = ""
    for top, low, left, _ in origin.merges:
        cells[top:low, left : left + 1] = cells[top - 1 : top, left : left + 1]
    return pd.DataFrame(cells, grid.index, dtype=object)


def _open(content: bytes, path: Path, merges: bool) -> tuple[dict[str, Any], dict[str, Any]]:
    """All sheets of cells, and those that are not hidden."""
    try:
        book = CalamineWorkbook.from_filelike(BytesIO(content))
        found = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        sheets = {s.name: book.get_sheet_by_name(s.name, load_merged_cells=merges) for s in found}
    except CalamineError as error:
        raise ValueError(
            f"{path} cannot be read as a workbook ({error}). It may be damaged, have a password, "
            "or be another kind of document."
        ) from None
    return sheets, {s.name: sheets[s.name] for s in found if s.visible == SheetVisibleEnum.Visible}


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


def _grid(sheet: CalamineSheet) -> pd.DataFrame:
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    cells = [[c if type(c) is str else _plain(c) for c in row] for row in rows]
    return pd.DataFrame(cells, pd.RangeIndex(1, len(rows) + 1), dtype=object)


def _plain(cell: Any) -> Any:
    if type(cell) is float:
        return int(cell) if cell.is_integer() and abs(cell) < 2**63 else cell
    if type(cell) is date:
        return datetime(cell.year, cell.month, cell.day)
    return cell.value if type(cell) is CellError else cell

"""The cells of a review workbook, as the reviewer typed them."""

from pathlib import Path

import numpy as np

from ...reading.formats import WORKBOOKS, unpack
from ...reading.options import Origin
from ...reading.sheet_xml import Package, cells_of, count_of, is_percentage
from ...reading.workbook import open_sheets, sheet_cells
from .layout import UNSAVED, Percentage

_ODS_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"


def read_grids(path: Path) -> tuple[dict[str, np.ndarray], bool]:
    """Also whether percentages could be told from other numbers."""
    origin = Origin(path)
    content, origin.format = unpack(origin)
    if origin.format not in WORKBOOKS:
        raise ValueError(f"{path} is not a workbook.")
    sheets = open_sheets(content, origin, None, hidden=True)
    grids = {name: sheet_cells(sheet, origin) for name, sheet in sheets.items()}
    percentages = []
    if origin.format == "ods":
        for name, (line, _, first, _), cell in Package(content).ods_cells():
            if cell.get(_ODS_TYPE) == "percentage":
                n_equal = count_of(cell, "columns-repeated")
                percentages += [(name, line, first + step) for step in range(n_equal)]
    elif origin.format == "xlsx":
        package = Package(content)
        styles = {style for style, form in package.number_formats.items() if is_percentage(form)}
        for name, grid in grids.items():
            for line, place in package.unsaved_formulas(name):
                grid[line - 1 : line, place : place + 1] = UNSAVED
            for row in package.rows(package.sheets[name]) if styles else ():
                places = (place for place, cell in cells_of(row).items() if cell.get("s") in styles)
                percentages += [(name, int(row.get("r")), place) for place in places]
    for name, line, place in percentages:
        for cell in grids[name][line - 1 : line, place : place + 1].flat:
            grids[name][line - 1, place] = Percentage(cell) if type(cell) in (int, float) else cell
    return grids, origin.format in ("xlsx", "ods")

"""Read a workbook as a grid of cells, indexed by line. Empty cells are ""."""

from pathlib import Path

import pandas as pd
from python_calamine import CalamineError

from ..utils.messages import Message, refusal
from .options import Options


def read_sheets(path: Path) -> dict[str, pd.DataFrame]:
    try:
        sheets = pd.read_excel(
            path, None, header=None, dtype=object, na_filter=False, engine="calamine"
        )
    except (CalamineError, ValueError) as error:
        raise ValueError(f"{path} cannot be read as a workbook: {error}") from None
    return {name: grid.set_axis(grid.index + 1) for name, grid in sheets.items()}


def read_workbook(path: Path, options: Options, notes: list[str]) -> tuple[pd.DataFrame, str]:
    sheets = read_sheets(path)
    tables = [name for name, sheet in sheets.items() if min(sheet.shape) > 1]
    tables = tables or [name for name, sheet in sheets.items() if sheet.size] or list(sheets)[:1]
    if options.sheet not in sheets:
        if options.sheet or len(tables) > 1:
            raise refusal(f"{path} has the sheets {list(sheets)}.", "Choose one with sheet=.")
        if sum(sheet.size > 0 for sheet in sheets.values()) > 1:
            fact = f"Reading the sheet {tables[0]!r} of {path};"
            notes.append(Message(fact, "use sheet= for another."))
    sheet = options.sheet or tables[0]
    return sheets[sheet], sheet

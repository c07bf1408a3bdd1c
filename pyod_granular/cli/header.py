"""Find the table in a grid of cells: under any title, and without the blank rows."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from ..table.values import read_value
from .terminal import note

_ROWS_COMPARED = 200
_TOTAL = re.compile(r"\s*(grand )?totals?:?\s*", re.IGNORECASE)


def table_in(grid: pd.DataFrame, path: Path, header_row: int | None) -> pd.DataFrame:
    filled = pd.DataFrame({place: _filled(cells) for place, cells in grid.items()}, grid.index)
    rows, columns = filled.any(axis=1), filled.any()
    if not rows.any():
        raise ValueError(f"{path} is empty.")
    filled, is_guess = filled.loc[rows, columns], header_row is None
    if header_row is None:  # the first row that is more than a title
        counts = filled.sum(axis=1)
        header_row = int((2 * counts > counts[:_ROWS_COMPARED].quantile(0.75, "higher")).idxmax())
    elif header_row and header_row not in filled.index:
        raise ValueError(f"Line {header_row} of {path} is blank or absent. Check --header-row.")
    lines = filled.index[filled.index > header_row]
    if lines.empty:
        raise ValueError(f"{path} has a header but no rows.")
    body = grid.loc[lines, columns]
    names = [f"column{place + 1}" for place in np.flatnonzero(columns)]
    if header_row:
        names = [str(cell).strip() for cell in grid.loc[header_row, columns]]
    if is_guess and _looks_like_data(names, body):
        raise ValueError(
            f"Line {header_row} of {path} looks like data, not column names. Use --header-row 0 if "
            f"there is no header, or --header-row {header_row} if these are the names."
        )
    if n_titles := len(filled) - len(lines) - bool(header_row):
        note(f"Skipped {n_titles} line(s) above the header, which is line {header_row} of {path}.")
    if n_blank := np.count_nonzero(~rows.loc[header_row : lines[-1]]):
        note(f"Skipped {n_blank:,} blank row(s) in {path}.")
    if _ends_with_totals(body):
        note(f"Left out line {lines[-1]} of {path}, a row of totals.")
        body, lines = body[:-1], lines[:-1]
    return _named(body, names, filled.loc[lines], path).reset_index(drop=True)


def _filled(cells: pd.Series) -> np.ndarray:
    text = cells.map(str) if cells.dtype == object else cells
    return (text.str.strip() != "").to_numpy(dtype=bool)


def _looks_like_data(names: list[str], body: pd.DataFrame) -> bool:
    """Whether most names are numbers or dates, or come again as cells of their columns."""
    if names == list(map(str, range(len(names)))) and len(names) > 2:  # as pandas numbers them
        return False
    like_cells = [
        read_value(name).form not in ("word", "blank") or name in set(map(str, cells))
        for name, (_, cells) in zip(names, body[:_ROWS_COMPARED].items(), strict=True)
        if name
    ]
    return 2 * sum(like_cells) >= len(like_cells)


def _ends_with_totals(body: pd.DataFrame) -> bool:
    labels = [
        (place, cell) for place, cell in enumerate(body.iloc[-1]) if _TOTAL.fullmatch(str(cell))
    ]
    return len(body) > 2 and any((body.iloc[:, place] == cell).sum() == 1 for place, cell in labels)


def _named(body: pd.DataFrame, names: list[str], filled: pd.DataFrame, path: Path) -> pd.DataFrame:
    """A column with no name is a saved index if it comes first, and a fault anywhere else."""
    for place in np.flatnonzero([not name for name in names]):
        has_value = filled.iloc[:, place]
        if place == 0 and has_value.all() and body.iloc[:, 0].is_unique:
            note(f"Left out the unnamed first column of {path}, which labels the rows.")
        elif has_value.any():
            raise ValueError(
                f"Line {has_value.idxmax()} of {path} has a cell in column {place + 1}, which "
                "has no name. Name it or quote the cell, or use --header-row or --delimiter."
            )
    return body.set_axis(names, axis=1).loc[:, [bool(name) for name in names]]

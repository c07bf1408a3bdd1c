"""Find the table in a grid of cells: under any title, and without the blank rows."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from ..table.values import read_value
from ..utils.messages import refusal
from .text import TEXT

_ROWS_COMPARED, _COLUMNS_COMPARED, _MOST_TITLE_LINES, _MOST_COMMENTS = 200, 50, 20, 1000
_VALUE = re.compile(r"[^A-Za-z]*\d")
# Nothing, stray separators, a rule under the header, a Markdown fence, or DOS's end of file.
_EMPTY = "^[\\s\u00a0\u202f\u3000,;|]*(?:[-=:+|]{3,}|```\\w*|\x1a)?\\s*$"
_TOTAL = re.compile(r"\s*(grand )?totals?:?\s*", re.IGNORECASE)


def table_in(
    grid: pd.DataFrame, path: Path, header_row: int | None, delimiter: str | None, notes: list[str]
) -> pd.DataFrame:
    rows = pd.Series(False, grid.index)
    for _, cells in grid.items():  # the first column settles nearly every row
        rows[~rows] = _is_filled(cells[~rows])
    columns = grid.apply(lambda cells: _is_filled(cells[:100]).any() or _is_filled(cells).any())
    if not rows.any():
        raise ValueError(f"{path} is empty.")
    after_blank = ~rows.shift(fill_value=True)
    lines, is_guess = grid.index[rows], header_row is None
    if header_row is None:
        header_row = _find_header(grid.loc[lines[:_MOST_COMMENTS], columns], after_blank, path)
    elif header_row and header_row not in lines:
        raise refusal(f"Line {header_row} of {path} is blank or absent.", "Check header_row=.")
    n_titles, lines = np.count_nonzero(lines < header_row), lines[lines > header_row]
    if lines.empty:
        raise ValueError(f"{path} has a header but no rows.")
    body = grid.loc[lines, columns]
    names = [f"column{place + 1}" for place in np.flatnonzero(columns)]
    if header_row:
        cells = grid.loc[header_row, columns]
        names = [str(cell).strip() for cell in cells.where(_is_filled(cells), "")]
    if is_guess and _looks_like_data(names, body):
        if ".data" in path.suffixes:  # as the UCI repository names tables without a header
            notes.append(
                f"{path} has no header, so its columns are called column1, column2 and so on."
            )
            return table_in(grid.loc[header_row:], path, 0, delimiter, notes)
        raise refusal(
            f"Line {header_row} of {path} looks like data, not column names.",
            "Use header_row=0 if "
            f"there is no header, or header_row={header_row} if these are the names; "
            "check delimiter= too.",
        )
    if n_titles:
        notes.append(
            f"Skipped {n_titles} line(s) above the header, which is line {header_row} of {path}."
        )
    if n_blank := np.count_nonzero(~rows.loc[header_row:]):
        notes.append(f"Skipped {n_blank:,} blank row(s) in {path}.")
    if is_guess and _starts_with_units(body):
        notes.append(f"Left out the units on line {lines[0]} of {path}.")
        body, lines = body[1:], lines[1:]
    n_kept = len(lines) - (_count_footer(body, after_blank) if is_guess else 0)
    if n_kept < len(lines):
        notes.append(f"Left out the totals or notes from line {lines[n_kept]} of {path}.")
        body, lines = body[:n_kept], lines[:n_kept]
    table = _named(body, names, path, notes)
    if table.columns.has_duplicates:
        repeated = table.columns[table.columns.duplicated()].tolist()
        raise ValueError(f"{path} repeats the column names {repeated}. Rename them.")
    if len(short := lines[table.iloc[:, -1].isna()]):
        found = f"{len(short):,} row(s) of {path} have too few cells, first on line {short[0]}"
        if delimiter == " ":
            raise ValueError(f"{found}, and spaces do not show which. Write NA in the gaps.")
        notes.append(f"{found}. Their last cells are taken as missing.")
    return table


def _is_filled(cells: pd.Series) -> np.ndarray:
    text = cells.map(str).astype(TEXT) if cells.dtype == object else cells
    return ~text.str.contains(_EMPTY).to_numpy(dtype=bool, na_value=True)


def _form(cell: object) -> str:
    """Roughly what a cell is, in any spelling: "value", "word" or "blank"."""
    text = str(cell)
    if read_value(text).form == "blank":
        return "blank"
    return "value" if _VALUE.match(text) else "word"


def _find_header(top: pd.DataFrame, after_blank: pd.Series, path: Path) -> int:
    """The first row that is more than a title."""
    n_comments = top.iloc[:, 0].map(str).str.match("#(?:[ #]|$)").argmin()
    top = top[max(n_comments - 1, 0) :][:_ROWS_COMPARED]  # the last comment may be the header
    top = top.mask(top.isna(), "")
    filled = top.apply(_is_filled)
    counts = filled.sum(axis=1)
    width, cells = counts.quantile(0.75, "higher"), top.iloc[:, :_COLUMNS_COMPARED]
    forms = cells.map(_form)
    typed = (forms == "value").sum() > (forms == "word").sum()

    def could_be_names(line: int) -> bool:
        if typed.any() and set(forms.loc[line, typed]) - {"blank"} != {"word"}:
            return False
        below = cells.loc[line + 1 :, cells.loc[line] != ""]
        return not (below == cells.loc[line, below.columns]).to_numpy(dtype=bool).any()

    if n_comments and typed.any() and counts.iloc[1] >= width and could_be_names(top.index[1]):
        return int(top.index[1])
    wide, full = (2 * counts > width).idxmax(), (counts >= width).idxmax()
    lacks_only_index_name = filled.loc[wide].iloc[1:].all()
    line = full if could_be_names(full) and not lacks_only_index_name else wide
    later = counts.index[counts.index > line]
    if len(later) < 2 or counts[later[0]] < width or not could_be_names(later[0]):
        return int(line)
    if after_blank[later[0]] and not after_blank[later[1:3]].all():  # a title is set apart
        return int(later[0])
    if typed.any():
        raise refusal(
            f"Lines {line} and {later[0]} of {path} both look like column names.",
            "Choose one with header_row=, and delete any row of units.",
        )
    return int(line)


def _looks_like_data(names: list[str], body: pd.DataFrame) -> bool:
    """Whether most names are numbers or dates, or come again as cells of their columns."""
    if names == list(map(str, range(len(names)))) and len(names) > 2:  # as pandas numbers them
        return False
    named = [
        (name, cells)
        for name, (_, cells) in zip(names, body[:_ROWS_COMPARED].items(), strict=True)
        if name
    ]
    values = [read_value(name).form not in ("word", "blank") for name, _ in named]
    repeats = [name in set(map(str, cells)) for name, cells in named]
    return 2 * sum(values) >= len(named) or 2 * np.logical_or(values, repeats).sum() > len(named)


def _starts_with_units(body: pd.DataFrame) -> bool:
    """Whether the first row has words above numbers, and nothing else."""
    forms = body.iloc[:_ROWS_COMPARED, :_COLUMNS_COMPARED].map(_form)
    first = forms.iloc[0]
    n_values = (forms.loc[:, first == "word"] == "value").sum()
    return set(first) == {"word", "blank"} and bool((n_values > 0.9 * (len(forms) - 1)).all())


def _count_footer(body: pd.DataFrame, after_blank: pd.Series) -> int:
    """The last rows that are notes below a blank line, or one row labelled "Total"."""
    end, filled = len(body), body.tail(_MOST_TITLE_LINES).apply(_is_filled)
    for row in range(len(body) - 1, max(len(body) - _MOST_TITLE_LINES, 1), -1):
        if (
            filled.loc[body.index[row]].sum() > 1
            or body.shape[1] < 2
            or _form(body.iloc[row, 0]) != "word"
        ):
            break
        end = row if after_blank[body.index[row]] else end
    labels = body.iloc[:, filled.loc[body.index[end - 1]].argmax()]  # of the row's first cell
    label = labels.iloc[end - 1]
    has_totals = end > 2 and _TOTAL.fullmatch(str(label)) and (labels == label).sum() == 1
    return len(body) - end + bool(has_totals)


def _named(body: pd.DataFrame, names: list[str], path: Path, notes: list[str]) -> pd.DataFrame:
    """A column with no name is a saved index if it comes first, and a fault anywhere else."""
    for place in np.flatnonzero([not name for name in names]):
        has_value = _is_filled(body.iloc[:, place])
        if place == 0 and has_value.all() and body.iloc[:, 0].is_unique:
            notes.append(f"Left out the unnamed first column of {path}, which labels the rows.")
        elif has_value.any():
            raise refusal(
                f"Line {body.index[has_value.argmax()]} of {path} has a cell in column {place + 1},"
                " which has no name.",
                "Name it or quote the cell, or use header_row= or delimiter=.",
            )
    return body.set_axis(names, axis=1).loc[:, [bool(name) for name in names]]

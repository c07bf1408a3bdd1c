"""Cut the table out of a grid of cells: named, and without titles, blank rows and footnotes."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from ..utils.messages import Message, refusal
from . import plain
from .header import MOST_TITLE_LINES, Top, as_text, joined_names, kind_of
from .options import TEXT, Options, Origin

# Nothing, stray separators, a rule under the header, a Markdown fence, or DOS's end of file.
_EMPTY = "^[\\s\u00a0\u202f\u3000,;|]*(?:[-=:+|_]{3,}|```\\w*|\x1a)?\\s*$"
_MARKS = bytes(byte for byte in range(256) if not bytes([byte]).isalnum())
_TOTAL = re.compile(r"(?i)(grand )?totals?:?")
_FOOTNOTE = re.compile(r"(?i)(sources?|notes?)\b|[*©†#]|[(\[]?\w[)\]] |\w+ ?: |(\S+ ){6}")


def table_in(grid: pd.DataFrame, origin: Origin, options: Options) -> pd.DataFrame:
    """Its index holds the lines."""
    path, notes = origin.path, origin.notes
    is_row = np.zeros(len(grid), bool)
    for _, cells in grid.items():  # the first column settles nearly every row
        if not is_row.all():
            is_row[~is_row] = _is_filled(cells[~is_row] if is_row.any() else cells)
    if not is_row.any():
        raise ValueError(f"{path} is empty.")
    after_blank, blanks = ~np.append(False, is_row[:-1])[is_row], grid.index[~is_row]
    grid = grid if is_row.all() else grid[is_row]
    header, end = _header(grid, after_blank, origin, options)
    n_above = int(grid.index.searchsorted(end, "right"))
    body = grid.iloc[n_above:]
    if body.empty:
        raise ValueError(f"{path} has a header but no rows.")
    if n_blank := np.count_nonzero(blanks > end):
        notes.append(f"Skipped {n_blank:,} blank row(s) in {path}.")
    if options.header_row is None and (n_last := _count_footer(body, after_blank[n_above:])):
        notes.append(f"Left out the totals or notes from line {body.index[-n_last]} of {path}.")
        body = body.iloc[:-n_last]
    table = _named(body, grid.loc[header], origin)
    if origin.format == "text":
        _find_ragged(body, grid.loc[header], origin)
    else:
        _find_unkept(table, origin)
    return table


def _is_filled(cells: pd.Series) -> np.ndarray:
    if cells.dtype == object:
        cells = pd.Series([c if isinstance(c, str) else "0" for c in cells], dtype=TEXT)
    if (is_empty := plain.may_start_with(cells, _MARKS)).any():
        is_empty[is_empty] = cells[is_empty].str.contains(_EMPTY, na=True)
    return ~is_empty


def _filled_columns(grid: pd.DataFrame) -> pd.Index:
    return grid.columns[[_is_filled(c[:20]).any() or _is_filled(c).any() for _, c in grid.items()]]


def _header(
    grid: pd.DataFrame, after_blank: np.ndarray, origin: Origin, options: Options
) -> tuple[list[int], int]:
    """The lines of the names, and the last line before the data."""
    path, notes, lines = origin.path, origin.notes, grid.index
    if options.header_row is None:
        header, end = Top(grid.iloc[:1200][_filled_columns(grid)], after_blank, origin).header()
    else:  # a blank line stands for the next that is filled
        asked = np.array([line for line in np.ravel(options.header_row) if line], int)
        if (asked > lines[-1]).any():
            raise refusal(f"{path} ends on line {lines[-1]}.", "Check header_row=.")
        header = lines[np.unique(lines.searchsorted(asked))].tolist()
        end = max(header, default=0)
    if not header and options.header_row is None:
        fact = f"Line {end + 1} of {path} looks like data, not column names."
        choice = "The columns are called column1, column2 and so on."
        if ".data" in path.suffixes:  # as the UCI repository names tables without a header
            notes.append(f"{path} has no header. {choice}")
        else:
            advice = f"Use header_row={end + 1} if these are the names, or else header_row=0."
            origin.doubt(fact, choice, advice)
    if n_titles := np.count_nonzero(lines < min(header, default=end + 1)):
        start = f"header, which is line {header[0]}" if header else "first row"
        notes.append(f"Skipped {n_titles} line(s) above the {start} of {path}.")
    if header[1:] and options.header_row is None:
        fact = f"Joined the names on lines {header[0]} to {header[-1]} of {path};"
        notes.append(Message(fact, "use header_row= for others."))
    if header and end > header[-1]:
        notes.append(
            f"Left out the units or other details below the names, to line {end} of {path}."
        )
    return header, end


def _count_footer(body: pd.DataFrame, after_blank: np.ndarray) -> int:
    """The last rows that are notes, and one row above them that is labelled "Total"."""
    tail = [[cell for cell in row if cell] for row in as_text(body.tail(2 * MOST_TITLE_LINES))]
    width, n_notes = max(map(len, tail)), 0
    for n, cells in enumerate(tail[:1:-1], 1):
        is_prose = kind_of(cells[-1]) == "word" or cells[-1].startswith("©")
        if len(cells) > 2 or 2 * len(cells) > width or not is_prose:
            break
        is_note = len(cells) == 1 and _FOOTNOTE.match(cells[0])
        if (after_blank[-n] and not after_blank[-n - 2 : -n].all()) or (is_note and width > 2):
            n_notes = n
    *others, label = (cells[0] if cells else "" for cells in tail[: len(tail) - n_notes])
    if len(others) < 2 or not _TOTAL.fullmatch(label):
        return n_notes
    place = as_text(body.iloc[[-n_notes - 1]])[0].tolist().index(label)
    return n_notes + int((body.iloc[:, place] == label).sum() <= 1)


def _named(body: pd.DataFrame, header: pd.DataFrame, origin: Origin) -> pd.DataFrame:
    """Columns without a name, or with the name of an earlier one, get names as in pandas."""
    used = _filled_columns(body)
    places = used.union(_filled_columns(header))
    names = joined_names(header[places], origin) if len(header) else []
    names = names or [f"column{place + 1}" for place in places]
    labels = body[places[0]]
    is_short = len(header) == 1 and header.count(axis=1).iloc[0] == places[-1] > 1
    if is_short and body[places[-1]].notna().all() and labels.is_unique and len(body) > 1:
        names = ["", *names[:-1]]  # R gives its row labels no cell in the header
    if not names[0] and len(names) > 1 and _is_saved_index(labels):
        origin.notes.append(
            f"Left out the unnamed first column of {origin.path}, which labels the rows."
        )
        names, places = names[1:], places[1:]
    given, repeats = set(names), Counter[str]()
    for name, place in zip(names, places, strict=True):
        unique = name or f"Unnamed: {place}"
        while unique in origin.places or (unique != name and unique in given):
            repeats[name] += 1
            unique = f"{name}.{repeats[name]}"
        origin.places[unique] = int(place)
    if made_up := [name for name in origin.places if name not in given]:
        origin.notes.append(f"Unnamed or repeated columns of {origin.path} are called {made_up}.")
    return body[places].set_axis(list(origin.places), axis=1)


def _is_saved_index(labels: pd.Series) -> bool:
    text = labels.map(str).astype(TEXT) if labels.dtype == object else labels.fillna("")
    are_years = text[:1000].str.fullmatch(r"(19|20)\d\d").all()
    return bool(text.str.fullmatch(r"0|[1-9]\d*").all() and not are_years and text.is_unique)


def _find_ragged(body: pd.DataFrame, header: pd.DataFrame, origin: Origin) -> None:
    if not body.iloc[:, -1].hasnans and not header.iloc[:, -1].hasnans:
        return
    widths = body.count(axis=1).to_numpy()
    usual = np.bincount(widths).argmax()
    named = header.count(axis=1).max() if len(header) else usual
    is_odd = (widths != named) & (widths != usual)
    is_short, is_long = widths < named, is_odd & (widths > named)
    for rows, amount in ((is_short, "few"), (is_long, "many")):
        if rows.any():
            fact = f"{rows.sum():,} row(s) of {origin.path} have too {amount} cells, first on line "
            fact += str(body.index[rows.argmax()])
            if origin.delimiter == " ":
                raise ValueError(f"{fact}, and spaces do not show which. Write NA in the gaps.")
            origin.notes.append(f"{fact}.")
    # Some programs leave out the empty cells at the end of every row.
    if (widths < named).sum() > max(len(widths) / 4, 3):
        is_odd &= widths > named
    origin.ragged = np.flatnonzero(is_odd).tolist()


def _find_unkept(table: pd.DataFrame, origin: Origin) -> None:
    """What a workbook itself has not kept."""
    counts = Counter(place for line, place in origin.unsaved if line in table.index)
    for name, place in origin.places.items():
        if counts[place]:
            origin.unchecked.append(name)
            origin.notes.append(
                f"Column {name!r} of {origin.path} has {counts[place]:,} formulas with no saved "
                "result, so it is not checked. Open and save the workbook in a spreadsheet program."
            )
        if any(abs(cell) >= 10**15 for cell in table[name].tolist() if type(cell) is int):
            origin.notes.append(
                f"Column {name!r} of {origin.path} has integers beyond the 15 digits that a "
                "workbook keeps, so they may have been rounded. Store ids as text."
            )

"""Turn the lines of a workbook, or the rows of a frame, into a review's entries."""

from collections.abc import Hashable
from typing import Any

import pandas as pd

from ..source import cell_text
from . import layout
from .book import Book, StampedLine
from .entries import ALL_CELLS, Entry, IssueEntry, Review, is_accept
from .layout import COLUMN, CORRECTION, EMPTY, EXPECTED, NOTE, VERDICT, WHOLE_ROW
from .locating import Locator


def add_book(review: Review, book: Book) -> None:
    lines = [
        line
        for line in book.lines
        if line.is_reviewed or (not line.is_intact and (line.seal or book.was_saved_again))
    ]
    review.additions += book.additions
    for line in lines:
        if not line.number:
            review.add_issue(line.fingerprint, IssueEntry(_entry(line), line.of_cells, line.cells))
            review.additions += [f"changes on {line.where}"] * (not line.is_intact)
    if not (lines := [line for line in lines if line.number]):
        return
    locator = Locator(review.source, book.lines)
    for line, row in zip(lines, locator.rows_of(lines), strict=True):
        entry = _entry(line)
        if row is None:
            key = layout.digest(sorted((name, layout.plain(c)) for name, c in line.cells.items()))
            review.n_gone += key not in review.gone and (line.is_reviewed or bool(line.seal))
            review.gone[key] = line.cells
            continue
        review.additions += filter(None, [locator.addition(line, row)])
        for name, value in locator.typed_over(line, row):
            review.add((row, name), Entry(line.place, correction=value))
        if line.is_reviewed:
            text = line.typed(COLUMN)
            name = None if text == WHOLE_ROW else review.source.by_text.get(text, ALL_CELLS)
            review.add((row, name), _resolved(entry, name, line.cells.get(EXPECTED)))
            review.moved |= {row} - {line.number - 1}


def add_frame(review: Review, frame: pd.DataFrame) -> None:
    frame = frame.reset_index() if frame.index.name == "issue" else frame
    table = review.source.frame
    if not ({VERDICT, CORRECTION} & set(frame) and {"row", "issue"} & set(frame)):
        raise ValueError(
            "A frame of verdicts is some rows of `cells` or of `issues`, with a column "
            f"{VERDICT!r} or {CORRECTION!r} added. Got the columns {frame.columns.tolist()}."
        )
    if "row" in frame and not table.index.is_unique:
        raise ValueError("Verdicts by row need a table whose index labels are distinct.")
    for label, record in zip(frame.index, frame.to_dict("records"), strict=True):
        cells = {name: cell for name, cell in record.items() if pd.isna(cell) is not True}
        verdict = cell_text(cells.get(VERDICT, "")).strip().removesuffix(".0")
        correction = _correction(cells.get(CORRECTION, ""))
        entry = Entry(f"row {label!r} of the verdicts", verdict, "", correction).checked()
        if entry.label is None:
            continue
        if "row" not in cells:
            line = {layout.ISSUE: cells["issue"]}
            review.add_issue(layout.digest(cells["issue"]), IssueEntry(entry, None, line))
        elif _is_about(table, cells):
            name = cells.get("column", None if "column" in frame else ALL_CELLS)
            place = table.index.get_loc(cells["row"]), name
            review.add(place, _resolved(entry, name, cells.get(EXPECTED)))
        else:
            review.n_gone += 1


def _is_about(table: pd.DataFrame, cells: dict[str, Any]) -> bool:
    """Whether a row of `cells` fits the table as it is now."""
    if "column" in cells and cells["column"] not in table:
        raise ValueError(f"The verdicts name the column {cells['column']!r}, which is not there.")
    if cells["row"] not in table.index or not {"column", "value"} <= cells.keys():
        return cells["row"] in table.index
    now = table[cells["column"]].iloc[table.index.get_loc(cells["row"])]
    return layout.plain(now) == layout.plain(cells["value"])


def _entry(line: StampedLine) -> Entry:
    correction = _correction(line.typed(CORRECTION))
    return Entry(line.place, line.typed(VERDICT), line.typed(NOTE), correction).checked()


def _correction(cell: Any) -> Any:
    if not isinstance(cell, str):
        return cell
    return "" if cell.strip().lower() == EMPTY else cell if cell.strip() else None


def _resolved(entry: Entry, name: Hashable, expected: Any) -> Entry:
    """With the expected value in place of the word that accepts it."""
    if entry.correction is not None and name in (None, ALL_CELLS):
        raise ValueError(
            f"The correction on {entry.place} is for no single cell. Name its column or, in a "
            "workbook, type the right value over the cell itself, further along that line."
        )
    if not is_accept(entry.correction):
        return entry
    if expected is None:
        raise ValueError(f"There is no expected value to accept on {entry.place}. Type the value.")
    return entry._replace(correction=_correction(expected))

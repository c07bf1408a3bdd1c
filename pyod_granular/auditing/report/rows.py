"""Each row that the page lists, whole and with all that was found in it."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from ..findings import Issue
from ..source import cell_text
from .markup import with_excerpts
from .overview import Overview

MOST_COLUMNS = 500


class Mark(NamedTuple):
    level: str
    column: Hashable  # None for the whole row
    reason: str
    is_change: bool = False


class Row(NamedTuple):
    position: int
    marks: list[Mark]  # worst first
    cells: list[tuple[Hashable, str, str]]  # the column, its text, and its worst level or ""


def marks_by_row(
    overview: Overview, rows: np.ndarray, unusual: Mapping[int, str]
) -> dict[int, list[Mark]]:
    """Hints that the page has no room for are here too."""
    marks, source = defaultdict(list), overview.result.source
    for problem in overview.findings:
        if isinstance(problem.found, Issue):
            cells = problem.found.cells
            for cell in cells[cells.row.isin(rows)].itertuples():
                expected = source.written(cell.column, cell.expected)
                reason = with_excerpts(cell.reason, "", expected)
                marks[cell.row].append(Mark(problem.level, cell.column, reason))
        else:
            mark = Mark(problem.level, problem.found.change.column, problem.name, is_change=True)
            for row in rows[problem.found.rows[rows]].tolist():
                marks[row].append(mark)
    for row in unusual.keys() - marks.keys():
        for phrase in unusual[row].split(" | "):
            names = (n for n in source.cells if phrase.startswith((f"{n} = ", f"{n} is ")))
            marks[row].append(Mark("unusual", next(names, None), with_excerpts(phrase, "", "")))
    return marks


def whole_rows(overview: Overview, marks: dict[int, list[Mark]]) -> Iterator[Row]:
    """Of a very wide table, the marked cells and the first ones."""
    cells = overview.result.source.cells
    contents = cells.iloc[list(marks)].astype(object).to_numpy().tolist()
    for (row, own), values in zip(marks.items(), contents, strict=True):
        levels = {mark.column: mark.level for mark in reversed(own)}
        shown = [
            (name, cell_text(value), levels.get(name, ""))
            for place, (name, value) in enumerate(zip(cells.columns, values, strict=True))
            if place < MOST_COLUMNS or name in levels
        ]
        yield Row(row, own, shown)

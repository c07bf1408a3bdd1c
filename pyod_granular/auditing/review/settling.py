"""Hold what was said of a whole issue to the cells that the reviewer saw."""

from typing import Any

import pandas as pd

from ...utils.text import counted
from ..findings import Issue
from ..source import Source, cell_text
from . import layout
from .causes import bind_to_issues
from .entries import ALL_CELLS, Entry, IssueEntry, Place, Review, Shown, is_accept
from .layout import CORRECTION, EMPTY


def settle(review: Review, by_id: dict[str, Issue]) -> dict[Place, Entry]:
    """Gives the corrections of the issues whose cells are just those seen.

    Of another issue, the cells that were seen each take its correction, and its own line keeps a
    note. So no later workbook says anything of a cell that nobody has judged.
    """
    bind_to_issues(review, by_id)
    issues = {layout.digest(key): issue for key, issue in by_id.items()}
    corrections: dict[Place, Entry] = {}
    for key, said in review.on_issues.items():
        entry, issue = said.entry, issues.get(key)
        if entry.label != 1:
            continue
        listed = {(c.row, c.column): c.expected for c in issue.cells.itertuples()} if issue else {}
        seen = {place: listed[place] for place in _proven(said, issue, review.source)}
        moved = {}  # the cells whose expected value is no longer the one that was shown
        for row, name, expected, *_ in said.shown:
            if row is not None:
                seen[row, name] = now = listed.get((row, name))
                if not _is_same_value(review.source, name, expected, now):
                    moved[row, name] = expected
        if entry.correction is not None:
            own = _corrections(review, entry, seen | moved, is_listed=bool(issue))
            is_whole = _set_aside(review, said, len(seen)) == 0 and seen.keys() == listed.keys()
            if is_whole and not (moved and is_accept(entry.correction)):
                corrections |= own
                continue
            for place, each in own.items():
                review.add(place, each)
            text = cell_text(entry.correction) or EMPTY
            entry = entry.noting(f"corrected before: {text}")._replace(correction=None)
        if entry.verdict and listed.keys() - seen.keys():
            entry = entry.noting(f"verdict on earlier cells: {entry.verdict}")._replace(verdict="")
        review.on_issues[key] = said._replace(entry=entry)
    return corrections


def _proven(said: IssueEntry, issue: Issue | None, source: Source) -> list[Place]:
    """The cells that the issue's stamp vouches for, since a long issue shows only some."""
    if issue is None or any(each.row is None for each in said.shown):
        return []
    cells = issue.cells.sort_values("row", kind="stable")
    count, is_counted, _ = (said.of_cells or "").partition("x")
    if is_counted:  # the file may have grown at either end
        parts = (cells[: int(count)], cells[-int(count) :])
        cells = next(
            (p for p in parts if layout.cells_digest(p, source) == said.of_cells), cells[:0]
        )
    elif said.of_cells is not None and not (
        said.shown and said.of_cells == layout.values_digest(cells, source)
    ):
        return []
    return list(zip(cells.row, cells.column, strict=True))


def _corrections(
    review: Review, entry: Entry, seen: dict[Place, Any], is_listed: bool
) -> dict[Place, Entry]:
    """What was said of a cell itself comes first."""
    accepts, found, lacking = is_accept(entry.correction), {}, []
    for place, expected in seen.items():
        if review.overrules(place):
            continue
        if place[1] in (None, ALL_CELLS) or (accepts and pd.isna(expected)):
            lacking.append(place[0])
        else:
            found[place] = Entry(entry.place, correction=expected if accepts else entry.correction)
    what = "expected values to accept" if accepts else "single cells to correct"
    if lacking and len(lacking) == len(seen) and is_listed:
        raise ValueError(f"The issue on {entry.place} has no {what}. Correct it cell by cell.")
    if lacking:
        rows = ", ".join(review.source.labels(lacking))
        review.notes.append(f"Not applied, for lack of {what}: {entry.place}, in rows {rows}.")
    return found


def _set_aside(review: Review, said: IssueEntry, n_found: int) -> int:
    """Name the cells that the correction was for and does not reach, and count them."""
    gone: list[Shown] = [each for each in said.shown if each.row is None]
    for each in gone:
        if each.line is None or (CORRECTION in each.line and review.keep_for_later(each.line)):
            review.set_aside(said.entry, each.column, each.label)
    count, is_counted, _ = (said.of_cells or "").partition("x")
    n_cells = int(count) if is_counted else said.line.get("rows", 0)
    n_others = max(n_cells - n_found - len(gone), 0) if isinstance(n_cells, int) else 0
    if n_others or not (n_found or gone):
        cells = counted(n_others, "further cell") if n_others else "the cells"
        review.unapplied[f"{cells} of {said.line.get(layout.ISSUE)!r} ({said.entry.place})"] = []
    return len(gone) + n_others


def _is_same_value(source: Source, name: Any, shown: Any, now: Any) -> bool:
    is_cell = name in source.cells
    return not is_cell or source.written(name, shown) == source.written(name, now)

"""What a review does to the issues: it clears some cells, and corrects others."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ...utils.text import counted
from ..findings import Issue
from .entries import Entry, Place, Review, is_accept


class Outcome(NamedTuple):
    unreviewed: dict[str, Issue]
    issues: dict[str, Issue]  # without what is fine
    corrections: dict[Place, Any]  # "" empties a cell
    notes: list[str]


def outcome_of(review: Review, issues: dict[str, Issue]) -> Outcome:
    n_stale = review.drop_stale_corrections(issues)
    if not (review.on_cells or review.on_issues):
        return Outcome(issues, issues, {}, [])
    kept, corrections, n_fine, n_silenced = {}, dict[Place, Any](), 0, 0
    for issue_id, issue in issues.items():
        entry = review.entry_on(issue_id) or Entry("")
        label, places = entry.label, zip(issue.cells.row, issue.cells.column, strict=True)
        is_kept = np.array([review.label_of(place, label) != 0 for place in places])
        if is_kept.any():
            kept[issue_id] = replace(issue, cells=issue.cells[is_kept])
            corrections.update(_corrections(kept[issue_id], entry))
        n_fine += int(np.count_nonzero(~is_kept))
        n_silenced += label == 0
    for place, entry in review.on_cells.items():
        if entry.correction is not None:
            corrections[place] = entry.correction
    notes = []
    if n_fine:
        whole = f", with {counted(n_silenced, 'whole issue')}" * (n_silenced > 0)
        notes.append(
            f"Not listed, as the review found them fine: {counted(n_fine, 'cell')}{whole}."
        )
    if n_stale:
        stale = counted(n_stale, "issue")
        notes.append(f"Set aside the correction of {stale}, whose cells are not those reviewed.")
    return Outcome(
        issues, kept, dict(sorted(corrections.items(), key=lambda item: item[0][0])), notes
    )


def _corrections(issue: Issue, entry: Entry) -> Iterator[tuple[Place, Any]]:
    if entry.correction is None:
        return
    cells, accepts = issue.cells[issue.cells.column.notna()], is_accept(entry.correction)
    cells = cells[cells.expected.notna()] if accepts else cells
    if cells.empty:
        lacking = "expected values to accept" if accepts else "single cells to correct"
        raise ValueError(f"The issue on {entry.place} has no {lacking}. Correct it cell by cell.")
    for row, name, expected in zip(cells.row, cells.column, cells.expected, strict=True):
        yield (row, name), expected if accepts else entry.correction

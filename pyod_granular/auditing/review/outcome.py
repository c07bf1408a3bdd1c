"""What a review does to the issues: it clears some cells, and corrects others."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ...utils.text import counted
from ..findings import Issue
from .entries import Entry, Place, Review
from .settling import settle


class Outcome(NamedTuple):
    unreviewed: dict[str, Issue]
    issues: dict[str, Issue]  # without what is fine
    corrections: dict[Place, Any]  # "" empties a cell
    notes: list[str]


def outcome_of(review: Review, issues: dict[str, Issue]) -> Outcome:
    entries, kept, n_fine, n_silenced = settle(review, issues), dict(issues), 0, 0
    for issue_id, issue in issues.items() if review.on_cells or review.on_issues else ():
        entry = review.entry_on(issue_id) or Entry("")
        label, places = entry.label, zip(issue.cells.row, issue.cells.column, strict=True)
        is_kept = np.array([review.label_of(place, label) != 0 for place in places])
        kept[issue_id] = replace(issue, cells=issue.cells[is_kept])
        if not is_kept.any():
            del kept[issue_id]
        n_fine += int(np.count_nonzero(~is_kept))
        n_silenced += label == 0
    entries |= {place: e for place, e in review.on_cells.items() if e.correction is not None}
    corrections = {
        place: review.as_in(place[1], entries[place].correction)
        for place in sorted(entries, key=lambda place: place[0])
    }
    notes, name = [], review.source.name
    if n_fine:
        whole = f", with {counted(n_silenced, 'whole issue')}" * (n_silenced > 0)
        notes.append(
            f"Not listed, as the review found them fine: {counted(n_fine, 'cell')}{whole}."
        )
    if review.n_gone:
        verdicts = counted(review.n_gone, "verdict")
        notes.append(f"Set aside {verdicts} on rows that are gone from {name}, or have changed.")
    if review.unapplied:
        named = (
            f"{what} in row{'s' * (len(rows) > 1)} {', '.join(rows)}" if rows else what
            for what, rows in review.unapplied.items()
        )
        notes.append(f"Corrections that were not applied: {'; '.join(named)}.")
    return Outcome(issues, kept, corrections, notes)

"""What a review does to the issues: it clears some cells, and corrects others."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ...utils.listing import named
from ...utils.text import counted
from ..changes import Difference
from ..findings import Change, Issue
from .causes import is_silenced, silenced
from .entries import Entry, Place, Review
from .settling import settle


class Outcome(NamedTuple):
    unreviewed: dict[str, Issue]
    issues: dict[str, Issue]  # without what is fine
    changes: list[Change]  # without those that were accepted
    corrections: dict[Place, Any]  # "" empties a cell
    notes: list[str]


def outcome_of(review: Review, issues: dict[str, Issue], changed: list[Difference]) -> Outcome:
    entries, kept, n_fine = settle(review, issues), dict(issues), 0
    digests = silenced(review)
    for issue_id, issue in issues.items() if review.on_cells or digests else ():
        labels = {c: 0 for c in issue.cells.cause.unique() if is_silenced(c, issue.level, digests)}
        cells = issue.cells.itertuples()
        is_kept = np.array(
            [review.label_of((c.row, c.column), labels.get(c.cause)) != 0 for c in cells]
        )
        kept[issue_id] = replace(issue, cells=issue.cells[is_kept])
        if not is_kept.any():
            del kept[issue_id]
        n_fine += int(np.count_nonzero(~is_kept))
    accepted = [
        each.change
        for each in changed
        if is_silenced(each.cause, each.change.level, digests)
        or (review.entry_on(each.change.id) or Entry("")).label == 0
    ]
    entries |= {place: e for place, e in review.on_cells.items() if e.correction is not None}
    corrections = {
        place: review.as_in(place[1], entries[place].correction)
        for place in sorted(entries, key=lambda place: place[0])
    }
    notes, name = [], review.source.name
    if n_fine:
        notes.append(f"Not listed, as the review found them fine: {counted(n_fine, 'cell')}.")
    if accepted:
        notes.append(f"Changes that the review accepted: {named(each.id for each in accepted)}.")
    if review.n_gone:
        verdicts = counted(review.n_gone, "verdict")
        notes.append(f"Set aside {verdicts} on rows that are gone from {name}, or have changed.")
    if review.unapplied:
        listed = (
            f"{what} in row{'s' * (len(rows) > 1)} {', '.join(rows)}" if rows else what
            for what, rows in review.unapplied.items()
        )
        notes.append(f"Corrections that were not applied: {'; '.join(listed)}.")
    return Outcome(
        issues, kept, [e.change for e in changed if e.change not in accepted], corrections, notes
    )

"""Turn the rows of a frame into a review's entries."""

import secrets
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from ..findings import Issue
from ..source import Source, cell_text
from . import layout
from .entries import ALL_CELLS, Entry, IssueEntry, Review, Shown, as_correction
from .layout import CORRECTION, EXPECTED, VERDICT
from .records import Claim, Finder, n_alike, records_of

_BYSTANDERS = 30


class Seen(str):
    """The audit that a frame's rows come from, kept in its `attrs`. It is saved as mere text."""

    source: Source
    issues: dict[str, Issue]

    @classmethod
    def of(cls, source: Source, issues: dict[str, Issue]) -> Self:
        seen = cls(secrets.token_hex(8))
        seen.source, seen.issues = replace(source, frame=source.frame.copy(deep=False)), issues
        return seen

    def __deepcopy__(self, _: Any) -> Self:
        return self

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return str, (str(self),)

    @cached_property
    def _n_copies(self) -> np.ndarray:
        return n_alike(self.source.cells)

    def rows_in(self, source: Source, cells: list[tuple[int, Any, Entry]]) -> list[int | None]:
        """Where the rows of these cells are now."""
        others = np.setdiff1d(np.arange(len(self.source.frame)), [row for row, *_ in cells])
        others = np.random.default_rng(0).permutation(others)
        rarest = others[np.argsort(self._n_copies[others], kind="stable")]
        finder = Finder(source, records_of(self.source, rarest[:_BYSTANDERS], self._n_copies))
        records = records_of(self.source, [row for row, *_ in cells], self._n_copies)
        found, claims = finder.rows_of(records), []
        for record, (_, name, entry) in zip(records, cells, strict=True):
            claims.append(
                Claim(record, frozenset([name]), repr(entry.correction)) if entry.label else None
            )
        doubtful = finder.doubtful({c: found.get(c.record, -1) for c in claims if c})
        return [
            None if c in doubtful else found.get(r) for r, c in zip(records, claims, strict=True)
        ]


def add_frame(review: Review, frame: pd.DataFrame) -> None:
    seen = frame.attrs.get("audit")
    seen = seen if isinstance(seen, Seen) else None
    frame = frame.reset_index() if frame.index.name == "issue" else frame
    frame = frame.rename(columns={"id": "issue"}) if "row" not in frame else frame
    source, index = review.source, (seen.source if seen else review.source).frame.index
    if not ({VERDICT, CORRECTION} & set(frame) and {"row", "issue"} & set(frame)):
        raise ValueError(
            "A frame of verdicts is some rows of `cells`, `issues` or `changes`, with a column "
            f"{VERDICT!r} or {CORRECTION!r} added. Got the columns {frame.columns.tolist()}."
        )
    if "row" in frame and not index.is_unique:
        raise ValueError("Verdicts by row need a table whose index labels are distinct.")
    said, places = [], []
    for label, record in zip(frame.index, frame.to_dict("records"), strict=True):
        cells = {name: cell for name, cell in record.items() if pd.isna(cell) is not True}
        verdict = cell_text(cells.get(VERDICT, "")).strip().removesuffix(".0")
        correction = as_correction(cells.get(CORRECTION, ""))
        entry = Entry(f"row {label!r} of the verdicts", verdict, "", correction).checked()
        name = cells.get("column", None if "column" in frame else ALL_CELLS)
        if entry.label is None:
            continue
        if "row" not in cells:
            review.add_issue(
                layout.digest(cells["issue"]), _on_issue(entry, cells["issue"], seen, source)
            )
        elif "column" in cells and name not in source.frame:
            raise ValueError(f"The verdicts name the column {name!r}, which is not there.")
        elif cells["row"] in index:
            said.append(record)
            places.append(
                (index.get_loc(cells["row"]), name, entry.resolved(name, cells.get(EXPECTED)))
            )
        else:
            review.set_aside(entry, name, cells["row"])
    rows = seen.rows_in(source, places) if seen and places else [row for row, *_ in places]
    for record, row, (_, name, entry) in zip(said, rows, places, strict=True):
        if row is not None and "value" in record and name in source.frame:
            row = row if layout.is_same(source.frame[name].iloc[row], record["value"]) else None
        if row is None:
            review.set_aside(entry, name, record["row"])
        else:
            review.add((row, name), entry)


def _on_issue(entry: Entry, issue_id: str, seen: Seen | None, source: Source) -> IssueEntry:
    line = {layout.ISSUE: issue_id}
    if seen and (issue := seen.issues.get(issue_id)):
        line[layout.CAUSES] = layout.causes_text(issue.cells.cause, issue.level)
    if not (seen and entry.label and issue_id in seen.issues):
        return IssueEntry(entry, None, line)
    cells = seen.issues[issue_id].cells
    rows = seen.rows_in(source, [(c.row, c.column, entry) for c in cells.itertuples()])
    shown = map(Shown, rows, cells.column, cells.expected, seen.source.labels(cells.row))
    return IssueEntry(entry, "", line, tuple(shown))

"""What a reviewer said of cells, rows and issues."""

import re
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pandas as pd

from ..findings import Issue
from ..source import Source, cell_text
from .layout import ACCEPT, EMPTY, NOTE, Line, cells_digest, digest, plain

ALL_CELLS = "(all cells)"  # in place of a column: the verdict is on all that is listed in the row

Place = tuple[int, Hashable]  # a row's position, and a column, ALL_CELLS or None for a whole row

_WORDS = {1: "yes|y|true|1|ja|oui|s[ií]|sim|да|はい", 0: "no|n|false|0|nein|non|n[aã]o|нет|いいえ"}
_REMARK = r"[.!]*|(?:[,;:.!]\s|\s[-\u2013\u2014(]).*"  # "yes, a typo", but not "no idea"


class Entry(NamedTuple):
    """`place` says where it was typed, for messages."""

    place: str
    verdict: str = ""
    note: str = ""
    correction: Any = None  # "" empties the cell

    @property
    def label(self) -> int | None:
        """1 if it is wrong, and 0 if it is fine. What is corrected was wrong."""
        for label, words in _WORDS.items():
            if re.fullmatch(f"(?is)(?:{words})(?:{_REMARK})", self.verdict):
                return label
        if self.verdict:
            raise ValueError(
                f"The verdict {self.verdict!r} on {self.place} is neither yes nor no. Correct it, "
                f"or move it to the column {NOTE!r}."
            )
        return None if self.correction is None else 1

    def checked(self) -> "Entry":
        if self.label == 0 and self.correction is not None:
            raise ValueError(
                f"On {self.place}, the verdict says that nothing is wrong, but there is a "
                "correction. Clear one of the two."
            )
        return self

    def joined(self, other: "Entry") -> "Entry":
        """With another on the same thing, from another line or workbook."""
        corrections = {plain(e.correction) for e in (self, other) if e.correction is not None}
        if {self.label, other.label} == {0, 1} or len(corrections) > 1:
            what = "corrections" if len(corrections) > 1 else "verdicts"
            raise ValueError(f"The {what} on {self.place} and on {other.place} disagree.")
        return Entry(
            self.place,
            _joined(self.verdict, other.verdict),
            _joined(self.note, other.note),
            other.correction if self.correction is None else self.correction,
        )

    def holds(self, other: "Entry") -> bool:
        """Whether it says all that the other does."""
        has_correction = other.correction is None or (
            self.correction is not None and plain(self.correction) == plain(other.correction)
        )
        return (
            has_correction and _holds(self.verdict, other.verdict) and _holds(self.note, other.note)
        )


class IssueEntry(NamedTuple):
    """An entry on a whole issue. Its correction holds only for the cells that were shown."""

    entry: Entry
    of_cells: str | None  # their digest. None stands for the cells as they are now
    line: Line


@dataclass
class Review:
    """All that was said of one table, in any number of workbooks and frames."""

    source: Source
    on_cells: dict[Place, Entry] = field(default_factory=dict)
    on_issues: dict[str, IssueEntry] = field(default_factory=dict)  # by the digest of the id
    gone: dict[str, Line] = field(default_factory=dict)  # lines on rows that are not in the table
    n_gone: int = 0
    moved: set[int] = field(default_factory=set)
    additions: list[str] = field(default_factory=list)  # typed, but neither verdict nor correction
    notes: list[str] = field(default_factory=list)

    def add(self, place: Place, entry: Entry) -> None:
        self.on_cells[place] = self.on_cells.get(place, entry).joined(entry)

    def add_issue(self, key: str, new: IssueEntry) -> None:
        if new.entry != Entry(new.entry.place):
            old = self.on_issues.get(key, new)
            deciding = new if old.entry.correction is None else old
            self.on_issues[key] = deciding._replace(entry=old.entry.joined(new.entry))

    @property
    def labels(self) -> pd.Series:
        """By row: 1 if anything in it is wrong, and 0 if all that was judged is fine."""
        found: dict[int, int] = {}
        for (row, _), entry in self.on_cells.items():
            if (label := entry.label) is not None:
                found[row] = max(found.get(row, 0), label)
        return pd.Series(found, dtype=float)

    def entry_on(self, issue_id: str) -> Entry | None:
        found = self.on_issues.get(digest(issue_id))
        return found.entry if found else None

    def label_of(self, place: Place, of_issue: int | None) -> int | None:
        """A verdict on a cell outweighs one on its row, and that outweighs one on its issue."""
        for key in (place, (place[0], ALL_CELLS)):
            if key in self.on_cells and (label := self.on_cells[key].label) is not None:
                return label
        return of_issue

    def drop_stale_corrections(self, by_id: dict[str, Issue]) -> int:
        """A whole issue's correction becomes a note once the issue has other cells, or none.

        Returns the number of those that have other cells.
        """
        issues, n_stale = {digest(key): issue for key, issue in by_id.items()}, 0
        for key, (entry, of_cells, line) in self.on_issues.items():
            if entry.correction is None or (
                key in issues and of_cells in (None, cells_digest(issues[key], self.source))
            ):
                continue
            note = _joined(entry.note, f"corrected before: {cell_text(entry.correction) or EMPTY}")
            self.on_issues[key] = IssueEntry(entry._replace(note=note, correction=None), "", line)
            n_stale += key in issues
        return n_stale

    def holds(self, other: "Review") -> bool:
        """Whether it says all that the other does."""
        own = self._entries()
        is_kept = (key in own and own[key].holds(entry) for key, entry in other._entries().items())
        return other.gone.keys() <= self.gone.keys() and all(is_kept)

    def _entries(self) -> dict[Any, Entry]:
        return self.on_cells | {key: each.entry for key, each in self.on_issues.items()}


def is_accept(correction: Any) -> bool:
    return isinstance(correction, str) and correction.strip().lower() == ACCEPT


def _joined(first: str, second: str) -> str:
    if _holds(first, second):
        return first
    return second if _holds(second, first) else f"{first}; {second}"


def _holds(whole: str, part: str) -> bool:
    return not part or f"; {part}; " in f"; {whole}; "

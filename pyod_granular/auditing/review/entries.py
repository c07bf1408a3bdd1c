"""What a reviewer said of cells, rows and issues."""

import re
from collections.abc import Hashable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from ..source import Source, cell_text
from .layout import ACCEPT, EMPTY, NOTE, Line, Percentage, digest, plain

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

    def resolved(self, name: Hashable, expected: Any) -> "Entry":
        """On a cell: with the expected value in place of the word that accepts it."""
        if self.correction is not None and name in (None, ALL_CELLS):
            raise ValueError(
                f"The correction on {self.place} is for no single cell. Name its column or, in a "
                "workbook, type the right value over the cell itself, further along that line."
            )
        if not is_accept(self.correction):
            return self
        if expected is None:
            raise ValueError(
                f"There is no expected value to accept on {self.place}. Type the value."
            )
        return self._replace(correction=as_correction(expected))

    def noting(self, remark: str) -> "Entry":
        return self._replace(note=_joined(self.note, remark))

    def joined(self, other: "Entry") -> "Entry":
        """With another on the same thing, from another line or workbook."""
        corrections = {_key(e.correction) for e in (self, other) if e.correction is not None}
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
            self.correction is not None and _key(self.correction) == _key(other.correction)
        )
        return (
            has_correction and _holds(self.verdict, other.verdict) and _holds(self.note, other.note)
        )


class Shown(NamedTuple):
    """A cell of an issue, as the reviewer saw it."""

    row: int | None  # where its record is now
    column: Hashable
    expected: Any
    label: str  # of its row, then
    line: Line | None = None  # in a workbook


class IssueEntry(NamedTuple):
    """An entry on a whole issue. A yes or a correction holds only for the cells that were seen."""

    entry: Entry
    of_cells: str | None  # their digest. None stands for the cells as they are now
    line: Line
    shown: tuple[Shown, ...] = ()


@dataclass
class Review:
    """All that was said of one table, in any number of workbooks and frames."""

    source: Source
    on_cells: dict[Place, Entry] = field(default_factory=dict)
    on_issues: dict[str, IssueEntry] = field(default_factory=dict)  # by the digest of the id
    gone: dict[str, Line] = field(default_factory=dict)  # lines on rows that are not in the table
    n_gone: int = 0
    unapplied: dict[str, list[str]] = field(default_factory=dict)  # corrections, and their rows
    paths: list[Path] = field(default_factory=list)
    moved: set[int] = field(default_factory=set)
    additions: list[str] = field(default_factory=list)  # typed, but neither verdict nor correction
    notes: list[str] = field(default_factory=list)

    def add(self, place: Place, entry: Entry) -> None:
        entry = entry._replace(correction=self.as_in(place[1], entry.correction))
        self.on_cells[place] = self.on_cells.get(place, entry).joined(entry)

    def as_in(self, name: Hashable, correction: Any) -> Any:
        """A workbook stores a typed 12% as 0.12. Among cells such as "7%", it is 12."""
        if not isinstance(correction, Percentage):
            return correction
        if not self.source.is_in_percent(name):
            return float(correction)
        return self.source.written(name, float(f"{100 * correction:.15g}")).removesuffix("%") + "%"

    def keep_for_later(self, line: Line) -> bool:
        """A line whose row is not in the table. Tells whether it is a new one."""
        key = digest(sorted((name, plain(cell)) for name, cell in line.items()))
        is_new, self.gone[key] = key not in self.gone, line
        return is_new

    def set_aside(
        self, entry: Entry, name: Hashable, label: Any, is_typed_over: bool = False
    ) -> None:
        self.n_gone += 1
        asked = ["what was typed over a cell"] * is_typed_over
        if entry.correction is not None:
            asked.append(f"{name} = {cell_text(entry.correction) or EMPTY}")
        for what in asked:
            self.unapplied.setdefault(f"{what} ({entry.place})", []).append(cell_text(label))

    def add_issue(self, key: str, new: IssueEntry) -> None:
        if new.entry != Entry(new.entry.place):
            old = self.on_issues.get(key, new)
            deciding = new if old.entry.correction is None else old
            if old is not new and None not in (old.entry.correction, new.entry.correction):
                deciding = old._replace(shown=old.shown + new.shown)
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

    def overrules(self, place: Place) -> bool:
        """Whether a cell is fine or has its own correction, whatever is said of its issue."""
        own = self.on_cells.get(place)
        return self.label_of(place, None) == 0 or bool(own and own.correction is not None)

    def holds(self, other: "Review") -> bool:
        """Whether it says all that the other does."""
        own = self._entries()
        is_kept = (key in own and own[key].holds(entry) for key, entry in other._entries().items())
        return other.gone.keys() <= self.gone.keys() and all(is_kept)

    def _entries(self) -> dict[Any, Entry]:
        return self.on_cells | {key: each.entry for key, each in self.on_issues.items()}


def as_correction(cell: Any, blank: str | None = None) -> Any:
    if not isinstance(cell, str):
        return cell
    return "" if cell.strip().lower() == EMPTY else cell if cell.strip() else blank


def _key(correction: Any) -> str:
    """Long integers differ beyond the digits that `plain` has."""
    return (
        str(correction)
        if type(correction) is int and abs(correction) >= 10**15
        else plain(correction)
    )


def is_accept(correction: Any) -> bool:
    return isinstance(correction, str) and correction.strip().lower() == ACCEPT


def _joined(first: str, second: str) -> str:
    if _holds(first, second):
        return first
    return second if _holds(second, first) else f"{first}; {second}"


def _holds(whole: str, part: str) -> bool:
    return not part or f"; {part}; " in f"; {whole}; "

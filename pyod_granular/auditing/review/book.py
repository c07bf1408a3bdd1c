"""Read a review workbook as lines, however it was sorted, renamed or saved."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..source import cell_text
from . import layout
from .entries import Entry, as_correction
from .layout import (
    CORRECTION,
    FINGERPRINT,
    ISSUE,
    ISSUE_FINGERPRINT,
    NOTE,
    OWN,
    OWN_UNSEALED,
    ROW,
    UNSAVED,
    VERDICT,
)
from .records import Record

if TYPE_CHECKING:
    from ...reading.sheet_xml import Package

_MOST_TITLE_LINES = 20
# Each with the parts of the archive that hold it, and its elements there.
_ATTACHMENTS = {
    "a comment": (("xl/comments", "xl/threadedcomments"), ".//*[@ref]"),
    "a picture": (("xl/drawings/drawing",), "*"),
    "a formula": (("xl/worksheets/",), ".//{*}f"),
}
_ERROR = re.compile(r"#[A-Z/0]+[!?]")


@dataclass(frozen=True)
class StampedLine:
    """A line that a report wrote, as it is now."""

    path: Path
    sheet: str
    where: str  # in that workbook
    headings: list[str]
    cells: dict[str, Any]  # those that are filled, by heading
    number: int  # of its row, from 1, when it was written; 0 for an issue
    fingerprint: str
    seal: str  # "" for a line of release 0.2.0
    of_cells: str = ""  # an issue's `cells_digest`
    n_copies: int = 1  # of its row

    def typed(self, heading: str) -> Any:
        """What one of the report's own columns holds. Only a correction keeps its type."""
        cell = self.cells.get(heading, "") if self.seal or heading in OWN_UNSEALED else ""
        return cell if heading == CORRECTION else cell_text(cell).strip()

    @property
    def place(self) -> str:
        return f"{self.where} in {self.path}"

    @property
    def record(self) -> Record:
        return Record(self.number, self.fingerprint, self.n_copies)

    @cached_property
    def entry(self) -> Entry:
        correction = as_correction(self.checked(self.typed(CORRECTION)))
        return Entry(self.place, self.typed(VERDICT), self.typed(NOTE), correction).checked()

    def checked(self, typed: Any) -> Any:
        """What was typed, unless it is a formula that gave no value."""
        if isinstance(typed, str) and (typed == UNSAVED or _ERROR.fullmatch(typed)):
            raise ValueError(f"On {self.place} there is {typed}. Type the value itself.")
        return typed

    @property
    def is_reviewed(self) -> bool:
        return any(self.typed(heading) != "" for heading in (VERDICT, CORRECTION, NOTE))

    @cached_property
    def is_intact(self) -> bool:
        """Whether it is known that nothing was typed outside the columns that are meant for it."""
        return self.seal == layout.seal(self.cells)


@dataclass
class Book:
    """`additions` names what is in the workbook but on no stamped line."""

    path: Path
    lines: list[StampedLine] = field(default_factory=list)
    additions: list[str] = field(default_factory=list)
    is_report: bool = False
    takes_verdicts: bool = False
    shows_percentages: bool = True

    @classmethod
    def read(cls, path: Path) -> "Book":
        from .grids import read_grids

        book = cls(path)
        grids, book.shows_percentages = read_grids(path)
        others = {name: grid for name, grid in grids.items() if not book._add(name, grid)}
        is_sealed = any(line.seal for line in book.lines)
        for name, grid in others.items():
            texts = [text for text in map(layout.plain, grid.flat) if text]
            has_seal = any(text.startswith(layout.SUMMARY_SEAL) for text in texts[-1:])
            if has_seal or (name == layout.SUMMARY and is_sealed):
                if texts and texts[-1] != layout.summary_seal(texts[:-1]):
                    book.additions.append(f"changes in the sheet {name!r}")
            elif texts and name != layout.SUMMARY:
                book.additions.append(f"a sheet {name!r}")
        return book

    def attachments(self) -> list[str]:
        """What a workbook can hold beside its cells' values. Reports have none of it."""
        package = self._package()
        return [
            what
            for what, (parts, path) in _ATTACHMENTS.items()
            for name in package.members
            if name.startswith(parts) and name.endswith(".xml")
            if what != "a formula" or package.may_have_formulas(name)
            if package.parse(name).find(path) is not None
        ]

    @cached_property
    def was_saved_again(self) -> bool:
        """Whether another program has had it. Without seals, nothing else tells."""
        package, part = self._package(), "docprops/core.xml"
        if part not in package.members:
            return True
        facts = package.parse(part)
        author, made, changed = (
            facts.findtext("{*}" + n) for n in ("lastModifiedBy", "created", "modified")
        )
        return author != "" or made != changed

    def _package(self) -> "Package":
        from ...reading.sheet_xml import Package

        return Package(self.path.read_bytes())

    def _add(self, sheet: str, grid: np.ndarray) -> bool:
        """Take the lines of a sheet, if it has a column of stamps."""
        rows = grid.tolist()
        for start, row in enumerate(rows[:_MOST_TITLE_LINES]):
            names = [cell_text(cell).strip() for cell in row]
            names = [each.lower() if each.lower() in OWN else each for each in names]
            if stamps := {FINGERPRINT, ISSUE_FINGERPRINT} & set(names):
                self._add_lines(sheet, names, stamps.pop(), rows[start + 1 :], start + 2)
                if any(layout.plain(cell) for above in rows[:start] for cell in above):
                    self.additions.append(f"lines above the headings of {sheet!r}")
                return True
        return False

    def _add_lines(self, sheet: str, names: list[str], key: str, rows: list, first: int) -> None:
        self.is_report = True
        self.takes_verdicts |= VERDICT in names and key == FINGERPRINT
        for name in {ROW, FINGERPRINT, VERDICT, NOTE, CORRECTION} & set(names):
            if names.count(name) > 1:
                where = f"Sheet {sheet!r} of {self.path}"
                raise ValueError(f"{where} has two columns {name!r}. Rename one.")
        # A column without a heading, or with another's, must not hide what it holds.
        names = [
            name if name and name not in names[:place] else f"{name} (column {place + 1})".strip()
            for place, name in enumerate(names)
        ]
        for number, row in enumerate(rows, first):
            cells = {name: cell for name, cell in zip(names, row, strict=True) if cell != ""}
            where = f"line {number} of {sheet!r}"
            if found := layout.STAMP.fullmatch(cell_text(cells.get(key, "")).strip()):
                self.lines.append(_stamped(self.path, sheet, where, names, cells, found))
            elif any(cell_text(cells.get(name, "")).strip() for name in (VERDICT, CORRECTION)):
                raise ValueError(
                    f"The verdict on {where} in {self.path} has no {key!r} beside it. Was the "
                    "sheet sorted without all its columns? Undo that, or clear the line."
                )
            elif cells:
                self.additions.append(f"a line {number} in {sheet!r}")


def _stamped(
    path: Path,
    sheet: str,
    where: str,
    names: list[str],
    cells: dict[str, Any],
    stamp: re.Match[str],
) -> StampedLine:
    number, n_copies, fingerprint, seal, of_id, of_cells, issue_seal = stamp.groups("")
    line = StampedLine(
        path,
        sheet,
        where,
        names,
        cells,
        int(number or 0),
        fingerprint or of_id,
        seal or issue_seal,
        of_cells,
        int(n_copies or 1),
    )
    label = cells.get(ROW if number else ISSUE)
    if label is not None and line.is_reviewed:
        fits = line.seal.startswith(layout.seal_start(cells)) if line.seal else None
        if not (layout.plain(label) == number if fits is None else fits):
            raise ValueError(
                f"On {line.place}, the fingerprint is not that of {cell_text(label)!r}. Was the "
                "sheet sorted without all its columns? Undo that, or clear the line."
            )
    return line

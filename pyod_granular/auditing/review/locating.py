"""Find the rows that a workbook's lines are about, and what was typed over their cells."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from typing import Any

import numpy as np

from ..source import Source
from . import layout
from .book import StampedLine
from .entries import ALL_CELLS, is_accept
from .layout import COLUMN, EXPECTED, OWN, OWN_UNSEALED, VALUE, WHOLE_ROW, is_same
from .records import Claim, Finder, Record, fingerprints

_MENDED_SHARE = 0.25  # of its other cells may have changed, for a row to count as the same one
_KEY_SHARE = 0.97  # of the rows are told apart by columns that identify them


class Locator:
    """Rows are known by their positions in the table as it is now."""

    def __init__(self, source: Source, lines: list[StampedLine]) -> None:
        """`lines` are all that a workbook has."""
        self.source, self.lines = source, [line for line in lines if line.number]
        self._headings = {
            is_sealed: layout.headings(source.cells.columns, OWN if is_sealed else OWN_UNSEALED)
            for is_sealed in (True, False)
        }
        # A stamp before release 0.4.0 does not count its row's copies, but the lines may show them.
        self._n_shown = Counter(fingerprint for _, fingerprint, _ in {x.record for x in self.lines})

    def column_of(self, line: StampedLine) -> Hashable:
        text = line.typed(COLUMN)
        return None if text == WHOLE_ROW else self.source.by_text.get(text, ALL_CELLS)

    def rows_of(self, lines: list[StampedLine]) -> list[int | None]:
        """None for a row that is gone, or that cannot be told from another."""
        changing = {
            x.fingerprint for x in lines if x.entry.correction is not None or not x.is_intact
        }
        others = [
            x for x in self.lines if x.fingerprint not in changing and x.sheet != layout.EARLIER
        ]
        finder = Finder(self.source, {line.record for line in others})
        found = finder.rows_of((line.record for line in lines), lambda: self._candidates(lines))
        on_record = defaultdict(list)
        for line in lines:
            on_record[line.record].append(line)
        claims = [self._claim(line, found.get(line.record)) for line in lines]
        pairs = list(zip(lines, claims, strict=True))
        doubtful = finder.doubtful({c: found.get(x.record, -1) for x, c in pairs if c})
        rows = []
        for line, claim in pairs:
            row = found.get(line.record)
            # A row that has its correction must not hand that on to a copy of its old self.
            if claim and row not in (None, line.number - 1) and self._is_corrected(line):
                row = None
            if row is None:
                row = self._mended(line, on_record[line.record], finder)
            rows.append(None if claim in doubtful else row)
        return rows

    def typed_over(self, line: StampedLine, row: int) -> list[tuple[Hashable, Any]]:
        """The columns in which a line does not have what the table has, and what it has."""
        return [
            (name, line.checked(line.cells.get(heading, "")))
            for heading, (name, content) in self._copies(line, row).items()
            if not is_same(line.cells.get(heading, ""), content)
        ]

    def has_what_was_typed(self, line: StampedLine) -> bool:
        """Whether the row in a line's place is the line itself, with what was typed over it."""
        return not line.is_intact and self._differing(line, []) == []

    def addition(self, line: StampedLine, row: int) -> str | None:
        """What else was typed on a line, which no new report would have."""
        if line.is_intact:
            return None
        written = {heading: content for heading, (_, content) in self._copies(line, row).items()}
        known = {*written, *(OWN if line.seal else OWN_UNSEALED)}
        if added := [heading for heading in line.cells if heading not in known]:
            return f"a column {added[0]!r}"
        if line.seal and line.seal != layout.seal(line.cells | written):
            return f"changes to the report's own columns, on {line.where}"
        return None

    def _copies(self, line: StampedLine, row: int) -> dict[str, tuple[Hashable, Any]]:
        """By heading, the table's cells that an edited line shows, with their columns."""
        if line.is_intact:
            return {}
        found = {h: (name, content) for name, (h, content) in self._contents(line, row).items()}
        if (name := self.source.by_text.get(line.typed(COLUMN))) is not None:
            found[VALUE] = name, self.source.texts([row], name)[0]
        return {heading: each for heading, each in found.items() if heading in line.headings}

    def _contents(self, line: StampedLine, row: int) -> dict[Hashable, tuple[str, Any]]:
        return {
            name: (heading, layout.contents(self.source, slice(row, row + 1), name)[0])
            for name, heading in self._headings[bool(line.seal)].items()
        }

    def _claim(self, line: StampedLine, row: int | None) -> Claim | None:
        typed = {} if row is None else dict(self.typed_over(line, row))
        if line.entry.label:
            typed[self.column_of(line)] = line.entry.correction
        n_copies = max(line.n_copies, self._n_shown[line.fingerprint])
        record = Record(line.number, line.fingerprint, n_copies)
        return Claim(record, frozenset(typed), repr([*typed.values()])) if typed else None

    def _is_corrected(self, line: StampedLine) -> bool:
        """Whether the row in a line's place already has what the line asks for."""
        if line.entry.correction is None:
            return self.has_what_was_typed(line)
        return self._differing(line, [line]) == []

    def _differing(self, line: StampedLine, beside: list[StampedLine]) -> list[Hashable] | None:
        """Where the row with a line's number differs from it, but for what lines `beside` ask."""
        if line.number > len(self.source.cells):
            return None
        differing = []
        for name, (heading, cell) in self._contents(line, line.number - 1).items():
            if not is_same(line.cells.get(heading, ""), cell):
                asked = [each.cells.get(heading, "") for each in beside]
                for each in beside:
                    if self.column_of(each) == name and (new := each.entry.correction) is not None:
                        new = each.cells.get(EXPECTED, "") if is_accept(new) else new
                        asked += [new, self.source.written(name, new)]
                differing += [] if any(is_same(each, cell) for each in asked) else [name]
        return differing

    def _mended(self, line: StampedLine, beside: list[StampedLine], finder: Finder) -> int | None:
        """The row of a line on one cell, if that is as it was and few others have changed."""
        name, row, cells = self.column_of(line), line.number - 1, self.source.cells
        if name not in cells or not line.is_intact or row >= len(cells):
            return None
        if line.entry.label and not finder.has_bystanders_in_place:
            return None
        changed = self._differing(line, []) or []
        unasked = changed and (self._differing(line, beside) or [])
        is_another = next(fingerprints(cells.iloc[[row]])) in self._n_shown
        if name in changed or is_another or len(unasked) > _MENDED_SHARE * cells.shape[1]:
            return None
        if not unasked and not line.entry.label:
            return row

        def identify(*names: Hashable) -> bool:
            counts = finder.n_alike(frozenset(names))
            return counts[row] == 1 and (counts == 1).mean() > _KEY_SHARE

        ids = [n for n in unasked if self.source.frame.dtypes.get(n, np.dtype(object)).kind != "f"]
        if any(map(identify, ids)) or not finder.has_bystanders_in_place:
            return None
        return row if not line.entry.label or identify(*set(cells) - {name, *changed}) else None

    def _candidates(self, lines: list[StampedLine]) -> np.ndarray:
        """Fingerprints are slow, so first rule out the rows whose numbers no line has."""
        frame, rows = self.source.frame, np.arange(len(self.source.frame))
        if not all(line.is_intact for line in lines):
            return rows
        for name, heading in self._headings[True].items():
            wanted = [line.cells.get(heading) for line in lines]
            if name in frame and frame[name].dtype.kind in "iuf":
                numbers = [cell for cell in wanted if isinstance(cell, int | float)]
                if len(numbers) == len(wanted):
                    values = frame[name].to_numpy(float, na_value=np.nan)[rows]
                    ordered = np.sort(numbers)
                    above = np.searchsorted(ordered, values - 1e-13 * np.abs(values))
                    nearest = ordered[above.clip(max=len(ordered) - 1)]
                    rows = rows[np.isclose(nearest, values, rtol=1e-13, atol=0)]
        return rows

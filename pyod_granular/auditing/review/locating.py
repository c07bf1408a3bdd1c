"""Find the rows that a workbook's lines are about, and what was typed over their cells."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from ...table.values import MISSING_WORDS, read_value
from ..source import Source
from . import layout
from .book import StampedLine
from .layout import COLUMN, CORRECTION, OWN, OWN_UNSEALED, VALUE, plain

_MENDED_SHARE = 0.25  # of its other cells may have changed, for a row to count as the same one


class Locator:
    """Rows are known by their positions in the table as it is now."""

    def __init__(self, source: Source, lines: list[StampedLine]) -> None:
        """`lines` are all that a workbook has."""
        self.source, cells = source, source.cells
        self._headings = {
            is_sealed: layout.headings(cells.columns, OWN if is_sealed else OWN_UNSEALED)
            for is_sealed in (True, False)
        }
        near = sorted({line.number - 1 for line in lines if 0 < line.number <= len(cells)})
        prints = zip(near, layout.fingerprints(cells.iloc[near]), strict=True)
        self._unmoved = {(row + 1, fingerprint): row for row, fingerprint in prints}
        self._is_same_table = any(
            (line.number, line.fingerprint) in self._unmoved for line in lines
        )

    def rows_of(self, lines: list[StampedLine]) -> list[int | None]:
        """None for a row that is gone. Of equal rows, a line is about the one with its number."""
        found = dict(self._unmoved)
        keys = [(line.number, line.fingerprint) for line in lines]
        lost = {key: line for key, line in zip(keys, lines, strict=True) if key not in found}
        # A row that has its correction must not hand that on to a copy of its old self.
        for key, line in zip(keys, lines, strict=True):
            if key in lost and self._is_corrected(line):
                del lost[key]
        free = self._rows_like(list(lost.values()), {found[key] for key in keys if key in found})
        for key in sorted(lost):
            if rows := free[key[1]]:
                found[key] = rows.pop(0)
        pairs = zip(keys, lines, strict=True)
        return [found[key] if key in found else self._mended(line) for key, line in pairs]

    def typed_over(self, line: StampedLine, row: int) -> list[tuple[Hashable, Any]]:
        """The columns in which a line does not have what the table has, and what it has."""
        return [
            (name, line.cells.get(heading, ""))
            for heading, (name, content) in self._copies(line, row).items()
            if not _is_same(line.cells.get(heading, ""), content)
        ]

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

    def _differing(self, line: StampedLine) -> list[Hashable] | None:
        """The columns in which the row with a line's number differs from the line."""
        if line.number > len(self.source.cells):
            return None
        contents = self._contents(line, line.number - 1).items()
        return [n for n, (h, cell) in contents if not _is_same(line.cells.get(h, ""), cell)]

    def _is_corrected(self, line: StampedLine) -> bool:
        if line.is_intact and line.typed(CORRECTION) == "":
            return False
        differing, name = self._differing(line), self.source.by_text.get(line.typed(COLUMN))
        return differing is not None and set(differing) <= {name}

    def _mended(self, line: StampedLine) -> int | None:
        """The row of a verdict on one cell, if only a few of its other cells have changed."""
        name = self.source.by_text.get(line.typed(COLUMN))
        if name is None or not (line.is_intact and self._is_same_table):
            return None
        differing = self._differing(line) or []
        is_same = 0 < len(differing) <= _MENDED_SHARE * self.source.cells.shape[1]
        return line.number - 1 if is_same and name not in differing else None

    def _rows_like(self, lines: list[StampedLine], taken: set[int]) -> dict[str, list[int]]:
        """The free rows with these lines' fingerprints."""
        free: dict[str, list[int]] = {line.fingerprint: [] for line in lines}
        rows = self._candidates(lines) if lines else np.empty(0, int)
        prints = layout.fingerprints(self.source.cells.iloc[rows])
        for row, fingerprint in zip(rows.tolist(), prints, strict=True):
            if fingerprint in free and row not in taken:
                free[fingerprint].append(row)
        return free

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


def _is_same(cell: Any, content: Any) -> bool:
    """Some programs save 007 as 7, and NA as nothing. Nobody typed that."""
    texts = plain(cell), plain(content)
    if texts[0] == texts[1] or (not texts[0] and texts[1].strip().lower() in MISSING_WORDS):
        return True
    if isinstance(cell, str) and isinstance(content, str):
        return False
    now, was = read_value(cell), read_value(content)
    return now.low == was.low or texts[0].lower() == texts[1].lower()

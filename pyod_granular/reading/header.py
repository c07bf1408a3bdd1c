"""Tell the rows of names at the top of a grid from the titles above and the data below."""

import re
from functools import lru_cache

import numpy as np
import pandas as pd

from ..table.values import MISSING_WORDS, category_name
from .dialect import COMMENT
from .options import Origin

MOST_TITLE_LINES = 30
_MOST_HEADER_ROWS, _ROWS_COMPARED, _COLUMNS_COMPARED = 4, 200, 60
_KINDS = re.compile(
    r"(?P<mark>[-\u2013\u2014.:*]+|#[A-Z/0]+[!?])"  # stands in for a value
    r"|(?P<year>(?:19|20)\d\d(?:\.0)?)"
    r"|(?P<date>\d{4}[-/.]\d\d?(?:[-/.]\d\d?)?(?:[ T].*)?|\d\d?[-/. ]\w{1,9}[-/. ]\d{2,4}(?: .*)?"
    r"|[A-Za-z]{3,9} \d\d?,? \d{4})"
    r"|(?P<band>\d+ ?(?:[-\u2013]|to) ?\d+|\d+\+|[<>] ?\d+|\d{4} ?[A-Z]\d\d?|\d{4} ?[*(\[].*)"
    r"|(?P<number>(?:\W{0,3}|[A-Z]{1,2}\$|[A-Z]{3} |[^ -~]{1,2})\d[\d\s.,:;'+eE-]*\D{0,3})"
)


@lru_cache(2**12)
def kind_of(text: str) -> str:
    """Roughly what a cell is, in any spelling: "" if it holds nothing, else as in `_KINDS`."""
    found = _KINDS.fullmatch(text)
    kind = str(found.lastgroup) if found else "word"
    return "" if kind == "mark" or text.lower() in MISSING_WORDS else kind


def as_text(rows: pd.DataFrame) -> np.ndarray:
    cells = rows.to_numpy(object, na_value="")
    text = [(c if isinstance(c, str) else category_name(c)).strip() for c in cells.flat]
    return np.array(text, object).reshape(cells.shape)


class Top:
    """The first filled rows of a grid. Rows are known by their positions among these."""

    def __init__(self, grid: pd.DataFrame, after_blank: np.ndarray, origin: Origin) -> None:
        first = grid.iloc[:1000, 0].to_numpy(object, na_value="")
        n_comments = int(np.argmin([bool(COMMENT.match(str(c))) for c in first]))
        skipped = max(n_comments - 1, 0)  # the last comment may be the header
        top = grid.iloc[skipped : skipped + _ROWS_COMPARED, :_COLUMNS_COMPARED]
        self.lines, self.after_blank = top.index.to_numpy(), after_blank[skipped:]
        self.text, self.lengths = as_text(top), top.notna().to_numpy().sum(axis=1)
        self.filled = self.text != ""
        self.counts = self.filled.sum(axis=1)
        self.width = np.quantile(self.counts, 0.75, method="higher")
        self.kinds = np.frompyfunc(kind_of, 1, 1)(self.text)
        self.has_comment = n_comments > 0
        self.merges = origin.merges
        self.spanning = {line for line, _, left, right in origin.merges if right > left}

    def header(self) -> tuple[list[int], int]:
        """The lines of names, none if data comes first; and the last line before the data."""
        start = self._start()
        if self._is_data(start):
            return [], int(self.lines[start]) - 1
        rows = [start]
        while len(rows) < _MOST_HEADER_ROWS and self._groups(rows[0] - 1, rows):
            rows.insert(0, rows[0] - 1)
        while len(rows) < _MOST_HEADER_ROWS and self._completes(rows[-1] + 1, rows):
            rows.append(rows[-1] + 1)
        last = rows[-1] + self._count_details(rows[-1] + 1)
        return self.lines[rows].tolist(), int(self.lines[last])

    def _votes(self, row: int) -> tuple[np.ndarray, np.ndarray]:
        """In columns of numbers and dates: the cells that are like those below, and unlike."""
        own, below = self.kinds[row], self.kinds[row + 1 :]
        below = below[(self.text[row + 1 :] != self.text[row]).any(axis=1)]  # a repeated header
        below = below[min(len(below) // 3, 3) :]  # further rows of names
        n_present, n_words = (below != "").sum(axis=0), (below == "word").sum(axis=0)
        counted = (2 * n_words < n_present) & (own != "")
        is_like = 5 * (below == own).sum(axis=0) > n_present
        is_like &= (own != "word") | self._recurs(row)
        is_like |= (own == "number") & (below == "year").any(axis=0)
        return counted & is_like, counted & ~is_like

    def _recurs(self, row: int) -> np.ndarray:
        """The cells that come again in their columns, as a name does not."""
        same = self.text[row + 1 :] == self.text[row]
        return same[~same.all(axis=1)].any(axis=0) & self.filled[row]

    def _is_series(self, row: int) -> bool:
        """Whether the row counts up in even steps, as names like 400, 410, 420 do."""
        cells = self.text[row : row + 1][self.kinds[row : row + 1] == "number"]
        steps = np.diff(pd.to_numeric(cells, errors="coerce").astype(float))
        return len(steps) > 1 and steps[0] > 0 and np.allclose(steps, steps[0])

    def _is_names(self, row: int) -> bool:
        like, unlike = self._votes(row)
        return unlike.sum() >= max(like.sum(), 1) or self._is_series(row) > self._is_series(row + 1)

    def _is_data(self, row: int) -> bool:
        like, unlike = self._votes(row)
        if (
            self._is_names(row)
            or 2 * (unlike & (self.kinds[row] == "word")).sum() >= like.sum() > 0
        ):
            return False
        return bool(like.any()) or 2 * self._recurs(row).sum() > max(self.counts[row], 2)

    def _start(self) -> int:
        """The first row that is more than a title."""
        start, n_data = int((2 * self.counts > self.width).argmax()), 0
        for row in range(start + 1, min(start + MOST_TITLE_LINES, len(self.lines) - 1)):
            before = row - 1
            is_labelled = self.text[before, 0].endswith(":") or (self.has_comment and row == 1)
            is_short = self.lengths[before] < max(self.width, self.lengths[row:].min() / 1.5)
            is_full = self.counts[before] >= self.width and not is_short
            n_data += self._is_data(before) and not is_labelled and is_full
            if n_data > (0 if self._is_names(start) else 2):
                break
            is_apart = self.after_blank[row] and not self.after_blank[row + 1 : row + 3].all()
            if not (is_apart or is_labelled or is_short):
                continue
            like, unlike = self._votes(row)
            if like.any() or unlike.any():
                is_better = not like.any() and self.counts[row] >= self.counts[start]
            else:  # a table of words
                is_better = self.counts[row] >= self.width > self.counts[start:row].max()
            if is_better and not self._recurs(row).any() and not self._are_units(row):
                start, n_data = row, 0
        return start

    def _named(self, rows: list[int]) -> tuple[np.ndarray, bool]:
        """The columns that have names, and whether two of those are the same."""
        named = self.filled[rows].any(axis=0)
        return named, len(set(map(tuple, self.text[rows].T[named]))) < named.sum()

    def _groups(self, row: int, rows: list[int]) -> bool:
        """Whether a row above the names gathers them into groups, and is no title."""
        if row < 0 or self.after_blank[row + 1] or self.lengths[row] < self.lengths[row + 1] - 1:
            return False
        (named, has_twins), filled = self._named(rows), self.filled[row]
        first = self.filled[row + 1 :].any(axis=0).argmax()
        if not filled[first + 1 :].any() or self.text[row, filled.argmax()].endswith(":"):
            return False
        fills_gap = (filled & (~named | (self.text[row] == self.text[row + 1]))).any()
        is_spread = self.lines[row] in self.spanning or filled.sum() > 1
        return has_twins or fills_gap or (is_spread and not filled[first])

    def _completes(self, row: int, rows: list[int]) -> bool:
        """Whether a row below the names holds more of them, and is no row of data."""
        if row >= len(self.lines) - 1 or self.after_blank[row]:
            return False
        (named, has_twins), (like, unlike) = self._named(rows), self._votes(row)
        own = self.filled[row] & (self.text[row] != self.text[row - 1])
        is_tied = (self.filled[row] & ~own).any() or (named & ~self.filled[row]).any()
        if own.any() and not (own & named).any() and not like.any():  # as pandas names its index
            rest = self.counts[row + 1 :]
            return own.sum() > 1 or rest[: np.flatnonzero(rest > 2).max(initial=0) + 1].min() > 1
        n_names = len(set(self.text[row, 1:][(own & (self.kinds[row] != ""))[1:]]))
        if n_names < 2 or (self._recurs(row) & own & (self.kinds[row] == "word")).any():
            return False
        is_wanted = has_twins or (own & ~named)[1:].any()
        if unlike.sum() > 2 * like.sum() or self._is_series(row) > self._is_series(row + 1):
            is_plain = len(set(self.text[row, unlike])) > 1 and not like.any()
            return is_wanted or (is_plain and not self._are_units(row))
        return is_wanted and is_tied and not like.any()

    def _count_details(self, row: int) -> int:
        """The rows that describe the columns: their units, their numbers, or labelled facts."""
        labels = self.kinds[row:, 0]
        n_labelled = int((labels != "word").argmax()) if len(labels) else 0
        if 1 < n_labelled < len(labels) / 3 and np.mean(labels[n_labelled:] == "date") > 0.9:
            return n_labelled
        if row >= len(self.lines) - 1:
            return 0
        are_numbers = self.text[row].tolist() == [str(n + 1) for n in range(self.text.shape[1])]
        above, line = self.lines[row - 1 : row + 1]
        is_merged = any(top <= above and line <= low for top, low, _, _ in self.merges)
        has_words = (self.kinds[row + 1] == "word").any()
        are_dashes = set(self.text[row]) <= {"", "-"}
        widths = [all(re.fullmatch(r"\d+[sdn]", c) for c in self.text[n]) for n in (row, row + 1)]
        are_layout = are_dashes or widths == [True, False]  # as in "15s" and "14n", with the types
        return int(is_merged or are_layout or (are_numbers and has_words) or self._are_units(row))

    def _are_units(self, row: int) -> bool:
        """Whether the row has words above numbers, and nothing else."""
        if row >= len(self.lines) - 1:
            return False
        is_unit = self._votes(row)[1] & (self.kinds[row] == "word") & ~self._recurs(row)
        is_partial = self.counts[row] < max(self.counts[row - 1], self.width)
        is_unit |= is_unit.any() & np.isin(self.text[row], ["1 000", "1000", "'000", "000"])
        return bool(is_unit.any() and is_partial and (is_unit == (self.kinds[row] != "")).all())


def joined_names(rows: pd.DataFrame, origin: Origin) -> list[str]:
    """A name above others holds for its merged cells or, with none merged, up to the next name."""
    text, is_new = as_text(rows), np.zeros(rows.shape[1], bool)
    for row, line in enumerate(rows.index[:-1]):
        spans = [(a, b) for top, low, a, b in origin.merges if top <= line <= low and b > a]
        is_new |= text[row] != ""
        for column, place in enumerate(rows.columns):
            is_under = any(a < place <= b for a, b in spans) if spans else not is_new[column]
            has_parts = column > 0 and text[row + 1 :, column - 1 : column + 1].any(axis=0).all()
            if is_under and has_parts and not text[row, column]:
                text[row, column] = text[row, column - 1]
    names = [" ".join(dict.fromkeys(filter(None, parts))) for parts in text.T]
    return [re.sub(r"\s*\n\s*", " ", name) for name in names] if len(rows) > 1 else names

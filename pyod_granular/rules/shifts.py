"""A column holds none of another column's values."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations
from typing import ClassVar

import numpy as np

from ..table.values import read_value
from .field import MISSING, Field, present, spread
from .fields import Fields
from .rule import FORM, SLIP, UNCLEAR, Case, Rule, Suspect, Violations

_MOST_COLUMNS, _MOST_TEXTS, _FEWEST_ROWS, _JUDGED_ROWS = 100, 5000, 20, 10_000
_MOST_SHARE = 0.02  # of the rows
_COMMON, _LEAST_RATIO = 5, 10  # rows at home, and times as many as abroad


@dataclass(frozen=True)
class OwnColumn(Rule):
    """The first column's stray would be usual in the second, whose own cell is free or strays."""

    fault: ClassVar[str] = "shifted"
    tolerated: ClassVar[float] = _MOST_SHARE

    @classmethod
    def find(cls, fields: Fields) -> Iterator[Rule]:
        tried = fields.at_most(_MOST_COLUMNS, list(fields), "columns", "Shifted cells")
        ranges = [_Range(field) for field in tried if fields.n_rows >= _FEWEST_ROWS]
        for own, home in permutations(ranges, 2):
            strays = own.strays_from(home)
            # Otherwise such values are just the column's tail.
            if 3 * home.is_free(strays, own).sum() > 2 * len(strays):
                yield cls((own.field.name, home.field.name), strength=FORM)

    def violations(self, fields: Fields) -> Violations:
        own, home = (_Range(fields[name]) for name in self.columns)
        rows = own.strays_from(home)
        rows = rows[home.is_free(rows, own)]
        is_swap, other = np.isin(rows, home.strays_from(own)), home.field

        def describe(case: Case) -> str:
            if is_swap[case.at]:
                return f"swapped with {other.state(case.row)}?"
            return f"it would fit in {other.label}, where {other.state(case.row)}"

        is_clear = is_swap | (own.field.kind != other.kind or other.kind == "text")
        looks, support = np.where(is_clear, SLIP, UNCLEAR), fields.n_rows - len(rows)
        repairs = [
            v if swap else None
            for v, swap in zip(other.cells.iloc[rows].tolist(), is_swap, strict=True)
        ]
        return Violations(rows, support, describe, [Suspect(own.field.name, repairs)], looks)


class _Range:
    """A field's usual values, and the rows that hold others."""

    def __init__(self, field: Field) -> None:
        self.field, (codes, texts) = field, field.words
        counts = np.bincount(codes + 1, minlength=len(texts) + 1)[1:] if texts else np.empty(0)
        self.counts = (
            dict(zip(texts, counts.tolist(), strict=True)) if len(texts) <= _MOST_TEXTS else {}
        )
        self.common = {
            text for text, n in self.counts.items() if n >= _COMMON and field.kind == "text"
        }
        numeric = [t for t in self.counts if field.kind == "text" and t[:1] in "-0123456789"]
        are_few = len(numeric) <= max(_MOST_SHARE * len(texts), 3) < len(texts) - len(numeric)
        self.readings = {text: read_value(text) for text in numeric if are_few}
        self.low, self.high, self.outside = np.nan, np.nan, np.empty(0, np.intp)
        if len(numbers := present(spread(field.numbers, _JUDGED_ROWS))) >= _FEWEST_ROWS:
            low, high = np.quantile(numbers, [0.02, 0.98], method="nearest")
            self.low, self.high = low - (high - low) / 4, high + (high - low) / 4
            self.outside = np.flatnonzero((field.numbers < self.low) | (field.numbers > self.high))

    def strays_from(self, home: "_Range") -> np.ndarray:
        """The rows whose cell is out of place here, and would be usual at `home`."""
        field, kind = self.field, home.field.kind
        if field.kind == kind != "text":
            if not (self.high < home.low or home.high < self.low):
                return self.outside[:0]
            numbers = field.numbers[self.outside]
            margin = (home.high - home.low) / 6  # a stray must fit well, not only just
            return self.outside[(numbers >= home.low + margin) & (numbers <= home.high - margin)]
        shared = self.counts.keys() & home.common
        if sum(map(self.counts.__getitem__, shared)) > _MOST_SHARE * len(field.cells) + 2:
            return self.outside[:0]  # the two columns hold the same things
        texts = [t for t in shared - self.common if home.counts[t] >= _LEAST_RATIO * self.counts[t]]
        texts += [
            t for t, r in self.readings.items() if r.form == kind and home.low <= r.low <= home.high
        ]
        return field.rows_with([field.words[1].index(text) for text in texts])

    def is_free(self, rows: np.ndarray, other: "_Range") -> np.ndarray:
        """Whether these cells are empty, or out of place themselves."""
        if not len(rows):
            return np.zeros(0, bool)
        field = self.field
        is_free = np.isin(rows, self.strays_from(other))
        is_free |= field.gaps[rows] & (
            field.gaps.mean() < _MOST_SHARE or field.kind != other.field.kind
        )
        if field.kind != "text":
            return is_free | (field.words[0][rows] != MISSING)
        return is_free | np.isin(
            rows, field.rows_with([field.texts.index(t) for t in self.readings])
        )

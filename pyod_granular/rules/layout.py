"""Every row is a record: no header, no total, and no line with too few or too many cells."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from .field import Field
from .fields import Fields
from .rule import FORM, SLIP, UNCLEAR, Rule, Suspect, Violations

_TOTAL = re.compile(
    r"(?i)\W*(grand |sub-?)?(totals?|sum|summe|gesamt|insgesamt|totale|totaal|合計|合计|итого)\b"
)
_FEWEST_ROWS, _MOST_LABELS = 5, 5000
_TELLING = 200  # steps of rounding; one column of smaller numbers could add up by chance


class _OfRows(Rule):
    @classmethod
    def find(cls, fields: Fields) -> Iterator[Rule]:
        yield cls((), strength=FORM)


@dataclass(frozen=True)
class NoHeader(_OfRows):
    fault: ClassVar[str] = "header row"

    def violations(self, fields: Fields) -> Violations:
        named = [f.rows_with([f.words[1].index(f.name)]) for f in fields if f.name in f.words[1]]
        rows, counts = np.unique(np.concatenate([np.empty(0, int), *named]), return_counts=True)
        rows, reason = rows[counts >= max(len(fields) / 2, 2)], "the header again, among the rows"
        return Violations(rows, fields.n_rows - len(rows), lambda _: reason, [Suspect(None)])


@dataclass(frozen=True)
class EvenRows(_OfRows):
    fault: ClassVar[str] = "ragged row"
    tolerated: ClassVar[float] = 0.02

    def violations(self, fields: Fields) -> Violations:
        rows = np.array(fields.ragged, int)
        reason = "not as many cells as the header has, so some may be in the wrong column"
        return Violations(rows, fields.n_rows - len(rows), lambda _: reason, [Suspect(None)])


@dataclass(frozen=True)
class NoTotal(_OfRows):
    fault: ClassVar[str] = "total row"

    def violations(self, fields: Fields) -> Violations:
        labelled = np.unique(np.concatenate([np.empty(0, int), *map(_labelled, fields)]))
        sums: dict[int, list[Field]] = defaultdict(list)
        for field in fields.of_kind("number"):
            for row in _sums(field, labelled):
                sums[row].append(field)
        looks = {
            row: SLIP if row in labelled or others else UNCLEAR
            for row, (first, *others) in sorted(sums.items())
            if row in labelled or others or abs(first.numbers[row]) > _TELLING * first.rounding.step
        }
        return Violations(
            np.array(list(looks), int),
            fields.n_rows - len(looks),
            lambda case: f"it adds up the others' {', '.join(f.label for f in sums[case.row][:3])}",
            [Suspect(None)],
            np.array(list(looks.values()), int),
        )


def _labelled(field: Field) -> np.ndarray:
    words = field.words[1][-_MOST_LABELS:]
    first = len(field.words[1]) - len(words)
    return field.rows_with([code for code, word in enumerate(words, first) if _TOTAL.match(word)])


def _sums(field: Field, labelled: np.ndarray) -> set[int]:
    """The rows that add up all the others, or those since the last labelled row."""
    ends = np.fmin.reduce(field.numbers), np.fmax.reduce(field.numbers)
    if not (len(labelled) or np.isclose(np.nansum(field.numbers) / 2, ends, rtol=0.01).any()):
        return set()
    numbers = np.nan_to_num(field.numbers)
    if np.count_nonzero(numbers) < _FEWEST_ROWS:
        return set()
    slack = max(field.rounding.step / 2, 1e-9 * np.abs(numbers).max()) * (not field.is_whole)
    plain = numbers.copy()
    plain[labelled] = 0
    largest, running = int(np.abs(numbers).argmax()), np.cumsum(plain) if len(labelled) else plain
    total = plain.sum()
    rows = np.append(labelled, largest)
    is_sum = np.abs(total - plain[rows] - numbers[rows]) <= slack
    since = np.diff(running[labelled], prepend=0)
    is_sum[:-1] |= (np.abs(since - numbers[labelled]) <= slack) & (
        np.diff(labelled, prepend=-1) > 2
    )
    is_common = np.array(
        [np.count_nonzero(plain == numbers[row]) > 1 for row in rows[is_sum]], bool
    )
    return set(rows[is_sum][(np.abs(numbers[rows[is_sum]]) > 10 * slack) & ~is_common].tolist())

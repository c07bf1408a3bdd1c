"""A value such as -999 or 1900-01-01 that stands for "unknown", however common it is."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from .field import SEPARATOR, Field, present
from .fields import Fields
from .rule import FORM, SLIP, UNCLEAR, Case, Plot, Rule, Suspect, Violations
from .texts import matching

_NINES = [float("9" * n + end) for n in range(2, 13) for end in ("", ".9", ".99")]
CODES = tuple(sorted([*_NINES, *(-n for n in _NINES), -9, -888, -8888, -32768, 32767, 2**31 - 1]))
_EPOCHS = ["0001-01-01", "1753-01-01", "1899-12-30", "1899-12-31", "1900-01-01", "1970-01-01"]
_NEVER = ["2099-12-31", "2999-12-31", "9999-01-01", "9999-12-31"]
_DATES = np.array(_EPOCHS + _NEVER, "datetime64[s]").astype(float)
_WORDS = re.compile(
    rf"(?i){SEPARATOR}(?:unknown|missing|undefined|none|null|n\.?/?a\.?|tb[acd]|xxx+|placeholder"
    rf"|-?999+|[-?.*_]+)(?={SEPARATOR})"
)
_FEWEST_OTHERS, _MOST_ZEROS = 5, 0.02
_CLEAR = 1.5  # times as far from 0 as from the median
_APART = 0.25  # of the others' range; 99 may be a top score


@dataclass(frozen=True)
class NoPlaceholder(Rule):
    low: float = 0.0  # the range of the column's other values
    high: float = 0.0
    margin: float = 0.0  # beyond which a code is apart from them
    is_size: bool = False  # whether they keep so far from 0 that it is a code too

    fault: ClassVar[str] = "placeholder"
    knows_values: ClassVar[bool] = True
    reads: ClassVar[tuple[str, ...]] = ("number", "date")

    @classmethod
    def find(cls, fields: Fields) -> Iterator[Rule]:
        for field in fields.of_kind(*cls.reads):
            others = present(field.numbers)
            for _ in range(2):  # a column may have two codes at an end
                ends = np.array([others.min(initial=np.inf), others.max(initial=-np.inf)])
                for code in ends[np.isin(ends.round(2), _codes(field))]:
                    others = others[others != code]
            is_size = _is_size(field, others)
            others = others[others != 0] if is_size else others
            if len(others) >= _FEWEST_OTHERS and (span := np.ptp(others)):
                margin = span * max(_APART, _FEWEST_OTHERS / len(np.unique(others[:1000])))
                yield cls((field.name,), others.min(), others.max(), margin, is_size, strength=FORM)

    def violations(self, fields: Fields) -> Violations:
        field, span = fields[self.columns[0]], self.high - self.low
        rows = np.flatnonzero((field.numbers < self.low) | (field.numbers > self.high))
        numbers = field.numbers[rows]
        beyond = np.maximum(self.low - numbers, numbers - self.high)
        is_foreign = (numbers < 0) & (self.low >= 0 and field.kind == "number")
        is_foreign &= (numbers < -9) | (beyond > self.margin)  # -9 may be a cold day
        is_zero = (numbers == 0) & self.is_size
        is_code = np.isin(numbers.round(2), _codes(field))
        # A batch's values may have moved to where a code lies among them.
        moved = np.unique(numbers[~is_code])
        n_near = moved.searchsorted(numbers + self.margin) - moved.searchsorted(
            numbers - self.margin
        )
        is_listed = is_code & (is_foreign | (beyond > self.margin)) & (n_near < _FEWEST_OTHERS)
        looks = np.where(is_foreign | is_zero | (beyond > max(span, self.margin)), SLIP, UNCLEAR)
        rows, numbers, looks = (each[is_listed | is_zero] for each in (rows, numbers, looks))

        def describe(case: Case) -> str:
            ends = " to ".join(map(field.show_number, (self.low, self.high)))
            return f"a placeholder, where the other values{case.basis.whose} run from {ends}"

        names = {number: str(field.value_of(number)) for number in set(numbers.tolist())}
        details, plot = [names[number] for number in numbers.tolist()], Plot("values", field.name)
        support = field.n_present - len(rows)
        return Violations(rows, support, describe, [Suspect(field.name)], looks, details, plot)


@dataclass(frozen=True)
class Finite(Rule):
    """Infinity is what a division by zero leaves behind."""

    fault: ClassVar[str] = "infinity"

    @classmethod
    def find(cls, fields: Fields) -> Iterator[Rule]:
        return (cls((field.name,), strength=FORM) for field in fields)

    def violations(self, fields: Fields) -> Violations:
        field = fields[self.columns[0]]
        rows, suspects = field.infinite, [Suspect(field.name)]
        return Violations(rows, field.n_present, lambda _: "not a finite number", suspects)


def are_placeholders(field: Field) -> np.ndarray:
    """Which cells look like one, whatever the others are."""
    if field.kind != "text":
        return np.isin(field.numbers, _codes(field))
    return np.isin(field.codes, matching(field, _WORDS))


def _codes(field: Field) -> np.ndarray:
    return _DATES if field.kind == "date" else np.array(CODES)


def _is_size(field: Field, numbers: np.ndarray) -> bool:
    """Whether these are measurements that keep far from 0, but for a few that are exactly that."""
    n_zeros = np.count_nonzero(numbers == 0)
    if field.kind != "number" or field.is_whole or (int(n_zeros) or 1) > _MOST_ZEROS * len(numbers):
        return False
    others = numbers[numbers != 0]
    low, middle = np.quantile(others[:50_000], [0.01, 0.5], method="nearest")
    return bool(0 < _CLEAR * (middle - low) < low and 5 * np.sum(others < low / 2) <= n_zeros)

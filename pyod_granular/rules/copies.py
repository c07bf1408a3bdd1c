"""No row is there twice, where equal rows are not to be expected."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from .field import Field
from .fields import Fields
from .hashes import collision_rate, first_duplicates, n_repeats, row_hash
from .rule import FORM, SLIP, TENDENCY, UNCLEAR, Case, Rule, Suspect, Violations

_JUDGED_ROWS = 20_000
_FEW = 0.005  # of the rows
_FEWEST_OTHERS = 4  # columns, beside a row's number
_LONG_RUN = 5  # rows copied together


@dataclass(frozen=True)
class DistinctRows(Rule):
    pair_rate: float = 0.0  # the probability that two true rows are equal
    is_strict: bool = True  # False where the table that it was found in had many single copies
    serial: Hashable = None  # a column in which a copy would have got a value of its own

    fault: ClassVar[str] = "copied row"
    text: ClassVar[str] = "No row is a copy"

    @property
    def kind(self) -> str:  # type: ignore[override]
        return "distinct rows" * (self.serial is None and self.is_strict)

    @property
    def tolerated(self) -> float:
        return 1 if self.serial is None else _FEW

    @property
    def context(self) -> tuple[Hashable, ...]:
        return () if self.serial is None else (self.serial,)

    @classmethod
    def find(cls, fields: Fields) -> Iterator[Rule]:
        distinct = np.flatnonzero(fields.originals < 0)
        if len(fields) < 2:
            return
        rate, n_single = _pair_rate(list(fields), distinct), np.sum(~_in_runs(fields.originals))
        # Leaving the copies out flattens a column that is mostly one value.
        rates = [collision_rate(field.codes_of(slice(_JUDGED_ROWS))) for field in fields]
        rate = max(rate, float(np.prod((np.array(rates) - 2 / fields.n_rows).clip(0))))
        if rate * fields.n_rows < 0.2:
            is_strict = n_single <= max(_FEW * fields.n_rows, 2) and rate * len(distinct) ** 2 < 0.1
            yield cls((), rate, bool(is_strict), strength=FORM)
        some = distinct[:_JUDGED_ROWS]
        serials = [f for f in fields if f.is_label and not n_repeats(row_hash([f], some))]
        if len(serials) == 1 and len(fields) > _FEWEST_OTHERS:
            rest = [field for field in fields if field is not serials[0]]
            rate = _pair_rate(rest, some[first_duplicates(row_hash(rest, some)) < 0])
            yield cls((), rate, serial=serials[0].name, strength=TENDENCY)

    def violations(self, fields: Fields) -> Violations:
        compared = [field for field in fields if field.name not in self.context]
        originals = first_duplicates(row_hash(compared)) if self.context else fields.originals
        rows = np.flatnonzero(originals >= 0)
        in_run = _in_runs(originals)
        # Rows that are mostly empty are alike for that reason.
        is_listed = 2 * sum(~field.gaps[rows] for field in compared) > min(len(compared), 8)
        if self.pair_rate * fields.n_rows**2 / 2 > len(rows) / 10:  # chance explains single ones
            is_listed &= in_run
        rows, in_run = rows[is_listed], in_run[is_listed]

        def describe(case: Case) -> str:
            but = "".join(f", but for {fields[name].label}" for name in self.context)
            return f"a copy of row {fields.label(originals[case.row])}{but}"

        looks = np.where(self.is_strict | in_run, SLIP, UNCLEAR)
        details = ["renumbered"] * len(rows) if self.context else None
        return Violations(
            rows, fields.n_rows - len(rows), describe, [Suspect(None)], looks, details
        )


def _in_runs(originals: np.ndarray) -> np.ndarray:
    """For each copy, whether it follows its original in step with its neighbours, as if pasted."""
    rows = np.flatnonzero(originals >= 0)
    breaks = np.flatnonzero((np.diff(rows) != 1) | (np.diff(originals[rows]) != 1))
    lengths = np.diff(np.r_[-1, breaks, len(rows) - 1])
    return np.repeat(lengths >= _LONG_RUN, lengths)


def _pair_rate(fields: list[Field], distinct: np.ndarray) -> float:
    """By independent columns, or by the pairs of rows that differ in one column alone."""
    rows = distinct[:_JUDGED_ROWS]
    rates = np.array([collision_rate(field.codes_of(rows)) for field in fields])
    hashes = [row_hash([field], rows) for field in fields]
    whole = np.sum(hashes, axis=0)
    n_near = np.array([n_repeats(whole - own) for own in hashes])
    # The last free column agrees by chance at least as often as in any two rows.
    n_expected = n_near @ np.maximum(rates / (1 - rates + 1e-9), 0.05)
    return float(max(rates.prod(), 2 * n_expected / len(rows) / len(distinct)))

"""A natural limit of a column's numbers: 0, 1 or 100."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..table import Column
from ..table.display import show_number
from .field import present, spread
from .fields import Fields
from .rule import LAW, SLIP, TENDENCY, UNCLEAR, Case, Plot, Rule, Suspect, Violations
from .significance import ends_abruptly, stays_clear

_LIMITS = ((0, 1), (0, -1), (1, -1), (100, -1))
_FEWEST_ROWS, _JUDGED_ROWS = 25, 50_000


@dataclass(frozen=True)
class Bound(Rule):
    limit: float = 0.0
    side: int = 1  # 1 for a least value, and -1 for a greatest
    slight: float = 0.0  # a break by less could be the end of the column's tail
    unit: str = "number"

    fault: ClassVar[str] = "out of bounds"
    reads: ClassVar[tuple[str, ...]] = ("number", "duration", "date", "time")
    tolerated: ClassVar[float] = 0.02
    knows_values: ClassVar[bool] = True

    @property
    def text(self) -> str:
        return f"{self.labels[0]} is not {self._beyond(self.shown)}"

    @property
    def shown(self) -> str:
        return show_number(Column(None, "numeric", unit=self.unit), self.limit, digits=15)

    @classmethod
    def find(cls, fields: Fields) -> Iterator[Rule]:
        tried = fields.of_kind("number", "duration")
        for field in tried:
            numbers = np.sort(present(spread(field.numbers, _JUDGED_ROWS)))
            if len(numbers) < _FEWEST_ROWS:
                continue
            low, middle, high = numbers[
                [len(numbers) // 20, len(numbers) // 2, -len(numbers) // 20]
            ]
            for limit, side in _LIMITS if field.kind == "number" else _LIMITS[:1]:
                margins = side * (numbers - limit)
                if np.sum(margins < 0) > max(cls.tolerated * len(numbers), 1):
                    continue
                is_abrupt = ends_abruptly(margins, len(_LIMITS) * len(tried))
                # Amounts spread by ratios. A temperature may be clear of 0 in one season only.
                is_amount = high - middle > 1.3 * (middle - low)
                is_skewed = side > 0 and numbers[0] >= 0 and high - middle > 2 * (middle - low)
                if is_abrupt or (not limit and (is_skewed or stays_clear(margins))):
                    strength = LAW if side > 0 and (is_abrupt or is_amount) else TENDENCY
                    slight = np.quantile(margins[margins > 0], 0.25) * is_abrupt
                    yield cls((field.name,), limit, side, slight, strength=strength)

    def violations(self, fields: Fields) -> Violations:
        field = fields[self.columns[0]]
        excess = self.side * (self.limit - field.numbers) - field.rounding.noise * abs(self.limit)
        rows = np.flatnonzero(excess > 0)
        rows = rows[np.argsort(-excess[rows], kind="stable")]
        beyond = self._beyond(field.show_number(self.limit) if len(rows) else "")

        def describe(case: Case) -> str:
            return f"{beyond}, unlike {case.basis.kept}"

        # With the other sign, a slip would lie among the other values.
        looks = np.where(excess[rows] > self.slight, SLIP, UNCLEAR)
        support, details = int(np.count_nonzero(excess <= 0)), [beyond] * len(rows)
        plot = Plot("values", field.name)
        return Violations(rows, support, describe, [Suspect(field.name)], looks, details, plot)

    def _beyond(self, limit: str) -> str:
        if not self.limit:
            return "negative" if self.side > 0 else "positive"
        return f"{'below' if self.side > 0 else 'above'} {limit}"


@dataclass(frozen=True)
class Whole(Rule):
    fault: ClassVar[str] = "out of bounds"
    reads: ClassVar[tuple[str, ...]] = ("number",)
    tolerated: ClassVar[float] = 0.002

    @classmethod
    def find(cls, fields: Fields) -> Iterator[Rule]:
        whole = (field for field in fields if field.is_whole and field.n_present > 100)
        return (cls((field.name,), strength=TENDENCY) for field in whole)

    def violations(self, fields: Fields) -> Violations:
        field = fields[self.columns[0]]
        rows = np.flatnonzero(np.abs(field.numbers - np.rint(field.numbers)) > 1e-6)
        return Violations(
            rows,
            field.n_present - len(rows),
            lambda case: f"a fraction, unlike {case.basis.kept}",
            [Suspect(field.name)],
            UNCLEAR,
            ["a fraction"] * len(rows),
        )

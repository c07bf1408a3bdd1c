"""A column that has a value in every row."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from .fields import Fields
from .rule import SLIP, TENDENCY, UNCLEAR, Case, Rule, Suspect, Violations

_MOST_GAPS = 3


@dataclass(frozen=True)
class Required(Rule):
    is_key: bool = False

    tolerated: ClassVar[float] = 0.03

    @property
    def fault(self) -> str:
        return "missing key" if self.is_key else "lone gap" if self.strength is TENDENCY else "gap"

    @property
    def topic(self) -> Hashable:
        return "whole key" if self.is_key else super().topic

    @property
    def text(self) -> str:
        return f"{self.labels[0]} is never empty"

    @classmethod
    def find(cls, fields: Fields) -> Iterator[Rule]:
        full = (field for field in fields if field.n_present >= fields.n_rows - _MOST_GAPS)
        return (cls((field.name,), strength=TENDENCY) for field in full)

    def violations(self, fields: Fields) -> Violations:
        field = fields[self.columns[0]]

        def describe(case: Case) -> str:
            needed = "it is needed to identify the row"
            return needed if self.is_key else f"it is filled in {case.basis.kept}"

        rows, look = np.flatnonzero(field.gaps), SLIP if self.is_key else UNCLEAR
        return Violations(rows, field.n_present, describe, [Suspect(field.name)], look)

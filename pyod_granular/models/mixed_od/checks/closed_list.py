"""A rare value in a column that otherwise holds only a few common ones."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ....rules.lists import LEAST_LIKENESS, Members, are_strange, find_members
from ....saving import record
from ....table.display import show_number, show_text
from ..cells import Cells
from ..phrases import listed
from .base import CellCheck, Finding, Level, Training

_MOST_NUMBERS, _NAMED_VALUES = 12, 4


@record("closed list check")
@dataclass(frozen=True)
class ClosedList(CellCheck):
    """True values thin out by degrees. The evidence is how much more steeply the counts drop."""

    lists: list[Members]
    of_stranger: float = 2.5  # nats more for a number beyond the members, or a text like none
    least_likeness: float = LEAST_LIKENESS

    name: ClassVar[str] = "Unseen"

    @classmethod
    def fit(cls, training: Training) -> "ClosedList":
        sample, n_rows, lists = training.sample, training.summary.n_rows, {}
        sampled = "sampled " * (sample.n_rows < n_rows)
        for attribute, outline in enumerate(training.outlines):
            is_plain = sample.column(attribute).unit == "number" and not outline.packed_year
            if is_plain and 2 <= outline.n_distinct <= _MOST_NUMBERS:
                numbers = sample.numbers[attribute, ~sample.gaps[attribute]]
                values, counts = np.unique(numbers, return_counts=True)
                lists[attribute] = find_members(values, counts, sample.n_rows, sampled)
        for attribute, counts in enumerate(training.summary.category_counts, sample.n_numbers):
            lists[attribute] = find_members(np.arange(1, len(counts)), counts[1:], n_rows)
        found = {attribute: members for attribute, members in lists.items() if members}
        return cls(np.array(list(found), dtype=int), list(found.values()))

    def evidence(self, cells: Cells) -> np.ndarray:
        evidence = np.zeros((len(self.lists), cells.n_rows))
        for attribute, members, out in zip(self.attributes, self.lists, evidence, strict=True):
            if attribute < cells.n_numbers:
                values = cells.numbers[attribute]
                rows = np.flatnonzero(~np.isin(values, members.values) & ~cells.gaps[attribute])
                if not len(rows):
                    continue
                # A member is still one after a trip through single precision.
                near = np.isclose(values[rows, None], members.values, rtol=1e-6, atol=0)
                rows = rows[~near.any(axis=1)]
                is_strange = (values[rows] < members.values[0]) | (
                    values[rows] > members.values[-1]
                )
                out[rows] = members.evidence + self.of_stranger * is_strange
                continue
            codes = cells.table_codes[attribute - cells.n_numbers]
            is_odd = np.ones(members.values[-1] + 2, dtype=bool)
            is_odd[0] = is_odd[members.values] = False
            if len(rows := np.flatnonzero(is_odd.take(codes, mode="clip"))):
                odd, places = np.unique(codes[rows], return_inverse=True)
                is_strange = self._are_strange(cells, attribute, odd, members)
                out[rows] = members.evidence + self.of_stranger * is_strange[places]
        return evidence

    def findings(self, cells: Cells, slot: int, rows: np.ndarray) -> list[Finding]:
        members, column = self.lists[slot], cells.column(self.attributes[slot])
        shown = [
            show_text(column.categories[value - 1])
            if column.kind == "categorical"
            else show_number(column, value, 15)
            for value in members.values.tolist()
        ]
        usual = (
            listed(shown, "or") if len(shown) <= _NAMED_VALUES else f"one of {len(shown)} others"
        )
        reason = f"{members.share} have {usual}"
        level: Level = "error" if members.is_strict else "doubt"
        return [Finding("not one of the usual values", reason, level)] * len(rows)

    def _are_strange(
        self, cells: Cells, attribute: int, codes: np.ndarray, members: Members
    ) -> np.ndarray:
        column = cells.column(attribute)
        if column.coded_by_number:
            return np.full(
                len(codes), [column.categories[c - 1] for c in members.values] == ["0", "1"]
            )
        odd, usual = ([column.categories[c - 1] for c in each] for each in (codes, members.values))
        return are_strange(odd, usual, self.least_likeness)

"""A category or a gap that no other row has, or a change in a constant."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ....rules.lists import find_members
from ....saving import record
from ..cells import Cells
from .base import CellCheck, Finding, Training

_ALLOWANCE = 2.0  # nats


@record("unseen check")
@dataclass(frozen=True)
class Unseen(CellCheck):
    """The evidence is -log of the share of one-off cells in the column, less an allowance.

    Many a true category is one of its kind, so this alone is seldom enough to list one.
    """

    of_number: float  # against a gap, or another value in a constant column
    n_gaps: np.ndarray
    n_differing: np.ndarray  # each numeric attribute's values other than its median
    of_category: np.ndarray
    counts: np.ndarray  # of all categorical attributes' codes, up to 2
    starts: np.ndarray  # of each attribute's codes

    name: ClassVar[str] = "Unseen"

    @classmethod
    def fit(cls, training: Training) -> "Unseen":
        summary, sample = training.summary, training.sample

        def against(n_one_offs: np.ndarray | int, allowance: float) -> np.ndarray:
            return (np.log(summary.n_rows / np.maximum(n_one_offs, 1)) - allowance).clip(0)

        n_differing = np.array([np.count_nonzero(o.values != o.centre) for o in training.outlines])
        counts = [np.append(found.clip(0, 2), 0) for found in summary.category_counts]
        n_one_offs = np.array([np.count_nonzero(found == 1) for found in counts])
        # A closed list has its own check.
        is_open = [
            not find_members(each[1:], each[1:], summary.n_rows) for each in summary.category_counts
        ]
        return cls(
            np.arange(sample.n_attributes),
            float(against(1, allowance=0)),
            summary.ranges.n_missing,
            np.where(training.schema.is_date, summary.n_rows + 1, n_differing),
            against(n_one_offs, _ALLOWANCE) * is_open,
            np.concatenate([[], *counts]).astype(np.int8),
            np.cumsum([0, *map(len, counts)])[:-1],
        )

    def evidence(self, cells: Cells) -> np.ndarray:
        unseen = cells.gaps & (self.n_gaps[:, None] <= cells.counted)
        constant = self.n_differing <= 1
        differs = np.abs(cells.standard[constant]) > 0
        unseen[constant] |= differs & (self.n_differing[constant, None] <= cells.counted)
        lone = self.counts.take(self.starts[:, None] + cells.codes) <= cells.counted
        evidence = np.zeros((cells.n_attributes, cells.n_rows))
        evidence[: cells.n_numbers][unseen] = self.of_number
        np.copyto(evidence[cells.n_numbers :], self.of_category[:, None], where=lone)
        return evidence

    def findings(self, cells: Cells, slot: int, rows: np.ndarray) -> list[Finding]:
        return [Finding("unlike any other")] * len(rows)

"""A category or a gap that no other row has, or a change in a constant."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ....saving import record
from ..cells import Cells
from .base import Finding, Training


@record("unseen check")
@dataclass(frozen=True)
class Unseen:
    """The evidence is -log of the share of one-off cells in the column, less an allowance.

    Many a true value is one of its kind, so this alone is seldom enough to list a cell.
    """

    attributes: np.ndarray
    of_number: np.ndarray  # against a gap, or another value in a constant column
    n_gaps: np.ndarray
    constant: np.ndarray
    of_category: np.ndarray
    counts: np.ndarray  # of all categorical attributes' codes, up to 2
    starts: np.ndarray  # of each attribute's codes

    trust: ClassVar[float] = 0

    @classmethod
    def fit(cls, training: Training) -> "Unseen":
        summary, allowance, most = training.summary, 2.0, 7.5

        def against(n_one_offs: np.ndarray) -> np.ndarray:
            return (np.log(summary.n_rows / np.maximum(n_one_offs, 1)) - allowance).clip(0, most)

        counts = [np.append(found.clip(0, 2), 0) for found in summary.category_counts]
        return cls(
            np.arange(training.sample.n_attributes),
            against(np.ones(training.sample.n_numbers)),
            summary.ranges.n_missing,
            np.array([outline.n_distinct < 2 for outline in training.outlines], dtype=bool),
            against(np.array([np.count_nonzero(found == 1) for found in counts])),
            np.concatenate([[], *counts]).astype(np.int8),
            np.cumsum([0, *map(len, counts)])[:-1],
        )

    def evidence(self, cells: Cells) -> np.ndarray:
        unseen = cells.gaps & (self.n_gaps[:, None] <= cells.counted)
        constant = self.constant & ~cells.encoding.is_moment
        unseen[constant] |= np.abs(cells.standard[constant]) > 0
        lone = self.counts.take(self.starts[:, None] + cells.codes) <= cells.counted
        return np.vstack([unseen * self.of_number[:, None], lone * self.of_category[:, None]])

    def findings(self, cells: Cells, slot: int, rows: np.ndarray) -> list[Finding]:
        return [Finding("")] * len(rows)

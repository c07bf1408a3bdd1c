"""A word among numbers or dates."""

import re
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ....rules.types import FAILURE, with_digits
from ....saving import record
from ..cells import Cells, leave_one_out
from .base import CellCheck, Finding, Training

_FEW_WORDS, _FEW_SHARE = 3, 0.002
# Words, or a limit such as "<0.5" or "65+".
_STATUS = rf"(?!{FAILURE})(?:[^\W\d_](?:[^\W\d]|[ '.-])*|[<>≤≥]=? ?[\d.]+|\d+\+)"


@record("wrong type check")
@dataclass(frozen=True)
class WrongType(CellCheck):
    """A word is an error, unless it reads like a status, such as "pending", and is common."""

    word_counts: dict[int, dict[str, int]]  # by column position
    n_values: np.ndarray
    n_rows: int
    most: float = 12.0  # nats
    status_share: float = 0.5  # of the rows; a status so common is no evidence at all
    steepness: float = 3.0
    least_rows: int = 100  # a short table is judged as if it had this many
    status: str = _STATUS

    name: ClassVar[str] = "Words"
    has_exemptions: ClassVar[bool] = False

    @classmethod
    def fit(cls, training: Training) -> "WrongType":
        summary = training.summary
        n_values = summary.n_rows - summary.ranges.n_missing
        return cls(np.arange(len(n_values)), summary.word_counts, n_values, summary.n_rows)

    def evidence(self, cells: Cells) -> np.ndarray:
        evidence = np.zeros(cells.numbers.shape)
        for position, words in cells.table.words.items():
            rows = np.flatnonzero(words.codes[cells.rows])
            evidence[cells.table.schema.places[position], rows] = self._judge(cells, position, rows)
        return evidence

    def expected(self, cells: Cells, slot: int, rows: np.ndarray) -> np.ndarray:
        """The number that a word is with digits for the letters that look like them."""
        column, position = cells.column(slot), cells.table.schema.attribute_columns[slot]
        expected, words = super().expected(cells, slot, rows), cells.table.words.get(position)
        if words and column.kind == "numeric" and not column.offset:
            for place, code in enumerate(words.codes[cells.rows][rows].tolist()):
                expected[place] = (
                    with_digits(words.texts[code - 1], column.unit) if code else np.nan
                )
        return expected

    def findings(self, cells: Cells, slot: int, rows: np.ndarray) -> list[Finding]:
        unit = cells.column(slot).unit
        reason = f"not a {unit}, unlike {self.n_values[slot]:,} of {self.n_rows:,} rows"
        position = cells.table.schema.attribute_columns[slot]
        words = cells.table.words[position]
        n_words = sum(self.word_counts.get(position, {}).values())
        # Many words may be a notation of the column's own, such as "1 to 4".
        are_few = n_words <= max(_FEW_WORDS, _FEW_SHARE * self.n_rows)
        return [
            Finding(
                f"not a {unit}",
                reason,
                "error" if are_few or re.match(FAILURE, words.texts[code - 1]) else "doubt",
            )
            for code in words.codes[cells.rows][rows].tolist()
        ]

    def _judge(self, cells: Cells, position: int, rows: np.ndarray) -> np.ndarray:
        words, known = cells.table.words[position], self.word_counts.get(position, {})
        codes, places = np.unique(words.codes[cells.rows][rows], return_inverse=True)
        texts = (words.texts[code - 1] for code in codes.tolist())
        counts = [known.get(t, 0) if re.fullmatch(self.status, t.strip()) else 0 for t in texts]
        others = leave_one_out(np.array(counts))[cells.counted[rows], places]
        usual = self.status_share * max(self.n_rows, self.least_rows)
        return (self.steepness * np.log(usual / (others + 1))).clip(1e-3, self.most)

"""A word among numbers or dates."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ....saving import record
from ....table.values import read_value
from ..cells import Cells
from .base import Finding, Level, Training

_LOOK_ALIKES = str.maketrans("oOlI", "0011")


@record("word check")
@dataclass(frozen=True)
class Words:
    """A rare word is a slip. One that fills many rows, such as "pending", is a status."""

    attributes: np.ndarray
    word_counts: dict[int, dict[str, int]]  # by column position
    n_values: np.ndarray
    n_rows: int
    most: float = 12.0  # nats
    status_share: float = 0.2  # of the rows; a word so common is no evidence at all
    steepness: float = 3.0
    least_rows: int = 100  # a short table is judged as if it had this many

    name: ClassVar[str] = "Words"
    fault: ClassVar[str] = "of the wrong type"
    level: ClassVar[Level] = "error"
    witnesses: ClassVar[tuple[()]] = ()
    trust: ClassVar[float] = 3

    @classmethod
    def fit(cls, training: Training) -> "Words":
        summary = training.summary
        n_values = summary.n_rows - summary.ranges.n_missing
        return cls(np.arange(len(n_values)), summary.word_counts, n_values, summary.n_rows)

    def evidence(self, cells: Cells) -> np.ndarray:
        evidence = np.zeros(cells.numbers.shape)
        for position, words in cells.table.words.items():
            known, codes = self.word_counts.get(position, {}), words.codes[cells.rows]
            rows = np.flatnonzero(codes)
            counts = np.array(
                [known.get(words.texts[code - 1], 0) for code in codes[rows].tolist()]
            )
            others = np.maximum(counts - cells.counted[rows], 0)
            found = self.steepness * np.log(
                self.status_share * max(self.n_rows, self.least_rows) / (others + 1)
            )
            evidence[cells.table.schema.places[position], rows] = found.clip(1e-3, self.most)
        return evidence

    def findings(self, cells: Cells, slot: int, rows: np.ndarray) -> list[Finding]:
        column, position = cells.column(slot), cells.table.schema.attribute_columns[slot]
        reason = f"not a {column.unit}, unlike {self.n_values[slot]:,} of {self.n_rows:,} rows"
        words, findings = cells.table.words[position], []
        for code in words.codes[cells.rows][rows].tolist():
            mended = read_value(words.texts[code - 1].translate(_LOOK_ALIKES))
            has_digits = any(map(str.isdigit, words.texts[code - 1]))
            fits = has_digits and mended.form != "word" and mended.unit == column.unit
            is_plain = fits and column.kind == "numeric" and not column.offset
            findings.append(Finding(reason, column.value_of(mended.low) if is_plain else None))
        return findings

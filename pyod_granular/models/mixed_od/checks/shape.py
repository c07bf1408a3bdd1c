"""Text in an odd shape, in a column whose many values all follow a pattern."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ....rules.shapes import EXACT, LOOSE, MANY_VALUES, Steps, shapes_of, usual_shapes
from ....saving import record
from ....table.display import show_text
from ..cells import Cells, leave_one_out
from .base import Finding, Training
from .text import TextCheck

_PATTERN_BONUS = 2.0  # nats: a slip often breaks a pattern, and a true value seldom does


@record("pattern")
@dataclass(frozen=True)
class Pattern:
    """One column's usual shapes."""

    steps: Steps
    usual: list[str]
    evidence: float  # against a value in any other shape
    reason: str

    def breaks(self, texts: list[str]) -> np.ndarray:
        usual = set(self.usual)
        return np.array([shape not in usual for shape in shapes_of(texts, self.steps)])


@record("shape check")
@dataclass(frozen=True)
class Shape(TextCheck):
    patterns: list[Pattern]

    name: ClassVar[str] = "Shape"

    @classmethod
    def fit(cls, training: Training) -> "Shape":
        attributes, by_code, patterns = [], [], []
        for attribute, texts, counts in training.text_columns():
            if len(texts) < MANY_VALUES:
                continue
            # A column of codes of one length has an exact pattern; most others have a loose one.
            found = _learn(texts, counts, EXACT, 1) or _learn(texts, counts, LOOSE, 3)
            if found:
                pattern, odd = found
                attributes.append(attribute)
                by_code.append(
                    odd * np.maximum(pattern.evidence - np.log1p(leave_one_out(counts)), 0)
                )
                patterns.append(pattern)
        return cls(np.array(attributes, dtype=int), by_code, patterns)

    def judge_unknown(self, slot: int, texts: list[str]) -> np.ndarray:
        return self.patterns[slot].evidence * self.patterns[slot].breaks(texts)

    def findings(self, cells: Cells, slot: int, rows: np.ndarray) -> list[Finding]:
        return [Finding("in an odd shape", self.patterns[slot].reason)] * len(rows)


def _learn(
    texts: list[str], counts: np.ndarray, steps: Steps, most_shapes: int
) -> tuple[Pattern, np.ndarray] | None:
    """The pattern and the categories that break it, if the column has one."""
    if not (shapes := usual_shapes(texts, counts, steps, most_shapes)):
        return None
    (usual, is_odd, example, n_like), n_rows = shapes, int(counts.sum())
    reason = f"an odd shape, where {n_like:,} of {n_rows:,} values look like {show_text(example)}"
    # Many true values could have shown another shape, and the more there are, the surer it is.
    odds = min(n_rows / (counts[is_odd].sum() + 1), 4 * np.count_nonzero(~is_odd))
    return Pattern(steps, usual, float(np.log(odds) + _PATTERN_BONUS), reason), is_odd

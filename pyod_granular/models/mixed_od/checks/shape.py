"""Text in an odd shape, in a column whose many values all follow a pattern."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from ....saving import record
from ...reasons import show_text
from ..cells import Cells, leave_one_out
from .base import Finding, Training
from .text import TextCheck

_MANY_VALUES = 20
_USUAL_SHARE, _MOST_ODD = 0.03, 0.12  # of the rows
_PATTERN_BONUS = 2.0  # nats: a slip often breaks a pattern, and a true value seldom does

# Each step replaces a pattern, in all of a column's values at once.
_EXACT = ((r"[^\W\d_]", "a"), (r"\d", "9"))
_LOOSE = ((r"[^\W\d_](?:[^\W\d_]|[ _.,'&/()-])*(?<! )", "a"), (r"\d+", "9"))


@record("pattern")
@dataclass(frozen=True)
class Pattern:
    """One column's usual shapes."""

    steps: tuple[tuple[str, str], ...]
    usual: list[str]
    evidence: float  # against a value in any other shape
    reason: str

    def breaks(self, texts: list[str]) -> np.ndarray:
        usual = set(self.usual)
        return np.array([shape not in usual for shape in _shapes(texts, self.steps)])


@record("shape check")
@dataclass(frozen=True)
class Shape(TextCheck):
    patterns: list[Pattern]

    name: ClassVar[str] = "Shape"

    @classmethod
    def fit(cls, training: Training) -> "Shape":
        attributes, by_code, patterns = [], [], []
        for attribute, texts, counts in training.text_columns():
            if len(texts) < _MANY_VALUES:
                continue
            # A column of codes of one length has an exact pattern; most others have a loose one.
            found = _learn(texts, counts, _EXACT, 1) or _learn(texts, counts, _LOOSE, 3)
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


def _shapes(texts: list[str], steps: tuple[tuple[str, str], ...]) -> list[str]:
    joined = "\0".join(text.replace("\0", "\1") for text in texts)
    for pattern, replacement in steps:
        joined = re.sub(pattern, replacement, joined)
    return joined.split("\0")


def _learn(
    texts: list[str], counts: np.ndarray, steps: tuple[tuple[str, str], ...], most_shapes: int
) -> tuple[Pattern, np.ndarray] | None:
    """The pattern and the categories that break it, if the column has one."""
    glimpse = _shapes(texts[:: len(texts) // 200 + 1], steps)
    if sum(count for _, count in Counter(glimpse).most_common(most_shapes)) < len(glimpse) / 3:
        return None
    places, shapes = pd.factorize(np.array(_shapes(texts, steps), dtype=object))
    rows, n_rows = np.bincount(places, counts), int(counts.sum())
    leader, usual = rows.argmax(), rows >= _USUAL_SHARE * n_rows
    n_odd, is_like_leader = rows[~usual].sum(), places == leader
    if usual.sum() > most_shapes or n_odd > _MOST_ODD * n_rows:
        return None
    if is_like_leader.sum() < _MANY_VALUES:
        return None
    example = show_text(texts[(counts * is_like_leader).argmax()])
    reason = f"an odd shape, where {int(rows[leader]):,} of {n_rows:,} values look like {example}"
    # Many true values could have shown another shape, and the more there are, the surer it is.
    n_values = np.count_nonzero(usual[places])
    evidence = np.log(min(n_rows / (n_odd + 1), 4 * n_values)) + _PATTERN_BONUS
    return Pattern(steps, shapes[usual].tolist(), float(evidence), reason), ~usual[places]

"""A rare category that is a slip of the finger away from a common one."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ....rules.edits import Slips, Speller
from ....rules.significance import SURE
from ....rules.vocabulary import LEAST_RATIO, Vocabulary, learn_vocabulary
from ....saving import record
from ....table.display import show_text
from ....utils.text import counted
from ..cells import Cells, leave_one_out
from .base import Finding, Level, Training
from .text import TextCheck

_ERROR, _FEW_TRUE = SURE + 1, 50  # nats, and rare values


@record("vocabulary check")
@dataclass(frozen=True)
class Spelling(TextCheck):
    vocabularies: list[Vocabulary]
    counts: list[np.ndarray]  # by code

    name: ClassVar[str] = "Spelling"
    has_exemptions: ClassVar[bool] = False
    needs_expected: ClassVar[bool] = True

    @classmethod
    def fit(cls, training: Training) -> "Spelling":
        attributes, by_code, vocabularies, all_counts = [], [], [], []
        for attribute, texts, counts in training.text_columns():
            if counts.max(initial=0) >= LEAST_RATIO:
                vocabulary, slips = learn_vocabulary(texts, counts, Speller())
                attributes.append(attribute)
                by_code.append(
                    np.array([vocabulary.evidence(slips, n) for n in leave_one_out(counts)])
                )
                vocabularies.append(vocabulary)
                all_counts.append(np.pad(counts, 1))
        return cls(np.array(attributes, dtype=int), by_code, vocabularies, all_counts)

    def judge_unknown(self, slot: int, texts: list[str]) -> np.ndarray:
        vocabulary, counts = self.vocabularies[slot], np.zeros(len(texts), dtype=int)
        return vocabulary.evidence(vocabulary.slips(texts, counts), counts)

    def expected(self, cells: Cells, slot: int, rows: np.ndarray) -> np.ndarray:
        words = self._slips(cells, slot, rows).words
        return np.where(words >= 0, self.vocabularies[slot].codes[words], np.nan)

    def findings(self, cells: Cells, slot: int, rows: np.ndarray) -> list[Finding]:
        known, slips = self.vocabularies[slot], self._slips(cells, slot, rows)
        # Among many rare names, one may well be true and a letter away from a common one.
        are_sure = (known.n_true <= _FEW_TRUE) | (slips.edits == 0)
        are_sure &= self.evidence(cells)[slot, rows] > _ERROR
        return [
            suggestion(known.words[at], known.counts[at], "error" if is_sure else "doubt")
            for at, is_sure in zip(slips.words, are_sure, strict=True)
        ]

    def _slips(self, cells: Cells, slot: int, rows: np.ndarray) -> Slips:
        counts = self.counts[slot][cells.codes[self.attributes[slot] - cells.n_numbers, rows]]
        return self.vocabularies[slot].slips(self.texts(cells, slot, rows), counts)


def suggestion(word: str, count: int, level: Level) -> Finding:
    return Finding("misspelt", f"did you mean {show_text(word)} ({counted(count, 'row')})?", level)

"""The check of spelling."""

import re
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ....models.mixed_od.cells import Cells
from ....models.mixed_od.checks.base import Finding
from ....models.mixed_od.checks.spelling import suggestion
from ....models.mixed_od.checks.text import TextCheck
from ....rules.edits import Speller, plain
from ....saving import record


@record("dictionary")
@dataclass(frozen=True)
class Dictionary:
    words: list[str]
    counts: np.ndarray
    n_rows: int
    confusable: np.ndarray
    rare_rows: np.ndarray
    most_edits: int
    characters_per_edit: int
    least_ratio: float
    accidents: tuple[float, ...]
    enough_rows: float
    slip_rate: float
    most_per_nat: float
    most_edits_counted: int
    enough_words: float
    excess_cost: float
    slip_bonus: int
    ending_discount: int

    def match(self, texts: list[str], excluded: np.ndarray | None = None) -> tuple[np.ndarray, ...]:
        """Each text's word or -1, its edits, and the characters that each of them touches."""
        speller = Speller(
            self.most_edits,
            self.characters_per_edit,
            slip_bonus=self.slip_bonus,
            ending_discount=self.ending_discount,
        )
        texts, words = list(map(plain, texts)), list(map(plain, self.words))
        nearest, edits = speller.nearest(texts, words, excluded)
        lengths = np.zeros(len(texts), dtype=int)
        for place in np.flatnonzero(nearest >= 0).tolist():
            text, word, n_edits = texts[place], words[nearest[place]], int(edits[place])
            length = speller.touched_length(text, word) if n_edits else len(self.accidents)
            is_code = n_edits and re.sub(r"\d+", "0", text) == re.sub(r"\d+", "0", word)
            if not is_code and n_edits <= max(length // self.characters_per_edit, 1):
                lengths[place] = length // max(n_edits, 1)
        return np.where(lengths > 0, nearest, -1), edits, lengths

    def evidence(self, texts: list[str]) -> np.ndarray:
        """Against texts that training did not have."""
        words, edits, lengths = self.match(texts)
        lengths, source_rows = lengths.clip(0, len(self.accidents) - 1), self.counts[words]
        by_accident = np.take(self.accidents, lengths) * edits.clip(1, self.most_edits_counted)
        by_accident *= min((len(self.words) + 1) / self.enough_words, 1)
        nearness = -np.log(np.minimum(self.confusable[lengths] + by_accident, 1))
        rarity = np.log(self.n_rows / (self.rare_rows[1] + 1))
        evidence = np.minimum(nearness + rarity, self.most_per_nat * nearness)
        evidence -= np.log(np.maximum(self.enough_rows / source_rows, 1))
        return np.where(words >= 0, np.maximum(evidence, 0), 0)


@record("spelling check")
@dataclass(frozen=True)
class Format2Spelling(TextCheck):
    dictionaries: list[Dictionary]
    counts: list[np.ndarray]  # by code

    name: ClassVar[str] = "Spelling"

    def judge_unknown(self, slot: int, texts: list[str]) -> np.ndarray:
        return self.dictionaries[slot].evidence(texts)

    def expected(self, cells: Cells, slot: int, rows: np.ndarray) -> np.ndarray:
        words, code_of = self.dictionaries[slot].words, cells.column(self.attributes[slot]).code_of
        return np.array([code_of[words[at]] for at in self._sources(cells, slot, rows)], float)

    def findings(self, cells: Cells, slot: int, rows: np.ndarray) -> list[Finding]:
        known, sources = self.dictionaries[slot], self._sources(cells, slot, rows)
        return [suggestion(known.words[at], known.counts[at], "error") for at in sources]

    def _sources(self, cells: Cells, slot: int, rows: np.ndarray) -> np.ndarray:
        known = self.dictionaries[slot]
        counts = self.counts[slot][cells.codes[self.attributes[slot] - cells.n_numbers, rows]]
        too_rare = known.counts < known.least_ratio * counts.clip(1)[:, None]
        return known.match(self.texts(cells, slot, rows), too_rare)[0]

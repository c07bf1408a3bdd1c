"""Whether one text is a slip of the finger away from another."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import OSA, Postfix, Prefix
from rapidfuzz.process import cdist

from ..saving import record

_DIGITS, _LETTERS = re.compile(r"\d+"), re.compile(r"[^\W_]*")


class Slips(NamedTuple):
    """For each text, the word that it may be a slip of."""

    words: np.ndarray  # its position among the words, or -1 if there is none
    edits: np.ndarray  # 0 where only case or spacing differs
    accidents: np.ndarray  # the chance that a true value is so near another; 1 if there is no word


def plain(text: str) -> str:
    """Without differences of case and spacing."""
    return " ".join(text.casefold().split())


@record("speller")
@dataclass(frozen=True)
class Speller:
    """An edit drops, adds or replaces a character, or swaps two. It means more in a long word."""

    most_edits: int = 15
    characters_per_edit: int = 4
    accidents: tuple[float, ...] = (1, 1, 1, 0.3, 0.04, 0.004)  # by characters for each edit
    slip_bonus: int = 3  # characters, for a swapped, doubled or dropped letter
    ending_discount: int = 2  # characters; codes often share all but their last letter

    def slips(
        self, texts: Sequence[str], words: Sequence[str], excluded: np.ndarray | None = None
    ) -> Slips:
        """Match each text with its nearest word, and with the first of several equally near.

        `excluded` is texts by words, and marks the pairs not to try. The cost is that of the pairs.
        Texts that differ only in their digits are different codes, and no slips of each other.
        """
        texts, words = [plain(text) for text in texts], [plain(word) for word in words]
        nearest, accidents = np.full(len(texts), -1), np.ones(len(texts))
        if not (texts and words):
            return Slips(nearest, np.zeros(len(texts), dtype=np.uint8), accidents)
        most = self.most_edits
        edits = cdist(texts, words, scorer=OSA.distance, score_cutoff=most, dtype=np.uint8)
        allowed = np.array([len(word) for word in words]) // self.characters_per_edit
        is_far = edits > allowed.clip(1, most).astype(np.uint8)
        edits[is_far if excluded is None else is_far | excluded] = most + 1
        fewest = edits.min(axis=1)
        near = np.flatnonzero(fewest <= most)
        for place, word in zip(near.tolist(), edits[near].argmin(axis=1).tolist(), strict=True):
            accident = self._accident(texts[place], words[word], int(fewest[place]))
            if accident < 1:
                nearest[place], accidents[place] = word, accident
        return Slips(nearest, fewest, accidents)

    def _accident(self, text: str, word: str, n_edits: int) -> float:
        if not n_edits:
            return self.accidents[-1]
        length = self._touched_length(text, word)
        is_other_code = _DIGITS.sub("0", text) == _DIGITS.sub("0", word)
        if is_other_code or n_edits > max(length // self.characters_per_edit, 1):
            return 1
        return n_edits * self.accidents[min(length // n_edits, len(self.accidents) - 1)]

    def _touched_length(self, text: str, word: str) -> int:
        """From the first to the last term that differs: for "I_all" and "C_all" 1, not 5."""
        start = Prefix.similarity(text, word)
        end = Postfix.similarity(text[start:], word[start:])
        own, other = text[start : len(text) - end], word[start : len(word) - end]
        around = (_LETTERS.match(part) for part in (word[:start][::-1], word[len(word) - end :]))
        length = len(other) + sum(found.end() for found in around if found)
        # Codes differ by other letters. A swapped, doubled or dropped letter is seldom by design.
        is_swap = len(own) == 2 and own == other[::-1]
        is_doubled = not other and own == word[start - 1 : start]
        if is_swap or is_doubled or (not own and len(other) == 1):
            return min(length + self.slip_bonus, len(word))
        if max(len(own), len(other)) > 1 and set(own).isdisjoint(other):
            return 0  # another run of letters makes another word, as in "unfinished"
        return max(length - self.ending_discount * (not end), 1)

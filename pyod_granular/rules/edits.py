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
_CODES = re.compile(r"[^\W_]*\d[^\W_]*")  # terms with a digit


class Slips(NamedTuple):
    """For each text, the word that it may be a slip of."""

    words: np.ndarray  # its position among the words, or -1 if there is none
    edits: np.ndarray  # 0 where only case or spacing differs
    accidents: np.ndarray  # the chance that a true value is so near another; 1 if there is no word


def is_near(text: str, other: str) -> bool:
    """Whether a few slips could have made the one of the other."""
    if len(other) < 2 or _DIGITS.sub("0", text) == _DIGITS.sub("0", other):  # another code
        return False
    most = max(len(other) // 3, 1)
    # One character in place of several, as "?" is for lost letters, is one slip made again.
    strays = {own for own, right in zip(text, other, strict=False) if own != right}
    if len(text) == len(other) and len(strays) == 1:
        most = max(len(other) - 2, 1)
    return OSA.distance(plain(text), plain(other), score_cutoff=most) <= most


def plain(text: str) -> str:
    """Without differences of case and spacing."""
    return " ".join(text.casefold().split())


@record("speller")
@dataclass(frozen=True)
class Speller:
    """An edit drops, adds or replaces a character, or swaps two. It means more in a long word."""

    most_edits: int = 15
    characters_per_edit: int = 4
    least_accident: float = 0.001  # the chance that a true value is very near another
    factor_per_character: float = 5  # by which that chance falls, from the third for each edit on
    slip_bonus: int = 3  # characters, for a swapped, doubled or dropped letter
    ending_discount: int = 2  # characters; codes often share all but their last letter

    def slips(
        self, texts: Sequence[str], words: Sequence[str], excluded: np.ndarray | None = None
    ) -> Slips:
        """Match each text with its nearest word, and with the first of several equally near.

        `excluded` is texts by words, and marks the pairs not to try. The cost is that of the pairs.
        Codes of one form, such as "room 12" and "room 121", are no slips of each other.
        """
        texts, words = [plain(text) for text in texts], [plain(word) for word in words]
        nearest, edits = self.nearest(texts, words, excluded)
        accidents = np.ones(len(texts))
        for place in np.flatnonzero(nearest >= 0).tolist():
            accidents[place] = self._accident(
                texts[place], words[nearest[place]], int(edits[place])
            )
        return Slips(np.where(accidents < 1, nearest, -1), edits, accidents.clip(0, 1))

    def nearest(
        self, texts: Sequence[str], words: Sequence[str], excluded: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each text's nearest word, or -1 if none is near, and the edits between them."""
        if not (texts and words):
            return np.full(len(texts), -1), np.zeros(len(texts), dtype=np.uint8)
        most = self.most_edits
        edits = cdist(texts, words, scorer=OSA.distance, score_cutoff=most, dtype=np.uint8)
        allowed = np.array([len(word) for word in words]) // self.characters_per_edit
        is_far = edits > allowed.clip(1, most).astype(np.uint8)
        edits[is_far if excluded is None else is_far | excluded] = most + 1
        fewest = edits.min(axis=1)
        return np.where(fewest <= most, edits.argmin(axis=1), -1), fewest

    def _accident(self, text: str, word: str, n_edits: int) -> float:
        if not n_edits:
            return self.least_accident
        length = self.touched_length(text, word)
        if _is_other_code(text, word) or n_edits > max(length // self.characters_per_edit, 1):
            return 1
        return n_edits * max(
            self.factor_per_character ** (2 - length // n_edits), self.least_accident
        )

    def touched_length(self, text: str, word: str) -> int:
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


def _is_other_code(text: str, word: str) -> bool:
    """Other digits make another code, and so do other letters in their places among digits."""

    def form(term: re.Match[str]) -> str:
        return "".join("0" if each.isdigit() else "a" for each in term[0])

    return _DIGITS.sub("0", _CODES.sub(form, text)) == _DIGITS.sub("0", _CODES.sub(form, word))

"""A rare category that is a slip of the finger away from a common one."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np
from rapidfuzz.distance import OSA, Postfix, Prefix
from rapidfuzz.process import cdist

from ....saving import record
from ....utils.text import counted
from ...reasons import show_text
from ..cells import Cells
from .base import Finding, Level, Training
from .text import TextCheck

_MOST_WORDS, _MOST_PAIRS, _MOST_PEERS = 1000, 2_000_000, 100
_LEAST_RATIO = 3  # of a word's count to its misspelling's
_DIGITS, _LETTERS = re.compile(r"\d+"), re.compile(r"[^\W_]*")


class _Matches(NamedTuple):
    """For each text, the common word that it is nearest to."""

    words: np.ndarray  # -1 if there is none
    edits: np.ndarray
    lengths: np.ndarray  # of the part of the word that the edits touch, for each edit


@record("dictionary")
@dataclass(frozen=True)
class Dictionary:
    """One column's common values, commonest first."""

    words: list[str]
    counts: np.ndarray
    n_rows: int
    # By length: the share of the words with a peer that differs in so long a part.
    confusable: np.ndarray
    rare_rows: np.ndarray  # by count: the rows of the values that rare which match no word
    most_edits: int = 15
    characters_per_edit: int = 4
    least_ratio: float = _LEAST_RATIO
    accidents: tuple[float, ...] = (1, 1, 1, 0.3, 0.04, 0.004)  # the chance of nearness, by length
    enough_rows: float = 15  # a word in fewer is less likely to have been misspelt
    slip_rate: float = 0.01  # of a word's rows may hold one and the same slip
    most_per_nat: float = 3.0  # rarity counts only as far as nearness means something
    most_edits_counted: int = 3  # each makes an accident likelier
    enough_words: float = 10  # with fewer, an accident is less likely
    excess_cost: float = 2  # nats for each nat by which a slip is too common
    slip_bonus: int = 3  # characters, for a swapped, doubled or dropped letter
    ending_discount: int = 2  # characters; codes often share all but their last letter

    def match(self, texts: list[str], excluded: np.ndarray | None = None) -> _Matches:
        """Case and spacing are free, and other digits make another code.

        `excluded` is texts by words.
        """
        plain, words, most = [_plain(text) for text in texts], self._plain_words, self.most_edits
        edits = cdist(plain, words, scorer=OSA.distance, score_cutoff=most, dtype=np.uint8)
        is_far = edits > self._most_edits
        edits[is_far if excluded is None else is_far | excluded] = most + 1
        found = _Matches(edits.argmin(axis=1), edits.min(axis=1), np.zeros(len(texts), dtype=int))
        for place in np.flatnonzero(found.edits <= most).tolist():
            text, word, n_edits = plain[place], words[found.words[place]], int(found.edits[place])
            length = self._touched_length(text, word) if n_edits else len(self.accidents)
            is_code = n_edits and _DIGITS.sub("0", text) == _DIGITS.sub("0", word)
            if not is_code and n_edits <= max(length // self.characters_per_edit, 1):
                found.lengths[place] = length // max(n_edits, 1)
        found.words[found.lengths == 0] = -1
        return found

    def sources(self, texts: list[str], counts: np.ndarray) -> _Matches:
        """The words that texts with these counts may be misspellings of."""
        return self.match(texts, self.counts < self.least_ratio * counts.clip(1)[:, None])

    def evidence(self, matches: _Matches, others: np.ndarray) -> np.ndarray:
        """Against the chance that a true value is so rare, and so near a common one."""
        lengths = matches.lengths.clip(0, len(self.accidents) - 1)
        source_rows = self.counts[matches.words]
        by_accident = np.take(self.accidents, lengths) * matches.edits.clip(
            1, self.most_edits_counted
        )
        by_accident *= min((len(self.words) + 1) / self.enough_words, 1)
        nearness = -np.log(np.minimum(self.confusable[lengths] + by_accident, 1))
        rarity = np.log(self.n_rows / (self.rare_rows.take(others + 1, mode="clip") + others + 1))
        evidence = np.minimum(nearness + rarity, self.most_per_nat * nearness)
        excess = (others + 1) / (1 + self.slip_rate * source_rows)
        evidence -= self.excess_cost * np.log(np.maximum(excess, 1))
        evidence -= np.log(np.maximum(self.enough_rows / source_rows, 1))
        return np.where(matches.words >= 0, np.maximum(evidence, 0), 0)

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

    @cached_property
    def _plain_words(self) -> list[str]:
        return [_plain(word) for word in self.words]

    @cached_property
    def _most_edits(self) -> np.ndarray:
        lengths = np.array([len(word) for word in self._plain_words])
        return (lengths // self.characters_per_edit).clip(1, self.most_edits).astype(np.uint8)


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())


@record("spelling check")
@dataclass(frozen=True)
class Spelling(TextCheck):
    dictionaries: list[Dictionary]
    counts: list[np.ndarray]  # by code

    name: ClassVar[str] = "Spelling"
    fault: ClassVar[str] = "misspelt"
    level: ClassVar[Level] = "error"
    witnesses: ClassVar[tuple[()]] = ()
    trust: ClassVar[float] = 3

    @classmethod
    def fit(cls, training: Training) -> "Spelling":
        attributes, by_code, dictionaries, all_counts = [], [], [], []
        for attribute, texts, counts in training.text_columns():
            if counts.max(initial=0) >= _LEAST_RATIO:
                dictionary, matches = _learn(texts, counts)
                attributes.append(attribute)
                by_code.append(dictionary.evidence(matches, cls.others(counts)))
                dictionaries.append(dictionary)
                all_counts.append(np.pad(counts, 1))
        return cls(np.array(attributes, dtype=int), by_code, dictionaries, all_counts)

    def judge_unknown(self, slot: int, texts: list[str]) -> np.ndarray:
        dictionary = self.dictionaries[slot]
        return dictionary.evidence(dictionary.match(texts), np.zeros(len(texts), dtype=int))

    def findings(self, cells: Cells, slot: int, rows: np.ndarray) -> list[Finding]:
        dictionary = self.dictionaries[slot]
        counts = self.counts[slot][cells.codes[self.attributes[slot] - cells.n_numbers, rows]]
        findings = []
        for place in dictionary.sources(self.texts(cells, slot, rows), counts).words:
            word, count = dictionary.words[place], counted(dictionary.counts[place], "row")
            findings.append(Finding(f"did you mean {show_text(word)} ({count})?", word))
        return findings


def _learn(texts: list[str], counts: np.ndarray) -> tuple[Dictionary, _Matches]:
    cost = len(texts) * max(np.mean([len(text) for text in texts[:200]]) / 16, 1) ** 2
    most = int(min(max(_MOST_PAIRS / cost, 30), _MOST_WORDS))
    common = np.argsort(-counts, kind="stable")[: min(most, (counts >= _LEAST_RATIO).sum())]
    words, unset = [texts[place] for place in common], np.empty(0)
    dictionary = Dictionary(words, counts[common], int(counts.sum()), unset, unset)
    matches = dictionary.sources(texts, counts)

    # Where values of like frequency are near each other, as codes are, nearness means nothing.
    own = dictionary.counts[:_MOST_PEERS]
    apart = np.abs(np.log(dictionary.counts / own[:, None])) >= np.log(_LEAST_RATIO)
    peers = dictionary.match(words[:_MOST_PEERS], apart | (np.eye(len(own), apart.shape[1]) > 0))
    weights, longest = np.sqrt(own) / np.sqrt(own).sum(), len(dictionary.accidents) - 1
    by_length = np.bincount(
        peers.lengths.clip(0, longest), weights * (peers.words >= 0), longest + 1
    )
    confusable = by_length[::-1].cumsum()[::-1]
    rare = counts[(matches.words < 0) & (counts <= 1000)]
    rare_rows = np.bincount(rare, rare, 2).cumsum()
    return replace(dictionary, confusable=confusable, rare_rows=rare_rows), matches

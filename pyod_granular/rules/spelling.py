"""A value, or a word within one, is spelt as in the rest of its column."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from ..table.display import show_text
from ..utils.text import counted
from .edits import Speller
from .field import SEPARATOR, Field
from .fields import Fields
from .rule import FORM, INNOCENT, SLIP, UNCLEAR, Rule
from .significance import ALARM, SURE
from .texts import Fault, TextRule
from .vocabulary import LEAST_RATIO, Vocabulary, learn_vocabulary

_MOST_TEXTS = 100_000  # distinct, in one column
_WORD, _NUMBER = re.compile(r"[^\W\d_]{3,}"), re.compile(r"\d+")
_ADDRESS, _CODE = re.compile(r"://|^www\.|\S@\S"), re.compile(r"\S*\d\S*")
# Marks beside a digit are part of a number.
_MARKS = re.compile("[\u0300-\u036f \xa0]|(?<![0-9])[.,_'\u2019\u2013-](?![0-9])")
_SPELLER = Speller(least_accident=2e-4)  # no true word is so near a long one
_PLAUSIBLE = 2.0  # nats
_MANY_NAMES = 50
_SHORT = 3  # characters: short codes differ by case on purpose


@dataclass(frozen=True)
class _Learned:
    """A vocabulary, and the rows that each text had where it was learned."""

    vocabulary: Vocabulary
    counts: dict[str, int]

    @classmethod
    def of(cls, counts: dict[str, int]) -> "_Learned | None":
        if max(counts.values(), default=0) < LEAST_RATIO:
            return None
        vocabulary, _ = learn_vocabulary(list(counts), np.array(list(counts.values())), _SPELLER)
        return cls(vocabulary, counts)

    @property
    def crowding(self) -> float:
        """In nats. Where many names lie near others, that shows no habit of mistyping."""
        known = self.vocabulary
        return np.log(max(len(known.near_values), 1)) * (known.n_true > _MANY_NAMES)

    def slips(self, texts: list[str]) -> dict[str, tuple[float, str]]:
        """The evidence against each misspelt text, and the right one."""
        counts = np.array([self.counts.get(text, 0) for text in texts], int)
        slips = self.vocabulary.slips(texts, counts)
        evidence, found = self.vocabulary.evidence(slips, (counts - 1).clip(0)), {}
        for at in np.flatnonzero(evidence > ALARM).tolist():
            text, right = texts[at], self.vocabulary.words[slips.words[at]]
            if _NUMBER.findall(text) == _NUMBER.findall(right):
                found[text] = evidence[at] - _PLAUSIBLE * _is_plausible(text, right), right
        return found


@dataclass(frozen=True)
class Spelling(TextRule):
    values: _Learned | None = field(repr=False)
    words: _Learned | None = field(repr=False)  # in lower case

    fault: ClassVar[str] = "misspelt"
    knows_values: ClassVar[bool] = True
    reads: ClassVar[tuple[str, ...]] = ("text",)

    @classmethod
    def find(cls, fields: Fields) -> Iterator[Rule]:
        for each in _checked(fields):
            values = _Learned.of(dict(zip(each.texts, each.counts.tolist(), strict=True)))
            n_rows = Counter[str]() if each.is_prose else _word_counts(each, str.lower)
            # Plurals would pass for true words that lie near each other.
            words = _Learned.of(
                {w: n for w, n in n_rows.items() if w[-1] != "s" or n_rows[w[:-1]] <= n}
            )
            if values or words:
                yield cls((each.name,), values, words, strength=FORM)

    def faults(self, field: Field) -> list[Fault]:
        of_values, of_words = self.values.slips(field.texts) if self.values else {}, {}
        if self.words:
            slips = self.words.slips(list(_word_counts(field, str.lower)))
            of_words = {w: slip for w, slip in slips.items() if not _is_inflected(w, slip[1])}
        found = []
        for code, text in enumerate(field.texts if of_values or of_words else ()):
            options = []
            if self.values and text in of_values:
                evidence, right = of_values[text]
                while right in of_values:  # a commoner slip of the same value
                    right = of_values[right][1]
                evidence -= self.values.crowding * text[0].isupper()
                options.append((evidence, right, self.values.counts[right], right, text))
            if self.words and (wrong := [w for w in _words(text) if w.lower() in of_words]):
                word = max(wrong, key=lambda each: of_words[each.lower()])
                evidence, right = of_words[word.lower()]
                evidence -= self.words.crowding * word[0].isupper()
                repair = _WORD.sub(lambda match: _respelt(match[0], of_words), text)
                options.append(
                    (evidence, _respelt(word, of_words), self.words.counts[right], repair, word)
                )
            if options and not (_ADDRESS.search(text) or _CODE.fullmatch(text)):
                evidence, (_, right, n_rows, repair, cause) = max(options)[0], options[0]
                reason = f"did you mean {show_text(right)} ({counted(n_rows, 'row')}{{whose}})?"
                look = SLIP if evidence > SURE + 1 else UNCLEAR if evidence > SURE - 1 else INNOCENT
                found.append(
                    (
                        -evidence,
                        Fault(code, reason, None if look == INNOCENT else repair, look, cause),
                    )
                )
        found.sort(key=lambda pair: (-field.counts[pair[1].code], pair[0]))
        return [fault for _, fault in found]


@dataclass(frozen=True)
class OneSpelling(TextRule):
    """No two values differ only in case, accents or punctuation."""

    fault: ClassVar[str] = "written two ways"
    reads: ClassVar[tuple[str, ...]] = ("text",)

    @classmethod
    def find(cls, fields: Fields) -> Iterator[Rule]:
        return (cls((each.name,), strength=FORM) for each in _checked(fields) if not each.is_prose)

    def faults(self, field: Field) -> Iterator[Fault]:
        yield from self._of_values(field)
        n_rows = _word_counts(field)
        commonest = {word.lower(): word for word, _ in reversed(n_rows.most_common())}
        # A capital at the start of a word is no other spelling.
        slips = {w: usual for w in n_rows if w[1:] != (usual := commonest[w.lower()])[1:]}
        slips = {w: usual for w, usual in slips.items() if not usual.isupper()}
        slips = {w: usual for w, usual in slips.items() if n_rows[usual] > LEAST_RATIO * n_rows[w]}
        ratios = {word: n_rows[usual] / n_rows[word] for word, usual in slips.items()}
        for code, text in enumerate(field.texts if slips else ()):
            if wrong := [word for word in _words(text) if word in slips]:
                word = max(wrong, key=ratios.__getitem__)  # the plainest slip sets the level
                usual, repair = slips[word], _WORD.sub(lambda w: slips.get(w[0], w[0]), text)
                odds = ratios[word] / len(slips) / 4
                yield _variant(code, word, usual, n_rows[usual], repair, odds)

    @staticmethod
    def _of_values(field: Field) -> Iterator[Fault]:
        bare = _MARKS.sub("", unicodedata.normalize("NFKD", field.joined).casefold())
        keys, texts, counts = bare.split(SEPARATOR)[1:-1], field.texts, field.counts.tolist()
        spellings = defaultdict(list)
        for code in (
            np.argsort(-field.counts, kind="stable").tolist() if len(set(keys)) < len(keys) else ()
        ):
            spellings[keys[code]].append(code)
        pairs = [(c, usual) for usual, *others in spellings.values() for c in others if counts[c]]
        pairs = [(own, usual) for own, usual in pairs if texts[own].split() != texts[usual].split()]
        for own, usual in sorted(pairs, key=lambda pair: counts[pair[0]] / counts[pair[1]]):
            is_long, ratio = len(keys[own]) > _SHORT, counts[usual] / counts[own]
            if is_long or texts[own].lower() == texts[usual].lower():
                # Where many values are written freely, no one way is the right one.
                odds = ratio / len(pairs) / (1 if is_long else 20)
                yield _variant(
                    own,
                    texts[own],
                    texts[usual],
                    counts[usual],
                    texts[usual] if ratio > 1 else None,
                    odds,
                )


def _variant(
    code: int, own: str, usual: str, n_rows: int, repair: str | None, odds: float
) -> Fault:
    look = SLIP if odds > 5 else UNCLEAR if odds > 1 / 3 else INNOCENT
    return Fault(code, f"written {show_text(usual)} in {counted(n_rows, 'row')}", repair, look, own)


def _checked(fields: Fields) -> Iterator[Field]:
    for each in fields.of_kind("text"):
        if len(each.texts) <= _MOST_TEXTS:
            yield each
        else:
            fields.notes.append(
                f"Spelling was not checked in {each.label}: too many distinct values."
            )


def _words(text: str) -> list[str]:
    return [] if _ADDRESS.search(text) else _WORD.findall(text)


def _word_counts(field: Field, spelt: Callable[[str], str] = str) -> Counter[str]:
    """The rows with each word."""
    n_rows = Counter[str]()
    for text, count in zip(field.texts, field.counts.tolist(), strict=True):
        for word in dict.fromkeys(_words(spelt(text))) if count else ():
            n_rows[word] += count
    return n_rows


def _respelt(word: str, slips: dict[str, tuple[float, str]]) -> str:
    if word.lower() not in slips:
        return word
    right = slips[word.lower()][1]
    return right.upper() if word.isupper() else right.title() if word[0].isupper() else right


def _is_plausible(text: str, other: str) -> bool:
    """True words often differ by a replaced letter or an ending, and seldom by a swap."""
    if len(text) == len(other):
        return sorted(text.lower()) != sorted(other.lower())
    return any(map(_is_inflected, _words(text), _words(other)))


def _is_inflected(word: str, other: str) -> bool:
    shorter, longer = sorted([word.lower(), other.lower()], key=len)
    return longer.startswith(shorter) and longer[len(shorter) :] in ("s", "d", "n", "es")

"""A misspelt word or a slip of case, within a cell or as the whole of it."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, pairwise

import numpy as np
from rapidfuzz.distance import OSA, Postfix, Prefix
from rapidfuzz.process import extractOne

from ...models.reasons import show_text
from ...rules.spelling import Speller
from ...utils.text import counted
from ..fields import SEPARATOR, Field
from ..findings import DOUBT, ERROR, Findings, Issue
from ..subject import Subject
from ..texts import Fault, fault_cells

MOST_TEXTS = 100_000  # distinct, in one column

_WORD = re.compile(r"[^\W\d_]{2,}")
_MARKS = re.compile("[\u0300-\u036f \xa0]|(?<![0-9])[.,_'\u2019\u2013-](?![0-9])")
_MOST_PAIRS, _MOST_LONE = 3_000_000, 50_000
_SHORTEST, _LEAST_RATIO, _RARE = 5, 4, 3  # letters; times as many rows; distinct texts
_LISTED, _SURE = 5.0, 8.0  # nats
_SPELLER = Speller(most_edits=2, characters_per_edit=5)


class _Vocabulary:
    """The words of one column."""

    def __init__(self, field: Field) -> None:
        self.field, self.by_code = (
            field,
            [[] if "://" in t else _WORD.findall(t) for t in field.texts],
        )
        self.codes: dict[str, list[int]] = defaultdict(list)
        for code, words in enumerate(self.by_code):
            for word in dict.fromkeys(words):
                self.codes[word].append(code)
        counts = field.counts.tolist()
        self.n_rows = {
            word: sum(counts[code] for code in codes) for word, codes in self.codes.items()
        }
        self.folded = Counter[str]()
        for word, n_rows in self.n_rows.items():
            self.folded[word.lower()] += n_rows

    def neighbours(self, word: str) -> set[tuple[int, str]]:
        """The words that stand just before and after it."""
        pairs = chain.from_iterable(pairwise(self.by_code[code]) for code in self.codes[word][:500])
        return {(a == word, (b if a == word else a).lower()) for a, b in pairs if word in (a, b)}


def check(subject: Subject, found: Findings) -> None:
    fields = subject.fields_of("text")
    if long := [field.label for field in fields if len(field.texts) > MOST_TEXTS]:
        found.notes.append(
            f"Spelling was not checked in {', '.join(long)}: over {MOST_TEXTS:,} distinct values."
        )
    vocabularies = [_Vocabulary(field) for field in fields if len(field.texts) <= MOST_TEXTS]
    for own in vocabularies:
        others = [each for each in vocabularies if each is not own]
        misspelt = chain(_misspelt(own, others), _misspelt_in_row(own, others))
        respelt = chain(_respelt(own.field), _miscased(own))
        for kind, slips in (("misspelt", misspelt), ("written two ways", respelt)):
            ranked = sorted(slips, key=lambda slip: -slip[0])
            for level, low, high in ((ERROR, _SURE, np.inf), (DOUBT, _LISTED, _SURE)):
                if chosen := [slip for slip in ranked if low <= slip[0] < high]:
                    cells, evidence = fault_cells(fault for _, fault in chosen), chosen[0][0]
                    about = (own.field.name,), f"{own.field.label}: {kind}", cells
                    # So that a verdict on one slip does not silence all later ones.
                    texts = {own.field.texts[fault.code] for _, fault in chosen}
                    detail, urgency = min(texts) * (len(texts) == 1), evidence / (evidence + 3)
                    found.issues.append(Issue(kind, level, *about, urgency, detail))


def _misspelt(own: _Vocabulary, others: list[_Vocabulary]) -> Iterator[tuple[float, Fault]]:
    words = [word for word in own.codes if len(word) >= _SHORTEST - 1]
    rare = [
        w for w in words if len(own.codes[w]) <= _RARE and own.folded[w.lower()] == own.n_rows[w]
    ]
    common = [w for w in words if own.n_rows[w] >= _LEAST_RATIO and len(w) >= _SHORTEST]
    common = sorted(common, key=lambda word: -own.n_rows[word])[
        : max(_MOST_PAIRS // max(len(rare), 1), 30)
    ]
    n_rare, n_common = (np.array([own.n_rows[word] for word in part]) for part in (rare, common))
    slips = _SPELLER.slips(rare, common, _LEAST_RATIO * n_rare[:, None] > n_common)
    near = np.flatnonzero((slips.words >= 0) & (slips.edits > 0)).tolist()
    # Where many rare words lie near common ones, as names do, one more means little.
    crowding = np.log(max(len(near) / 2, 1))
    for place in near:
        word, right = rare[place], common[slips.words[place]]
        evidence = _nearness(word, right, slips.accidents[place]) - crowding
        evidence += np.log(min(own.n_rows[right] / own.n_rows[word], 200)) - np.log(
            len(own.codes[word])
        )
        evidence += 2 * bool(own.neighbours(word) & own.neighbours(right))
        evidence -= 2 * any(word.lower() in other.folded for other in others)
        for code in own.codes[word]:
            text = own.field.texts[code]
            witnessed = evidence > 0 and _row_says(own.field, code, word, right, others)
            reason = f"did you mean {show_text(right)} ({counted(own.n_rows[right], 'row')})?"
            yield (
                evidence + 4 * witnessed,
                Fault(own.field, code, reason, _replaced(text, word, right)),
            )


def _misspelt_in_row(own: _Vocabulary, others: list[_Vocabulary]) -> list[tuple[float, Fault]]:
    """A word that is nowhere else in the table, beside the right one in another column."""
    field, slips = own.field, []
    lone = [word for word, n_rows in own.n_rows.items() if n_rows == 1 and len(word) > _SHORTEST]
    row_of = np.zeros(len(field.texts) + 1, int)
    row_of[field.codes] = np.arange(len(field.codes))
    for word in lone if len(lone) * len(others) <= _MOST_LONE else ():
        code, folded = own.codes[word][0], word.lower()
        said = [each.lower() for each in _words_in(row_of[code], others)]
        match = extractOne(folded, said, scorer=OSA.distance, score_cutoff=1)
        if match and match[1] and not any(folded in other.folded for other in others):
            right = _words_in(row_of[code], others)[match[2]]
            evidence = 4 + _nearness(folded, match[0], _SPELLER.slips([word], [right]).accidents[0])
            reason = f"written {show_text(right)} elsewhere in the row"
            if sum(other.folded[match[0]] for other in [own, *others]) == 1:  # either may be right
                is_first = all(
                    o.field.position > field.position for o in others if match[0] in o.folded
                )
                evidence = min(evidence, _SURE - 1) * is_first
            slips.append(
                (evidence, Fault(field, code, reason, _replaced(field.texts[code], word, right)))
            )
    return [(evidence - 2 * np.log(len(slips)), fault) for evidence, fault in slips]


def _words_in(row: int, vocabularies: list[_Vocabulary]) -> list[str]:
    codes = ((each, each.field.codes[row]) for each in vocabularies)
    return [word for each, code in codes if code >= 0 for word in each.by_code[code]]


def _nearness(word: str, right: str, accident: float) -> float:
    """In nats. True words often differ in their first or last letters, and slips seldom do."""
    start, end = Prefix.similarity(word, right), Postfix.similarity(word, right)
    is_swap = sorted(word) == sorted(right)
    is_replaced = len(word) == len(right) and not is_swap
    return (
        -np.log(accident)
        - 3
        + 2 * is_swap
        - is_replaced
        - 2 * (not start)
        - 2 * (not end) * (not is_swap)
        - 2 * (OSA.distance(word.lower(), right.lower()) - 1)
    )


def _row_says(field: Field, code: int, word: str, right: str, others: list[_Vocabulary]) -> int:
    """1 if the rest of the row has the common word, -1 if it has the rare one, or else 0."""
    said = {each.lower() for each in _words_in(int((field.codes == code).argmax()), others)}
    return (right.lower() in said) - (word.lower() in said)


def _respelt(field: Field) -> list[tuple[float, Fault]]:
    """Whole values that differ from a commoner one only in case, accents, spaces or punctuation."""
    bare = _MARKS.sub("", unicodedata.normalize("NFKD", field.joined).casefold())
    keys, counts, usual = bare.split(SEPARATOR)[1:-1], field.counts.tolist(), dict[str, int]()
    for code in np.argsort(-field.counts, kind="stable").tolist():
        usual.setdefault(keys[code], code)
    pairs = [(code, usual[key]) for code, key in enumerate(keys) if usual[key] != code]
    pairs = [
        (own, other)
        for own, other in pairs
        if field.texts[own].split() != field.texts[other].split()
    ]
    slips = []
    for own, other in pairs:
        if (
            len(keys[own]) >= _SHORTEST - 1
            or field.texts[own].lower() == field.texts[other].lower()
        ):
            evidence = (
                6
                + np.log(counts[other] / counts[own])
                - np.log(len(pairs))
                - 3 * (len(keys[own]) < 3)
            )
            reason = f"written {show_text(field.texts[other])} in {counted(counts[other], 'row')}"
            slips.append((evidence, Fault(field, own, reason, field.texts[other])))
    return slips


def _miscased(own: _Vocabulary) -> Iterator[tuple[float, Fault]]:
    field, usual = own.field, dict[str, str]()
    for word in sorted(own.codes, key=own.n_rows.__getitem__):
        usual[word.lower()] = word
    variants = [
        w for w in own.codes if _LEAST_RATIO * own.n_rows[w] <= own.n_rows[usual[w.lower()]]
    ]
    # A capital at the start of a cell or a sentence is no other spelling.
    variants = [
        w
        for w in variants
        if w[1:] != usual[w.lower()][1:] or _is_no_opening(own, w, usual[w.lower()])
    ]
    crowding = 1.5 * np.log(max(len(variants), 1))
    for word in variants:
        right = usual[word.lower()]
        evidence = 3 + np.log(min(own.n_rows[right] / own.n_rows[word], 200)) - crowding
        evidence += 2 * bool(own.neighbours(word) & own.neighbours(right)) - 2 * (len(word) < 3)
        reason = f"written {show_text(right)} in {counted(own.n_rows[right], 'row')}"
        for code in own.codes[word]:
            mended = _replaced(field.texts[code], word, right)
            yield evidence, Fault(field, code, reason, mended)


def _is_no_opening(own: _Vocabulary, word: str, right: str) -> bool:
    """Whether both spellings stand in like places, and between the same words."""
    opens = [
        {own.by_code[code][0] == each for code in own.codes[each][:50]} for each in (word, right)
    ]
    is_whole = all(len(own.by_code[code]) == 1 for code in own.codes[word])
    return opens[0] <= opens[1] and (is_whole or own.neighbours(word) <= own.neighbours(right))


def _replaced(text: str, word: str, right: str) -> str:
    return _WORD.sub(lambda match: right if match[0] == word else match[0], text)

"""A misspelt word, within a cell or as the whole of it."""

from collections.abc import Iterator
from itertools import chain
from math import log

import numpy as np
from rapidfuzz.distance import OSA, Postfix, Prefix
from rapidfuzz.process import extractOne

from ...rules.edits import Speller
from ...table.display import show_text
from ...utils.text import counted
from ..findings import Findings
from ..subject import Subject
from ..vocabulary import LEAST_RATIO, MOST_RATIO, MOST_TEXTS, SURE, Slip, Vocabulary, issues_of

_MOST_PAIRS, _FEWEST_COMMON, _MOST_LONE = 3_000_000, 30, 50_000
_SHORTEST, _RARE = 5, 3  # letters of a right word; distinct texts with a misspelt one
_SPELLER = Speller(most_edits=2, characters_per_edit=5)
# In nats: the odds against any slip, and the worth of a hint and of a witness in the same row.
_PRIOR, _HINT, _WITNESS = 3, 2, 4


def check(subject: Subject, found: Findings) -> None:
    if long := [f.label for f in subject.fields_of("text") if len(f.texts) > MOST_TEXTS]:
        found.notes.append(
            f"Spelling was not checked in {', '.join(long)}: over {MOST_TEXTS:,} distinct values."
        )
    for own in subject.vocabularies:
        others = [each for each in subject.vocabularies if each is not own]
        slips = chain(_near_common_words(own, others), _near_words_in_row(own, others))
        found.issues += issues_of("misspelt", own.field, slips)


def _near_common_words(own: Vocabulary, others: list[Vocabulary]) -> Iterator[Slip]:
    n_rows = own.n_rows
    rare = [w for w, codes in own.codes.items() if len(codes) <= _RARE and len(w) >= _SHORTEST - 1]
    rare = [word for word in rare if own.n_rows_in_any_case[word.lower()] == n_rows[word]]
    common = [w for w, n in n_rows.most_common() if n >= LEAST_RATIO and len(w) >= _SHORTEST]
    common = common[: max(_MOST_PAIRS // max(len(rare), 1), _FEWEST_COMMON)]
    n_rare, n_common = (np.array([n_rows[word] for word in part]) for part in (rare, common))
    slips = _SPELLER.slips(rare, common, LEAST_RATIO * n_rare[:, None] > n_common)
    near = np.flatnonzero((slips.words >= 0) & (slips.edits > 0)).tolist()
    # Where many rare words lie near common ones, as names do, one more means little.
    crowding = log(max(len(near) / 2, 1))
    for place in near:
        word, right = rare[place], common[slips.words[place]]
        evidence = _nearness(word, right, slips.accidents[place]) - crowding
        evidence += log(min(n_rows[right] / n_rows[word], MOST_RATIO) / len(own.codes[word]))
        evidence += _HINT * bool(own.neighbours(word) & own.neighbours(right))
        evidence -= _HINT * any(word.lower() in other.n_rows_in_any_case for other in others)
        reason = f"did you mean {show_text(right)} ({counted(n_rows[right], 'row')})?"
        for code in own.codes[word] if evidence > 0 else ():
            said = _words_in(own.field.first_rows[code], others)
            witnessed = (right.lower() in said) - (word.lower() in said)
            yield Slip(evidence + _WITNESS * witnessed, own.fault(code, word, right, reason))


def _near_words_in_row(own: Vocabulary, others: list[Vocabulary]) -> list[Slip]:
    """A word that is nowhere else in the table, beside the right one in another column."""
    lone = [word for word, n_rows in own.n_rows.items() if n_rows == 1 and len(word) > _SHORTEST]
    slips = []
    for word in lone if len(lone) * len(others) <= _MOST_LONE else ():
        (code,), folded = own.codes[word], word.lower()
        said = _words_in(own.field.first_rows[code], others)
        match = extractOne(folded, list(said), scorer=OSA.distance, score_cutoff=1)
        if not match or any(folded in other.n_rows_in_any_case for other in others):
            continue
        right = said[match[0]]
        evidence = _WITNESS + _nearness(word, right, _SPELLER.slips([word], [right]).accidents[0])
        holders = [each for each in (own, *others) if match[0] in each.n_rows_in_any_case]
        if sum(each.n_rows_in_any_case[match[0]] for each in holders) == 1:
            # Either may be the right one, so it is a doubt, and is listed once.
            evidence = min(evidence, SURE - 1) * (own.field.position < holders[0].field.position)
        reason = f"written {show_text(right)} elsewhere in the row"
        slips.append(Slip(evidence, own.fault(code, word, right, reason)))
    # Columns in two languages have many such pairs.
    return [Slip(evidence - _HINT * log(len(slips)), fault) for evidence, fault in slips]


def _words_in(row: int, vocabularies: list[Vocabulary]) -> dict[str, str]:
    return {word.lower(): word for each in vocabularies for word in each.in_row(row)}


def _nearness(word: str, right: str, accident: float) -> float:
    """In nats. True words often differ in a first, a last or a replaced letter, and seldom swap."""
    word, right = word.lower(), right.lower()
    is_swap = sorted(word) == sorted(right)
    hints = is_swap - (OSA.distance(word, right) - 1) - (not Prefix.similarity(word, right))
    against = (
        0 if is_swap else (not Postfix.similarity(word, right)) + (len(word) == len(right)) / 2
    )
    return _HINT * (hints - against) - log(accident) - _PRIOR

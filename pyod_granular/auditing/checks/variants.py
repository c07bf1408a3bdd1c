"""One thing written in two ways: with another case, or other accents, spaces or punctuation."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import chain
from math import log

import numpy as np

from ...table.display import show_text
from ...utils.text import counted
from ..fields import SEPARATOR, Field
from ..findings import Findings
from ..subject import Subject
from ..texts import Fault
from ..vocabulary import LEAST_RATIO, LISTED, MOST_RATIO, Slip, Vocabulary, issues_of

# Marks beside a digit are part of a number.
_MARKS = re.compile("[\u0300-\u036f \xa0]|(?<![0-9])[.,_'\u2019\u2013-](?![0-9])")
_SHORT, _LONG = 3, 6  # characters: short codes differ by case on purpose, and long texts do not
_WHOLE, _PART, _HINT = 6, 3, 2  # nats, for two spellings of a value or of a word, and for a hint


def check(subject: Subject, found: Findings) -> None:
    for own in subject.vocabularies:
        found.issues += issues_of(
            "written two ways", own.field, chain(_values(own.field), _words(own))
        )


def _values(field: Field) -> Iterator[Slip]:
    bare = _MARKS.sub("", unicodedata.normalize("NFKD", field.joined).casefold())
    keys, texts, counts = bare.split(SEPARATOR)[1:-1], field.texts, field.counts.tolist()
    commonest = {
        keys[code]: code for code in np.argsort(-field.counts, kind="stable")[::-1].tolist()
    }
    pairs = [(code, commonest[key]) for code, key in enumerate(keys) if commonest[key] != code]
    pairs = [(own, usual) for own, usual in pairs if texts[own].split() != texts[usual].split()]
    for own, usual in pairs:
        length = len(keys[own])
        is_case = texts[own].lower() == texts[usual].lower()
        if length > _SHORT or is_case:
            evidence = (
                _WHOLE + log(counts[usual] / counts[own] / len(pairs)) - _PART * (length < _SHORT)
            )
            reason = f"written {show_text(texts[usual])} in {counted(counts[usual], 'row')}"
            is_plain = is_case and length >= _LONG and counts[usual] > counts[own]
            yield Slip(max(evidence, LISTED * is_plain), Fault(field, own, reason, texts[usual]))


def _words(own: Vocabulary) -> Iterator[Slip]:
    n_rows = own.n_rows
    commonest = {word.lower(): word for word, _ in reversed(n_rows.most_common())}
    pairs = [(word, commonest[word.lower()]) for word in own.codes]
    pairs = [(word, usual) for word, usual in pairs if LEAST_RATIO * n_rows[word] <= n_rows[usual]]
    # A capital at the start of a cell or a sentence is no other spelling.
    pairs = [(w, usual) for w, usual in pairs if w[1:] != usual[1:] or _stand_alike(own, w, usual)]
    for word, usual in pairs:
        evidence = _PART + log(min(n_rows[usual] / n_rows[word], MOST_RATIO) / len(pairs) ** 1.5)
        hints = bool(own.neighbours(word) & own.neighbours(usual)) - (len(word) < _SHORT)
        reason = f"written {show_text(usual)} in {counted(n_rows[usual], 'row')}"
        for code in own.codes[word]:
            yield Slip(evidence + _HINT * hints, own.fault(code, word, usual, reason))


def _stand_alike(own: Vocabulary, word: str, usual: str) -> bool:
    """Whether both spellings stand in like places, and between the same words."""
    opens = [{own.by_code[c][0] == each for c in own.codes[each][:50]} for each in (word, usual)]
    return opens[0] <= opens[1] and own.neighbours(word) <= own.neighbours(usual)

"""A slip in free text that the rest of its column avoids, such as an open bracket."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from ...table.display import show_text
from ..fields import SEPARATOR, Field
from ..findings import DOUBT, Findings, Issue
from ..subject import Subject
from ..texts import Fault, fault_cells, matching, names_of
from ..vocabulary import MOST_TEXTS

_FEWEST_VALUES, _MOST_SHARE = 10, 0.004
_FEW, _MOST = 2, 12  # slips of one kind in a column
_LEAST_HABIT = 20  # times as many values as the exceptions

_REPEATED_WORD = re.compile(r"(?i)\b([^\W\d_]{2,}) \1\b")
_PAIRED = re.compile(r'[()\[\]"]')
_STRAYS = {
    "a stray mark at the end": re.compile(rf"[,;:|\\`]{SEPARATOR}"),
    "a stray mark at the start": re.compile(rf"{SEPARATOR}[,;:|\\`](?!{SEPARATOR})"),
    "a doubled mark": re.compile(r",,|;;|, ,|\.\.(?<!\.\.\.)(?!\.)"),
    "a space before a comma": re.compile(r" ,"),
}
_UNUSUAL = {
    "has a capital": re.compile("[A-Z]"),
    "has a small letter": re.compile("[a-z]"),
    "has a space": re.compile(r"\w \w"),
    "has an underscore": re.compile("_"),
    "has a digit inside a word": re.compile(r"[a-z]\d[a-z]"),
    "is all in capitals": re.compile(rf"{SEPARATOR}[A-Z]{{3,}}( [A-Z]+)+(?={SEPARATOR})"),
}
_SPACED, _TIGHT = re.compile(r"[,;] \w"), re.compile(r"[,;][^\W\d]")


def check(subject: Subject, found: Findings) -> None:
    faults: list[Fault] = []
    for field in subject.fields_of("text"):
        if _FEWEST_VALUES <= len(field.texts) <= MOST_TEXTS:
            few = np.clip(_MOST_SHARE * len(field.texts), _FEW, _MOST)
            for slips in _slips(field):
                if len(slips) <= few:
                    faults += (slip for slip in slips if field.counts[slip.code] <= few)
    if faults:
        about = names_of(faults), "A slip in typing", fault_cells(faults)
        found.issues.append(Issue("mistyped", DOUBT, *about, 0.6, is_table_wide=True))


def _slips(field: Field) -> Iterator[list[Fault]]:
    """Each kind apart, since one that is common is the column's habit."""
    texts, whole = field.texts, field.joined
    unpaired = [code for code in matching(whole, _PAIRED) if not _is_balanced(texts[code])]
    yield [Fault(field, code, "a bracket or a quote has no partner") for code in unpaired]
    for reason, pattern in _STRAYS.items():
        yield [Fault(field, code, reason) for code in matching(whole, pattern)]
    if " " in whole:
        yield list(_repeated_words(field))
        spaced, tight = (matching(whole, pattern) for pattern in (_SPACED, _TIGHT))
        for own, others, word in ((tight, spaced, "no"), (spaced, tight, "a")):
            reason = f"{word} space after a comma, unlike {len(others):,} other values"
            yield [
                Fault(field, code, reason) for code in own if _LEAST_HABIT * len(own) <= len(others)
            ]
    yield list(_small_starts(field))
    for reason, pattern in _UNUSUAL.items():
        codes = matching(whole, pattern, most=_FEW)
        if len(codes) <= min(_FEW, len(texts) / _LEAST_HABIT / 4):
            yield [Fault(field, code, f"{reason}, unlike the other values") for code in codes]
    yield from (list(_odd_ends(field, end)) for end in (slice(4), slice(-4, None)))


def _is_balanced(text: str) -> bool:
    is_quoted = not re.search(r'(?<![\d.])"', text) or text.count('"') % 2 == 0  # 5" is a length
    return is_quoted and all(
        text.count(opening) == text.count(closing) for opening, closing in ("()", "[]")
    )


def _repeated_words(field: Field) -> Iterator[Fault]:
    for code in matching(field.joined, _REPEATED_WORD):
        text = field.texts[code]
        pairs = (match[0].split() for match in _REPEATED_WORD.finditer(text))
        if any(first != second or first.islower() for first, second in pairs):  # not Bora Bora
            yield Fault(field, code, "a word is repeated", _REPEATED_WORD.sub(r"\1", text))


def _small_starts(field: Field) -> Iterator[Fault]:
    small = np.flatnonzero([text[:1].islower() for text in field.texts]).tolist()
    n_capitals = sum(text[:1].isupper() for text in field.texts)
    for code in small if _LEAST_HABIT * len(small) <= n_capitals else ():
        if (text := field.texts[code]).split()[0].islower():  # not iPhone
            reason = f"begins with a small letter, unlike {n_capitals:,} other values"
            yield Fault(field, code, reason, text[0].upper() + text[1:])


def _odd_ends(field: Field, end: slice) -> Iterator[Fault]:
    """Values without the start or the ending that the others share, such as http."""
    ((usual, n_usual),) = Counter(text[end] for text in field.texts).most_common(1)
    if n_usual >= _LEAST_HABIT * (len(field.texts) - n_usual) and not any(map(str.isdigit, usual)):
        reason = (
            f"{n_usual:,} other values {'end' if end.start else 'begin'} with {show_text(usual)}"
        )
        odd = (code for code, text in enumerate(field.texts) if text[end] != usual)
        yield from (Fault(field, code, reason) for code in odd)

"""Garbled or invisible characters, and what a failed formula or program left in a cell."""

import html
import re
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from ..fields import SEPARATOR
from ..findings import ERROR, Findings, Issue
from ..subject import Subject
from ..texts import Fault, fault_cells, matching, names_of, rare_matches

# UTF-8 that was read as Windows-1252: a lead byte, and one or two that continue it.
_CONTINUATION = re.escape(bytes(range(0x80, 0xC0)).decode("cp1252", "ignore")) + "\x80-\x9f"
_MISREAD = re.compile(f"[ÂÃÐÑ][{_CONTINUATION}]|[ÄÅ][\x80-\xbf†‡™›]|[âãï][{_CONTINUATION}]{{2}}")  # noqa: RUF001
_INVISIBLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1d\x1f\x7f-\x9f\xad\u200b\u2060\ufeff]")
_CYRILLIC = "[\u0410-\u044f]"
_FAILED = r"#(?:REF!|DIV/0!|NAME\?|VALUE!|NUM!|NULL!|SPILL!|CALC!|ERROR!|#+)|\[object Object\]"
_HABIT = 0.05  # of a column's values


class _Sign(NamedTuple):
    kind: str
    reason: str
    pattern: re.Pattern[str]
    hint: str | None = None  # in every match; without one, plain ASCII has no match
    mended: Callable[[str], str | None] = lambda text: None
    may_be_habit: bool = False


def _decoded_again(text: str) -> str | None:
    def decoded(match: re.Match[str]) -> str:
        return b"".join(c.encode("cp1252" if c > "\xff" else "latin-1") for c in match[0]).decode()

    with suppress(UnicodeError):
        return _MISREAD.sub(decoded, text)
    return None


_GARBLED = "garbled text"
_SIGNS = [
    _Sign(
        "failed formula",
        "left by a formula that failed",
        re.compile(f"{SEPARATOR}(?:{_FAILED})(?={SEPARATOR})"),
        "",
    ),
    _Sign(_GARBLED, "letters read in the wrong encoding", _MISREAD, None, _decoded_again),
    _Sign(_GARBLED, "a character was lost", re.compile("\ufffd")),
    _Sign(
        _GARBLED,
        "a character that no common font has",
        re.compile("[\ue000-\uf8ff]"),
        may_be_habit=True,
    ),
    _Sign(
        _GARBLED,
        "an invisible character",
        _INVISIBLE,
        "",
        lambda text: _INVISIBLE.sub("", text),
        True,
    ),
    _Sign(
        _GARBLED,
        "a Cyrillic letter among Latin ones, or the reverse",
        re.compile(f"[a-z]{_CYRILLIC}|{_CYRILLIC}[a-z]"),
        may_be_habit=True,
    ),
    _Sign(
        _GARBLED,
        "HTML in place of a character",
        re.compile(r"&(?:amp|quot|lt|gt|nbsp|#x?\w{2,4});"),
        "&",
        html.unescape,
        True,
    ),
]


def check(subject: Subject, found: Findings) -> None:
    by_kind: dict[str, list[Fault]] = {}
    for field in subject.fields:
        for kind, reason, pattern, hint, mended, may_be_habit in _SIGNS:
            if field.joined.isascii() if hint is None else hint not in field.joined:
                continue
            codes = (
                rare_matches(field, pattern, _HABIT)
                if may_be_habit
                else matching(field.joined, pattern)
            )
            faults = [Fault(field, code, reason, mended(field.words[1][code])) for code in codes]
            by_kind.setdefault(kind, []).extend(faults)
    for kind, faults in by_kind.items():
        if faults:
            about = names_of(faults), kind.capitalize(), fault_cells(faults)
            found.issues.append(Issue(kind, ERROR, *about, 0.91, is_table_wide=True))

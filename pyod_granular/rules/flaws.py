"""Text has no garbled characters, no stray spaces and no slips of punctuation."""

import html
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
import pandas as pd

from .field import SEPARATOR, Field, spread
from .fields import Fields
from .rule import FORM, INNOCENT, SLIP, TENDENCY, UNCLEAR, Case, Rule, Suspect, Violations
from .texts import Fault, TextRule, matching

# UTF-8 that was read as Windows-1252: a lead byte, and one or two that continue it.
_CONTINUATION = re.escape(bytes(range(0x80, 0xC0)).decode("cp1252", "ignore")) + "\x80-\x9f"
_MISREAD = f"[ÂÃÐÑ][{_CONTINUATION}]|[ÄÅ][\x80-\xbf†‡™›]|[âãï][{_CONTINUATION}]{{2}}"  # noqa: RUF001
_INVISIBLE = "[\x00-\x08\x0b\x0c\x0e-\x1d\x1f\x7f-\x9f\xad\u200b\u2060\ufeff]"
_CYRILLIC, _SPACE, _END = "[\u0410-\u044f]", r"[ \t\r\n\xa0\u3000]", SEPARATOR
_FAILED = r"#(?:REF!|DIV/0!|NAME\?|VALUE!|NUM!|NULL!|SPILL!|CALC!|ERROR!|#+)|\[object Object\]"
_REPEATED = r"\b(?i:([^\W\d_]{2,}) (?!(?-i:(?=[A-Z])\1\b))\1)\b"  # but not Bora Bora
_GARBLED, _SPACES, _MISTYPED = "garbled text", "stray spaces", "mistyped"
_FEWEST_TEXTS, _MOST_TEXTS, _PROBED_TEXTS = 10, 100_000, 1000  # for a slip of punctuation to show
_MOST_WRITTEN = 200_000  # rows


def _decoded_again(text: str) -> str | None:
    def decoded(match: re.Match[str]) -> str:
        return b"".join(c.encode("cp1252" if c > "\xff" else "latin-1") for c in match[0]).decode()

    with suppress(UnicodeError):
        return re.sub(_MISREAD, decoded, text)
    return None


def _tidy(text: str) -> str | None:
    return " ".join(text.split()) or None


def _is_unpaired(text: str) -> bool:
    is_quoted = not re.search(r'(?<![\d.])"', text) or text.count('"') % 2 == 0  # 5" is a length
    return not is_quoted or any(text.count(a) != text.count(b) for a, b in ("()", "[]"))


class _Flaw(NamedTuple):
    fault: str
    pattern: str  # in which `_END` stands before and after each text
    habit: float  # in a larger share of a column's values, it is the column's own way
    mended: Callable[[str], str | None] = lambda text: None
    look: int = SLIP
    confirms: Callable[[str], bool] = lambda text: True
    cue: str | None = ""  # is in every match. None where plain ASCII has no match


# By the reason that each gives.
_FLAWS = {
    "left by a formula that failed": _Flaw("failed formula", f"{_END}(?:{_FAILED})(?={_END})", 1),
    "letters read in the wrong encoding": _Flaw(_GARBLED, _MISREAD, 1, _decoded_again, cue=None),
    "a character was lost": _Flaw(_GARBLED, "\ufffd", 1, cue=None),
    "a character that no common font has": _Flaw(_GARBLED, "[\ue000-\uf8ff]", 0.05, cue=None),
    "an invisible character": _Flaw(
        _GARBLED, _INVISIBLE, 0.05, lambda t: re.sub(_INVISIBLE, "", t)
    ),
    "a Cyrillic letter among Latin ones, or the reverse": _Flaw(
        _GARBLED, f"[a-z]{_CYRILLIC}|{_CYRILLIC}[a-z]", 0.05, cue=None
    ),
    "HTML in place of a character": _Flaw(
        _GARBLED, r"&(?:amp|quot|lt|gt|nbsp|#x?\w{2,4});", 0.05, html.unescape, cue="&"
    ),
    "a space at the end": _Flaw(_SPACES, _SPACE + _END, 0.3, _tidy),
    "a space at the start": _Flaw(_SPACES, _END + _SPACE, 0.3, _tidy),
    "two spaces in a row": _Flaw(_SPACES, "  (?<![.!?:]  )", 0.3, _tidy, UNCLEAR, cue="  "),
    "a bracket or a quote has no partner": _Flaw(_MISTYPED, r'[()\[\]"]', 0, confirms=_is_unpaired),
    "a stray mark at an end": _Flaw(_MISTYPED, rf"[,;:|\\`]{_END}|{_END}[,;:|\\`]", 0),
    "a doubled mark": _Flaw(_MISTYPED, r",,|;;|, ,|\.\.(?<!\.\.\.)(?!\.)", 0),
    "a space before a comma": _Flaw(_MISTYPED, " ,", 0, cue=" ,"),
    "a word is repeated": _Flaw(
        _MISTYPED, _REPEATED, 0, lambda t: re.sub(_REPEATED, r"\1", t), cue=" "
    ),
    "no space after a comma, unlike the others": _Flaw(_MISTYPED, r"[,;][^\W\d]", 0, look=UNCLEAR),
    "a digit inside a word": _Flaw(_MISTYPED, r"[a-z]\d[a-z]", 0, look=INNOCENT),
}


@dataclass(frozen=True)
class Flawless(TextRule):
    reason: str  # names one of the flaws

    is_plotted: ClassVar[bool] = False

    @property
    def fault(self) -> str:
        return _FLAWS[self.reason].fault

    @property
    def tolerated(self) -> float:
        return _FLAWS[self.reason].habit or 0.004

    @classmethod
    def find(cls, fields: Fields) -> Iterator[Rule]:
        for field in fields:
            is_text, n_texts = field.kind == "text", len(field.texts) if field.kind == "text" else 0
            probe = None
            if n_texts > _PROBED_TEXTS:
                probe = Field(pd.Series(spread(field.texts, _PROBED_TEXTS), dtype=object))
            for reason, flaw in _FLAWS.items():
                rule = cls(
                    (field.name,), reason, strength=TENDENCY if flaw.fault == _MISTYPED else FORM
                )
                # Prose is kept as its author typed it.
                if flaw.fault in (_SPACES, _MISTYPED) and (not is_text or field.is_prose):
                    continue
                if flaw.fault == _MISTYPED and not _FEWEST_TEXTS <= n_texts <= _MOST_TEXTS:
                    continue
                n_found = len(list(rule.faults(probe))) if probe else 0
                if n_found <= 2 * max(rule.tolerated * _PROBED_TEXTS, 2):
                    yield rule

    def faults(self, field: Field) -> Iterator[Fault]:
        flaw, texts = _FLAWS[self.reason], field.words[1]
        if field.joined.isascii() if flaw.cue is None else flaw.cue not in field.joined:
            return
        codes = [c for c in matching(field, re.compile(flaw.pattern)) if flaw.confirms(texts[c])]
        known = set(texts) if codes else set()
        for code in codes:
            # One that splits a value into two is no matter of taste.
            repair = flaw.mended(texts[code])
            yield Fault(code, self.reason, repair, SLIP if repair in known else flaw.look)


@dataclass(frozen=True)
class WellWritten(Rule):
    """What only the file still shows of a cell that was read as a number, a date or a gap."""

    is_id: bool  # a spreadsheet writes a long number as 2.05123E+11, and loses its last digits

    @property
    def fault(self) -> str:
        return "rounded id" if self.is_id else _SPACES

    @property
    def tolerated(self) -> float:
        return 1 if self.is_id else 0.02

    @classmethod
    def find(cls, fields: Fields) -> Iterator[Rule]:
        for field in fields:
            yield cls((field.name,), False, strength=FORM)
            if field.is_whole and np.fmin.reduce(field.numbers) >= 1e10 and field.is_label:
                yield cls((field.name,), True, strength=FORM)

    def violations(self, fields: Fields) -> Violations:
        field, rows = fields[self.columns[0]], np.empty(0, np.intp)
        if (cells := field.written) is not None and (self.is_id or len(cells) <= _MOST_WRITTEN):
            odd = (
                cells.str.fullmatch(r"\d[.,]?\d{0,9}E\+\d\d")
                if self.is_id
                else cells.str.strip() != cells
            )
            odd = odd.to_numpy(bool, na_value=False) & cells.notna().to_numpy()
            rows = np.flatnonzero(odd & (field.gaps | (field.kind != "text" or self.is_id)))

        def describe(case: Case) -> str:
            spaces = "it holds only spaces" if field.gaps[case.row] else "a space at an end"
            return "a spreadsheet has cut off its last digits" if self.is_id else spaces

        return Violations(rows, fields.n_rows - len(rows), describe, [Suspect(field.name)])

"""A column of numbers or dates holds no words, but for the markers that it uses on purpose."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..table.values import read_value
from .field import Field
from .fields import Fields
from .rule import FORM, SLIP, UNCLEAR, Rule
from .shapes import LOOSE, shapes_of
from .texts import Fault, TextRule

FAILURE = r"(?i:\s*#|.*(?:err|invalid|undef))"  # what a program writes when it fails
_NOTATION = r"\d+ ?(?:[-\u2013/]|to) ?\d+|\d+ ?[a-hA-H]"  # a range, or a house number
_LOOK_ALIKES = str.maketrans("oOlI", "0011")
_FEW_ROWS, _USUAL = 3, 0.05  # the second of the rows


@dataclass(frozen=True)
class OneType(TextRule):
    """Words are known by their text, and notations such as 3-4 by their shape."""

    unit: str
    usual: frozenset[str] = frozenset()  # are the column's own, and break nothing
    known: frozenset[str] = frozenset()  # come too often to be mere slips

    @property
    def fault(self) -> str:
        return f"not a {self.unit}"

    @classmethod
    def find(cls, fields: Fields) -> Iterator[Rule]:
        tried = fields.of_kind("number", "date", "time", "duration")
        n_columns = Counter(word for field in tried for word in field.words[1])
        for field in tried:
            (codes, words), n_rows = field.words, Counter[str]()
            counts = np.bincount(codes + 1)[1:].tolist() if words else []
            for form, count in zip(_forms(words), counts, strict=True):
                n_rows[form] += count
            n_rows.pop("", None)
            notations = {form: n for form, n in n_rows.items() if "9" in form}
            known = {form for form, n in n_rows.items() if n > _FEW_ROWS}
            usual = {
                f
                for f in n_rows
                if n_columns[f] > 1 or (f in known and n_rows[f] > _USUAL * field.n_present)
            }
            if known & notations.keys():  # then a rare notation may be meant too
                is_habit = sum(notations.values()) > _USUAL * field.n_present
                usual |= known & notations.keys() if is_habit else set()
                known |= notations.keys()
            yield cls((field.name,), field.kind, frozenset(usual), frozenset(known), strength=FORM)

    def applies_to(self, fields: Fields) -> bool:
        return super().applies_to(fields) and fields[self.columns[0]].kind == self.unit

    def faults(self, field: Field) -> Iterator[Fault]:
        words = field.words[1]
        for code, (word, form) in enumerate(zip(words, _forms(words), strict=True)):
            if form not in self.usual:
                is_unclear = form in self.known or (
                    self.unit == "number" and re.fullmatch(_NOTATION, word)
                )
                reason, look = f"{self.fault}, unlike {{kept}}", UNCLEAR if is_unclear else SLIP
                repair = field.value_of(with_digits(word, self.unit))
                yield Fault(code, reason, repair, SLIP if repair is not None else look, word)


def with_digits(word: str, unit: str) -> float:
    """The number that a word is with digits for the letters that look like them, or NaN."""
    mended = read_value(word.translate(_LOOK_ALIKES))
    return mended.low if mended.unit == unit and any(map(str.isdigit, word)) else np.nan


def _forms(words: list[str]) -> list[str]:
    """The shape of a word with digits, "" for what a failure left, and else the word itself."""
    shapes = shapes_of(words, LOOSE) if words else []
    return [
        "" if re.match(FAILURE, word) else shape if "9" in shape else word
        for word, shape in zip(words, shapes, strict=True)
    ]

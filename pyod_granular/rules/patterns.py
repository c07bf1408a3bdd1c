"""All of a column's texts have one form, as codes and addresses do."""

import re
from collections import Counter
from collections.abc import Collection, Hashable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import ClassVar

import numpy as np

from ..table.display import show_text
from .field import Field, spread
from .fields import Fields
from .rule import FORM, INNOCENT, SLIP, TENDENCY, UNCLEAR, Rule, Strength
from .shapes import MANY_VALUES, Steps, shapes_of, usual_shapes
from .texts import Fault, TextRule

_CASED: Steps = (("[A-Z]", "A"), ("[a-z]", "a"), ("[0-9]", "9"))
_RUNS: Steps = (("[A-Z]+", "A"), ("[a-z]+", "a"), ("[0-9]+", "9"))
_CLASSES = {"A": "[A-Z]", "a": "[a-z]", "9": r"\d"}
_PROBED_TEXTS, _MOST_DATES = 2000, 200_000
_SHORTEST_DATE = 8  # characters
_MOST_ODD = 0.05  # of the rows


@dataclass(frozen=True)
class Pattern(TextRule):
    regex: str  # matches a whole text
    example: str = ""
    is_of_dates: bool = False  # as they are written. Another form is harmless, unless it is cut off

    fault: ClassVar[str] = "odd form"

    @property
    def text(self) -> str:
        return f"{self.labels[0]} matches {self.regex}"

    @property
    def tolerated(self) -> float:
        return _MOST_ODD if self.strength is FORM else _MOST_ODD / 5

    @classmethod
    def find(cls, fields: Fields) -> Iterator[Rule]:
        for field in fields.of_kind("text", "date"):
            if field.kind == "date" and (field.written is None or fields.n_rows > _MOST_DATES):
                continue
            own = field.as_text
            if len(own.texts) >= MANY_VALUES and not own.is_prose and (form := _form(own)):
                yield cls(
                    (field.name,),
                    *form[:2],
                    own is not field,
                    strength=form[2] if own is field else FORM,
                )

    def outlasts(self, periods: Collection[Hashable]) -> bool:
        return self.is_of_dates or self.columns[0] not in periods  # a number may gain a digit

    def read(self, fields: Fields) -> Field:
        return fields[self.columns[0]].as_text

    def faults(self, field: Field) -> Iterator[Fault]:
        matches = re.compile(self.regex, re.ASCII).fullmatch
        odd = [code for code, text in enumerate(field.texts) if not matches(text)]
        like = f", such as {show_text(self.example)}" if self.example else f": {self.regex}"
        shapes = shapes_of([field.texts[code] for code in odd], _CASED) if odd else []
        n_alike = Counter(shapes)
        for code, shape in zip(odd, shapes, strict=True):
            if self.is_of_dates:
                is_cut = len(field.texts[code]) < min(len(self.example), _SHORTEST_DATE)
                look = SLIP if is_cut else INNOCENT
            elif n_alike[shape] < max(3, len(odd) / 2):
                look = SLIP
            else:  # many values in one other form are a second kind of code
                look = UNCLEAR if self.strength is FORM else INNOCENT
            yield Fault(code, f"unlike the form in {{kept}}{like}", None, look)


def _form(field: Field) -> tuple[str, str, Strength] | None:
    """The strictest that nearly all values share, with an example."""
    texts, counts = spread(field.texts, _PROBED_TEXTS), spread(field.counts, _PROBED_TEXTS)
    for steps in (_CASED, _RUNS):
        shapes = usual_shapes(texts, counts, steps, most=1)
        is_code = (
            shapes
            and "9" in shapes.usual[0]
            and counts[shapes.is_odd].sum() <= _MOST_ODD * counts.sum()
        )
        if shapes and is_code:
            runs = [(mark, len(list(run))) for mark, run in groupby(shapes.usual[0])]
            regex = "".join(_piece(*run, is_exact=steps is _CASED) for run in runs)
            return regex, shapes.example, FORM if steps is _CASED else TENDENCY
    ((start, _),) = Counter(text[:4] for text in texts).most_common(1)
    for regex in (r"[^@\s]+@[^@\s]+\.\w+", re.escape(start) + ".*"):
        if np.mean([bool(re.fullmatch(regex, text)) for text in texts]) > 1 - _MOST_ODD:
            example = next(text for text in texts if re.fullmatch(regex, text))
            return regex, example, FORM if "@" in regex[:3] else TENDENCY
    return None


def _piece(mark: str, length: int, is_exact: bool) -> str:
    repeats = "+" if mark in _CLASSES and not is_exact else f"{{{length}}}" * (length > 1)
    return _CLASSES.get(mark, mark if mark in "-_ /:" else re.escape(mark)) + repeats

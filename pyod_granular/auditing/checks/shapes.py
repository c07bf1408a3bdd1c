"""A text that breaks the form of its column, such as a code with a letter too many."""

import re
import string
from collections import Counter
from collections.abc import Iterator

import numpy as np

from ...table.display import show_text
from ..fields import SEPARATOR, Field, spread
from ..findings import DOUBT, ERROR, Findings, Issue
from ..subject import Subject
from ..texts import Fault, fault_cells

_CLASSES = str.maketrans(
    string.ascii_uppercase + string.ascii_lowercase + string.digits, "A" * 26 + "a" * 26 + "9" * 10
)
_RUNS = re.compile(r"([Aa9])\1+")
_OTHER_LETTER = re.compile(r"[^\W\x00-\x7f]")
_CODE = re.compile(r"\S*\d.*|[^a-z ]+")
_FEWEST_VALUES, _PROBED_VALUES = 12, 2000
_MOST_ODD, _SURELY_ODD = 0.02, 0.005  # of a column's distinct values
_MOST_SHAPES = 3
_EXACT, _RUNS_ONLY, _SIGNS_ONLY = range(3)


def check(subject: Subject, found: Findings) -> None:
    for field in [*subject.fields_of("text"), *_dates_as_written(subject)]:
        if len(field.texts) < _FEWEST_VALUES:
            continue
        names = (field.name,)
        faults, is_sure = _odd_shapes(field)
        if faults:
            about = f"{field.label}: in an odd form", fault_cells(faults), 0.48
            found.issues.append(Issue("odd form", ERROR if is_sure else DOUBT, names, *about))


def _dates_as_written(subject: Subject) -> Iterator[Field]:
    for field in subject.fields_of("date"):
        cells = subject.text_in_file(field)
        if cells is not None and len(cells) == subject.n_rows:
            yield Field(cells.str.strip().mask(np.isnan(field.numbers)), None, field.position)


def _shapes(whole: str, strictness: int) -> list[str]:
    """Such as AA-9999; or A-9, without the lengths; or A-A, with digits as capitals."""
    if not whole.isascii():
        whole = _OTHER_LETTER.sub(lambda match: "A" if match[0].isupper() else "a", whole)
    whole = whole.translate(_CLASSES)
    shapes = (whole.replace("9", "A") if strictness == _SIGNS_ONLY else whole).split(SEPARATOR)[
        1:-1
    ]
    if strictness == _EXACT:
        return shapes
    collapsed = {shape: _RUNS.sub(r"\1", shape) for shape in set(shapes)}
    return [collapsed[shape] for shape in shapes]


def _odd_shapes(field: Field) -> tuple[list[Fault], bool]:
    """By the strictest kind of pattern that nearly all values share."""
    probed = SEPARATOR.join(["", *spread(field.texts, _PROBED_VALUES), ""])
    for strictness in (_EXACT, _RUNS_ONLY, _SIGNS_ONLY):
        if _usual(Counter(_shapes(probed, strictness)), 2 * _MOST_ODD) is None:
            continue
        counts = Counter(shapes := _shapes(field.joined, strictness))
        if (usual := _usual(counts, _MOST_ODD)) is None:
            continue
        example = field.texts[shapes.index(usual[0])]
        is_code = all(_CODE.fullmatch(field.texts[shapes.index(shape)]) for shape in usual)
        if not (is_code or (strictness == _EXACT and len(usual) == 1)):
            continue
        odd = (
            [] if len(usual) == len(counts) else [c for c, s in enumerate(shapes) if s not in usual]
        )
        odd = [code for code in odd if field.counts[code] <= max(_SURELY_ODD * len(field.texts), 2)]
        n_usual = sum(counts[shape] for shape in usual)
        reason = f"unlike the form of {n_usual:,} other values, such as {show_text(example)}"
        is_sure = is_code and len(usual) == 1 and len(odd) <= _SURELY_ODD * n_usual
        return [Fault(field, code, reason) for code in odd], is_sure
    return [], False


def _usual(counts: Counter[str], most_odd: float) -> list[str] | None:
    """The few common shapes, if they cover nearly all values."""
    n_values = counts.total()
    least = max(most_odd * n_values, 2)
    usual = [shape for shape, count in counts.most_common(_MOST_SHAPES) if count > least]
    n_odd = n_values - sum(counts[shape] for shape in usual)
    # A second usual shape hints that there may be a third, so it needs fewer exceptions.
    is_kept = n_odd <= max(most_odd * n_values / max(len(usual), 1) ** 3, 1)
    return usual if usual and is_kept and n_values >= _FEWEST_VALUES * len(usual) else None

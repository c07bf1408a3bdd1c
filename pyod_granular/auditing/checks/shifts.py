"""A value that belongs in the next column, and rows with too many or too few cells."""

from itertools import pairwise

import numpy as np

from ...table.values import read_value
from ..fields import MISSING, Field, spread
from ..findings import DOUBT, ERROR, Findings, Issue, cell_list
from ..subject import Subject
from ..vocabulary import MOST_TEXTS

_FEWEST_ROWS, _JUDGED_ROWS = 20, 10_000
_MOST_SHARE = 0.02  # of the rows
_COMMON, _LEAST_RATIO = 5, 10  # rows at home, and times as many as abroad


def check(subject: Subject, found: Findings) -> None:
    _ragged(subject, found)
    if subject.n_rows < _FEWEST_ROWS:
        return
    for left, right in pairwise(subject.fields):
        sides = (left, right), (right, left)
        strays = [_strays(*side) for side in sides]
        for (field, home), rows, returning in zip(sides, strays, strays[::-1], strict=True):
            # Its own place must be free, or hold a stray itself.
            is_swap = np.isin(rows, returning)
            is_free = home.gaps[rows] | is_swap | _is_foreign(home, rows)
            if field.kind == home.kind != "text":
                is_free = is_swap | (home.gaps[rows] & (np.mean(home.gaps) < _MOST_SHARE))
            is_telling = 3 * is_free.sum() > 2 * len(rows)  # or such values are just its tail
            if is_telling and 0 < is_free.sum() <= max(_MOST_SHARE * subject.n_rows, 2):
                found.issues.append(_issue(field, home, rows[is_free], is_swap[is_free]))


def _ragged(subject: Subject, found: Findings) -> None:
    rows = subject.file.ragged if subject.file else []
    if 0 < len(rows) <= max(_MOST_SHARE * subject.n_rows, 2):
        reason = "not as many cells as the header has, so some may be in the wrong column"
        found.issues.append(
            Issue("ragged row", ERROR, (), reason, cell_list(rows, None, reason), 0.95)
        )


def _strays(field: Field, home: Field) -> np.ndarray:
    """The rows whose cell is out of place in `field`, and would be usual in `home`."""
    texts = field.words[1]
    if max(len(texts), len(home.words[1])) > MOST_TEXTS:
        return field.rows_with([])
    if home.kind == "text":
        return field.rows_with(_texts_of(home, field) if texts else [])
    if home.kind not in ("number", "date") or not (usual := _usual(home)):
        return field.rows_with([])
    low, high = usual
    if field.kind == "text":
        readings = {code: read_value(t) for code, t in enumerate(texts) if t[:1] in "-0123456789"}
        are_few = len(readings) <= max(_MOST_SHARE * len(texts), 3)
        fit = [code for code, r in readings.items() if r.form == home.kind and low <= r.low <= high]
        return field.rows_with(fit if are_few else [])
    own = field.kind == home.kind and _usual(field)
    if not own or (own[1] > low and high > own[0]):
        return field.rows_with([])
    return np.flatnonzero((field.numbers >= low) & (field.numbers <= high))


def _texts_of(home: Field, field: Field) -> list[int]:
    """The codes of the words in `field` that are rare there, and common in `home`."""
    codes, texts = field.words
    counts = field.counts if field.kind == "text" else np.bincount(codes + 1)[1:]
    at_home = dict(zip(home.texts, home.counts.tolist(), strict=True))
    shared = [code for code, text in enumerate(texts) if text in at_home]
    if counts[shared].sum() > _MOST_SHARE * len(codes) + 2:
        return []  # the two columns hold the same things
    rare = [code for code in shared if counts[code] < _COMMON or field.kind != "text"]
    return [c for c in rare if at_home[texts[c]] >= max(_COMMON, _LEAST_RATIO * counts[c])]


def _usual(field: Field) -> tuple[float, float] | None:
    numbers = spread(field.numbers, _JUDGED_ROWS)
    if len(numbers := numbers[~np.isnan(numbers)]) < _FEWEST_ROWS:
        return None
    low, high = np.quantile(numbers, [0.02, 0.98], method="nearest")
    return low - (high - low) / 4, high + (high - low) / 4


def _is_foreign(field: Field, rows: np.ndarray) -> np.ndarray:
    """Whether these cells are words among numbers, or numbers among words."""
    codes = field.words[0][rows]
    if field.kind != "text":
        return codes != MISSING
    forms = [read_value(text).form for text in spread(field.texts, 200)]
    is_wordy = forms.count("word") > len(forms) / 2
    return np.array(
        [is_wordy and c != MISSING and read_value(field.texts[c]).form == "number" for c in codes],
        bool,
    )


def _issue(field: Field, home: Field, rows: np.ndarray, is_swap: np.ndarray) -> Issue:
    reasons = [
        f"{field.state(row)}; swapped with {home.state(row)}?"
        if swapped
        else f"{field.state(row)}; it would fit in {home.label}, where {home.state(row)}"
        for row, swapped in zip(rows, is_swap, strict=True)
    ]
    expected = home.values_in(rows, is_swap)
    cells, names = cell_list(rows, field.name, reasons, expected), (field.name, home.name)
    is_sure = is_swap.any() or field.kind != home.kind or field.kind == "text"
    title = f"{field.label}: holds a value of {home.label}"
    return Issue(
        "shifted",
        ERROR if is_sure else DOUBT,
        names,
        title,
        cells,
        0.94 if is_sure else 0.6,
        relies_on=names,
    )

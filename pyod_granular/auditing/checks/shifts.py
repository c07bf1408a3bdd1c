"""A value that belongs in the next column, and rows with too many or too few cells."""

from itertools import pairwise

import numpy as np

from ...table.values import read_value
from ..fields import MISSING, Field, spread
from ..findings import DOUBT, ERROR, Findings, Issue, cell_list
from ..subject import Subject

_FEWEST_ROWS, _JUDGED_ROWS = 20, 10_000
_MOST_SHARE = 0.02  # of the rows
_COMMON, _LEAST_RATIO = 5, 10  # rows at home, and times as many as abroad
_MOST_TEXTS = 100_000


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
            is_telling = field.kind != "text" or 3 * is_free.sum() > 2 * len(rows)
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
    if home.kind == "text" and max(len(texts), len(home.texts)) <= _MOST_TEXTS:
        counts = (
            np.bincount(field.words[0] + 1, minlength=len(texts) + 1)[1:].tolist() if texts else []
        )
        at_home = dict(zip(home.texts, home.counts.tolist(), strict=True)) if texts else {}
        shared = [code for code, text in enumerate(texts) if text in at_home]
        if sum(counts[code] for code in shared) > _MOST_SHARE * len(field.cells) + 2:
            return field.rows_with([])  # the two columns hold the same things
        rare = [code for code in shared if counts[code] < _COMMON or field.kind != "text"]
        return field.rows_with(
            [c for c in rare if at_home[texts[c]] >= max(_COMMON, _LEAST_RATIO * counts[c])]
        )
    if home.kind not in ("number", "date") or (usual := _usual(home)) is None:
        return field.rows_with([])
    if field.kind == "text" and len(texts) <= _MOST_TEXTS:
        numeric = [c for c, text in enumerate(texts) if text[:1] in "-0123456789"]
        if len(numeric) > max(_MOST_SHARE * len(texts), 3):
            return field.rows_with([])
        readings = ((code, read_value(texts[code])) for code in numeric)
        return field.rows_with(
            [c for c, r in readings if r.form == home.kind and usual[0] <= r.low <= usual[1]]
        )
    if (
        field.kind != home.kind
        or (own := _usual(field)) is None
        or (own[1] > usual[0] and usual[1] > own[0])
    ):
        return field.rows_with([])
    return np.flatnonzero((field.numbers >= usual[0]) & (field.numbers <= usual[1]))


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
        "",
        None,
        names,
    )

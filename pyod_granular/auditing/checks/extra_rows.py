"""A header or a total among the rows."""

import re

import numpy as np

from ..fields import Field
from ..findings import DOUBT, ERROR, Findings, Issue, cell_list
from ..subject import Subject

_TOTAL = re.compile(
    r"(?i)\W*(grand |sub-?)?(totals?|sum|summe|gesamt|insgesamt|totale|totaal|合計|合计|итого)\b"
)
_FEWEST_ROWS, _MOST_LABELS = 5, 5000


def check(subject: Subject, found: Findings) -> None:
    _headers(subject, found)
    if subject.n_rows >= _FEWEST_ROWS:
        _totals(subject, found)


def _headers(subject: Subject, found: Findings) -> None:
    named = [
        f.rows_with([f.words[1].index(f.name)]) for f in subject.fields if f.name in f.words[1]
    ]
    rows, counts = np.unique(np.concatenate([np.empty(0, int), *named]), return_counts=True)
    rows = rows[counts >= max(len(subject.fields) / 2, 2)]
    if len(rows):
        reason = "the header again, among the rows"
        found.issues.append(
            Issue("header row", ERROR, (), reason, cell_list(rows, None, reason), 0.99)
        )


def _totals(subject: Subject, found: Findings) -> None:
    labelled = np.sort(np.concatenate([np.empty(0, int), *map(_labelled, subject.fields)]))
    sums: dict[int, list[str]] = {}
    for field in subject.fields_of("number"):
        for row in _sums(field, np.unique(labelled)):
            sums.setdefault(row, []).append(field.label)
    rows = [
        row for row, names in sums.items() if row in labelled or _is_telling(subject, row, names)
    ]
    if rows:
        reasons = [f"a total among the rows: it adds up {', '.join(sums[row][:3])}" for row in rows]
        is_sure = all(row in labelled or len(sums[row]) > 1 for row in rows)
        cells, level = cell_list(rows, None, reasons), ERROR if is_sure else DOUBT
        found.issues.append(Issue("total row", level, (), "A total among the rows", cells, 0.98))


def _labelled(field: Field) -> np.ndarray:
    words = field.words[1][-_MOST_LABELS:]
    first = len(field.words[1]) - len(words)
    return field.rows_with([code for code, word in enumerate(words, first) if _TOTAL.match(word)])


def _sums(field: Field, labelled: np.ndarray) -> set[int]:
    """The rows that add up all the others, or those since the last labelled row."""
    ends = np.fmin.reduce(field.numbers), np.fmax.reduce(field.numbers)
    if not (len(labelled) or np.isclose(np.nansum(field.numbers) / 2, ends, rtol=0.01).any()):
        return set()
    numbers = np.nan_to_num(field.numbers)
    if np.count_nonzero(numbers) < _FEWEST_ROWS:
        return set()
    slack = max(field.rounding.step / 2, 1e-9 * np.abs(numbers).max()) * (not field.is_whole)
    plain = numbers.copy()
    plain[labelled] = 0
    largest, running = int(np.abs(numbers).argmax()), np.cumsum(plain) if len(labelled) else plain
    total = plain.sum()
    rows = np.append(labelled, largest)
    is_sum = np.abs(total - plain[rows] - numbers[rows]) <= slack
    since = np.diff(running[labelled], prepend=0)
    is_sum[:-1] |= (np.abs(since - numbers[labelled]) <= slack) & (
        np.diff(labelled, prepend=-1) > 2
    )
    is_common = np.array(
        [np.count_nonzero(plain == numbers[row]) > 1 for row in rows[is_sum]], bool
    )
    return set(rows[is_sum][(np.abs(numbers[rows[is_sum]]) > 10 * slack) & ~is_common].tolist())


def _is_telling(subject: Subject, row: int, labels: list[str]) -> bool:
    """With no label, one column of small numbers could add up by chance."""
    field = next(field for field in subject.fields if field.label == labels[0])
    return len(labels) > 1 or abs(field.numbers[row]) > 200 * field.rounding.step

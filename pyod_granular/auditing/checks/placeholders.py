"""A value such as -999 or 1900-01-01 that stands for "unknown", however common it is."""

import numpy as np
import pandas as pd

from ...utils.text import counted
from ..fields import Field
from ..findings import DOUBT, ERROR, Findings, Issue, Plot, cell_list
from ..subject import Subject

_NINES = [float("9" * n + end) for n in range(2, 13) for end in ("", ".9", ".99")]
_NUMBERS = np.array([*_NINES, *np.negative(_NINES), -9, -888, -8888, -32768, 32767, 2**31 - 1])
_EPOCHS = ["0001-01-01", "1753-01-01", "1899-12-30", "1899-12-31", "1900-01-01", "1970-01-01"]
_NEVER = ["2099-12-31", "2999-12-31", "9999-01-01", "9999-12-31"]
_DATES = np.array(_EPOCHS + _NEVER, "datetime64[s]").astype(float)
_FEWEST_OTHERS, _MOST_ZEROS = 5, 0.02
_CLEAR = 1.5  # times as far from 0 as from the median


def check(subject: Subject, found: Findings) -> None:
    for field in subject.fields_of("number", "date"):
        known, numbers = _DATES if field.kind == "date" else _NUMBERS, field.numbers
        if field.kind == "number" and not field.is_whole:
            found.issues += _zeros(field)
        for end in {np.fmin.reduce(numbers), np.fmax.reduce(numbers)}:
            if round(end, 2) in known:
                found.issues += _issues(field, known)
                break


def _zeros(field: Field) -> list[Issue]:
    """A few zeros among measurements that otherwise keep far from 0, as sizes do."""
    rows = np.flatnonzero(field.numbers == 0)
    if not 0 < len(rows) <= _MOST_ZEROS * len(field.numbers):
        return []
    others = field.numbers[np.abs(field.numbers) > 0]
    if len(others) < 1 / _MOST_ZEROS:
        return []
    low, middle = np.quantile(others, [0.01, 0.5], method="nearest")
    if not 0 < _CLEAR * (middle - low) < low or 5 * np.sum(others < low / 2) > len(rows):
        return []
    reason = (
        f"{field.state(rows[0])}; a placeholder in {counted(len(rows), 'row')}, where nearly all "
        f"others are {field.show_number(low)} or more"
    )
    return [_issue(field, rows, reason, ERROR)]


def _issue(field: Field, rows: np.ndarray, reason: str, level: str) -> Issue:
    cells, plot = cell_list(rows, field.name, reason), Plot("values", field.name)
    shown = str(field.value_of(field.numbers[rows[0]]))
    return Issue("placeholder", level, (field.name,), reason, cells, 0.9, detail=shown, plot=plot)


def _issues(field: Field, known: np.ndarray) -> list[Issue]:
    distinct = np.sort(pd.unique(field.numbers[~np.isnan(field.numbers)]))
    is_known = np.zeros(len(distinct), bool)
    ends = np.r_[0 : min(4, len(distinct)), max(len(distinct) - 4, 0) : len(distinct)]
    is_known[ends] = np.isin(distinct[ends].round(2), known)
    others = distinct[~is_known]
    if len(others) < 2 or np.isin(field.numbers, others).sum() < _FEWEST_OTHERS:
        return []
    low, high, issues = others[0], others[-1], []
    for value in distinct[is_known].tolist():
        beyond = max(low - value, value - high) / (high - low)
        has_other_sign = field.kind == "number" and value < 0 <= low
        rows = np.flatnonzero(field.numbers == value)
        # A repeated value needs less distance, but must stand apart: 99 may be a top score.
        is_apart = beyond > (0.25 if len(rows) > 2 else 1) and beyond > 5 / len(others)
        if has_other_sign or is_apart:
            reason = (
                f"{field.state(rows[0])}; a placeholder in {counted(len(rows), 'row')}, where the "
                f"others run from {field.show_number(low)} to {field.show_number(high)}"
            )
            level = ERROR if has_other_sign or beyond > 1 else DOUBT
            issues.append(_issue(field, rows, reason, level))
    return issues

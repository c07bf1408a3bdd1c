"""A date or a counter that is out of the order in which the rows stand."""

from bisect import bisect_right

import numpy as np

from ..fields import Field
from ..findings import DOUBT, ERROR, Findings, Issue, Rule, cell_list
from ..repairs import date_between
from ..subject import Subject
from ..timeline import Series

_FEWEST_STEPS, _PROBED_ROWS = 10, 5000
_MOST_OUT, _FEW_OUT, _MOST_LISTED = 0.05, 0.003, 2000  # shares of the rows, and rows
_FAR = 10  # times the room between its neighbours


def check(subject: Subject, found: Findings) -> None:
    for field in subject.fields:
        if field.kind == "date" or (field.is_whole and _counts(field.numbers[:_PROBED_ROWS])):
            for timeline in reversed(subject.file_orders):
                if _direction(Series(field, timeline, _PROBED_ROWS * 20).steps) and _check_order(
                    Series(field, timeline), found
                ):
                    break
            if field.kind == "number":
                _check_gaps(field, found)


def _counts(numbers: np.ndarray) -> bool:
    steps = np.diff(numbers[~np.isnan(numbers)])
    return len(steps) >= _FEWEST_STEPS and np.mean(steps == 1) > 0.8


def _direction(steps: np.ndarray) -> int:
    """1 if they nearly always rise, -1 if they fall, or else 0."""
    n_against, n_along = sorted([np.count_nonzero(steps < 0), np.count_nonzero(steps > 0)])
    if n_along < _FEWEST_STEPS or n_against > max(_MOST_OUT * n_along, 1):
        return 0
    return 1 if np.count_nonzero(steps > 0) == n_along else -1


def _check_order(column: Series, found: Findings) -> bool:
    """Whether the column was found to be in order."""
    if not (direction := _direction(column.steps)):
        return False
    field = column.field
    rows, series, values = (
        each[::direction] for each in (column.rows, column.series, column.values)
    )
    firsts = np.flatnonzero(np.append(True, series[1:] != series[:-1]))
    is_kept = np.concatenate([_longest_rise(part) for part in np.split(values, firsts[1:])])
    steps = np.diff(values[is_kept])[np.diff(series[is_kept]) == 0]
    if not (steps > 0).any():
        return False
    usual = np.quantile(steps[steps > 0], 0.95)
    # Nothing follows the last row to show that it has jumped ahead.
    is_kept[-1] &= field.kind != "date" or values[-1] - values[-2] < _FAR * usual
    if (~is_kept).sum() > min(max(_MOST_OUT * len(rows), 1), _MOST_LISTED):
        return False
    kept, names = np.flatnonzero(is_kept), (field.name,)
    summary = f"{field.label} {'rises' if direction > 0 else 'falls'} down the rows"
    found.rules.append(Rule("sequence", names, summary, len(kept), len(rows) - len(kept)))
    by_level: dict[str, list[tuple]] = {ERROR: [], DOUBT: []}
    for place in np.flatnonzero(~is_kept).tolist():
        around = kept[np.clip(kept.searchsorted(place) + np.array([-1, 0]), 0, len(kept) - 1)]
        around = np.unique(around[series[around] == series[place]])
        if not len(around):
            continue
        low = values[around[0]] - usual * (around[0] > place)
        high = values[around[-1]] + usual * (around[-1] < place)
        mended = low + 1 if high - low == 2 else None
        if field.kind == "date":
            mended = date_between(values[place], low, high)
        is_far = max(low - values[place], values[place] - high) > _FAR * (high - low + usual) / 3
        shown = " and ".join(field.show(row) for row in np.sort(rows[around]))
        where = "between" if len(around) == 2 else "next to"
        reason = f"{field.state(rows[place])}; out of sequence, {where} {shown}"
        expected = None if mended is None else field.value_of(mended)
        by_level[ERROR if is_far and mended is not None else DOUBT].append(
            (rows[place], reason, expected)
        )
    if len(by_level[DOUBT]) > max(_FEW_OUT * len(rows), 2):  # the rows are only roughly in order
        by_level[DOUBT] = []
    for level, items in by_level.items():
        if items:
            listed, reasons, values_expected = map(list, zip(*items, strict=True))
            cells = cell_list(listed, field.name, reasons, values_expected)
            title = f"{field.label}: out of sequence"
            urgency = 0.9 if level == ERROR else 0.5
            found.issues.append(Issue("out of sequence", level, names, title, cells, urgency))
    return True


def _longest_rise(values: np.ndarray) -> np.ndarray:
    """Marks a longest subsequence that never falls."""
    if (np.diff(values) >= 0).all():
        return np.ones(len(values), bool)
    ends: list[float] = []
    lengths = []
    for value in values.tolist():
        lengths.append(length := bisect_right(ends, value))
        ends[length : length + 1] = [value]
    is_kept, wanted = np.zeros(len(values), bool), len(ends) - 1
    for place in reversed(range(len(values))):
        if lengths[place] == wanted:
            is_kept[place], wanted = True, wanted - 1
    return is_kept


def _check_gaps(field: Field, found: Findings) -> None:
    numbers = field.numbers
    rows = (1 + np.flatnonzero(field.gaps[1:-1] & (numbers[2:] - numbers[:-2] == 2))).tolist()
    if 0 < len(rows) <= max(_FEW_OUT * len(numbers), 2):
        reasons = [
            f"{field.state(r)}; between {field.show(r - 1)} and {field.show(r + 1)}" for r in rows
        ]
        expected = [field.value_of(numbers[row - 1] + 1) for row in rows]
        cells = cell_list(rows, field.name, reasons, expected)
        title = f"{field.label}: skips a number"
        found.issues.append(Issue("skipped number", DOUBT, (field.name,), title, cells, 0.7))

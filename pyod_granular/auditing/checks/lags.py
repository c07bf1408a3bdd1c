"""A date that is a month or a year off the one beside it, where the two otherwise keep close."""

from itertools import combinations

import numpy as np

from ..fields import Field, spread
from ..findings import DOUBT, Findings, Issue, Plot, cell_list
from ..repairs import date_between
from ..subject import Subject

_MOST_COLUMNS, _FEWEST_ROWS, _JUDGED_ROWS = 20, 20, 20_000
_CLOSE = 0.05  # the range of the lags, over that of the dates
_MOST_SHARE, _MOST_LISTED = 0.005, 1000
_BEYOND = 0.3  # of the range of the other lags


def check(subject: Subject, found: Findings) -> None:
    dates = found.first(_MOST_COLUMNS, subject.fields_of("date"), "dates", "Odd lags")
    for first, second in combinations(dates, 2):
        lags = second.numbers - first.numbers
        some = np.sort(spread(lags, _JUDGED_ROWS))
        if len(some := some[~np.isnan(some)]) < _FEWEST_ROWS:
            continue
        few = int(max(_MOST_SHARE * len(some), 1))
        low, high = some[few], some[-1 - few]
        period = np.subtract(*np.nanquantile(spread(first.numbers, _JUDGED_ROWS), [0.95, 0.05]))
        if 0 < high - low < _CLOSE * period:
            margin = _BEYOND * (high - low)
            rows = np.flatnonzero((lags < low - margin) | (lags > high + margin))
            # A long tail of lags would have many rows on the way out.
            is_tail = np.count_nonzero((lags > high) & (lags <= high + margin)) > 2 * len(rows)
            if len(rows) <= _MOST_LISTED and not (is_tail and len(rows) > 2):
                _report(first, second, rows, low, high, found)


def _report(
    first: Field, second: Field, rows: np.ndarray, low: float, high: float, found: Findings
) -> None:
    mended = {
        row: date_between(second.numbers[row], first.numbers[row] + low, first.numbers[row] + high)
        for row in rows.tolist()
    }
    if dates := {row: date for row, date in mended.items() if date is not None}:
        reasons = [
            f"{second.state(row)}; further from {first.state(row)} than in other rows; did you "
            f"mean {second.show_number(date)}?"
            for row, date in dates.items()
        ]
        cells = cell_list(
            list(dates), second.name, reasons, list(map(second.value_of, dates.values()))
        )
        names, title = (second.name, first.name), f"{second.label}: far from {first.label}"
        found.issues.append(
            Issue(
                "odd lag",
                DOUBT,
                names,
                title,
                cells,
                0.6,
                plot=Plot("scatter", *names),
                relies_on=names,
            )
        )

"""Whether a column's new values only show that time has moved on."""

import re
from collections.abc import Hashable

import numpy as np

from ..table.dates import packed_year_of

_CALENDAR = re.compile(
    r"(?i)(?:.*[\W_])?(?:year|yr|quarter|qtr|month|week|day|period|season)(?:[\W_]?(?:id|num|no|name))?"
)
_YEARS, _MOST_YEARS = (1800, 2200), 15
_LIKE_STEP = 3
MANY_VALUES, DAYS_IN_YEAR = 20, 366


def is_calendar_name(name: Hashable) -> bool:
    return bool(_CALENDAR.fullmatch(str(name)))


def moves_on(name: Hashable, old: np.ndarray, new: np.ndarray, is_even: bool = False) -> bool:
    """For the rising, distinct numbers of earlier rows and of a batch. The old may have gaps.

    `is_even` says that the old rows are spread evenly over many values, as ids are.
    """
    if not (len(old) and len(new)):
        return False
    is_whole, middle = not ((old % 1).any() or (new % 1).any()), new[len(new) // 2]
    if is_whole and len(old) == len(new) == 1:
        return bool(
            0 < new[0] - old[0] <= _LIKE_STEP
            or (is_calendar_name(name) and 0 < new[0] <= DAYS_IN_YEAR)
        )
    if (year := packed_year_of(old)) and year == packed_year_of(new):
        return bool(middle >= old[-1])
    if _YEARS[0] < old[0] and new[-1] < min(old[-1] + _MOST_YEARS, _YEARS[1]):
        return bool(
            new[0] >= old[-1] - (len(new) > 1)
            and middle >= old[-1]
            and (len(new) < 5 or np.ptp(new) <= 2 * np.ptp(old) + 1)
        )
    if is_whole and is_calendar_name(name) and 0 <= new[0] <= new[-1] <= DAYS_IN_YEAR:
        return True
    if new[0] < old[-1] or middle <= old[-1] or not (is_whole or is_even):
        return False
    step = np.median(np.diff(old)) if len(old) > 1 else 1
    if len(new) > 1 and not 1 / _LIKE_STEP <= np.median(np.diff(new)) / step <= _LIKE_STEP:
        return False
    return bool(
        (is_even and len(new) > 1)
        or new[0] - old[-1] <= (1 if len(old) <= 2 else _LIKE_STEP) * step
    )

"""The values that one slip could have turned into the one that stands in a cell."""

from contextlib import suppress

import pandas as pd
from rapidfuzz.distance import OSA


def date_between(seconds: float, low: float, high: float) -> float | None:
    """The date with another year, month or day, or with those two swapped, that lies in a range."""
    date, *ends = (pd.Timestamp(round(each), unit="s") for each in (seconds, low, high))
    changes = [{part: getattr(end, part)} for part in ("year", "month", "day") for end in ends]
    for change in [*changes, {"month": date.day, "day": date.month}]:
        with suppress(ValueError):  # no such day
            if low <= (mended := date.replace(**change).timestamp()) <= high:
                return mended
    return None


def number_between(number: float, low: float, high: float) -> float | None:
    """The number with the other sign, or with its decimal point moved, that lies in a range."""
    tries = [-number, *(float(f"{number * 10.0**power:.15g}") for power in (-3, -2, -1, 1, 2, 3))]
    return next((each for each in tries if low <= each <= high), None)


def is_typing_slip(number: float, right: float) -> bool:
    """Whether digits were swapped, doubled or dropped, or the sign or the point is wrong."""
    own, other = (f"{each:.12g}" for each in (number, right))
    if own.replace(".", "").strip("-0") == other.replace(".", "").strip("-0"):
        return True
    if max(len(own), len(other)) < 3:  # any two short numbers are alike
        return False
    if len(own) == len(other):
        return sorted(own) == sorted(other) and OSA.distance(own, other) <= 2
    return OSA.distance(own, other) == 1

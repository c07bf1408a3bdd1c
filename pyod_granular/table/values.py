"""What a single value is: a number, a date, an interval or a word."""

import re
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from math import nan
from numbers import Real
from typing import Any, NamedTuple
from uuid import UUID

import numpy as np
import pandas as pd

LARGEST_NUMBER = 1e300  # beyond this, differences overflow
LARGEST_EXACT = 2.0**53  # a float holds every integer up to here
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

# In lower case. "None" is not here, since it is often a category.
MISSING_WORDS = frozenset(
    ["", "?", "na", "n/a", "#na", "#n/a", "<na>", "nan", "-nan", "+nan", "nat", "null"]
)
_NUMBER = r"[+-]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?|inf|Inf|Infinity)"
_FORMS = re.compile(
    rf"""(?P<padded>[+-]?0\d+(?:\.\d*)?)
    |(?P<number>{_NUMBER})
    |(?P<date>\d{{4}}-\d\d(?:-\d\d(?:[T ]\d\d.*)?)?)
    |(?P<time>\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)?)
    |(?P<duration>-?\d+\ days?(?:\ \+?[\d:.]+)?|-?P(?=\w*[DHMS])(?:\d+D)?(?:T(?:[\d.]+[HMS])+)?)
    |(?P<interval>[\[(]\s*(?P<low>{_NUMBER})\s*[,;]\s*(?P<high>{_NUMBER})\s*[\])])""",
    re.VERBOSE | re.ASCII,
)
_WHOLE_FLOAT = re.compile(r"-?(?:0|[1-9]\d*)\.0")


class Reading(NamedTuple):
    """A value's form and its ends. Dates and durations are in seconds.

    The forms are number, padded (digits with a leading zero), flag, date, time, duration,
    interval, blank (a word for "missing") and word.
    """

    form: str
    low: float = nan
    high: float = nan
    unit: str = "number"


_WORD, _BLANK = Reading("word"), Reading("blank")


def read_value(value: Any) -> Reading:
    """Raises `TypeError` for a type that no table may hold."""
    if isinstance(value, str):
        return _read_text(value.strip())
    if isinstance(value, float) or type(value) is int:  # the general test for a number is slow
        return Reading("number", float(value), float(value))
    if isinstance(value, bytes):
        return read_value(value.decode(errors="backslashreplace"))
    if isinstance(value, bool | np.bool_):
        return Reading("flag", float(value), float(value))
    if isinstance(value, date | np.datetime64 | pd.Period):
        return _timed("date", _as_datetime(value) - EPOCH)
    if isinstance(value, time):
        return _timed("time", _as_datetime(datetime.combine(EPOCH, value)) - EPOCH)
    if isinstance(value, timedelta | np.timedelta64):
        return _timed("duration", pd.Timedelta(value))
    if isinstance(value, Real | Decimal):
        return Reading("number", float(value), float(value))
    if isinstance(value, pd.Interval):
        left, right = read_value(value.left), read_value(value.right)
        return Reading("interval", left.low, right.low, left.unit)
    if isinstance(value, UUID):
        return _WORD
    raise TypeError(type(value).__name__)


def _read_text(text: str) -> Reading:
    match = _FORMS.fullmatch(text)
    if match is None:
        return _BLANK if text.lower() in MISSING_WORDS else _WORD
    form = match.lastgroup
    if form in ("number", "padded"):
        number = float(text)
        is_typo = abs(number) > LARGEST_NUMBER and text[-1].isdigit()  # as in 35e957
        return _WORD if is_typo else Reading(form, number, number)
    if form == "interval":
        return Reading(form, float(match["low"]), float(match["high"]))
    try:
        if form == "date":
            return read_value(datetime.fromisoformat(text if len(text) > 7 else text + "-01"))
        if form == "time":
            return read_value(time.fromisoformat("0" + text if text[1] == ":" else text))
        return read_value(pd.Timedelta(text))
    except ValueError:  # the shape of a date but no such day
        return _WORD


def _as_datetime(value: Any) -> datetime:
    """A date without a zone is taken as UTC."""
    if isinstance(value, pd.Period):
        value = value.start_time
    elif isinstance(value, np.datetime64):
        value = pd.Timestamp(value)
    elif not isinstance(value, datetime):
        value = datetime.combine(value, time())
    return value if value.tzinfo else value.replace(tzinfo=UTC)


def _timed(unit: str, elapsed: timedelta) -> Reading:
    seconds = elapsed.days * 86_400 + elapsed.seconds + elapsed.microseconds / 1e6
    return Reading(unit, seconds, seconds, unit)


def category_name(value: Any) -> str:
    """The text by which a category is known, so that 1, 1.0 and "1" are the same one."""
    if isinstance(value, str):
        return value[:-2] if value.endswith(".0") and _WHOLE_FLOAT.fullmatch(value) else str(value)
    if type(value) is int:
        return str(value)
    if isinstance(value, bytes):
        return category_name(value.decode(errors="backslashreplace"))
    reading = read_value(value)
    if reading.form == "number" and reading.low.is_integer():
        return str(int(value))
    if isinstance(value, Decimal):
        return str(reading.low)
    if isinstance(value, datetime | np.datetime64):
        return str(pd.Timestamp(value)).removesuffix(" 00:00:00")
    return str(value)

"""A column's time zone. Dates are held in UTC, and the zone says what the clocks there showed."""

from datetime import datetime, timedelta
from typing import Any

import numpy as np
import pandas as pd

_FARTHEST = 9e9  # seconds from 1970; beyond this, pandas may not convert between zones


def zone_of(value: Any) -> str:
    """Such as "Europe/Oslo" or "+02:00". It is empty for UTC, and for a value with no zone."""
    if isinstance(value, str):
        try:
            value = datetime.fromisoformat(value.strip())
        except ValueError:
            return ""
    if not isinstance(value, datetime) or value.tzinfo is None:
        return ""
    name = getattr(value.tzinfo, "key", None) or getattr(value.tzinfo, "zone", None)  # or pytz's
    if name:
        return "" if name == "UTC" else name
    minutes = (value.utcoffset() or timedelta()) // timedelta(minutes=1)
    hours, rest = divmod(abs(minutes), 60)
    return f"{'-' if minutes < 0 else '+'}{hours:02}:{rest:02}" if minutes else ""


def zone_of_column(cells: Any, seconds: np.ndarray) -> str:
    """That of the median date, so that neither a placeholder nor the order of rows decides it."""
    present = np.flatnonzero(~np.isnan(seconds))
    if not len(present):
        return ""
    middle = len(present) // 2
    return zone_of(cells[present[np.argpartition(seconds[present], middle)[middle]]])


def wall_clock(seconds: np.ndarray, zone: str) -> np.ndarray:
    """Seconds in UTC, moved by the zone's offset at each of them."""
    whole = np.nan_to_num(seconds).clip(-_FARTHEST, _FARTHEST).astype(np.int64).ravel()
    local = pd.DatetimeIndex(whole.astype("M8[s]"), tz="UTC").tz_convert(zone).tz_localize(None)
    return seconds + (local.as_unit("s").asi8 - whole).reshape(np.shape(seconds))

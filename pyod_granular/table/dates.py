"""Which values of a column of dates are plausible.

Time moves on, so no detector may find a row unusual for being later than the training rows. All
that counts of a date is whether it lies in its column's plausible period.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..saving import record
from .schema import Schema
from .table import Table

DAY = 86_400  # seconds
YEAR = 31_556_952  # seconds, on average; so a year starts within two days of the calendar's

FIRST_DATE, LAST_DATE = -62_135_596_800, 253_402_300_799  # seconds: the years 1 to 9999

_YEARS_BEFORE, _YEARS_AFTER = 1, 15
_MOST_IMPLAUSIBLE = 0.1  # of the values at each end
_PACKED_YEARS = (1800, 2200)
_LEAST_PACKED = 0.875  # of a column's values


def count_years(seconds: np.ndarray) -> dict[int, int]:
    """How many of the dates fall in each year."""
    years = (seconds[~np.isnan(seconds)] / YEAR + 1970).clip(0, 9999).astype(np.intp)
    counts = np.bincount(years)
    return {year: int(counts[year]) for year in np.flatnonzero(counts).tolist()}


def plausible_period(year_counts: Mapping[int, int]) -> tuple[float, float]:
    """The earliest and latest plausible date, in seconds.

    The period starts as the years of the middle 80% of the values. It reaches its own length beyond
    each end, and at least 1 year back and 15 ahead. It takes in each other year that it reaches.
    """
    years = sorted(year_counts)
    totals = np.cumsum([year_counts[year] for year in years])
    n_outer = max(int(_MOST_IMPLAUSIBLE * totals[-1]), min(totals[-1] // 5, 3))
    middle = np.searchsorted(totals, [n_outer, totals[-1] - 1 - n_outer], side="right")
    first, last = (years[place] for place in middle)
    while True:
        earliest = first - max(last - first, _YEARS_BEFORE)
        latest = last + max(last - first, _YEARS_AFTER)
        reached = [year for year in years if earliest <= year <= latest]
        if (reached[0], reached[-1]) == (first, last):
            return float((earliest - 1970) * YEAR), float((latest + 1 - 1970) * YEAR)
        first, last = reached[0], reached[-1]


def plausible_share(year_counts: Mapping[int, int]) -> float:
    earliest, latest = plausible_period(year_counts)
    plausible = [earliest <= (year - 1970) * YEAR < latest for year in year_counts]
    return float(np.average(plausible, weights=list(year_counts.values())))


def packed_year_of(values: np.ndarray) -> float:
    """What one year adds to rising dates written as one number, such as 20200131; else 0."""
    median = values[len(values) // 2] if len(values) else 0
    for year in (1e2, 1e4, 1e6, 1e8, 1e10):  # down to the month, day, hour, minute or second
        if _PACKED_YEARS[0] * year < median < _PACKED_YEARS[1] * year:
            return year * bool(are_packed_dates(values, year).mean() >= _LEAST_PACKED)
    return 0


def are_packed_dates(values: np.ndarray, year: float) -> np.ndarray:
    years, months = np.divmod(values // (year / 100), 100)
    is_near = np.abs(years - years[len(years) // 2]) < 100
    days = values // (year / 10_000) % 100 if year > 100 else 1
    return is_near & (months >= 1) & (months <= 12) & (days >= 1) & (days <= 31) & (values % 1 == 0)


def unpacked_days(numbers: np.ndarray) -> np.ndarray:
    """From dates such as 20200131 to seconds. NaN where there is no such day."""
    parts = {"year": numbers // 10_000, "month": numbers // 100 % 100, "day": numbers % 100}
    is_near = pd.Series(parts["year"]).between(*_PACKED_YEARS)
    dates = pd.to_datetime(pd.DataFrame(parts).where(is_near, 0, axis=0), errors="coerce")
    return (dates - pd.Timestamp(0)).dt.total_seconds().to_numpy()


@record("plausible moments")
@dataclass(frozen=True)
class PlausibleDates:
    """The numeric attributes that hold dates, each with its earliest and latest plausible one."""

    attributes: np.ndarray
    limits: np.ndarray

    @classmethod
    def of(cls, schema: Schema, year_counts: Mapping[int, Mapping[int, int]]) -> "PlausibleDates":
        positions = schema.number_columns.tolist()
        dated = [attribute for attribute, place in enumerate(positions) if place in year_counts]
        limits = [plausible_period(year_counts[positions[attribute]]) for attribute in dated]
        return cls(np.array(dated, dtype=np.intp), np.array(limits).reshape(-1, 2))

    def flag(self, numbers: np.ndarray, first: int = 0) -> None:
        """In rows by the attributes from `first` on, set plausible dates to 0 and others to 1."""
        for place, period in zip(self.attributes - first, self.limits, strict=True):
            if 0 <= place < numbers.shape[1]:
                seconds = numbers[:, place]
                np.copyto(seconds, _is_outside(seconds, period), where=~np.isnan(seconds))

    def implausible(self, table: Table) -> dict[int, np.ndarray]:
        """By attribute, the mask of the rows whose date is not plausible."""
        periods = zip(self.attributes.tolist(), self.limits, strict=True)
        return {a: _is_outside(table.attribute(a), period) for a, period in periods}


def _is_outside(seconds: np.ndarray, period: np.ndarray) -> np.ndarray:
    return (seconds < period[0]) | (seconds > period[1])

"""Which moments are plausible in a column of dates. Time moves on, so later ones are."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..saving import record
from .schema import Schema
from .table import Table

_YEAR = 31_556_952  # seconds, on average; so a year starts within two days of the calendar's
_YEARS_BEFORE, _YEARS_AFTER = 1, 15
_MOST_IMPLAUSIBLE = 0.05  # of the values at each end


def count_years(seconds: np.ndarray) -> dict[int, int]:
    """How many of the moments fall in each year."""
    years = (seconds[seconds == seconds] / _YEAR + 1970).clip(0, 9999).astype(np.intp)
    counts = np.bincount(years)
    return {year: int(counts[year]) for year in np.flatnonzero(counts).tolist()}


def plausible_moments(year_counts: Mapping[int, int]) -> tuple[float, float]:
    """The earliest and latest plausible moment, in seconds.

    The period starts as the years of the middle 90% of the values. It reaches its own length beyond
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
            return float((earliest - 1970) * _YEAR), float((latest + 1 - 1970) * _YEAR)
        first, last = reached[0], reached[-1]


def plausible_share(year_counts: Mapping[int, int]) -> float:
    earliest, latest = plausible_moments(year_counts)
    plausible = [earliest <= (year - 1970) * _YEAR < latest for year in year_counts]
    return float(np.average(plausible, weights=list(year_counts.values())))


@record("plausible moments")
@dataclass(frozen=True)
class PlausibleMoments:
    """The numeric attributes that hold dates, each with its earliest and latest plausible one."""

    attributes: np.ndarray
    limits: np.ndarray

    @classmethod
    def of(cls, schema: Schema, year_counts: Mapping[int, Mapping[int, int]]) -> "PlausibleMoments":
        dated = [
            a
            for a, position in enumerate(schema.number_columns.tolist())
            if position in year_counts
        ]
        limits = [plausible_moments(year_counts[p]) for p in schema.number_columns[dated]]
        return cls(np.array(dated, dtype=np.intp), np.array(limits).reshape(-1, 2))

    def flags(self, table: Table) -> dict[int, np.ndarray]:
        """By attribute: 0 for a plausible moment, 1 for any other, and NaN for a missing one."""
        flags = {}
        for attribute, (earliest, latest) in zip(self.attributes, self.limits, strict=True):
            seconds = table.attribute(attribute)
            implausible = (seconds < earliest) | (seconds > latest)
            flags[attribute] = np.where(seconds == seconds, implausible, np.nan)
        return flags

"""Dates in forms other than ISO 8601, which the library reads by itself."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ..utils.messages import refusal
from .numbers import MOSTLY, spread_sample

_DATE = (
    r"^(?P<day>\d\d?[/-]\d\d?[/-]\d\d(?:\d\d)?|\d\d?\.\d\d?\.\d{4}|\d\d\.\d\d\.\d\d"
    r"|\d{4}[/.]\d\d?[/.]\d\d?|\d\d?[ -][A-Za-z]{3,9}[ -]\d\d(?:\d\d)?|[A-Za-z]{3,9} \d\d?,? \d{4})"
    r"(?:[ T,](?P<time>.*))?$"
)
_USUAL_YEAR = 1995  # with nothing else to go by, two-digit years centre within 50 years of this


@dataclass
class DateSpelling:
    """What a run's files have shown so far."""

    orders: set[str] = field(default_factory=set)
    middle_years: dict[str, int] = field(default_factory=dict)  # of every column of dates

    def parse(self, text: dict[str, pd.Series], order: str | None) -> dict[str, pd.Series]:
        """The columns that hold dates, with gaps for their other cells."""
        readings = {name: self._readings(name, cells, order) for name, cells in text.items()}
        readings = {name: found for name, found in readings.items() if found}
        # A column that fits both orders of day and month follows the others.
        shown = {next(iter(found)) for found in readings.values() if len(found) == 1}
        self.orders = shown or self.orders
        dates = {}
        for name, found in readings.items():
            choices = [found[key] for key in found if key in self.orders] or list(found.values())
            first, last = choices[0], choices[-1]
            if not first.equals(last):
                example = text[name][first.notna() & (first != last)].iloc[0]
                raise refusal(
                    f"Column {name!r} has dates such as {example!r}, where the day or the month "
                    "may come first.",
                    "Use dates='dmy' or dates='mdy'.",
                )
            if first.count():
                self.middle_years.setdefault(name, int(first.dt.year.quantile([0.01, 0.99]).mean()))
                dates[name] = first
        return dates

    def _readings(self, name: str, cells: pd.Series, order: str | None) -> dict[str, pd.Series]:
        """The column under the orders that fit the most cells; empty if it is not dates."""
        is_known, sample = name in self.middle_years, spread_sample(cells.dropna())
        if sample.str.match(_DATE).sum() <= (0 if is_known else MOSTLY * len(sample)):
            return {}
        parts = cells.str.extract(_DATE)
        codes, days = parts.day.factorize()
        times, readings = _times(parts.time), {}
        for key in [order] if order else ["dmy", "mdy"]:
            dates = _days(pd.Series(days.astype(object)), key, self.middle_years.get(name))
            readings[key] = pd.Series(dates.array.take(codes, allow_fill=True)) + times
        most = max(dates.count() for dates in readings.values())
        # Many cells that look like dates and are none: version numbers, or the wrong order.
        if most <= 0.9 * parts.day.count() and order:
            misfit = cells[parts.day.notna() & readings[order].isna()].iloc[0]
            raise refusal(
                f"Column {name!r} holds dates, but also {misfit!r}.",
                "Correct that cell, check dates=, or name the column in categorical=.",
            )
        if most <= 0.9 * parts.day.count() and not is_known:
            return {}
        return {key: dates for key, dates in readings.items() if dates.count() == most}


def _days(days: pd.Series, order: str, middle_year: int | None) -> pd.Series:
    leading = days.str.extract(r"^(\d\d?)\D(\d\d?)\D").astype(float)
    # The parser would swap day and month to make a cell fit.
    fitting = days.mask(leading[int(order == "dmy")] > 12)
    day_first = order == "dmy" and leading[0].notna().any()
    dates = pd.to_datetime(fitting, format="mixed", dayfirst=day_first, utc=True, errors="coerce")
    # It would also choose the century of a two-digit year by today's date.
    years = dates[~days.str.contains(r"\d{4}")].dropna().dt.year
    for year in years.unique():
        shift = _nearest(year, middle_year or _middle_of_run(years)) - year
        dates[years.index[years == year]] += pd.DateOffset(years=int(shift))
    return dates


def _times(times: pd.Series) -> pd.Series:
    """Since midnight in UTC. Days and times are parsed apart, as each has few distinct values."""
    codes, distinct = times.fillna("").factorize()
    moments = pd.to_datetime(
        "2000-01-01 " + distinct.astype(object), format="mixed", utc=True, errors="coerce"
    )
    return pd.Series((moments - pd.Timestamp("2000-01-01", tz="UTC")).as_unit("us")[codes])


def _middle_of_run(years: pd.Series) -> int:
    """Two-digit years are taken to be one run, which starts after the longest gap."""
    digits = np.unique(years % 100)
    gaps = np.diff(digits, prepend=digits[-1] - 100)
    return _nearest(digits[gaps.argmax()] + (101 - gaps.max()) // 2, _USUAL_YEAR)


def _nearest(year: int, middle: int) -> int:
    """The year with the same last two digits that is nearest to `middle`."""
    return middle + (year - middle + 50) % 100 - 50

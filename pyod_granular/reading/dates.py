"""Dates as people write them: in either order, with month names or two-digit years."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ..utils.messages import refusal
from ..utils.notation import MONTHS
from .numbers import MOSTLY, spread_sample, substituted
from .options import Origin

_DATE = (
    r"^(?P<day>\d\d?[/-]\d\d?[/-]\d\d(?:\d\d)?|\d\d?\.\d\d?\.\d{4}|\d\d\.\d\d\.\d\d"
    r"|\d{4}[/.]\d\d?[/.]\d\d?|\d\d?[ -][A-Za-z]{3,9}[ -]\d\d(?:\d\d)?|[A-Za-z]{3,9} \d\d?,? \d{4})"
    r"(?:[ T,](?P<time>.*))?$"
)
_TIME = (
    r"(?i)(?:[ ,]*\d\d?(?:[:h]\d\d?){0,2}(?:[.,]\d{1,6}0*)? ?(?:[ap]\.?m\.?)?"
    r" ?(?:Z|UTC|GMT|[+-][\d:]{1,5})?)?"
)
_PARTS = r"(\w+)\W+(\w+)\W+(\w+)"
_MONTHS = {name[:n].lower(): month for month, name in enumerate(MONTHS, 1) for n in (3, 4, 9)}
_USUAL_YEAR = 1995  # with nothing else to go by, two-digit years centre within 50 years of this


@dataclass
class DateSpelling:
    """What a run's files have shown so far."""

    orders: set[str] = field(default_factory=set)
    middle_years: dict[str, int] = field(default_factory=dict)  # of every column of dates

    def parse(
        self, text: dict[str, pd.Series], order: str | None, origin: Origin
    ) -> dict[str, pd.Series]:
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
                origin.doubt(
                    f"Column {name!r} has dates such as {example!r}, where the day or the month "
                    "may come first.",
                    "It stays text, and is not checked.",
                    "Use dates='dmy' or dates='mdy'.",
                )
                origin.unchecked.append(name)
            elif first.count():
                self.middle_years.setdefault(name, int(first.dt.year.quantile([0.01, 0.99]).mean()))
                dates[name] = first
        return dates

    def _readings(self, name: str, cells: pd.Series, order: str | None) -> dict[str, pd.Series]:
        """The column under the orders that fit the most cells; empty if it is not dates."""
        is_known, sample = name in self.middle_years, spread_sample(cells)
        if sample.str.match(_DATE).sum() <= (0 if is_known else MOSTLY * len(sample)):
            return {}
        codes, distinct = cells.factorize()
        parts = pd.Series(distinct).str.extract(_DATE).reindex(range(len(distinct) + 1))
        times, readings = _times(parts.time), {}
        for key in [order] if order else ["dmy", "mdy"]:
            dates = _days(parts.day, key, self.middle_years.get(name)) + times
            readings[key] = pd.Series(dates[codes])  # a gap takes the last, which is none
        is_shaped = parts.day.notna().to_numpy()[codes]
        most = max(dates.count() for dates in readings.values())
        # Many cells that look like dates and are none: version numbers, or the wrong order.
        if most <= 0.9 * is_shaped.sum() and order:
            misfit = cells[is_shaped & readings[order].isna()].iloc[0]
            raise refusal(
                f"Column {name!r} holds dates, but also {misfit!r}.",
                "Correct that cell, check dates=, or name the column in categorical=.",
            )
        if most <= 0.9 * is_shaped.sum() and not is_known:
            return {}
        return {key: dates for key, dates in readings.items() if dates.count() == most}


def iso_dates(cells: pd.Series) -> pd.Series | None:
    """If every cell is one. The library reads those with zones, or among words, by itself."""
    if cells[:1000].str.match(r"\d{4}-\d\d-\d\d").any():
        with suppress(pa.ArrowInvalid):
            pa.array(cells[:100]).cast("timestamp[us]")  # Arrow is slow to refuse a long column
            return pd.Series(pa.array(cells).cast("timestamp[us]").to_numpy(zero_copy_only=False))
    return None


def _days(text: pd.Series, order: str, middle_year: int | None) -> np.ndarray:
    """Counted in NumPy, since pandas 2 parses no date beyond 2262."""
    codes, distinct = text.factorize()
    parts = pd.Series([*distinct, None], dtype=object).str.extract(_PARTS)
    named = parts.apply(lambda part: part.str.lower().map(_MONTHS)).to_numpy(float).T
    first, second, third = parts.apply(pd.to_numeric, errors="coerce").to_numpy(float).T
    year, month, day = np.select(
        [parts[0].str.len().eq(4) & (first >= 0), named[0] > 0, named[1] > 0, order == "dmy"],
        [
            (first, second, third),
            (third, named[0], second),
            (third, named[1], first),
            (third, second, first),
        ],
        (third, first, second),
    )
    if (is_short := (year < 100) & parts[2].str.len().eq(2).to_numpy()).any():
        year[is_short] = _nearest(year[is_short], middle_year or _middle_of_run(year[is_short]))
    is_date = (year >= 1) & (month >= 1) & (month <= 12) & (day >= 1)
    months = np.where(is_date, (year - 1970) * 12 + month - 1, 0).astype(int).astype("M8[M]")
    days = months.astype("M8[D]") + np.where(is_date, day - 1, 0).astype(int)
    is_date &= days.astype("M8[M]") == months
    return np.where(is_date, days, np.datetime64("NaT", "D"))[codes]


def _times(times: pd.Series) -> np.ndarray:
    """Since midnight in UTC. Days and times are parsed apart, as each has few distinct values."""
    codes, distinct = times.fillna("").factorize()
    # The parser would reverse the sign of UTC+2, guess at a named zone, and cut nanoseconds.
    text = substituted(pd.Series(distinct), r"(?:GMT|UTC) ?([+-])", r"\1")
    text = text.where(text.str.fullmatch(_TIME)).astype(object).fillna("no time")
    moments = pd.to_datetime("2000-01-01 " + text, format="mixed", utc=True, errors="coerce")
    return (moments - pd.Timestamp("2000-01-01", tz="UTC")).dt.as_unit("us").to_numpy()[codes]


def _middle_of_run(years: np.ndarray) -> int:
    """Two-digit years are taken to be one run, which starts after the longest gap."""
    digits = np.unique(years % 100)
    gaps = np.diff(digits, prepend=digits[-1] - 100)
    return _nearest(digits[gaps.argmax()] + (101 - gaps.max()) // 2, _USUAL_YEAR)


def _nearest(year: Any, middle: int) -> Any:
    """The year with the same last two digits that is nearest to `middle`."""
    return middle + (year - middle + 50) % 100 - 50

"""Dates in forms other than ISO 8601, which the library reads by itself."""

import numpy as np
import pandas as pd

from ..table.kinds import NEARLY_ALL

_DATE = (
    r"^(?:\d\d?[/-]\d\d?[/-]\d\d(?:\d\d)?|\d\d?\.\d\d?\.\d{4}|\d\d\.\d\d\.\d\d|\d{4}[/.]\d\d?[/.]\d\d?"
    r"|\d\d?[ -][A-Za-z]{3,9}[ -]\d\d(?:\d\d)?|[A-Za-z]{3,9} \d\d?,? \d{4})(?:[ T,].*)?$"
)


def date_columns(
    text: dict[str, pd.Series], order: str | None, earlier: set[str]
) -> tuple[dict[str, pd.Series], set[str]]:
    """The text columns that hold dates, and the orders of day and month that they show.

    A column that fits both orders follows the others.
    """
    readings = {name: found for name, cells in text.items() if (found := _readings(cells, order))}
    shown = {next(iter(found)) for found in readings.values() if len(found) == 1}
    dates = {}
    for name, found in readings.items():
        choices = [found[key] for key in found if key in (shown or earlier)] or list(found.values())
        cells, first, last = text[name], choices[0], choices[-1]
        if len(misfits := cells[first.isna()].dropna()):
            raise ValueError(
                f"Column {name!r} holds dates, but also {misfits.iloc[0]!r}. Correct or empty that "
                "cell, check --dates, or name the column in --categorical."
            )
        if not first.equals(last):
            raise ValueError(
                f"Column {name!r} has dates such as {cells[first != last].dropna().iloc[0]!r}, "
                "where the day or the month may come first. Use --dates dmy or --dates mdy."
            )
        dates[name] = first
    return dates, shown


def _readings(cells: pd.Series, order: str | None) -> dict[str, pd.Series]:
    """The column as dates, under the orders that fit the most cells; empty if it is not dates."""
    present = cells.dropna()
    if not present[:100].str.contains(_DATE).any():
        return {}
    codes, values = cells.factorize()
    distinct = pd.Series(values.astype(object))
    leading = distinct.str.extract(r"^(\d\d?)\D(\d\d?)\D").astype(float)
    readings = {}
    for key in [order] if order else ["dmy", "mdy"]:
        # The parser would swap day and month to make a cell fit.
        fitting = distinct.where(distinct.str.contains(_DATE) & ~(leading[int(key == "dmy")] > 12))
        day_first = key == "dmy" and leading[0].notna().any()
        dates = pd.to_datetime(
            fitting, format="mixed", dayfirst=day_first, utc=True, errors="coerce"
        )
        if not fitting.str.contains(r"\d{4}").any():
            dates = _in_one_run_of_years(dates)
        readings[key] = pd.Series(dates.array.take(codes, allow_fill=True))
    most = max(dates.count() for dates in readings.values())
    if most <= NEARLY_ALL * len(present) and not (order and present.str.contains(_DATE).all()):
        return {}
    return {key: dates for key, dates in readings.items() if dates.count() == most}


def _in_one_run_of_years(dates: pd.Series) -> pd.Series:
    """For two-digit years. The parser splits them between centuries by today's date."""
    years = np.unique(dates.dt.year.dropna() % 100).astype(int)
    if not len(years):
        return dates
    start = years[np.diff(years, prepend=years[-1] - 100).argmax()]  # after the longest gap
    start += 1900 if start >= 40 else 2000
    return dates.map(
        lambda day: day.replace(year=start + (day.year - start) % 100), na_action="ignore"
    )

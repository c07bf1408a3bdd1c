"""Dates in forms other than ISO 8601, which the library reads by itself."""

import pandas as pd

_DATE = (
    r"^(?:\d\d?[/-]\d\d?[/-]\d\d(?:\d\d)?|\d\d?\.\d\d?\.\d{4}|\d\d\.\d\d\.\d\d|\d{4}[/.]\d\d?[/.]\d\d?"
    r"|\d\d?[ -][A-Za-z]{3,9}[ -]\d\d(?:\d\d)?|[A-Za-z]{3,9} \d\d?,? \d{4})(?:[ T,].*)?$"
)


def date_columns(text: dict[str, pd.Series], order: str | None) -> dict[str, pd.Series]:
    """The text columns that hold dates. One that fits both orders follows the file's others."""
    readings = {name: found for name, cells in text.items() if (found := _date_readings(cells))}
    settled = (
        {order} if order else {next(iter(found)) for found in readings.values() if len(found) == 1}
    )
    dates = {}
    for name, found in readings.items():
        choices = [found[key] for key in found if key in settled] or list(found.values())
        if not choices[0].equals(choices[-1]):
            example = text[name][(choices[0] != choices[1]) & choices[0].notna()].iloc[0]
            raise ValueError(
                f"Column {name!r} has dates such as {example!r}, where the day or the month may "
                "come first. Use --dates dmy or --dates mdy."
            )
        dates[name] = choices[0]
    return dates


def _date_readings(cells: pd.Series) -> dict[str, pd.Series]:
    """The column as dates, under each order of day and month that fits all of it."""
    present = cells.dropna()
    if present.empty or not present[:1].str.contains(_DATE).all():
        return {}
    distinct = pd.Index(present.unique().astype(object))
    if not distinct.str.contains(_DATE).all():
        return {}
    # The parser swaps day and month where it must, so first ask which orders every cell allows.
    leading = pd.Series(distinct).str.extract(r"^(\d\d?)\D(\d\d?)\D").astype(float).max()
    orders = [
        order for order, month in (("dmy", leading[1]), ("mdy", leading[0])) if not month > 12
    ]
    readings = {}
    for order in orders:
        day_first = order == "dmy" and leading.notna().all()
        parsed = pd.to_datetime(
            distinct, format="mixed", dayfirst=day_first, utc=True, errors="coerce"
        )
        if parsed.notna().all():
            readings[order] = pd.Series(
                parsed.array.take(distinct.get_indexer(cells.astype(object)), allow_fill=True)
            )
    return readings

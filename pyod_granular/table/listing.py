"""Say how a table's columns were taken, so that a wrong guess shows."""

import pandas as pd

from ..utils.listing import named
from .values import read_value

_KINDS = ("numeric", "dates", "categorical", "interval", "identifiers", "ignored")
_MOST_NAMES = 40


def kind_lines(frame: pd.DataFrame, kinds: dict) -> list[str]:
    """A line for each kind of column. `kinds` is like a fitted model's `feature_kinds_`."""
    groups: dict[str, list[str]] = {kind: [] for kind in _KINDS}
    for name, values in frame.items():
        kind = kinds.get(name, "ignored")
        if kind == "numeric" and (span := _span_of_dates(values)):
            groups["dates"].append(f"{name} ({span})")
        else:
            groups[kind].append(name)
    return [f"{kind}: {named(names, _MOST_NAMES)}" for kind, names in groups.items() if names]


def _span_of_dates(values: pd.Series) -> str | None:
    if values.dtype.kind in "biuf":
        return None
    if not any(read_value(value).form == "date" for value in values.dropna().iloc[:20]):
        return None
    if isinstance(values.dtype, pd.PeriodDtype):
        values = values.dt.start_time
    dates = pd.to_datetime(values.drop_duplicates(), format="ISO8601", utc=True, errors="coerce")
    return f"{dates.min().date()} to {dates.max().date()}"

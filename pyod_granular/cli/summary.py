"""Say how a file's columns were taken, so that a wrong guess shows."""

import pandas as pd

from ..reading import InputFile
from ..table.values import read_value
from .terminal import say

_MOST_NAMES = 40


def say_kinds(file: InputFile, kinds: dict) -> None:
    say(f"{file.path}: {len(file.values):,} rows, {file.values.shape[1]:,} columns")
    for line in kinds_of(file, kinds):
        say(f"  {line}")
    say()


def kinds_of(file: InputFile, kinds: dict) -> list[str]:
    """A line for each kind of column. `kinds` is a fitted model's `feature_kinds_`."""
    groups: dict[str, list[str]] = {
        kind: [] for kind in ("numeric", "dates", "categorical", "interval", "ignored")
    }
    for name, values in file.values.items():
        kind = kinds.get(name, "ignored")
        if kind == "numeric" and (span := _span_of_dates(values)):
            groups["dates"].append(f"{name} ({span})")
        else:
            groups[kind].append(name)
    lines = []
    for kind, names in groups.items():
        if names:
            more = f" and {len(names) - _MOST_NAMES:,} more" if names[_MOST_NAMES:] else ""
            lines.append(f"{kind}: {', '.join(names[:_MOST_NAMES])}{more}")
    return lines


def _span_of_dates(values: pd.Series) -> str | None:
    if not any(read_value(value).form == "date" for value in values.dropna()[:20]):
        return None
    if isinstance(values.dtype, pd.PeriodDtype):
        values = values.dt.start_time
    dates = pd.to_datetime(values.drop_duplicates(), format="ISO8601", utc=True, errors="coerce")
    return f"{dates.min().date()} to {dates.max().date()}"

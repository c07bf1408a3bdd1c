"""A column that repeats a date's year, quarter, month, day or weekday."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from ..table.dates import DAY
from ..utils.notation import MONTHS
from .field import Field, present
from .fields import Fields
from .rule import Case, Rule, Suspect, Violations

_MOST_DATES, _SEARCHED_ROWS, _FEWEST_ROWS = 20, 100, 20
_ZONE = 14 * 3600  # seconds
_RANGES = {"year": (1000, 3000), "month": (1, 12), "day": (1, 31), "quarter": (1, 4)}
NAMES = {
    "month": ["_", *(name[:3] for name in MONTHS)],
    "weekday": ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"],
}


@dataclass(frozen=True)
class DatePart(Rule):
    """The first column is that part of the second, as a number or as an English name."""

    part: str

    kind: ClassVar[str] = "part"
    fault: ClassVar[str] = "contradiction"
    tolerated: ClassVar[float] = 0.01

    @property
    def text(self) -> str:
        return f"{self.labels[0]} is the {self.part} of {self.labels[1]}"

    def applies_to(self, fields: Fields) -> bool:
        return super().applies_to(fields) and fields[self.columns[1]].kind == "date"

    @classmethod
    def find(cls, fields: Fields) -> Iterator[Rule]:
        some = fields.sample(_SEARCHED_ROWS)
        dates = fields.at_most(_MOST_DATES, fields.of_kind("date"), "dates", "Parts of dates")
        for field in fields if dates else ():
            for part in dict.fromkeys([*_RANGES, *NAMES]):
                own, (low, high) = _numbers(field, part, some), _RANGES.get(part, (0, 6))
                if np.mean((own >= low) & (own <= high)) < 0.2 or not np.ptp(present(own)):
                    continue
                for date in dates:
                    given = _part_of(date.numbers[some], part)
                    if np.sum(own == given) >= max(0.9 * len(present(own + given)), _FEWEST_ROWS):
                        yield cls((field.name, date.name), part)

    def violations(self, fields: Fields) -> Violations:
        field, date = (fields[name] for name in self.columns)
        own, given = _numbers(field, self.part, slice(None)), _part_of(date.numbers, self.part)
        rows = np.flatnonzero(np.abs(own - given) > 0)
        # A time of day may have been taken in another zone.
        for shift in (-_ZONE, _ZONE) if len(rows) and (present(date.numbers) % DAY).any() else ():
            rows = rows[own[rows] != _part_of(date.numbers[rows] + shift, self.part)]

        def describe(case: Case) -> str:
            other = date if case.column == field.name else field
            return f"{other.state(case.row)}, though {self.text} in {case.basis.kept}"

        repairs = given[rows].astype(int).tolist() if field.kind == "number" else None
        suspects = [Suspect(field.name, repairs), Suspect(date.name)]
        return Violations(rows, int(np.sum(own == given)), describe, suspects)


def _numbers(field: Field, part: str, rows: np.ndarray | slice) -> np.ndarray:
    if field.kind == "text" and part in NAMES and len(field.texts) < 50:
        places = pd.Index(NAMES[part]).get_indexer([text[:3].title() for text in field.texts])
        return np.append(np.where(places < 0, np.nan, places), np.nan)[field.codes[rows]]
    return field.numbers[rows] * (1 if field.kind == "number" and part in _RANGES else np.nan)


def _part_of(seconds: np.ndarray, part: str) -> np.ndarray:
    dates = pd.DatetimeIndex(np.round(seconds).astype("datetime64[s]"))
    return getattr(dates, part.replace("weekday", "day_of_week")).to_numpy(float, na_value=np.nan)

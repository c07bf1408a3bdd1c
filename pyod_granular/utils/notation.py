"""Write a number or a date in the way that a column's cells are written, learnt by example."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

_NUMBER = re.compile(r"(?P<before>\D*?)(?P<digits>[.,]?\d(?:[\d.,'\u2019\s]*\d)?)(?P<after>\D*)")
_YEAR = "January February March April May June July August September October November December"
MONTHS = _YEAR.split()
# The ways to write each part of a date. Where several fit the examples, the first counts.
_PARTS: list[tuple[str, Callable[[datetime], str]]] = [
    ("year", lambda moment: f"{moment.year:04}"),
    ("day", lambda moment: f"{moment.day:02}"),
    ("day", lambda moment: str(moment.day)),
    ("month", lambda moment: f"{moment.month:02}"),
    ("month", lambda moment: str(moment.month)),
    ("month", lambda moment: MONTHS[moment.month - 1][:3]),
    ("month", lambda moment: MONTHS[moment.month - 1][:3].upper()),
    ("month", lambda moment: MONTHS[moment.month - 1]),
    ("year", lambda moment: f"{moment.year % 100:02}"),
    ("hour", lambda moment: f"{moment.hour:02}"),
    ("hour", lambda moment: str(moment.hour)),
    ("hour", lambda moment: f"{(moment.hour - 1) % 12 + 1:02}"),
    ("hour", lambda moment: str((moment.hour - 1) % 12 + 1)),
    ("minute", lambda moment: f"{moment.minute:02}"),
    ("second", lambda moment: f"{moment.second:02}"),
    ("half", lambda moment: "AM" if moment.hour < 12 else "PM"),
    ("half", lambda moment: "am" if moment.hour < 12 else "pm"),
]


@dataclass(frozen=True)
class Notation:
    """Call it with a value. The defaults give plain numbers and ISO 8601 dates."""

    positive: tuple[str, str] = ("", "")  # what stands before and after the digits
    negative: tuple[str, str] = ("-", "")
    decimal: str = "."
    thousands: str = ""
    fewest_decimals: int = 0
    date_parts: tuple[Callable[[datetime], str] | str, ...] = ()

    def __call__(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        if pd.isna(value) is True:
            return ""
        if isinstance(value, date | np.datetime64):
            return self._date(pd.Timestamp(value))
        if isinstance(value, timedelta):
            return str(pd.Timedelta(value))
        return self._number(value) if _is_number(value) else str(value)

    def _number(self, value: Any) -> str:
        # 15 digits keep all that was typed, and drop the noise of arithmetic.
        is_exact = isinstance(value, Integral | Decimal)
        exact = Decimal(str(value) if is_exact else f"{float(str(value)):.15g}")
        whole, _, fraction = f"{exact.copy_abs():,f}".partition(".")
        fraction = fraction.ljust(self.fewest_decimals, "0")
        before, after = self.negative if value < 0 else self.positive
        digits = whole.replace(",", self.thousands) + (fraction and self.decimal + fraction)
        return before + digits + after

    def _date(self, moment: pd.Timestamp) -> str:
        if not self.date_parts:
            return str(moment).removesuffix(" 00:00:00")
        text = "".join(part if isinstance(part, str) else part(moment) for part in self.date_parts)
        return text if ":" in text or moment.time() == time() else f"{text} {moment.time()}"


def notation_of(cells: Iterable[Any], values: Iterable[Any]) -> Notation:
    """From some cells as they were written, and the values that they were read as."""
    pairs = [
        (cell, value) for cell, value in zip(cells, values, strict=True) if pd.notna(value) is True
    ]
    written = [(cell.strip(), value) for cell, value in pairs if isinstance(cell, str)]
    if 2 * len(written) <= len(pairs):  # a workbook's own numbers and dates have no notation
        return Notation()
    if dates := [(text, value) for text, value in written if isinstance(value, datetime)]:
        return Notation(date_parts=_date_parts(dates))
    return _number_notation([(text, value) for text, value in written if _is_number(value)])


def _is_number(value: Any) -> bool:
    is_real = isinstance(value, Real | Decimal) and not isinstance(value, bool)
    return is_real and abs(value) < np.inf


def _commonest(found: Iterable[Any], default: Any) -> Any:
    return next(iter(Counter(found).most_common(1)), [default])[0]


def _number_notation(examples: list[tuple[str, float]]) -> Notation:
    frames: dict[bool, list[tuple[str, str]]] = {False: [], True: []}
    decimals, thousands, lengths = [], [], []
    for text, value in examples:
        if not (found := _NUMBER.fullmatch(text)):
            continue
        frames[bool(value < 0)].append((found["before"], found["after"]))
        marks, runs = re.findall(r"\D", found["digits"]), re.split(r"\D", found["digits"])
        has_fraction = bool(marks) and float("".join(runs)) > 2 * abs(value)
        has_fraction |= bool(marks) and value == 0
        decimals += [marks.pop()] if has_fraction else []
        thousands += marks[:1] or [""] * bool(abs(value) >= 1000)
        lengths.append(len(runs[-1]) * has_fraction)
    before, after = _commonest(frames[False], None) or (
        re.sub(r"[-()\u2212\u2013]", "", side) for side in _commonest(frames[True], ("", ""))
    )
    group = _commonest(thousands, "")
    return Notation(
        positive=(before, after),
        negative=_commonest(frames[True], ("-" + before.lstrip("+"), after)),
        decimal=_commonest(decimals, "," if group == "." else "."),
        thousands=group,
        fewest_decimals=sorted(lengths)[len(lengths) // 20] if lengths else 0,
    )


def _date_parts(examples: list[tuple[str, datetime]]) -> tuple[Any, ...]:
    """For each piece of the usual form, the way of writing that fits most examples."""
    pieces = [(re.split(r"(\d+|[A-Za-z]{2,})", text), moment) for text, moment in examples[:200]]
    between = _commonest((tuple(split[::2]) for split, _ in pieces), ())
    pieces = [(split, moment) for split, moment in pieces if tuple(split[::2]) == between]
    parts, left = [between[0]], _PARTS
    for place, after in enumerate(between[1:]):
        fits = [sum(way(m) == split[2 * place + 1] for split, m in pieces) for _, way in left]
        if 2 * max(fits, default=0) <= len(pieces):  # a zone, or fractions of a second
            return tuple(parts[:-1]) if place > 2 else ()
        name, way = left[int(np.argmax(fits))]
        parts += [way, after]
        left = [part for part in left if part[0] != name]
    return tuple(parts)

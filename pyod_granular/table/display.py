"""A column's values as text, in the user's terms."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import numpy as np

from ..utils.text import printable
from .schema import Column
from .values import EPOCH


@dataclass(frozen=True)
class WrittenColumn(Column):
    """A column that reasons show in its file's own notation. No model saves one."""

    notation: Callable[[Any], str] = str


def show_text(text: str) -> str:
    """Quotes reveal a stray space, which may be the very fault."""
    return printable(text) if text and text == text.strip() else repr(text)


def show_number(column: Column, value: float, digits: int = 6) -> str:
    """One encoded number in the user's terms."""
    unit, value = column.unit, float(value)
    if isinstance(column, WrittenColumn):
        if unit == "number" and not value.is_integer():
            value = float(f"{value:.{max(digits, 12 * (abs(value) >= 10_000))}g}")
        return column.notation(column.value_of(value))
    if column.offset:
        return f"{column.value_of(value):,}"
    if unit == "duration":
        return "-" * (value < 0) + str(timedelta(seconds=abs(value)))
    if unit == "date":
        local = np.datetime64(round(column.local(np.array([value]))[0]), "s")
        text = str(local).removesuffix("T00:00:00").replace("T", " ")
        return f"{text} {column.zone}" if column.zone else text
    if unit == "time":
        return f"{EPOCH + timedelta(seconds=value):%H:%M:%S}"
    if 10_000 <= abs(value) < 1e15 and (digits <= 6 or value.is_integer()):
        return f"{value:,.2f}".removesuffix(".00")
    return f"{value:.{digits}g}"  # no separator, since four digits are often a year

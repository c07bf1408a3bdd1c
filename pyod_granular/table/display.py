"""A column's values as text, in the user's terms."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import numpy as np

from ..utils.text import printable
from .schema import Column
from .values import EPOCH

_TYPED_DIGITS, _SHOWN_DIGITS = 11, 4  # more than the first come of arithmetic
_LONG_FRACTION = re.compile(r"([.,])(\d{5,})")  # no group of thousands is so long


@dataclass(frozen=True)
class WrittenColumn(Column):
    """A column that reasons show in its file's own notation. No model saves one."""

    notation: Callable[[Any], str] = str


def show_text(text: str) -> str:
    """Quotes reveal a stray space, which may be the very fault."""
    return printable(text) if text and text == text.strip() else repr(text)


def shortened(value: float, spread: float) -> float:
    """A long fraction, with the digits that tell it from values that lie `spread` apart."""
    if not (spread and np.isfinite(value)) or float(f"{value:.{_TYPED_DIGITS}g}") == value:
        return value
    size = int(np.floor(np.log10(min(abs(value), spread))))
    return round(value, max(_SHOWN_DIGITS - 1 - size, 2))


def unpadded(text: str, value: Any) -> str:
    """A number without the zeros that fill it up to the length of a column's long fractions."""
    if not isinstance(value, int | float):  # a date may have dots too
        return text
    return _LONG_FRACTION.sub(lambda found: found[0].rstrip("0").rstrip(found[1]), text)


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

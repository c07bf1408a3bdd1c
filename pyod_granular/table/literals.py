"""The value that a text spells, with none of its digits lost."""

from datetime import time
from decimal import Decimal
from typing import Any

import pandas as pd

from .values import LARGEST_EXACT, read_value


def exact_number(text: str) -> int | float | Decimal:
    """A float only if it gives these digits back."""
    if text.lstrip("+-").isdigit():
        return int(text)
    if repr(number := float(text)) == text:
        return number
    return number if Decimal(repr(number)) == (exact := Decimal(text)) else exact


def could_be_float(number: int | float | Decimal) -> bool:
    """Also a float printed at length, as 0.10000000000000001 is.

    A long amount passes by chance, so only a whole column of such numbers shows that they are.
    """
    if not isinstance(number, Decimal):
        return type(number) is float or abs(number) < LARGEST_EXACT
    return Decimal(f"{float(number):.{len(number.as_tuple().digits) - 1}e}") == number


def literal(text: str) -> Any:
    """The number, date, time, duration or flag that the text stands for, or else the text."""
    reading, bare = read_value(text), text.strip()
    if reading.form == "number" and abs(reading.low) < float("inf"):
        return exact_number(bare)
    if reading.form == "date" and len(bare) > len("2024-01"):
        return pd.Timestamp(bare)
    if reading.form == "time":
        return time.fromisoformat("0" * (bare[1] == ":") + bare)
    if reading.form == "duration":
        return pd.Timedelta(bare)
    return {"true": True, "false": False}.get(bare.lower(), text)

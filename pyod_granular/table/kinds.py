"""Settle the kind of a column of text or objects."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .cells import Coded
from .values import read_value

NEARLY_ALL = 0.9
_MANY_VALUES = 20
_MANY_ROWS = 50
_MOST_WORDS = 0.5  # as a share of the cells
_MOST_WORDS_AMONG_INTEGERS = 0.25  # beyond this they are codes, as in "4711" beside "PC 17599"
_MOST_PADDED_SLIPS = 0.01
_CODE_DIGITS = 5

_BAND = re.compile(r"[<>≤≥]=? ?\d+|\d+ ?(\+|(or |and )?(more|over|plus|less)|(-|to) ?\d+)|more")
_LETTER_CODE = re.compile(r"\d*[A-Z]{1,2}\d*")


@dataclass(frozen=True)
class Census:
    """What decides a column's kind. Those of disjoint sets of values merge.

    Beside the forms of `Reading`, it counts two sorts of number (fraction and unrounded)
    and two of word: a band such as "3+", and a letter code such as "K" or "4B".
    """

    rows: Counter[str] = field(default_factory=Counter)
    distinct: Counter[str] = field(default_factory=Counter)
    least: float = np.inf
    greatest: float = -np.inf

    @classmethod
    def of(cls, cells: Coded, counts: np.ndarray) -> "Census":
        """`counts` has the rows of each of the cells' values."""
        if cells.is_category or not cells.values:
            return cls()
        groups = {form: cells.have_form(form) for form in cells.forms - {"blank"}}
        groups["present"], ends = ~cells.have_form("blank"), (np.inf, -np.inf)
        if (is_number := groups.get("number")) is not None:
            numbers = np.nan_to_num(cells.readings["low"])
            groups["fraction"] = is_number & (numbers % 1 != 0)
            groups["unrounded"] = is_number & (numbers % 10 != 0)
            ends = numbers[is_number].min(), numbers[is_number].max()
        if "word" in groups:
            # Only short words need the patterns, which spares a column of long identifiers.
            words = [(at, str(cells.values[at])) for at in groups["word"].nonzero()[0].tolist()]
            short = [(at, word.strip()) for at, word in words if len(word) <= 12]
            for name, pattern in (("band", _BAND), ("letter code", _LETTER_CODE)):
                if matching := [at for at, word in short if pattern.fullmatch(word)]:
                    groups[name] = np.zeros(len(counts), dtype=bool)
                    groups[name][matching] = True
        rows: Counter[str] = Counter()
        distinct: Counter[str] = Counter()
        for name, chosen in groups.items():
            rows[name], distinct[name] = int(counts.dot(chosen)), int(np.count_nonzero(chosen))
        return cls(rows, distinct, *ends)

    def merge(self, other: "Census") -> "Census":
        ends = min(self.least, other.least), max(self.greatest, other.greatest)
        return Census(self.rows + other.rows, self.distinct + other.distinct, *ends)

    def kind_and_unit(self) -> tuple[str, str]:
        rows, distinct = self.rows, self.distinct
        if rows["present"] and not self._has_padded_codes():
            for unit in ("number", "date", "time", "duration"):
                forms = ("number", "padded", "interval") if unit == "number" else (unit,)
                if self._holds(forms):
                    return "interval" if unit == "number" and rows["interval"] else "numeric", unit
        if rows["present"] > _MANY_ROWS and distinct["present"] > NEARLY_ALL * rows["present"]:
            return "ignored", "number"
        return "categorical", "number"

    def _has_padded_codes(self) -> bool:
        """A leading zero shows that digits are codes, unless it is a slip among measurements."""
        rows = self.rows
        if rows["padded"] > _MOST_PADDED_SLIPS * rows["number"]:
            return True
        return rows["padded"] > 0 and not rows["fraction"] and self._have_one_length()

    def _have_one_length(self) -> bool:
        return len(f"{self.least:.0f}") == len(f"{self.greatest:.0f}")

    def _holds(self, forms: tuple[str, ...]) -> bool:
        """Whether the column is one of these forms, and any other cells are slips."""
        n_rows = sum(self.rows[form] for form in forms)
        n_values = sum(self.distinct[form] for form in forms)
        share_of_words = 1 - n_rows / self.rows["present"]
        if share_of_words == 0:
            return True
        integers = (
            n_rows == self.rows["number"] + self.rows["padded"] > 0 and not self.rows["fraction"]
        )
        if integers and self._are_codes():
            return False
        if n_values > max(_MANY_VALUES, NEARLY_ALL * self.distinct["present"]):
            return True  # a few words such as "pending", however common
        return (
            share_of_words <= _MOST_WORDS_AMONG_INTEGERS
            if integers
            else share_of_words < _MOST_WORDS
        )

    def _are_codes(self) -> bool:
        """For integers that have words among them."""
        rows, distinct = self.rows, self.distinct
        repeats = rows["number"] / distinct["number"]
        if distinct["number"] <= _MANY_VALUES:
            # Levels of one scale: "0, 1, 2, 3+", or "K, 1, 2" where "K" is too common for a slip.
            letter_repeats = rows["letter code"] / max(distinct["letter code"], 1)
            if rows["band"] or letter_repeats >= repeats / 4:
                return True
        # Such as postcodes: long, of one length, not rounded, scattered and much repeated.
        return (
            self.least >= 10 ** (_CODE_DIGITS - 1)
            and self._have_one_length()
            and 5 * distinct["unrounded"] > distinct["number"]
            and 10 * distinct["number"] < self.greatest - self.least
            and repeats >= 5
        )


def may_number_rows(n_values: Any, span: Any) -> Any:
    """Whether that many distinct integers would fill half or more of a range of this length."""
    return (n_values > _MANY_ROWS) & (n_values <= span + 1) & (span + 1 <= 2 * n_values)


def is_written_whole(value: Any) -> bool:
    """False for 7.0 and "7.0", which is how a user says that a column is a measurement."""
    if isinstance(value, str):
        return "." not in value or read_value(value).form != "number"
    return not isinstance(value, float | np.floating) and "." not in str(value)

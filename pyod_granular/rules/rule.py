"""What a rule is: a value that is found in one table, and can then be run on any rows.

A rule says what it saw. It sets no level, and knows nothing of other rules or of references.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from enum import Enum
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ..utils.text import printable
from .fields import Fields

# What a break looks like: a slip of the hand, hard to tell, or like true data.
SLIP, UNCLEAR, INNOCENT = 1, 0, -1


class Strength(Enum):
    FORM = "what a well-formed cell or row is like, however many break it"
    LAW = "exact by its nature, so that a few breaks are wrong, and many show another law"
    TENDENCY = "true exceptions are to be expected"


FORM, LAW, TENDENCY = Strength


class Plot(NamedTuple):
    """What would show the first violation to be wrong. The page draws it."""

    form: str  # "values", "hours", "scatter" or "series"
    column: Hashable
    against: Hashable = None  # the other axis of a scatter, or the time of a series
    within: tuple[Hashable, ...] = ()  # only rows that equal the cell's row in these columns


class Suspect(NamedTuple):
    """In each violating row, a cell that could be the wrong one."""

    column: Hashable  # None for the whole row
    repairs: Sequence[Any] | None = None  # the values that would mend the rows, or None for some
    hints: np.ndarray | float = 0  # SLIP where a slip explains the cell, INNOCENT where it cannot


class Basis(NamedTuple):
    """The rows that a rule was learned from, in words."""

    kept: str  # such as "599 of 600 rows"
    whose: str  # follows a count of those rows, such as " of the reference"


class Case(NamedTuple):
    """One violation, to be put into words."""

    at: int  # among the violations
    row: int
    column: Hashable  # the one that is blamed
    basis: Basis


@dataclass(frozen=True)
class Violations:
    rows: np.ndarray  # worst first
    support: int  # the rows that could have broken the rule, and keep it
    describe: Callable[[Case], str]  # follows "column = value; "
    suspects: Sequence[Suspect]  # the first is listed unless something singles out another
    looks: np.ndarray | int = SLIP
    details: Sequence[str] | None = None  # by row, where each value is a cause of its own
    plot: Plot | None = None

    @property
    def share(self) -> float:
        return len(self.rows) / max(len(self.rows) + self.support, 1)

    def only(self, is_kept: np.ndarray) -> "Violations":
        """Some of them."""
        if is_kept.all():
            return self
        places = np.flatnonzero(is_kept)

        def some(items: Any) -> Any:
            if isinstance(items, list):
                return [items[at] for at in places]
            return items[places] if np.ndim(items) else items

        return replace(
            self,
            rows=self.rows[places],
            describe=lambda case: self.describe(case._replace(at=places[case.at])),
            suspects=[
                Suspect(name, some(repairs), some(hints)) for name, repairs, hints in self.suspects
            ],
            looks=some(self.looks),
            details=some(self.details),
        )


@dataclass(frozen=True)
class Rule(ABC):
    columns: tuple[Hashable, ...]
    _: KW_ONLY
    strength: Strength = LAW

    kind: ClassVar[str] = ""  # of the rules that are worth showing
    reads: ClassVar[tuple[str, ...]] = ()  # the kinds of field that it needs, or any
    knows_values: ClassVar[bool] = False  # whether it goes by the values that it was learned from

    @classmethod
    def find(cls, fields: Fields) -> Iterator["Rule"]:
        """The rules of this kind that the table may keep. `is_kept` has the last word."""
        return iter(())  # a kind that is only stated, or that comes with another

    @abstractmethod
    def violations(self, fields: Fields) -> Violations: ...

    @property
    @abstractmethod
    def fault(self) -> str:
        """The kind of issue that a break is."""

    @property
    def text(self) -> str:
        """The rule in words."""
        return ""

    @property
    def tolerated(self) -> float:
        """The share of the rows that may break it in a table that still keeps it."""
        return 1.0

    @property
    def context(self) -> tuple[Hashable, ...]:
        """The columns that it reads besides, which do not name it."""
        return ()

    @property
    def is_sequential(self) -> bool:
        """Whether it compares a row with earlier ones in time, which another table may hold."""
        return False

    @property
    def topic(self) -> Hashable:
        """What it is about. A stated rule takes the place of learned ones with its topic."""
        return type(self), frozenset(self.columns)

    @property
    def labels(self) -> list[str]:
        return list(map(printable, self.columns))

    def applies_to(self, fields: Fields) -> bool:
        if not all(name in fields for name in (*self.columns, *self.context)):
            return False
        return not self.reads or all(fields[name].kind in self.reads for name in self.columns)

    def outlasts(self, periods: Collection[Hashable]) -> bool:
        """Whether it should hold in a later table, in which these columns have moved on."""
        return not self.knows_values or set(self.columns).isdisjoint(periods)

    def is_kept(self, found: Violations) -> bool:
        return found.share <= self.tolerated or (len(found.rows) <= 2 < found.support / 4)

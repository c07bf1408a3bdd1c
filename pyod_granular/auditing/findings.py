"""What a check finds: issues, rules, changes and notes."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from itertools import islice
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

ERROR = "error"  # the table contradicts itself, or a cell is malformed
DOUBT = "doubt"  # a value is only unlikely

Item = TypeVar("Item")

_MOST_WORDED = 5000  # cells of one issue


class Plot(NamedTuple):
    """What would show an issue's first cell to be wrong. The page draws it."""

    form: str  # "values", "hours", "scatter" or "series"
    column: Hashable
    against: Hashable = None  # the other axis of a scatter, or the time of a series
    within: tuple[Hashable, ...] = ()  # only rows that equal the cell's row in these columns


@dataclass(frozen=True)
class Issue:
    """One cause, and the cells that it has made wrong."""

    kind: str
    level: str
    columns: tuple[Hashable, ...]
    title: str  # what its cells have in common
    cells: pd.DataFrame  # from `cell_list`, worst first
    urgency: float  # from 0 to 1: how sure it is that an owner would fix it. It orders a level
    _: KW_ONLY
    detail: str = ""  # tells it from other issues of its kind and columns, in any batch
    plot: Plot | None = None
    relies_on: tuple[Hashable, ...] = ()  # the columns that a row's verdict was drawn from
    is_table_wide: bool = False  # one cause in whichever columns, so its id names none

    @property
    def summary(self) -> str:
        reasons = self.cells.reason
        first = reasons.iloc[0]
        if (reasons == first).all():
            return first
        label, is_labelled, _ = self.title.partition(": ")
        return f"{self.title}, such as {first.removeprefix(f'{label} = ' * bool(is_labelled))}"


def cell_list(
    rows: Sequence[int] | np.ndarray, column: Any, reason: Any, expected: Any = None
) -> pd.DataFrame:
    """Each argument but `rows` is a list with an item for each row, or one value for them all.

    Rows are positions. A column of None means the whole row.
    """
    columns = {"column": column, "expected": expected, "reason": reason}
    content = {
        name: pd.Series(given if isinstance(given, list) else [given] * len(rows), dtype=object)
        for name, given in columns.items()
    }
    return pd.DataFrame({"row": np.asarray(rows, np.intp), **content})


def worded(describe: Callable[..., str], rest: str, *columns: Any) -> list[str]:
    """A reason from each set of items. Nobody reads thousands, so the later ones share `rest`."""
    first = [describe(*items) for items in islice(zip(*columns, strict=True), _MOST_WORDED)]
    return first + [rest] * (len(columns[0]) - len(first))


class Rule(NamedTuple):
    """Something that the table was found to obey."""

    kind: str
    columns: tuple[Hashable, ...]
    summary: str
    n_rows: int  # that keep it
    n_broken: int


class Change(NamedTuple):
    """One way in which a batch differs from its reference."""

    column: Hashable
    kind: str
    summary: str


@dataclass
class Findings:
    """The checks add to this in turn, so a later one can build on an earlier one's rules."""

    issues: list[Issue] = field(default_factory=list)
    rules: list[Rule] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def first(self, most: int, items: list[Item], noun: str, sought: str) -> list[Item]:
        """At most so many of what a check would search. If there are more, a note says so."""
        if items[most:]:
            self.notes.append(f"{sought} were sought among the first {most:,} {noun} only.")
        return items[:most]

    def listed(self, column: Hashable, level: str | None = None) -> np.ndarray:
        """The rows in which an issue so far, of this level or of any, lists the column.

        For None, those that are listed whole.
        """
        issues = (
            i for i in self.issues if column in (i.columns or [None]) and level in (None, i.level)
        )
        rows = [issue.cells.row[issue.cells.column.isin([column])] for issue in issues]
        return np.concatenate([np.empty(0, np.intp), *rows])

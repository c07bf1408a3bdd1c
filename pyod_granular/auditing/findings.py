"""What an audit finds: issues, rules, changes and notes."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..rules.fields import Fields
from ..rules.rule import Plot, Rule, Violations
from ..utils.text import printable

ERROR = "error"  # a cell is malformed, or breaks a rule that is certain
DOUBT = "doubt"  # probably wrong
HINT = "hint"  # only unlikely
LEVELS = (ERROR, DOUBT, HINT)


@dataclass(frozen=True)
class Issue:
    """One cause, and the cells that it has made wrong."""

    kind: str
    level: str
    columns: tuple[Hashable, ...]
    cells: pd.DataFrame  # from `cell_list`, worst first, with the id of each one's `cause`
    plot: Plot | None = None
    related: tuple[Hashable, ...] = ()  # the columns that a row's verdict was drawn from

    @property
    def summary(self) -> str:
        reasons, names = self.cells.reason, self.cells.column.dropna().unique()
        first = reasons.iloc[0]
        if (reasons == first).all():
            return first
        if self.kind in first.lower():  # to name it again would say nothing
            return f"{first} (and others like it)"
        if len(names) != 1:
            return f"{self.kind.capitalize()}, such as {first}"
        label = printable(names[0])
        return f"{label}: {self.kind}, such as {first.removeprefix(f'{label} = ')}"


def id_of(kind: str, columns: Iterable[Hashable], detail: str = "") -> str:
    """Verdicts are kept by id, so nothing in it may depend on the batch or the columns' order."""
    return ": ".join(filter(None, [kind, ", ".join(sorted(map(str, columns))), detail]))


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


@dataclass(frozen=True)
class Observed(Rule):
    """What a fitted model says of the audited rows, in whole sentences. It holds for no others."""

    phrase: str
    predictors: tuple[Hashable, ...]
    found: Violations

    @property
    def fault(self) -> str:
        return self.phrase

    @property
    def context(self) -> tuple[Hashable, ...]:
        return self.predictors

    def violations(self, fields: Fields) -> Violations:
        return self.found


class RuleSummary(NamedTuple):
    """Something that the table was found to obey."""

    kind: str
    columns: tuple[Hashable, ...]
    summary: str
    n_rows: int  # that keep it
    n_broken: int


class Change(NamedTuple):
    """One way in which a batch differs from its reference."""

    column: Hashable  # None where it is about whole rows
    kind: str
    summary: str
    level: str
    id: str


@dataclass
class Findings:
    rules: list[RuleSummary] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

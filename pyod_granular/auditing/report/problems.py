"""Issues and changes in one form and one order, since an owner cares for both alike."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

import numpy as np

from ...utils.listing import named
from ...utils.text import counted
from ..audited import Audited
from ..changes import Difference
from ..findings import LEVELS, Issue
from .markup import with_excerpts

_CHANGES = {
    "type": "another kind of value",
    "gaps": "more empty cells",
    "filled": "fewer empty cells",
    "junk": "unlike its earlier values",
    "stuck": "stuck at one value",
    "share": "another mix of values",
    "rescaled": "on another scale",
    "decimals": "decimals gained or lost",
    "gone": "values have gone",
    "new": "new values",
    "renamed": "values were renamed",
    "relation": "no longer goes with another column",
}


class Problem(NamedTuple):
    id: str
    level: str
    what: str  # in a few words
    columns: tuple[Hashable, ...]  # that hold the cells to blame
    rows: np.ndarray  # worst first
    summary: str
    found: Issue | Difference
    example: tuple[str, str] = ("", "")  # the first cell as it is written, and as it is expected

    @property
    def is_change(self) -> bool:
        return isinstance(self.found, Difference)

    @property
    def name(self) -> str:
        return f"{named(self.columns, 3)}: {self.what}" if self.columns else self.what.capitalize()

    @property
    def size(self) -> str:
        """Some changes show in no single row."""
        if len(self.rows):
            return counted(len(self.rows), "row")
        return "the whole column" if self.columns else "the whole batch"


def problems_of(result: Audited) -> list[Problem]:
    """The most important first. At each level, changes come before issues."""
    found = [*_changes(result), *_issues(result)]
    return sorted(found, key=lambda problem: LEVELS.index(problem.level))


def _changes(result: Audited) -> Iterator[Problem]:
    for each in result.changed:
        if each.change in result.found.changes:  # a review may have accepted it
            name, kind, summary, level, change_id = each.change
            what, columns = _CHANGES.get(kind, kind), () if name is None else (name,)
            yield Problem(change_id, level, what, columns, np.flatnonzero(each.rows), summary, each)


def _issues(result: Audited) -> Iterator[Problem]:
    source = result.source
    for issue_id, issue in result.by_id.items():
        cells, first = issue.cells, next(issue.cells.itertuples())
        value = "" if first.column is None else source.texts([first.row], first.column)[0]
        example = value, source.written(first.column, first.expected)
        columns, rows = tuple(cells.column.dropna().unique()), cells.row.unique()
        summary = with_excerpts(issue.summary, *example)
        yield Problem(issue_id, issue.level, issue.kind, columns, rows, summary, issue, example)

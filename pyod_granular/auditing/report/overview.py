"""What every view says of a result, in the same words."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...table.listing import kind_lines
from ...utils.text import counted, printable
from ..audited import Audited
from ..findings import DOUBT, ERROR, Issue
from .markup import with_excerpts

_FEW_ROWS = 5


class ColumnCount(NamedTuple):
    """What is listed in one column. None stands for whole rows."""

    name: Hashable
    n_errors: int  # cells
    n_doubts: int
    issues: list[str]

    @property
    def n_cells(self) -> int:
        return self.n_errors + self.n_doubts


@dataclass(frozen=True)
class Overview:
    result: Audited

    @property
    def size(self) -> str:
        n_rows, n_columns = self.result.source.frame.shape
        return f"{counted(n_rows, 'row')}, {counted(n_columns, 'column')}"

    @property
    def kinds(self) -> list[str]:
        subject = self.result.subject
        kinds = dict.fromkeys((field.name for field in subject.fields), "identifiers")
        for each in (subject, subject.reference):  # a batch is judged by the reference's kinds
            columns = each.table.schema.columns if each and each.table else []
            kinds |= {c.name: c.kind for c in columns if c.kind not in (None, "ignored")}
        return kind_lines(subject.frame, kinds)

    @property
    def verdict(self) -> str:
        """One sentence. It is an all-clear only as far as the checks reached."""
        result, levels = self.result, Counter(each.level for each in self.result.by_id.values())
        n_changed = len({change.column for change in result.found.changes})
        parts = [f"{counted(n_changed, 'column')} changed"] * bool(n_changed)
        parts += [counted(levels[level], level) for level in (ERROR, DOUBT) if levels[level]]
        found = " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))
        if not result.ok:
            return f"{found}."
        if unchecked := result.source.unchecked:
            return (
                f"{counted(len(unchecked), 'column')} could not be checked. No error in the rest."
            )
        if result.notes:
            clear = f"No error and {found}" if found else "No error"
            return f"{clear}, but see the notes on what was left out or guessed."
        return f"No error, but {found}." if found else "Nothing is clearly wrong."

    @property
    def extent(self) -> str:
        """The share of the rows that the issues affect, or ""."""
        n_rows, n_listed = self.result.subject.n_rows, self.rows_with().sum()
        if not n_listed:
            return ""
        extent = f"{n_listed:,} of {counted(n_rows, 'row')} ({percent(n_listed / n_rows)})"
        extent += " is affected" if n_listed == 1 else " are affected"
        extent = "Apart from the changes, " * bool(self.result.changed) + extent
        n_wrong = self.rows_with(ERROR).sum()
        return extent + f", {n_wrong:,} by an error" * int(0 < n_wrong < n_listed) + "."

    @property
    def comparison(self) -> str:
        """What the batch was compared with, or ""."""
        reference = self.result.reference
        if reference is None:
            return ""
        name = printable(reference.name) if reference.file else "the reference"
        what = "Changes" if self.result.found.changes else "No change"
        return f"{what} against the {counted(len(reference.frame), 'row')} of {name}"

    def rows_with(self, *levels: str) -> np.ndarray:
        """A mask of the rows that have an issue of these levels, or of any."""
        is_listed = np.zeros(self.result.subject.n_rows, bool)
        for issue in self.result.by_id.values():
            if not levels or issue.level in levels:
                is_listed[issue.cells.row] = True
        return is_listed

    @cached_property
    def by_column(self) -> list[ColumnCount]:
        """The columns with most errors first."""
        counts: dict[Hashable, Counter[str]] = {}
        issues: dict[Hashable, list[str]] = {}
        for issue_id, issue in self.result.by_id.items():
            for name, n_cells in Counter(issue.cells.column.tolist()).items():
                counts.setdefault(name, Counter())[issue.level] += n_cells
                issues.setdefault(name, []).append(issue_id)
        found = [ColumnCount(n, c[ERROR], c[DOUBT], issues[n]) for n, c in counts.items()]
        return sorted(found, key=lambda each: (-each.n_errors, -each.n_doubts))

    def summary(self, issue: Issue) -> str:
        """With a very long value cut down to where it is wrong."""
        source, first = self.result.source, next(issue.cells.itertuples())
        value = "" if first.column is None else source.texts([first.row], first.column)[0]
        return with_excerpts(issue.summary, value, source.written(first.column, first.expected))

    def first_rows(self, issue: Issue, most: int) -> str:
        rows = issue.cells.row.drop_duplicates().to_numpy()
        labels = map(printable, self.result.source.labels(rows[:most]))
        return ", ".join([*labels, *["..."] * (len(rows) > most)])

    def unusual_rows(self, top: int | None, most_flagged: int) -> pd.DataFrame:
        """By position: the flagged rows if the user set a quota, else a few that have no issue."""
        result, ranking = self.result, self.result.ranking
        if ranking is None:
            return pd.DataFrame({"score": [], "reason": []})
        among = np.ones(result.subject.n_rows, bool)
        among[result.review.labels.index.to_numpy(int)] = False
        if ranking.quota:
            among &= ranking.is_flagged | (top is not None)
            return ranking.explained(
                ranking.top((ranking.count or most_flagged) if top is None else top, among)
            )
        for issue in result.outcome.unreviewed.values():  # nor those that a review has cleared
            among[issue.cells.row] = False
        for each in result.changed:
            among &= ~each.rows
        among &= ranking.is_flagged | (top is not None)
        return ranking.explained(ranking.top(_FEW_ROWS if top is None else top, among))

    @property
    def n_flagged(self) -> int | None:
        """Only if the user set a quota, since it would read as the extent of the damage."""
        ranking = self.result.ranking
        return int(ranking.is_flagged.sum()) if ranking and ranking.quota else None

    @property
    def about_rows(self) -> str:
        result = self.result
        if self.n_flagged is None:
            about = "These rows are unusual" + ", though in no issue" * bool(result.by_id)
        else:
            rows = counted(result.subject.n_rows, "row")
            about = f"As asked, flagged {self.n_flagged:,} of {rows} as the most unusual"
        if len(labels := result.review.labels):
            about += f", going by {counted(len(labels), 'verdict')} ({labels.sum():,.0f} yes)"
        return f"{about}. They need not be wrong."


def percent(share: float) -> str:
    if share < 0.001:
        return "under 0.1%"
    return f"{share:.1%}" if share < 0.1 or 0.99 < share < 1 else f"{share:.0%}"


def allowance(sizes: list[int], total: int) -> int:
    """The most cells that each issue may show, so that no large one crowds out the others."""
    for place, size in enumerate(sorted(sizes)):
        if size * (len(sizes) - place) > total:
            return max(total // (len(sizes) - place), 1)
        total -= size
    return max(sizes, default=1)

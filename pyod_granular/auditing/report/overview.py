"""What every view says of a result, in the same words."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...table.listing import kind_lines
from ...utils.messages import Message
from ...utils.text import counted, printable
from ..audited import Audited
from ..findings import DOUBT, ERROR, HINT, LEVELS, Issue
from .problems import Problem, problems_of

WORST = 5  # problems are named right after the verdict
_FEW, _CELLS_OF_A_HINT = 5, 10  # the first: hints, and unusual rows
_STATES = {ERROR: ("has an error", "have an error"), DOUBT: ("is in doubt", "are in doubt")}
_NAMED = re.compile(r"(?:^| \| )([^|]+?)(?: = | is missing)")  # the columns in a row's reason


class ColumnCount(NamedTuple):
    """The errors, doubts and changes of one column. None stands for whole rows."""

    name: Hashable
    n_errors: int  # cells
    n_doubts: int
    problems: list[Problem]


@dataclass(frozen=True)
class Overview:
    result: Audited
    top: int | None = None  # as the user gave it

    @property
    def title(self) -> str:
        return self.result.source.name if self.result.source.file else "Audit of a table"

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

    @cached_property
    def findings(self) -> list[Problem]:
        """All of them, with the hints."""
        return problems_of(self.result)

    @cached_property
    def problems(self) -> list[Problem]:
        return [each for each in self.findings if each.level != HINT]

    @property
    def hints(self) -> list[Problem]:
        """The few that are shown."""
        return self.findings[len(self.problems) :][: max(_FEW, self.top or 0)]

    @property
    def tone(self) -> str:
        """The worst level, or "clear". With notes, nothing is clear."""
        return self.problems[0].level if self.problems else DOUBT if self.result.notes else "clear"

    @property
    def verdict(self) -> str:
        """One sentence. It is an all-clear only as far as the checks reached."""
        result, is_batch = self.result, self.result.reference is not None
        if not result.ok:
            unfit = "This batch is not fit to use as it is."
            return unfit if is_batch else "This table has errors to correct."
        if unchecked := result.source.unchecked:
            columns = counted(len(unchecked), "column")
            return f"{columns} could not be checked. No error was found in the rest."
        notes = ", but see the notes on what was left out or guessed" if result.notes else ""
        if result.found.changes:
            return "This batch has changed. Look at how, before you use it."
        if is_batch:
            return f"This batch is fit to use, as far as the checks can tell{notes}."
        if self.problems or notes:
            return f"No error was found{notes or ', but some values are probably wrong'}."
        return "Nothing is clearly wrong."

    @property
    def extent(self) -> str:
        """The rows with errors and with doubts, or "". Changes and hints do not count."""
        n_rows, parts = self.result.subject.n_rows, list[str]()
        is_counted = np.zeros(n_rows, bool)
        for level, (one, several) in _STATES.items():
            before = is_counted.sum()
            for each in self.problems:
                is_counted[each.rows] |= each.level == level and not each.is_change
            if count := is_counted.sum() - before:
                among = "more" if parts else f"of {counted(n_rows, 'row')}"
                state = one if count == 1 else several
                parts.append(f"{count:,} {among} ({percent(count / n_rows)}) {state}")
        apart = "Apart from the changes, " if self.result.found.changes else ""
        return f"{apart}{', and '.join(parts)}." if parts else ""

    @property
    def comparison(self) -> str:
        """What the batch was compared with and how it came out, or ""."""
        reference, changes = self.result.reference, self.result.found.changes
        if reference is None:
            return ""
        n_columns = len({change.column for change in changes} - {None})
        parts = [counted(n_columns, "column")] if n_columns else []
        if any(change.column is None for change in changes):
            parts.append("the batch as a whole")
        what = f"{' and '.join(parts).capitalize()} changed" if changes else "No change"
        name = f" of {printable(reference.name)}" if reference.file else ""
        return f"{what} against the reference, {counted(len(reference.frame), 'row')}{name}."

    @property
    def headline(self) -> list[str]:
        return list(filter(None, [self.verdict, self.comparison, self.extent]))

    @property
    def plain_notes(self) -> list[str]:
        """For an owner, who has no use for advice on the options of a run."""
        return [
            note.removesuffix(note.advice).rstrip(" ;.") + "."
            if isinstance(note, Message)
            else note
            for note in self.result.notes
        ]

    @cached_property
    def by_column(self) -> list[ColumnCount]:
        """Changed columns first, and then those with most errors."""
        counts: dict[Hashable, Counter[str]] = defaultdict(Counter)
        problems: dict[Hashable, list[Problem]] = defaultdict(list)
        for each in self.problems:
            cells = each.found.cells.column.tolist() if isinstance(each.found, Issue) else []
            n_broken = len(each.rows) * (each.level == ERROR)  # a drift is in no single cell
            for name, n_cells in (Counter(cells) or dict.fromkeys(each.columns, n_broken)).items():
                counts[name][each.level] += n_cells
                problems[name].append(each)

        def place(column: ColumnCount) -> tuple[int, ...]:
            worst = column.problems[0]
            return LEVELS.index(worst.level), -worst.is_change, -column.n_errors, -column.n_doubts

        found = (ColumnCount(n, c[ERROR], c[DOUBT], problems[n]) for n, c in counts.items())
        return sorted(found, key=place)

    def first_rows(self, problem: Problem, most: int) -> str:
        """A change is of no row in particular."""
        rows = problem.rows[:0] if problem.is_change else problem.rows
        labels = ", ".join(map(printable, self.result.source.labels(rows[:most])))
        return f"{labels}, ..." if len(rows) > most else labels

    def cells_to_list(self, problems: list[Problem], total: int) -> dict[str, int]:
        """The most that each issue may show, by id, so that no large one crowds out the others."""
        sizes = {
            each.id: max(_CELLS_OF_A_HINT, self.top or 0)
            if each.level == HINT
            else len(each.found.cells)
            for each in problems
            if isinstance(each.found, Issue)
        }
        for place, size in enumerate(sorted(sizes.values())):
            if size > (share := max(total // (len(sizes) - place), 1)):
                return {key: min(each, share) for key, each in sizes.items()}
            total -= size
        return sizes

    @property
    def about_hints(self) -> str:
        n_shown, n_hints = len(self.hints), len(self.findings) - len(self.problems)
        some = f" These are the first {n_shown:,} of {n_hints:,}." if n_shown < n_hints else ""
        return f"Hints are only unlikely, and are mostly true data.{some}"

    @property
    def about_rules(self) -> str:
        return f"Rules that {'this batch' if self.result.reference else 'the table'} keeps"

    @property
    def rules(self) -> list[str]:
        whose, lines = " of this batch" if self.result.reference else "", []
        for rule in self.result.rules.itertuples():
            broken = f", broken by {rule.n_broken:,}" if rule.n_broken else ""
            lines.append(f"{rule.summary} (kept by {counted(rule.n_rows, 'row')}{whose}{broken})")
        return lines

    def unusual_rows(self, most_flagged: int) -> pd.DataFrame:
        """By position: the flagged rows if the user set a quota, else a few that have no issue."""
        result, ranking, top = self.result, self.result.ranking, self.top
        if ranking is None:
            return pd.DataFrame({"score": [], "reason": []})
        among = ranking.is_flagged | (top is not None)
        among[result.review.labels.index.to_numpy(int)] = False
        if ranking.quota:
            return ranking.explained(
                ranking.top((ranking.count or most_flagged) if top is None else top, among)
            )
        for issue in result.outcome.unreviewed.values():  # nor those that a review has cleared
            among[issue.cells.row] = False
        for each in result.changed:
            among &= ~each.rows
        rows = ranking.explained(ranking.top(_FEW if top is None else top, among))
        if top is not None:
            return rows
        # A row must name a cell, and not just the columns that a row above it names.
        names = pd.Series([frozenset(_NAMED.findall(each)) for each in rows.reason], rows.index)
        return rows[names.astype(bool) & ~names.duplicated()]

    @property
    def n_flagged(self) -> int | None:
        """Only if the user set a quota, since it would read as the extent of the damage."""
        ranking = self.result.ranking
        return int(ranking.is_flagged.sum()) if ranking and ranking.quota else None

    @property
    def about_rows(self) -> str:
        result = self.result
        if self.n_flagged is None:
            about = "These rows are unusual" + (", though in no issue" if result.by_id else "")
        else:
            rows = counted(result.subject.n_rows, "row")
            about = f"As asked, flagged {self.n_flagged:,} of {rows} as the most unusual"
        if len(labels := result.review.labels):
            about += f", going by {counted(len(labels), 'verdict')} ({labels.sum():,.0f} yes)"
        return f"{about}. They need not be wrong."


def percent(share: float) -> str:
    if share < 0.001:
        return "under 0.1%" if share else "0"
    return f"{share:.1%}" if share < 0.1 or 0.99 < share < 1 else f"{share:.0%}"

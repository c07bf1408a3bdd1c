"""What an audit found, as data. The views in `report` read this, and it knows none of them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ..utils.checks import one_of
from .changes import Difference
from .detection import Ranking
from .findings import ERROR, LEVELS, Change, Findings, Issue, RuleSummary, cell_list
from .review import Outcome, Review, Seen
from .source import Source
from .stated.parsing import RuleSet
from .subject import Subject


@dataclass(frozen=True, repr=False, eq=False)
class Audited:
    subject: Subject
    source: Source
    reference: Source | None
    found: Findings
    changed: list[Difference]
    ranking: Ranking | None  # None if no column is left for a detector
    review: Review
    outcome: Outcome
    stated: RuleSet

    @property
    def by_id(self) -> dict[str, Issue]:
        """The issues that are listed, most important first."""
        return self.outcome.issues

    @cached_property
    def issues(self) -> pd.DataFrame:
        """One row for each cause, most important first. An id stays the same in another batch."""
        rows = [
            (each.kind, each.level, each.columns, each.cells.row.nunique(), each.summary)
            for each in self.by_id.values()
        ]
        index = pd.Index(self.by_id, dtype=str, name="issue")
        names = ["kind", "level", "columns", "n_rows", "summary"]
        return self._for_review(pd.DataFrame(rows, index, names))

    @cached_property
    def cells(self) -> pd.DataFrame:
        """Every cell of every issue. `column` is None where a whole row is meant."""
        parts = [issue.cells for issue in self.by_id.values()]
        cells = pd.concat(parts or [cell_list([], None, None)], ignore_index=True)
        frame, values = self.subject.frame, np.full(len(cells), None)
        for name, places in cells.groupby("column", sort=False).indices.items():
            values[places] = frame[name].iloc[cells.row.iloc[places]].to_numpy(object)
        ids = np.repeat(np.array(list(self.by_id), object), list(map(len, parts)))
        listed = pd.DataFrame(
            {
                "issue": pd.Series(ids, dtype=str),
                "row": frame.index[cells.row].to_flat_index(),
                "column": cells.column,
                "value": pd.Series(values, dtype=object),
                "expected": cells.expected,
                "reason": cells.reason.astype(str),
            }
        )
        return self._for_review(listed)

    def _for_review(self, frame: pd.DataFrame) -> pd.DataFrame:
        """So that its rows, passed back as verdicts, reach the records that they are about."""
        frame.attrs["audit"] = self._seen
        return frame

    @cached_property
    def _seen(self) -> Seen:
        return Seen.of(self.source, self.by_id)

    @cached_property
    def changes(self) -> pd.DataFrame:
        """How the batch differs from the reference. Empty without one."""
        changes = pd.DataFrame(self.found.changes, columns=Change._fields, dtype=object)
        return self._for_review(changes.astype(dict.fromkeys(Change._fields[1:], str)))

    @cached_property
    def rules(self) -> pd.DataFrame:
        """What the table was found to obey, with the rows that keep and break each rule."""
        rules = pd.DataFrame(self.found.rules, columns=RuleSummary._fields)
        # A rule about the order of rows is run on a batch together with its reference.
        return rules.assign(n_rows=rules.n_rows.clip(upper=self.subject.n_rows - rules.n_broken))

    @property
    def notes(self) -> list[str]:
        """What was guessed in reading, and what could not be checked."""
        return self.found.notes

    @property
    def ok(self) -> bool:
        """Whether no issue and no change is an error."""
        return self.passes(ERROR)

    def passes(self, level: str) -> bool:
        """Whether no issue and no change has this level or a worse one, as `--fail-on` asks."""
        one_of(LEVELS).check("level", level)
        found = {each.level for each in self.by_id.values()} | {c.level for c in self.found.changes}
        return found.isdisjoint(LEVELS[: LEVELS.index(level) + 1])

"""What an audit found. Every report is a view of this."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .findings import ERROR, Change, Findings, Issue, Rule, cell_list
from .subject import Subject


@dataclass(frozen=True)
class AuditResult:
    """What `audit` returns."""

    subject: Subject
    found: Findings
    by_id: dict[str, Issue]
    detector: Any

    @cached_property
    def issues(self) -> pd.DataFrame:
        """One row for each cause, most important first. An id stays the same in another batch."""
        rows = [
            (each.kind, each.level, each.columns, each.cells.row.nunique(), each.summary)
            for each in self.by_id.values()
        ]
        index = pd.Index(self.by_id, dtype=str, name="issue")
        return pd.DataFrame(rows, index, ["kind", "level", "columns", "n_rows", "summary"])

    @cached_property
    def cells(self) -> pd.DataFrame:
        """Every cell of every issue. `column` is None where a whole row is meant."""
        parts = [issue.cells for issue in self.by_id.values()]
        cells = pd.concat(parts or [cell_list([], None, None)], ignore_index=True)
        frame, values = self.subject.frame, np.full(len(cells), None)
        for name, places in cells.groupby("column", sort=False).indices.items():
            values[places] = frame[name].iloc[cells.row.iloc[places]].to_numpy(object)
        ids = np.repeat(np.array(list(self.by_id), object), list(map(len, parts)))
        return pd.DataFrame(
            {
                "issue": pd.Series(ids, dtype=str),
                "row": frame.index[cells.row].to_flat_index(),
                "column": cells.column,
                "value": pd.Series(values, dtype=object),
                "expected": cells.expected,
                "reason": cells.reason.astype(str),
            }
        )

    @cached_property
    def changes(self) -> pd.DataFrame:
        """How the batch differs from the reference. Empty without one."""
        return pd.DataFrame(self.found.changes, columns=Change._fields)

    @cached_property
    def rules(self) -> pd.DataFrame:
        """What the table was found to obey, with the rows that keep and break each rule."""
        return pd.DataFrame(self.found.rules, columns=Rule._fields)

    @property
    def notes(self) -> list[str]:
        """What was guessed in reading, and what could not be checked."""
        return self.found.notes

    @property
    def ok(self) -> bool:
        """Whether there is no issue of level "error", and no change."""
        return not self.found.changes and all(each.level != ERROR for each in self.by_id.values())

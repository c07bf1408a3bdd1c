"""The detector's part of an audit: it lists suspect cells, and ranks the rows."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from ..models.detector import Detector, top_rows
from ..models.mixed_od import MixedOD
from ..rules.formulas import Formula, SearchedTable
from ..table import Table, read_new, read_training
from ..table.columns import encode_column
from ..table.display import WrittenColumn
from ..utils.checks import is_integer, is_number, require
from .changes import Difference
from .opening import quietly
from .subject import Subject
from .unlikely import by_the_reference

_MOST = 0.5  # a change that shows in more of the rows would make its whole column look wrong


@dataclass(frozen=True)
class Ranking:
    """How unusual each row is as a whole. Rows are known by their positions."""

    detector: Any
    table: Table
    is_batch: bool
    quota: float | None  # as the user gave it

    @property
    def count(self) -> int | None:
        return _count(self.quota, self.table.n_rows)

    @cached_property
    def scores(self) -> np.ndarray:
        if self.is_batch:
            return self.detector.decision_function(self.table)
        return self.detector.decision_scores_

    @cached_property
    def is_flagged(self) -> np.ndarray:
        if self.count and self.is_batch:
            return self.scores > np.partition(self.scores, -self.count - 1)[-self.count - 1]
        return self.scores > self.detector.threshold_

    def top(self, n_rows: int, among: np.ndarray) -> np.ndarray:
        """The most unusual of the rows in a mask."""
        rows = np.flatnonzero(among)
        return rows[top_rows(self.scores[rows], n_rows)] if n_rows and len(rows) else rows[:0]

    def explained(self, rows: np.ndarray) -> pd.DataFrame:
        """`score`, `reason` and, for a batch, `p_value`."""
        found = pd.DataFrame({"score": self.scores[rows], "reason": ""}, rows)
        if len(rows):
            top = self.detector.top_outliers(self.table.take(rows), len(rows))
            found["reason"] = top.reason.sort_index().to_numpy()
        if self.is_batch:
            parts = (reason.split(" | ") for reason in found.reason)
            found["reason"] = [" | ".join(map(by_the_reference, each)) for each in parts]
            found["p_value"] = self.detector.p_values(self.table.take(rows)) if len(rows) else 1.0
        return found


class Detection:
    """Fits the detector on the reference, or else on the table itself."""

    def __init__(self, subject: Subject, detector: Detector, quota: float | None) -> None:
        self.subject, self.training = subject, subject.reference or subject
        self.quota, count = quota, _count(quota, subject.n_rows)
        self.detector = clone(detector)
        if quota is not None and not (count and subject.reference):
            self.detector.contamination = count / subject.n_rows if count else quota
        self.retyped: list[Hashable] = []  # columns that no longer hold their kind of value
        self.table = self.training.table and self._read(self.training.table)

    @property
    def checks_cells(self) -> bool:
        return hasattr(self.detector, "suspect_cells")

    def run(
        self,
        changed: list[Difference],
        labels: pd.Series,
        formulas: list[Formula],
        periods: list[Hashable],
    ) -> tuple[Ranking | None, pd.DataFrame | None]:
        """The ranking, and the suspect cells. `labels` has the verdicts, by row."""
        lost = [name for name in self.training.frame if name not in self.subject.frame]
        # The detectors know that dates move on, but not that a month's number does.
        lost += [
            name
            for name in periods
            if self.training.fields[name].kind != "date"
            or self.training.fields[name].is_compact_date
        ]
        if not (tables := self._without([*lost, *self.retyped])):
            return None, None
        training, table = tables
        if training is self.training.table and type(self.detector) is MixedOD and labels.empty:
            parts = {each.name: getattr(training, each.name) for each in fields(Table)}
            training = SearchedTable(**parts, formulas=formulas)
        detector = self._fitted(training, table, labels)
        ranking = Ranking(
            detector, self._as_written(tables[1]), bool(self.subject.reference), self.quota
        )
        if not self.checks_cells:
            return ranking, None
        # The rows' scores still show a change, but no cell is blamed for it.
        if set(left_out := swamped(changed)) - {*lost, *self.retyped}:
            if not (tables := self._without([*lost, *left_out])):
                return ranking, None
            detector = self._fitted(*tables, labels[:0])
        suspects = detector.suspect_cells(
            replace(self._as_written(tables[1]), index=None), causes=True
        )
        return ranking, _apart_from(changed, suspects)

    def _fitted(self, training: Table, table: Table, labels: pd.Series) -> Any:
        detector = clone(self.detector)
        if labels.empty:
            return detector.fit_table(training, quiet=self.quota is None)
        from ..models.guided_od import GuidedOD

        guided, y = GuidedOD(detector, detector.contamination), labels.reindex(range(table.n_rows))
        if table is training:
            return guided.fit(table, y.to_numpy())
        return guided.fit(table, y.to_numpy(), reference=training)

    def _as_written(self, table: Table) -> Table:
        """So that reasons show numbers and dates as the file does."""
        file, own = self.subject.file, self.subject.fields
        if file is None:
            return table
        columns = [
            WrittenColumn(
                **{each.name: getattr(column, each.name) for each in fields(column)},
                notation=own[column.name].write,
            )
            if column.kind == "numeric" and column.name in own
            else column
            for column in table.schema.columns
        ]
        return replace(table, schema=table.schema.with_columns(columns))

    def _without(self, names: Sequence[Hashable]) -> tuple[Table, Table] | None:
        """The training table and the audited one, unless those were all their columns."""
        if not (self.training.table and self.table):
            return None
        used = {c.name for c in self.training.table.schema.columns if c.kind != "ignored"}
        if used.isdisjoint(names):
            return self.training.table, self.table
        if used <= set(names):
            return None
        ignored = [*(name for name in self.training.frame if name not in used), *names]
        declaration = self.training.declaration._replace(ignored=ignored)
        with quietly():
            training = read_training(self.training.finite, declaration)
        return training, self._read(training)

    def _read(self, training: Table) -> Table:
        """The audited table, as the training table was read."""
        if not self.subject.reference:
            return training
        schema = training.schema
        frame = self.subject.finite.drop(columns=self.retyped).reindex(columns=schema.names)
        try:
            return read_new(frame, schema, "audit", quiet=True)
        except ValueError:
            used = [column for column in schema.columns if column.kind != "ignored"]
            if not (misfits := [c.name for c in used if not _fits(frame[c.name], c)]):
                raise
        self.retyped += misfits
        return self._read(training)


def as_detector(detector: Any) -> Detector:
    """One of ours, which takes a table as it is."""
    if detector is None or isinstance(detector, Detector):
        return MixedOD() if detector is None else detector
    from ..models.mixed_ensemble import MixedEnsemble

    require(hasattr(detector, "decision_function"), "detector", "a PyOD detector", detector)
    return MixedEnsemble([detector])


def swamped(changed: list[Difference]) -> list[Hashable]:
    """The columns whose cells cannot be judged by the reference."""
    names = (change.column for change, rows, _ in changed if rows.mean() > _MOST)
    return [name for name in dict.fromkeys(names) if name is not None]


def _apart_from(changed: list[Difference], suspects: pd.DataFrame) -> pd.DataFrame:
    """Without the cells that are at odds with a changed one."""
    for each in changed:
        relies = np.array([each.change.column in context for context in suspects.context], bool)
        suspects = suspects[~(relies & each.rows[suspects.row.to_numpy(int)])]
    return suspects


def _count(quota: Any, n_rows: int) -> int | None:
    if is_integer(quota):
        most = n_rows // 2
        require(1 <= quota <= most, "quota", f"from 1 to {most:,}, half of the rows", quota)
        return quota
    is_share = quota is None or (is_number(quota) and 0 < quota <= 0.5)
    require(is_share, "quota", "a number of rows, or a share above 0 and up to 0.5", quota)
    return None


def _fits(cells: pd.Series, column: Any) -> bool:
    try:
        encode_column(cells.array, column, learning=False)
    except ValueError:
        return False
    return True

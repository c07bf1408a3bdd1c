"""A number far from what the rest of its row predicts."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from ....rules.residuals import are_turns, common_turn
from ....rules.significance import ALARM
from ....saving import record
from ....table.display import show_number
from ....utils.text import counted
from ...reasons import show_cells
from ..cells import Cells
from ..phrases import listed, to_resolution
from ..regression import Regression, fit_regression
from .base import CellCheck, Finding, Training

_NAMED_PREDICTORS = 3


@record("regression check")
@dataclass(frozen=True)
class NumberContext(CellCheck):
    """The evidence compares an even chance over the column with a Student-t error."""

    regressions: list[Regression]
    turns: np.ndarray
    even_width: float = 1.5  # the column's spreads, times the t density at 0

    name: ClassVar[str] = "NumberContext"
    ceiling: ClassVar[float] = 8

    @classmethod
    def fit(cls, training: Training) -> "NumberContext":
        screen, sample = training.screen, training.sample
        fits = (fit_regression(screen.problem(target), first) for target, first in screen.targets())
        regressions = [regression for regression in fits if regression]
        attributes = np.array([each.target for each in regressions], dtype=int)
        check = cls(attributes, regressions, np.zeros(len(attributes)))
        if not regressions:
            return check
        evidence, misses = check.judge(sample)
        by_slot = zip(misses, evidence > ALARM, sample.encoding.unit[attributes], strict=True)
        turns = [common_turn(own[alarmed] * unit) / unit for own, alarmed, unit in by_slot]
        return replace(check, turns=np.array(turns))

    @property
    def predictors(self) -> list[tuple[int, tuple[int, ...]]]:
        return [(each.target, each.predictors) for each in self.regressions]

    def evidence(self, cells: Cells) -> np.ndarray:
        evidence, misses = self.judge(cells)
        for slot in np.flatnonzero(self.turns):
            evidence[slot, are_turns(misses[slot], self.turns[slot])] = 0
        return evidence.clip(0, out=evidence)

    def judge(self, cells: Cells) -> tuple[np.ndarray, np.ndarray]:
        """The evidence without regard to turns of a clock, and the misses in standard units."""
        predictions, scales = self.predict(cells, self.regressions)
        misses, (spreads, freedom) = cells.ordinary[self.attributes] - predictions, self._shapes
        evidence = (freedom + 1) / 2 * np.log(1 + (misses / scales) ** 2 / freedom)
        evidence += np.log(np.minimum(scales / (self.even_width * spreads), 1))
        evidence[np.isnan(evidence)] = 0
        return evidence, misses

    def expected(self, cells: Cells, slot: int, rows: np.ndarray) -> np.ndarray:
        """None where the row is in a group that training hardly had, or in an unknown one."""
        regression, expected = self.regressions[slot], self._ranges(cells, slot, rows)[0]
        levels = cells.levels[np.ix_(regression.lookups, rows)]
        expected[np.take_along_axis(regression.doubts, levels, axis=1).any(axis=0)] = np.nan
        return expected

    def findings(self, cells: Cells, slot: int, rows: np.ndarray) -> list[Finding]:
        predictors, column = self.regressions[slot].predictors, cells.column(self.attributes[slot])
        positions = list(dict.fromkeys(cells.table.schema.attribute_columns[list(predictors)]))
        named = [
            show_cells(cells.table, cells.rows.start + rows, position, gap="missing")
            for position in positions[:_NAMED_PREDICTORS]
        ]
        n_more = len(positions) - len(named)
        more, findings = [counted(n_more, "more column")] * (n_more > 0), []
        ranges = self._ranges(cells, slot, rows).T.tolist()
        for values, *context in zip(ranges, *named, strict=True):
            about, low, high = (show_number(column, value, 12) for value in values)
            spread = f" ({low} to {high})" * (low != high)
            reason = f"about {about}{spread} for {listed([*context, *more])}"
            findings.append(
                Finding("far from what its row predicts", reason, predictors=predictors)
            )
        return findings

    def _ranges(self, cells: Cells, slot: int, rows: np.ndarray) -> np.ndarray:
        """The prediction, and the ends of a range that holds about 19 rows in 20, rounded."""
        target, encoding = self.attributes[slot], cells.encoding
        found = self.predict(cells, [self.regressions[slot]])[:, 0, rows]
        predictions, scales = found * encoding.unit[target]
        ends = predictions + encoding.centre[target] + np.array([[0], [-2], [2]]) * scales
        ends = ends.clip(0) if encoding.least[target] >= 0 else ends
        return to_resolution(ends, np.fmax(scales / 2, encoding.step[target]), cells.column(target))

    def predict(self, cells: Cells, regressions: list[Regression]) -> np.ndarray:
        """The predictions and the scales of their errors, each as regressions by rows."""
        out = np.empty((len(regressions), 2, cells.n_rows))
        for regression, part in zip(regressions, out, strict=True):
            regression.predict(cells.ordinary, cells.levels, part)
        return out.swapaxes(0, 1)

    @cached_property
    def _shapes(self) -> np.ndarray:
        return np.array([[each.spread, each.freedom] for each in self.regressions]).T[:, :, None]

"""A number far from what the rest of its row predicts."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from ....rules.residuals import are_turns, common_turn
from ....rules.significance import ALARM
from ....saving import record
from ....table.display import show_number
from ....utils.text import counted
from ...reasons import show_cells
from ..cells import Cells
from ..phrases import listed, to_resolution
from ..regression import Logarithms, Regression, Screen, fit_regression
from .base import CellCheck, Finding, Training

_NAMED_PREDICTORS = 3
_LEAST_GAIN = 0.55  # the ratio of the variance that is left in logarithms to that left without


@record("regression check")
@dataclass(frozen=True)
class NumberContext(CellCheck):
    """The evidence compares an even chance over the column with a Student-t error."""

    regressions: list[Regression]
    turns: np.ndarray
    even_width: float = 1.5  # the column's spreads, times the t density at 0
    logs: Logarithms | None = None  # if the targets and their predictors are in logarithms

    name: ClassVar[str] = "NumberContext"
    ceiling: ClassVar[float] = 8

    @classmethod
    def fit_all(cls, training: Training) -> list[Self]:
        """A skewed amount is predicted in logarithms if a first look explains clearly more so."""
        if training.has_context:
            return []
        linear, *in_logs = training.screens
        checks, is_left = [], np.ones(training.sample.n_numbers, dtype=bool)
        for screen in [*in_logs, linear]:
            is_better = 1 - screen.shares < _LEAST_GAIN * (1 - linear.shares)
            targets = screen.targets(is_left & is_better if screen.logs else is_left)
            fits = (fit_regression(screen.problem(target), first) for target, first in targets)
            checks.append(cls.of([regression for regression in fits if regression], screen))
            is_left[checks[-1].attributes] = False
        return checks

    @classmethod
    def of(cls, regressions: list[Regression], screen: Screen, **fields: Any) -> Self:
        attributes = np.array([each.target for each in regressions], dtype=int)
        check = cls(attributes, regressions, np.zeros(len(attributes)), logs=screen.logs, **fields)
        if screen.logs or not regressions:
            return check
        sample = screen.sample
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
        evidence, misses, scales = self._errors(cells)
        evidence += np.log(np.minimum(scales / (self.even_width * self._shapes[0]), 1))
        evidence[np.isnan(evidence)] = 0
        return evidence, misses

    def surprise(self, cells: Cells) -> np.ndarray:
        """Slots by rows: how much less likely each number is than its prediction, in nats."""
        return np.nan_to_num(self._errors(cells)[0])

    def expected(self, cells: Cells, slot: int, rows: np.ndarray) -> np.ndarray:
        """None where the row is in a group that training hardly had, or in an unknown one."""
        regression, expected = self.regressions[slot], self._ranges(cells, slot, rows)[0]
        levels = self.levels(cells)[np.ix_(regression.lookups, rows)]
        expected[np.take_along_axis(regression.doubts, levels, axis=1).any(axis=0)] = np.nan
        return expected

    def findings(self, cells: Cells, slot: int, rows: np.ndarray) -> list[Finding]:
        fault, predictors = "far from what its row predicts", self.regressions[slot].predictors
        phrases = self.usual(cells, slot, rows), self.predicting_cells(cells, slot, rows)
        return [
            Finding(fault, f"{usual} for {listed(others)}", predictors=predictors)
            for usual, others in zip(*phrases, strict=True)
        ]

    def usual(self, cells: Cells, slot: int, rows: np.ndarray) -> list[str]:
        """For each row, such as "about 310 (275 to 347)"."""
        column, phrases = cells.column(self.attributes[slot]), []
        for values in self._ranges(cells, slot, rows).T.tolist():
            about, low, high = (show_number(column, value, 12) for value in values)
            phrases.append(f"about {about}" + f" ({low} to {high})" * (low != high))
        return phrases

    def predicting_cells(self, cells: Cells, slot: int, rows: np.ndarray) -> list[list[str]]:
        predictors = list(self.regressions[slot].predictors)
        positions = list(dict.fromkeys(cells.table.schema.attribute_columns[predictors]))
        named = [
            show_cells(cells.table, cells.rows.start + rows, position, gap="missing")
            for position in positions[:_NAMED_PREDICTORS]
        ]
        n_more = len(positions) - len(named)
        more = [counted(n_more, "more column")] * (n_more > 0)
        return [[each[at] for each in named] + more for at in range(len(rows))]

    def levels(self, cells: Cells) -> np.ndarray:
        """What the regressions look their effects up by."""
        return cells.levels

    def predict(self, cells: Cells, regressions: list[Regression]) -> np.ndarray:
        """The predictions, the scales of their errors and the misses, as regressions by rows."""
        values, levels = self.logs.apply(cells) if self.logs else cells.ordinary, self.levels(cells)
        out = np.empty((len(regressions), 3, cells.n_rows))
        for regression, part in zip(regressions, out, strict=True):
            regression.predict(values, levels, part)
            np.subtract(values[regression.target], part[0], out=part[2])
        return out.swapaxes(0, 1)

    def _errors(self, cells: Cells) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The surprise, the misses and their scales."""
        (_, scales, misses), freedom = self.predict(cells, self.regressions), self._shapes[1]
        return (freedom + 1) / 2 * np.log(1 + (misses / scales) ** 2 / freedom), misses, scales

    def _ranges(self, cells: Cells, slot: int, rows: np.ndarray) -> np.ndarray:
        """The prediction, and the ends of a range that holds about 19 rows in 20, rounded."""
        target, encoding = self.attributes[slot], cells.encoding
        predictions, scales, _ = self.predict(cells, [self.regressions[slot]])[:, 0, rows]
        ends = predictions + np.array([[0], [-2], [2]]) * scales
        if self.logs:
            ends = self.logs.restore(ends, target)
            finest = np.minimum(ends[0] - ends[1], ends[1]) / 4
        else:
            ends = ends * encoding.unit[target] + encoding.centre[target]
            finest = scales * encoding.unit[target] / 2
        ends = ends.clip(0) if encoding.least[target] >= 0 else ends
        return to_resolution(ends, np.fmax(finest, encoding.step[target]), cells.column(target))

    @cached_property
    def _shapes(self) -> np.ndarray:
        return np.array([[each.spread, each.freedom] for each in self.regressions]).T[:, :, None]

"""A number far from what the rest of its row predicts."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from ....saving import record
from ....utils.text import counted
from ...reasons import show_cells, show_number
from ..alarms import Alarms, alarmed
from ..cells import Cells
from ..phrases import listed
from ..regression import Regression, Screen, fit_regression
from .base import Finding, Level, Training

_NAMED_WITNESSES = 3
_TIME_UNITS = np.array([1e-3, 1, 60, 3600, 86_400])  # seconds


@record("number context check")
@dataclass(frozen=True)
class NumberContext:
    """The evidence compares an even chance over the column with a Student-t error."""

    attributes: np.ndarray
    regressions: list[Regression]
    misses: Alarms  # marked by the signed logarithm of their size
    same_miss: float = 0.04  # misses that differ by less than this share are one pattern
    same_miss_trust: float = -1.0  # nats
    even_width: float = 1.5  # the column's spreads, times the t density at 0

    name: ClassVar[str] = "NumberContext"
    fault: ClassVar[str] = "far from what its row predicts"
    level: ClassVar[Level] = "doubt"
    trust: ClassVar[float] = 1

    @classmethod
    def fit(cls, training: Training) -> "NumberContext":
        screen = Screen(training.sample, training.outlines)
        fits = (fit_regression(screen.problem(target), first) for target, first in screen.targets())
        regressions = [regression for regression in fits if regression]
        attributes = np.array([each.target for each in regressions], dtype=int)
        check = cls(attributes, regressions, Alarms.none())
        if not regressions:
            return check
        evidence, misses = check._judge(training.sample)
        slots, rows = alarmed(evidence)
        return replace(
            check, misses=Alarms.of(slots, _marks(misses[slots, rows]), evidence.shape[1])
        )

    @property
    def witnesses(self) -> list[tuple[int, tuple[int, ...]]]:
        return [(each.target, each.witnesses) for each in self.regressions]

    def evidence(self, cells: Cells) -> np.ndarray:
        """Rows that all miss by one amount, as times after midnight do, follow their own rule."""
        evidence, misses = self._judge(cells)
        slots, rows = alarmed(evidence, self.misses.least)
        if len(rows):
            marks, own = _marks(misses[slots, rows]), cells.counted[rows]
            limits = self.misses.limits(slots, marks, self.same_miss, own) + self.same_miss_trust
            evidence[slots, rows] = np.minimum(evidence[slots, rows], limits)
        return evidence

    def _judge(self, cells: Cells) -> tuple[np.ndarray, np.ndarray]:
        predictions, scales = self._predict(cells, self.regressions)
        misses, (spreads, freedom) = cells.ordinary[self.attributes] - predictions, self._shapes
        evidence = (freedom + 1) / 2 * np.log(1 + (misses / scales) ** 2 / freedom)
        evidence += np.log(np.minimum(scales / (self.even_width * spreads), 1))
        # A word or a gap gets a trace, so that this check is asked what it expected there.
        return np.where(evidence == evidence, evidence, 1e-6 * (predictions == predictions)), misses

    def findings(self, cells: Cells, slot: int, rows: np.ndarray) -> list[Finding]:
        regression, schema, encoding = self.regressions[slot], cells.table.schema, cells.encoding
        target, column = regression.target, cells.column(regression.target)
        predictions, scales = self._predict(cells, [regression])[:, 0, rows] * encoding.unit[target]
        predictions += encoding.centre[target]
        positions = list(dict.fromkeys(schema.attribute_columns[list(regression.witnesses)]))
        named = [
            show_cells(cells.table, cells.rows.start + rows, position, gap="missing")
            for position in positions[:_NAMED_WITNESSES]
        ]
        n_more = len(positions) - len(named)
        more = [counted(n_more, "more column")] * (n_more > 0)
        ends = predictions + np.array([[0], [-2], [2]]) * scales
        ends = ends.clip(0) if encoding.least[target] >= 0 else ends
        ends = _rounded(ends, np.maximum(scales / 2, 1.001 * encoding.step[target]), column.unit)
        findings = []
        for values, *context in zip(ends.T.tolist(), *named, strict=True):
            about, low, high = (show_number(column, value, 12) for value in values)
            spread = f" ({low} to {high})" * (low != high)
            reason = f"about {about}{spread} for {listed([*context, *more])}"
            findings.append(Finding(reason, column.value_of(values[0]), regression.witnesses))
        return findings

    def _predict(self, cells: Cells, regressions: list[Regression]) -> np.ndarray:
        out = np.empty((len(regressions), 2, cells.n_rows))
        for regression, part in zip(regressions, out, strict=True):
            regression.predict(cells.ordinary, cells.levels, part)
        return out.swapaxes(0, 1)

    @cached_property
    def _shapes(self) -> np.ndarray:
        return np.array([[each.spread, each.freedom] for each in self.regressions]).T[:, :, None]


def _marks(misses: np.ndarray) -> np.ndarray:
    return np.arcsinh(1e3 * misses)


def _rounded(values: np.ndarray, finest: np.ndarray, unit: str) -> np.ndarray:
    """To the largest power of ten, or unit of time, that is no more than `finest`."""
    if unit != "number":
        sizes = _TIME_UNITS[_TIME_UNITS[1:].searchsorted(finest, side="right")]
        return np.round(values / sizes) * sizes
    digits = -np.floor(np.log10(finest)).astype(int)
    for count in np.unique(digits).tolist():
        values[:, digits == count] = np.round(values[:, digits == count], count) + 0.0
    return values

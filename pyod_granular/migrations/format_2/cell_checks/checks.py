"""The checks of far numbers and of cells in context."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ....models.mixed_od.cells import Cells
from ....models.mixed_od.checks import CategoryContext, NumberContext
from ....models.mixed_od.checks.base import CellCheck, Finding
from ....saving import record
from .alarms import Alarms


@record("tail")
@dataclass(frozen=True)
class Format2Tail:
    start: np.ndarray
    scale: np.ndarray
    shape: np.ndarray
    shift: np.ndarray


@record("far check")
@dataclass(frozen=True)
class Format2Far(CellCheck):
    low: Format2Tail
    high: Format2Tail
    repeats: Alarms  # marked by their value
    repeat_trust: float

    name: ClassVar[str] = "Far"

    def evidence(self, cells: Cells) -> np.ndarray:
        numbers, evidence = cells.numbers, np.zeros(cells.numbers.shape)
        beyond = (numbers < -self.low.start[:, None]) | (numbers > self.high.start[:, None])
        attributes, rows = np.nonzero(beyond & ~np.isnan(cells.standard))
        values, found = numbers[attributes, rows], 0
        for tail, mirrored in ((self.low, -values), (self.high, values)):
            excess, shape = mirrored - tail.start[attributes], tail.shape[attributes]
            with np.errstate(over="ignore"):
                excess = (excess / tail.scale[attributes]).clip(0, 1e100)
            found = np.maximum(found, np.log1p(shape * excess) / shape - tail.shift[attributes])
        marks, own = cells.points[attributes, rows], cells.counted[rows]
        limits = self.repeats.limits(attributes, marks, 1e-6, own) + self.repeat_trust
        evidence[attributes, rows] = np.minimum(found, limits)
        return evidence

    def findings(self, cells: Cells, slot: int, rows: np.ndarray) -> list[Finding]:
        return [Finding("far out")] * len(rows)


@record("category context check")
@dataclass(frozen=True, kw_only=True)
class Format2CategoryContext(CategoryContext):
    ceilings: list[np.ndarray]  # per attribute, by level

    def evidence(self, cells: Cells) -> np.ndarray:
        pairs = zip(self.ceilings, cells.levels[self.attributes], strict=True)
        return np.minimum(
            self.judge(cells), [most[levels, cells.counted] for most, levels in pairs]
        )


@record("number context check")
@dataclass(frozen=True, kw_only=True)
class Format2NumberContext(NumberContext):
    misses: Alarms  # marked by the signed logarithm of their size
    same_miss: float
    same_miss_trust: float

    def evidence(self, cells: Cells) -> np.ndarray:
        evidence, misses = self.judge(cells)
        if (gaps := np.isnan(misses)).any():
            evidence[gaps & ~np.isnan(self.predict(cells, self.regressions)[0])] = 1e-6
        slots, rows = np.nonzero(evidence > self.misses.least)
        marks, own = np.arcsinh(1e3 * misses[slots, rows]), cells.counted[rows]
        limits = self.misses.limits(slots, marks, self.same_miss, own) + self.same_miss_trust
        evidence[slots, rows] = np.minimum(evidence[slots, rows], limits)
        return evidence

"""A number that is far from those of its group."""

from dataclasses import dataclass

import numpy as np

from ....saving import record
from ..cells import Cells
from ..checks import NumberContext
from ..checks.base import Finding
from ..phrases import listed
from .grouping import Grouping


@record("number in group check")
@dataclass(frozen=True, kw_only=True)
class NumberInGroup(NumberContext):
    """The regressions look up the row's groups, and not its levels."""

    grouping: Grouping
    weights: np.ndarray  # of each slot's surprise

    @property
    def predictors(self) -> list[tuple[int, tuple[int, ...]]]:
        context = tuple(dict.fromkeys(self.grouping.attributes))
        return [(each.target, context + each.predictors) for each in self.regressions]

    def surprise(self, cells: Cells) -> np.ndarray:
        return self.weights[:, None] * super().surprise(cells)

    def levels(self, cells: Cells) -> np.ndarray:
        return self.grouping.apply(cells)

    def findings(self, cells: Cells, slot: int, rows: np.ndarray) -> list[Finding]:
        regression, findings = self.regressions[slot], []
        are_known = regression.doubts[0, self.levels(cells)[0, rows]] == 0
        for usual, others, conditions, is_known in zip(
            self.usual(cells, slot, rows),
            self.predicting_cells(cells, slot, rows),
            self.grouping.conditions(cells, rows),
            are_known,
            strict=True,
        ):
            given = f", given {listed(others)}" if others else ""
            reason = f"{usual} for {self.grouping.name(conditions, is_known)}{given}"
            predictors = self.predictors[slot][1]
            findings.append(Finding("far from what its row predicts", reason, "doubt", predictors))
        return findings

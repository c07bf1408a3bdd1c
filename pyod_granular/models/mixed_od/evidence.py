"""Put the cell checks' evidence on one scale, and join it."""

from dataclasses import dataclass

import numpy as np

from ...saving import record
from .alarms import Alarms, alarmed
from .cells import Cells
from .checks.base import CellCheck, fused


@record("calibrated cell check")
@dataclass(frozen=True)
class Calibrated:
    """Where a check speaks against many training cells of a column, it means less there.

    If a share s of them look about as bad, evidence beyond -log(s) grows only like a logarithm.
    """

    check: CellCheck
    alarms: Alarms  # marked by their evidence
    trust: float
    alike: float = 0.6  # of a cell's evidence makes another look about as bad

    @classmethod
    def fit(cls, check: CellCheck, sample: Cells) -> tuple["Calibrated", np.ndarray]:
        """With its evidence against the sample."""
        evidence = check.evidence(sample)
        slots, rows = alarmed(evidence)
        fitted = cls(check, Alarms.of(slots, evidence[slots, rows], sample.n_rows), check.trust)
        return fitted, fitted._damped(evidence, sample)

    def evidence(self, cells: Cells) -> np.ndarray:
        return self._damped(self.check.evidence(cells), cells)

    def _damped(self, evidence: np.ndarray, cells: Cells) -> np.ndarray:
        slots, rows = alarmed(evidence, self.alarms.least)
        if len(rows):
            found = evidence[slots, rows]
            ceilings = self.alarms.rarity(slots, self.alike * found, np.inf, cells.counted[rows])
            excess = np.maximum(found - np.maximum(ceilings + self.trust, self.alarms.least), 0)
            evidence[slots, rows] = found - excess + np.log1p(excess)
        return evidence


def joint_evidence(
    checks: list[Calibrated], cells: Cells, by_check: list[np.ndarray] | None = None
) -> np.ndarray:
    """Attributes by rows. `by_check` is each check's evidence, if that is at hand."""
    strongest, total = np.zeros((2, cells.n_attributes, cells.n_rows))
    for place, each in enumerate(checks):
        found = by_check[place] if by_check else each.evidence(cells)
        if not found.any():
            continue
        attributes = each.check.attributes
        if len(attributes) == attributes[-1] + 1 - attributes[0]:  # a slice saves two copies
            judged = slice(attributes[0], attributes[-1] + 1)
            np.maximum(strongest[judged], found, out=strongest[judged])
            total[judged] += found
        else:
            strongest[attributes] = np.maximum(strongest[attributes], found)
            total[attributes] += found
    return fused(strongest, total)

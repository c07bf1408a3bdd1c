"""Put the cell checks' evidence on one scale, and join it."""

from dataclasses import dataclass

import numpy as np

from ...saving import record
from .alarms import ALARM, Alarms, alarmed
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
    def fit(cls, check: CellCheck, sample: Cells) -> "Calibrated":
        evidence = check.evidence(sample)
        slots, rows = alarmed(evidence)
        return cls(check, Alarms.of(slots, evidence[slots, rows], sample.n_rows), check.trust)

    def evidence(self, cells: Cells) -> np.ndarray:
        evidence = self.check.evidence(cells)
        slots, rows = alarmed(evidence)
        if len(rows):
            found = evidence[slots, rows]
            ceilings = self.alarms.rarity(slots, self.alike * found, np.inf, cells.counted[rows])
            excess = np.maximum(found - np.maximum(ceilings + self.trust, ALARM), 0)
            evidence[slots, rows] = found - excess + np.log1p(excess)
        return evidence


def joint_evidence(checks: list[Calibrated], cells: Cells) -> np.ndarray:
    """Attributes by rows."""
    strongest, total = np.zeros((2, cells.n_attributes, cells.n_rows))
    for each in checks:
        found, attributes = each.evidence(cells), each.check.attributes
        is_run = len(attributes) == attributes[-1] + 1 - attributes[0]  # a slice saves two copies
        judged = slice(attributes[0], attributes[-1] + 1) if is_run else attributes
        strongest[judged] = np.maximum(strongest[judged], found)
        total[judged] += found
    return fused(strongest, total)

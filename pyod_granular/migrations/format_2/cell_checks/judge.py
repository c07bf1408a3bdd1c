"""The joint evidence, and the rule of blame."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np

from ....models.mixed_od.cells import Cells
from ....models.mixed_od.checks.base import CellCheck
from ....models.mixed_od.ensemble import Ensemble
from ....models.mixed_od.findings import Suspect, suspects_of
from ....models.reasons import Profile
from ....saving import record
from .alarms import Alarms


@record("calibrated cell check")
@dataclass(frozen=True)
class Calibrated:
    check: CellCheck
    alarms: Alarms  # marked by their evidence
    trust: float
    alike: float

    def evidence(self, cells: Cells) -> np.ndarray:
        evidence = self.check.evidence(cells)
        slots, rows = np.nonzero(evidence > self.alarms.least)
        found = evidence[slots, rows]
        ceilings = self.alarms.rarity(slots, self.alike * found, np.inf, cells.counted[rows])
        excess = np.maximum(found - np.maximum(ceilings + self.trust, self.alarms.least), 0)
        evidence[slots, rows] = found - excess + np.log1p(excess)
        return evidence


@record("blame")
@dataclass(frozen=True)
class Format2Blame:
    strong_share: float  # of the strongest check's evidence; with it a check gives the reason
    odd_witness: float  # nats; a predictor so much odder by itself takes a conflict's blame


@record("cell judge")
@dataclass(frozen=True)
class Format2Judge:
    """It has the methods of `CellScorer`."""

    checks: list[Calibrated]
    quiet: float
    suspect: np.ndarray
    blame: Format2Blame

    def alarms(self, cells: Cells) -> np.ndarray:
        return self._ensemble.joint(self._by_check(cells), cells) - self.quiet

    def suspects(self, profile: Profile, cells: Cells) -> list[Suspect]:
        return self._suspects(profile, cells, self.suspect[:, None])

    def to_mention(self, profile: Profile, cells: Cells, leads: np.ndarray) -> list[Suspect]:
        return self._suspects(
            profile, cells, np.where(leads, self.quiet / 2, self.suspect[:, None])
        )

    def predictors(self) -> dict[int, list[int]]:
        return self._ensemble.predictors()

    @cached_property
    def _ensemble(self) -> Ensemble:
        return Ensemble.of([each.check for each in self.checks])

    def _by_check(self, cells: Cells) -> list[np.ndarray]:
        return [each.evidence(cells) for each in self.checks]

    def _suspects(self, profile: Profile, cells: Cells, least: np.ndarray) -> list[Suspect]:
        by_check = self._by_check(cells)
        evidence = self._ensemble.joint(by_check, cells)
        alone = self._ensemble.joint(self._ensemble.alone(by_check), cells)
        for each in list(self._described(profile, cells, by_check, evidence, least)):
            for predictor in each.finding.predictors:
                lead = alone[predictor, each.row] - alone[each.attribute, each.row]
                if lead > self.blame.odd_witness and evidence[predictor, each.row] < each.evidence:
                    evidence[predictor, each.row] = each.evidence + lead / 2
        found = self._described(profile, cells, by_check, evidence, least)
        ranked = sorted(found, key=lambda each: (each.row, -each.evidence))
        return [
            each._replace(row=cells.rows.start + row)
            for row, suspects in groupby(ranked, key=lambda each: each.row)
            for each in _blamed(suspects, cells)
        ]

    def _described(
        self,
        profile: Profile,
        cells: Cells,
        by_check: list[np.ndarray],
        evidence: np.ndarray,
        least: np.ndarray,
    ) -> Iterator[Suspect]:
        attributes, rows = np.nonzero(evidence > least)
        leaders = self._ensemble.leaders(by_check, attributes, rows, self.blame.strong_share)
        for check, slot, led in leaders:
            found, expected = (
                evidence[attributes[led], rows[led]],
                check.expected(cells, slot, rows[led]),
            )
            for each in suspects_of(check, slot, profile, cells, rows[led], found, expected):
                predictors = evidence[list(each.finding.predictors), each.row]
                yield each._replace(expected=None) if (predictors > each.evidence).any() else each


def _blamed(suspects: Iterator[Suspect], cells: Cells) -> list[Suspect]:
    """From a row's, worst first. A cell is let off where it only conflicts with a worse one."""
    blamed: dict[int, Suspect] = {}
    worse: set[int] = set()
    for suspect in suspects:
        predictors = suspect.finding.predictors
        if not predictors or (
            worse.isdisjoint(predictors)
            and not any(suspect.attribute in each.finding.predictors for each in blamed.values())
        ):
            blamed.setdefault(cells.table.schema.attribute_columns[suspect.attribute], suspect)
        worse.add(suspect.attribute)
    return list(blamed.values())

"""The fitted cell checks, and how their evidence is joined."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from ...saving import record
from .cells import Cells
from .checks.base import CellCheck, fused
from .exemptions import Exemption, Spared


@record("check panel")
@dataclass(frozen=True)
class Ensemble:
    checks: list[CellCheck]
    exemptions: list[list[Exemption | Spared]]  # by check
    ceilings: list[float]

    @classmethod
    def of(cls, checks: list[CellCheck]) -> "Ensemble":
        return cls(checks, [[] for _ in checks], [check.ceiling for check in checks])

    @cached_property
    def reads_row(self) -> list[bool]:
        """Whether each check judges a cell against the rest of its row."""
        return [bool(check.predictors) for check in self.checks]

    @cached_property
    def of_rows(self) -> "Ensemble":
        """Those checks alone."""
        checks = compress(self.checks, self.reads_row)
        exemptions = compress(self.exemptions, self.reads_row)
        return Ensemble(
            list(checks), list(exemptions), list(compress(self.ceilings, self.reads_row))
        )

    def slots(self, attribute: int) -> Iterator[tuple[int, int]]:
        """The position of each check that judges the attribute, and the attribute's slot there."""
        for place, check in enumerate(self.checks):
            slot = int(check.attributes.searchsorted(attribute))
            if slot < len(check.attributes) and check.attributes[slot] == attribute:
                yield place, slot

    def leaders(
        self, by_check: list[np.ndarray], attributes: np.ndarray, rows: np.ndarray, share: float
    ) -> Iterator[tuple[CellCheck, int, np.ndarray]]:
        """Each check and slot that speaks for some of these cells, with their positions.

        That is the plainest of the checks that have a `share` of the strongest one's evidence.
        """
        for attribute in np.unique(attributes).tolist():
            own, slots = np.flatnonzero(attributes == attribute), list(self.slots(attribute))
            opinions = np.array([by_check[place][slot, rows[own]] for place, slot in slots])
            leaders = (opinions >= share * opinions.max(axis=0)).argmax(axis=0)
            for leader in np.unique(leaders).tolist():
                place, slot = slots[leader]
                yield self.checks[place], slot, own[leaders == leader]

    def predictors(self) -> dict[int, list[int]]:
        found: dict[int, list[int]] = defaultdict(list)
        for check in self.checks:
            for target, predictors in check.predictors:
                found[target] += predictors
        return found

    def alone(self, by_check: list[np.ndarray]) -> list[np.ndarray]:
        """Without the evidence that rests on other cells."""
        return [found * (not reads) for found, reads in zip(by_check, self.reads_row, strict=True)]

    def evidence(self, cells: Cells) -> np.ndarray:
        """Attributes by rows."""
        return self.joint(self.by_check(cells), cells)

    def by_check(self, cells: Cells) -> list[np.ndarray]:
        return self.weighed([check.evidence(cells) for check in self.checks], cells)

    def judged_again(self, by_check: list[np.ndarray], cells: Cells) -> list[np.ndarray]:
        """After a change to the cells, which only the checks that read the row can see."""
        again = iter(self.of_rows.by_check(cells))
        pairs = zip(by_check, self.reads_row, strict=True)
        return [next(again) if reads_row else old for old, reads_row in pairs]

    def weighed(self, by_check: list[np.ndarray], cells: Cells) -> list[np.ndarray]:
        """The checks' own evidence after exemptions and ceilings. It is changed in place."""
        for evidence, exemptions, ceiling in zip(
            by_check, self.exemptions, self.ceilings, strict=True
        ):
            for exemption in exemptions:
                exemption.apply(evidence, cells)
            if ceiling < np.inf and evidence.max(initial=0) > ceiling:
                above = evidence > ceiling
                evidence[above] = ceiling + np.log1p(evidence[above] - ceiling)
        return by_check

    def joint(self, by_check: list[np.ndarray], cells: Cells) -> np.ndarray:
        strongest, total = np.zeros((2, cells.n_attributes, cells.n_rows))
        for check, found in zip(self.checks, by_check, strict=True):
            if not found.any():
                continue
            attributes = check.attributes
            if len(attributes) == attributes[-1] + 1 - attributes[0]:  # a slice saves two copies
                judged = slice(attributes[0], attributes[-1] + 1)
                np.maximum(strongest[judged], found, out=strongest[judged])
                total[judged] += found
            else:
                strongest[attributes] = np.maximum(strongest[attributes], found)
                total[attributes] += found
        return fused(strongest, total)

"""A number that breaks an exact formula, such as net = qty * price."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ....rules.formulas import OFFSET_BROKEN, SUM, Formula
from ....rules.residuals import FEWEST_ALIKE, are_turns, common_turn, leaning
from ....rules.significance import MOST_ERRORS
from ....saving import record
from ....table.display import show_number
from ....table.precision import rounding_of
from ..cells import Cells
from ..phrases import attribute_name, to_resolution
from .base import CellCheck, Finding, Level, Training

_FOR_EXACTNESS, _MOST = 3.5, 12.0  # nats
_EXTRA_REACH = 3  # times the size of most misses
_SLIGHT = 0.05  # of the column's spread
_STRICT = 0.005  # of the rows; a formula that more break may lack a term


@record("kept formula")
@dataclass(frozen=True)
class Kept:
    """A formula, and how the training rows keep it."""

    formula: Formula
    is_strict: bool
    most: float  # nats, against a row that breaks it; the more rows keep it, the more
    turn: float
    # The least and the most that a term which the table lacks, or loose rounding, adds.
    extra: tuple[float, float]

    @classmethod
    def of(cls, formula: Formula, training: Training) -> "Kept | None":
        values = formula.values(training.sample.numbers)
        sizes = formula.misses(values)
        misses = _differences(formula, values)[sizes > 1]
        n_kept = max(int(np.count_nonzero(sizes <= 1)), 1)
        share = len(misses) / (len(misses) + n_kept)
        is_offset = formula.is_offset(training.schema.is_date[formula.target])
        if share > (OFFSET_BROKEN if is_offset and len(misses) > 1 else MOST_ERRORS):
            return None
        extra = 0.0, 0.0
        if len(misses) >= FEWEST_ALIKE:
            size = np.median(np.abs(misses)) / training.sample.encoding.unit[formula.target]
            reach = _EXTRA_REACH * float(np.quantile(np.abs(misses), 1 - MOST_ERRORS))
            if size < _SLIGHT:
                extra = -reach, reach
            elif size < 1 and formula.form == SUM and (side := leaning(misses)):
                extra = min(side * reach, 0), max(side * reach, 0)
        most = min(np.log(n_kept) + _FOR_EXACTNESS, _MOST)
        return cls(formula, share <= _STRICT and not any(extra), most, common_turn(misses), extra)

    def misses(self, cells: Cells, rows: np.ndarray | slice) -> np.ndarray:
        """Those of the formula, with NaN where a turn or the lacking term explains one."""
        values = self.formula.values(cells.numbers, rows)
        sizes = self.formula.misses(values)
        if self.turn or any(self.extra):
            misses = _differences(self.formula, values)
            is_extra = (misses > self.extra[0]) & (misses < self.extra[1])
            sizes[(sizes > 1) & (is_extra | are_turns(misses, self.turn))] = np.nan
        return sizes


@record("formula check")
@dataclass(frozen=True)
class Formulas(CellCheck):
    """A row that breaks a formula speaks against all its members, a little more for the result.

    One that keeps it speaks for a far number that follows from ordinary ones.
    """

    formulas: list[Kept]
    steps: list[float]  # to which each slot's values are rounded
    ordinary: np.ndarray  # each slot's least and greatest ordinary value
    # An error seldom misses by little. This share of the column's spread gets the full evidence.
    full_miss: float = 0.3
    most_discount: float = 3.0  # nats
    input_discount: float = 0.5
    support: float = 100.0

    name: ClassVar[str] = "NumberContext"

    @classmethod
    def fit(cls, training: Training) -> "Formulas":
        is_packed = np.array([bool(each.packed_year) for each in training.outlines], bool)
        is_date = training.schema.is_date | is_packed
        found = training.screens[-1].formulas  # a long tail may hide a relation but in logarithms
        lasting = [each for each in found or () if each.outlasts_its_period(is_date)]
        kept = list(filter(None, (Kept.of(each, training) for each in lasting)))
        attributes = sorted({a for each in kept for a in each.formula.members.tolist()})
        outlines = [training.outlines[attribute] for attribute in attributes]
        ordinary = [each.values[[0, -1]] for each in outlines]
        steps = [min(rounding_of(each.values).step, 1) or each.unit * 1e-9 for each in outlines]
        return cls(
            np.array(attributes, dtype=int), kept, steps, np.reshape(ordinary, (-1, 2)).T.copy()
        )

    @property
    def predictors(self) -> list[tuple[int, tuple[int, ...]]]:
        formulas = [each.formula for each in self.formulas]
        return [(a, _others(each, a)) for each in formulas for a in each.members.tolist()]

    def evidence(self, cells: Cells) -> np.ndarray:
        numbers, (low, high) = cells.numbers[self.attributes], self.ordinary[:, :, None]
        evidence, is_far = np.zeros(numbers.shape), (numbers < low) | (numbers > high)
        misses = [each.misses(cells, slice(None)) for each in self.formulas]
        slots = [self.attributes.searchsorted(each.formula.members) for each in self.formulas]
        far_rows = np.flatnonzero(is_far.any(axis=0))
        for own, sizes in 2 * list(zip(slots, misses, strict=True)):  # twice, for chains
            places = np.ix_(own, far_rows)
            follows = is_far[places] & (is_far[places].sum(axis=0) == 1) & ~(sizes[far_rows] > 1)
            follows &= ~np.isnan(numbers[places]).any(axis=0)
            evidence[places] -= self.support * follows
            is_far[places] &= ~follows
        for each, own, sizes in zip(self.formulas, slots, misses, strict=True):
            if not len(rows := np.flatnonzero(sizes > 1)):
                continue
            formula, places = each.formula, np.ix_(own, rows)
            full = self.full_miss * cells.encoding.unit[formula.target]
            shares = np.abs(_differences(formula, formula.values(cells.numbers, rows))) / full
            against = each.most + np.log(shares).clip(-self.most_discount, 0)
            against *= 1 - 1 / sizes[rows]  # it fades where rounding nearly explains the miss
            discounts = self.input_discount * (own != own[0])[:, None]
            evidence[places] = np.maximum(evidence[places], against - discounts)
        return evidence

    def expected(self, cells: Cells, slot: int, rows: np.ndarray) -> np.ndarray:
        attribute, expected = self.attributes[slot], super().expected(cells, slot, rows)
        leaders = self._leaders(cells, slot, rows)
        for place in np.unique(leaders).tolist():
            formula, own = self.formulas[place].formula, leaders == place
            values = formula.values(cells.numbers, rows[own])
            expected[own] = formula.solve(values, formula.members.tolist().index(attribute))
        expected[np.isinf(expected)] = np.nan
        return to_resolution(expected, self.steps[slot], cells.column(attribute))

    def findings(self, cells: Cells, slot: int, rows: np.ndarray) -> list[Finding]:
        attribute, findings = self.attributes[slot], []
        names = [attribute_name(cells, each) for each in range(self.attributes[-1] + 1)]
        leaders, expected = self._leaders(cells, slot, rows), self.expected(cells, slot, rows)
        for place, value in zip(leaders.tolist(), expected.tolist(), strict=True):
            formula = self.formulas[place].formula
            reason = f"it breaks {formula.written(names)}"
            if not np.isnan(value):
                reason += f", which gives {show_number(cells.column(attribute), value, 12)}"
            level: Level = "error" if self.formulas[place].is_strict else "doubt"
            predictors = _others(formula, attribute)
            findings.append(Finding("at odds with a formula", reason, level, predictors))
        return findings

    def _leaders(self, cells: Cells, slot: int, rows: np.ndarray) -> np.ndarray:
        """For each row, the one of the attribute's formulas that it breaks most."""
        misses = [
            np.nan_to_num(each.misses(cells, rows))
            if self.attributes[slot] in each.formula.members
            else np.full(len(rows), -1)
            for each in self.formulas
        ]
        return np.argmax(misses, axis=0)


def _differences(formula: Formula, values: np.ndarray) -> np.ndarray:
    return values[0] - formula.solve(values, 0)


def _others(formula: Formula, attribute: int) -> tuple[int, ...]:
    return tuple(member for member in formula.members.tolist() if member != attribute)

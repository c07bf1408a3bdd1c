"""Decide which cells of a row are wrong, by trying what would mend the row."""

from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np

from ...saving import record
from .cells import Cells
from .ensemble import Ensemble


class Verdicts(NamedTuple):
    """Cells that were found wrong in one step, and what was known then."""

    cells: Cells  # those that were blamed before are unknown here
    by_check: list[np.ndarray]
    attributes: np.ndarray
    rows: np.ndarray
    evidence: np.ndarray
    expected: np.ndarray  # a number or a category code, or NaN


@record("mending blame")
@dataclass(frozen=True)
class Blame:
    """Cells that are wrong by themselves come first, and then predict no others.

    Of cells that conflict, the one is blamed whose mending leaves the least evidence in its row.
    """

    misfit: float = 5.0  # nats; a value that brings this much evidence into its row does not fit
    least_share: float = 0.5  # of the evidence that lists a cell; with it a cell may be the cause
    most_conflicts: int = 4  # in one row

    def verdicts(
        self, ensemble: Ensemble, cells: Cells, by_check: list[np.ndarray], least: np.ndarray
    ) -> list[Verdicts]:
        """For rows in which some cell has more than the `least` evidence."""
        verdicts, alone, unknown = self._wrong_alone(ensemble, cells, by_check, least)
        found, evidence = [verdicts], ensemble.joint(by_check, cells)
        for step in range(self.most_conflicts):
            if unknown.any():
                cells = _without(cells, *np.nonzero(unknown))
                by_check = ensemble.judged_again(by_check, cells)
                left = np.minimum(evidence, ensemble.joint(by_check, cells)) * ~unknown
                # The other side of a conflict may be wrong too, and predicts nothing either.
                if step and (let_off := (evidence > least) & (left <= least) & ~unknown).any():
                    cells, unknown = _without(cells, *np.nonzero(let_off)), unknown | let_off
                    by_check = ensemble.judged_again(by_check, cells)
                    left = np.minimum(left, ensemble.joint(by_check, cells)) * ~unknown
                evidence = left
            in_conflict = (evidence > least).any(axis=0)
            if not in_conflict.any():
                break
            doubted = (evidence > self.least_share * least) & in_conflict
            found.append(self._causes(ensemble, cells, by_check, evidence, alone, doubted))
            unknown[found[-1].attributes, found[-1].rows] = True
        return found

    def _wrong_alone(
        self, ensemble: Ensemble, cells: Cells, by_check: list[np.ndarray], least: np.ndarray
    ) -> tuple[Verdicts, np.ndarray, np.ndarray]:
        """With the evidence against each cell by itself, and the mask of the wrong ones.

        It takes the evidence of checks that prove mistaken out of `by_check`.
        """
        while True:
            own = ensemble.alone(by_check)
            alone, evidence = ensemble.joint(own, cells), ensemble.joint(by_check, cells)
            attributes, rows = np.nonzero(wrong := np.minimum(alone, evidence) > least)
            rest = _without(cells, attributes, rows)
            expected, sources = _expected(
                ensemble, rest, by_check, attributes, rows, self.misfit / 2
            )
            before = ensemble.of_rows.evidence(rest).clip(0)[:, rows]
            after = _mended(ensemble, rest, attributes, rows, expected) * ~wrong[:, rows]
            misfits = np.flatnonzero((after - before).max(axis=0, initial=0) > self.misfit)
            expected[misfits] = np.nan
            mistaken = [at for at in misfits if ensemble.checks[sources[at, 0]].needs_expected]
            if not mistaken:
                found = Verdicts(cells, own, attributes, rows, evidence[wrong], expected)
                return found, alone, wrong
            for at in mistaken:
                by_check[sources[at, 0]][sources[at, 1], rows[at]] = 0

    def _causes(
        self,
        ensemble: Ensemble,
        cells: Cells,
        by_check: list[np.ndarray],
        evidence: np.ndarray,
        alone: np.ndarray,
        doubted: np.ndarray,
    ) -> Verdicts:
        """One of each row's doubted cells."""
        attributes, rows = np.nonzero(doubted)
        expected, _ = _expected(ensemble, cells, by_check, attributes, rows, self.misfit / 2)
        after = _mended(ensemble, cells, attributes, rows, expected).clip(0)
        conflicts = ensemble.of_rows.joint(list(compress(by_check, ensemble.reads_row)), cells)
        before, own = conflicts[:, rows].clip(0), evidence[attributes, rows]
        gains = ((before - after) * (np.maximum(before, after) > self.misfit / 2)).sum(axis=0)
        # Where no one change mends the row, the worst cell is blamed.
        gains = (gains + alone[attributes, rows]) * (after.max(axis=0) <= self.misfit)
        expected[(after - before).max(axis=0) > self.misfit] = np.nan
        order = np.lexsort([-(gains + own).round(6), rows])
        best = order[np.diff(rows[order], prepend=-1) > 0]
        worst = evidence.max(axis=0)[rows[best]]
        return Verdicts(cells, by_check, attributes[best], rows[best], worst, expected[best])


def _without(cells: Cells, attributes: np.ndarray, rows: np.ndarray) -> Cells:
    return cells.changed(attributes, rows, np.full(len(rows), np.nan))


def _mended(
    ensemble: Ensemble, cells: Cells, attributes: np.ndarray, rows: np.ndarray, values: np.ndarray
) -> np.ndarray:
    """Attributes by trials: the conflicts in a row once one of its cells has another value."""
    trials = np.arange(len(rows))
    evidence = ensemble.of_rows.evidence(cells.take(rows).changed(attributes, trials, values))
    evidence[attributes, trials] *= ~np.isnan(values)
    return evidence


def _expected(
    ensemble: Ensemble,
    cells: Cells,
    by_check: list[np.ndarray],
    attributes: np.ndarray,
    rows: np.ndarray,
    least: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's likely value, and the check and slot that gave it.

    Checks that speak against the cell are asked first, and then those that read its row.
    """
    expected, sources = np.full(len(rows), np.nan), np.zeros((len(rows), 2), dtype=int)
    for attribute in np.unique(attributes).tolist():
        own, slots = np.flatnonzero(attributes == attribute), list(ensemble.slots(attribute))
        reading_row = compress(slots, (ensemble.reads_row[place] for place, _ in slots))
        for at, (place, slot) in enumerate([*slots, *reading_row]):
            asked = own[np.isnan(expected[own])]
            if at < len(slots):
                asked = asked[by_check[place][slot, rows[asked]] > least]
            if len(asked):
                expected[asked] = ensemble.checks[place].expected(cells, slot, rows[asked])
                sources[asked] = place, slot
    return expected, sources

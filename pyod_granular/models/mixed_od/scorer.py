"""MixedOD's score: how odd the row is as a whole, plus the evidence against its worst cell."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ...rules.edits import Speller
from ...saving import record
from ...table import Table
from ..reasons import Profile
from .cell_scorer import CellScorer
from .cells import Cells, Encoding
from .checks import Spelling
from .context import Context
from .findings import Suspect, as_a_whole
from .rows.arithmetic import shared

_UNREMARKABLE = 0.5  # a score


class RowScore(Protocol):
    """A part of a row's oddness, which is in standard deviations of the training rows."""

    def oddness(self, cells: Cells, terms: np.ndarray | None) -> np.ndarray:
        """One value per row. Each attribute's part of it is added to `terms`, if given."""


@record("mixed od scorer")
@dataclass(frozen=True)
class Scorer:
    encoding: Encoding
    row_checks: list[RowScore]
    cell_scorer: CellScorer
    # A training row helped to set the scales that judge it, which flatters it by about this share.
    optimism: float
    knee: float = 3.0  # standard deviations; beyond this a row's oddness grows like a logarithm
    gain: float = 2.0  # of score for each nat
    context: Context | None = None
    strange: float = np.inf  # standard deviations; in an odder row a rare name is no misspelling

    def scores(self, table: Table, rows: slice) -> np.ndarray:
        return self._score(Cells(self.encoding, table, rows))

    def terms(self, table: Table, rows: slice) -> np.ndarray:
        """The score, plus a constant, as attributes by rows."""
        cells = Cells(self.encoding, table, rows)
        terms = np.zeros((cells.n_attributes, cells.n_rows))
        self._score(cells, terms)
        return terms

    def suspects(self, profile: Profile, table: Table, rows: slice) -> list[Suspect]:
        """The cells of these rows that are probably wrong."""
        found = self.cell_scorer.suspects(profile, Cells(self.encoding, table, rows))
        return self._without_true_names(found, table)

    def describe(self, profile: Profile, table: Table, leading: np.ndarray) -> np.ndarray:
        """Phrases or None, in the shape of `leading`, which is rows by column positions."""
        cells = Cells(self.encoding, table, slice(0, table.n_rows))
        phrases, n_phrases = np.full(leading.shape, None), np.zeros(table.n_rows, int)
        leads = table.schema.attribute_columns[:, None] == leading[:, 0]
        for suspect in self._without_true_names(
            self.cell_scorer.to_mention(profile, cells, leads), table
        ):
            if n_phrases[suspect.row] < leading.shape[1]:
                phrases[suspect.row, n_phrases[suspect.row]] = suspect.finding.reason
                n_phrases[suspect.row] += 1
        rest = np.flatnonzero(n_phrases == 0)
        if self.context:
            phrases[rest, 0] = self.context.describe(cells, rest, leading.shape[1])
            return phrases
        phrases[rest, 0] = as_a_whole(profile, cells, rest, leading[rest])
        phrases[(n_phrases == 0) & (self._score(cells) < _UNREMARKABLE), 0] = "nothing stands out"
        return phrases

    def predictors(self) -> dict[int, list[int]]:
        """For each attribute that is judged against others, those others."""
        found = self.cell_scorer.predictors()
        unjudged = self.context.attributes if self.context else ()
        return {target: own for target, own in found.items() if own and target not in unjudged}

    def _without_true_names(self, suspects: list[Suspect], table: Table) -> list[Suspect]:
        """A slip falls on an ordinary row. One that stays odd in many cells is of a rare kind."""
        slips = [each for each in suspects if _may_be_a_name(each)]
        if not slips or self.strange == np.inf:
            return suspects
        rows, places = np.unique([each.row for each in slips], return_inverse=True)
        mended = table.take(rows)
        for each, place in zip(slips, places, strict=True):
            attribute = each.attribute - table.n_numbers
            code_of = table.schema.categorical[attribute].code_of
            mended.stored_codes[attribute][place] = code_of[each.expected]
        cells = Cells(self.encoding, mended, slice(0, len(rows)))
        terms = np.zeros((cells.n_attributes, cells.n_rows))
        strange = set(rows[self._oddness(cells, terms) - terms.max(axis=0) > self.strange].tolist())
        return [each for each in suspects if not (each.row in strange and _may_be_a_name(each))]

    def _oddness(self, cells: Cells, terms: np.ndarray | None) -> np.ndarray:
        return sum((each.oddness(cells, terms) for each in self.row_checks), np.zeros(cells.n_rows))

    def _score(self, cells: Cells, terms: np.ndarray | None = None) -> np.ndarray:
        oddness = self._oddness(cells, terms)
        excess = np.maximum(oddness - self.knee, 0)
        evidence = self.cell_scorer.alarms(cells)
        worst = evidence.max(axis=0)
        alarm = self.gain * np.maximum(worst, 0)
        scores = oddness - excess + np.log1p(excess) + alarm
        scores += self.optimism * cells.counted * scores.clip(0, self.knee)
        if terms is not None:
            terms += shared(alarm, evidence == worst)
            terms += shared(scores - oddness - alarm, terms.clip(0) + 1e-9)
        return scores


def _may_be_a_name(suspect: Suspect) -> bool:
    """Whether it is one letter from so short a word that the likeness could be an accident."""
    if suspect.check != Spelling.name or suspect.expected is None:
        return False
    speller = Speller()
    slips = speller.slips([suspect.value], [suspect.expected])
    return slips.edits[0] == 1 and slips.accidents[0] > speller.least_accident

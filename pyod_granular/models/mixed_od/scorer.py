"""MixedOD's score: how odd the row is as a whole, plus the evidence against its worst cell."""

from dataclasses import dataclass

import numpy as np

from ...saving import record
from ...table import Table
from ..reasons import Profile
from .cell_scorer import CellScorer
from .cells import Cells, Encoding
from .findings import Suspect, as_a_whole
from .rows.arithmetic import shared
from .rows.base import RowScore

_UNREMARKABLE = 0.5  # a score


@record("mixed od scorer")
@dataclass(frozen=True)
class Scorer:
    encoding: Encoding
    row_checks: list[RowScore]
    cell_scorer: CellScorer
    # A training row helped to set the scales that judge it, which flatters it by about this share.
    optimism: float
    knee: float = 4.0  # standard deviations; beyond this a row's oddness grows like a logarithm
    gain: float = 2.0  # of score for each nat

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
        return self.cell_scorer.suspects(profile, Cells(self.encoding, table, rows))

    def describe(self, profile: Profile, table: Table, leading: np.ndarray) -> np.ndarray:
        """Phrases or None, in the shape of `leading`, which is rows by column positions."""
        cells = Cells(self.encoding, table, slice(0, table.n_rows))
        phrases, n_phrases = np.full(leading.shape, None), np.zeros(table.n_rows, int)
        leads = table.schema.attribute_columns[:, None] == leading[:, 0]
        for suspect in self.cell_scorer.to_mention(profile, cells, leads):
            if n_phrases[suspect.row] < leading.shape[1]:
                phrases[suspect.row, n_phrases[suspect.row]] = suspect.finding.reason
                n_phrases[suspect.row] += 1
        rest = np.flatnonzero(n_phrases == 0)
        phrases[rest, 0] = as_a_whole(profile, cells, rest, leading[rest])
        phrases[(n_phrases == 0) & (self._score(cells) < _UNREMARKABLE), 0] = "nothing stands out"
        return phrases

    def predictors(self) -> dict[int, list[int]]:
        """For each attribute that is judged against others, those others."""
        return self.cell_scorer.predictors()

    def _score(self, cells: Cells, terms: np.ndarray | None = None) -> np.ndarray:
        oddness = np.zeros(cells.n_rows)
        for each in self.row_checks:
            oddness += each.oddness(cells, terms)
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

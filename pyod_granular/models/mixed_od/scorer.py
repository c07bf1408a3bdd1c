"""MixedOD's score: how odd the row is as a whole, plus the evidence against its worst cell."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from ...saving import record
from ...table import Table
from ..reasons import Profile
from .cells import Cells, Encoding
from .checks.base import RowCheck
from .evidence import Calibrated, joint_evidence
from .findings import Blame, Suspect, as_a_whole

_UNREMARKABLE = 0.5  # a score


@record("weighted row check")
@dataclass(frozen=True)
class Weighted:
    check: RowCheck
    mean: float  # over the training rows
    factor: float  # its weight, over its standard deviation there
    per_gap: float  # a missing number adds nothing to a measure; this is what a value adds

    @classmethod
    def fit(cls, check: RowCheck, cells: Cells, weight: float) -> "Weighted":
        values, gaps = check.measure(cells), cells.n_gaps - cells.n_gaps.mean()
        per_gap = max(-float(gaps @ values) / (gaps @ gaps + 1), 0)
        values = values + per_gap * cells.n_gaps
        spread = max(float(values.std()), check.least_spread)
        return cls(check, float(values.mean()), weight / spread, per_gap)

    def oddness(self, cells: Cells, terms: np.ndarray | None) -> np.ndarray:
        own = None if terms is None else np.zeros_like(terms)
        values = self.check.measure(cells, own) + self.per_gap * cells.n_gaps
        if own is not None:
            own[: cells.n_numbers] += self.per_gap * cells.gaps
            terms += self.factor * own
        return self.factor * (values - self.mean)


@record("mixed od scorer")
@dataclass(frozen=True)
class Scorer:
    encoding: Encoding
    row_checks: list[Weighted]
    cell_checks: list[Calibrated]
    quiet: float  # nats; a cell with less evidence adds nothing to its row's score
    suspect: np.ndarray  # nats, per attribute; a cell with more is probably wrong
    # A training row helped to set the scales that judge it, which flatters it by about this share.
    optimism: float
    knee: float = 4.0  # standard deviations; beyond this a row's oddness grows like a logarithm
    gain: float = 2.0  # of score for each nat
    blame: Blame = field(default_factory=Blame)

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
        evidence = joint_evidence(self.cell_checks, Cells(self.encoding, table, rows))
        doubted = rows.start + np.flatnonzero((evidence > self.suspect[:, None]).any(axis=0))
        if not len(doubted):
            return []
        cells = Cells(self.encoding, table.take(doubted), slice(0, len(doubted)))
        found = self.blame.suspects(self.cell_checks, profile, cells, self.suspect[:, None])
        return [suspect._replace(row=int(doubted[suspect.row])) for suspect in found]

    def describe(self, profile: Profile, table: Table, leading: np.ndarray) -> np.ndarray:
        """Phrases or None, in the shape of `leading`, which is rows by column positions."""
        cells = Cells(self.encoding, table, slice(0, table.n_rows))
        phrases, n_phrases = np.full(leading.shape, None), np.zeros(table.n_rows, int)
        # Less evidence will do against the cell that adds most to the score.
        leads = table.schema.attribute_columns[:, None] == leading[:, 0]
        least = np.where(leads, self.quiet / 2, self.suspect[:, None])
        for suspect in self.blame.suspects(self.cell_checks, profile, cells, least):
            if n_phrases[suspect.row] < leading.shape[1]:
                phrases[suspect.row, n_phrases[suspect.row]] = suspect.finding.reason
                n_phrases[suspect.row] += 1
        rest = np.flatnonzero(n_phrases == 0)
        phrases[rest, 0] = as_a_whole(profile, cells, rest, leading[rest])
        phrases[(n_phrases == 0) & (self._score(cells) < _UNREMARKABLE), 0] = "nothing stands out"
        return phrases

    def predictors(self) -> dict[int, list[int]]:
        """For each attribute that is judged against others, those others."""
        found: dict[int, list[int]] = defaultdict(list)
        for each in self.cell_checks:
            for target, witnesses in getattr(each.check, "witnesses", ()):
                found[target] += witnesses
        return found

    def _score(self, cells: Cells, terms: np.ndarray | None = None) -> np.ndarray:
        oddness = np.zeros(cells.n_rows)
        for each in self.row_checks:
            oddness += each.oddness(cells, terms)
        excess = np.maximum(oddness - self.knee, 0)
        evidence = joint_evidence(self.cell_checks, cells)
        worst = evidence.max(axis=0)
        alarm = self.gain * np.maximum(worst - self.quiet, 0)
        scores = oddness - excess + np.log1p(excess) + alarm
        scores += self.optimism * cells.counted * scores.clip(0, self.knee)
        if terms is not None:
            terms += _shared(alarm, evidence == worst)
            terms += _shared(scores - oddness - alarm, terms.clip(0) + 1e-9)
        return scores


def _shared(amounts: np.ndarray, parts: np.ndarray) -> np.ndarray:
    return parts * (amounts / np.maximum(parts.sum(axis=0), 1e-300))

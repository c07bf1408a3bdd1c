"""All that GuidedOD keeps of a review: it scores rows, and says which verdict they owe it to."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...saving import record
from ...table import Table
from ...table.sampling import sample_rows
from ...table.summary import Summary
from ...utils.blas import one_blas_thread
from ...utils.parallel import Workers
from ...utils.text import printable
from ..detector import Detector, leading_columns
from ..reasons import by_column, show_cells
from .confirmed import Confirmed, keys_of
from .guidance import Guidance, Judged
from .likeness import Likeness
from .prior import Prior
from .verdicts import NORMAL, OUTLIER, UNREVIEWED

MOST_TEACHERS = 1000  # the cost is cubic in them

_SAMPLE_ROWS = 1024
_ROWS_PER_TASK = 16_384
_UNLIKE_SHARE = 0.75  # of the training rows are never said to be like a given outlier
_TELLING_LIFT = 0.5  # of log-odds, beyond the median row's


@record("review")
@dataclass(frozen=True)
class Review:
    """The teachers are the reviewed rows that `guidance` learned from."""

    prior: Prior
    guidance: Guidance
    confirmed: Confirmed
    names: list[str]  # of the teachers
    least_kinship: np.ndarray  # to be called like each of them; infinite for a normal one
    least_lift: float
    reviewed: np.ndarray  # positions among the training rows
    own_parts: np.ndarray  # of their scores, which they owe to their own verdicts

    @classmethod
    def fit(
        cls,
        detector: Detector,
        summary: Summary,
        table: Table,
        scores: np.ndarray,
        verdicts: np.ndarray,
        seed: int,
        workers: Workers,
    ) -> tuple["Review", np.ndarray]:
        """From the detector's `scores` of the table. Also returns its guided scores."""
        prior = Prior.fit(detector)
        teachers, few = _teachers(verdicts, seed), sample_rows(table.n_rows, _SAMPLE_ROWS, seed)
        taught, sample = (
            Judged.of(table.take(rows), scores[rows], detector, prior) for rows in (teachers, few)
        )
        likeness = Likeness.fit(summary, sample.table, taught.table)
        is_outlier, own_parts = verdicts[teachers] == OUTLIER, np.zeros(table.n_rows)
        with one_blas_thread():
            guidance, own_parts[teachers] = Guidance.fit(likeness, taught, is_outlier)

        log_odds, keys = _log_odds_and_keys(prior, guidance, detector, table, scores, workers)
        confirmed = Confirmed.fit(keys, verdicts, log_odds)
        shifts, reviewed = confirmed.shifts(keys), np.flatnonzero(verdicts != UNREVIEWED)
        kinship = guidance.kinship(sample)
        review = cls(
            prior,
            guidance,
            confirmed,
            [printable(label) for label in table.row_labels()[teachers]],
            np.where(is_outlier, np.quantile(kinship, _UNLIKE_SHARE, axis=0), np.inf),
            float(np.median(np.einsum("ij,j", kinship, guidance.pulls))) + _TELLING_LIFT,
            reviewed,
            (own_parts + shifts)[reviewed] - confirmed.shifts(keys[reviewed], fewest=2),
        )
        return review, log_odds + shifts

    def on_other_rows(self) -> "Review":
        """The same, where the reviewed rows are not the training rows."""
        return replace(self, reviewed=self.reviewed[:0], own_parts=self.own_parts[:0])

    def scores(self, detector: Detector, table: Table, workers: Workers) -> np.ndarray:
        scores = detector.decision_function(table)
        log_odds, keys = _log_odds_and_keys(
            self.prior, self.guidance, detector, table, scores, workers
        )
        return log_odds + self.confirmed.shifts(keys)

    def held_out(self, detector: Detector, training_scores: np.ndarray) -> np.ndarray:
        """The training rows' scores, had neither they nor their verdicts been part of the fit."""
        fresh, fitted = detector.held_out_scores(), detector.decision_scores_
        change = self.prior.standings(fresh) - self.prior.standings(fitted)
        scores = training_scores + self.guidance.slope * change
        scores[self.reviewed] -= self.own_parts
        return scores

    def reasons(self, detector: Detector, table: Table) -> list[str]:
        """The detector's own reason follows ours, unless it finds the row ordinary."""
        scores = detector.decision_function(table)
        rows = Judged.of(table, scores, detector, self.prior)
        kinship = self.guidance.kinship(rows)
        is_like = kinship >= self.least_kinship
        partners = np.where(is_like, kinship, 0).argmax(axis=1)
        is_lifted = is_like.any(axis=1) & (self.guidance.lifts(rows) > self.least_lift)
        common = table.schema.sum_by_column(self.guidance.likeness.in_common(table, partners))
        cells = by_column(partial(show_cells, table), leading_columns(common, table.schema))

        reasons, verdicts = detector.reasons(table), self.confirmed.verdicts_of(keys_of(table))
        for row, verdict in enumerate(verdicts):
            if verdict != UNREVIEWED:
                ours = "confirmed normal" if verdict == NORMAL else "confirmed outlier"
            elif is_lifted[row]:
                shared = ", ".join(filter(None, cells[row]))
                ours = f"like confirmed outlier {self.names[partners[row]]} ({shared})"
            else:
                continue
            is_flagged = scores[row] > detector.threshold_
            reasons[row] = f"{ours} | {reasons[row]}" if is_flagged else ours
        return reasons


def _teachers(verdicts: np.ndarray, seed: int) -> np.ndarray:
    """All reviewed rows or, of too many, a sample in which neither verdict crowds out the other."""
    outliers, normal = (np.flatnonzero(verdicts == verdict) for verdict in (OUTLIER, NORMAL))
    most = max(MOST_TEACHERS // 2, MOST_TEACHERS - len(normal))
    outliers = outliers[sample_rows(len(outliers), most, seed)]
    return np.append(
        outliers, normal[sample_rows(len(normal), MOST_TEACHERS - len(outliers), seed)]
    )


def _log_odds_and_keys(
    prior: Prior,
    guidance: Guidance,
    detector: Detector,
    table: Table,
    scores: np.ndarray,
    workers: Workers,
) -> tuple[np.ndarray, np.ndarray]:
    def of_rows(rows: slice) -> tuple[np.ndarray, np.ndarray]:
        part = table.take(np.arange(rows.start, rows.stop))
        return guidance.log_odds(Judged.of(part, scores[rows], detector, prior)), keys_of(part)

    blocks = table.row_spans(_ROWS_PER_TASK)
    log_odds, keys = zip(*workers.map(of_rows, blocks, "Comparing"), strict=True)
    return np.concatenate(log_odds), np.concatenate(keys)

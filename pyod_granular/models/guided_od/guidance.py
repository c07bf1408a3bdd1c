"""Learn from verdicts: a Gaussian process classifier whose prior mean is the detector's ranking."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from ...saving import record
from ...table import Table
from ..detector import Detector
from .likeness import Likeness
from .prior import Prior

# Before any verdict, the log-odds of an outlier are _SLOPE * standing + _OFFSET.
_SLOPE, _OFFSET = 1.0, -2.0
_LEAST_SLOPE = 0.5  # verdicts never turn the detector's ranking over
# The prior variance of each part of the log-odds.
_OF_SLOPE, _OF_OFFSET, _OF_LIKENESS, _OF_REASONS = 1.5, 2.0, 50.0, 5.0
_N_STEPS, _LEAST_CURVATURE = 10, 0.05  # the second keeps Newton's steps from overshooting


class Judged(NamedTuple):
    """Some rows, with what the detector says of them."""

    table: Table
    standings: np.ndarray
    reasons: np.ndarray

    @classmethod
    def of(cls, table: Table, scores: np.ndarray, detector: Detector, prior: Prior) -> "Judged":
        standings = prior.standings(scores)
        return cls(table, standings, prior.reasons(detector, table, standings))


@record("guidance")
@dataclass(frozen=True)
class Guidance:
    """Log-odds: a line in the row's standing, plus each reviewed row's pull times their kinship.

    Two rows are kin as far as they are alike, or listed for the same reasons.
    """

    likeness: Likeness
    reasons: np.ndarray  # of the reviewed rows
    pulls: np.ndarray
    slope: float
    offset: float
    likeness_weight: float = _OF_LIKENESS
    reasons_weight: float = _OF_REASONS

    @classmethod
    def fit(
        cls, likeness: Likeness, reviewed: Judged, is_outlier: np.ndarray
    ) -> tuple["Guidance", np.ndarray]:
        """Also what each row's own verdict adds to its log-odds."""
        standings, reasons = reviewed.standings, reviewed.reasons
        covariance = _OF_OFFSET + cls(likeness, reasons, np.empty(0), 0, 0).kinship(reviewed)
        with_slope = covariance + _OF_SLOPE * np.outer(standings, standings)
        pulls, _ = _laplace(with_slope, _SLOPE * standings + _OFFSET, is_outlier)
        slope = max(_SLOPE + _OF_SLOPE * float(pulls @ standings), _LEAST_SLOPE)
        pulls, noise = _laplace(covariance, slope * standings + _OFFSET, is_outlier)
        own = pulls * (1 / np.linalg.inv(covariance + np.diag(noise)).diagonal() - noise)
        return cls(likeness, reasons, pulls, slope, _OFFSET + _OF_OFFSET * float(pulls.sum())), own

    def kinship(self, rows: Judged) -> np.ndarray:
        """Rows by reviewed rows."""
        shared = np.einsum("ij,kj", rows.reasons, self.reasons)
        return self.likeness_weight * self.likeness.of(rows.table) + self.reasons_weight * shared

    def log_odds(self, rows: Judged) -> np.ndarray:
        return self.slope * rows.standings + self.offset + self.lifts(rows)

    def lifts(self, rows: Judged) -> np.ndarray:
        """`kinship` times `pulls`, without that matrix."""
        by_column = (self.pulls[:, None] * self.reasons).sum(axis=0)
        by_reasons = self.reasons_weight * (rows.reasons * by_column).sum(axis=1)
        return by_reasons + self.likeness.weighted_sums(
            rows.table, self.likeness_weight * self.pulls
        )


def _laplace(
    covariance: np.ndarray, means: np.ndarray, is_outlier: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The pulls at the posterior's mode, and the variances of the verdicts' stand-ins there."""
    pulls = np.zeros(len(means))
    for _ in range(_N_STEPS):
        lifts = covariance @ pulls
        chances = expit(means + lifts)
        noise = 1 / np.maximum(chances * (1 - chances), _LEAST_CURVATURE)
        pulls = np.linalg.solve(covariance + np.diag(noise), lifts + noise * (is_outlier - chances))
    return pulls, noise

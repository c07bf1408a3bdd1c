"""What the detector alone says of a row: how high it ranks, and why."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from ...metric.robust import tamed
from ...saving import record
from ...table import Table
from ..detector import Detector, mean_and_deviation
from ..mixed_ensemble import MixedEnsemble

_KNOTS = np.linspace(-5, 5, 101)  # in standard deviations
_LISTED_SHARE, _MOST_LISTED = 0.1, 2000  # of the training rows


@record("prior")
@dataclass(frozen=True)
class Prior:
    """A row's standing is the normal quantile of its score's rank, which suits every detector."""

    scores: np.ndarray  # rising
    quantiles: np.ndarray
    mean: float
    spread: float
    listed: float  # the standing from which a row's reasons count
    # This share of the standing follows the score itself, so that it rises beyond the top rank.
    by_score: float = 0.2
    ramp: float = 0.5  # reasons count in full this far above `listed`
    knee: float = 2.0  # standard deviations; beyond this the score counts like a logarithm

    @classmethod
    def fit(cls, detector: Detector) -> "Prior":
        rising = np.sort(detector.decision_scores_)
        scores = np.unique(rising[(ndtr(_KNOTS) * len(rising)).astype(np.intp)])
        ranks = (rising.searchsorted(scores) + 1 + rising.searchsorted(scores, "right")) / 2
        # An ensemble's reasons would cost a scoring per column.
        share = min(_LISTED_SHARE, _MOST_LISTED / len(rising))
        listed = np.inf if isinstance(detector, MixedEnsemble) else float(ndtri(1 - share))
        quantiles = ndtri(ranks / (len(rising) + 1))
        mean, spread = mean_and_deviation(detector.decision_scores_)
        return cls(scores, quantiles, mean, spread or 1.0, listed)

    def standings(self, scores: np.ndarray) -> np.ndarray:
        by_rank = np.interp(scores, self.scores, self.quantiles)
        standard = tamed((scores - self.mean) / self.spread, self.knee)
        return by_rank + self.by_score * (standard - by_rank)

    def reasons(self, detector: Detector, table: Table, standings: np.ndarray) -> np.ndarray:
        """Rows by columns: those that raise a listed row's score, as a unit vector. Otherwise 0."""
        reasons = np.zeros((table.n_rows, len(table.schema.columns)))
        if len(rows := np.flatnonzero(standings > self.listed)):
            raising = np.ascontiguousarray(detector.explain(table.take(rows))).clip(0)
            lengths = np.minimum((standings[rows] - self.listed) / self.ramp, 1)
            reasons[rows] = raising * (lengths / (np.linalg.norm(raising, axis=1) + 1e-12))[:, None]
        return reasons

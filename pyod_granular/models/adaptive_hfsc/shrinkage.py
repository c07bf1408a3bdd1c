"""Join what the neighbours and the additive model say into one answer."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from ...saving import record
from ..voters import exp_shares
from .examples import Sample

TINY = 1e-12
_SLOPE_SPREAD = 0.6  # the prior's, on a class's log odds for one unit of remoteness


class Evidence(NamedTuple):
    """Queries by classes. Each row adds up to 1, or to 0 where there are no neighbours."""

    additive: np.ndarray  # the additive model's probabilities
    observed: np.ndarray  # the shares of the neighbours' votes
    expected: np.ndarray  # the shares that the additive model expects of the same neighbours


@record("remoteness")
@dataclass(frozen=True)
class Remoteness:
    """The standardised logarithm of the distance to the nearest neighbour.

    A class that is a scatter of outliers wins no vote, even at its own rows. What marks those is
    that their neighbours are far away.
    """

    offset: float  # added to a distance, so that near copies do not stretch the scale
    limits: np.ndarray  # the least and the greatest distance in training
    mean: float
    spread: float

    @classmethod
    def fit(cls, distances: np.ndarray) -> "Remoteness":
        offset = distances.mean() / 10 or 1.0
        logs, limits = np.log(distances + offset), np.array([distances.min(), distances.max()])
        return cls(float(offset), limits, float(logs.mean()), max(float(logs.std()), 0.01))

    def of(self, distances: np.ndarray) -> np.ndarray:
        return (np.log(distances.clip(*self.limits) + self.offset) - self.mean) / self.spread


@record("shrinkage")
@dataclass(frozen=True)
class Shrinkage:
    """Probabilities in proportion to additive**a * (observed + s)**b / (expected + s)**c.

    The divisor keeps what both the neighbours and the additive model know from counting twice.
    Each class has a further factor, exp(slope * remoteness).
    """

    powers: np.ndarray  # a, b and -c
    smoothing: float  # s
    slopes: np.ndarray

    @classmethod
    def fit(
        cls, evidence: Evidence, remoteness: np.ndarray, sample: Sample
    ) -> tuple["Shrinkage", float]:
        """The best for held-out evidence, and its loss."""
        n_classes = evidence.additive.shape[1]
        usual = np.r_[0.8, 0.7, -0.5, np.log(0.1), np.zeros(n_classes)]
        spread = np.r_[0.18, 0.18, 0.18, 0.7, np.full(n_classes, _SLOPE_SPREAD)]
        own = sample.labels, np.arange(len(sample.labels))
        by_class = np.ascontiguousarray(np.transpose(evidence, (0, 2, 1)))

        def loss(deviations: np.ndarray) -> tuple[float, np.ndarray]:
            powers, log_smoothing, slopes = np.split(usual + spread * deviations, [3, 4])
            smoothing = np.exp(log_smoothing[0])
            bases = _smoothed(by_class, smoothing)
            logs = np.log(bases)
            logits = np.einsum("e,ecq", powers, logs) + np.outer(slopes, remoteness)
            errors = exp_shares(logits, axis=0)
            right = errors[own]
            errors[own] -= 1
            errors *= sample.weights * right / (right + 1e-4)  # hopeless rows do not steer
            gradient = np.r_[
                np.einsum("ecq,cq", logs, errors),
                smoothing * np.einsum("e,ecq->", powers[1:], errors / bases[1:]),
                np.einsum("cq,q", errors, remoteness),
            ]
            value = (deviations**2).sum() / 2 - (sample.weights * np.log(right + 1e-4)).sum()
            return value, gradient * spread + deviations

        limits = np.array([(0, 4), (0, 4), (-4, 0), (-12, 2), *[(-8, 8)] * n_classes])
        bounds = (limits - usual[:, None]) / spread[:, None]
        best = minimize(
            loss, 0 * usual, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-5}
        )
        found = usual + spread * best.x
        return cls(found[:3], float(np.exp(found[3])), found[4:]), best.fun

    def probabilities(self, evidence: Evidence, remoteness: np.ndarray) -> np.ndarray:
        logs = np.log(_smoothed(np.array(evidence), self.smoothing))
        logs *= self.powers[:, None, None]
        return exp_shares(logs.sum(axis=0) + np.outer(remoteness, self.slopes), axis=1)


def _smoothed(evidence: np.ndarray, smoothing: float) -> np.ndarray:
    return evidence + np.array([TINY, smoothing, smoothing])[:, None, None]

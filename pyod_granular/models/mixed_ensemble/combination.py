"""Join the members' scores into one."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...saving import record

# Within each bucket of members, then across the buckets.
COMBINATIONS: dict[str, tuple[Any, Any]] = {
    "average": (None, np.mean),
    "maximum": (None, np.max),
    "median": (None, np.median),
    "aom": (np.max, np.mean),
    "moa": (np.mean, np.max),
}


@record("combination")
@dataclass(frozen=True)
class Combination:
    """Scores are members by rows. Each member's are standardised and weighted first."""

    name: str
    means: np.ndarray
    factors: np.ndarray
    buckets: list[np.ndarray]  # of the members whose weight is not 0

    @classmethod
    def fit(
        cls,
        name: str,
        scores: np.ndarray,
        weights: Any,
        n_buckets: int | None,
        rng: np.random.Generator,
    ) -> "Combination":
        weights = np.ones(len(scores)) if weights is None else np.array(weights, float)
        factors = weights / weights[weights > 0].mean() / spreads(scores)
        voters = np.flatnonzero(weights)
        n_buckets = min(n_buckets or round(len(voters) ** 0.5), len(voters))
        buckets = np.array_split(rng.permutation(voters), n_buckets)
        return cls(name, scores.mean(axis=1), factors, buckets)

    def join(self, scores: np.ndarray) -> np.ndarray:
        standard = (scores - self.means[:, None]) * self.factors[:, None]
        within, across = COMBINATIONS[self.name]
        if within is None:
            return across(standard[np.concatenate(self.buckets)], axis=0)
        return across([within(standard[bucket], axis=0) for bucket in self.buckets], axis=0)


def spreads(scores: np.ndarray) -> np.ndarray:
    """Each member's standard deviation, or 1 where its scores are all equal."""
    return np.where(np.ptp(scores, axis=1) > 0, scores.std(axis=1), 1)

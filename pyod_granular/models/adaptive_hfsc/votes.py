"""From a row's neighbours to class probabilities, in two steps that leave-one-out votes calibrate.

1. The neighbours that differ from the row vote. Their shares are shrunk toward the additive model.
2. Training rows that equal it update the result, as counts update a Dirichlet prior.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import softmax

from ...neighbours import TIE, Pairs
from ...saving import record
from ...table import Table
from ...utils.parallel import Workers
from ..voters import Voters
from .additive import AdditiveModel, fit_additive
from .examples import Examples, Sample

_SIZES = (2, 5, 10, 20, 40, 56)
_USUAL_SIZE, _SIZE_PULL = 20, 0.5  # a prior on log k, for tables too small to tell
_MOST_ANCHORS, _MOST_CELLS = 2000, 200_000  # the cells are anchors times classes
_FLOOR = 0.002  # the part of every answer that is the class shares
_TINY = 1e-12


class Evidence(NamedTuple):
    """Queries by classes. Each row adds up to 1, or to 0 where there are no neighbours."""

    additive: np.ndarray  # the additive model's probabilities
    observed: np.ndarray  # the shares of the neighbours' votes
    expected: np.ndarray  # the shares that the additive model expects of the same neighbours


@record("shrinkage")
@dataclass(frozen=True)
class Shrinkage:
    """Probabilities in proportion to additive**a * (observed + s)**b / (expected + s)**c.

    The divisor keeps what both the neighbours and the additive model know from counting twice.
    """

    powers: np.ndarray  # a, b and -c
    smoothing: float  # s

    @classmethod
    def fit(cls, evidence: Evidence, sample: Sample) -> tuple["Shrinkage", float]:
        """The best for held-out evidence, and its loss."""
        usual, spread = np.array([0.8, 0.7, -0.5, np.log(0.1)]), np.array([0.18, 0.18, 0.18, 0.7])
        own = sample.labels, np.arange(len(sample.labels))
        by_class = np.ascontiguousarray(np.transpose(evidence, (0, 2, 1)))

        def loss(deviations: np.ndarray) -> tuple[float, np.ndarray]:
            *powers, log_smoothing = usual + spread * deviations
            smoothing = np.exp(log_smoothing)
            bases = _smoothed(by_class, smoothing)
            logs = np.log(bases)
            errors = softmax(np.einsum("e,ecq", powers, logs), axis=0)
            right = errors[own]
            errors[own] -= 1
            errors *= sample.weights * right / (right + 1e-4)  # hopeless rows do not steer
            slopes = np.append(
                np.einsum("ecq,cq", logs, errors),
                smoothing * np.einsum("e,ecq->", powers[1:], errors / bases[1:]),
            )
            value = (deviations**2).sum() / 2 - (sample.weights * np.log(right + 1e-4)).sum()
            return value, slopes * spread + deviations

        limits = np.array([(0, 4), (0, 4), (-4, 0), (-12, 2)])
        bounds = (limits - usual[:, None]) / spread[:, None]
        best = minimize(
            loss, np.zeros(4), jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-5}
        )
        found = usual + spread * best.x
        return cls(found[:3], float(np.exp(found[3]))), best.fun

    def probabilities(self, evidence: Evidence) -> np.ndarray:
        logs = np.log(_smoothed(np.array(evidence), self.smoothing))
        return softmax((self.powers[:, None, None] * logs).sum(axis=0), axis=1)


def _smoothed(evidence: np.ndarray, smoothing: float) -> np.ndarray:
    return evidence + np.array([_TINY, smoothing, smoothing])[:, None, None]


@record("witnesses")
@dataclass(frozen=True)
class Witnesses:
    """The two sources of evidence: the voters, and the additive model."""

    voters: Voters
    vote_weights: np.ndarray  # of each voter
    additive: AdditiveModel
    held_out: np.ndarray  # each point's additive probabilities, from a fit that lacks it

    @cached_property
    def _observed(self) -> csr_array:
        return self.voters.by_point(self.vote_weights)

    @cached_property
    def _expected(self) -> np.ndarray:
        weights = np.bincount(self.voters.points, self.vote_weights)
        return self.voters.neighbours.with_pools(weights[:, None] * self.held_out)

    def evidence(self, pairs: Pairs, queries: np.ndarray, sizes: list[int]) -> list[Evidence]:
        """For each number of neighbours. Points that equal a query have no part in it."""
        additive = self.additive.probabilities(queries)
        nearest = pairs.take(pairs.edges()[:-1])
        known = nearest.distances <= TIE
        additive[known] = self.held_out[nearest.points[known]]
        others, found = pairs.without_matches(), []
        for k in sizes:
            closeness = others.closeness(k)
            sums = (others.weighted_sums(closeness, m) for m in (self._observed, self._expected))
            found.append(Evidence(additive, *map(_as_shares, sums)))
        return found

    def matches(self, pairs: Pairs) -> np.ndarray:
        """The weight of each class among the training rows that equal each query."""
        return pairs.weighted_sums(pairs.distances <= TIE, self.voters.class_weights)


@record("calibrated votes")
@dataclass(frozen=True)
class CalibratedVotes:
    witnesses: Witnesses
    k: int
    shrinkage: Shrinkage
    prior_rows: float  # how many equal rows the first step's answer is worth
    floor: np.ndarray  # added to each class's probability
    class_factors: np.ndarray

    @classmethod
    def fit(
        cls, examples: Examples, class_factors: np.ndarray, workers: Workers
    ) -> "CalibratedVotes":
        voters, neighbours = examples.voters, examples.voters.neighbours
        witnesses = Witnesses(voters, examples.weights, *fit_additive(examples))
        sizes = [k for k in _SIZES if k < len(neighbours.points) - 1] or [1]
        sample = examples.sample(np.clip(_MOST_CELLS // voters.n_classes, 200, _MOST_ANCHORS))

        def gather(pairs: Pairs, queries: np.ndarray) -> np.ndarray:
            return np.moveaxis(np.array(witnesses.evidence(pairs, queries, sizes)), 2, 0)

        gathered = neighbours.search(
            neighbours.points[sample.points], sizes[-1] + 2, gather, workers
        )
        by_size = [Evidence(*arrays) for arrays in np.moveaxis(gathered, 0, 2)]
        shrinkages, losses = zip(*(Shrinkage.fit(each, sample) for each in by_size), strict=True)
        priors = _SIZE_PULL * np.log(np.divide(sizes, _USUAL_SIZE)) ** 2
        best = np.round(losses + priors, 6).argmin()
        prior_rows = _prior_rows(shrinkages[best].probabilities(by_size[best]), voters, sample)
        floor = _FLOOR * examples.class_shares
        return cls(witnesses, sizes[best], shrinkages[best], prior_rows, floor, class_factors)

    @property
    def voters(self) -> Voters:
        return self.witnesses.voters

    def probabilities(self, table: Table, workers: Workers) -> np.ndarray:
        def answer(pairs: Pairs, queries: np.ndarray) -> np.ndarray:
            (evidence,) = self.witnesses.evidence(pairs, queries, [self.k])
            prior = self.prior_rows * self.shrinkage.probabilities(evidence)
            posterior = _as_shares(prior + self.witnesses.matches(pairs))
            return _as_shares((posterior + self.floor) * self.class_factors)

        # One more for the edge of the neighbourhood, and one for a point that equals the query.
        return self.voters.neighbours.search(table, self.k + 2, answer, workers)


def _prior_rows(first_step: np.ndarray, voters: Voters, sample: Sample) -> float:
    """The value that best predicts each repeated row from the others that equal it."""
    at_points, own = voters.class_weights[sample.points].toarray(), np.arange(len(first_step))
    left_out = np.minimum(at_points[own, sample.labels], 1)
    agreeing, others = at_points[own, sample.labels] - left_out, at_points.sum(axis=1) - left_out
    right = first_step[own, sample.labels] + _TINY

    def loss(log_rows: float) -> float:
        rows = np.exp(log_rows)
        chances = (agreeing + rows * right) / (others + rows)
        return (log_rows / 2) ** 2 / 2 - (sample.weights * np.log(chances)).sum()

    grid = np.arange(-6, 8, 0.25)
    return float(np.exp(grid[np.round([loss(each) for each in grid], 6).argmin()]))


def _as_shares(totals: np.ndarray) -> np.ndarray:
    sums = totals.sum(axis=1, keepdims=True)
    return totals / np.where(sums > 0, sums, 1)

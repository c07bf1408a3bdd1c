"""From a row's neighbours to class probabilities, in two steps that leave-one-out votes calibrate.

1. The neighbours that differ from the row vote. Their shares are shrunk toward the additive model.
2. Training rows that equal it update the result, as counts update a Dirichlet prior.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from ...neighbours import TIE, Pairs, as_dense
from ...saving import record
from ...table import Table
from ...utils.parallel import SERIAL, Workers
from ..explainer import Choice
from ..voters import Voters, as_shares
from .additive import AdditiveModel, fit_additive
from .examples import Examples, Sample
from .shrinkage import TINY, Evidence, Remoteness, Shrinkage

_SIZES = (2, 5, 10, 20, 40, 56)
_USUAL_SIZE, _SIZE_PULL = 20, 0.5  # a prior on log k, for tables too small to tell
_MOST_ANCHORS, _MOST_CELLS = 2000, 200_000  # the cells are anchors times classes
_FLOOR = 0.002  # the part of every answer that is the class shares


@record("witnesses")
@dataclass(frozen=True)
class Experts:
    """The two sources of evidence: the voters, and the additive model."""

    voters: Voters
    vote_weights: np.ndarray  # of each voter
    additive: AdditiveModel
    held_out: np.ndarray  # each point's additive probabilities, from a fit that lacks it

    @cached_property
    def _observed(self) -> np.ndarray | csr_array:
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
            found.append(Evidence(additive, *map(as_shares, sums)))
        return found

    def matches(self, pairs: Pairs) -> np.ndarray:
        """The weight of each class among the training rows that equal each query."""
        return pairs.weighted_sums(pairs.distances <= TIE, self.voters.class_weights)


@record("calibrated votes")
@dataclass(frozen=True)
class CalibratedVotes:
    experts: Experts
    k: int
    remoteness: Remoteness
    shrinkage: Shrinkage
    prior_rows: float  # how many equal rows the first step's answer is worth
    floor: np.ndarray  # added to each class's probability
    class_factors: np.ndarray

    @classmethod
    def fit(
        cls, examples: Examples, class_factors: np.ndarray, workers: Workers
    ) -> "CalibratedVotes":
        voters, neighbours = examples.voters, examples.voters.neighbours
        experts = Experts(voters, examples.weights, *fit_additive(examples))
        sizes = [k for k in _SIZES if k < len(neighbours.points) - 1] or [1]
        sample = examples.sample(np.clip(_MOST_CELLS // voters.n_classes, 200, _MOST_ANCHORS))

        def gather(pairs: Pairs, queries: np.ndarray) -> np.ndarray:
            evidence = np.moveaxis(np.array(experts.evidence(pairs, queries, sizes)), 2, 0)
            return np.column_stack([_nearest_other(pairs), evidence.reshape(len(queries), -1)])

        gathered = neighbours.search(
            neighbours.points[sample.points], sizes[-1] + 2, gather, workers
        )
        remoteness = Remoteness.fit(gathered[:, 0])
        remote = remoteness.of(gathered[:, 0])
        gathered = gathered[:, 1:].reshape(len(remote), len(sizes), -1, voters.n_classes)
        by_size = [Evidence(*arrays) for arrays in np.moveaxis(gathered, 0, 2)]
        fitters = workers if by_size[0].additive.size > _MOST_CELLS // 4 else SERIAL
        fits = fitters.map(lambda evidence: Shrinkage.fit(evidence, remote, sample), by_size)
        shrinkages, losses = zip(*fits, strict=True)
        priors = _SIZE_PULL * np.log(np.divide(sizes, _USUAL_SIZE)) ** 2
        best = np.round(losses + priors, 6).argmin()
        k, shrinkage = sizes[best], shrinkages[best]
        prior_rows = _prior_rows(shrinkage.probabilities(by_size[best], remote), voters, sample)
        floor = _FLOOR * examples.class_shares
        return cls(experts, k, remoteness, shrinkage, prior_rows, floor, class_factors)

    @property
    def voters(self) -> Voters:
        return self.experts.voters

    def probabilities(self, table: Table, workers: Workers) -> np.ndarray:
        def answer(pairs: Pairs, queries: np.ndarray) -> np.ndarray:
            prior = self.prior_rows * self._first_step(pairs, queries)
            posterior = as_shares(prior + self.experts.matches(pairs))
            return as_shares((posterior + self.floor) * self.class_factors)

        # One more for the edge of the neighbourhood, and one for a point that equals the query.
        return self.voters.neighbours.search(table, self.k + 2, answer, workers)

    def without_equals(self, queries: np.ndarray, workers: Workers) -> np.ndarray:
        """The probabilities without the training rows that equal a query, or class weights."""
        return self.voters.neighbours.search(queries, self.k + 2, self._first_step, workers)

    def parts(self, queries: np.ndarray, choice: Choice, margins: np.ndarray) -> np.ndarray:
        """Each coordinate's part in the log odds of a choice, beyond those of the average point.

        The additive model's parts are exact. What the neighbours add to them is shared among the
        coordinates whose margins point the same way.
        """
        additive, (classes, rivals, log_odds) = self.experts.additive, choice
        power, means = self.shrinkage.powers[0], self._mean_parts
        parts = power * (additive.parts(queries, classes, rivals) - means[classes] + means[rivals])
        factors = np.log(self.class_factors.clip(TINY))
        usual = power * (additive.intercepts + means.sum(axis=1)) + factors
        rest = (log_odds - usual[classes] + usual[rivals] - parts.sum(axis=1))[:, None]
        weights = self.voters.neighbours.space.weights  # they decide where no margin does
        return parts + rest * as_shares(np.maximum(margins * np.sign(rest), 0) + 1e-6 * weights)

    @cached_property
    def _mean_parts(self) -> np.ndarray:
        weights = np.bincount(self.voters.points, self.experts.vote_weights)
        return self.experts.additive.mean_parts(self.voters.neighbours.points, weights)

    def _first_step(self, pairs: Pairs, queries: np.ndarray) -> np.ndarray:
        (evidence,) = self.experts.evidence(pairs, queries, [self.k])
        return self.shrinkage.probabilities(evidence, self.remoteness.of(_nearest_other(pairs)))


def _nearest_other(pairs: Pairs) -> np.ndarray:
    """Each query's distance to the nearest point that does not equal it."""
    return pairs.without_matches().kth_distance(1)[pairs.edges()[:-1]]


def _prior_rows(first_step: np.ndarray, voters: Voters, sample: Sample) -> float:
    """The value that best predicts each repeated row from the others that equal it."""
    at_points, own = as_dense(voters.class_weights[sample.points]), np.arange(len(first_step))
    left_out = np.minimum(at_points[own, sample.labels], 1)
    agreeing, others = at_points[own, sample.labels] - left_out, at_points.sum(axis=1) - left_out
    right = first_step[own, sample.labels] + TINY

    def loss(log_rows: float) -> float:
        rows = np.exp(log_rows)
        chances = (agreeing + rows * right) / (others + rows)
        return (log_rows / 2) ** 2 / 2 - (sample.weights * np.log(chances)).sum()

    grid = np.arange(-6, 8, 0.25)
    return float(np.exp(grid[np.round([loss(each) for each in grid], 6).argmin()]))

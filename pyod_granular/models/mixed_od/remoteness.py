"""A row's mean distance to the nearest row of small random groups. It is linear in the rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...metric.distance import Metric, difference, fill_distances
from ...saving import record
from ...utils.jit import kernel

_GROUP = 16  # small, so that a tight cluster of outliers is seldom in a group
_N_MEMBERS = 512


@record("remoteness")
@dataclass(frozen=True)
class Remoteness:
    members: np.ndarray  # attributes by members; a group is a run of them
    sources: np.ndarray  # a small table's rows serve in several groups
    n_numbers: int

    @classmethod
    def fit(
        cls, points: np.ndarray, eligible: np.ndarray, n_numbers: int, seed: int
    ) -> "Remoteness":
        rng = np.random.default_rng(seed)
        rounds = [rng.permutation(eligible) for _ in range(-(-_N_MEMBERS // len(eligible)))]
        sources = np.concatenate(rounds)[:_N_MEMBERS]
        return cls(np.ascontiguousarray(points[sources].T), sources, n_numbers)

    @cached_property
    def _rule(self) -> Metric:
        matched = np.arange(len(self.members)) >= self.n_numbers
        return Metric(
            np.ones(len(matched)), matched, np.array([0, len(matched)]), np.array([False])
        )

    def distances(self, points: np.ndarray, terms: np.ndarray | None = None) -> np.ndarray:
        """Each attribute's part of the result is added to `terms`, if given."""
        return _nearest_in_groups(points, self.members, self.sources, self._rule, terms)


@kernel
def _nearest_in_groups(
    points: np.ndarray,
    members: np.ndarray,
    sources: np.ndarray,
    rule: Metric,
    terms: np.ndarray | None,
) -> np.ndarray:
    means, block, share = np.zeros(len(points)), np.empty((16, _N_MEMBERS)), _GROUP / _N_MEMBERS
    for row in range(len(points)):
        if row % len(block) == 0:
            fill_distances(points[row : row + len(block)], members, rule, block)
        distances = block[row % len(block)]
        _leave_out_itself(distances, sources)
        for first in range(0, _N_MEMBERS, _GROUP):
            least = np.inf
            for member in range(_GROUP):
                least = min(least, distances[np.uint64(first + member)])
            if least == np.inf:  # the row is all that the group has
                continue
            means[row] += share * least
            if terms is not None:
                nearest = first
                while distances[nearest] > least:
                    nearest += 1
                for a in range(len(members)):
                    gap = difference(points[row, a], members[a, nearest], rule.by_equality[a])
                    terms[row, a] += share * gap
    return means


@kernel
def _leave_out_itself(distances: np.ndarray, sources: np.ndarray) -> None:
    """A row equal to a member is taken to be that member, so training rows get no discount."""
    itself = _N_MEMBERS
    for member in range(_N_MEMBERS):
        itself = min(itself, member if distances[member] == 0 else _N_MEMBERS)
    if itself < _N_MEMBERS:
        for member in range(_N_MEMBERS):
            distances[member] = np.inf if sources[member] == sources[itself] else distances[member]

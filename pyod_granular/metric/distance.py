"""The per-attribute difference, and the distances between rows that are built from it."""

from typing import NamedTuple

import numpy as np

from ..utils.jit import kernel


class Rule(NamedTuple):
    """A distance: the sum, over groups of attributes, of a norm of weighted differences."""

    weights: np.ndarray
    matched: np.ndarray  # compared by equality
    edges: np.ndarray  # where each group begins, then where the last one ends
    euclidean: np.ndarray  # for each group; otherwise its norm is the plain sum

    def group(self, number: int) -> "Rule":
        one = slice(number, number + 1)
        return self._replace(edges=self.edges[number : number + 2], euclidean=self.euclidean[one])


@kernel
def difference(a: float, b: float, matched: bool) -> float:
    """d_a of two scaled values or codes. NaN is 0 from NaN and 1 from anything else."""
    gap = abs(a - b)
    if gap != gap:
        return 1.0 if (a == a) | (b == b) else 0.0
    return 1.0 if matched & (gap > 0) else gap


@kernel
def distance(a: np.ndarray, b: np.ndarray, rule: Rule) -> float:
    total = 0.0
    for group in range(len(rule.euclidean)):
        norm, euclidean = 0.0, rule.euclidean[group]
        for place in range(np.uint64(rule.edges[group]), np.uint64(rule.edges[group + 1])):
            term = rule.weights[place] * difference(a[place], b[place], rule.matched[place])
            norm += term * term if euclidean else term
        total += np.sqrt(norm) if euclidean else norm
    return total


@kernel
def fill_distances(points: np.ndarray, columns: np.ndarray, rule: Rule, out: np.ndarray) -> None:
    """`distance` from each point to each column, with the loops turned so that they vectorise."""
    for first in range(0, columns.shape[1], 512):
        norms = np.empty(min(512, columns.shape[1] - first))
        for row in range(len(points)):
            totals = out[row, first : first + len(norms)]
            totals[:] = 0
            for group in range(len(rule.euclidean)):
                norms[:], euclidean = 0, rule.euclidean[group]
                for place in range(rule.edges[group], rule.edges[group + 1]):
                    value, others = points[row, place], columns[place, first:]
                    weight, matched = rule.weights[place], rule.matched[place]
                    for other in range(len(norms)):
                        term = weight * difference(value, others[other], matched)
                        norms[other] += term * term if euclidean else term
                for other in range(len(norms)):
                    totals[other] += np.sqrt(norms[other]) if euclidean else norms[other]

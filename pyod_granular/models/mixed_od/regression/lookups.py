"""Choose and fit a regression's effects by category."""

from math import isnan
from typing import NamedTuple

import numpy as np

from ....utils.jit import kernel
from .problem import Problem, mean_size, quantile

_LEAST_GROUP = 4


class Lookup(NamedTuple):
    position: int  # in `Problem.levels`
    effects: np.ndarray
    is_known: np.ndarray
    fitted: np.ndarray


def best_lookup(
    problem: Problem, residuals: np.ndarray, floor: float, used: list[Lookup]
) -> Lookup | None:
    size = mean_size(residuals)
    if size < floor / 2 or size == np.inf or len(used) == len(problem.discrete):
        return None
    shares = explained_shares(residuals.clip(-6 * size, 6 * size), problem.levels, problem.n_levels)
    shares[[lookup.position for lookup in used]] = 0
    best = np.lexsort([problem.n_levels, -shares.round(9)])[0]
    return fit_lookup(problem, best, residuals) if shares[best] > 0.15 else None


@kernel
def explained_shares(values: np.ndarray, levels: np.ndarray, n_levels: np.ndarray) -> np.ndarray:
    """The share of the variance that each attribute's groups explain, beyond what chance would."""
    shares = np.zeros(len(levels))
    for attribute in range(len(levels)):
        moments = np.zeros((n_levels[attribute], 3))
        for row in range(len(values)):
            if not isnan(values[row]):
                group = np.uint32(levels[attribute, row])
                moments[group, 0] += 1
                moments[group, 1] += values[row]
                moments[group, 2] += values[row] * values[row]
        n_rows = total = squares = within = 0.0
        for level in range(len(moments)):
            n_rows, total = n_rows + moments[level, 0], total + moments[level, 1]
            squares += moments[level, 2]
        mean = total / n_rows
        for level in range(len(moments)):
            count, own, own_squares = moments[level, 0], moments[level, 1], moments[level, 2]
            if count >= _LEAST_GROUP:
                within += (own_squares - own * own / count) * (count + 1) / (count - 1)
            else:
                within += own_squares - 2 * mean * own + count * mean * mean
        shares[attribute] = 1 - (within + 1e-12) / (squares - total * mean + 1e-12)
    return shares


def fit_lookup(problem: Problem, position: int, residuals: np.ndarray) -> Lookup:
    """Each group's median, or the overall one for a small group."""
    present = ~np.isnan(residuals)
    levels, values = problem.levels[position, present], residuals[present]
    ordered = values[np.argsort(levels + np.arctan(values) / 4)]
    counts = np.bincount(levels, minlength=problem.n_levels[position])
    is_known = counts >= _LEAST_GROUP
    firsts, sizes = (counts.cumsum() - counts)[is_known], counts[is_known]
    effects = np.full(len(counts), quantile(values, 0.5) if len(values) else 0.0)
    effects[is_known] = (ordered[firsts + (sizes - 1) // 2] + ordered[firsts + sizes // 2]) / 2
    return Lookup(position, effects, is_known, effects[problem.levels[position]])


def slopes_within(problem: Problem, position: int) -> np.ndarray:
    """Of the target on all features, each less its group's mean. Far rows are weighted down."""
    levels, both = problem.levels[position], np.vstack([problem.features, problem.values])
    weights = 1e-3 ** problem.gaps.any(axis=0)
    for is_final in (False, True):
        sizes = np.bincount(levels, weights)
        means = [np.bincount(levels, weights * each) for each in both] / np.maximum(sizes, 1e-9)
        centred = both - means.take(levels, axis=1)
        gram = (centred * weights) @ centred.T
        slopes = np.linalg.solve(gram[:-1, :-1] + 1e-3 * np.eye(len(both) - 1), gram[:-1, -1])
        if not is_final:
            errors = np.abs(centred[-1] - slopes @ centred[:-1])
            weights /= 1 + (errors / (2 * quantile(errors, 0.85) + 1e-6)) ** 2
    return slopes

"""Choose and fit a regression's numbers and products of numbers."""

from typing import NamedTuple

import numpy as np

from ....utils.jit import kernel
from .problem import Problem, quantile

_MOST_TERMS, _MOST_FACTORS = 12, 4
_ROWS_FOR_TERMS = 1500


class Terms(NamedTuple):
    first: np.ndarray  # positions in `Problem.features`, or -1
    second: np.ndarray
    coefficients: np.ndarray
    fitted: np.ndarray  # NaN where a factor is missing


def fit_terms(problem: Problem, values: np.ndarray, floor: float) -> Terms:
    """Choose plain terms, then choose again with their products, and with errors weighted down."""
    n_features, y = len(problem.features), values[:_ROWS_FOR_TERMS]
    features = np.vstack([problem.features[:, : len(y)], np.ones(len(y))])
    gaps = np.vstack([problem.gaps, np.zeros(len(values), dtype=bool)])
    first, second = np.arange(-1, n_features), np.full(n_features + 1, -1)
    design, weights = features[first], np.ones(len(y))
    for is_final in (False, True):
        chosen = _select(design, y, weights, floor)
        complete = ~(gaps[first[chosen], : len(y)] | gaps[second[chosen], : len(y)]).any(axis=0)
        coefficients, weights = _robust_fit(design[chosen], y, weights * complete, complete, floor)
        if is_final or len(chosen) == 1:
            break
        factors = first[chosen[1 : 1 + _MOST_FACTORS]]
        a, b = (factors[places] for places in np.triu_indices(len(factors)))
        first, second = np.append(first, a), np.append(second, b)
        design = np.vstack([design, features[a] * features[b]])
    first, second = first[chosen], second[chosen]
    fitted = np.full(len(values), coefficients[0])
    for a, b, coefficient in zip(first[1:], second[1:], coefficients[1:], strict=True):
        fitted += coefficient * problem.features[a] * (problem.features[b] if b >= 0 else 1)
    fitted[(gaps[first] | gaps[second]).any(axis=0)] = np.nan
    return Terms(first, second, coefficients, fitted)


def _select(design: np.ndarray, y: np.ndarray, weights: np.ndarray, floor: float) -> np.ndarray:
    """Stepwise least squares. Row 0 of `design` is the constant, which is always chosen."""
    both = np.vstack([design, y])
    gram, total = (both * weights) @ both.T, weights.sum()
    enter = max(0.03, 3 * np.log(total + 1) / (total + 1))
    chosen = np.zeros(_MOST_TERMS + 1, dtype=np.int64)
    n_chosen = _sweep(gram, total * floor**2 / 4, enter, max(enter, 0.15), chosen)
    return chosen[:n_chosen]


@kernel
def _sweep(gram: np.ndarray, noise: float, enter: float, stay: float, chosen: np.ndarray) -> int:
    """Add the best term while it gains `enter` of the error, then drop those worth under `stay`."""
    last, n_chosen, best, adding = len(gram) - 1, 0, 0, True
    least = np.empty(last)
    for term in range(last):
        least[term] = 1e-9 * gram[term, term]
    while best >= 0:
        pivot = gram[best, best]
        for a in range(last + 1):
            for b in range(last + 1):
                if a != best and b != best:
                    gram[a, b] -= gram[a, best] * gram[best, b] / pivot
        for a in range(last + 1):
            gram[a, best] = gram[best, a] = gram[a, best] / abs(pivot)
        gram[best, best] = -1 / pivot
        if adding:
            chosen[n_chosen], n_chosen = best, n_chosen + 1
        error, best = max(gram[last, last], 0.0) + noise, -1
        gain = enter * error
        for term in range(last if adding and n_chosen < len(chosen) else 0):
            if gram[term, term] > least[term] and gram[term, last] ** 2 > gain * gram[term, term]:
                best, gain = term, gram[term, last] ** 2 / gram[term, term] * (1 + 1e-9)
        adding, loss, weakest = best >= 0, stay * error, 0
        for place in range(0 if adding else n_chosen - 1, 0, -1):
            term = chosen[place]
            if gram[term, last] ** 2 < -loss * gram[term, term]:
                best, weakest, loss = term, place, -(gram[term, last] ** 2) / gram[term, term]
        if weakest:
            n_chosen -= 1
            for place in range(weakest, n_chosen):
                chosen[place] = chosen[place + 1]
    return n_chosen


def _robust_fit(
    design: np.ndarray, y: np.ndarray, weights: np.ndarray, complete: np.ndarray, floor: float
) -> tuple[np.ndarray, np.ndarray]:
    """Least squares, reweighted as for Cauchy errors."""
    ridge = 1e-10 * np.eye(len(design))
    for _ in range(3):
        weighted = design * weights
        coefficients = np.linalg.solve(weighted @ design.T + ridge, weighted @ y)
        errors = np.abs(y - coefficients @ design) * complete
        weights = complete / (1 + (errors / (2 * max(quantile(errors, 0.85), floor))) ** 2)
    return coefficients, weights

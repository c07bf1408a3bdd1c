"""Predict one number from the rest of its row, with a few terms that errors cannot bend."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...saving import record
from ...utils.jit import kernel

_MOST_TERMS, _MOST_FACTORS, _MOST_LOOKUPS = 12, 4, 3
_ROWS_FOR_TERMS = 1500
_LEAST_GROUP = 4
_PRIOR_ROWS = 6  # of the column's own spread, in each group's
_ROWS_PER_KNOT, _MOST_KNOTS = 100, 8
_FREEDOM_BY_TAIL = (2.6, 2.9, 3.5, 4.3), (7, 5, 3, 2.5)  # from the 98th percentile of the errors
_FINEST = 0.01  # of the target's spread; a smaller error than this is taken for rounding


@record("regression")
@dataclass(frozen=True)
class Regression:
    """A sum of numbers, of products of two, and of effects by level, all in standard units."""

    target: int
    first: np.ndarray  # each term's two factors; -1 stands for the constant 1
    second: np.ndarray
    coefficients: np.ndarray
    lookups: np.ndarray  # the attributes whose levels have effects
    effects: np.ndarray  # lookups by levels
    doubts: np.ndarray  # the variance of an effect that too few rows stood for
    widths: np.ndarray  # the first lookup's factor on the scale of the errors
    knots: np.ndarray  # the scale of the errors is a broken line over the prediction
    slopes: np.ndarray  # its change of slope at each knot
    base_scale: float
    freedom: float  # the degrees of freedom of the errors' Student-t distribution
    spread: float  # of the target
    witnesses: tuple[int, ...]  # the attributes in use, the most telling first

    def predict(self, standard: np.ndarray, levels: np.ndarray, out: np.ndarray) -> None:
        """Write each row's prediction and the scale of its error, or NaN, to `out`."""
        _predict(standard, levels, self.base_scale, out, *self._arrays)

    @cached_property
    def _arrays(self) -> list[np.ndarray]:
        """Copies: one compiled version, even for a model that was loaded read-only."""
        terms = self.first, self.second, self.coefficients
        lookups = self.lookups, self.effects, self.doubts, self.widths
        return [np.array(array) for array in (*terms, *lookups, self.knots, self.slopes)]


@kernel
def _predict(
    standard: np.ndarray,
    levels: np.ndarray,
    base_scale: float,
    out: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    coefficients: np.ndarray,
    lookups: np.ndarray,
    effects: np.ndarray,
    doubts: np.ndarray,
    widths: np.ndarray,
    knots: np.ndarray,
    slopes: np.ndarray,
) -> None:
    prediction, scale, n_rows = out[0], out[1], out.shape[1]
    for row in range(n_rows):
        prediction[row], scale[row] = 0.0, base_scale
    for term in range(len(coefficients)):
        a, b = standard[first[term]], standard[second[term]]
        has_a, has_b, coefficient = first[term] >= 0, second[term] >= 0, coefficients[term]
        for row in range(n_rows):
            prediction[row] += coefficient * (a[row] if has_a else 1) * (b[row] if has_b else 1)
    for lookup in range(len(lookups)):
        for row in range(n_rows):
            prediction[row] += effects[lookup, np.uint32(levels[lookups[lookup], row])]
    for knot in range(len(knots)):
        at, slope = knots[knot], slopes[knot]
        for row in range(n_rows):
            excess = prediction[row] - at if knot else at - prediction[row]
            scale[row] += slope * max(excess, 0.0)
    for lookup in range(len(lookups)):
        for row in range(n_rows):
            level = np.uint32(levels[lookups[lookup], row])
            own = scale[row] if lookup else scale[row] * widths[level]
            scale[row] = np.sqrt(own * own + doubts[lookup, level])


class Problem(NamedTuple):
    """The sampled rows where the target has an ordinary value."""

    target: int
    values: np.ndarray
    numeric: np.ndarray  # the attributes that may be terms
    features: np.ndarray  # their values, with 0 for a gap
    gaps: np.ndarray
    discrete: np.ndarray  # the attributes that may be lookups
    levels: np.ndarray  # theirs
    n_levels: np.ndarray
    step: float  # the target's resolution


class _Terms(NamedTuple):
    first: np.ndarray  # positions in `Problem.features`, or -1
    second: np.ndarray
    coefficients: np.ndarray
    fitted: np.ndarray  # NaN where a factor is missing


class _Lookup(NamedTuple):
    position: int  # in `Problem.levels`
    effects: np.ndarray
    is_known: np.ndarray
    fitted: np.ndarray


def fit_regression(problem: Problem, lookup_first: bool) -> Regression | None:
    """Terms and lookups are added while they clearly help. None if they explain little."""
    values = problem.values
    spread = float(values.std())
    floor = max(_FINEST * spread, problem.step / 4)
    lookups: list[_Lookup] = []
    if lookup_first and (lookup := _best_lookup(problem, values, floor, lookups)):
        lookups.append(lookup)
    terms = _fit_terms(problem, values - sum(each.fitted for each in lookups), floor)
    n_before = len(lookups)
    residuals = values - terms.fitted - sum(each.fitted for each in lookups)
    while len(lookups) < _MOST_LOOKUPS and (
        lookup := _best_lookup(problem, residuals, floor, lookups)
    ):
        lookups.append(lookup)
        residuals = residuals - lookup.fitted
    if len(lookups) > n_before or (lookups and len(terms.first) > 1):  # one round of backfitting
        terms = _fit_terms(problem, values - sum(each.fitted for each in lookups), floor)
        residuals = values - terms.fitted - sum(each.fitted for each in lookups)
        for place, old in enumerate(lookups):
            lookups[place] = _lookup(problem, old.position, residuals + old.fitted)
            residuals += old.fitted - lookups[place].fitted

    judged = residuals == residuals
    for lookup in lookups:
        judged &= lookup.is_known[problem.levels[lookup.position]]
    unexplained = _size(values[judged] - _upper(values, 0.5))
    if judged.sum() < 20 or _size(residuals[judged]) >= 0.6 * unexplained:
        return None
    regression = _assembled(problem, terms, lookups, spread)
    groups = problem.levels[lookups[0].position, judged] if lookups else None
    errors = np.abs(residuals[judged])
    return _with_scales(regression, (values - residuals)[judged], errors, groups, floor)


def _size(residuals: np.ndarray) -> float:
    """The mean absolute residual, with the largest 5% cut down."""
    sizes = np.abs(residuals[residuals == residuals])
    return float(np.minimum(sizes, _upper(sizes, 0.95)).mean()) if len(sizes) else np.inf


def _upper(sizes: np.ndarray, share: float) -> float:
    rank = int(share * (len(sizes) - 1))
    return float(np.partition(sizes, rank)[rank])


def _fit_terms(problem: Problem, values: np.ndarray, floor: float) -> _Terms:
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
    return _Terms(first, second, coefficients, fitted)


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
        weights = complete / (1 + (errors / (2 * max(_upper(errors, 0.85), floor))) ** 2)
    return coefficients, weights


def _best_lookup(
    problem: Problem, residuals: np.ndarray, floor: float, used: list[_Lookup]
) -> _Lookup | None:
    size = _size(residuals)
    if size < floor / 2 or size == np.inf or len(used) == len(problem.discrete):
        return None
    shares = explained_shares(residuals.clip(-6 * size, 6 * size), problem.levels, problem.n_levels)
    shares[[lookup.position for lookup in used]] = 0
    best = np.lexsort([problem.n_levels, -shares.round(9)])[0]
    return _lookup(problem, best, residuals) if shares[best] > 0.15 else None


@kernel
def explained_shares(values: np.ndarray, levels: np.ndarray, n_levels: np.ndarray) -> np.ndarray:
    """The share of the variance that each attribute's groups explain, beyond what chance would."""
    shares = np.zeros(len(levels))
    for attribute in range(len(levels)):
        moments = np.zeros((n_levels[attribute], 3))
        for row in range(len(values)):
            if values[row] == values[row]:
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


def _lookup(problem: Problem, position: int, residuals: np.ndarray) -> _Lookup:
    """Each group's median, or the overall one for a small group."""
    present = residuals == residuals
    levels, values = problem.levels[position, present], residuals[present]
    ordered = values[np.argsort(levels + np.arctan(values) / 4)]
    counts = np.bincount(levels, minlength=problem.n_levels[position])
    is_known = counts >= _LEAST_GROUP
    firsts, sizes = (counts.cumsum() - counts)[is_known], counts[is_known]
    effects = np.full(len(counts), _upper(values, 0.5) if len(values) else 0.0)
    effects[is_known] = (ordered[firsts + (sizes - 1) // 2] + ordered[firsts + sizes // 2]) / 2
    return _Lookup(position, effects, is_known, effects[problem.levels[position]])


def _assembled(
    problem: Problem, terms: _Terms, lookups: list[_Lookup], spread: float
) -> Regression:
    effects, doubts = np.zeros((2, len(lookups), max((len(e.effects) for e in lookups), default=0)))
    importance: dict[int, float] = {}
    for place, lookup in enumerate(lookups):
        known = lookup.effects[lookup.is_known]
        effects[place, : len(lookup.effects)] = lookup.effects
        doubts[place, : len(lookup.effects)] = ~lookup.is_known * np.ptp(known) ** 2 / 8
        importance[int(problem.discrete[lookup.position])] = float(lookup.fitted.std())
    attributes = np.append(problem.numeric, -1)
    first, second = attributes[terms.first], attributes[terms.second]
    for factors in (first, second):
        for attribute, coefficient in zip(factors.tolist(), terms.coefficients, strict=True):
            if attribute >= 0:
                importance[attribute] = importance.get(attribute, 0) + abs(coefficient)
    return Regression(
        problem.target,
        first,
        second,
        terms.coefficients,
        problem.discrete[[lookup.position for lookup in lookups]],
        effects,
        doubts,
        np.ones(effects.shape[1]),
        np.empty(0),
        np.empty(0),
        1.0,
        1.0,
        spread,
        tuple(sorted(importance, key=lambda attribute: -importance[attribute])),
    )


def _with_scales(
    regression: Regression,
    predictions: np.ndarray,
    errors: np.ndarray,
    groups: np.ndarray | None,
    floor: float,
) -> Regression:
    """Errors often grow with the prediction, and differ between groups."""
    n_knots = min(max(len(errors) // _ROWS_PER_KNOT, 1), _MOST_KNOTS)
    size = len(errors) // n_knots
    order = np.argsort(predictions.round(9), kind="stable")
    bins = order[np.arange(n_knots * size) * len(order) // (n_knots * size)].reshape(n_knots, size)
    rank = int(0.9 * (size - 1))
    scales = np.maximum(np.partition(errors[bins], rank, axis=1)[:, rank] / 1.8, floor)
    knots = predictions[bins[:, size // 2]]
    kept = np.diff(knots, prepend=-np.inf) > 1e-3 * regression.spread
    knots, scales = knots[kept], np.maximum.reduceat(scales, np.flatnonzero(kept))
    widths, relative = regression.widths, errors / np.interp(predictions, knots, scales)
    if groups is not None:
        ratios = np.minimum(relative / 0.9, 4)
        counts, totals = (np.bincount(groups, part, len(widths)) for part in (None, ratios))
        widths = np.maximum((totals + _PRIOR_ROWS) / (counts + _PRIOR_ROWS), floor / scales.min())
        relative /= widths[groups]
    freedom = float(np.interp(_upper(relative, 0.98), *_FREEDOM_BY_TAIL))
    freedom = min(freedom, 2 + len(errors) / 200)  # few rows cannot show that a tail is light
    # Beyond the outer knots the scale grows in proportion.
    reach = max(knots[-1] - knots[0], regression.spread)
    slopes = np.append(np.diff(scales) / np.diff(knots), scales[-1] / reach)
    slopes = np.append(scales[0] / reach, np.diff(slopes, prepend=0))
    knots = np.append(knots[0], knots)
    return replace(
        regression, widths=widths, knots=knots, slopes=slopes, base_scale=scales[0], freedom=freedom
    )

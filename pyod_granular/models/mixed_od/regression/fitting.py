"""Fit terms and lookups in turn, then the scale of what they leave."""

from dataclasses import replace

import numpy as np
from scipy.special import stdtrit

from ....rules.residuals import leaning
from ..tails import n_attached
from .lookups import Lookup, best_lookup, fit_lookup, slopes_within
from .model import Regression
from .problem import Problem, mean_size, quantile
from .terms import Terms, fit_terms

_MOST_LOOKUPS = 3
_FEWEST_ROWS = 20
_PRIOR_ROWS = 6  # of the column's own spread, in each group's
_ROWS_PER_KNOT, _MOST_KNOTS = 100, 8
_FREEDOMS = np.linspace(7, 2)  # of a Student-t, from the lightest tail to the heaviest
_TAIL_RATIOS = stdtrit(_FREEDOMS, 0.995) / stdtrit(_FREEDOMS, 0.95)
_HEAVIEST_REACH = stdtrit(_FREEDOMS[-1], 0.995)
_STEP = 0.3  # scales; smaller misses are all alike
_FINEST = 0.01  # of the target's spread; a smaller error than this is taken for rounding


def fit_regression(problem: Problem, lookup_first: bool) -> Regression | None:
    """Terms and lookups are added while they clearly help. None if they explain little."""
    values, floor = problem.values, _floor(problem)
    first = best_lookup(problem, values, floor, []) if lookup_first else None
    if first is None:
        terms, lookups = fit_terms(problem, values, floor), list[Lookup]()
        first = best_lookup(problem, values - terms.fitted, floor, [])
    if first is not None:
        terms, lookups = _fit_together(problem, [first.position], floor)
    residuals = _residuals(problem, terms, lookups)
    while 0 < len(lookups) < _MOST_LOOKUPS and (
        lookup := best_lookup(problem, residuals, floor, lookups)
    ):
        lookups.append(lookup)
        residuals = residuals - lookup.fitted

    judged = ~np.isnan(residuals)
    for lookup in lookups:
        judged &= lookup.is_known[problem.levels[lookup.position]]
    unexplained = mean_size(values[judged] - quantile(values, 0.5))
    if judged.sum() < _FEWEST_ROWS or mean_size(residuals[judged]) >= 0.6 * unexplained:
        return None
    groups = problem.levels[lookups[0].position] if lookups else None
    return _with_scales(_assembled(problem, terms, lookups), problem, residuals, judged, groups)


def fit_in_groups(problem: Problem) -> tuple[Regression | None, float]:
    """With all of the problem's lookups, of which the first is the finest, and the errors' size.

    A group that is small or unknown may lie anywhere that the known ones do.
    """
    if len(problem.values) < 2:
        return None, np.inf
    terms, lookups = _fit_together(problem, list(range(len(problem.discrete))), _floor(problem))
    residuals = _residuals(problem, terms, lookups)
    if not (judged := ~np.isnan(residuals)).any():
        return None, np.inf
    regression, in_known = _assembled(problem, terms, lookups), lookups[0].is_known
    for doubts, lookup in zip(regression.doubts, lookups, strict=True):
        doubts[: len(lookup.is_known)] = ~lookup.is_known * (lookup.fitted.var() + 1e-12)
    if (judged & in_known[problem.levels[0]]).sum() >= _FEWEST_ROWS:
        judged &= in_known[problem.levels[0]]
    numbers = tuple(each for each in regression.predictors if each >= 0)
    regression = replace(regression, lookups=np.arange(len(lookups)), predictors=numbers)
    regression = _with_scales(regression, problem, residuals, judged, problem.levels[0])
    return regression, mean_size(residuals[judged])


def _residuals(problem: Problem, terms: Terms, lookups: list[Lookup]) -> np.ndarray:
    return problem.values - terms.fitted - sum(lookup.fitted for lookup in lookups)


def _floor(problem: Problem) -> float:
    return max(_FINEST * float(problem.values.std()), problem.step / 4)


def _fit_together(
    problem: Problem, positions: list[int], floor: float
) -> tuple[Terms, list[Lookup]]:
    """Groups differ in the other numbers too, so the first slopes are those within groups."""

    def lookups_beside(fitted: np.ndarray) -> list[Lookup]:
        residuals, lookups = problem.values - fitted, list[Lookup]()
        for position in reversed(positions):
            lookups.insert(0, fit_lookup(problem, position, residuals))
            residuals = residuals - lookups[0].fitted
        return lookups

    lookups = lookups_beside(slopes_within(problem, positions[0]) @ problem.features)
    terms = fit_terms(problem, problem.values - sum(each.fitted for each in lookups), floor)
    return terms, lookups_beside(terms.fitted) if len(problem.features) else lookups


def _assembled(problem: Problem, terms: Terms, lookups: list[Lookup]) -> Regression:
    effects, doubts = np.zeros((2, len(lookups), max((len(e.effects) for e in lookups), default=0)))
    importance: dict[int, float] = {}
    for place, lookup in enumerate(lookups):
        effects[place, : len(lookup.effects)] = lookup.effects
        doubts[place, : len(lookup.effects)] = ~lookup.is_known * np.ptp(lookup.effects) ** 2 / 8
        importance[int(problem.discrete[lookup.position])] = float(lookup.fitted.std())
    attributes = np.append(problem.numeric, -1)
    first, second = attributes[terms.first], attributes[terms.second]
    for factors in (first, second):
        for attribute, coefficient in zip(factors.tolist(), terms.coefficients, strict=True):
            if attribute >= 0:
                importance[attribute] = importance.get(attribute, 0) + abs(coefficient)
    return Regression(
        target=problem.target,
        first=first,
        second=second,
        coefficients=terms.coefficients,
        lookups=problem.discrete[[lookup.position for lookup in lookups]],
        effects=effects,
        doubts=doubts,
        widths=np.ones(effects.shape[1]),
        spread=float(problem.values.std()),
        predictors=tuple(sorted(importance, key=lambda attribute: -importance[attribute])),
    )


def _with_scales(
    regression: Regression,
    problem: Problem,
    residuals: np.ndarray,
    judged: np.ndarray,
    groups: np.ndarray | None,
) -> Regression:
    """Errors often grow with the prediction, and differ between groups."""
    misses, floor = residuals[judged], _floor(problem)
    predictions = problem.values[judged] - misses
    order = np.argsort(predictions.round(9), kind="stable")
    order = order[_are_true(misses[order], floor)]
    predictions, misses, errors = predictions[order], misses[order], np.abs(misses[order])
    groups = None if groups is None else groups[judged][order]
    bins = _bins(len(errors))
    scales = np.maximum(_quantiles(errors[bins], 0.9) / 1.8, floor)
    knots = predictions[bins[:, bins.shape[1] // 2]]
    kept = np.diff(knots, prepend=-np.inf) > 1e-3 * regression.spread
    knots, scales = knots[kept], np.maximum.reduceat(scales, np.flatnonzero(kept))
    widths, relative = regression.widths, errors / np.interp(predictions, knots, scales)
    if groups is not None:
        ratios = np.minimum(relative / 0.9, 4)
        counts, totals = (np.bincount(groups, part, len(widths)) for part in (None, ratios))
        widths = np.maximum((totals + _PRIOR_ROWS) / (counts + _PRIOR_ROWS), floor / scales.min())
        relative /= widths[groups]
    outer = quantile(relative, 0.99)
    ratio = outer / max(quantile(relative, 0.9), 1e-9)
    # A column that is mostly 0, as gusts are, has true values beyond the reach of any t.
    if outer > _HEAVIEST_REACH and leaning(misses[relative > _HEAVIEST_REACH]):
        scales *= outer / _HEAVIEST_REACH
    freedom = float(np.interp(ratio, _TAIL_RATIOS, _FREEDOMS))
    # Beyond the outer knots the scale grows in proportion.
    reach = max(knots[-1] - knots[0], regression.spread)
    slopes = np.append(np.diff(scales) / np.diff(knots), scales[-1] / reach)
    slopes = np.append(scales[0] / reach, np.diff(slopes, prepend=0))
    knots = np.append(knots[0], knots)
    return replace(
        regression, widths=widths, knots=knots, slopes=slopes, base_scale=scales[0], freedom=freedom
    )


def _bins(n_rows: int) -> np.ndarray:
    """Positions in runs of equal length."""
    n_bins = min(max(n_rows // _ROWS_PER_KNOT, 1), _MOST_KNOTS)
    size = n_rows // n_bins
    return (np.arange(n_bins * size) * n_rows // (n_bins * size)).reshape(n_bins, size)


def _quantiles(sizes: np.ndarray, share: float) -> np.ndarray:
    rank = int(share * (sizes.shape[1] - 1))
    return np.partition(sizes, rank, axis=1)[:, rank]


def _are_true(misses: np.ndarray, floor: float) -> np.ndarray:
    """For misses in the order of their predictions.

    Errors lie detached to both sides, and must set no scale and pass for no heavy tail.
    """
    sizes, bins = np.abs(misses), _bins(len(misses))
    usual = np.maximum(_quantiles(sizes[bins], 0.68), floor)
    sizes /= usual[np.arange(len(sizes)) * len(bins) // len(sizes)]
    rising = np.sort(sizes)
    are_true = sizes <= rising[n_attached(rising, _STEP) - 1]
    return are_true | bool(leaning(misses[~are_true]))

"""Fit terms and lookups in turn, then the scale of what they leave."""

from dataclasses import replace

import numpy as np

from .lookups import Lookup, best_lookup, fit_lookup
from .model import Regression
from .problem import Problem, mean_size, quantile
from .terms import Terms, fit_terms

_MOST_LOOKUPS = 3
_PRIOR_ROWS = 6  # of the column's own spread, in each group's
_ROWS_PER_KNOT, _MOST_KNOTS = 100, 8
_FREEDOM_BY_TAIL = (2.6, 2.9, 3.5, 4.3), (7, 5, 3, 2.5)  # from the 98th percentile of the errors
_FINEST = 0.01  # of the target's spread; a smaller error than this is taken for rounding


def fit_regression(problem: Problem, lookup_first: bool) -> Regression | None:
    """Terms and lookups are added while they clearly help. None if they explain little."""
    values = problem.values
    spread = float(values.std())
    floor = max(_FINEST * spread, problem.step / 4)
    lookups: list[Lookup] = []
    if lookup_first and (lookup := best_lookup(problem, values, floor, lookups)):
        lookups.append(lookup)
    terms = fit_terms(problem, values - sum(each.fitted for each in lookups), floor)
    n_before = len(lookups)
    residuals = values - terms.fitted - sum(each.fitted for each in lookups)
    while len(lookups) < _MOST_LOOKUPS and (
        lookup := best_lookup(problem, residuals, floor, lookups)
    ):
        lookups.append(lookup)
        residuals = residuals - lookup.fitted
    if len(lookups) > n_before or (lookups and len(terms.first) > 1):  # one round of backfitting
        terms = fit_terms(problem, values - sum(each.fitted for each in lookups), floor)
        residuals = values - terms.fitted - sum(each.fitted for each in lookups)
        for place, old in enumerate(lookups):
            lookups[place] = fit_lookup(problem, old.position, residuals + old.fitted)
            residuals += old.fitted - lookups[place].fitted

    judged = residuals == residuals
    for lookup in lookups:
        judged &= lookup.is_known[problem.levels[lookup.position]]
    unexplained = mean_size(values[judged] - quantile(values, 0.5))
    if judged.sum() < 20 or mean_size(residuals[judged]) >= 0.6 * unexplained:
        return None
    regression = _assembled(problem, terms, lookups, spread)
    groups = problem.levels[lookups[0].position, judged] if lookups else None
    errors = np.abs(residuals[judged])
    return _with_scales(regression, (values - residuals)[judged], errors, groups, floor)


def _assembled(problem: Problem, terms: Terms, lookups: list[Lookup], spread: float) -> Regression:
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
        target=problem.target,
        first=first,
        second=second,
        coefficients=terms.coefficients,
        lookups=problem.discrete[[lookup.position for lookup in lookups]],
        effects=effects,
        doubts=doubts,
        widths=np.ones(effects.shape[1]),
        spread=spread,
        witnesses=tuple(sorted(importance, key=lambda attribute: -importance[attribute])),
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
    freedom = float(np.interp(quantile(relative, 0.98), *_FREEDOM_BY_TAIL))
    freedom = min(freedom, 2 + len(errors) / 200)  # few rows cannot show that a tail is light
    # Beyond the outer knots the scale grows in proportion.
    reach = max(knots[-1] - knots[0], regression.spread)
    slopes = np.append(np.diff(scales) / np.diff(knots), scales[-1] / reach)
    slopes = np.append(scales[0] / reach, np.diff(slopes, prepend=0))
    knots = np.append(knots[0], knots)
    return replace(
        regression, widths=widths, knots=knots, slopes=slopes, base_scale=scales[0], freedom=freedom
    )

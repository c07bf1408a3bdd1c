"""Compare one column in two sets of rows: by how much it differs, and whether chance explains it.

A column is an array of numbers or of category codes, with NaN for its gaps.

References
----------
J. Cohen (1988), Statistical Power Analysis for the Behavioral Sciences, chapter 6 (the effect h).
I. J. Good (1953), The population frequencies of species, Biometrika 40 (the share of new values).
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import kolmogorov, ndtr
from scipy.stats import hypergeom, rankdata

from ...rules.field import present, spread

DRIFT, BREAKAGE = 1, 2
FEWEST_ROWS = 5  # fewer odd cells are an issue, and no change
_TYPICAL = (0.1, 0.5, 0.9)

# What is large enough to matter.
_GAPS_EFFECT = 0.4  # Cohen's h: from none to 4%, or from 10% to 25%
_SHARE_EFFECT, _SHARE_STEP = 0.5, 0.2  # for a value that both sets have: h, and the difference
_GONE_SHARE, _NEW_SHARE = 0.02, 0.05
_DISTANCE = 0.2  # Kolmogorov's; half a standard deviation of a normal column
_FACTOR, _FACTOR_DISTANCE = 1.25, 0.08  # a long tail moves less when it is rescaled

# What is breakage.
_SELDOM, _OFTEN, _NEARLY_ALL = 0.01, 0.2, 0.95  # of the cells
_VARIED = 0.85  # a column is no more of one value than this
_OTHER_UNIT = 7  # times as large, or as small
_CONVERSIONS = np.array([2.205, 2.54, 3.281, 3.6, 3.785, 4.184])  # as from kilograms to pounds


class Effect(NamedTuple):
    """What one measure found."""

    p_value: float = 1.0  # of so large a difference between two samples of one source
    size: float = 0.0  # to compare with the same measure's in other periods
    rank: int = 0  # 0 where it is too small to matter
    values: np.ndarray = np.empty(0)  # those that it is about


Measure = Callable[[np.ndarray, np.ndarray], Effect]


def gaps(old: np.ndarray, new: np.ndarray) -> Effect:
    """The share of missing cells."""
    before, now = np.isnan(old).sum(), np.isnan(new).sum()
    effect = abs(_cohens_h(before / len(old), now / len(new)))
    p_value = float(_p_value(before, len(old), now, len(new)))
    # Squared, so that a period with some gaps does not excuse a batch with nothing else.
    was, is_now = before / len(old), now / len(new)
    is_broken = (was <= _SELDOM and is_now >= _OFTEN) or 1 - is_now < (1 - _NEARLY_ALL) * (1 - was)
    return Effect(p_value, effect**2, BREAKAGE if is_broken else int(effect >= _GAPS_EFFECT))


def stuck(old: np.ndarray, new: np.ndarray) -> Effect:
    """One value fills far more of the rows than any did."""
    values, before, now = _counts(old, new)
    top, share = now.argmax(), now.max() / now.sum()
    is_broken = share >= 1 - 2 * _SELDOM and before[top] <= _VARIED * share * before.sum()
    n_before = before[top] if is_broken else before.max()
    effect = _of_shares(values[[top]], n_before, before.sum(), now[top], now.sum())
    has_drifted = share > n_before / before.sum() and (effect.rank or share == 1)
    rank = BREAKAGE if is_broken else int(has_drifted)
    return effect._replace(p_value=effect.p_value * len(values), rank=rank)


def mix(old: np.ndarray, new: np.ndarray) -> Effect:
    """The value whose share has moved most, of those that both have."""
    values, before, now = _counts(old, new)
    moves = np.abs(now / now.sum() - before / before.sum()) * (before > 0) * (now > 0)
    most = moves.argmax()
    effect = _of_shares(values[[most]], before[most], before.sum(), now[most], now.sum())
    return effect._replace(
        p_value=effect.p_value * len(values), rank=effect.rank * int(moves[most] > 0)
    )


def gone(old: np.ndarray, new: np.ndarray) -> Effect:
    """Common values that no longer occur, commonest first."""
    return _only_in(old, new, _GONE_SHARE)


def arrived(old: np.ndarray, new: np.ndarray) -> Effect:
    """Common values that never occurred, commonest first."""
    return _only_in(new, old, _NEW_SHARE)


def strangers(old: np.ndarray, new: np.ndarray) -> Effect:
    """All values that never occurred, beyond the share that a long tail keeps bringing."""
    values, before, now = _counts(old, new)
    unseen = np.flatnonzero(before == 0)
    unseen = unseen[np.argsort(-now[unseen], kind="stable")]
    n_single, n_unseen = (before == 1).sum(), now[unseen].sum()
    effect = _of_shares(values[unseen], n_single, before.sum(), n_unseen, now.sum())
    return effect if n_unseen / now.sum() > n_single / before.sum() else Effect()


def shift(old: np.ndarray, new: np.ndarray) -> Effect:
    """The numbers as a whole, or those that are not 0, since a new unit leaves 0 as it is."""
    old, new = present(old), present(new)
    effects = [_shift(old, new), _shift(old[old != 0], new[new != 0])]
    return min(effects, key=lambda effect: (-effect.rank, effect.p_value))


def move(old: np.ndarray, new: np.ndarray) -> Effect:
    """The same for dates and times of day, which have no unit."""
    effect = _shift(present(old), present(new))
    return effect._replace(rank=min(effect.rank, DRIFT))


def correlations(columns: np.ndarray, most_rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Spearman's, with a gap at its column's middle, and the rows that each pair has."""
    columns = spread(columns.T, most_rows).T
    ranks, is_known = rankdata(columns, axis=1, nan_policy="omit"), ~np.isnan(columns)
    ranks = np.nan_to_num(ranks - (is_known.sum(axis=1, keepdims=True) + 1) / 2)
    squares = ranks**2 @ is_known.T
    found = ranks @ ranks.T / np.sqrt(squares * squares.T + 1e-9)
    return found.clip(-0.999, 0.999), 1.0 * is_known @ is_known.T * (squares * squares.T > 0)


def correlation_p_values(
    was: np.ndarray, n_old: np.ndarray, now: np.ndarray, n_new: np.ndarray
) -> np.ndarray:
    """By Fisher's z."""
    errors = np.sqrt(1 / np.maximum(n_old - 3, 1e-9) + 1 / np.maximum(n_new - 3, 1e-9))
    return 2 * ndtr(-np.abs(np.arctanh(was) - np.arctanh(now)) / errors)


def decimals(old: np.ndarray, new: np.ndarray) -> Effect:
    """Whole numbers have become fractions, as by a new unit, or fractions have been cut off."""
    before, now = (present(each) % 1 != 0 for each in (old, new))
    if before.any() and now.any():
        return Effect()
    return _of_shares(np.empty(0), before.sum(), len(before), now.sum(), len(now))


def _shift(old: np.ndarray, new: np.ndarray) -> Effect:
    if min(len(old), len(new)) < FEWEST_ROWS:
        return Effect()
    # In single precision, so that two ways of storing 0.23 are one value.
    centre = np.median(old) if np.ptp(old) < 1e-4 * np.abs(old).max() else 0.0
    with np.errstate(over="ignore"):
        _, before, now = _counts(*((each - centre).astype(np.float32) for each in (old, new)))
    distance = np.abs(before.cumsum() / len(old) - now.cumsum() / len(new)).max()
    # Kolmogorov's test sees any difference, and Mann and Whitney's sees a move sooner.
    weight = len(old) * len(new) / (len(old) + len(new))
    lead = now @ (before.cumsum() - before / 2) / (len(old) * len(new)) - 0.5
    p_value = 2 * min(
        kolmogorov(distance * weight**0.5), 2 * ndtr(-abs(lead) * (12 * weight) ** 0.5)
    )
    was, are = (np.quantile(np.abs(each), (0.25, 0.5, 0.75)) for each in (old, new))
    is_scaled = (are > _FACTOR * was).all() or (was > _FACTOR * are).all()
    size = np.abs(np.quantile(new, _TYPICAL) - np.quantile(old, _TYPICAL)).max()
    if was.all() and are.all() and _is_other_unit(np.maximum(are / was, was / are)) and is_scaled:
        return Effect(p_value, size, BREAKAGE)
    return Effect(p_value, size, int(distance >= (_FACTOR_DISTANCE if is_scaled else _DISTANCE)))


def _is_other_unit(factors: np.ndarray) -> bool:
    """From those of the quartiles."""
    is_conversion = (
        np.ptp(factors) < 0.1 * factors[1]
        and np.abs(factors.mean() / _CONVERSIONS - 1).min() < 0.03
    )
    return bool(is_conversion or factors.min() > _OTHER_UNIT)


def _only_in(having: np.ndarray, lacking: np.ndarray, least_share: float) -> Effect:
    values, has, lacks = _counts(having, lacking)
    is_common = has >= max(least_share * has.sum(), FEWEST_ROWS)
    found = np.flatnonzero(is_common & (lacks == 0))
    if not len(found):
        return Effect()
    found = found[np.argsort(-has[found], kind="stable")]
    p_values = _p_value(has[found], has.sum(), 0, lacks.sum()) * is_common.sum()
    sure = found[p_values <= max(p_values[0], 0.01)]
    return Effect(p_values[0], has[sure].sum() / has.sum(), DRIFT, values[sure])


def _counts(old: np.ndarray, new: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct values, rising, and how often each set has each."""
    old, new = present(old), present(new)
    values, codes = np.unique(np.concatenate([old, new]), return_inverse=True)
    before, now = (np.bincount(part, minlength=len(values)) for part in np.split(codes, [len(old)]))
    return values, before, now


def _of_shares(values: np.ndarray, before: int, n_old: int, now: int, n_new: int) -> Effect:
    was, is_now = before / n_old, now / n_new
    effect = abs(_cohens_h(was, is_now))
    matters = effect >= _SHARE_EFFECT and abs(is_now - was) >= _SHARE_STEP
    return Effect(float(_p_value(before, n_old, now, n_new)), effect, int(matters), values)


def _cohens_h(was: float, now: float) -> float:
    return 2 * (np.arcsin(np.sqrt(now)) - np.arcsin(np.sqrt(was)))


def _p_value(before: np.ndarray | int, n_old: int, now: int, n_new: int) -> np.ndarray:
    """Fisher's exact test of two shares, on both sides."""
    urn = n_old + n_new, before + now, n_new
    return 2 * np.minimum(hypergeom.cdf(now, *urn), hypergeom.sf(now - 1, *urn))

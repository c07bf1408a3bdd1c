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
from scipy.stats import hypergeom

FEWEST_ROWS = 5  # fewer odd cells are an issue, and no change
_TYPICAL = (0.1, 0.5, 0.9)

# What is large enough to matter.
_GAPS_EFFECT = 0.4  # Cohen's h: from none to 4%, or from 10% to 25%
_SHARE_EFFECT, _SHARE_STEP = 0.5, 0.2  # for a value that both sets have: h, and the difference
_GONE_SHARE, _NEW_SHARE = 0.02, 0.05
_DISTANCE = 0.2  # Kolmogorov's; half a standard deviation of a normal column
_FACTOR, _FACTOR_DISTANCE = 1.25, 0.08  # a long tail moves less when it is rescaled


class Sign(NamedTuple):
    """What one measure found."""

    chance: float = 1.0  # of so large a difference between two samples of one source
    size: float = 0.0  # to compare with the same measure's in other periods
    matters: bool = False
    values: np.ndarray = np.empty(0)  # those that it is about


Measure = Callable[[np.ndarray, np.ndarray], Sign]


def present(column: np.ndarray) -> np.ndarray:
    return column[~np.isnan(column)]


def gaps(old: np.ndarray, new: np.ndarray) -> Sign:
    """The share of missing cells."""
    before, now = np.isnan(old).sum(), np.isnan(new).sum()
    effect = abs(_effect(before / len(old), now / len(new)))
    chance = float(_chance(before, len(old), now, len(new)))
    # Squared, so that a period with some gaps does not excuse a batch with nothing else.
    return Sign(chance, effect**2, effect >= _GAPS_EFFECT or now == len(new))


def stuck(old: np.ndarray, new: np.ndarray) -> Sign:
    """One value fills far more of the rows than any did."""
    values, before, now = _counts(old, new)
    sign = _of_shares(values[[now.argmax()]], before.max(), before.sum(), now.max(), now.sum())
    rise = now.max() / now.sum() - before.max() / before.sum()
    matters = rise > 0 and (sign.matters or now.max() == now.sum())
    return sign._replace(chance=sign.chance * len(values), matters=matters)


def mix(old: np.ndarray, new: np.ndarray) -> Sign:
    """The value whose share has moved most, of those that both have."""
    values, before, now = _counts(old, new)
    moves = np.abs(now / now.sum() - before / before.sum()) * (before > 0) * (now > 0)
    most = moves.argmax()
    sign = _of_shares(values[[most]], before[most], before.sum(), now[most], now.sum())
    return sign._replace(chance=sign.chance * len(values), matters=sign.matters and moves[most] > 0)


def gone(old: np.ndarray, new: np.ndarray) -> Sign:
    """Common values that no longer occur, commonest first."""
    return _only_in(old, new, _GONE_SHARE)


def arrived(old: np.ndarray, new: np.ndarray) -> Sign:
    """Common values that never occurred, commonest first."""
    return _only_in(new, old, _NEW_SHARE)


def strangers(old: np.ndarray, new: np.ndarray) -> Sign:
    """All values that never occurred, beyond the share that a long tail keeps bringing."""
    values, before, now = _counts(old, new)
    unseen = np.flatnonzero(before == 0)
    unseen = unseen[np.argsort(-now[unseen], kind="stable")]
    n_single, n_unseen = (before == 1).sum(), now[unseen].sum()
    sign = _of_shares(values[unseen], n_single, before.sum(), n_unseen, now.sum())
    return sign if n_unseen / now.sum() > n_single / before.sum() else Sign()


def shift(old: np.ndarray, new: np.ndarray) -> Sign:
    """The numbers as a whole, or those that are not 0, since a new unit leaves 0 as it is."""
    old, new = present(old), present(new)
    signs = [_shift(old, new), _shift(old[old != 0], new[new != 0])]
    return min(signs, key=lambda sign: (not sign.matters, sign.chance))


def decimals(old: np.ndarray, new: np.ndarray) -> Sign:
    """Whole numbers have become fractions, as by a new unit, or fractions have been cut off."""
    before, now = (present(each) % 1 != 0 for each in (old, new))
    if before.any() and now.any():
        return Sign()
    return _of_shares(np.empty(0), before.sum(), len(before), now.sum(), len(now))


def _shift(old: np.ndarray, new: np.ndarray) -> Sign:
    if min(len(old), len(new)) < FEWEST_ROWS:
        return Sign()
    # In single precision, so that two ways of storing 0.23 are one value.
    centre = np.median(old) if np.ptp(old) < 1e-4 * np.abs(old).max() else 0.0
    with np.errstate(over="ignore"):
        _, before, now = _counts(*((each - centre).astype(np.float32) for each in (old, new)))
    distance = np.abs(before.cumsum() / len(old) - now.cumsum() / len(new)).max()
    # Kolmogorov's test sees any difference, and Mann and Whitney's sees a move sooner.
    weight = len(old) * len(new) / (len(old) + len(new))
    lead = now @ (before.cumsum() - before / 2) / (len(old) * len(new)) - 0.5
    chance = 2 * min(
        kolmogorov(distance * weight**0.5), 2 * ndtr(-abs(lead) * (12 * weight) ** 0.5)
    )
    was, are = (np.quantile(np.abs(each), (0.25, 0.5, 0.75)) for each in (old, new))
    is_scaled = (are > _FACTOR * was).all() or (was > _FACTOR * are).all()
    size = np.abs(np.quantile(new, _TYPICAL) - np.quantile(old, _TYPICAL)).max()
    return Sign(chance, size, distance >= (_FACTOR_DISTANCE if is_scaled else _DISTANCE))


def _only_in(having: np.ndarray, lacking: np.ndarray, least_share: float) -> Sign:
    values, has, lacks = _counts(having, lacking)
    is_common = has >= max(least_share * has.sum(), FEWEST_ROWS)
    found = np.flatnonzero(is_common & (lacks == 0))
    if not len(found):
        return Sign()
    found = found[np.argsort(-has[found], kind="stable")]
    chances = _chance(has[found], has.sum(), 0, lacks.sum()) * is_common.sum()
    sure = found[chances <= max(chances[0], 0.01)]
    return Sign(chances[0], has[sure].sum() / has.sum(), True, values[sure])


def _counts(old: np.ndarray, new: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct values, rising, and how often each set has each."""
    old, new = present(old), present(new)
    values, codes = np.unique(np.concatenate([old, new]), return_inverse=True)
    before, now = (np.bincount(part, minlength=len(values)) for part in np.split(codes, [len(old)]))
    return values, before, now


def _of_shares(values: np.ndarray, before: int, n_old: int, now: int, n_new: int) -> Sign:
    was, is_now = before / n_old, now / n_new
    effect = abs(_effect(was, is_now))
    matters = effect >= _SHARE_EFFECT and abs(is_now - was) >= _SHARE_STEP
    return Sign(float(_chance(before, n_old, now, n_new)), effect, matters, values)


def _effect(was: float, now: float) -> float:
    return 2 * (np.arcsin(np.sqrt(now)) - np.arcsin(np.sqrt(was)))


def _chance(before: np.ndarray | int, n_old: int, now: int, n_new: int) -> np.ndarray:
    """Fisher's exact test of two shares, on both sides."""
    urn = n_old + n_new, before + now, n_new
    return 2 * np.minimum(hypergeom.cdf(now, *urn), hypergeom.sf(now - 1, *urn))

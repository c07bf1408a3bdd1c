"""Whether a rule could hold by chance."""

from math import log

import numpy as np
from scipy.special import rel_entr

ALARM = 4.0  # nats: worth a second look
SURE = 7.0  # nats: enough where one cell in a thousand is wrong
MOST_ERRORS = 0.125  # of a column; a larger group is taken for true

_LEAST_BAND, _LOWEST = 20, 10  # rows
_DETACHED = 4  # times the scale of the tail


def shuffled(values: np.ndarray) -> np.ndarray:
    """Paired with other rows by chance: along the last axis, in the same way at each call."""
    return values[..., np.random.default_rng(0).permutation(values.shape[-1])]


def beats_chance(n_found: float, n_expected: float, n_tried: int, odds: float = 10) -> bool:
    """Whether there are far fewer breaks than a Poisson count, allowing for the rules tried."""
    nats = rel_entr(n_found, n_expected) + n_expected - n_found
    return bool(n_expected > odds * n_found and nats > SURE + log(max(n_tried, 1)))


def ends_abruptly(margins: np.ndarray, n_tried: int) -> bool:
    """Whether values crowd up to 0 and stop there, as they do at a true limit.

    A tail that merely thins out near 0 would go on in the same way beyond it.
    """
    inside, n_beyond = np.sort(margins[margins >= 0]), int(np.sum(margins < 0))
    positive = inside[inside > 0]
    if len(positive) >= _LEAST_BAND:
        n_close = np.count_nonzero((margins < 0) & (margins >= -positive[_LEAST_BAND - 1]))
        if n_close > np.count_nonzero(inside <= positive[_LEAST_BAND - 1]) / 4:
            return False  # they go on just beyond it
    for n_band in (max(_LEAST_BAND, 20 * n_beyond), len(positive) // 10):
        if max(_LEAST_BAND, 20 * n_beyond) <= n_band <= len(positive) // 2:
            width = positive[n_band - 1]
            first, both = positive.searchsorted([width, 2 * width], side="right")
            if 2 * width > positive[len(positive) // 2]:
                return False  # the band is no edge, but the bulk
            return beats_chance(n_beyond, first * min(first / max(both - first, 1), 1), n_tried)
    return False


def stays_clear(margins: np.ndarray) -> bool:
    """Whether the tail of the values that are not negative ends well short of any that is."""
    lowest = np.unique(margins[margins >= 0])[: _LOWEST + 1]
    if len(lowest) <= _LOWEST:
        return False
    nearest = margins[margins < 0].max() if (margins < 0).any() else 0
    return bool(lowest[0] - nearest > _DETACHED * (lowest[-1] - lowest[:-1]).mean())

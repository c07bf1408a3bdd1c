"""Whether a rule, or the exceptions to it, could be chance."""

from math import log

import numpy as np
from scipy.special import rel_entr

from .subject import Subject

SURE = 7.0  # nats, beyond the log of the number of rules tried

_LEAST_BAND, _LOWEST = 20, 10  # rows
_DETACHED = 4  # times the scale of the tail


def shortfall(n_found: float, n_expected: float) -> float:
    """About -log of the Poisson chance of so few; 0 if they are not few."""
    return float(rel_entr(n_found, n_expected) + n_expected - n_found) * (n_found < n_expected)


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
            n_expected = first * min(first / max(both - first, 1), 1)
            if 2 * width > positive[len(positive) // 2]:
                return False  # the band is no edge, but the bulk
            is_sure = shortfall(n_beyond, n_expected) > SURE + log(n_tried)
            return is_sure and n_expected > 10 * n_beyond
    return False


def stays_clear(margins: np.ndarray) -> bool:
    """Whether the tail of the values that are not negative ends well short of 0."""
    lowest = np.unique(margins[margins >= 0])[: _LOWEST + 1]
    if len(lowest) <= _LOWEST:
        return False
    return bool(
        lowest[0] - np.max(margins[margins < 0], initial=-np.inf)
        > _DETACHED * (lowest[-1] - lowest[:-1]).mean()
    )


def is_explained(subject: Subject, rows: np.ndarray) -> bool:
    """Whether the rows share a category that few others have. Then they follow its own rule."""
    for field in subject.fields_of("text") if len(rows) > 1 else ():
        codes, counts = np.unique(field.codes[rows], return_counts=True)
        code, n_shared = codes[counts.argmax()], counts.max()
        if code >= 0 and n_shared >= max(0.8 * len(rows), 2, field.counts[code] / 3):
            chance = (field.counts[code] / subject.n_rows) ** (n_shared - 1) * len(subject.fields)
            if chance < 0.01:
                return True
    return False

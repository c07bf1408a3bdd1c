"""Wild values: the few at an end of a column that a gap, wider than all the rest, sets apart.

They set no scale. A stray is the wildest sort, ten ranges of the rest away. Strays are found from
the extremes of all rows, so a stream or a cluster finds the same ones as one fit.
"""

import numpy as np

from .extremes import Extremes

_STRAY_GAP, _WILD_GAP = 10, 4  # in ranges of the rest

_MOST_STRAYS = 10  # distinct values at each end
_MOST_STRAY_SHARE, _FEW_ROWS = 0.05, 3  # strays fill at most the larger of these
_LEAST_REST = 10  # distinct values; the extremes hold that many beside the strays
_OUTER_SHARE = 0.04  # of the values lie beyond each end of a column's bulk


def stray_limits(
    low: np.ndarray, high: np.ndarray, span: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A value beyond these is a stray beside the values from `low` to `high`."""
    return low - _STRAY_GAP * span, high + _STRAY_GAP * span


def range_without_strays(
    extremes: Extremes, n_present: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The attributes that have strays, with the least and greatest of their other values."""
    n_held = (extremes.counts > 0).sum(axis=1)
    able = (n_held > _LEAST_REST).nonzero()[0]
    steps = np.arange(_MOST_STRAYS + 1)
    # Attributes by the number of strays at that end.
    low = extremes.values[able, : len(steps)]
    high = extremes.values[able[:, None], n_held[able, None] - 1 - steps]
    gaps = np.maximum(low[:, 1:] - low[:, :-1], high[:, :-1] - high[:, 1:]).max(axis=1)
    is_wide = gaps > _STRAY_GAP * (high[:, -1] - low[:, -1])
    able = able[is_wide]
    if not len(able):
        return able, np.empty(0), np.empty(0)
    from_top = able[:, None], n_held[able, None] - 1 - steps
    # Attributes by the number of strays at the low end by the number at the high end.
    low, high = low[is_wide, :, None], high[is_wide, None]
    n_low, n_high = extremes.counts[able, : len(steps), None], extremes.counts[from_top][:, None]
    n_rows = (n_low.cumsum(axis=1) - n_low) + (n_high.cumsum(axis=2) - n_high)
    n_strays, span = steps[:, None] + steps, high - low
    low_gaps, high_gaps = np.full_like(low, np.inf), np.full_like(high, np.inf)
    low_gaps[:, 1:], high_gaps[..., 1:] = low[:, 1:] - low[:, :-1], high[..., :-1] - high[..., 1:]
    valid = (
        (low_gaps > _STRAY_GAP * span)
        & (high_gaps > _STRAY_GAP * span)
        & (n_held[able, None, None] - n_strays >= _LEAST_REST)
        & (n_rows <= np.maximum(_MOST_STRAY_SHARE * n_present[able, None, None], _FEW_ROWS))
    )
    most = (valid * n_strays).reshape(len(able), n_strays.size).argmax(axis=1)
    found = np.flatnonzero(most)
    at_low, at_high = np.divmod(most[found], len(steps))
    return able[found], low[found, at_low, 0], high[found, 0, at_high]


def n_outer(values: np.ndarray) -> int:
    """How many of a column's values lie beyond each end of its bulk. Only they can be wild."""
    return int(np.ceil(_OUTER_SHARE * len(values)))


def without_wild_values(rising: np.ndarray) -> np.ndarray:
    """For a sample of a column, in order."""
    return -_without_wild_top(-_without_wild_top(rising)[::-1])[::-1]


def _without_wild_top(rising: np.ndarray) -> np.ndarray:
    """Cut at the first wide gap among the highest values."""
    if len(rising) < 5:
        return rising
    most = n_outer(rising)
    top = rising[-1 - most :]
    ranges = top[:-1] - rising[most]
    for n_wild in most - np.flatnonzero((np.diff(top) > _WILD_GAP * ranges) & (ranges > 0)):
        # In a nearly constant column the few other values are the norm, however they are spaced.
        if 2 * n_wild <= np.count_nonzero(rising != rising[len(rising) // 2]):
            return rising[:-n_wild]
    return rising

"""What one numeric column looks like, once its wild values are set aside."""

from typing import NamedTuple

import numpy as np

from ...table.ranges import SMALLEST_SPAN

_OUTER_SHARE = 0.04  # of the values lie beyond each end of a column's bulk
_BULK_WIDTH = 3.5  # in units, so that a normal column gets z-scores
_WILD_GAP = 4.0  # times the range so far
_CODE_GAP = 3.0  # times the range of the values that are not spikes
_MANY_VALUES = 10


class Outline(NamedTuple):
    """A spike is a value that fills over 4% of the rows. A code is a remote one, such as -9999."""

    values: np.ndarray  # rising, without codes and wild values
    varied: np.ndarray  # the same without spikes
    codes: tuple[float, float]  # the low and the high one, or NaN
    centre: float
    unit: float  # 0 for a constant
    step: float  # the least difference between two values
    n_distinct: int

    @classmethod
    def of(cls, values: np.ndarray) -> "Outline":
        """From the rising values of a column."""
        if not len(values):  # like a constant that nothing equals
            return cls(values, values, (np.nan, np.nan), np.inf, 0, 0, 0)
        values, codes = _without_codes(values)
        centre = values[(len(values) - 1) // 2] / 2 + values[len(values) // 2] / 2
        unit = _bulk_width(values, centre) / _BULK_WIDTH
        values = _without_wild_top(-_without_wild_top(values)[::-1])
        values = -values[::-1]
        steps = np.diff(values)
        steps = steps[steps > 0]
        step = steps.min() if len(steps) else 0.0
        return cls(values, _without_spikes(values), codes, centre, unit, step, len(steps) + 1)


def _n_outer(values: np.ndarray) -> int:
    return int(np.ceil(_OUTER_SHARE * len(values)))


def _without_spikes(values: np.ndarray) -> np.ndarray:
    longest = max(_n_outer(values), 3)
    starts = values[:-longest][values[:-longest] == values[longest:]]
    if not len(starts):
        return values
    spikes = starts[np.append(True, starts[1:] > starts[:-1])]
    return values[spikes.take(spikes.searchsorted(values), mode="clip") != values]


def _without_codes(values: np.ndarray) -> tuple[np.ndarray, tuple[float, float]]:
    varied = _without_spikes(values)
    if len(varied) == len(values) or np.count_nonzero(np.diff(varied)) < _MANY_VALUES:
        return values, (np.nan, np.nan)
    low, high = varied[_n_outer(varied)], varied[-1 - _n_outer(varied)]
    reach, median = _CODE_GAP * (high - low), values[len(values) // 2]
    ends = values[_n_outer(values)], values[-1 - _n_outer(values)]
    lowest = ends[0] if ends[0] < min(low, median) - reach else np.nan
    highest = ends[1] if ends[1] > max(high, median) + reach else np.nan
    codes = [np.nan if code in varied else code for code in (lowest, highest)]
    return values[(values != codes[0]) & (values != codes[1])], (codes[0], codes[1])


def _bulk_width(values: np.ndarray, centre: float) -> float:
    n_beyond = _n_outer(values) if len(values) >= 8 else 0
    width = values[-1 - n_beyond] - values[n_beyond]
    if width == 0 and values[0] < values[-1]:  # nearly constant: the other values set the scale
        distances = np.sort(np.abs(values[values != centre] - centre))
        width = distances[int(0.8 * (len(distances) - 1))]
    return width if width > SMALLEST_SPAN else 0.0


def _without_wild_top(values: np.ndarray) -> np.ndarray:
    """Cut at the first wide gap among the highest values."""
    n_outer = _n_outer(values)
    if len(values) < 5:
        return values
    top = values[-1 - n_outer :]
    ranges = top[:-1] - values[n_outer]
    gaps = np.flatnonzero((np.diff(top) > _WILD_GAP * ranges) & (ranges > 0))
    for n_wild in n_outer - gaps:
        # In a nearly constant column the few other values are the norm, however they are spaced.
        if 2 * n_wild <= np.count_nonzero(values != values[len(values) // 2]):
            return values[:-n_wild]
    return values

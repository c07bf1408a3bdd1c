"""What one numeric column looks like, once its errors are set aside."""

from typing import NamedTuple

import numpy as np

from ...table.dates import are_packed_dates, packed_year_of
from ...table.ranges import SMALLEST_SPAN
from ...table.wild import n_outer, without_wild_values
from .tails import n_attached, without_spikes

BULK_WIDTH = 3.5  # in units, so that a normal column gets z-scores
_REMOTE_GAP = 3.0  # times the range of the values that are not spikes
_MANY_VALUES = 10
_OUTER_SHARE = 0.04
_SKEWED = 2.001  # not a round ratio, which whole numbers would meet but for rounding errors


class Outline(NamedTuple):
    """A spike is a value that fills over 4% of the rows. A remote one is like -9999."""

    values: np.ndarray  # rising, without remote spikes and without what lies detached at an end
    remote_spikes: tuple[float, float]  # the low and the high one, or NaN
    centre: float
    unit: float  # 0 for a constant
    step: float  # the least difference between two values
    n_distinct: int
    packed_year: float = 0.0  # 10,000 where dates are written as 20200131, and 100 for 202001

    @property
    def is_serial(self) -> bool:
        """Whether the values are dates, or whole numbers that hardly ever repeat."""
        is_distinct = self.step >= 1 and self.n_distinct > 0.99 * len(self.values)
        return bool(self.packed_year or is_distinct)

    @property
    def bulk(self) -> np.ndarray:
        """The 4th, 50th and 96th percentiles."""
        n_beyond = int(_OUTER_SHARE * len(self.values))
        return self.values[[n_beyond, len(self.values) // 2, -1 - n_beyond]]

    @property
    def is_skewed(self) -> bool:
        """Whether the values reach much farther above their median than below it."""
        if self.n_distinct < 3 or self.packed_year or not self.unit:
            return False
        low, median, high = self.bulk
        return bool(high - median > _SKEWED * (median - low))

    @classmethod
    def of(cls, values: np.ndarray) -> "Outline":
        """From the rising values of a column."""
        if not len(values):  # like a constant that nothing equals
            return cls(values, (np.nan, np.nan), np.inf, 0, 0, 0)
        values, remote = _without_remote_spikes(values)
        centre = values[(len(values) - 1) // 2] / 2 + values[len(values) // 2] / 2
        unit = _bulk_width(values, centre) / BULK_WIDTH
        if values[0] < values[-1] and (year := packed_year_of(values)):
            values = values[are_packed_dates(values, year)]  # December to January is no gap
            return cls(values, remote, centre, unit, 1, len(np.unique(values)), year)
        values = without_wild_values(values)
        steps = values[1:] - values[:-1]
        step = steps.min(where=steps > 0, initial=values[-1] - values[0])
        first, end = len(values) - n_attached(-values[::-1], step), n_attached(values, step)
        n_distinct = int(np.count_nonzero(steps[first : end - 1])) + 1
        return cls(values[first:end], remote, centre, unit, step, n_distinct)


def _without_remote_spikes(values: np.ndarray) -> tuple[np.ndarray, tuple[float, float]]:
    varied = without_spikes(values)
    if len(varied) == len(values) or np.count_nonzero(np.diff(varied)) < _MANY_VALUES:
        return values, (np.nan, np.nan)
    low, high = varied[n_outer(varied)], varied[-1 - n_outer(varied)]
    reach, median = _REMOTE_GAP * (high - low), values[len(values) // 2]
    ends = values[n_outer(values)], values[-1 - n_outer(values)]
    lowest = ends[0] if ends[0] < min(low, median) - reach else np.nan
    highest = ends[1] if ends[1] > max(high, median) + reach else np.nan
    lowest, highest = (np.nan if end in varied else end for end in (lowest, highest))
    return values[(values != lowest) & (values != highest)], (lowest, highest)


def _bulk_width(values: np.ndarray, centre: float) -> float:
    n_beyond = n_outer(values) if len(values) >= 8 else 0
    width = values[-1 - n_beyond] - values[n_beyond]
    if width == 0 and values[0] < values[-1]:  # nearly constant: the other values set the scale
        distances = np.sort(np.abs(values[values != centre] - centre))
        width = distances[int(0.8 * (len(distances) - 1))]
    return width if width > SMALLEST_SPAN else 0.0

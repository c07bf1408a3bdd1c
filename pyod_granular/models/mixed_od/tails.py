"""How far a column's true values reach, whatever share of errors lies beyond them.

Functions take values in rising order and look at the high end. Mirror a column for its low end.
"""

from math import ceil, log, sqrt
from typing import NamedTuple

import numpy as np

from ...rules.significance import MOST_ERRORS, SURE

_TAIL_SHARE, _SHORT_TAIL_SHARE = 0.01, 0.04
_LEAST_TAIL = 25  # values, so that a handful of errors cannot set the scale
_LEAST_SCALE = 0.08  # of the range; a column with a hard limit has no tail to measure
_UNMEASURED = 0.25  # a shape
_FEWEST_VARIED = 12
_LEAST_STRETCH = 0.3  # in logarithms; nothing nearer could be sure


class Tail(NamedTuple):
    """A generalised Pareto tail. The fields may be arrays."""

    start: float
    scale: float
    shape: float = _UNMEASURED
    shift: float = 0.0  # nats, where more than 1% of the values lie in the tail

    @classmethod
    def of(cls, values: np.ndarray, step: float) -> "Tail":
        """`step` is the column's resolution."""
        if not len(values) or values[0] == values[-1]:
            return cls(np.inf, 1)
        n_values, varied = len(values), without_spikes(values)
        if len(varied) < _FEWEST_VARIED:
            return cls(values[-1], max(step, _UNMEASURED * (values[-1] - values[0])))
        n_varied = len(varied)
        n_beyond = max(_TAIL_SHARE * n_varied, min(_LEAST_TAIL, _SHORT_TAIL_SHARE * n_varied), 1)
        n_beyond, doubt = int(n_beyond), 1 / sqrt(n_varied)  # few values cannot show a light tail
        if n_beyond >= _LEAST_TAIL:
            varied = _before_leap(varied, n_beyond)
        # Pickands' estimate, from the values that 1, 4 and 16 times as many lie beyond.
        start, inner, innermost = (varied[-min(n_beyond * k + 1, n_varied)] for k in (1, 4, 16))
        shape = log((start - inner + step) / (inner - innermost + step), 4)
        if n_beyond >= _LEAST_TAIL:  # and from farther out, since real columns are lumpy
            outer = log((varied[-1 - n_beyond // 4] - start + step) / (start - inner + step), 4)
            shape = (shape + outer) / 2
        shape = max(shape - doubt, doubt)
        scale = (start - inner) * shape / (1 - 4**-shape)
        start = max(start, values[-1 - int(_SHORT_TAIL_SHARE * n_values)])  # a spike is never far
        least_scale = max(_LEAST_SCALE, doubt) * (start - values[int(MOST_ERRORS * n_values)])
        shift = max(log(n_beyond / n_values / _TAIL_SHARE), 0)
        return cls(start, max(scale, step, least_scale), shape, shift)

    def evidence(self, values: np.ndarray) -> np.ndarray:
        """-log of the chance that one of the highest 1% of true values lies this far out."""
        with np.errstate(over="ignore"):
            excess = np.minimum(np.maximum(values - self.start, 0) / self.scale, 1e100)
        return np.log1p(self.shape * excess) / self.shape - self.shift

    def reach(self, evidence: float) -> np.ndarray:
        """The value that gets so much."""
        return self.start + self.scale * np.expm1(self.shape * (evidence + self.shift)) / self.shape


def _before_leap(values: np.ndarray, n_tail: int) -> np.ndarray:
    """Without a few values that would pass for a heavy tail, though nothing leads up to them."""
    last = values[-1 - _LEAST_TAIL // 2 :]
    n_after = len(last) - 1 - int(np.diff(last).argmax())
    kept = values[:-n_after]
    is_leap = values[-n_after] - kept[-1] > kept[-1] - kept[-n_tail] > 0
    return kept if is_leap else values


def without_spikes(values: np.ndarray) -> np.ndarray:
    """A spike is one value that fills over 4% of the rows."""
    longest = max(ceil(_SHORT_TAIL_SHARE * len(values)), 3)
    starts = values[:-longest][values[:-longest] == values[longest:]]
    if not len(starts):
        return values
    spikes = starts[np.append(True, starts[1:] > starts[:-1])]
    return values[spikes.take(spikes.searchsorted(values), mode="clip") != values]


def n_attached(values: np.ndarray, step: float) -> int:
    """How many values lie before the errors at the high end.

    A group beyond a valley counts as errors if its middle value would, were it there alone. So
    errors cannot vouch for each other.
    """
    n_kept = len(values)
    for cut in _valleys(values, step):
        inner, middle = values[:cut], values[(cut + n_kept - 1) // 2]
        # In a nearly constant column the few other values are the norm, however they are spaced.
        median = values[len(values) // 2]
        n_varied = cut - inner.searchsorted(median, "right") + inner.searchsorted(median)
        least = SURE + log(n_kept - cut)  # a large group may be a second mode
        if n_varied >= len(values) - cut and Tail.of(inner, step).evidence(middle) > least:
            n_kept = cut
    return n_kept


def _valleys(values: np.ndarray, step: float) -> list[int]:
    """Where values thin out far faster than they did before, from the outside in.

    Measured in the logarithm of the distance from the other end, no usual tail does that.
    """
    most = ceil(MOST_ERRORS * len(values))
    if len(values) < 8:
        return []
    origin = values[most]
    if not values[-1] - origin > (1 + 2 * _LEAST_STRETCH) * (values[-1 - most] - origin + step) > 0:
        return []
    logs = np.log(values[: most - 1 : -1] - origin + step)  # by rank from the top
    n_beyond = np.arange(1, most + 1)
    outer, inner = n_beyond - 1 - n_beyond // 4, n_beyond + n_beyond // 4
    stretches = logs[outer] - logs[inner]
    pace = (logs[inner] - logs.take(3 * inner, mode="clip")) / log(3)
    excess = (stretches - 2 * pace * np.log((inner + 1) / (outer + 1))) * (
        stretches > _LEAST_STRETCH
    )
    cuts = set()
    for octave in np.unique(np.log2(n_beyond[excess > 0]).astype(int)).tolist():
        best = 2**octave - 1 + excess[2**octave - 1 : 2 ** (octave + 1) - 1].argmax()
        widest = np.diff(logs[outer[best] : min(inner[best], most) + 1]).argmin()
        cuts.add(len(values) - 1 - outer[best] - int(widest))
    return sorted(cuts, reverse=True)

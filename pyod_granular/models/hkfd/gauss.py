"""The one-dimensional Gauss transform in linear time.

Each attribute is cut into bins much narrower than the kernel, and a bin keeps the first power
moments of its values. A convolution turns the moments into one Taylor polynomial per bin for
G(x) = sum_j exp(-(x - s_j)^2 / (delta * span^2)).

Bin widths are powers of two and bin edges are multiples of them. So the bins of a narrow range
nest in those of any wider one, and moments move between them without loss.
"""

from dataclasses import dataclass
from functools import lru_cache, reduce
from math import ceil, factorial, isnan, pi, sqrt

import numpy as np
from scipy import fft

from ...saving import record
from ...table.extremes import Extremes
from ...table.ranges import Ranges
from ...table.tiles import ROW_TILE, copy_column
from ...utils.jit import fused_kernel, kernel
from ...utils.memory import aligned_zeros
from ...utils.simd.polynomials import N_TERMS, add_powers

# A long block adds into several copies of each bin, so that no row waits for the one before it.
_COPIES, _ROWS_WORTH_COPIES = 4, 4096
_REACH = 5  # bandwidths; the kernel is exp(-25) there
_HIGHEST_FREQUENCY = 1.6  # radians per bin; a kernel 8 bins wide keeps exp(-41) of it
_FACTORIALS = np.array([factorial(power) for power in range(N_TERMS)], dtype=float)


def _bins_per_bandwidth(delta: float) -> float:
    """The least number; the most is twice that.

    With 8, G / n is within about 1e-11.
    Entropies shrink like 1 / delta, so the error must shrink as fast to keep their ratios.
    """
    return 8 * min(max(delta, 1), 1e8) ** (1 / N_TERMS)


@record("grid")
@dataclass(frozen=True)
class Grid:
    """The bins of each attribute. A constant one has width 0 and starts at its value."""

    start: np.ndarray
    width: np.ndarray
    bandwidth: np.ndarray  # in bins
    n_bins: int
    margin: int  # bins beyond each end of the range that the kernel reaches

    @classmethod
    def covering(cls, ranges: Ranges, delta: float) -> "Grid":
        span, density = ranges.span, _bins_per_bandwidth(delta)
        varies = span > 0
        bandwidth = np.minimum(np.where(varies, span, 1.0), 1e305 / max(sqrt(delta), 1)) * sqrt(
            delta
        )
        width = np.ldexp(0.5, np.frexp(bandwidth / density)[1])
        start = np.where(
            varies, np.floor(np.where(varies, ranges.low, 0) / width) * width, ranges.low
        )
        n_bins = ceil(2 * density / sqrt(delta)) + 2
        return cls(start, width * varies, bandwidth / width, n_bins, ceil(2 * density * _REACH))

    def take(self, attributes: slice | np.ndarray) -> "Grid":
        per_attribute = (self.start[attributes], self.width[attributes], self.bandwidth[attributes])
        return Grid(*per_attribute, self.n_bins, self.margin)

    def no_moments(self) -> np.ndarray:
        return np.zeros((len(self.start), self.n_bins, N_TERMS))


def bin_moments(numbers: np.ndarray, grid: Grid, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Sums of offset^k by attribute, bin and k, over the values strictly between low and high.

    An offset is from the bin's centre, in bins.
    """
    n_copies = _COPIES if len(numbers) >= _ROWS_WORTH_COPIES else 1
    moments = aligned_zeros((len(grid.start), grid.n_bins + 2, n_copies, N_TERMS))
    limits = np.nextafter(low, np.inf), np.nextafter(high, -np.inf)
    _add_moments(numbers, grid.start, grid.width, *limits, moments)
    return reduce(np.add, moments[:, :-2].transpose(2, 0, 1, 3))


def add_extremes(extremes: Extremes, grid: Grid, moments: np.ndarray) -> None:
    """Add the moments of values that the grid covers, in place."""
    values, counts = np.array(extremes.values), np.array(extremes.counts)
    _add_counted(values, counts, grid.start, grid.width, moments)


def rebinned(moments: np.ndarray, old: Grid, new: Grid) -> np.ndarray:
    """The same values' moments on a grid that covers a wider range."""
    moved = new.no_moments()
    _move_moments(moments, old.start, old.width, new.start, new.width, moved)
    return moved


def polynomials(moments: np.ndarray, grid: Grid, n_rows: np.ndarray) -> np.ndarray:
    """Taylor coefficients of G / n by attribute, bin and power. Bin `margin` is the grid's 0."""
    length = 8 * fft.next_fast_len(ceil((grid.n_bins + 2 * grid.margin) / 8), real=True)
    frequency, analysis, synthesis = _derivatives(length, grid.margin)
    by_power = fft.rfft(moments.transpose(0, 2, 1), length)[..., : len(frequency)]
    bandwidth = grid.bandwidth[:, None]
    spectrum = (by_power * analysis).sum(axis=1)
    spectrum *= sqrt(pi) * bandwidth / n_rows[:, None] * np.exp(-((frequency * bandwidth / 2) ** 2))
    padded = np.zeros((len(moments), N_TERMS, length // 2 + 1), complex)
    np.multiply(spectrum[:, None], synthesis, out=padded[..., : len(frequency)])
    return fft.irfft(padded, length).transpose(0, 2, 1)


@lru_cache(maxsize=8)
def _derivatives(length: int, margin: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The frequencies that the kernel lets through, and their factors from and to each power.

    (i * frequency)^k / k! gives a k-th Taylor coefficient. The second also shifts by the margin.
    """
    frequency = 2 * pi * fft.rfftfreq(length)
    frequency = frequency[frequency < _HIGHEST_FREQUENCY]
    taylor = (1j * frequency) ** np.arange(N_TERMS)[:, None] / _FACTORIALS[:, None]
    return frequency, taylor.conj(), taylor * np.exp(-1j * frequency * margin)


@fused_kernel
def locate(
    n_values: int,
    frame: tuple[float, float, int, int],
    limits: tuple[float, float],
    places: np.ndarray,
    offsets: np.ndarray,
) -> int:
    """Turn the values in `offsets` into their bins and their offsets there.

    The frame is (start, 1 / width, margin, bins). Values beyond the bins or the limits get place
    `bins`, and missing ones the next. Returns the number beyond the limits. Done apart from the
    work on the bins, this vectorises.
    """
    (start, scale, margin, n_bins), (low, high), n_beyond = frame, limits, 0
    for row in range(n_values):
        value = offsets[row]
        position, beyond = (value - start) * scale + margin, (value < low) | (value > high)
        n_beyond += beyond
        binned = (position >= 0) & (position < n_bins) & ~beyond
        position = position if binned else n_bins + isnan(value)
        places[row] = np.int32(position)
        offsets[row] = position - np.floor(position) - 0.5
    return n_beyond


@kernel
def sum_values_and_logs(
    coefficients: np.ndarray,
    margin: int,
    moments: np.ndarray,
    width: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Write each attribute's sums of f and of log f over its values, for positive polynomials f.

    They are 0 for a constant attribute.
    """
    series = np.empty(N_TERMS)
    for attribute in range(len(moments)):
        values, logs = 0.0, 0.0
        for place in range(moments.shape[1] if width[attribute] else 0):
            if moments[attribute, place, 0] == 0:
                continue
            c = coefficients[attribute, margin + place]
            series[0] = np.log(c[0])
            for power in range(1, N_TERMS):  # from f * (log f)' = f'
                term = power * c[power]
                for lower in range(1, power):
                    term -= lower * series[lower] * c[power - lower]
                series[power] = term / (power * c[0])
            for power in range(N_TERMS):
                values += c[power] * moments[attribute, place, power]
                logs += series[power] * moments[attribute, place, power]
        totals[attribute, 0], totals[attribute, 1] = values, logs


@fused_kernel
def _add_moments(
    numbers: np.ndarray,
    start: np.ndarray,
    width: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    moments: np.ndarray,
) -> None:
    places, offsets = np.empty(ROW_TILE, np.uint32), np.empty(ROW_TILE)
    n_copies = moments.shape[2]
    for first in range(0, len(numbers), ROW_TILE):
        tile = numbers[first : first + ROW_TILE]
        for attribute in range(tile.shape[1]):
            if low[attribute] > high[attribute]:
                continue
            scale = 1 / width[attribute] if width[attribute] else 0.0
            frame = (start[attribute], scale, 0, moments.shape[1] - 2)
            copy_column(tile, attribute, offsets)
            locate(len(tile), frame, (low[attribute], high[attribute]), places, offsets)
            bins = moments[attribute].reshape(-1)
            for row in range(len(tile)):
                copy = row & (n_copies - 1)
                add_powers(bins, N_TERMS * (n_copies * places[row] + copy), offsets[row])


@kernel
def _add_counted(
    values: np.ndarray,
    counts: np.ndarray,
    start: np.ndarray,
    width: np.ndarray,
    moments: np.ndarray,
) -> None:
    for attribute in range(len(values)):
        scale = 1 / width[attribute] if width[attribute] else 0.0
        for slot in range(values.shape[1]):
            if counts[attribute, slot] > 0:
                term = float(counts[attribute, slot])
                position = (values[attribute, slot] - start[attribute]) * scale
                for power in range(N_TERMS):
                    moments[attribute, int(position), power] += term
                    term *= position - int(position) - 0.5


@kernel
def _move_moments(
    moments: np.ndarray,
    old_start: np.ndarray,
    old_width: np.ndarray,
    new_start: np.ndarray,
    new_width: np.ndarray,
    moved: np.ndarray,
) -> None:
    sums = np.empty(N_TERMS)
    for attribute in range(len(moments)):
        scale = 1 / new_width[attribute] if new_width[attribute] else 0.0
        ratio = old_width[attribute] * scale
        for old_place in range(moments.shape[1]):
            if moments[attribute, old_place, 0] == 0:
                continue
            centre = (old_start[attribute] - new_start[attribute]) * scale
            centre += (old_place + 0.5) * ratio
            place = int(centre)
            factor = 1.0
            for power in range(N_TERMS):
                sums[power] = moments[attribute, old_place, power] * factor
                factor *= ratio
            for step in range(1, N_TERMS):  # the binomial theorem, by Pascal's triangle
                for power in range(N_TERMS - 1, step - 1, -1):
                    sums[power] += (centre - place - 0.5) * sums[power - 1]
            for power in range(N_TERMS):
                moved[attribute, place, power] += sums[power]

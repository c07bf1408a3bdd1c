"""How precise a column's numbers are, from huge integers to rounded measurements."""

from dataclasses import replace
from decimal import Decimal
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from .cells import Coded, as_coded
from .schema import Column
from .values import LARGEST_EXACT

_LARGEST_OFFSET = 2.0**64
_DOUBLE_NOISE = 2.0**-46  # relative; it covers long sums, and text with 15 digits
SINGLE_NOISE = 2.0**-21
_POWERS = 10.0 ** np.arange(13)
_FEWEST_ROUND = 10  # distinct values, to show that trailing zeros are rounding
_PROBES = 128  # values


def offset_for(cells: Any, numbers: np.ndarray) -> int:
    """The median, if the cells may hold integers that floats cannot tell apart. Otherwise 0."""
    if not isinstance(cells, Coded) and cells.dtype.kind == "f":
        return 0
    median = np.nanquantile(numbers.astype(float), 0.5, method="lower")
    return int(median) if LARGEST_EXACT <= abs(median) <= _LARGEST_OFFSET else 0


def shifted(cells: Any, numbers: np.ndarray, offset: int) -> np.ndarray:
    """The cells less `offset`, rounded only afterwards. `numbers` are the cells as floats."""
    kind = "O" if isinstance(cells, Coded) else cells.dtype.kind
    if kind == "f":
        return numbers.astype(float) - float(offset)
    if kind in "iu":
        dtype = np.dtype(kind + "8")
        whole = cells if isinstance(cells, np.ndarray) else cells.to_numpy(dtype, na_value=0)
        # In halves, which cannot overflow.
        high, low = (half.astype(float) for half in np.divmod(whole.astype(dtype), 2**32))
        exact = (high - offset // 2**32) * 2.0**32 + (low - offset % 2**32)
    else:
        coded = as_coded(cells)
        values = zip(coded.values, coded.readings["low"].tolist(), strict=True)
        exact = np.array([_less(*value, offset) for value in values] + [np.nan])[coded.codes]
    return np.where(np.isnan(numbers), np.nan, exact)


def _less(value: Any, rounded: float, offset: int) -> float:
    if abs(rounded) >= LARGEST_EXACT and isinstance(value, Integral | Decimal | str):
        return float(Decimal(int(value) if isinstance(value, Integral) else value) - offset)
    return rounded - offset


def rounding_noise(size: Any, relative: float = _DOUBLE_NOISE) -> Any:
    """How far rounding may move a number of this size. Never from one integer to the next."""
    return np.where(size > LARGEST_EXACT, relative * size, np.minimum(relative * size, 0.25))


def with_constant(column: Column, low: float, high: float, single: bool) -> Column:
    """The column with its `constant`, if its values differ by no more than rounding."""
    size = max(abs(low), abs(high))
    noise = float(rounding_noise(size, SINGLE_NOISE if single else _DOUBLE_NOISE))
    if high - low > noise:
        return column
    roundings = (float(f"{(low + high) / 2:.{digits}g}") for digits in range(1, 18))
    plainest = low if low == high else next(x for x in roundings if low <= x <= high)
    return replace(column, constant=plainest, noise=noise)


class Rounding(NamedTuple):
    """A value x stands for any within half of max(step, share * |x|)."""

    step: float  # from the number of decimals; 0 if there are too many to tell
    share: float  # from the number of significant digits
    noise: float  # the share that floating point alone accounts for

    def reach(self, values: np.ndarray) -> np.ndarray:
        """How far each may be from the number that it stands for."""
        return np.maximum(self.step, self.share * np.abs(values)) / 2


def rounding_of(values: np.ndarray) -> Rounding:
    """What nine values in ten keep to, so that a wrong one cannot set it."""
    values = np.abs(values[np.isfinite(values) & (values != 0)])
    values = np.unique(values[:: len(values) // _PROBES + 1])
    if not len(values):
        return Rounding(1.0, 0.0, _DOUBLE_NOISE * 4)
    with np.errstate(all="ignore"):
        # Single precision is often saved as text, with 15 digits.
        misses = np.abs(values.astype(np.float32) - values) / values
        is_single = (values % 2**-10).any() and (misses <= _DOUBLE_NOISE).all()
        noise = SINGLE_NOISE if is_single else _DOUBLE_NOISE * 4
        step = _coarsest_step(values, noise / 4)
        if step == 1:
            coarse = round(1e6 * _coarsest_step(np.rint(values) / 1e6, _DOUBLE_NOISE))
            return Rounding(max(coarse, 1.0) if len(values) >= _FEWEST_ROUND else 1.0, 0.0, noise)
        magnitudes = 10 ** np.floor(np.log10(values))
        share = _coarsest_step(values / magnitudes, noise / 4)
    # Digits are counted only where large values have fewer decimals than small ones.
    return Rounding(step, share * (share * np.median(magnitudes) > 2 * step), noise)


def _coarsest_step(values: np.ndarray, noise: float) -> float:
    scaled = values * _POWERS[:, None]
    fits = (np.abs(scaled - np.rint(scaled)) <= noise * scaled).mean(axis=1) >= 0.9
    return float(1 / _POWERS[fits.argmax()]) if fits.any() else 0.0

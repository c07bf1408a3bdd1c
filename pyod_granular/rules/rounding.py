"""How finely a column's numbers were written down."""

from typing import NamedTuple

import numpy as np

_POWERS = 10.0 ** np.arange(13)
_PROBES = 128  # values
_DOUBLE, _SINGLE = 2.0**-44, 2.0**-21  # what a few operations in each precision may lose


class Rounding(NamedTuple):
    """A value x stands for any within half of max(step, share * |x|)."""

    step: float  # from the number of decimals; 0 if there are too many to tell
    share: float  # from the number of significant digits
    noise: float  # the share that floating point alone accounts for


def rounding_of(values: np.ndarray) -> Rounding:
    """What nine values in ten keep to, so that a wrong one cannot set it."""
    values = np.abs(values[np.isfinite(values) & (values != 0)])
    values = np.unique(values[:: len(values) // _PROBES + 1])
    if not len(values):
        return Rounding(1.0, 0.0, _DOUBLE)
    with np.errstate(all="ignore"):
        is_single = (values % 2**-10).any() and (values.astype(np.float32) == values).all()
        noise = _SINGLE if is_single else _DOUBLE
        step = _coarsest_step(values, noise / 4)
        if step == 1:  # trailing zeros of whole numbers say nothing
            return Rounding(step, 0.0, noise)
        magnitudes = 10 ** np.floor(np.log10(values))
        share = _coarsest_step(values / magnitudes, noise / 4)
    # Digits are counted only where large values have fewer decimals than small ones.
    return Rounding(step, share * (share * np.median(magnitudes) > 2 * step), noise)


def _coarsest_step(values: np.ndarray, noise: float) -> float:
    scaled = values * _POWERS[:, None]
    fits = (np.abs(scaled - np.rint(scaled)) <= noise * scaled).mean(axis=1) >= 0.9
    return float(1 / _POWERS[fits.argmax()]) if fits.any() else 0.0

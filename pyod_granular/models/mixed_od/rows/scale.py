"""z-scores in which a reference row has no say on its own."""

from dataclasses import dataclass

import numpy as np

from ....saving import record


@record("held-out scale")
@dataclass(frozen=True)
class Scale:
    """Of arrays that are measures by rows. NaN is no value, and gets 0."""

    mean: np.ndarray
    squares: np.ndarray  # the sum of squared deviations
    count: np.ndarray
    least_spread: float  # a measure that hardly varies in training is not blown up

    @classmethod
    def of(cls, values: np.ndarray, least_spread: float = 0.1) -> "Scale":
        count = np.count_nonzero(~np.isnan(values), axis=1, keepdims=True)
        mean = np.nansum(values, axis=1, keepdims=True) / np.maximum(count, 1)
        return cls(
            mean, np.nansum((values - mean) ** 2, axis=1, keepdims=True), count, least_spread
        )

    def apply(self, values: np.ndarray, is_own: np.ndarray) -> np.ndarray:
        deviations, n_others = values - self.mean, np.maximum(self.count - is_own, 1)
        deviations[np.isnan(deviations)] = 0
        held_out = deviations * (self.count / n_others)
        squares = np.maximum(self.squares - is_own * deviations * held_out, 0)
        return held_out / np.sqrt(squares / n_others + self.least_spread**2)

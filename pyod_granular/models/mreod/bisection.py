"""`np.searchsorted` for many values in no order, whose branches a processor cannot predict."""

import numpy as np

from ...utils.jit import kernel


@kernel
def count_below(rising: np.ndarray, values: np.ndarray) -> np.ndarray:
    """All the values take each halving step together. Neither array may hold NaN."""
    counts, remaining = np.zeros(len(values), np.int64), len(rising)
    while remaining:
        half = (remaining + 1) // 2
        for k in range(len(values)):
            counts[k] += half * (rising[counts[k] + half - 1] < values[k])
        remaining //= 2
    return counts

"""What a rule is compared with: the same values, paired with other rows by chance."""

import numpy as np


def shuffled(values: np.ndarray) -> np.ndarray:
    """Along the last axis, in the same way at each call."""
    return values[..., np.random.default_rng(0).permutation(values.shape[-1])]

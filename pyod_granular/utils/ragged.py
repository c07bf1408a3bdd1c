"""Index into runs of unequal length."""

import numpy as np


def concatenated_ranges(starts: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For every member of the ranges in turn: the number of its range, and the member itself."""
    owners = np.repeat(np.arange(len(starts)), lengths)
    return owners, np.arange(len(owners)) + (starts + lengths - np.cumsum(lengths))[owners]

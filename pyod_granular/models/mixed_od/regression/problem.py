"""What a regression is fitted to, and how its residuals are sized up."""

from typing import NamedTuple

import numpy as np


class Problem(NamedTuple):
    """The sampled rows where the target has an ordinary value."""

    target: int
    values: np.ndarray
    numeric: np.ndarray  # the attributes that may be terms
    features: np.ndarray  # their values, with 0 for a gap
    gaps: np.ndarray
    discrete: np.ndarray  # the attributes that may be lookups
    levels: np.ndarray  # theirs
    n_levels: np.ndarray
    step: float  # the target's resolution


def mean_size(residuals: np.ndarray) -> float:
    """The mean absolute residual, with the largest 5% cut down."""
    sizes = np.abs(residuals[~np.isnan(residuals)])
    return float(np.minimum(sizes, quantile(sizes, 0.95)).mean()) if len(sizes) else np.inf


def quantile(sizes: np.ndarray, share: float) -> float:
    rank = int(share * (len(sizes) - 1))
    return float(np.partition(sizes, rank)[rank])

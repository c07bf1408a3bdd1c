"""Find equal rows by 64-bit keys. A million rows share a key by chance once in 30 million."""

from math import isnan

import numpy as np

from ..utils.jit import kernel


@kernel
def mix(bits: np.uint64) -> np.uint64:
    """Scramble 64 bits, one to one (the SplitMix64 finaliser)."""
    bits += np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel
def row_keys(points: np.ndarray) -> np.ndarray:
    keys = np.zeros(len(points), dtype=np.uint64)
    for row in range(len(points)):
        for attribute in range(points.shape[1]):
            value = points[row, attribute]
            # One pattern for every NaN, and one for both zeros.
            canonical = np.float64(np.inf if isnan(value) else value + 0.0)
            keys[row] = mix(keys[row] ^ canonical.view(np.uint64))
    return keys


def group_by_key(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct keys in rising order, a position that has each, and every position's group."""
    distinct, groups = np.unique(keys, return_inverse=True)
    examples = np.empty(len(distinct), dtype=np.intp)
    examples[groups] = np.arange(len(keys))
    return distinct, examples, groups


def distinct_rows(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A row of each group of equal rows, and each row's group. Groups rise by key."""
    return group_by_key(row_keys(points))[1:]


def line_order(points: np.ndarray, extra: np.ndarray) -> np.ndarray:
    """The rows in order along a fixed random line through the points and one extra coordinate.

    Unlike keys, this order survives rounding errors.
    """
    direction = np.random.default_rng(0).normal(size=points.shape[1] + 1)
    along = np.einsum("ij,j", np.nan_to_num(points, nan=np.e), direction[1:])
    return np.argsort(along + direction[0] * extra)

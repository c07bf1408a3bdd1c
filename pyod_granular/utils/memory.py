"""Lay arrays out for the processor's cache."""

from math import prod

import numpy as np

CACHE_LINE = 64  # bytes


def aligned_zeros(shape: tuple[int, ...], dtype: type = float) -> np.ndarray:
    """Zeros that start on a cache line; vector loads that straddle two cost a quarter more."""
    size = prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + CACHE_LINE, dtype=np.uint8)
    start = -memory.ctypes.data % CACHE_LINE
    return memory[start : start + size].view(dtype).reshape(shape)

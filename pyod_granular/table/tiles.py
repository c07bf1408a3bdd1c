"""Walk a block of numbers column by column at the speed of memory, whatever its order."""

import numpy as np

from ..utils.jit import kernel
from ..utils.memory import CACHE_LINE
from ..utils.simd.access import prefetch

ROW_TILE = 256  # rows that stay in cache while a loop walks their columns


@kernel
def copy_column(tile: np.ndarray, attribute: int, out: np.ndarray) -> None:
    """Copy one column of a tile to the start of `out`, and ask for a share of the next tile."""
    by_row, by_column = tile.strides
    share = ROW_TILE * tile.itemsize
    ahead = np.intp(tile.ctypes.data) + ROW_TILE * by_row + attribute * max(by_column, share)
    for offset in range(0, share, CACHE_LINE):
        prefetch(ahead + offset)
    for row in range(len(tile)):
        out[row] = tile[row, attribute]

"""Walk a block of numbers column by column at the speed of memory, whatever its order."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from ..utils.jit import kernel
from ..utils.memory import CACHE_LINE

ROW_TILE = 256  # rows that stay in cache while a loop walks their columns


def _prefetch(_: Any, address: Any) -> Any:
    """Start loading an address into the cache. One that is not mapped does no harm."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        pointer, flag = ir.IntType(8).as_pointer(), ir.IntType(32)
        signature = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [pointer], signature)
        builder.call(hint, [builder.inttoptr(arguments[0], pointer), flag(0), flag(2), flag(1)])

    return types.void(types.intp), generate


prefetch: Any = intrinsic(_prefetch)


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

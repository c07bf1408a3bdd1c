"""Ways to reach memory that Python has no words for."""

from typing import Any

from llvmlite import ir
from numba import types

from .llvm import INT32, address, instruction


@instruction
def prefetch(_: Any, place: Any) -> Any:
    """Start loading an address into the cache. One that is not mapped does no harm."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = ir.IntType(8).as_pointer()
        kind = ir.FunctionType(ir.VoidType(), [pointer, INT32, INT32, INT32])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        builder.call(hint, [builder.inttoptr(arguments[0], pointer), INT32(0), INT32(2), INT32(1)])

    return types.void(types.intp), generate


@instruction
def compare_and_swap(_: Any, array: Any, index: Any, expected: Any, value: Any) -> Any:
    """Return `array[index]`, and set it if it is as expected. No other thread can come between."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        place = address(context, builder, signature, arguments)
        return builder.extract_value(builder.cmpxchg(place, *arguments[2:], "seq_cst"), 0)

    return array.dtype(array, index, array.dtype, array.dtype), generate

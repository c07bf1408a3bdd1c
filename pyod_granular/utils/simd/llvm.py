"""The pieces of LLVM code that the instructions are built from."""

from collections.abc import Callable, Iterable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

INT32 = ir.IntType(32)

instruction: Callable[[Any], Any] = intrinsic


def shuffle(builder: Any, first: Any, second: Any, lanes: Iterable[int]) -> Any:
    """The given lanes of two vectors laid end to end."""
    lanes = list(lanes)
    return builder.shuffle_vector(first, second, ir.VectorType(INT32, len(lanes))(lanes))


def broadcast(builder: Any, value: Any, n_lanes: int) -> Any:
    single = builder.insert_element(ir.VectorType(value.type, 1)(None), value, INT32(0))
    return shuffle(builder, single, single, [0] * n_lanes)


def address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Of `array[index]`, where those are the first two arguments. The index is a tuple."""
    kind, index_kinds = signature.args[:2]
    index = zip(cgutils.unpack_tuple(builder, arguments[1]), index_kinds, strict=True)
    places = [context.cast(builder, *place, types.intp) for place in index]
    places += [cgutils.intp_t(0)] * (kind.ndim - len(places))
    array = context.make_array(kind)(context, builder, arguments[0])
    return cgutils.get_item_pointer(context, builder, kind, array, places)


def data(context: Any, builder: Any, signature: Any, arguments: Any, position: int) -> Any:
    """The address of the first item of the argument at that position, a contiguous array."""
    return context.make_array(signature.args[position])(context, builder, arguments[position]).data


def load_vector(builder: Any, start: Any, n_lanes: int) -> Any:
    kind = ir.VectorType(start.type.pointee, n_lanes)
    return builder.load(builder.bitcast(start, kind.as_pointer()), align=1)


def store_vector(builder: Any, start: Any, vector: Any) -> None:
    builder.store(vector, builder.bitcast(start, vector.type.as_pointer()), align=1)

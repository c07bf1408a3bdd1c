"""A vector instruction that numba does not find by itself."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic


def _add_scaled(_: Any, array: Any, first: Any, values: Any, factor: Any) -> Any:
    """`array[first + i] += factor * values[i]` for a short tuple, in one step and unchecked."""
    if not (array.ndim == 1 and array.layout == "C" and array.dtype == types.float64):
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(ir.DoubleType(), len(values))
        terms = factors = vector(ir.Undefined)
        for lane in range(len(values)):
            place = ir.IntType(32)(lane)
            terms = builder.insert_element(terms, builder.extract_value(arguments[2], lane), place)
            factors = builder.insert_element(factors, arguments[3], place)
        data = context.make_array(array)(context, builder, arguments[0]).data
        target = builder.bitcast(builder.gep(data, [arguments[1]]), vector.as_pointer())
        total = builder.fadd(builder.load(target, align=8), builder.fmul(terms, factors))
        builder.store(total, target, align=8)

    return types.void(array, types.intp, values, types.float64), generate


add_scaled: Any = intrinsic(_add_scaled)

"""Vector instructions for bins of eight terms, which numba does not find by itself.

They check no bounds. A machine with narrower vectors runs them in several steps.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

N_TERMS = 8  # with 8 bins or more per bandwidth, G / n is within about 1e-11
N_LANES = 4


def _indices(lanes: Any) -> Any:
    return ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), list(lanes))


def _pointer(context: Any, builder: Any, kind: Any, array: Any, first: Any, n_lanes: int) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    vector = ir.VectorType(data.type.pointee, n_lanes)
    return builder.bitcast(builder.gep(data, [first]), vector.as_pointer())


def _add_powers(_: Any, bins: Any, first: Any, x: Any) -> Any:
    """`bins[first + k] += x**k` for each term k."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(ir.DoubleType(), N_TERMS)
        ones = powers = vector([1.0] * N_TERMS)
        factor = builder.insert_element(ones, arguments[2], ir.IntType(32)(0))
        factor = builder.shuffle_vector(factor, ones, _indices([0] * N_TERMS))
        for bit in (1, 2, 4):  # term k takes x, x^2 and x^4 as its binary digits say
            lanes = _indices([k if k & bit else N_TERMS + k for k in range(N_TERMS)])
            powers = builder.fmul(powers, builder.shuffle_vector(factor, ones, lanes))
            factor = builder.fmul(factor, factor)
        target = _pointer(context, builder, bins, arguments[0], arguments[1], N_TERMS)
        builder.store(builder.fadd(builder.load(target, align=8), powers), target, align=8)

    return types.void(bins, types.intp, types.float64), generate


def _evaluate(_: Any, bins: Any, places: Any, offsets: Any, row: Any) -> Any:
    """Replace `N_LANES` offsets, from `row` on, with their bins' polynomials at those offsets."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def fused(a: Any, b: Any, c: Any) -> Any:
            return builder.fadd(builder.fmul(a, b, flags=["contract"]), c, flags=["contract"])

        def mixed(a: Any, b: Any, *lanes: int) -> Any:
            return builder.shuffle_vector(a, b, _indices(lanes))

        word, first = context.get_value_type(types.intp), arguments[3]
        target = _pointer(context, builder, offsets, arguments[2], first, N_LANES)
        x = builder.load(target, align=8)
        square = builder.fmul(x, x)
        fourth, folded = builder.fmul(square, square), []
        for lane in range(N_LANES):  # terms k and k + 4 of each row, as one cubic
            at = _pointer(context, builder, places, arguments[1], builder.add(first, word(lane)), 1)
            place = builder.extract_element(builder.load(at, align=4), ir.IntType(32)(0))
            start = builder.mul(builder.zext(place, word), word(N_TERMS))
            low, high = (
                builder.load(_pointer(context, builder, bins, arguments[0], half, 4), align=8)
                for half in (start, builder.add(start, word(4)))
            )
            folded.append(fused(high, mixed(fourth, fourth, *[lane] * 4), low))
        # Transposed in two steps, each of which halves the degree.
        even, odd = (
            fused(
                mixed(a, b, 2, 3, 6, 7), mixed(square, square, i, i, j, j), mixed(a, b, 0, 1, 4, 5)
            )
            for a, b, i, j in ((folded[0], folded[2], 0, 2), (folded[1], folded[3], 1, 3))
        )
        values = fused(mixed(even, odd, 1, 5, 3, 7), x, mixed(even, odd, 0, 4, 2, 6))
        builder.store(values, target, align=8)

    return types.void(bins, places, offsets, types.intp), generate


add_powers: Any = intrinsic(_add_powers)
evaluate: Any = intrinsic(_evaluate)

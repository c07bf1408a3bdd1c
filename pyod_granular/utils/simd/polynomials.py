"""Instructions for bins that each hold the eight terms of a polynomial."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from .llvm import broadcast, data, instruction, load_vector, shuffle, store_vector

N_TERMS = 8
N_LANES = 4


@instruction
def add_powers(_: Any, bins: Any, first: Any, x: Any) -> Any:
    """`bins[first + k] += x**k` for each term k."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        ones = powers = ir.VectorType(ir.DoubleType(), N_TERMS)([1.0] * N_TERMS)
        factor = broadcast(builder, arguments[2], N_TERMS)
        for bit in (1, 2, 4):  # term k takes x, x^2 and x^4 as its binary digits say
            lanes = (k if k & bit else N_TERMS + k for k in range(N_TERMS))
            powers = builder.fmul(powers, shuffle(builder, factor, ones, lanes))
            factor = builder.fmul(factor, factor)
        target = builder.gep(data(context, builder, signature, arguments, 0), [arguments[1]])
        store_vector(builder, target, builder.fadd(load_vector(builder, target, N_TERMS), powers))

    return types.void(bins, types.intp, types.float64), generate


@instruction
def evaluate(_: Any, bins: Any, places: Any, offsets: Any, row: Any) -> Any:
    """Replace `N_LANES` offsets, from `row` on, with their bins' polynomials at those offsets."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def fused(a: Any, b: Any, c: Any) -> Any:
            return builder.fadd(builder.fmul(a, b, flags=["contract"]), c, flags=["contract"])

        def mixed(a: Any, b: Any, *lanes: int) -> Any:
            return shuffle(builder, a, b, lanes)

        word, first = cgutils.intp_t, arguments[3]
        terms, rows, xs = (data(context, builder, signature, arguments, at) for at in range(3))
        target = builder.gep(xs, [first])
        x = load_vector(builder, target, N_LANES)
        square = builder.fmul(x, x)
        fourth, folded = builder.fmul(square, square), []
        for lane in range(N_LANES):  # terms k and k + 4 of each row, as one cubic
            place = builder.load(builder.gep(rows, [builder.add(first, word(lane))]))
            start = builder.mul(builder.zext(place, word), word(N_TERMS))
            low, high = (
                load_vector(builder, builder.gep(terms, [half]), 4)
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
        store_vector(builder, target, values)

    return types.void(bins, places, offsets, types.intp), generate

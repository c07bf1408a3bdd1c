"""Instructions for vectors of 64 integers, and for words that have one bit for each lane."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, register_model

from .llvm import address, broadcast, data, instruction, load_vector, shuffle, store_vector

LANES = 64
NO_LANES, FIRST_LANE, ALL_LANES = np.uint64(0), np.uint64(1), ~np.uint64(0)

_WORD = ir.IntType(LANES)


class _Vector(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Vector({dtype})")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(ir.IntType(vector.dtype.bitwidth), LANES))


def _join(builder: Any, parts: list[Any]) -> Any:
    if len(parts) == 1:
        return parts[0]
    low, high = _join(builder, parts[: len(parts) // 2]), _join(builder, parts[len(parts) // 2 :])
    return shuffle(builder, low, high, range(2 * low.type.count))


def _call(builder: Any, name: str, returns: Any, vector: Any, *others: Any) -> Any:
    kind = ir.FunctionType(returns, [value.type for value in (vector, *others)])
    name = f"llvm.{name}.v{LANES}{vector.type.element}"
    return builder.call(
        cgutils.get_or_insert_function(builder.module, kind, name), [vector, *others]
    )


@instruction
def load(_: Any, array: Any, index: Any) -> Any:
    """`array[index]` as a vector. The index is a tuple, and leaves out the contiguous last axis."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return load_vector(builder, address(context, builder, signature, arguments), LANES)

    return _Vector(array.dtype)(array, index), generate


@instruction
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """The reverse of `load`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        store_vector(builder, address(context, builder, signature, arguments), arguments[2])

    return types.void(array, index, _Vector(array.dtype)), generate


@instruction
def repeat(_: Any, value: Any) -> Any:
    """A vector with the value in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return broadcast(builder, arguments[0], LANES)

    return _Vector(value)(value), generate


@instruction
def add_difference(_: Any, totals: Any, vector: Any, value: Any) -> Any:
    """`totals + abs(vector - value)`, all signed. 16-bit totals stop at their maximum."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        totals, vector, value = arguments
        signed = builder.sub(broadcast(builder, value, LANES), vector)
        difference = _call(builder, "abs", vector.type, signed, cgutils.false_bit)
        if value.type.width > 16:  # x86 has no such instruction for these
            return builder.add(totals, difference)
        return _call(builder, "sadd.sat", vector.type, totals, difference)

    return totals(totals, totals, totals.dtype), generate


@instruction
def lanes_below(_: Any, vector: Any, limit: Any) -> Any:
    """`vector < limit`, as a word."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        compare = builder.icmp_signed if vector.dtype.signed else builder.icmp_unsigned
        limits = broadcast(builder, arguments[1], LANES)
        return builder.bitcast(compare("<", arguments[0], limits), _WORD)

    return types.uint64(vector, vector.dtype), generate


def _has_mask_registers(context: Any) -> bool:
    return "+avx512f" in context.codegen().magic_tuple()[2]


def _spread_bits(builder: Any, word: Any) -> Any:
    """A lane of ones for each set bit, by looking up each byte."""
    eight = ir.VectorType(_WORD, 8)
    if "byte_masks" not in builder.module.globals:
        rows = [eight([-(byte >> bit & 1) for bit in range(8)]) for byte in range(256)]
        cgutils.global_constant(builder, "byte_masks", ir.ArrayType(eight, 256)(rows))
    table, parts = builder.module.globals["byte_masks"], []
    for shift in range(0, LANES, 8):
        byte = builder.and_(builder.lshr(word, _WORD(shift)), _WORD(255))
        parts.append(builder.load(builder.gep(table, [_WORD(0), byte])))
    return _join(builder, parts)


def _where(context: Any, builder: Any, word: Any, vector: Any) -> Any:
    """The vector in the word's lanes, and 0 in the others."""
    if _has_mask_registers(context):
        chosen = builder.bitcast(word, ir.VectorType(cgutils.bool_t, LANES))
        return builder.select(chosen, vector, vector.type(None))
    return builder.and_(_spread_bits(builder, word), vector)


@instruction
def add_where(_: Any, totals: Any, word: Any, vector: Any) -> Any:
    """`totals + vector` in the word's lanes, and `totals` in the others. For 64-bit lanes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.add(arguments[0], _where(context, builder, *arguments[1:]))

    return totals(totals, types.uint64, totals), generate


@instruction
def add_each_where(_: Any, words: Any, index: Any, values: Any, chosen: Any, totals: Any) -> Any:
    """`add_where(totals, words[index][k], repeat(values[k]))` for each k in the word `chosen`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        word_data = address(context, builder, signature, arguments)
        value_data = data(context, builder, signature, arguments, 2)
        chosen, totals = arguments[3:]
        # Without AVX-512, only half of the totals fit in the registers at once.
        width, parts = LANES if _has_mask_registers(context) else LANES // 2, []
        for first in range(0, LANES, width):
            lanes = range(first, first + width)
            part = cgutils.alloca_once_value(builder, shuffle(builder, totals, totals, lanes))
            remaining = cgutils.alloca_once_value(builder, chosen)
            with cgutils.for_range(builder, builder.ctpop(chosen)):
                bits = builder.load(remaining)
                builder.store(builder.and_(bits, builder.sub(bits, _WORD(1))), remaining)
                k = builder.cttz(bits, cgutils.true_bit)
                word, value = (builder.load(builder.gep(at, [k])) for at in (word_data, value_data))
                terms = _where(context, builder, word, broadcast(builder, value, LANES))
                terms = shuffle(builder, terms, terms, lanes)
                builder.store(builder.add(builder.load(part), terms), part)
            parts.append(builder.load(part))
        return _join(builder, parts)

    return totals(words, index, values, types.uint64, totals), generate


@instruction
def transposed(_: Any, words: Any) -> Any:
    """For a vector of words: bit j of lane i becomes bit i of lane j."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (vector,) = arguments
        for half in (32, 16, 8, 4, 2, 1):  # swap the corners of each square of twice that size
            lows = [lane for lane in range(LANES) if not lane & half]
            highs = [lane + half for lane in lows]
            low, high = (shuffle(builder, vector, vector, lanes) for lanes in (lows, highs))
            shift, mask = (low.type([n] * len(lows)) for n in (half, sum(1 << k for k in lows)))
            swapped = builder.and_(builder.xor(builder.lshr(low, shift), high), mask)
            low, high = builder.xor(low, builder.shl(swapped, shift)), builder.xor(high, swapped)
            vector = shuffle(builder, low, high, map((lows + highs).index, range(LANES)))
        return vector

    return words(words), generate


@instruction
def sum_lanes(_: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _call(builder, "vector.reduce.add", arguments[0].type.element, *arguments)

    return vector.dtype(vector), generate


@instruction
def count_bits(_: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda _, builder, __, arguments: builder.ctpop(*arguments)


@instruction
def lowest_bit(_: Any, word: Any) -> Any:
    """The position of the lowest bit that is set, or 64."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(*arguments, cgutils.false_bit)

    return types.int64(types.uint64), generate

"""Instructions that numba does not find by itself, for use in kernels. No index is checked.

A vector holds 64 integers, and a word has one bit for each. LLVM fits them to whatever registers
the processor has.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 64
NO_LANES, FIRST_LANE, ALL_LANES = np.uint64(0), np.uint64(1), ~np.uint64(0)

_WORD, _INDEX = ir.IntType(LANES), ir.IntType(32)
_instruction: Callable[[Any], Any] = intrinsic


class _Vector(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Vector({dtype})")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(ir.IntType(vector.dtype.bitwidth), LANES))


def _shuffle(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(_INDEX, len(lanes))(lanes))


def _join(builder: Any, parts: list[Any]) -> Any:
    if len(parts) == 1:
        return parts[0]
    low, high = _join(builder, parts[: len(parts) // 2]), _join(builder, parts[len(parts) // 2 :])
    return _shuffle(builder, low, high, list(range(2 * low.type.count)))


def _repeat(builder: Any, value: Any) -> Any:
    single = builder.insert_element(ir.VectorType(value.type, 1)(None), value, _INDEX(0))
    return _shuffle(builder, single, single, [0] * LANES)


def _call(builder: Any, name: str, returns: Any, vector: Any, *others: Any) -> Any:
    kind = ir.FunctionType(returns, [value.type for value in (vector, *others)])
    name = f"llvm.{name}.v{LANES}{vector.type.element}"
    return builder.call(
        cgutils.get_or_insert_function(builder.module, kind, name), [vector, *others]
    )


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Of `array[index]`, where those are the first two arguments."""
    kind, index_kinds = signature.args[:2]
    index = zip(cgutils.unpack_tuple(builder, arguments[1]), index_kinds, strict=True)
    places = [context.cast(builder, *place, types.intp) for place in index]
    places += [cgutils.intp_t(0)] * (kind.ndim - len(places))
    array = context.make_array(kind)(context, builder, arguments[0])
    return cgutils.get_item_pointer(context, builder, kind, array, places)


@_instruction
def load(_: Any, array: Any, index: Any) -> Any:
    """`array[index]` as a vector. The index is a tuple, and leaves out the contiguous last axis."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = context.get_value_type(signature.return_type).as_pointer()
        address = builder.bitcast(_address(context, builder, signature, arguments), pointer)
        return builder.load(address, align=1)

    return _Vector(array.dtype)(array, index), generate


@_instruction
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """The reverse of `load`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address, vector = _address(context, builder, signature, arguments), arguments[2]
        builder.store(vector, builder.bitcast(address, vector.type.as_pointer()), align=1)

    return types.void(array, index, _Vector(array.dtype)), generate


@_instruction
def repeat(_: Any, value: Any) -> Any:
    """A vector with the value in every lane."""
    return _Vector(value)(value), lambda _, builder, __, arguments: _repeat(builder, *arguments)


@_instruction
def add_difference(_: Any, totals: Any, vector: Any, value: Any) -> Any:
    """`totals + abs(vector - value)`, all signed. 16-bit totals stop at their maximum."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        totals, vector, value = arguments
        signed = builder.sub(_repeat(builder, value), vector)
        difference = _call(builder, "abs", vector.type, signed, cgutils.false_bit)
        if value.type.width > 16:  # x86 has no such instruction for these
            return builder.add(totals, difference)
        return _call(builder, "sadd.sat", vector.type, totals, difference)

    return totals(totals, totals, totals.dtype), generate


@_instruction
def lanes_below(_: Any, vector: Any, limit: Any) -> Any:
    """`vector < limit`, as a word."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        compare = builder.icmp_signed if vector.dtype.signed else builder.icmp_unsigned
        return builder.bitcast(compare("<", arguments[0], _repeat(builder, arguments[1])), _WORD)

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


@_instruction
def add_where(_: Any, totals: Any, word: Any, vector: Any) -> Any:
    """`totals + vector` in the word's lanes, and `totals` in the others. For 64-bit lanes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.add(arguments[0], _where(context, builder, *arguments[1:]))

    return totals(totals, types.uint64, totals), generate


@_instruction
def add_each_where(_: Any, words: Any, index: Any, values: Any, chosen: Any, totals: Any) -> Any:
    """`add_where(totals, words[index][k], repeat(values[k]))` for each k in the word `chosen`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        word_data = _address(context, builder, signature, arguments)
        value_data = context.make_array(values)(context, builder, arguments[2]).data
        chosen, totals = arguments[3:]
        # Without AVX-512, only half of the totals fit in the registers at once.
        width, parts = LANES if _has_mask_registers(context) else LANES // 2, []
        for first in range(0, LANES, width):
            lanes = list(range(first, first + width))
            part = cgutils.alloca_once_value(builder, _shuffle(builder, totals, totals, lanes))
            remaining = cgutils.alloca_once_value(builder, chosen)
            with cgutils.for_range(builder, builder.ctpop(chosen)):
                bits = builder.load(remaining)
                builder.store(builder.and_(bits, builder.sub(bits, _WORD(1))), remaining)
                k = builder.cttz(bits, cgutils.true_bit)
                word, value = (builder.load(builder.gep(at, [k])) for at in (word_data, value_data))
                terms = _where(context, builder, word, _repeat(builder, value))
                terms = _shuffle(builder, terms, terms, lanes)
                builder.store(builder.add(builder.load(part), terms), part)
            parts.append(builder.load(part))
        return _join(builder, parts)

    return totals(words, index, values, types.uint64, totals), generate


@_instruction
def sum_lanes(_: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _call(builder, "vector.reduce.add", arguments[0].type.element, *arguments)

    return vector.dtype(vector), generate


@_instruction
def count_bits(_: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda _, builder, __, arguments: builder.ctpop(*arguments)


@_instruction
def lowest_bit(_: Any, word: Any) -> Any:
    """The position of the lowest bit that is set, or 64."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(*arguments, cgutils.false_bit)

    return types.int64(types.uint64), generate


@_instruction
def compare_and_swap(_: Any, array: Any, index: Any, expected: Any, value: Any) -> Any:
    """Return `array[index]`, and set it if it is as expected. No other thread can come between."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments)
        return builder.extract_value(builder.cmpxchg(address, *arguments[2:], "seq_cst"), 0)

    return array.dtype(array, index, array.dtype, array.dtype), generate

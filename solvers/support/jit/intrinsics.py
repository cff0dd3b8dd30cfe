"""Processor instructions that numba does not offer. LLVM emulates any that are missing."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

BUCKET = 8
"""Slots of a hash table that are compared at once: one vector of 256 bits."""

_INT32, _INT64 = ir.IntType(32), ir.IntType(64)


def _prefetch(_: Any, array: Any, place: Any) -> Any:
    """Ask for array[place] to be brought into the cache."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        pointer = ir.IntType(8).as_pointer()
        address = address_of(context, builder, array, arguments, pointer)
        kind = ir.FunctionType(ir.VoidType(), [pointer, _INT32, _INT32, _INT32])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        builder.call(function, [address, _INT32(0), _INT32(3), _INT32(1)])
        return context.get_dummy_value()

    return types.void(array, types.int64), generate


def _alike(_: Any, slots: Any, first: Any, value: Any, mask: Any) -> Any:
    """Return a bit for each slot of the bucket at `first` that equals `value` above `mask`."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        vector = ir.VectorType(_INT32, BUCKET)

        def repeated(number: Any) -> Any:
            one = builder.insert_element(vector(None), builder.trunc(number, _INT32), _INT32(0))
            return builder.shuffle_vector(one, one, vector(None))

        address = address_of(context, builder, slots, arguments, vector.as_pointer())
        differ = builder.xor(builder.load(address, align=4), repeated(arguments[2]))
        same = builder.icmp_unsigned("<=", differ, repeated(arguments[3]))
        return builder.zext(builder.bitcast(same, ir.IntType(BUCKET)), _INT64)

    return types.int64(slots, types.int64, types.int64, types.int64), generate


def _trailing_zeros(_: Any, bits: Any) -> Any:
    """Return the place of the lowest bit that is set."""

    def generate(_: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(0))

    return types.int64(types.int64), generate


def _count_ones(_: Any, bits: Any) -> Any:
    """Return how many bits are set."""

    def generate(_: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.int64), generate


def address_of(context: Any, builder: Any, array: Any, arguments: Any, pointer: Any) -> Any:
    data = context.make_array(array)(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), pointer)


prefetch = intrinsic(_prefetch)
alike = intrinsic(_alike)
trailing_zeros = intrinsic(_trailing_zeros)
count_ones = intrinsic(_count_ones)

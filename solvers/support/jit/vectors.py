"""Vector sums and an atomic write, which numba does not offer. LLVM fits them to any processor."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from solvers.support.jit.intrinsics import address_of

LANES = 16
"""How many bytes are added at once: the narrowest vector register in common use."""
TERMS = 16
"""How many products are summed at once."""

_BYTES, _SHORTS, _INTS = (ir.VectorType(ir.IntType(bits), LANES) for bits in (8, 16, 32))


def _add_bytes(_: Any, sums: Any, first: Any, table: Any, rows: Any) -> Any:
    """Add to LANES 32-bit sums from `first` the LANES bytes of `table` from each of `rows`."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        total = _SHORTS([0] * LANES)
        for row in range(len(rows)):
            place = [arguments[2], builder.extract_value(arguments[3], row)]
            address = address_of(context, builder, table, place, _BYTES.as_pointer())
            total = builder.add(total, builder.zext(builder.load(address, align=1), _SHORTS))
        address = address_of(context, builder, sums, arguments, _INTS.as_pointer())
        total = builder.add(builder.load(address, align=4), builder.zext(total, _INTS))
        builder.store(total, address, align=4)
        return context.get_dummy_value()

    return types.void(sums, types.int64, table, types.UniTuple(types.int64, len(rows))), generate


def _dot(_: Any, keys: Any, first_key: Any, values: Any, first_value: Any, count: Any) -> Any:
    """Return the sum of `count` 64-bit keys times 32-bit values. TERMS must divide `count`."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        longs, ints = (ir.VectorType(ir.IntType(bits), TERMS) for bits in (64, 32))
        key_vectors = address_of(context, builder, keys, arguments[:2], longs.as_pointer())
        value_vectors = address_of(context, builder, values, arguments[2:], ints.as_pointer())
        sums = cgutils.alloca_once_value(builder, longs([0] * TERMS))
        vectors = builder.udiv(arguments[4], arguments[4].type(TERMS))
        with cgutils.for_range(builder, vectors) as loop:
            key = builder.load(builder.gep(key_vectors, [loop.index]), align=8)
            value = builder.load(builder.gep(value_vectors, [loop.index]), align=4)
            product = builder.mul(key, builder.zext(value, longs))
            builder.store(builder.add(builder.load(sums), product), sums)
        kind = ir.FunctionType(ir.IntType(64), [longs])
        name = f"llvm.vector.reduce.add.v{TERMS}i64"
        add_up = cgutils.get_or_insert_function(builder.module, kind, name)
        return builder.call(add_up, [builder.load(sums)])

    return types.int64(keys, types.int64, values, types.int64, types.int64), generate


def _set_bits(_: Any, words: Any, place: Any, bits: Any) -> Any:
    """Do words[place] |= bits, on 64-bit words that other threads are writing too."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        address = address_of(context, builder, words, arguments, ir.IntType(64).as_pointer())
        builder.atomic_rmw("or", address, arguments[2], "monotonic")
        return context.get_dummy_value()

    return types.void(words, types.int64, types.int64), generate


add_bytes, dot, set_bits = map(intrinsic, (_add_bytes, _dot, _set_bits))

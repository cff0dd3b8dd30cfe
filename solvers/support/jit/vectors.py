"""Vector sums and an atomic write, which numba does not offer. LLVM fits them to any processor."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

from solvers.support.jit.intrinsics import address_of
from solvers.support.jit.rows import greatest_sum

LANES = 16
"""How many bytes are added at once: the narrowest vector register in common use."""
TERMS = 16
"""How many products are summed at once."""

_BYTES, _SHORTS, _INTS = (ir.VectorType(ir.IntType(bits), LANES) for bits in (8, 16, 32))
_INT32, _INT64 = ir.IntType(32), ir.IntType(64)
_DOUBLES = ir.DoubleType().as_pointer()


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


def _greatest_sum(
    _: Any, table: Any, values: Any, places: Any, first: Any, terms: Any, lanes: Any
) -> Any:
    """Do as `rows.greatest_sum`, with a row of the table in a vector."""
    vector = ir.VectorType(ir.DoubleType(), len(lanes))
    shuffle = ir.VectorType(_INT32, len(lanes))

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        rows = address_of(context, builder, table, [arguments[0], _INT32(0)], _DOUBLES)
        place_at = address_of(context, builder, places, arguments[2:], _INT32.as_pointer())

        def row(number: int) -> Any:
            address = builder.gep(rows, [_INT32(number * len(lanes))])
            return builder.load(builder.bitcast(address, vector.as_pointer()), align=8)

        sums = row(len(terms))
        for term in range(len(terms)):
            place = builder.zext(builder.load(builder.gep(place_at, [_INT32(term)])), _INT64)
            address = address_of(context, builder, values, [arguments[1], place], _DOUBLES)
            value = builder.insert_element(vector(None), builder.load(address), _INT32(0))
            repeated = builder.shuffle_vector(value, value, shuffle(None))
            sums = builder.fadd(sums, builder.fmul(row(term), repeated))
        half = len(lanes) // 2
        while half:
            swapped = shuffle([lane ^ half for lane in range(len(lanes))])
            others = builder.shuffle_vector(sums, sums, swapped)
            sums = builder.select(builder.fcmp_ordered(">", sums, others), sums, others)
            half //= 2
        return builder.extract_element(sums, _INT32(0))

    return types.float64(table, values, places, types.int64, terms, lanes), generate


add_bytes, dot, set_bits = map(intrinsic, (_add_bytes, _dot, _set_bits))
_vector_greatest_sum = intrinsic(_greatest_sum)


@overload(greatest_sum, jit_options={"_nrt": False, "forceinline": True}, strict=False)  # type: ignore[untyped-decorator]
def _compile_greatest_sum(*_: Any) -> Any:
    return lambda *arguments: _vector_greatest_sum(*arguments)

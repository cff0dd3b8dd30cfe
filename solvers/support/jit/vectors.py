"""Vector sums and an atomic write, which numba does not offer. LLVM fits them to any processor."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from solvers.support.jit.intrinsics import _address

LANES = 16
"""How many bytes are added at once: the narrowest vector register in common use."""

_BYTES, _SHORTS, _INTS = (ir.VectorType(ir.IntType(bits), LANES) for bits in (8, 16, 32))


def _add_bytes(_: Any, sums: Any, first: Any, table: Any, rows: Any) -> Any:
    """Add to LANES 32-bit sums from `first` the LANES bytes of `table` from each of `rows`."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        total = _SHORTS([0] * LANES)
        for row in range(len(rows)):
            place = [arguments[2], builder.extract_value(arguments[3], row)]
            address = _address(context, builder, table, place, _BYTES.as_pointer())
            total = builder.add(total, builder.zext(builder.load(address, align=1), _SHORTS))
        address = _address(context, builder, sums, arguments, _INTS.as_pointer())
        total = builder.add(builder.load(address, align=4), builder.zext(total, _INTS))
        builder.store(total, address, align=4)
        return context.get_dummy_value()

    return types.void(sums, types.int64, table, types.UniTuple(types.int64, len(rows))), generate


def _set_bits(_: Any, words: Any, place: Any, bits: Any) -> Any:
    """Do words[place] |= bits, on 64-bit words that other threads are writing too."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        address = _address(context, builder, words, arguments, ir.IntType(64).as_pointer())
        builder.atomic_rmw("or", address, arguments[2], "monotonic")
        return context.get_dummy_value()

    return types.void(words, types.int64, types.int64), generate


add_bytes, set_bits = map(intrinsic, (_add_bytes, _set_bits))
